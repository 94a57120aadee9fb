"""What it means for two values to be the same. `==`, `in`, marks and keys all go by this.

Values of different kinds are neither equal nor unequal: a tool may well read "5" as 5.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from remit_engine import numbers
from remit_engine.functions.kinds import ANY, BOOL, KIND_OF, LIST, MAP, NUMBER, STRING, Value
from remit_engine.functions.registry import define
from remit_engine.unknown import WRONG_TYPE, Truth, Unknown, all_of, any_of

NOT_SINGLE = Unknown("it is not a single value")
SPELLING = Unknown("the answer depends on whether case matters")


Identity: TypeAlias = tuple[str, str, str]
"""A value's kind, and the two parts of `Value.identity`."""


def identify(value: object) -> Identity | Unknown:
    """The identity of a single value."""
    if type(value) is str:
        return STRING, value, ""
    if isinstance(value, Value):
        identity = value.identity()
        return identity if isinstance(identity, Unknown) else (value.kind, *identity)
    return _identify_scalar(value)


def _identify_scalar(value: Any) -> Identity | Unknown:
    kind = KIND_OF.get(type(value))
    if kind == NUMBER:
        return NUMBER, numbers.spell(value), ""
    if kind == BOOL:
        return BOOL, str(value), ""
    return value if isinstance(value, Unknown) else NOT_SINGLE


def spelt_alike(spelling: str, spellings: Any) -> Truth:
    """Whether a value equals one that has the same identity but for, perhaps, its spelling."""
    return True if not spelling or "" in spellings or spelling in spellings else SPELLING


@define("==", ANY, ANY, gives=BOOL, doc="Exactly equal. Numbers are decimals, so `0.1 + 0.2 == 0.3`.")
def equal(left: Any, right: Any) -> Truth:
    kind = KIND_OF.get(type(left))
    if kind is None or kind != KIND_OF.get(type(right)):
        if isinstance(left, Unknown) or isinstance(right, Unknown):
            return all_of(side for side in (left, right) if isinstance(side, Unknown))
        return True if left is None and right is None else WRONG_TYPE
    if kind in (STRING, BOOL):
        return bool(left == right)
    if kind == NUMBER:
        return numbers.exact(left) == numbers.exact(right)
    if kind == LIST:
        return len(left) == len(right) and all_of(map(equal, left, right))
    if kind == MAP:
        return left.keys() == right.keys() and all_of(equal(left[key], right[key]) for key in left)
    return membership([right])(left)


@define("!=", ANY, ANY, gives=BOOL, doc="Not equal.")
def _unequal(left: Any, right: Any) -> Truth:
    truth = equal(left, right)
    return truth if isinstance(truth, Unknown) else not truth


def membership(collection: list[Any] | dict[str, Any]) -> Callable[[Any], Truth]:
    """The test `in collection`. It is `any(x == item for item in collection)`, with an index."""
    if not collection:
        return lambda _: False
    if set(map(type, collection)) == {str}:
        strings = frozenset(collection)
        return lambda value: value in strings if type(value) is str else equal(value, "")

    spellings: dict[tuple[str, str], set[str]] = {}
    containers: list[Any] = []
    doubt: Unknown | None = None
    for item in collection:
        if type(item) is list or type(item) is dict:
            containers.append(item)
        elif isinstance(identity := identify(item), Unknown):
            doubt = identity | doubt
        else:
            spellings.setdefault(identity[:2], set()).add(identity[2])
    kinds = {kind for kind, _ in spellings}

    def holds(value: Any) -> Truth:
        if type(value) is list or type(value) is dict:
            found = any_of([WRONG_TYPE if kinds else False, *(equal(value, item) for item in containers)])
        elif isinstance(identity := identify(value), Unknown):
            found = identity
        elif identity[:2] in spellings:
            found = spelt_alike(identity[2], spellings[identity[:2]])
        else:
            found = WRONG_TYPE if containers or kinds - {identity[0]} else False
        return found if doubt is None else any_of((found, doubt))

    return holds
