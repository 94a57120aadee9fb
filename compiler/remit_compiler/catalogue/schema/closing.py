"""Closes the objects in a tool's arguments, so that an agent cannot pass a key that no rule was written for.

A value is closed once, where it sits, and never in the parts that `allOf` or `$ref` put together. Where several schemas
describe one value, each has the others as its company and accepts their keys. Nothing under `if`, `not` or `contains`
changes, so a value that fits the closed schema always fits the original.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from remit_compiler.catalogue.schema.graph import FALSE, TRUE, Graph, SchemaNode, choices, unique

_Company = tuple[SchemaNode, ...]
_OTHER_KEYS = ("patternProperties", "additionalProperties", "unevaluatedProperties")
_ITEMS = ("prefixItems", "items", "unevaluatedItems", "contains")
_DESCRIBING = frozenset({"properties", *_OTHER_KEYS, *_ITEMS})
_PARTS = ("$ref", "allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas")
_RIVALS = {"anyOf": ("anyOf",), "oneOf": ("oneOf",), "then": ("then", "else"), "else": ("then", "else")}


def close(graph: Graph, root: SchemaNode) -> SchemaNode:
    closer = _Closer(graph)
    # At the top, `properties: {}` is how servers say "no arguments". Further down, it is how they say "any object".
    takes_none = any("properties" in node.keywords for node in graph.sure(root))
    closed = closer.site(root, (), anyway=takes_none)
    # A value that fits two branches of `oneOf` might fit only one once they are closed.
    return SchemaNode({"allOf": [root, closed]}) if closer.met_one_of else closed


def lists_properties(graph: Graph, node: SchemaNode) -> bool:
    """Whether an object that fits is sure to meet a list of properties, be it in whichever branch it takes."""
    sure = graph.sure(node, "object")
    if any(part.properties for part in sure):
        return True
    options = [graph.admitting(branches, "object") for part in sure for branches in choices(part)]
    return any(len(branches) > 1 and all(lists_properties(graph, one) for one in branches) for branches in options)


class _Closer:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._sites: dict[tuple[SchemaNode, frozenset[SchemaNode], bool], SchemaNode] = {}
        self._copies: dict[tuple[SchemaNode, frozenset[SchemaNode]], SchemaNode] = {}
        self.met_one_of = False

    def site(self, node: SchemaNode, others: Iterable[SchemaNode], *, anyway: bool = False) -> SchemaNode:
        """The schema of one value, closed. `others` may describe the same value."""
        if node.is_leaf or node is FALSE:
            return node
        company = unique(other for other in others if other is not node and not other.is_leaf and other is not FALSE)
        self._graph.spend(1 + len(company))
        key = node, frozenset(company), anyway
        if key not in self._sites:
            closed = self._sites[key] = SchemaNode({})
            closed.keywords = self._keywords(node, self._describing(company))
            if anyway or lists_properties(self._graph, node):
                self._shut(closed.keywords, node, company)
        return self._sites[key]

    def _shut(self, keywords: dict[str, Any], node: SchemaNode, company: _Company) -> None:
        sure = self._graph.sure(node, "object")
        if any(part.held("additionalProperties", "unevaluatedProperties") for part in sure):
            return
        listed = {key: TRUE for part in sure for key in part.properties}
        more = [part for part in self._graph.possible((node, *company)) if part is not node]
        if any(part.held(*_OTHER_KEYS) or part.properties.keys() - listed.keys() for part in more):
            if company:
                welcome = [SchemaNode({"anyOf": [other, TRUE]}) for other in company]
                keywords["allOf"] = [*keywords.get("allOf", ()), *welcome]
            keywords["unevaluatedProperties"] = FALSE
        else:  # The keys do not depend on the value, so the faster keyword means the same.
            keywords["properties"] = dict(sorted({**listed, **keywords.get("properties", {})}.items()))
            keywords["additionalProperties"] = FALSE

    def _describing(self, nodes: Iterable[SchemaNode]) -> _Company:
        return tuple(node for node in self._graph.possible(nodes) if not _DESCRIBING.isdisjoint(node.keywords))

    def _part(self, node: SchemaNode, company: _Company) -> SchemaNode:
        """A schema that applies in place: it stays open itself, while the values inside it are closed."""
        if node.is_leaf or node is FALSE:
            return node
        self._graph.spend(1 + len(company))
        key = node, frozenset(company)
        if key not in self._copies:
            copy = self._copies[key] = SchemaNode({})
            copy.keywords = self._keywords(node, company)
        return self._copies[key]

    def _keywords(self, node: SchemaNode, company: _Company) -> dict[str, Any]:
        keywords = dict(node.keywords)
        for keyword in _PARTS:
            if keyword in keywords and keyword != "if":
                keywords[keyword] = self._in_place(node, keyword, company)
        self.met_one_of |= self._has_rivals_to_close(node.held("oneOf"))
        if not _DESCRIBING.isdisjoint(keywords):
            around = unique((*company, *self._describing(node.held(*_PARTS))))
            self._close_keys(keywords, node, around)
            self._close_items(keywords, node, around)
        return keywords

    def _has_rivals_to_close(self, branches: list[SchemaNode]) -> bool:
        if all(len(self._graph.admitting(branches, kind)) < 2 for kind in ("object", "array")):
            return False
        return any(
            not value.is_leaf for part in self._describing(branches) for value in part.inside() if value is not FALSE
        )

    def _in_place(self, node: SchemaNode, keyword: str, company: _Company) -> Any:
        beside = node.held(*[key for key in _PARTS if key not in _RIVALS.get(keyword, (keyword,))])
        own = () if _DESCRIBING.isdisjoint(node.keywords) else (node,)
        around = unique((*company, *own, *self._describing(beside)))
        together = () if keyword in _RIVALS else node.held(keyword)

        def copy(part: SchemaNode) -> SchemaNode:
            if part.is_leaf:
                return part
            return self._part(part, unique((*around, *self._describing(p for p in together if p is not part))))

        held = node.keywords[keyword]
        if type(held) is dict:
            return {name: copy(part) for name, part in held.items()}
        return [copy(part) for part in held] if type(held) is list else copy(held)

    def _close_keys(self, keywords: dict[str, Any], node: SchemaNode, around: _Company) -> None:
        if "properties" in keywords:
            keywords["properties"] = {
                key: self.site(value, (other for part in (node, *around) for other in part.for_key(key)))
                for key, value in node.properties.items()
            }
        if not node.held(*_OTHER_KEYS):
            return
        others = [value for part in around for value in part.held("properties", *_OTHER_KEYS)]
        for keyword in ("additionalProperties", "unevaluatedProperties"):
            if keyword in keywords:
                keywords[keyword] = self.site(keywords[keyword], others)
        if patterns := keywords.get("patternProperties"):
            keywords["patternProperties"] = {
                pattern: self.site(
                    value, [*others, *(v for k, v in node.properties.items() if value in node.for_key(k))]
                )
                for pattern, value in patterns.items()
            }

    def _close_items(self, keywords: dict[str, Any], node: SchemaNode, around: _Company) -> None:
        sought = [value for part in (node, *around) for value in part.held("contains")]
        if "prefixItems" in keywords:
            keywords["prefixItems"] = [
                self.site(value, [*sought, *(other for part in around for other in part.for_item(index))])
                for index, value in enumerate(keywords["prefixItems"])
            ]
        for keyword in ("items", "unevaluatedItems"):
            if keyword in keywords:
                others = [*sought, *(other for part in around for other in part.held(*_ITEMS))]
                keywords[keyword] = self.site(keywords[keyword], others)
