import pickle

import pytest

from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.diagnostics.render import CompileError, render


def shown(line, word):
    column = line.index(word) + 1
    rows = render(Diagnostic("E001", Span("p", 1, column, 1, column + len(word)), "m"), line).split("\n")
    return [row[4:] for row in rows[3:]]


@pytest.mark.parametrize(
    ("line", "text", "carets"),
    [
        ("\ta bad b", "    a bad b", "      ^^^"),
        ('"漢字" bad', '"漢字" bad', "       ^^^"),
        ('"e\u0301" bad', '"e\u0301" bad', "    ^^^"),
        ("\x1b[2J\u202e bad", "\\x1b[2J\\u202e bad", "              ^^^"),
    ],
)
def test_the_caret_stands_under_its_word(line, text, carets):
    assert shown(line, "bad") == [text, carets]


def test_a_long_line_is_cut_around_the_caret():
    text, carets = shown("x" * 100_000 + "bad" + "y" * 100_000, "bad")
    assert len(text) < 150
    assert text[carets.index("^") :].startswith("bady")


def test_a_message_cannot_add_a_line():
    assert render(Diagnostic("W001", Span("a\nb", 1, 1, 1, 2), "c\nd", "e\nf"), None).split("\n") == [
        "warning[W001]: c\\nd",
        " --> a\\nb:1:1",
        "  = help: e\\nf",
    ]


def test_an_error_survives_the_way_to_another_process():
    error = CompileError([Diagnostic("E001", Span("p", 1, 1, 1, 2), "m")], {"p": "text"})
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
