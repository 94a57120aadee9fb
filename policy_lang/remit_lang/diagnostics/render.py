"""Diagnostics as plain text: the message, the place, the source line with a caret, and the fix.

Nothing from a file can act on a terminal or add a line: control and invisible characters are shown as escapes.
"""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.source import clean, display_width

_BEFORE = 50  # How many characters of a long line are shown before the caret, and how many in all.
_SHOWN = 130


class CompileError(Exception):
    """A ruleset that does not compile, with every error in it."""

    def __init__(self, diagnostics: Iterable[Diagnostic], sources: Mapping[str, str]) -> None:
        self.diagnostics = list(diagnostics)
        self.sources = dict(sources)
        super().__init__(self.diagnostics, self.sources)

    def __str__(self) -> str:
        return "\n\n".join(render(each, self.sources.get(each.file)) for each in self.diagnostics)


def render(diagnostic: Diagnostic, source: str | None) -> str:
    span = diagnostic.span
    margin = " " * len(str(span.line))
    rows = [
        f"{diagnostic.severity}[{diagnostic.code}]: {_visible(diagnostic.message)}",
        f"{margin}--> {_visible(span.file)}:{span.line}:{span.column}",
    ]
    if source is not None and (line := source_line(source, span.line)) is not None:
        shown, caret = _excerpt(line, span)
        rows += [f"{margin} |", f"{span.line} | {shown}".rstrip(), f"{margin} | {caret}"]
    if diagnostic.fix:
        rows.append(f"{margin} = help: {_visible(diagnostic.fix)}")
    return "\n".join(rows)


def source_line(source: str, number: int) -> str | None:
    lines = _lines(source)
    return lines[number - 1] if 1 <= number <= len(lines) else None


@lru_cache(maxsize=1)  # A file's diagnostics come together, and there may be one on each of its lines.
def _lines(source: str) -> list[str]:
    return clean(source).split("\n")


def _excerpt(line: str, span: Span) -> tuple[str, str]:
    """The part of the line around the span, and the row of carets that goes under it."""
    start = min(max(span.column - 1, 0), len(line))
    end = max(start, span.end_column - 1 if span.end_line == span.line else len(line.rstrip()))
    left = max(0, start - _BEFORE) if len(line) > _SHOWN else 0
    right = left + _SHOWN
    before = ("…" if left else "") + _visible(line[left:start])
    marked = _visible(line[start : min(end, right)])
    after = _visible(line[end:right]) + ("…" if right < len(line) else "")
    return before + marked + after, " " * display_width(before) + "^" * max(1, display_width(marked))


def _visible(text: str) -> str:
    return text if text.isprintable() else "".join(map(_visible_letter, text))


def _visible_letter(letter: str) -> str:
    if letter == "\t":
        return "    "
    if letter.isprintable() or unicodedata.category(letter) == "Zs":
        return letter
    return letter.encode("unicode_escape").decode("ascii")
