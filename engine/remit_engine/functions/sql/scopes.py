"""Walks a statement's tree, and says which `WITH` names and which tables each node can see."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from remit_engine.functions.sql.parsing import Parsed


class Scope(NamedTuple):
    withs: tuple[tuple[dict[str, int], int], ...] = ()  # Each around it: its names' places, and how many can be seen.
    rows: tuple[dict[str, bool], ...] = ()  # For each query around it: what it reads from, and if that is a real table.

    def seeing(self, places: dict[str, int], count: int) -> Scope:
        return self._replace(withs=(*self.withs, (places, count)))

    def defines(self, parsed: Parsed, table: exp.Expr) -> bool:
        name = _with_name(parsed, table)
        return any(places.get(name, count) < count for places, count in self.withs)


def walk(parsed: Parsed, tree: exp.Expr) -> Iterator[tuple[exp.Expr, Scope]]:
    """Each node comes before its children. The caller fills in `rows`."""
    waiting = [(tree, Scope(rows=(defaultdict(bool),)))]
    while waiting:  # A long chain of `OR` is too deep for recursion.
        node, scope = waiting.pop()
        if (names := node.args.get("with_")) is not None:
            places = {_with_name(parsed, cte.args["alias"].this): at for at, cte in enumerate(names.expressions)}
            waiting += _definitions(parsed.dialect.name, names, places, scope)
            scope = scope.seeing(places, len(names.expressions))
        if isinstance(node, exp.Select):
            scope = scope._replace(rows=(*scope.rows, defaultdict(bool)))
        yield node, scope
        waiting += [(child, scope) for child in node.iter_expressions() if child is not names]


def _with_name(parsed: Parsed, name: exp.Expr) -> str:
    part = parsed.part(name, of_table=True)
    return part.text.upper() if part.any_case and parsed.dialect.folds_to == "upper" else part.text


def _definitions(
    dialect: str, names: exp.Expr, places: dict[str, int], outer: Scope
) -> Iterator[tuple[exp.Expr, Scope]]:
    """The parts of a `WITH`, each with the names that it is sure to see. Any other name there may be a real table."""
    recursive = names.args.get("recursive")
    sees_all = dialect == "sqlite" or (dialect == "postgres" and recursive)
    if dialect == "mysql":  # In MariaDB, one `WITH` does not always see another around it.
        outer = outer._replace(withs=())
    yield from ((child, outer) for child in names.iter_expressions() if not isinstance(child, exp.CTE))
    for place, cte in enumerate(names.expressions):
        scope, union = outer.seeing(places, len(names.expressions) if sees_all else place), cte.this
        may_recurse = isinstance(union, exp.Union) and (recursive or dialect in ("tsql", "snowflake"))
        if may_recurse and not sees_all and not union.args.get("with_"):
            again = outer.seeing(places, place + 1)
            yield from ((each, again if each is union.expression else scope) for each in union.iter_expressions())
            yield from ((each, scope) for each in cte.iter_expressions() if each is not union)
        else:
            yield cte, scope
