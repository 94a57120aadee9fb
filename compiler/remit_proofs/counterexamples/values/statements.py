"""SQL text for which `sql` gives a wanted statement. What the goal leaves open stays as it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, At, Size, is_known, is_number, text_in
from remit_proofs.counterexamples.rng import Rng

_PLAIN = {"kind": "select", "tables": ["a"], "columns": [], "limit": 1, "has_where": False}
_NAMES = ("a", "b", "c.d")
_TEMPLATES = {
    "select": "SELECT {top}{columns} FROM {tables}{limit}",
    "insert": "INSERT INTO {table} SELECT {columns}",
    "update": "UPDATE {table} SET a = {column}{where}",
    "delete": "DELETE FROM {table}{where}",
    "create": "CREATE TABLE {table} (a int)",
    "alter": "ALTER TABLE {table} ADD a int",
    "drop": "DROP TABLE {table}",
    "truncate": "TRUNCATE TABLE {table}",
    "other": "COMMIT",
}


def text_for(goal: Any, present: Any, dialect: str, functions: Sequence[str], rng: Rng) -> str:
    """`present` is what `sql` gives now. `functions` are names that one of the plans takes to be harmless."""
    if goal is UNKNOWN:
        return "?"
    statements = [dict(each) for each in present] if type(present) is list and present else [dict(_PLAIN)]
    if isinstance(goal, Size):
        statements = (statements + statements[-1:] * min(goal.items, 100))[: goal.items]
    elif isinstance(goal, At) and isinstance(goal.key, int):
        statements += [dict(statements[-1])] * (goal.key >= len(statements))
        if isinstance(goal.goal, At):
            _change(statements[min(goal.key, len(statements) - 1)], str(goal.goal.key), goal.goal.goal, rng)
    function = rng.choice(functions) if functions and rng.usually() else None
    return "; ".join(_written(each, dialect, function) for each in statements)


def is_name(text: str) -> bool:
    """With or without its schema."""
    return all(map(str.isidentifier, text.split(".")))


def _change(statement: dict[str, Any], part: str, goal: Any, rng: Rng) -> None:
    if part == "kind":
        statement[part] = None if goal is UNKNOWN else goal if goal in _TEMPLATES else rng.choice([*_TEMPLATES])
    elif part == "limit":
        statement[part] = int(goal) if is_number(goal) else 1 if goal is ANOTHER else None
    elif part == "has_where":
        statement[part] = goal is True
    elif isinstance(goal, Size):
        statement[part] = [*statement[part], *(f"n{at}" for at in range(min(goal.items, 100)))][: goal.items]
    elif isinstance(goal, At) and isinstance(goal.key, int):
        name = text_in(goal) or ("*" if goal.goal is UNKNOWN and part == "columns" else rng.choice(_NAMES))
        names = list(statement[part])
        names[goal.key : goal.key + 1] = [] if goal.goal is ABSENT else [name]
        statement[part] = names


def _written(statement: dict[str, Any], dialect: str, function: str | None) -> str:
    """It calls the function, if there is one. A call of an unlisted one is what makes its kind unknown."""
    tables = [*map(str, filter(is_known, statement["tables"]))] or ["a"]
    kind, limit = statement["kind"], statement.get("limit")
    columns = [
        str(each) if is_known(each) else "*" for each in statement["columns"] if is_known(each) or is_known(kind)
    ]
    if not is_known(kind):
        kind, function = "select", function or "frob"
    columns = [*columns, f"{function}()"] if function else columns or ["1"]
    return _TEMPLATES[kind].format(
        table=tables[0],
        tables=", ".join(tables),
        column=columns[0],
        columns=", ".join(columns),
        where=" WHERE a = 1" if statement["has_where"] is True else "",
        top=f"TOP {limit} " if is_number(limit) and dialect == "tsql" else "",
        limit=f" LIMIT {limit}" if is_number(limit) and dialect != "tsql" else "",
    )
