"""Writes a graph back as JSON Schema for `remit_engine.events.schemas`, with each shared part once."""

from __future__ import annotations

from collections import Counter
from typing import Any

from remit_compiler.catalogue.schema.graph import FALSE, SchemaNode, too_complex
from remit_engine.events.schemas import DRAFT, LOOP, map_schemas

MAX_COST = 50_000
"""How many parts of a schema one value may be checked against. References can double that at each level."""


def check_cost(root: SchemaNode) -> None:
    costs: dict[SchemaNode, int] = {}

    def cost(node: SchemaNode) -> int:
        if node.is_leaf:
            return 1
        if node not in costs:
            costs[node] = 1  # The validator remembers its answers within a recursion.
            in_place = sum(map(cost, node.in_place()))
            if "unevaluatedProperties" in node.keywords or "unevaluatedItems" in node.keywords:
                in_place *= 2  # They are checked again, to learn what they evaluate.
            costs[node] = 1 + in_place + max(map(cost, node.inside()), default=0)
            if costs[node] > MAX_COST:
                raise too_complex(f"one value would be checked against more than {MAX_COST:,} of its parts")
        return costs[node]

    cost(root)


def write(root: SchemaNode) -> Any:
    writer = _Writer(root)
    body = writer.refer(root)
    if type(body) is bool:
        return body
    return {"$schema": DRAFT, **body, **({"$defs": writer.shared} if writer.shared else {})}


class _Writer:
    def __init__(self, root: SchemaNode) -> None:
        self.shared: dict[str, Any] = {}
        self._names: dict[SchemaNode, str] = {}
        self._uses: Counter[SchemaNode] = Counter()
        self._loops: set[SchemaNode] = set()
        self._count(root, set())

    def _count(self, node: SchemaNode, above: set[SchemaNode]) -> None:
        self._uses[node] += 1
        if node in above:
            self._loops.add(node)
        elif self._uses[node] == 1 and not node.is_leaf:
            above.add(node)
            for part in node.in_place() + node.inside():
                self._count(part, above)
            above.remove(node)

    def refer(self, node: SchemaNode) -> Any:
        if node is FALSE or not node.keywords:
            return node is not FALSE
        if self._uses[node] == 1:
            return self._body(node)
        return {"$ref": self._share(node)}

    def _share(self, node: SchemaNode) -> str:
        if node not in self._names:
            name = self._names[node] = f"{LOOP if node in self._loops else 'part'}{len(self._names)}"
            self.shared[name] = False if node is FALSE else self._body(node)
        return f"#/$defs/{self._names[node]}"

    def _body(self, node: SchemaNode) -> Any:
        if node.keywords.keys() == {"$ref"}:
            return self.refer(node.keywords["$ref"])
        return {
            keyword: self._share(held) if keyword == "$ref" else map_schemas(keyword, held, self.refer)
            for keyword, held in node.keywords.items()
        }
