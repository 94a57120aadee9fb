"""The table from which `remit_engine.events.schemas.Defaults` fills in missing keys.

The table and the types both ask `default_of`, so a type never promises a key that the engine would not supply.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from remit_compiler.catalogue.schema.graph import Graph, SchemaNode, unique
from remit_compiler.catalogue.schema.writing import write
from remit_engine.events.schemas import Checker, Defaults
from remit_engine.plan.model import Schema


class DefaultsTable:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._entries: list[dict[str, Any]] = []
        self._positions: dict[tuple[SchemaNode, tuple[SchemaNode, ...]], int] = {}
        self._defaults: dict[SchemaNode, tuple[Any, ...]] = {}
        self._leading: set[SchemaNode] = set()

    def default_of(self, node: SchemaNode) -> tuple[Any, ...]:
        """The first default that fits the node, or none."""
        if node not in self._defaults:
            stated = [part.default for part in self._graph.sure(node) if part.default]
            fits = Checker(Schema(self._write(node), None)).fits if stated else bool
            self._defaults[node] = next((default for default in stated if fits(default[0])), ())
        return self._defaults[node]

    def value_under(self, sure: tuple[SchemaNode, ...], key: str) -> SchemaNode:
        return self._graph.join("allOf", [value for part in sure for value in part.for_key(key)])

    def build(self, root: SchemaNode) -> list[dict[str, Any]] | None:
        self._leading = _leading_to_defaults(root)
        if self._entry(root, ()) is None:
            return None
        self._fill_defaults_themselves()
        return self._entries if any("keys" in entry for entry in self._entries) else None

    def _write(self, node: SchemaNode) -> Any:
        schema = write(node)
        self._graph.spend(len(str(schema)) // 100)
        return schema

    def _entry(self, node: SchemaNode, settled: tuple[SchemaNode, ...]) -> int | None:
        """`settled` nodes hold for the same value, and already have their own entry."""
        if (node, settled) in self._positions:
            return self._positions[node, settled]
        if node.is_leaf or not self._leads(node):
            return None
        entry: dict[str, Any] = {}
        position = self._positions[node, settled] = len(self._entries)
        self._entries.append(entry)
        as_object, as_list = self._graph.sure(node, "object"), self._graph.sure(node, "array")
        self._add_keys(entry, as_object, settled)
        self._add_items(entry, as_list)
        own = [part for part in unique(as_object + as_list) if part not in settled]
        context = unique(settled + as_object)
        entry["cases"] = [
            [self._write(test), more]
            for part in own
            for test, branch in _cases(part)
            if branch not in own and (more := self._entry(branch, context)) is not None
        ]
        for key in [key for key, held in entry.items() if held in (None, [], {})]:
            del entry[key]
        return position

    def _leads(self, node: SchemaNode) -> bool:
        return node in self._leading or any(part in self._leading for part in node.held("allOf"))

    def _add_keys(self, entry: dict[str, Any], sure: tuple[SchemaNode, ...], settled: tuple[SchemaNode, ...]) -> None:
        keys = sorted({key for part in sure for key in part.properties})
        self._graph.spend(len(keys) * len(sure) // 4)
        entry["keys"] = {
            key: default for key in keys for default in self.default_of(self.value_under(sure + settled, key))
        }
        properties = {key: self._entry(self.value_under(sure, key), ()) for key in keys}
        patterns = [
            [{"pattern": pattern}, self._entry(value, ())]
            for part in sure
            for pattern, value in part.keywords.get("patternProperties", {}).items()
        ]
        rest = [value for part in sure for value in part.held("additionalProperties")]
        entry["rest"] = self._entry(self._graph.join("allOf", rest), ())
        keep_all = entry["rest"] is not None  # Then a null entry still says that its key is not one of the rest.
        entry["properties"] = {key: more for key, more in properties.items() if keep_all or more is not None}
        entry["patterns"] = [pair for pair in patterns if keep_all or pair[1] is not None]

    def _add_items(self, entry: dict[str, Any], sure: tuple[SchemaNode, ...]) -> None:
        length = max(len(part.held("prefixItems")) for part in sure)
        *entry["prefix"], entry["items"] = (
            self._entry(self._graph.join("allOf", (item for part in sure for item in part.for_item(index))), ())
            for index in range(length + 1)
        )

    def _fill_defaults_themselves(self) -> None:
        """A default of `{}` gets the defaults of its own keys. Inner entries go first; a recursion is cut short."""
        filler, seen = Defaults(self._entries), set()

        def visit(position: int | None) -> None:
            if position is None or position in seen:
                return
            seen.add(position)
            entry = self._entries[position]
            inner = entry.get("properties", {})
            paired = [more for _, more in (*entry.get("patterns", ()), *entry.get("cases", ()))]
            for more in (*inner.values(), *entry.get("prefix", ()), *paired, entry.get("rest"), entry.get("items")):
                visit(more)
            for key, default in entry.get("keys", {}).items():
                if inner.get(key) is not None:
                    entry["keys"][key] = filler.fill(default, [inner[key]])
                    self._graph.spend(len(str(entry["keys"][key])) // 10)

        visit(0)


def _cases(node: SchemaNode) -> Iterator[tuple[SchemaNode, SchemaNode]]:
    """Each schema that applies to only some values, after the test for those values."""
    yield from ((branch, branch) for branch in node.held("anyOf", "oneOf", "if"))
    yield from ((node.keywords["if"], branch) for branch in node.held("then"))
    yield from ((SchemaNode({"not": node.keywords["if"]}), branch) for branch in node.held("else"))
    yield from (
        (SchemaNode({"required": [key]}), part) for key, part in node.keywords.get("dependentSchemas", {}).items()
    )


def _leading_to_defaults(root: SchemaNode) -> set[SchemaNode]:
    """The nodes that have a default or hold, at any depth, one that has."""
    holders: dict[SchemaNode, list[SchemaNode]] = {root: []}
    nodes = [root]
    for node in nodes:
        for part in () if node.is_leaf else node.in_place() + node.inside():
            if part not in holders:
                nodes.append(part)
            holders.setdefault(part, []).append(node)
    leading = {node for node in nodes if node.default}
    pending = list(leading)
    while pending:
        new = set(holders[pending.pop()]) - leading
        leading |= new
        pending += new
    return leading
