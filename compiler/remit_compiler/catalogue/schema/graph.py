"""A schema as a graph of JSON Schema 2020-12 keywords, and the queries that several passes share.

A node holds only keywords that can refuse a value. Where JSON has a schema or a reference, it has a node. Every cycle
passes into a key or an item of the value, so following the keywords that apply in place always ends.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from remit_engine.events.schemas import IN_PLACE, LIST, MAP, ONE, Checker
from remit_engine.plan.model import Schema

MAX_STEPS = 200_000
"""The work that all passes together may spend on one schema. A part of an ordinary schema takes about ten steps."""

KINDS = frozenset({"null", "boolean", "number", "string", "array", "object"})
_KIND_OF = {
    type(None): "null", bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object",
}  # fmt: skip
_HOLDERS = frozenset({"$ref", *ONE, *LIST, *MAP})
_IN_PLACE = frozenset({"$ref", *IN_PLACE})

Path = tuple[str | int, ...]


class Fault(NamedTuple):
    code: str
    path: Path  # Within the schema.
    message: str
    fix: str


class SchemaError(Exception):
    def __init__(self, *faults: Fault) -> None:
        self.faults = faults


def too_complex(why: str) -> SchemaError:
    fix = "simplify it; if it comes from a tool list, a schema in a catalogue can replace it"
    return SchemaError(Fault("E123", (), f"this schema is too complex: {why}", fix))


class SchemaNode:
    __slots__ = ("default", "keywords", "path")

    def __init__(self, keywords: dict[str, Any], path: Path = ()) -> None:
        self.keywords = keywords
        self.path = path
        self.default: tuple[Any, ...] = ()  # One value or none, since null is a value.

    def held(self, *keywords: str) -> list[SchemaNode]:
        """The schemas under these keywords."""
        found: list[SchemaNode] = []
        for keyword in keywords:
            if (held := self.keywords.get(keyword)) is not None:
                found += held.values() if keyword in MAP else held if keyword in LIST else (held,)
        return found

    def in_place(self) -> list[SchemaNode]:
        return self.held(*[keyword for keyword in self.keywords if keyword in _IN_PLACE])

    def inside(self) -> list[SchemaNode]:
        return self.held(*[key for key in self.keywords if key in _HOLDERS and key not in _IN_PLACE])

    @property
    def is_leaf(self) -> bool:
        return _HOLDERS.isdisjoint(self.keywords)

    @property
    def properties(self) -> dict[str, SchemaNode]:
        properties: dict[str, SchemaNode] = self.keywords.get("properties", {})
        return properties

    def requires(self, key: str) -> bool:
        required = self.keywords.get("required", [])  # Sorted.
        at = bisect_left(required, key)
        return key in required[at : at + 1]

    def for_key(self, key: str) -> list[SchemaNode]:
        """The schemas that this node itself holds a key's value to."""
        found = [self.properties[key]] if key in self.properties else []
        if patterns := self.keywords.get("patternProperties"):
            found += [node for text, node in patterns.items() if _matches(text, key)]
        return found or self.held("additionalProperties")

    def for_item(self, index: int) -> list[SchemaNode]:
        return self.held("prefixItems")[index : index + 1] or self.held("items")


TRUE = SchemaNode({})
FALSE = SchemaNode({"not": TRUE})


@lru_cache(maxsize=4096)
def _matches(pattern: str, key: str) -> bool:
    return Checker(Schema({"pattern": pattern}, None)).fits(key)


def unique(nodes: Iterable[SchemaNode]) -> tuple[SchemaNode, ...]:
    return tuple(dict.fromkeys(nodes))


class Graph:
    """Remembers answers about one schema's nodes, and counts the work spent on it."""

    def __init__(self, steps_left: int) -> None:
        """`steps_left` is what the catalogue's other schemas have not used."""
        self.steps = 0
        self._steps_left = steps_left
        self._kinds: dict[SchemaNode, frozenset[str]] = {FALSE: frozenset()}
        self._joined: dict[tuple[str, tuple[SchemaNode, ...]], SchemaNode] = {}

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise too_complex(f"it takes more than {MAX_STEPS:,} steps to compile")
        if self.steps > self._steps_left:
            raise too_complex("with the catalogue's other schemas, it takes too many steps to compile")

    def join(self, keyword: str, nodes: Iterable[SchemaNode]) -> SchemaNode:
        """`allOf` or `anyOf` of the nodes. The same nodes give the same node, so passes that recurse come to an end."""
        parts = unique(nodes)
        if len(parts) < 2:
            return parts[0] if parts else TRUE
        self.spend(len(parts))
        return self._joined.setdefault((keyword, parts), SchemaNode({keyword: list(parts)}))

    def kinds(self, node: SchemaNode) -> frozenset[str]:
        """The JSON types that a fitting value may have."""
        if (kinds := self._kinds.get(node)) is not None:
            return kinds
        kinds, keywords = KINDS, node.keywords
        if "type" in keywords:
            names = [keywords["type"]] if type(keywords["type"]) is str else keywords["type"]
            kinds = frozenset("number" if name == "integer" else name for name in names)
        if "enum" in keywords:
            kinds &= {_KIND_OF[type(value)] for value in keywords["enum"]}
        if "const" in keywords:
            kinds &= {_KIND_OF[type(keywords["const"])]}
        if not node.is_leaf:
            for part in node.held("$ref", "allOf"):
                kinds &= self.kinds(part)
            for branches in choices(node):
                kinds &= frozenset().union(*map(self.kinds, branches))
        self._kinds[node] = kinds
        return kinds

    def admitting(self, branches: Iterable[SchemaNode], kind: str) -> list[SchemaNode]:
        return [branch for branch in branches if kind in self.kinds(branch)]

    def sure(self, node: SchemaNode, kind: str | None = None) -> tuple[SchemaNode, ...]:
        """The nodes that every fitting value fits; or every one of a kind, as in "an address or null"."""
        if _IN_PLACE.isdisjoint(node.keywords):
            self.spend()
            return (node,)
        found = {node: None}
        pending = [node]
        while pending:
            owner = pending.pop(0)
            parts = owner.held("$ref", "allOf")
            for branches in choices(owner) if kind else ():
                self.spend(len(branches) // 16)
                if len(fitting := self.admitting(branches, str(kind))) == 1:
                    parts += fitting
            pending += [part for part in unique(parts) if part not in found]
            found.update(dict.fromkeys(parts))
        self.spend(len(found))
        return tuple(found)

    def possible(self, nodes: Iterable[SchemaNode]) -> tuple[SchemaNode, ...]:
        """The nodes that may describe a value that these describe. What stands under `not` describes nothing."""
        found = list(unique(nodes))
        seen = set(found)
        for owner in found:
            for part in owner.held(*[key for key in owner.keywords if key in _IN_PLACE and key != "not"]):
                if part not in seen:
                    seen.add(part)
                    found.append(part)
        self.spend(len(found))
        return tuple(found)


def choices(node: SchemaNode) -> Iterator[list[SchemaNode]]:
    """Lists of schemas, of each of which a fitting value fits at least one."""
    yield from (node.keywords[keyword] for keyword in ("anyOf", "oneOf") if keyword in node.keywords)
    if "then" in node.keywords and "else" in node.keywords:
        yield node.held("then", "else")
