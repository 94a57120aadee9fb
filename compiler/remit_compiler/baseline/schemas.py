"""Schemas of a compiled plan, read back so that they can be typed and joined. A plan keeps their defaults apart."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from remit_compiler.catalogue import Shape
from remit_compiler.catalogue.schema.graph import SchemaError
from remit_compiler.catalogue.shapes import Shapes
from remit_engine.canonical import compact
from remit_engine.plan.file import PlanError
from remit_engine.plan.model import Plan, Schema


def shapes_for(schemas: Sequence[Schema]) -> Shapes:
    """With a budget of steps for all of them together, so that time grows no faster than the plan."""
    return Shapes([], [], len(compact(schemas)))


def shape_of(
    schemas: Sequence[Schema], role: str, protected: Collection[str] = (), shapes: Shapes | None = None
) -> Shape:
    """The shape of a value that fits all of the schemas. Only the first may give defaults to the `protected` keys."""
    parts = []
    for position, (schema, defaults) in enumerate(schemas):
        parts.append({**schema, "$id": f"urn:remit:schema{position}"} if type(schema) is dict else schema)
        if defaults:
            parts.append({**_as_schema(defaults, protected if position else ()), "$id": f"urn:remit:fill{position}"})
    try:
        return (shapes or shapes_for(schemas)).build({"allOf": parts}, role, handwritten=False)
    except SchemaError as error:
        raise PlanError(f"a baseline cannot be checked against one of its schemas: {error.faults[0].message}") from None


def joined_shape(plan: Plan, position: int | None) -> Shape | None:
    """Of a plan's `actor` or `facts`."""
    return None if position is None else shape_of([plan.schemas[position]], "map")


def _as_schema(table: Sequence[dict[str, Any]], left_out: Collection[str]) -> dict[str, Any]:
    """A table of defaults as a schema that demands nothing. Defaults that depend on the value are left out."""

    def refer(position: int | None) -> dict[str, Any]:
        return {} if position is None else {"$ref": f"#/$defs/{position}"}

    def part(entry: dict[str, Any], left_out: Collection[str] = ()) -> dict[str, Any]:
        properties = {key: refer(inner) for key, inner in entry.get("properties", {}).items()}
        for key, default in entry.get("keys", {}).items():
            properties[key] = {**properties.get(key, {}), "default": default}
        kept = {key: each for key, each in properties.items() if each and key not in left_out}
        items = {} if "prefix" in entry else refer(entry.get("items"))
        return {keyword: held for keyword, held in (("properties", kept), ("items", items)) if held}

    return {**part(table[0], left_out), "$defs": {str(position): part(entry) for position, entry in enumerate(table)}}
