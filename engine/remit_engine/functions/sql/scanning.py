"""Splits a text into statements and tokens, by the database's own rules for quotes and comments.

Parsers disagree most about where a string or a comment ends, so that is settled here. sqlglot is then given a text with
no comments, in which each string and quoted name is only a number.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from remit_engine.functions.sql.dialects import DIALECTS, Dialect

MAX_LENGTH = 1_000_000
MAX_TOKENS = 20_000
MAX_DEPTH = 24
"""Of brackets and `CASE`s within one another."""

_LETTER = r"A-Za-z_\u00c0-\u167f\u1681-\u1fff\u3040-\ud7a3"  # No space of any script.
_NUMBER = r"0[xX][0-9a-fA-F]++|(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+"
_COMMENT_MARKS = re.compile(r"/\*|\*/")
_DEPTH = {"(": 1, "[": 1, "{": 1, "case": 1, ")": -1, "]": -1, "}": -1, "end": -1}


class UnreadableSql(Exception):
    """Its message holds no part of the text."""


class TokenType(Enum):
    WORD = auto()
    QUOTED = auto()
    STRING = auto()
    SYMBOL = auto()  # Or a number.


class Token(NamedTuple):
    type: TokenType
    text: str  # As it was written.
    spaced: bool  # Space or a comment stands before it.
    key: str  # A symbol, or an ASCII word in lower case. For any other token it is empty.


def _scanner(dialect: Dialect) -> re.Pattern[str]:
    prefix = "[#@]{0,2}" if dialect.name == "tsql" else ""
    return re.compile(
        # Some databases end a comment at a lone carriage return, and some do not.
        rf"(?P<space>[ \t\r\n\f]++|(?:{dialect.line_comment})[^\r\n]*+(?P<lone_return>\r(?!\n|\Z))?)|(?P<comment>/\*)"
        rf"|(?P<STRING>{dialect.string})|(?P<QUOTED>{dialect.identifier})|(?P<refused>{dialect.refused})"
        rf"|(?P<WORD>{prefix}[{_LETTER}][{_LETTER}0-9${'#@' if prefix else ''}]*+)"
        rf"|(?P<SYMBOL>(?:{_NUMBER})(?![{_LETTER}$.])|::|[-!#$%&()*+,./:;<=>?@\[\]^{{|}}~])",
        re.DOTALL,
    )


_SCANNERS = {name: (_scanner(each), re.compile(each.refused_comment, re.DOTALL)) for name, each in DIALECTS.items()}


def statements_in(text: str, dialect: Dialect) -> list[list[Token]]:
    if len(text) > MAX_LENGTH:
        raise UnreadableSql(f"it is longer than {MAX_LENGTH:,} characters")
    if "\0" in text:
        raise UnreadableSql("it holds NUL")
    statements: list[list[Token]] = [[]]
    depth = 0
    for count, token in enumerate(_tokens(text, dialect)):
        depth = max(depth + _DEPTH.get(token.key, 0), 0)
        if count >= MAX_TOKENS:
            raise UnreadableSql(f"it has more than {MAX_TOKENS:,} tokens")
        if depth > MAX_DEPTH:
            raise UnreadableSql(f"it is nested more than {MAX_DEPTH} deep")
        if token.key == ";":
            statements.append([])
        else:
            statements[-1].append(token)
    return [tokens for tokens in statements if tokens]


def _tokens(text: str, dialect: Dialect) -> Iterator[Token]:
    scanner, refused_comment = _SCANNERS[dialect.name]
    position, spaced = int(text.startswith("\ufeff")), True
    while position < len(text):
        match = scanner.match(text, position)
        if match is None or match.lastgroup == "refused" or match["lone_return"]:
            raise UnreadableSql("it has an open quote, or characters that cannot be read with certainty")
        group, position = str(match.lastgroup), match.end()
        if group == "comment":
            position = _end_of_comment(text, position, dialect)
            if refused_comment.match(text, match.start(), position):
                raise UnreadableSql("it has a comment that the database may run")
        elif group != "space":
            has_key = group in ("WORD", "SYMBOL") and match[0].isascii()
            yield Token(TokenType[group], match[0], spaced, match[0].lower() if has_key else "")
        spaced = group in ("space", "comment")


def _end_of_comment(text: str, start: int, dialect: Dialect) -> int:
    if dialect.nests_comments:
        depth = 1
        for mark in _COMMENT_MARKS.finditer(text, start):
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                return mark.end()
    elif (end := text.find("*/", start)) >= 0:
        return end + 2
    raise UnreadableSql("it has a comment that is never closed")
