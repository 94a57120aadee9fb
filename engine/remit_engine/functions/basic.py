"""Operators on numbers, lists and truth values."""

from __future__ import annotations

import re
from collections.abc import Callable, Sized
from decimal import DecimalException
from functools import reduce
from operator import attrgetter
from typing import Any

from remit_engine import numbers
from remit_engine.functions.kinds import ANY, BOOL, DURATION, KIND_OF, LIST, MAP, NUMBER, STRING, TIME, list_of
from remit_engine.functions.registry import define
from remit_engine.numbers import Exact, Number
from remit_engine.unknown import WRONG_TYPE, Unknown, all_of, any_of, unknown_among

MAX_JOINED = 2**25
"""Characters or items in what `+` gives: twice the most that an event can hold."""

_DECIMAL = re.compile(r"[+-]?[0-9]{1,400}(\.[0-9]{1,400})?")
_EMPTY = Unknown("the list is empty")
_TOO_PRECISE = Unknown(f"the result needs more than {numbers.MAX_DIGITS:,} digits")


def _define_order(name: str) -> None:
    compare = numbers.ORDER[name]
    define(name, NUMBER, NUMBER, gives=BOOL, doc="Compares exactly.")(
        lambda left, right: compare(numbers.exact(left), numbers.exact(right))
    )


def _define_arithmetic(name: str, combine: Callable[[Exact, Exact], Exact]) -> None:
    @define(name, NUMBER, NUMBER, gives=NUMBER, doc="Decimal arithmetic, which never rounds.")
    def compute(left: Number, right: Number) -> Exact | Unknown:
        try:
            return combine(numbers.exact(left), numbers.exact(right))
        except DecimalException:
            return _TOO_PRECISE


for _name in numbers.ORDER:
    _define_order(_name)
_define_arithmetic("+", numbers.add)
_define_arithmetic("-", numbers.subtract)
_define_arithmetic("*", numbers.multiply)


@define("-", NUMBER, gives=NUMBER, doc="The number with the other sign.")
def _negate(number: Number) -> Exact:
    return numbers.subtract(0, numbers.exact(number))


@define("+", STRING, STRING, gives=STRING, doc="Joins two strings.")
@define("+", LIST, LIST, gives=LIST, doc="Joins two lists.")
def _join(left: Any, right: Any) -> Any:
    return Unknown("the result would be too long") if len(left) + len(right) > MAX_JOINED else left + right


@define("as list", ANY, gives=LIST, doc="A list as it is, and any other value as a list of one.")
def _as_list(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


@define("flat list", LIST, gives=LIST, doc="The items of each list in a list, for a second `for`.")
def _flatten(lists: list[Any]) -> list[Any] | Unknown:
    doubt = unknown_among(lists)
    return [item for items in lists for item in _as_list(items)] if doubt is None else doubt


@define("len", STRING, gives=NUMBER, doc="The number of code points.")
@define("len", LIST, gives=NUMBER, doc="The number of items.")
@define("len", MAP, gives=NUMBER, doc="The number of keys.")
def _len(value: Sized) -> int:
    return len(value)


@define("number", STRING, gives=NUMBER, doc="The number that a decimal string spells.")
def _number(text: str) -> Exact | Unknown:
    return numbers.parse(text) if _DECIMAL.fullmatch(text) else Unknown("it is not a decimal number")


@define("sum", list_of(NUMBER), gives=NUMBER, doc="The exact total; 0 for an empty list.")
def _sum(items: list[Any]) -> Exact | Unknown:
    doubt = unknown_among(items)
    if any(KIND_OF.get(type(item)) != NUMBER and type(item) is not Unknown for item in items):
        return WRONG_TYPE | doubt
    try:
        return reduce(numbers.add, map(numbers.exact, [0, *items])) if doubt is None else doubt
    except DecimalException:
        return _TOO_PRECISE


def _define_extreme(name: str, choose: Callable[..., Any], doc: str) -> None:
    def extreme(items: list[Any]) -> Any:
        if (doubt := unknown_among(items)) is not None:
            return doubt
        found = {KIND_OF.get(type(item)) for item in items}
        if found == {NUMBER}:
            return choose(items, key=numbers.exact)
        if found in ({TIME}, {DURATION}):
            return choose(items, key=attrgetter("ns"))
        return WRONG_TYPE if items else _EMPTY

    for kind in (NUMBER, TIME, DURATION):
        define(name, list_of(kind), gives=kind, doc=doc)(extreme)


_define_extreme("max", max, "The greatest item; unknown for an empty list.")
_define_extreme("min", min, "The least item; unknown for an empty list.")
define("any", list_of(BOOL), gives=BOOL, doc="Some item is true.")(any_of)
define("all", list_of(BOOL), gives=BOOL, doc="No item is false or unknown.")(all_of)
