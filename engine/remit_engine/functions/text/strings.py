"""The operators on strings that need no pattern. Every plan loads this, so it must not import RE2."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from functools import reduce
from operator import or_
from typing import Any

from remit_engine import numbers
from remit_engine.functions.basic import MAX_JOINED
from remit_engine.functions.kinds import ANY, COMMAND, KIND_OF, STRING, Value
from remit_engine.functions.registry import define, define_test
from remit_engine.functions.text import (
    contains,  # noqa: F401  (they define operators)
    globs,  # noqa: F401  (they define operators)
    phrases,  # noqa: F401  (they define operators)
)
from remit_engine.functions.text.literals import ends_with_any, starts_with_any
from remit_engine.functions.text.unicode import lower
from remit_engine.unknown import Unknown

MAX_TEXT_VALUES = 1_000_000
"""Values that `text` walks. An event holds fewer, but a computed list can hold the same map many times."""

TOO_LONG = Unknown("the result would be too long")

define_test("starts with", STRING, STRING, doc="Starts with exactly this string.")(starts_with_any)
define_test("ends with", STRING, STRING, doc="Ends with exactly this string.")(ends_with_any)
define("lower", STRING, gives=STRING, doc="The string in lower case.")(lower)


@define("text", ANY, gives=STRING, costly=True, doc="Every key, string and number in a value, one a line, keys sorted.")
def text_of(value: Any) -> str | Unknown:
    if type(value) is str:
        return value
    if KIND_OF.get(type(value)) == COMMAND:
        # Rules ask this of every command. Its parts are strings or unknown, and the line's limits bound them.
        try:
            return "\n".join(value.parts())
        except TypeError:
            pass
    lines: list[str] = []
    doubts: list[Unknown] = []
    room = _collect(value if type(value) is dict or type(value) is list else [value], lines, doubts, MAX_TEXT_VALUES)
    if room < 0 or sum(map(len, lines)) > MAX_JOINED:
        return TOO_LONG
    return reduce(or_, doubts) if doubts else "\n".join(lines)


def _collect(container: Any, lines: list[str], doubts: list[Unknown], room: int) -> int:
    """Adds the lines of a map or a list, and gives the room that is left."""
    room -= len(container)
    if room < 0:
        return room
    keyed = type(container) is dict
    entries: Iterable[Any] = sorted(container) if keyed else container
    for item in entries:
        if keyed:
            lines.append(item)
            item = container[item]
        kind = type(item)
        if kind is str:
            lines.append(item)
        elif kind is int:
            lines.append(str(item))
        elif kind is dict or kind is list:
            room = _collect(item, lines, doubts, room)
        elif kind is float or kind is Decimal:
            lines.append(numbers.spell(item))
        elif kind is Unknown:
            doubts.append(item)
        elif KIND_OF.get(kind) == COMMAND:
            room = _collect(item.parts(), lines, doubts, room)
        elif isinstance(item, Value):
            lines.append(str(item))
    return room
