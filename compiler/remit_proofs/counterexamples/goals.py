"""A goal is what the search wants an expression to give: a plain value, or one of the forms here."""

from __future__ import annotations

from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

from remit_engine import numbers
from remit_engine.functions.kinds import KIND_OF, NUMBER
from remit_engine.unknown import Unknown


class OpenGoal(Enum):
    """A goal that names no particular value."""

    ABSENT = auto()
    UNKNOWN = auto()
    ANOTHER = auto()  # Any known value but the present one.


ABSENT, UNKNOWN, ANOTHER = OpenGoal


class At(NamedTuple):
    """A list or a map that has, at this key, what is wanted."""

    key: str | int
    goal: Any


class Size(NamedTuple):
    """A list, map or string of this length."""

    items: int


def text_in(goal: Any) -> str | None:
    """The text that the goal comes down to, if it does."""
    while isinstance(goal, At):
        goal = goal.goal
    return None if isinstance(goal, OpenGoal | Size | bool | list | dict) else str(goal)


def is_known(value: Any) -> bool:
    return value is not None and not isinstance(value, Unknown)


def is_number(value: Any) -> bool:
    return KIND_OF.get(type(value)) == NUMBER


def as_decimal(number: numbers.Number) -> Decimal:
    return Decimal(numbers.exact(number))
