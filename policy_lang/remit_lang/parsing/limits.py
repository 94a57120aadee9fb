"""Size and nesting limits of a `.remit` file. Past any of these, parsing stops at once."""

import re
from itertools import accumulate, repeat

from remit_lang.diagnostics.model import Diagnostic, Span

MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 64  # Of an expression's tree, on which every later pass recurses.
MAX_NUMBER_LENGTH = 64
MAX_ERRORS = 100

_INERT = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|/(?:[^/\\\n]++|\\.)*+/?|#.*')  # Strings, patterns and comments.
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_LEVEL = r"[-+*.\[]"  # In a row such as `a.b[0] + c`, each of these adds one.
_BEFORE_LONG_ROW = re.compile(rf"(?:[^-+*.\[]++|(?:{_LEVEL}\s*+\w*+\]?\s*+){{1,{MAX_DEPTH - 1}}}+(?!{_LEVEL}))*+")
_LONG_NUMBER = re.compile(rf"\b[0-9][0-9_]{{{MAX_NUMBER_LENGTH}}}")
_STATEMENT = re.compile(r"[ \t]*+(?:let|grant|rule)[ \t]")


class PastLimit(Exception):
    """Ends the parse of a file."""

    def __init__(self, code: str, span: Span, message: str, fix: str) -> None:
        self.diagnostic = Diagnostic(code, span, message, fix)


def too_large(file: str, subject: str = "this file has") -> PastLimit:
    message = f"{subject} more than {MAX_CHARACTERS:,} characters"
    return PastLimit("E020", Span(file, 1, 1, 1, 2), message, "split it, and `import` the parts")


def too_deep(span: Span) -> PastLimit:
    message = f"this expression is more than {MAX_DEPTH} levels deep"
    return PastLimit("E021", span, message, "each bracket, `.` and `+` adds a level; use a list, or `sum([…])`")


def too_long(span: Span) -> PastLimit:
    message = f"this number has more than {MAX_NUMBER_LENGTH} characters"
    return PastLimit("E022", span, message, "if it is an identifier, put it in double quotes")


def too_many_errors(span: Span) -> PastLimit:
    message = f"stopped reading after {MAX_ERRORS} syntax errors"
    return PastLimit("E023", span, message, "check that this file is a ruleset")


def suspect_statement(text: str) -> str:
    """Guesses, by a quick scan, a statement that is past a limit. Gives it at its own line numbers, or ""."""
    code = _INERT.sub("0", text).replace("not ", "-")
    brackets = re.sub(r"[^][(){}\n]+", "", code)
    depths = accumulate(map(_NESTING.get, brackets, repeat(0)))
    if (at := next((at for at, depth in enumerate(depths) if depth >= MAX_DEPTH), None)) is not None:
        line = brackets.count("\n", 0, at)
    elif rest := _BEFORE_LONG_ROW.sub("", code, count=1):
        line = code.count("\n") - rest.count("\n")
    elif number := _LONG_NUMBER.search(code):
        line = code.count("\n", 0, number.start())
    else:
        return ""
    lines = text.split("\n")
    start = next((number for number in range(line, 0, -1) if _STATEMENT.match(lines[number])), 0)
    end = next((number for number in range(line + 1, len(lines)) if _STATEMENT.match(lines[number])), None)
    return "\n" * start + "\n".join(lines[start:end])
