from decimal import Decimal
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit_engine.functions.text.globs import MAX_LOOSE_PIECE
from remit_engine.functions.text.phrases import MAX_PHRASES_TEXT, MAX_WORDS
from remit_engine.functions.text.strings import MAX_TEXT_VALUES
from remit_engine.unknown import Unknown
from tests.engine.functions.asking import ask, call, known

texts = st.text("ab\n", max_size=10)
lists = st.sampled_from([1, 3, 30]).flatmap(
    lambda size: st.lists(st.text("aabb*?\n", min_size=size // 6, max_size=8), min_size=size, max_size=size)
)


@given(st.lists(texts, max_size=10), lists)
def test_lists_of_any_length_mean_any_of_their_items(candidates, items):
    for text in [*candidates, items[0].replace("*", "ab").replace("?", "b"), f"{items[-1]}a", f"a{items[-1]}"]:
        assert ask(text, "like", items) == any(fnmatchcase(text, glob) for glob in items)
        assert ask(text, "starts with", items) == text.startswith(tuple(items))
        assert ask(text, "ends with", items) == text.endswith(tuple(items))


@pytest.mark.parametrize(
    ("text", "glob", "truth"),
    [("a[b]", "a[b]", True), ("ab", "a[b]", False), ("A", "a", False), ("a", "a*a", False), ("é", "?", True)],
)
def test_a_glob_has_only_two_wildcards(text, glob, truth):
    assert ask(text, "like", glob) is truth


def test_a_glob_does_not_backtrack():
    assert ask("a" * 100_000, "like", "*a" * 50 + "*b*") is False


def test_the_limit_on_a_loose_piece():
    assert ask("a", "like", f"*{'?' * MAX_LOOSE_PIECE}*") is False
    assert ask("a", "like", f"*{'?' * (MAX_LOOSE_PIECE + 1)}*") is None


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("a", "a"),
        (5, "5"),
        ([], ""),
        ({"b": [1, 2.50, True, None], "a": {"c": "x"}}, "a\nc\nx\nb\n1\n2.5"),
        ([Decimal("1E+3"), 1e-7], "1000\n0.0000001"),
        (["a", [Unknown("why")]], None),
    ],
)
def test_text(value, text):
    assert known(call("text", value)) == text


def test_the_limit_on_text():
    assert call("text", [None] * MAX_TEXT_VALUES) == ""
    assert known(call("text", [None] * (MAX_TEXT_VALUES + 1))) is None


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("  'Le  Marais', ", "le marais"),
        ("«Ｃａｆé» — STRAßE!", "café strasse"),
        ("(ann@shop.example).", "ann@shop.example"),
        ("`main` <b>", "main b"),
        ("$5 o'clock", "$5 o'clock"),
        ("...", ""),
    ],
)
def test_phrase(text, phrase):
    assert call("phrase", text) == phrase


@given(st.lists(st.text("aB,.-é\u200b", min_size=1, max_size=3), max_size=12), st.integers(0, 11), st.integers(1, 8))
def test_any_run_of_words_is_among_the_phrases(words, start, length):
    phrase = call("phrase", " ".join(words[start : start + length]))
    assert (phrase in call("phrases", "\n".join(words))) == (phrase != "")


def test_phrases_are_whole_words_and_at_most_eight():
    phrases = call("phrases", "one two three four five six seven eight nine")
    assert len(phrases) == sum(range(2, 10))
    assert "two three four five six seven eight nine" in phrases
    assert not {"on", "one three"} & set(phrases)


def test_the_limits_on_phrases():
    assert "a a" in call("phrases", "a " * MAX_WORDS)
    assert known(call("phrases", "a " * (MAX_WORDS + 1))) is None
    assert "a" in call("phrases", "a " + "b" * (MAX_PHRASES_TEXT - 2))
    assert known(call("phrases", "a " + "b" * (MAX_PHRASES_TEXT - 1))) is None
