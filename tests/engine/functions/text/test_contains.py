import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicodedata2 import normalize

from remit_engine.functions.dispatch import Against
from remit_engine.functions.text.contains import MAX_SOUGHT
from remit_engine.functions.text.literals import automaton
from remit_engine.functions.text.patterns import compile_pattern
from remit_engine.functions.text.unicode import MAX_MARKS, normalise, read_character
from tests.engine.functions.asking import ask, call

MANY = [f"word{number}x" for number in range(40)]


@pytest.mark.parametrize(
    ("text", "sought", "truth"),
    [
        ("A Wire Transfer.", "wire transfer", True),
        ("wire \t\r\n transfer", "wire transfer", True),
        ("wire transfer", "wire \n transfer", True),
        ("wire\u00a0\u3000\u2028transfer", "wire transfer", True),
        ("wi\u200bre trans\u00adfer\ufe0f", "wire transfer", True),
        ("wi\U000e0041re", "wire", True),
        ("ｗｉｒｅ", "wire", True),
        ("wire", "ＷＩＲＥ", True),
        ("STRASSE", "straße", True),
        ("ΟΔΟΣ", "οδος", True),
        ("cafe\u200b\u0301", "café", True),
        ("café", "cafe", False),
        ("wiretransfer", "wire transfer", False),
        ("wіre", "wire", False),  # A Cyrillic look-alike is another letter.
        ("", "wire", False),
        ("", "", True),
    ],
)
def test_strings(text, sought, truth):
    assert ask(text, "contains", sought) is truth
    assert ask(text, "contains", ["other", sought]) is truth
    assert ask(text, "contains", [*MANY, sought, compile_pattern("other")]) is truth


@pytest.mark.parametrize(
    ("text", "pattern", "truth"),
    [
        ("a KEY-1234 b", r"KEY-\d{4}", True),
        ("ＫＥＹ-１２\u200b３４", r"KEY-\d{4}", True),
        ("key-1234", r"KEY-\d{4}", False),
        ("key-1234", r"(?i)KEY-\d{4}", True),
        ("a\nb", "a.b", True),
        ("a\u2003b", r"a\sb", True),
        ("a  b", "a b", False),
        ("x\nb", "^b", False),
    ],
)
def test_patterns(text, pattern, truth):
    assert ask(text, "contains", compile_pattern(pattern)) is truth
    assert ask(text, "contains", [compile_pattern(pattern), compile_pattern("other"), "other"]) is truth


def test_the_whole_of_a_long_text_is_searched():
    text = "é" + "x " * 1_000_000 + "needle"
    assert ask(text, "contains", "needle") is True
    assert ask(text, "contains", compile_pattern("need+le")) is True


@pytest.mark.parametrize("sought", ["x", "x y", ["x", "y"], compile_pattern("x")])
@pytest.mark.parametrize("mark", ["\u0301", "\u0301\u200b", "\uff9e"])
@pytest.mark.parametrize("start", [0, 1, 63, 64])
def test_a_long_run_of_marks_is_unknown(sought, mark, start):
    assert ask("a" * start + mark * MAX_MARKS, "contains", sought) is False
    assert ask("a" * start + mark * (MAX_MARKS + 1), "contains", sought) is None


def test_the_limit_on_what_is_sought():
    assert ask("c", "contains", ["a" * (MAX_SOUGHT - 1), "b"]) is False
    assert ask("c", "contains", ["a" * MAX_SOUGHT, "b"]) is None


@given(st.text(st.sampled_from("ae\u0301\u0323\u200b\u00a0ﬁ①ｶ\uff9e\u1100\u1161\u11a8¨\u0344") | st.characters()))
def test_normalising_is_nfkc_of_what_is_visible(text):
    visible = "".join(" " if read_character(each) == " " else each for each in text if read_character(each))
    assert normalise(text) == normalize("NFKC", visible)


@given(st.lists(st.text("ab", min_size=1, max_size=5)), st.text("abc"))
def test_the_automaton_finds_what_a_plain_search_does(needles, text):
    assert automaton(needles)(text) == any(needle in text for needle in needles)


def test_a_long_list_gives_the_same_answers_once_it_is_indexed():
    texts = [f"some word{number}x here" for number in range(600)] * 2
    search = Against("contains", [f"word{number}x" for number in range(300)])[str]
    assert list(map(search, texts)) == ([True] * 300 + [False] * 300) * 2


@pytest.mark.parametrize(("text", "lowered"), [("ÀB", "àb"), ("ΟΔΟΣ Σ", "οδος σ"), ("\ua7cb", "\ua7cb")])
def test_lower_does_not_depend_on_the_version_of_python(text, lowered):
    assert call("lower", text) == lowered
