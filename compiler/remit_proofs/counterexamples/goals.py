"""What an expression is wished to give. A wish is one of these, or simply the value."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple


class Loosely(Enum):
    ABSENT = auto()
    UNKNOWN = auto()
    ANOTHER = auto()  # Any known value but the present one.


ABSENT, UNKNOWN, ANOTHER = Loosely


class At(NamedTuple):
    """A list or a map that has, at this key, what is wished."""

    key: str | int
    wish: Any


class Size(NamedTuple):
    items: int


def text_in(wish: Any) -> str | None:
    """The text that the wish comes down to, if it does."""
    while isinstance(wish, At):
        wish = wish.wish
    return None if isinstance(wish, Loosely | Size | bool | list | dict) else str(wish)
