"""Says what each statement of a text is. One that does several things, as an upsert does, is listed for each."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sqlglot import exp

from remit_engine.functions.sql import vocabulary
from remit_engine.functions.sql.dialects import Dialect
from remit_engine.functions.sql.parsing import Parsed
from remit_engine.functions.sql.reading import UNLISTED_CALL, WRITING, Reading
from remit_engine.functions.sql.scanning import Token, TokenType, UnreadableSql, statements_in
from remit_engine.unknown import Truth, Unknown

_UNNAMED = Unknown("the statement may reach more than it names")
_NO_NUMBER = Unknown("the limit is not a plain number of rows")
_MERGED = Unknown("a merge has conditions of another form")

_QUERY_STARTS = ("(", "select", "with", "values", "table", "from", "insert", "update", "delete", "merge")
_DEFINITIONS = {"create": "create", "alter": "alter", "rename": "alter", "drop": "drop", "truncate": "truncate"}
_NAME_THEIR_TABLES = ("TABLE", "VIEW")


class Operation(NamedTuple):
    kind: str | Unknown
    has_where: Truth = False


def read(text: str, dialect: Dialect, harmless: Collection[str]) -> list[dict[str, Any]] | Unknown:
    listed = {name.lower() for name in harmless}
    try:
        return [each for tokens in statements_in(text, dialect) for each in _statement(tokens, dialect, listed)]
    except UnreadableSql as error:
        return Unknown(str(error))
    except (AttributeError, LookupError):  # sqlglot makes trees with missing parts from much that is not SQL.
        return Unknown(f"it cannot be parsed as {dialect.name}")


def _statement(tokens: Sequence[Token], dialect: Dialect, harmless: Collection[str]) -> list[dict[str, Any]]:
    tokens = _explained(tokens)
    first, keys = tokens[0].key, [token.key for token in tokens]
    if first in vocabulary.TRANSACTION_STATEMENTS and _only_controls_a_transaction(keys):
        return _entries([Operation("other")], [], [])
    if first in vocabulary.OTHER_STATEMENTS or (dialect.name == "mysql" and {"outfile", "dumpfile"} & {*keys}):
        return _unparsed("other", keys, dialect)
    if first not in (*_QUERY_STARTS, *_DEFINITIONS, "replace"):
        raise UnreadableSql("it has a statement that may run any other, or that is not known")
    if first == "replace":
        tokens = [Token(TokenType.WORD, "insert", True, "insert"), *tokens[1:]]
    parsed = Parsed(tokens, dialect)
    tree = parsed.tree
    if first in _DEFINITIONS and not isinstance(tree, exp.Create | exp.Alter | exp.Drop | exp.TruncateTable):
        return _unparsed(_DEFINITIONS[first], keys, dialect)
    if tree is None or not (first in _DEFINITIONS or isinstance(tree, (exp.Query, exp.Values, *WRITING))):
        raise UnreadableSql(f"it cannot be parsed as {dialect.name}")
    reading = Reading(parsed, tree, harmless)
    tables, columns = reading.table_names(), reading.column_names()
    operations = [
        operation for write in reading.writes for operation in _operations(write, replaces=first == "replace")
    ]
    if first in _DEFINITIONS:
        operations[:0] = [
            Operation(_DEFINITIONS[first]),
            *[Operation("drop")] * (keys[1:4] == ["or", "replace", "table"]),
        ]
        tables += [_UNNAMED] * _reaches_unnamed_tables(tree, keys)
    if reading.locks and not operations:
        operations.append(Operation("other"))
    if reading.calls_unlisted:
        operations.append(Operation(UNLISTED_CALL))
    return _entries(operations or [Operation("select")], tables, columns, _limit(tree, dialect))


def _entries(
    operations: list[Operation], tables: list[Any], columns: list[Any], limit: Any = None
) -> list[dict[str, Any]]:
    shared = {"tables": tables, "columns": columns} | ({} if limit is None else {"limit": limit})
    return [operation._asdict() | shared for operation in dict.fromkeys(operations)]


def _explained(tokens: Sequence[Token]) -> Sequence[Token]:
    """The statement after an `EXPLAIN`, which `ANALYZE` would run."""
    if tokens[0].key != "explain":
        return tokens
    keys, start = [token.key for token in tokens], 1
    if keys[1:2] == ["("] and ")" in keys and not {"select", "with", "values", "table", "("} & {*keys[2:3]}:
        start = keys.index(")") + 1
    while start < len(keys) and keys[start] in vocabulary.EXPLAIN_OPTIONS:
        start += 1
    return tokens[start:] or tokens


def _only_controls_a_transaction(keys: Sequence[str]) -> bool:
    """`BEGIN` also opens a block of statements."""
    names_a_savepoint = keys[-2:-1] in (["savepoint"], ["release"], ["to"])
    return vocabulary.TRANSACTION_OPTIONS.issuperset(keys[1 : len(keys) - names_a_savepoint])


def _unparsed(kind: str, keys: Sequence[str], dialect: Dialect) -> list[dict[str, Any]]:
    """A statement that is known by its first word, unless another may be within it or run on after it."""
    is_nested = any(before in "()" and before and word in vocabulary.WRITES for before, word in pairwise(keys))
    runs_on = dialect.name == "tsql" and not vocabulary.TSQL_STATEMENTS.isdisjoint(keys[1:])
    is_explained = keys[0] in ("analyze", "desc", "describe") and not vocabulary.WRITES.isdisjoint(keys)
    if is_nested or runs_on or is_explained or keys[1:2] == ["statement"]:  # As MariaDB's `SET STATEMENT … FOR`.
        raise UnreadableSql("it has a statement within one that cannot be parsed")
    return _entries([Operation(kind)], [_UNNAMED], [_UNNAMED])


def _operations(write: exp.Expr, *, replaces: bool) -> Iterator[Operation]:
    is_merged = isinstance(write.parent, exp.When)
    match write:
        case exp.Into():
            yield Operation("create" if isinstance(write.this, exp.Table) else "other")
        case exp.Merge():
            yield Operation("other")
            if any(when.args["then"].name.upper() == "DELETE" for when in write.args["whens"].expressions):
                yield Operation("delete", _MERGED)
        case exp.Insert():
            yield Operation("insert")
            conflict = write.args.get("conflict")
            if (
                replaces
                or str(write.args.get("alternative")).upper() == "REPLACE"
                or (conflict and conflict.expressions)
            ):
                yield Operation("update", True)  # Only of the rows that are in the way.
            if write.args.get("overwrite"):
                yield Operation("delete")
        case _:
            kind = "update" if isinstance(write, exp.Update) else "delete"
            yield Operation(kind, _MERGED if is_merged else write.args.get("where") is not None)


def _reaches_unnamed_tables(definition: exp.Expr, keys: Sequence[str]) -> bool:
    what = str(definition.args.get("kind") or "TABLE").upper()
    if isinstance(definition, exp.Create):
        return what not in (*_NAME_THEIR_TABLES, "INDEX")
    cascades = any(word == "cascade" and before not in ("delete", "update") for before, word in pairwise(keys))
    return cascades or what not in _NAME_THEIR_TABLES or bool(definition.args.get("is_database"))


def _limit(query: exp.Expr, dialect: Dialect) -> int | Unknown | None:
    """The least of the limits on the whole query, which may stand in brackets."""
    clauses = [query.args.get("limit")]
    while isinstance(query, exp.Subquery) and not query.args.get("joins"):
        query = query.this
        clauses.append(query.args.get("limit"))
    if dialect.name == "tsql" and isinstance(query, exp.SetOperation):  # `TOP` is only for its own `SELECT`.
        clauses = [clause for clause in clauses if isinstance(clause, exp.Fetch)]
    limits = [_rows(clause) for clause in clauses if clause is not None]
    if numbers := [limit for limit in limits if type(limit) is int]:
        return min(numbers)
    return _NO_NUMBER if _NO_NUMBER in limits else None


def _rows(clause: exp.Expr) -> int | Unknown | None:
    options = clause.args.get("limit_options")
    if options and (options.args.get("percent") or options.args.get("with_ties")):
        return _NO_NUMBER
    count = clause.args.get("count" if isinstance(clause, exp.Fetch) else "expression")
    if count is None:
        return 1 if isinstance(clause, exp.Fetch) else _NO_NUMBER
    count = count.unnest()
    if isinstance(count, exp.Literal) and not count.is_string and count.name.isdigit() and len(count.name) < 20:
        return int(count.name)
    is_all = isinstance(count, exp.Null) or (isinstance(count, exp.Var) and count.name.upper() == "ALL")
    is_negative = isinstance(count, exp.Neg) and isinstance(count.this, exp.Literal)  # To SQLite that is no limit.
    return None if is_all or is_negative else _NO_NUMBER
