"""Plain JSON values for a schema: the least one, one that grants a wish, and one near the edge of what fits."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from remit_engine.canonical import compact
from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, At, Size
from remit_proofs.counterexamples.patterns import text_for
from remit_proofs.counterexamples.rng import Dice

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
    def __init__(self, root: Any, dice: Dice, words: Sequence[str] = ()) -> None:
        """`words` are strings that are worth a try where any would do."""
        self.root = root
        self._shared = root.get("$defs", {}) if type(root) is dict else {}
        self._dice, self._words = dice, words

    def flat(self, schema: Any, depth: int = 0) -> dict[str, Any]:
        """The schema's keywords with those of what it refers to, and of one branch of each choice."""
        if type(schema) is not dict or depth > _MAX_DEPTH:
            return {}
        parts = [self._shared.get(schema.get("$ref", "").rpartition("/")[2]), *schema.get("allOf", ())]
        for branches in filter(None, (schema.get("anyOf"), schema.get("oneOf"))):
            parts.append(self._dice.choice([each for each in branches if each != {"type": "null"}] or branches))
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
        match _type_of(flat) if depth < _MAX_DEPTH else "null":
            case "object":
                return {key: self.least(self.under(flat, key), depth + 1) for key in flat.get("required", ())}
            case "array":
                count = min(int(flat.get("minItems", 0)), _MAX_ITEMS)
                return [self.least(self.under(flat, index), depth + 1) for index in range(count)]
            case "number" | "integer":
                return _least_number(flat)
            case "string":
                text = text_for(flat["pattern"], self._dice) if "pattern" in flat else "a"
                size = min(max(len(text), flat.get("minLength", 0)), flat.get("maxLength", _MAX_CHARACTERS))
                return self._resized(text, int(size), flat)
            case kind:
                return False if kind == "boolean" else None

    def granting(self, wish: Any, value: Any, schema: Any) -> Any:
        """A changed copy of the value. `None` stands for absent."""
        flat, dice = self.flat(schema), self._dice
        if isinstance(wish, At):
            return self._granting_at(wish, value, flat)
        if isinstance(wish, Size):
            return self._resized(self.least(flat) if value is None else value, wish.items, flat)
        if wish is ABSENT:
            return None
        if wish is UNKNOWN:
            unreadable = _UNREADABLE if type(value) is str else ()
            mistyped = () if "type" in flat else _OF_EACH_TYPE
            return dice.choice([None, *unreadable, *mistyped])
        if wish is ANOTHER:
            return self.least(flat) if value is None else self._another(value, flat)
        if isinstance(wish, Decimal):
            is_whole = _type_of(flat) == "integer" or wish == int(wish)
            return dice.choice((math.floor, math.ceil))(wish) if is_whole else float(wish)
        return wish if type(wish) in (str, int, float, bool, list, dict) else str(wish)

    def _granting_at(self, wish: At, value: Any, flat: dict[str, Any]) -> Any:
        key = wish.key
        if isinstance(key, int) and _type_of(flat) == "object":  # A loop over a map takes its keys.
            name = wish.wish if type(wish.wish) is str else f"k{len(value or ())}"
            return {**(value if type(value) is dict else {}), name: self.least(self.under(flat, name))}
        if isinstance(key, int):
            items = value if type(value) is list else []
            if wish.wish is ABSENT:
                return items[:key]
            items = self._resized(items, max(len(items), key + 1), flat)
            inner = self.granting(wish.wish, items[-1] if key >= len(items) else items[key], self.under(flat, key))
            return [*items[:key], inner, *items[key + 1 :]]
        fields = value if type(value) is dict else self.least({**flat, "type": "object"})
        inner = self.granting(wish.wish, fields.get(key), self.under(flat, key))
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
        dice = self._dice
        if flat.get("enum"):
            return dice.choice(flat["enum"])
        if type(value) is bool:
            return not value
        if type(value) in (int, float):
            return dice.choice((0, 1, 2, value + 1, value - 1))
        if type(value) is str:
            words = self._words if self._words and dice.half_the_time() else _WORDS
            return self.least(flat) if "pattern" in flat else dice.choice(words)
        return dice.choice((self.least(flat), self._resized(value, len(value) + 1, flat)))

    def near_edge(self, value: Any, schema: Any, rival: Values, rival_schema: Any, depth: int = 0) -> Any:
        """A changed copy of the value, on which this schema and another might disagree."""
        own, other = self.flat(schema), rival.flat(rival_schema)
        goes_deeper = depth < _MAX_DEPTH and not self._dice.seldom()
        if type(value) is dict and goes_deeper:
            key = self._telling_key(value, own, rival, other)
            inner, rival_inner = self.under(own, key), rival.under(other, key)
            if key not in value:
                return {**value, key: self._dice.choice((self.least(inner), rival.least(rival_inner)))}
            if self._dice.sometimes():
                return {name: item for name, item in value.items() if name != key}
            return {**value, key: self.near_edge(value[key], inner, rival, rival_inner, depth + 1)}
        if type(value) is list and goes_deeper and self._dice.half_the_time():
            first, *rest = value or [self.least(self.under(own, 0))]
            return [self.near_edge(first, self.under(own, 0), rival, rival.under(other, 0), depth + 1), *rest]
        plain = [self.least(schema), rival.least(rival_schema), self._dice.choice(_OF_EACH_TYPE)]
        return self._dice.choice([*plain, *self._edges(value, own), *self._edges(value, other)])

    def _telling_key(self, value: dict[str, Any], own: dict[str, Any], rival: Values, other: dict[str, Any]) -> str:
        def differs(key: str) -> bool:
            is_required = [key in flat.get("required", ()) for flat in (own, other)]
            return is_required[0] != is_required[1] or compact(self.under(own, key)) != compact(rival.under(other, key))

        keys: list[str] = sorted({*own.get("properties", ()), *other.get("properties", ()), *value, "extra"})
        return self._dice.choices(keys, [_DIFFERING_WEIGHT * len(keys) if differs(key) else 1 for key in keys])[0]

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


def _type_of(flat: dict[str, Any]) -> str:
    stated = flat.get("type", "object" if "properties" in flat else "array" if "items" in flat else "string")
    return str(next((each for each in stated if each != "null"), "null") if type(stated) is list else stated)
