"""The static types of values, with the tests and joins that the checker needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from remit_compiler.problems import listed
from remit_engine.functions import kinds


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    kind: str
    """One of `remit_engine.functions.kinds`. It is `ANY` where the schema leaves the type open or allows several."""

    optional: bool = False
    """The value may be absent or null, so reading it needs a guard."""

    element: Type | None = None
    """A list's items. For a map, the values under keys that `fields` does not list; `None` if it promises none."""

    fields: Mapping[str, Type] | None = None
    """The keys that a map declares, or `None` if it lists none."""

    enum: tuple[Any, ...] | None = None
    """The only values that it can hold, where those are known."""

    ordered: bool = False
    """`enum` holds a score's levels, from lowest to highest."""

    closed: bool = False
    """A map's schema refuses every key that `fields` does not list."""


ANY = Type(kinds.ANY)
BOOL = Type(kinds.BOOL)
NUMBER = Type(kinds.NUMBER)
STRING = Type(kinds.STRING)
LIST = Type(kinds.LIST)
MAP = Type(kinds.MAP)
BROKEN = Type(kinds.ANY)
"""The type of an expression whose mistake is already reported. It fits everywhere, so one typo is one message."""

NOTHING = Type(kinds.ANY)
"""The type of the items of an empty list. It fits everywhere too, and leaves no trace in a `join`."""

_SCALARS = {type_.kind: type_ for type_ in (BOOL, NUMBER, STRING)}
_JSON_KINDS = frozenset({*_SCALARS, kinds.LIST, kinds.MAP})
_LIST_OF = kinds.list_of("")


def list_of(element: Type) -> Type:
    return Type(kinds.LIST, element=element)


def present(type_: Type) -> Type:
    return replace(type_, optional=False) if type_.optional else type_


def maybe(type_: Type) -> Type:
    return type_ if type_.optional or fits_anything(type_) else replace(type_, optional=True)


def element_of(type_: Type) -> Type:
    """What a loop over the value takes, or `in` looks among: a list's items, or a map's keys."""
    if type_.kind == kinds.MAP:
        return STRING
    return type_ if fits_anything(type_) else type_.element or ANY


def innermost(type_: Type) -> Type:
    """The items of a list, or of its lists; any other type is itself."""
    return innermost(element_of(type_)) if type_.kind == kinds.LIST else type_


def fits_anything(type_: Type) -> bool:
    return type_ is BROKEN or type_ is NOTHING


def fits(type_: Type, wanted: str) -> bool:
    """Whether a value of this type may be of the kind that a signature wants."""
    if fits_anything(type_) or wanted == kinds.ANY:
        return True
    if wanted.startswith(_LIST_OF):
        return fits(type_, kinds.LIST) and fits(element_of(type_), wanted.removeprefix(_LIST_OF))
    if type_.kind == kinds.ANY:
        return wanted in _JSON_KINDS
    return wanted in (type_.kind, kinds.DECAYS.get(type_.kind))


def join(types: Iterable[Type]) -> Type:
    """The type of a value that has any one of these."""
    distinct = [type_ for type_ in dict.fromkeys(types) if type_ is not NOTHING]
    if len(distinct) < 2:
        return distinct[0] if distinct else NOTHING
    if BROKEN in distinct:
        return BROKEN
    optional = any(type_.optional for type_ in distinct)
    if len({type_.kind for type_ in distinct}) > 1:
        return Type(kinds.ANY, optional)
    elements = [type_.element for type_ in distinct if type_.element is not None]
    enums = [type_.enum for type_ in distinct if type_.enum is not None]
    return Type(
        distinct[0].kind,
        optional,
        element=join(elements) if len(elements) == len(distinct) else None,
        fields=_join_fields([type_.fields for type_ in distinct]),
        enum=tuple(value for enum in enums for value in enum) if len(enums) == len(distinct) else None,
        closed=all(type_.closed for type_ in distinct),
    )


def _join_fields(maps: list[Mapping[str, Type] | None]) -> Mapping[str, Type] | None:
    listed = [fields for fields in maps if fields is not None]
    if len(listed) < len(maps):
        return None
    by_name: dict[str, list[Type]] = {}
    for fields in listed:
        for name, type_ in fields.items():
            by_name.setdefault(name, []).append(type_)
    return {name: join(types) if len(types) == len(maps) else maybe(join(types)) for name, types in by_name.items()}


@lru_cache(maxsize=64)
def any_value_of(map_: Type) -> Type:
    """The type under a key that is not known until the event is."""
    if map_.fields is None:
        return map_.element or ANY
    values = join([*map_.fields.values(), map_.element or NOTHING])
    return present(values) if values is not NOTHING else ANY


def type_of(value: Any) -> Type:
    """The type of a JSON constant."""
    if type(value) is list:
        return list_of(join(map(type_of, value)))
    if type(value) is dict:
        return Type(kinds.MAP, fields={key: type_of(item) for key, item in value.items()} or None)
    return maybe(ANY) if value is None else _SCALARS[kinds.KIND_OF[type(value)]]


def in_words(type_: Type) -> str:
    """`a number`, `a list of strings`."""
    if type_.kind == kinds.ANY:
        return "a JSON value of no declared type"
    if type_.kind == kinds.LIST and element_of(type_).kind != kinds.ANY:
        return a_kind(kinds.list_of(element_of(type_).kind))
    return "a score's level" if type_.ordered else a_kind(type_.kind)


def either(wanted: Iterable[str]) -> str:
    """`a string or a list`, the plainest kinds first."""
    return listed(map(a_kind, sorted(set(wanted), key=lambda kind: (kind not in _SCALARS, kind))), "or")


def a_kind(kind: str) -> str:
    if kind.startswith(_LIST_OF):
        return f"a {kind}{'es' if kind.endswith('s') else 's'}"
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"
