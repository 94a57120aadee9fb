"""Finds the words of a query that sqlglot took for syntax, or dropped, and that the database may read as columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from remit_engine.functions.sql.parsing import Parsed
from remit_engine.functions.sql.vocabulary import SYNTAX, TYPES

_TYPED_LITERALS = TYPES | {"array", "boolean", "interval", "range", "struct", "unknown", "year"}
_MYSQL_LITERALS = {"binary", "date", "interval", "time", "timestamp"}
_BEFORE_NO_COLUMN = ("::", "as", "signed", "unsigned", "collate", "@", ":", "%")


def words_left_out(parsed: Parsed, in_tree: Counter[str]) -> Iterator[str]:
    """`in_tree` counts the words that the tree has as names."""
    written = Counter[str]()
    for position in parsed.words:
        word, before = parsed.key_at(position), parsed.key_at(position - 1)
        if before in _BEFORE_NO_COLUMN or word[0] in "#@" or (before, word) == (")", "s"):  # As in `%(name)s`.
            continue
        written[word] += 1
        if not parsed.is_string(position + 1):
            if word not in SYNTAX and written[word] > in_tree[word]:
                yield word
        elif parsed.dialect.has_string_aliases:
            is_literal = parsed.dialect.name == "mysql" and word in _MYSQL_LITERALS
            if word not in SYNTAX or (word in _TYPED_LITERALS and not is_literal):
                yield word
