"""Converts between the compiler's spans, in code points from 1, and the protocol's ranges, in code units from 0."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from lsprotocol import types as lsp
from pygls.workspace import PositionCodec

from remit_lang.diagnostics.model import Span
from remit_lang.source import clean

_BOM = "\ufeff"


class TextEdit(NamedTuple):
    span: Span
    text: str


def text_in(lines: list[str], span: Span) -> str:
    """The text of a span, as far as its first line goes."""
    line = lines[span.line - 1]
    return line[span.column - 1 : span.end_column - 1 if span.end_line == span.line else None]


def edited(text: str, edits: Iterable[TextEdit]) -> str:
    """Each edit lies within one line."""
    lines = clean(text).split("\n")
    for span, new in sorted(edits, reverse=True):
        line = lines[span.line - 1]
        lines[span.line - 1] = line[: span.column - 1] + new + line[span.end_column - 1 :]
    return "\n".join(lines)


class Positions:
    """Of one text. pygls's own documents are no use here, since they also break lines at a form feed or U+2028."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._lines = clean(text).split("\n")
        self._codec = codec
        self._bom_units = codec.client_num_units(_BOM) if text.startswith(_BOM) else 0  # Spans do not count it.

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self._position(span.line, span.column), self._position(span.end_line, span.end_column))

    def whole(self) -> lsp.Range:
        return self.range(Span("", 1, 1, len(self._lines), len(self._lines[-1]) + 1))

    def cursor(self, file: str, position: lsp.Position) -> Span:
        """An empty span. A position past the end of its line, or of the text, stands for that end."""
        if position.line >= len(self._lines):
            line, column = len(self._lines), len(self._lines[-1]) + 1
        else:
            line, column = position.line + 1, 1
            units = position.character - (self._bom_units if line == 1 else 0)
            for letter in self._lines[line - 1]:
                if (units := units - self._codec.client_num_units(letter)) < 0:
                    break
                column += 1
        return Span(file, line, column, line, column)

    def _position(self, line: int, column: int) -> lsp.Position:
        line = min(line, len(self._lines))
        units: int = self._codec.client_num_units(self._lines[line - 1][: column - 1])
        return lsp.Position(line - 1, units + (self._bom_units if line == 1 else 0))
