"""`sql(s, DIALECT)`: what each statement does, and which tables and columns it touches.

Only a plan that calls `sql` loads `statements`, and with it sqlglot.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from remit_engine.functions.kinds import MAP, STRING, list_of
from remit_engine.functions.registry import define
from remit_engine.functions.sql import names as names
from remit_engine.functions.sql.dialects import DIALECTS
from remit_engine.unknown import WRONG_TYPE

KINDS = ("select", "insert", "update", "delete", "create", "alter", "drop", "truncate", "other")

_DOC = "The statements of a text, each with `.kind`, `.tables`, `.columns`, `.limit` and `.has_where`."


@define("sql", STRING, STRING, gives=list_of(MAP), doc=_DOC, costly=True)
@define("sql", STRING, STRING, list_of(STRING), gives=list_of(MAP), doc=_DOC, costly=True)
def _sql(text: str, dialect: str, harmless: Sequence[Any] = ()) -> Any:
    if dialect not in DIALECTS:
        return WRONG_TYPE
    statements = import_module("remit_engine.functions.sql.statements")  # Already imported, with the plan.
    return statements.read(text, DIALECTS[dialect], [name for name in harmless if type(name) is str])
