"""What an expression is wanted to give. A goal is one of these, or simply the value."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple


class OpenGoal(Enum):
    ABSENT = auto()
    UNKNOWN = auto()
    ANOTHER = auto()  # Any known value but the present one.


ABSENT, UNKNOWN, ANOTHER = OpenGoal


class At(NamedTuple):
    """A list or a map that has, at this key, what is wanted."""

    key: str | int
    goal: Any


class Size(NamedTuple):
    items: int


def text_in(goal: Any) -> str | None:
    """The text that the goal comes down to, if it does."""
    while isinstance(goal, At):
        goal = goal.goal
    return None if isinstance(goal, OpenGoal | Size | bool | list | dict) else str(goal)
