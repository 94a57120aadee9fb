"""Has sqlglot parse one statement, and tells which name each identifier in its tree stands for.

A function's name is hidden from sqlglot too. It would otherwise rename the call, and rewrite or drop its arguments.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextvars import ContextVar

import sqlglot
from sqlglot import exp

from remit_engine.functions.case import lower_surely
from remit_engine.functions.sql.dialects import DIALECTS, Dialect
from remit_engine.functions.sql.names import Part
from remit_engine.functions.sql.scanning import Token, TokenType, UnreadableSql
from remit_engine.functions.sql.vocabulary import BEFORE_BRACKETS

NODES_FOR_A_TOKEN = 4
"""sqlglot backtracks, on some texts without end. It is stopped once it has made this many nodes for each token."""

_LONGEST_POSTGRES_NAME = 63
_GRAMMARS = {name: sqlglot.Dialect.get_or_raise(name) for name in DIALECTS}

_is_parsing = ContextVar("is_parsing", default=False)
logging.getLogger("sqlglot").addFilter(lambda _: not _is_parsing.get())  # Its warnings quote the statement.


class Parsed:
    """`tree` is `None` if sqlglot does not know the statement."""

    def __init__(self, tokens: Sequence[Token], dialect: Dialect) -> None:
        self.tokens, self.dialect = tokens, dialect
        self.words: list[int] = []  # The positions of the words that sqlglot was shown.
        self._hidden: list[Token] = []
        self._grammar = _GRAMMARS[dialect.name]
        self.tree = self._parse("".join(map(self._shown, range(len(tokens)))))

    def key_at(self, position: int) -> str:
        return self.tokens[position].key if 0 <= position < len(self.tokens) else ""

    def is_string(self, position: int) -> bool:
        return position < len(self.tokens) and self.tokens[position].type is TokenType.STRING

    def _shown(self, position: int) -> str:
        token, before = self.tokens[position], self.key_at(position - 1)
        if token.type is TokenType.SYMBOL:
            opens_comment = before + token.key in ("--", "{#")
            is_open_slice = before + token.key == "[:"  # sqlglot takes the `:n` of `a[:n]` for a parameter.
            return " " * (token.spaced or opens_comment) + "1" * is_open_slice + token.text
        if token.type is TokenType.STRING:
            # Or sqlglot would take `date(a) 'x'` for a literal with a type.
            is_alias = self.dialect.has_string_aliases and before == ")" and self.key_at(position - 4) != "top"
            return f"{' AS' * is_alias} '{self._hide(token)}' "
        if token.key and not self._is_surely_a_name(position):
            self.words.append(position)
            return " " * token.spaced + token.text
        parts = [token]
        if self.dialect.name == "bigquery" and token.type is TokenType.QUOTED:  # One pair may hold `project.set.table`.
            parts = [token._replace(text=f"`{text}`") for text in token.text[1:-1].split(".")]
        opening, closing = self._grammar.IDENTIFIER_START, self._grammar.IDENTIFIER_END
        return " " + ".".join(f"{opening}{self._hide(part)}{closing}" for part in parts) + " "

    def _is_surely_a_name(self, position: int) -> bool:
        before, word, after = map(self.key_at, range(position - 1, position + 2))
        if before in ("as", "::", "tablesample"):  # It may be a type, or a method.
            return False
        if word in self.dialect.plain_words:
            return True
        if after == "(":
            return before == "." or word not in BEFORE_BRACKETS
        if word == "any":
            return True
        if word == "values":
            return before != "default" and self.dialect.name in ("postgres", "duckdb")
        return word == "interval" and self.dialect.name == "postgres" and not self.is_string(position + 1)

    def _hide(self, token: Token) -> int:
        self._hidden.append(token)
        return len(self._hidden) - 1

    def _parse(self, text: str) -> exp.Expr | None:
        parser = self._grammar.parser(max_nodes=NODES_FOR_A_TOKEN * len(self.tokens) + 200)
        parsing = _is_parsing.set(True)
        try:
            (tree,) = parser.parse(self._grammar.tokenize(text), text)
        except Exception:  # On odd input it raises more than its own errors.
            return None
        finally:
            _is_parsing.reset(parsing)
        return None if isinstance(tree, exp.Command) else tree

    def part(self, node: object, *, of_table: bool = False) -> Part:
        """The name that an identifier stands for, or a string where the database takes one for a name."""
        if not isinstance(node, exp.Identifier | exp.Literal):
            raise UnreadableSql("it has a name that is computed")
        text, is_quoted, dialect = node.name, False, self.dialect
        if node.args.get("quoted") or node.is_string:
            if not (text.isdigit() and int(text) < len(self._hidden)):
                raise UnreadableSql("it has a name that cannot be read")
            token = self._hidden[int(text)]
            text, is_quoted = token.text, token.type is not TokenType.WORD
        if is_quoted:
            text = self._unquoted(text)
        if dialect.name == "postgres" and len(text.encode(errors="replace")) > _LONGEST_POSTGRES_NAME:
            raise UnreadableSql("it has a name that the database would cut short")
        lowered = lower_surely(text)
        if is_quoted and dialect.folds_to and text != (lowered if dialect.folds_to == "lower" else text.upper()):
            return Part(text)
        minds_case = (of_table and dialect.tables_mind_case) or (not text.isascii() and text != lowered)
        return Part(text) if minds_case else Part(lowered, any_case=True)

    def _unquoted(self, text: str) -> str:
        if text[0] not in ("\"'`[" if self.dialect.has_string_aliases else '"`'):
            raise UnreadableSql("it has a string in place of a name")
        inner = text[1:-1].replace(text[-1] * 2, text[-1])
        return inner.rstrip(" ") if self.dialect.name == "tsql" else inner
