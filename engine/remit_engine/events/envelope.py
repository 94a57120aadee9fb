"""The fast path of validation: one JSON Schema for a whole event, so one native call checks its keys and sizes.

It only ever says yes. An event that does not fit may still be good, and is then read key by key. Its sizes are those
of the first two levels, which is all that a flat event has; `json.py` walks any other.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from remit_engine.events.json import Bounds
from remit_engine.events.model import KEYS, required_keys
from remit_engine.events.schemas import DRAFT, Checker
from remit_engine.plan.model import Plan, Schema

_NOT_NULL = ["string", "object", "array", "number", "boolean"]
_TYPES: dict[type, str | list[str]] = {str: "string", dict: "object", bool: "boolean", object: _NOT_NULL}
_COST = {"type": "number", "minimum": 0}
_PLAIN_OBJECT = {"$schema", "type", "properties", "required", "additionalProperties"}
_MOST_KEYS = 64
_LONGEST_KEY = 64


class Envelopes:
    def __init__(self, plan: Plan, checker: Callable[[int], Checker]) -> None:
        self._plan, self._checker = plan, checker
        self._bounds = Bounds(**plan.bounds)
        self._required = required_keys(plan)
        self._built: dict[tuple[Any, ...], Callable[[Any], bool]] = {}

    def test(self, kind: str, own: Mapping[str, int]) -> Callable[[Any], bool]:
        """`own` gives the positions of the tool's schemas, by the key that each is for."""
        if self._bounds.room < 1:
            return lambda _: False
        identity = (kind, *own.values())
        if identity not in self._built:
            self._built[identity] = Checker(Schema(self._schema(kind, own), None)).fits
        return self._built[identity]

    def _schema(self, kind: str, own: Mapping[str, int]) -> dict[str, Any]:
        properties = {key: self._any(_TYPES[type_]) for key, type_ in KEYS[kind].items()}
        properties |= {"kind": {"const": kind}, "reported_cost_usd": self._sized(_COST, 1)}
        required = ["run_id", "kind", *self._required[kind]]
        for key, position in {"actor": self._plan.actor, "facts": self._plan.facts, **own}.items():
            if position is not None:
                schema = self._plan.schemas[position].schema
                # The `$id` keeps the schema's references inside it.
                embedded = {**schema, "$id": f"urn:remit:{key}"} if type(schema) is dict else schema
                is_closed = type(schema) is dict and schema.get("additionalProperties") is False
                narrowed = self._narrowed(schema) if is_closed else None
                properties[key] = narrowed or {**properties[key], "allOf": [embedded]}
                if (kind == "tool_call" or key not in own) and not self._checker(position).fits({}):
                    required.append(key)
        return {"$schema": DRAFT, "properties": properties, "required": required, "additionalProperties": False}

    def _any(self, types: str | list[str]) -> dict[str, Any]:
        if "object" not in types:
            return self._sized({"type": types}, 1)
        keys = min(_MOST_KEYS, self._bounds.room // (2 * _LONGEST_KEY))
        members = {"maxProperties": keys, "propertyNames": {"maxLength": _LONGEST_KEY}}
        return self._sized({"type": types, **members, "additionalProperties": self._sized({}, 2 * max(keys, 1))}, 1)

    def _narrowed(self, schema: Any) -> dict[str, Any] | None:
        """A schema that only lists properties, narrowed to those and their sizes. It is quicker than an `allOf`."""
        if type(schema) is not dict or not schema.keys() <= _PLAIN_OBJECT or schema.get("type") != "object":
            return None
        listed = schema.get("properties", {})
        if not listed or any(type(each) is not dict for each in listed.values()):
            return None
        if sum(len(name) + 1 for name in listed) > self._bounds.room // 2:
            return None
        sized = {name: self._sized(each, 2 * len(listed)) for name, each in listed.items()}
        return {**schema, "properties": sized, "additionalProperties": False}

    def _sized(self, schema: dict[str, Any], shares: int) -> dict[str, Any]:
        """The schema, with a string held to one share of the room, and an integer to its bounds."""
        longest, largest, type_ = self._bounds.room // shares, min(self._bounds.integer, 2**53), schema.get("type")
        sizes = {}
        if type_ not in ("integer", "number", "boolean", "object"):
            sizes["maxLength"] = min(longest, schema.get("maxLength", longest))
        if type_ not in ("string", "boolean", "object"):
            sizes["minimum"] = max(-largest, schema.get("minimum", -largest))
            sizes["maximum"] = min(largest, schema.get("maximum", largest))
        return schema | sizes
