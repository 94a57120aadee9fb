"""Step 4 of a decision: does a value fit its schema, and what do rules see of it once defaults are filled in?

The compiler hands over JSON Schema 2020-12 whose only references are `#/$defs/NAME`, where a name that starts with
`LOOP` is recursive. A check that has to give up refuses the whole value, so giving up under `not` lets nothing pass.
A complaint is worded from the schema alone, because even the keys of a value may be secret.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import jsonschema_rs

from remit_engine.plan.model import Schema

DRAFT = "https://json-schema.org/draft/2020-12/schema"
LOOP = "loop"

MAX_BACKTRACKS = 50_000
"""For one string and one pattern that has a look-around or a back-reference. Other patterns take linear time."""

MAX_BACKTRACKED_CHARACTERS = 20_000
"""Of one value's strings that such patterns are tried on; each string counts `_STRING_OVERHEAD` more."""

_STRING_OVERHEAD = 10
_LINEAR = jsonschema_rs.RegexOptions()
_BACKTRACKING = jsonschema_rs.FancyRegexOptions(backtrack_limit=MAX_BACKTRACKS)
_characters_left: ContextVar[int] = ContextVar("characters_left")


def _validator(schema: Any, **options: Any) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator(schema, offline=True, validate_formats=False, **options)


def is_linear(pattern: str) -> bool:
    try:
        _validator({"pattern": pattern}, pattern_options=_LINEAR)
    except ValueError:
        return False
    return True


class _RationedPattern:
    """The `pattern` keyword in a schema where some pattern backtracks. The library bounds only the steps back."""

    def __init__(self, parent_schema: dict[str, Any], value: Any, schema_path: list[str | int]) -> None:
        self._linear = is_linear(value)
        self._native = _validator({"pattern": value}, pattern_options=_LINEAR if self._linear else _BACKTRACKING)

    def validate(self, instance: Any) -> None:
        if type(instance) is not str:
            return
        if not self._linear:
            _characters_left.set(_characters_left.get() - len(instance) - _STRING_OVERHEAD)
        if _characters_left.get() < 0:
            raise ValueError
        try:
            self._native.validate(instance)
        except jsonschema_rs.ValidationError as error:
            if not isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Pattern):
                _characters_left.set(-1)
            raise ValueError from None


class _UniqueItems:
    """The library's own takes quadratic time on integers too large for a float to tell apart."""

    def __init__(self, parent_schema: dict[str, Any], value: Any, schema_path: list[str | int]) -> None:
        self._wanted = value

    def validate(self, instance: Any) -> None:
        if self._wanted and type(instance) is list and len(set(map(_frozen, instance))) < len(instance):
            raise ValueError


def _frozen(value: Any) -> Any:
    """A hashable form, in which `1` equals `1.0` but not `true`. Numbers become bytes, whose hash is seeded."""
    if type(value) is dict:
        return frozenset(zip(value, map(_frozen, value.values()), strict=True))
    if type(value) is list:
        return tuple(map(_frozen, value))
    if type(value) in (int, float):
        return repr(value if value % 1 else int(value)).encode()
    return value


class Checker:
    """Raises `ValueError` if no validator can be built from the schema."""

    fits: Callable[[Any], bool]
    fill: Callable[[Any], Any] | None
    """Gives the value with its defaults. It changes nothing, but shares parts with its argument and with the plan."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema.schema
        self._options: dict[str, Any] = {"pattern_options": _LINEAR}
        if "uniqueItems" in str(self._schema):  # Having any keyword of our own makes every check slower.
            self._options["keywords"] = {"uniqueItems": _UniqueItems}
        try:
            self._native = _validator(self._schema, **self._options)
            self.fits = self._native.is_valid
        except ValueError:
            self._options["keywords"] = {"uniqueItems": _UniqueItems, "pattern": _RationedPattern}
            self._native = _validator(self._schema, **self._options)
            self.fits = self._fits_within_ration
        self._explainer: jsonschema_rs.Validator | None = None
        self.fill = None if schema.defaults is None else _filler(schema.defaults)

    def _fits_within_ration(self, value: Any) -> bool:
        _characters_left.set(MAX_BACKTRACKED_CHARACTERS)
        return self._native.is_valid(value) and _characters_left.get() >= 0

    def complaint(self, value: Any) -> str:
        """Why a value does not fit."""
        if self._explainer is None:
            self._explainer = _validator(_with_opaque_loops(self._schema), **self._options)
        _characters_left.set(MAX_BACKTRACKED_CHARACTERS)
        try:
            self._explainer.validate(value)
        except jsonschema_rs.ValidationError as error:
            if _characters_left.get() >= 0:
                return _word(error, self._schema)
        return "it is too costly to check against a pattern of the schema"


def _filler(entries: Sequence[dict[str, Any]]) -> Callable[[Any], Any]:
    if entries[0].keys() != {"keys"}:
        return Defaults(entries).fill
    keys = entries[0]["keys"]
    return lambda value: {**keys, **value} if type(value) is dict else value


class Defaults:
    """A table of defaults. An entry speaks of one value, and names others by position; the first is for the whole.

    | Key          | Holds                                                                                |
    |--------------|--------------------------------------------------------------------------------------|
    | `keys`       | the default of each key that has one                                                 |
    | `properties` | the entry for each listed key's value, or null                                       |
    | `patterns`   | pairs of a schema for keys, and the entry for their values or null                   |
    | `rest`       | the entry for the values of all other keys                                           |
    | `prefix`     | the entries, or nulls, for a list's first items                                      |
    | `items`      | the entry for the items after those                                                  |
    | `cases`      | pairs of a schema, and one more entry that applies if the value, as sent, fits it    |
    """

    def __init__(self, entries: Sequence[dict[str, Any]]) -> None:
        self._entries = entries
        self._checkers: dict[int, Checker] = {}

    def fill(self, value: Any, positions: Sequence[int] = (0,)) -> Any:
        if not positions or type(value) not in (dict, list):
            return value
        entries = self._applying(value, positions)
        if type(value) is list:
            return [self.fill(item, list(self._for_item(entries, index))) for index, item in enumerate(value)]
        filled = {
            key: self.fill(item, list(self._for_key(entries, key))) if type(item) in (dict, list) else item
            for key, item in value.items()
        }
        for entry in entries:
            for key, default in entry.get("keys", {}).items():
                filled.setdefault(key, default)
        return filled

    def _fits(self, schema: Any, value: Any) -> bool:
        if (checker := self._checkers.get(id(schema))) is None:
            checker = self._checkers[id(schema)] = Checker(Schema(schema, None))
        return checker.fits(value)

    def _applying(self, value: Any, positions: Sequence[int]) -> list[dict[str, Any]]:
        found = list(dict.fromkeys(positions))
        for position in found:
            for schema, more in self._entries[position].get("cases", ()):
                if more not in found and self._fits(schema, value):
                    found.append(more)
        return [self._entries[position] for position in found]

    def _for_key(self, entries: list[dict[str, Any]], key: str) -> Iterator[int]:
        for entry in entries:
            found = [position for schema, position in entry.get("patterns", ()) if self._fits(schema, key)]
            if key in entry.get("properties", ()):
                found.insert(0, entry["properties"][key])
            yield from (position for position in found or [entry.get("rest")] if position is not None)

    def _for_item(self, entries: list[dict[str, Any]], index: int) -> Iterator[int]:
        for entry in entries:
            prefix = entry.get("prefix", ())
            if (position := prefix[index] if index < len(prefix) else entry.get("items")) is not None:
                yield position


# How each keyword that holds schemas holds them.
ONE_IN_PLACE = ("not", "if", "then", "else")
LIST_IN_PLACE = ("allOf", "anyOf", "oneOf")
MAP_IN_PLACE = ("dependentSchemas",)
ONE_INSIDE = ("additionalProperties", "unevaluatedProperties", "propertyNames", "items", "unevaluatedItems", "contains")
LIST_INSIDE = ("prefixItems",)
MAP_INSIDE = ("properties", "patternProperties")
ONE, LIST, MAP = ONE_IN_PLACE + ONE_INSIDE, LIST_IN_PLACE + LIST_INSIDE, MAP_IN_PLACE + MAP_INSIDE
IN_PLACE = ONE_IN_PLACE + LIST_IN_PLACE + MAP_IN_PLACE


def map_schemas(keyword: str, held: Any, change: Callable[[Any], Any]) -> Any:
    """What a keyword holds, with each schema in it changed."""
    if keyword in MAP:
        return {name: change(schema) for name, schema in held.items()}
    if keyword in LIST:
        return [change(schema) for schema in held]
    return change(held) if keyword in ONE else held


def _with_opaque_loops(schema: Any) -> Any:
    """The same schema, with no detail on faults below a recursion: gathering those takes exponential time."""

    def seal(inner: Any) -> Any:
        return {"not": {"not": inner}} if '"$ref"' in json.dumps(inner) else inner

    def opaque(part: Any) -> Any:
        if type(part) is not dict:
            return part
        return {key: map_schemas(key, held, opaque if key in IN_PLACE else seal) for key, held in part.items()}

    shared = schema.get("$defs", {}) if type(schema) is dict else {}
    if not any(name.startswith(LOOP) for name in shared):
        return schema
    return {**schema, "$defs": {name: opaque(part) for name, part in shared.items()}}


_TYPES = {"array": "a list", "boolean": "true or false", "integer": "an integer", "null": "null", "object": "an object"}
_DEMANDS = {
    "const": "must be {}",
    "enum": "must be one of {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be above {}",
    "exclusiveMaximum": "must be below {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minItems": "must have a length of at least {}",
    "maxItems": "must have a length of at most {}",
    "minProperties": "must have at least {} keys",
    "maxProperties": "must have at most {} keys",
    "pattern": "must match the pattern {}",
    "uniqueItems": "must not repeat an item",
    "additionalProperties": "has a key that the schema does not list",
    "unevaluatedProperties": "has a key that the schema does not list",
    "anyOf": "fits none of the forms that the schema allows",
    "oneOf": "must fit exactly one of the forms that the schema allows",
}
_MAX_QUOTED = 120


def _word(error: jsonschema_rs.ValidationError, root: Any) -> str:
    error = _most_telling(error)
    place, keyword, held = _follow(error.evaluation_path, root)
    subject = f"`{place}`" if place else "it"
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
        return f"`{place}{'.' if place else ''}{error.kind.property}` is missing"
    if keyword == "type":
        names = [held] if type(held) is str else held
        return f"{subject} must be {' or '.join(_TYPES.get(name, f'a {name}') for name in names)}"
    if keyword in _DEMANDS:
        quoted = json.dumps(held, ensure_ascii=False, sort_keys=True) if "{}" in _DEMANDS[keyword] else ""
        quoted = quoted if len(quoted) <= _MAX_QUOTED else quoted[:_MAX_QUOTED] + "…"
        return f"{subject} {_DEMANDS[keyword].format(quoted)}"
    return f"{subject} is not allowed" if held is False else f"{subject} does not fit the schema"


def _most_telling(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """Of a choice such as "an address or null", the fault in the only form that has the value's type."""
    kinds = jsonschema_rs.ValidationErrorKind
    while isinstance(kind := error.kind, kinds.AnyOf | kinds.OneOfNotValid):
        depth = len(error.instance_path)
        near = [
            faults[0]
            for faults in kind.context
            if faults and not any(isinstance(f.kind, kinds.Type) and len(f.instance_path) == depth for f in faults)
        ]
        if len(near) != 1:
            break
        error = near[0]
    return error


def _follow(path: Sequence[str | int], root: Any) -> tuple[str, str, Any]:
    """The place that a path through the schema speaks of, with its last keyword and what that holds."""
    place, keyword, held = "", "", root
    steps = iter(path)
    for step in steps:
        if type(held) is not dict or step not in held:
            return place.removeprefix("."), "", None
        place += {"additionalProperties": ".*", "unevaluatedProperties": ".*", "items": "[*]"}.get(keyword, "")
        keyword, held = str(step), held[step]
        if keyword == "$ref":
            held = root["$defs"][held.rpartition("/")[2]]
        elif keyword in LIST + MAP and (name := next(steps, None)) is not None:
            held = held[int(name)] if keyword in LIST else held.get(str(name))
            place += {"properties": f".{name}", "patternProperties": ".*", "prefixItems": f"[{name}]"}.get(keyword, "")
            keyword = ""
    return place.removeprefix("."), keyword, held
