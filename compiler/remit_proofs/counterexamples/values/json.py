"""Makes JSON values for a schema: the smallest, one that meets a goal, and one at the boundary of what fits."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from remit_engine.canonical import compact
from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, At, Size
from remit_proofs.counterexamples.rng import Rng
from remit_proofs.counterexamples.values.patterns import text_for

_MAX_DEPTH = 8
_MAX_ITEMS = 20_000
_MAX_CHARACTERS = 2**20 + 1
_WORDS = ("a", "b", "c", "A", "")
_OF_EACH_TYPE: tuple[Any, ...] = ("a", 1, 0.5, True, None, [], {})
_UNREADABLE = ("", "?", "e" + "\u0301" * 70)
_NUMBER_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_SIZE_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_DIFFERING_WEIGHT = 10
"""Of a key that two schemas treat differently, against all other keys together."""


class Values:
    def __init__(self, root: Any, rng: Rng, words: Sequence[str] = ()) -> None:
        """`words` are strings that are worth a try where any would do."""
        self.root = root
        self._shared = root.get("$defs", {}) if type(root) is dict else {}
        self._rng, self._words = rng, words

    def flat(self, schema: Any, depth: int = 0) -> dict[str, Any]:
        """The schema's keywords with those of what it refers to, and of one branch of each choice."""
        if type(schema) is not dict or depth > _MAX_DEPTH:
            return {}
        parts = [self._shared.get(schema.get("$ref", "").rpartition("/")[2]), *schema.get("allOf", ())]
        for branches in filter(None, (schema.get("anyOf"), schema.get("oneOf"))):
            parts.append(self._rng.choice([each for each in branches if each != {"type": "null"}] or branches))
        merged = dict(schema)
        for part in (self.flat(each, depth + 1) for each in parts if each is not None):
            properties = part.get("properties", {}) | merged.get("properties", {})
            required = [*merged.get("required", ()), *part.get("required", ())]
            merged = part | merged
            if properties or required:
                merged |= {"properties": properties, "required": required}
        return merged

    def under(self, schema: Any, key: str | int) -> Any:
        flat = self.flat(schema)
        if isinstance(key, int):
            return flat["prefixItems"][key] if key < len(flat.get("prefixItems", ())) else flat.get("items", True)
        return flat.get("properties", {}).get(key, flat.get("additionalProperties", True))

    def least(self, schema: Any, depth: int = 0) -> Any:
        flat = self.flat(schema)
        if "const" in flat or flat.get("enum"):
            return flat["const"] if "const" in flat else flat["enum"][0]
        match type_of(flat) if depth < _MAX_DEPTH else "null":
            case "object":
                return {key: self.least(self.under(flat, key), depth + 1) for key in flat.get("required", ())}
            case "array":
                count = min(int(flat.get("minItems", 0)), _MAX_ITEMS)
                return [self.least(self.under(flat, index), depth + 1) for index in range(count)]
            case "number" | "integer":
                return _least_number(flat)
            case "string":
                text = text_for(flat["pattern"], self._rng) if "pattern" in flat else "a"
                size = min(max(len(text), flat.get("minLength", 0)), flat.get("maxLength", _MAX_CHARACTERS))
                return self._resized(text, int(size), flat)
            case kind:
                return False if kind == "boolean" else None

    def satisfying(self, goal: Any, value: Any, schema: Any) -> Any:
        """A changed copy of the value. `None` stands for absent."""
        flat, rng = self.flat(schema), self._rng
        if isinstance(goal, At):
            return self._satisfying_at(goal, value, flat)
        if isinstance(goal, Size):
            return self._resized(self.least(flat) if value is None else value, goal.items, flat)
        if goal is ABSENT:
            return None
        if goal is UNKNOWN:
            unreadable = _UNREADABLE if type(value) is str else ()
            mistyped = () if "type" in flat else _OF_EACH_TYPE
            return rng.choice([None, *unreadable, *mistyped])
        if goal is ANOTHER:
            return self.least(flat) if value is None else self._another(value, flat)
        if isinstance(goal, Decimal):
            is_whole = type_of(flat) == "integer" or goal == int(goal)
            return rng.choice((math.floor, math.ceil))(goal) if is_whole else float(goal)
        return goal if type(goal) in (str, int, float, bool, list, dict) else str(goal)

    def _satisfying_at(self, goal: At, value: Any, flat: dict[str, Any]) -> Any:
        key = goal.key
        if isinstance(key, int) and type_of(flat) == "object":  # A loop over a map takes its keys.
            name = goal.goal if type(goal.goal) is str else f"k{len(value or ())}"
            return {**(value if type(value) is dict else {}), name: self.least(self.under(flat, name))}
        if isinstance(key, int):
            items = value if type(value) is list else []
            if goal.goal is ABSENT:
                return items[:key]
            items = self._resized(items, max(len(items), key + 1), flat)
            inner = self.satisfying(goal.goal, items[-1] if key >= len(items) else items[key], self.under(flat, key))
            return [*items[:key], inner, *items[key + 1 :]]
        fields = value if type(value) is dict else self.least({**flat, "type": "object"})
        inner = self.satisfying(goal.goal, fields.get(key), self.under(flat, key))
        kept = inner is not None or key in flat.get("required", ())
        return {name: item for name, item in {**fields, key: inner}.items() if name != key or kept}

    def _resized(self, value: Any, size: int, flat: dict[str, Any]) -> Any:
        size = min(max(size, 0), _MAX_ITEMS if type(value) in (list, dict) else _MAX_CHARACTERS)
        if type(value) is dict:
            return dict([*value.items(), *((f"k{at}", self.least(self.under(flat, "k"))) for at in range(size))][:size])
        if type(value) is list:
            filler = value[-1] if value else self.least(self.under(flat, 0))
            is_unique = flat.get("uniqueItems") and type(filler) is str
            return [*value, *(f"{filler}{at}" if is_unique else filler for at in range(size))][:size]
        return str(value).ljust(size, "a")[:size]

    def _another(self, value: Any, flat: dict[str, Any]) -> Any:
        rng = self._rng
        if flat.get("enum"):
            return rng.choice(flat["enum"])
        if type(value) is bool:
            return not value
        if type(value) in (int, float):
            return rng.choice((0, 1, 2, value + 1, value - 1))
        if type(value) is str:
            words = self._words if self._words and rng.half_the_time() else _WORDS
            return self.least(flat) if "pattern" in flat else rng.choice(words)
        return rng.choice((self.least(flat), self._resized(value, len(value) + 1, flat)))

    def near_edge(self, value: Any, schema: Any, rival: Values, rival_schema: Any, depth: int = 0) -> Any:
        """A changed copy of the value, on which this schema and another might disagree."""
        own, other = self.flat(schema), rival.flat(rival_schema)
        goes_deeper = depth < _MAX_DEPTH and not self._rng.seldom()
        if type(value) is dict and goes_deeper:
            key = self._telling_key(value, own, rival, other)
            inner, rival_inner = self.under(own, key), rival.under(other, key)
            if key not in value:
                return {**value, key: self._rng.choice((self.least(inner), rival.least(rival_inner)))}
            if self._rng.sometimes():
                return {name: item for name, item in value.items() if name != key}
            return {**value, key: self.near_edge(value[key], inner, rival, rival_inner, depth + 1)}
        if type(value) is list and goes_deeper and self._rng.half_the_time():
            first, *rest = value or [self.least(self.under(own, 0))]
            return [self.near_edge(first, self.under(own, 0), rival, rival.under(other, 0), depth + 1), *rest]
        plain = [self.least(schema), rival.least(rival_schema), self._rng.choice(_OF_EACH_TYPE)]
        return self._rng.choice([*plain, *self._edges(value, own), *self._edges(value, other)])

    def _telling_key(self, value: dict[str, Any], own: dict[str, Any], rival: Values, other: dict[str, Any]) -> str:
        def differs(key: str) -> bool:
            is_required = [key in flat.get("required", ()) for flat in (own, other)]
            return is_required[0] != is_required[1] or compact(self.under(own, key)) != compact(rival.under(other, key))

        keys: list[str] = sorted({*own.get("properties", ()), *other.get("properties", ()), *value, "extra"})
        return self._rng.choices(keys, [_DIFFERING_WEIGHT * len(keys) if differs(key) else 1 for key in keys])[0]

    def _edges(self, value: Any, flat: dict[str, Any]) -> Iterator[Any]:
        """Values like this one, on either side of each line that the schema draws."""
        if value is not None:
            yield self._another(value, {})
        if type(value) is list:
            yield value * 2
        yield from flat.get("enum", ())
        yield from (flat[key] + step for key in _NUMBER_BOUNDS if key in flat for step in (-1, -0.5, 0, 0.5, 1))
        sizes = (int(flat[key]) + step for key in _SIZE_BOUNDS if key in flat for step in (-1, 0, 1))
        yield from (self._resized(value, size, flat) for size in sizes)


def _least_number(flat: dict[str, Any]) -> Any:
    """1, or else the nearest that fits."""
    lowest = max(flat.get("minimum", 1), math.floor(flat.get("exclusiveMinimum", 0)) + 1)
    number = min(lowest, flat.get("maximum", lowest), math.ceil(flat.get("exclusiveMaximum", lowest + 1)) - 1)
    step = flat.get("multipleOf", 1)
    return math.ceil(number / step) * step if step > 1 else number


def type_of(flat: dict[str, Any]) -> str:
    stated = flat.get("type", "object" if "properties" in flat else "array" if "items" in flat else "string")
    return str(next((each for each in stated if each != "null"), "null") if type(stated) is list else stated)
