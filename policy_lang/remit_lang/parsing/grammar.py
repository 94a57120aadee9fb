"""Lark's parser for `grammar.lark`, built once in a process.

Working out the tables takes longer than most compiles, so Lark keeps them beside this module's bytecode. Whoever can
write there can already replace the code, which is not true of a shared temporary folder. Lark checks the file against
the grammar and its own version, and works the tables out again if it is stale or damaged.
"""

import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import lark

from remit_lang.parsing.builder import Builder

STATEMENT_WORDS = ("import", "let", "group", "grant", "default", "score", "origin", "rule", "waive")
CLAUSE_WORDS = ("deny", "ask", "warn", "limit", "mark", "unmark", "remember", "redact")


class _NoLexer(lark.lexer.Lexer):
    """Stands in for Lark's lexer, whose patterns would be compiled and never used."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *arguments: Any) -> Iterator[lark.Token]:
        return iter(())


@cache
def lalr_parser() -> lark.Lark:
    return lark.Lark(
        Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer=_NoLexer,
        transformer=Builder(),
        keep_all_tokens=True,
        maybe_placeholders=False,
        cache=_tables_file(),
    )


def _tables_file() -> str | bool:
    tables = Path(cache_from_source(__file__)).with_suffix(".lalr")
    may_write = not sys.dont_write_bytecode and os.access(tables.parent, os.W_OK)
    return str(tables) if may_write or os.access(tables, os.R_OK) else False


@cache
def terminals() -> dict[str, str]:
    """Each keyword and sign as it is written, with the name of its terminal."""
    return {terminal.pattern.value: terminal.name for terminal in lalr_parser().terminals}
