import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit_engine.functions.text.patterns import MAX_MATCHES, compile_pattern, finder, searchable
from remit_engine.unknown import Unknown
from tests.engine.functions.asking import ask, call, known


def compiled(sources):
    return compile_pattern(sources) if isinstance(sources, str) else list(map(compile_pattern, sources))


@pytest.mark.parametrize(
    ("text", "sources", "truth"),
    [
        ("/orders", "/orders|.*purge.*", True),
        ("/orders/1", "/orders|.*purge.*", False),
        ("a\npurge", "/orders|.*purge.*", True),
        ("a\n", "a", False),
        ("ａ", "a", False),
        ("", "a*", True),
        ("b", ["a", "b"], True),
        ("ab", ["a", "b"], False),
        ("a", [], False),
    ],
)
def test_matches(text, sources, truth):
    assert ask(text, "matches", compiled(sources)) is truth


@pytest.mark.parametrize(
    ("text", "sources", "found"),
    [
        ("ACC-1, ＡＣＣ-２\u200b2 and ACC-1", r"ACC-\d+", ["ACC-1", "ACC-22", "ACC-1"]),
        ("é id=7 id=", r"id=(?P<value>\d+)?", ["7"]),
        ("b1 a2", [r"a\d", r"b\d", r"\d"], ["b1", "1", "a2", "2"]),
        ("ab b", r"\bb", ["b"]),
        ("none", r"\d", []),
        ("a" + "\u0301" * 65, "a", None),
    ],
)
def test_find(text, sources, found):
    assert known(call("find", text, compiled(sources))) == found


@pytest.mark.parametrize(
    ("text", "sources", "replaced"),
    [
        ("a b--c", "[ -]+", r"a\1b\1c"),
        ("é\u200bａ", "a", "é\u200bａ"),
        ("éé", "x*", r"\1é\1é\1"),
        ("abc", ["ab", "bc"], r"\1"),
        ("k=v", "k=(?P<value>v)", r"\1"),
    ],
)
def test_replace_puts_plain_text_in_the_string_as_it_is(text, sources, replaced):
    assert call("replace", text, compiled(sources), r"\1") == replaced


@given(st.text("abé "), st.sampled_from(["a+", "ab|a", "a.*?b", "é|b+", "^a", "[^a]{2}"]))
def test_find_and_replace_agree_with_python(text, source):
    assert call("find", text, compiled(source)) == re.findall(source, text)
    assert call("replace", text, compiled(source), "-") == re.sub(source, "-", text)


def test_the_limit_on_matches():
    assert len(call("find", "a" * MAX_MATCHES, compiled("a"))) == MAX_MATCHES
    assert known(call("find", "a" * (MAX_MATCHES + 1), compiled("a"))) is None


def test_a_pattern_that_rereads_the_text_for_each_match_is_stopped():
    assert call("replace", "a" * 1_000, compiled("a.*b|a"), "") == ""
    assert "more than 32 times" in str(call("replace", "a" * 100_000, compiled("a.*b|a"), ""))
    assert call("replace", "a " * 20_000, compiled("a+"), "") == " " * 20_000


def test_patterns_that_overflow_one_set_are_all_tried():
    patterns = compiled([rf"key{number}:\pL{{150}}" for number in range(12)])
    assert ask("key11:" + "é" * 150, "contains", patterns) is True
    assert ask("key11:" + "é" * 149, "contains", patterns) is False


@pytest.mark.parametrize(
    ("source", "advice"),
    [(r"(a)\1", "back-references"), ("a(?=b)", "look-ahead"), (r"\u20ac", r"\x{20AC}"), (r"\C", "byte"), ("(", "RE2")],
)
def test_a_refused_pattern_says_what_to_do(source, advice):
    assert advice in str(compile_pattern(source))
    assert isinstance(compile_pattern(source), Unknown)


@pytest.mark.parametrize(
    ("source", "flaw"),
    [
        ("x*", "empty string"),
        ("a|", "empty string"),
        ("好，", "into `,`"),
        (r"a\x{200b}", "drops U+200B"),
        (r"[\x{200b}-\x{200d}]", "every character"),
        ("e\u0301", "into `é`"),
        ("好，|，", "into `,`"),
        ("好，?", None),
        ("好[，,]", None),
        ("，|,", None),
        (r"\p{Han}+é", None),
    ],
)
def test_a_pattern_that_no_search_could_want(source, flaw):
    pattern = compile_pattern(source)
    assert searchable(pattern) is pattern if flaw is None else flaw in str(searchable(pattern))


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("none", []),
        ("a K-1 K-22", [(2, 5), (6, 10)]),
        ("é😀 K-1", [(3, 6)]),
        ("ﬁ K-1", [(2, 5)]),
        ("Ｋ-1", None),
        ("K-1\u200b2", None),
        ("K-1 " * (MAX_MATCHES + 1), None),
    ],
    ids=range(7),
)
def test_places_count_code_points_or_are_the_whole_string(text, places):
    assert finder(compiled([r"K-\d+"]))(text) == places
