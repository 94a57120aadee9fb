"""What it means for two values to be the same. `==`, `in`, marks and keys all go by this.

Values of different kinds are neither equal nor unequal: a tool may well read "5" as 5.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias

from remit_engine import numbers
from remit_engine.functions.kinds import ANY, BOOL, KIND_OF, LIST, MAP, NUMBER, STRING, TUPLE, Value
from remit_engine.functions.registry import define
from remit_engine.unknown import WRONG_TYPE, Truth, Unknown, all_of, any_of, unknown_among

NOT_SINGLE = Unknown("it is not a single value")
SPELLING = Unknown("the answer depends on whether case matters")


Identity: TypeAlias = tuple[str, str, str]
"""A value's kind, and the two parts of `Value.identity`."""


class Tuple(Value, kind=TUPLE):
    """Several values as one. An item may be unknown, since the others can still settle a comparison."""

    __slots__ = ("items",)

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})"


class Ambiguous(Value, kind=ANY):
    """A value with its own rules for `==`. Two whose identities differ in their first parts are still unequal."""

    __slots__ = ()

    def equals(self, other: Any) -> Truth:
        raise NotImplementedError


@define("tuple item", TUPLE, NUMBER, gives=ANY, doc="An item of a tuple, where the compiler has to convert one.")
def _item(owner: Tuple, position: int) -> Any:
    return owner.items[position] if position < len(owner.items) else WRONG_TYPE


def kinds_in(kind: str) -> list[str]:
    """The kinds of a tuple's items, from the kind in its identity. Any other kind gives itself."""
    return kind.removeprefix(f"{TUPLE}(").removesuffix(")").split(",")


def _identify_tuple(items: Sequence[Any]) -> Identity | Unknown:
    """The items' kinds are part of its kind, since `(5, 1)` and `("5", 1)` are neither equal nor unequal."""
    identities = [*map(identify, items)]
    known = [each for each in identities if not isinstance(each, Unknown)]
    if (doubt := unknown_among(identities)) is not None:
        return doubt
    kinds, values, spellings = zip(*known, strict=True)
    return f"{TUPLE}({','.join(kinds)})", _joined(values), _joined(spellings) if any(spellings) else ""


def _joined(texts: Sequence[str]) -> str:
    return "".join(f"{len(text)}:{text}" for text in texts)


def identify(value: object) -> Identity | Unknown:
    """The identity of a single value."""
    if type(value) is str:
        return STRING, value, ""
    if type(value) is Tuple:
        return _identify_tuple(value.items)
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
    if kind == TUPLE:
        return equal([*left.items], [*right.items])
    if kind == MAP:
        return left.keys() == right.keys() and all_of(equal(left[key], right[key]) for key in left)
    return left.equals(right) if isinstance(left, Ambiguous) else membership([right])(left)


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

    if any(type(item) is Tuple for item in collection):
        return _among_tuples(collection)

    spellings: dict[tuple[str, str], set[str]] = {}
    ambiguous: dict[tuple[str, str], list[Ambiguous]] = {}
    containers: list[Any] = []
    doubt: Unknown | None = None
    for item in collection:
        if type(item) is list or type(item) is dict:
            containers.append(item)
        elif isinstance(identity := identify(item), Unknown):
            doubt = identity | doubt
        else:
            spellings.setdefault(identity[:2], set()).add(identity[2])
            if isinstance(item, Ambiguous):
                ambiguous.setdefault(identity[:2], []).append(item)
    kinds = {kind for kind, _ in spellings}

    def holds(value: Any) -> Truth:
        if type(value) is list or type(value) is dict:
            found = any_of([WRONG_TYPE if kinds else False, *(equal(value, item) for item in containers)])
        elif isinstance(identity := identify(value), Unknown):
            found = identity
        elif identity[:2] in ambiguous:
            found = any_of(map(value.equals, ambiguous[identity[:2]]))
        elif identity[:2] in spellings:
            found = spelt_alike(identity[2], spellings[identity[:2]])
        else:
            found = WRONG_TYPE if containers or kinds - {identity[0]} else False
        return found if doubt is None else any_of((found, doubt))

    return holds


def _among_tuples(collection: Collection[Any]) -> Callable[[Any], Truth]:
    """The index serves where nothing is in doubt. Otherwise one unequal item may still rule a tuple out."""
    identities = [*map(identify, collection)]
    index = {each for each in identities if not isinstance(each, Unknown) and not each[2]}
    kinds = {each[0] if not isinstance(each, Unknown) and each in index else None for each in identities}

    def holds(value: Any) -> Truth:
        identity = identify(value)
        if not isinstance(identity, Unknown) and not identity[2] and kinds == {identity[0]}:
            return identity in index
        return any_of(equal(value, item) for item in collection)

    return holds
