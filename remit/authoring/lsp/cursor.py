"""Reads the statement that is being typed, which seldom parses, with a placeholder for the word at the cursor."""

from __future__ import annotations

import re
from collections.abc import Set
from typing import NamedTuple

from remit.authoring.lsp.symbols import Branch, branch_at
from remit_lang import syntax
from remit_lang.diagnostics.model import Span
from remit_lang.parsing.grammar import STATEMENT_WORDS, terminals
from remit_lang.parsing.lexer import END, Lexer
from remit_lang.parsing.parser import expected_after, parse_unfinished
from remit_lang.source import clean

_PLACEHOLDER = "__cursor__"
_STARTS_STATEMENT = re.compile(rf'\s*(?:{"|".join(STATEMENT_WORDS)})\s+[\w"]')
_WORD, _TOOL_WORD = re.compile(r"\w*"), re.compile(r"[\w.*-]*")


class CursorContext(NamedTuple):
    span: Span  # What a completion replaces.
    typed: str  # The part of it that lies before the cursor.
    after_dot: bool
    expected: Set[str]  # The terminals that may stand there.
    branch: Branch  # Down to the placeholder. It is empty if only a keyword or a sign may stand there.

    @property
    def in_string(self) -> bool:
        return self.typed.startswith('"')


def read_cursor(text: str, at: Span) -> CursorContext | None:
    """`None` in a comment, a pattern or a number."""
    lines = clean(text).split("\n")
    row, column = at.line - 1, at.column - 1
    line = lines[row]
    if (extent := _token_at(line, column)) is None:
        return None
    start, end = extent
    starts = (
        each for each in range(row, -1, -1) if _STARTS_STATEMENT.match(line[:start] if each == row else lines[each])
    )
    first = next(starts, 0)
    last = next((each for each in range(row + 1, len(lines)) if _STARTS_STATEMENT.match(lines[each])), len(lines))
    above = "\n" * first + "".join(f"{each}\n" for each in lines[first:row])  # Blank lines keep the spans right.
    in_string = line[start:column].startswith('"')
    tool_start = column - _length(_TOOL_WORD, line[:column][::-1])
    if not in_string and "TOOL" in (expected := expected_after(above + line[:tool_start])):
        start, end = tool_start, column + _length(_TOOL_WORD, line[column:])
    elif line[start:column][:1].isdigit():
        return None
    else:
        expected = expected_after(above + line[:start])
    span = Span(at.file, at.line, start + 1, at.line, (end if in_string else column) + 1)
    branch: Branch = ()
    takes_word = not in_string and not expected.isdisjoint(("NAME", "LABEL", "TOOL"))
    if takes_word or "STRING" in expected:
        before = above + line[:start] + (_PLACEHOLDER if takes_word else f'"{_PLACEHOLDER}"')
        inside = span._replace(column=start + 2)
        branch = _find_placeholder(before, line[end:], lines[row + 1 : last], inside)
    return CursorContext(span, line[start:column], line[:start].endswith("."), expected, branch)


def _length(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _token_at(line: str, column: int) -> tuple[int, int] | None:
    """Where the string or the word at the cursor starts and ends."""
    lexer = Lexer(line, "", terminals(), [])
    while (token := lexer.read(())).type != END and token.offset < column:
        end = token.offset + len(token.text)
        is_closed = len(token.text) > 1 and token.text.endswith(token.text[0])
        if token.type in ("STRING", "PATTERN") and (column < end or (column == end and not is_closed)):
            return (token.offset, end if is_closed else column) if token.text[0] == '"' else None
    if any(comment.span.column <= column for comment in lexer.comments.values()):
        return None
    return column - _length(_WORD, line[:column][::-1]), column + _length(_WORD, line[column:])


def _find_placeholder(before: str, rest_of_line: str, below: list[str], at: Span) -> Branch:
    """It keeps as much of what follows as parses, since a loop's variable is declared after its use."""
    for after in ("\n".join([rest_of_line, *below]), rest_of_line, re.sub(r"\}\s*$", "", rest_of_line), ""):
        match branch := branch_at(parse_unfinished(before + after, at.file), at):
            case *_, syntax.Name(text=word) | syntax.Tools(name=word) | syntax.String(value=word):
                if word == _PLACEHOLDER:
                    return branch
    return ()
