"""How each database, with its default settings, quotes, comments and compares names."""

from __future__ import annotations

from typing import Literal, NamedTuple

_PLAIN = r"'(?:[^']|'')*+'"
_ESCAPED = r"'(?:[^'\\]|\\.|'')*+'"
_DOUBLE = r'"(?:[^"]|"")*+"'
_DOUBLE_ESCAPED = r'"(?:[^"\\]|\\.|"")*+"'
_BACKTICKS = r"`(?:[^`]|``)*+`"
_DOLLARS = r"(?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?P=tag)"
# PostgreSQL goes on reading backslashes in a string that continues an `E'…'` on the next line.
_POSTGRES = rf"[eE]{_ESCAPED}(?!\s*+(?:'|--))|(?:[bBnNxX]|[uU]&)?{_PLAIN}|{_DOLLARS}"
_POSTGRES_REFUSED = r"[eE]'|[uU]&\"|\$(?!\d)"
_BIGQUERY = r"[rRbB]{0,2}(?P<quote>'''|\"\"\"|'|\")(?:\\.|(?!(?P=quote))[^\\])*+(?P=quote)"
_NAMES_IN_SQLITE = frozenset({
    "any", "array", "current_user", "fetch", "interval", "lateral", "qualify", "rlike", "some", "struct", "tablesample",
    "unnest", "xor",
})  # fmt: skip


class Dialect(NamedTuple):
    """The first five after the name are regular expressions."""

    name: str  # Also sqlglot's name for it.
    string: str
    identifier: str = _DOUBLE
    line_comment: str = "--"
    refused: str = "(?!)"  # What it reads in a way of its own, outside strings and comments.
    refused_comment: str = "(?!)"
    nests_comments: bool = False
    folds_to: Literal["lower", "upper"] | None = None  # The case of an unquoted name, where a quoted one keeps its own.
    tables_mind_case: bool = False  # They do, or may, with or without quotes.
    has_whole_rows: bool = False  # A table's name, used as a value, is its row.
    has_string_aliases: bool = False  # `date 'x'` may be the column `date` under the name `x`.
    plain_words: frozenset[str] = frozenset()  # Keywords to sqlglot, but only names to the database.


_LIKE_POSTGRES = Dialect("postgres", _POSTGRES, refused=_POSTGRES_REFUSED, nests_comments=True, has_whole_rows=True)

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect(
            "bigquery",
            _BIGQUERY,
            r"`[^`\\]*+`",
            "--|#",
            refused=r"\|>|\$",
            tables_mind_case=True,
            has_whole_rows=True,
        ),
        _LIKE_POSTGRES._replace(name="duckdb", refused=f"{_POSTGRES_REFUSED}|#"),
        Dialect(
            "mysql",
            rf"[bBnNxX]?{_ESCAPED}|{_DOUBLE_ESCAPED}",
            _BACKTICKS,
            r"--(?=[\x01-\x20]|\Z)|#",
            refused=r":=|\$|\{",
            refused_comment=r"/\*(?:M?!|\+)",  # The server runs these.
            plain_words=frozenset({"qualify", "tablesample"}),
            tables_mind_case=True,
            has_string_aliases=True,
        ),
        _LIKE_POSTGRES._replace(folds_to="lower", plain_words=frozenset({"qualify", "regexp", "rlike"})),
        _LIKE_POSTGRES._replace(name="redshift", string=r"'(?:[^'\\]|\\[^']|'')*+'"),
        Dialect(
            "snowflake",
            rf"[xX]?{_ESCAPED}|\$\$.*?\$\$",
            line_comment="--|//",
            refused=r"[$@]|->>|\.\s*+\.",
            refused_comment=r"/\*.*/\*",
            folds_to="upper",
        ),
        Dialect(
            "sqlite",
            rf"[xX]?{_PLAIN}",
            rf"{_DOUBLE}|{_BACKTICKS}|\[[^]]*+\]",
            refused=r"[#{]|::|\$\$|[$@:](?:[\w$]|[^\0-\x7f])*+\(",  # A parameter such as `$a(…)` takes in any quote.
            plain_words=_NAMES_IN_SQLITE,
            has_string_aliases=True,
        ),
        Dialect(
            "tsql",
            rf"N?{_PLAIN}",
            rf"{_DOUBLE}|\[(?:[^]]|\]\])*+\]",
            refused=r"[${]|::|\.\s*+\.",
            nests_comments=True,
            has_string_aliases=True,
        ),
    )
}
