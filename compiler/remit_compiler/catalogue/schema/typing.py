"""Infers the static type of a value that fits a schema and has had its defaults filled in.

A type promises only what holds for every such value. Where that is hard to tell, it says `ANY` or optional.
"""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from remit_compiler.catalogue.schema.closing import lists_properties
from remit_compiler.catalogue.schema.defaults import DefaultsTable
from remit_compiler.catalogue.schema.graph import FALSE, Graph, SchemaNode, choices
from remit_compiler.types import ANY, Type
from remit_engine.functions import kinds

_KINDS = {
    "boolean": kinds.BOOL,
    "number": kinds.NUMBER,
    "string": kinds.STRING,
    "array": kinds.LIST,
    "object": kinds.MAP,
}


class Typer:
    def __init__(self, graph: Graph, defaults: DefaultsTable) -> None:
        self._graph = graph
        self._defaults = defaults
        self._types: dict[tuple[SchemaNode, bool], Type] = {}
        self._unfinished: set[SchemaNode] = set()

    def type_of(self, node: SchemaNode, *, closed: bool, is_object: bool = False) -> Type:
        """`closed` says that the schema's objects get closed; `is_object`, that the value is known to be a map."""
        if is_object and "object" in self._graph.kinds(node):
            return self._container(node, "object", closed)
        if (node, closed) not in self._types:
            self._types[node, closed] = self._build(node, closed)
        return self._types[node, closed]

    def _build(self, node: SchemaNode, closed: bool) -> Type:
        possible = self._graph.kinds(node)
        nullable = "null" in possible and any(map(_names_null, self._graph.possible([node])))
        kind, *others = sorted(possible - {"null"}) or [""]
        if not others and kind in ("object", "array"):
            type_ = self._container(node, kind, closed)
        else:
            type_ = Type(kinds.ANY if others or not kind else _KINDS[kind], enum=self._enum(node))
        return replace(type_, optional=True) if nullable else type_

    def _enum(self, node: SchemaNode) -> tuple[Any, ...] | None:
        """The values besides null that the node allows, if it lists them."""
        lists = []
        for part in self._graph.sure(node):
            lists += [part.keywords["enum"]] if "enum" in part.keywords else []
            lists += [[part.keywords["const"]]] if "const" in part.keywords else []
            for branches in choices(part):
                enums = [self._enum(branch) for branch in branches if self._graph.kinds(branch) - {"null"}]
                if enums and None not in enums:
                    lists.append([value for enum in enums for value in enum or ()])
        if not lists:
            return None
        return tuple({json.dumps(value): value for value in min(lists, key=len) if value is not None}.values())

    def _container(self, node: SchemaNode, kind: str, closed: bool) -> Type:
        sure = self._graph.sure(node, kind)
        own = {part for part in sure if part.inside() and part is not FALSE} or {node}
        if own <= self._unfinished:
            return ANY
        new = own - self._unfinished
        self._unfinished |= new
        type_ = self._map(node, sure, closed) if kind == "object" else self._list(sure, closed)
        self._unfinished -= new
        return type_

    def _list(self, sure: tuple[SchemaNode, ...], closed: bool) -> Type:
        items = [
            self._graph.join("anyOf", part.held("prefixItems", "items")) for part in sure if "items" in part.keywords
        ]
        return Type(kinds.LIST, element=self.type_of(self._graph.join("allOf", items), closed=closed))

    def _map(self, node: SchemaNode, sure: tuple[SchemaNode, ...], closed: bool) -> Type:
        parts = self._graph.possible([node])
        declared: dict[str, list[SchemaNode]] = {}
        for part in parts:
            for key, value in part.properties.items():
                declared.setdefault(key, []).append(value)
        others = [
            value
            for part in parts
            for value in part.held("patternProperties", "additionalProperties", "unevaluatedProperties")
            if value is not FALSE
        ]
        shut = any(FALSE in part.held("additionalProperties", "unevaluatedProperties") for part in sure)
        only_declared = not others and (shut or (closed and lists_properties(self._graph, node)))
        fields = {}
        for key in sorted(declared):
            self._graph.spend(len(sure))
            if any(part.for_key(key) for part in sure):
                type_ = self.type_of(self._defaults.value_under(sure, key), closed=closed)
            elif only_declared or self._in_each_branch(node, key, present=False):
                type_ = self.type_of(self._graph.join("anyOf", declared[key]), closed=False)
            else:
                type_ = ANY
            fields[key] = type_ if self._in_each_branch(node, key, present=True) else replace(type_, optional=True)
        if declared:
            for key in sorted({key for part in sure for key in part.keywords.get("required", ())} - fields.keys()):
                fields[key] = self.type_of(self._defaults.value_under(sure, key), closed=closed)
        lists_none = shut or (closed and not self._unfinished - set(sure) and "properties" in node.keywords)
        listed = fields if fields or (lists_none and not others) else None
        return Type(
            kinds.MAP, element=self._rest(sure, closed) if others else None, fields=listed, closed=only_declared
        )

    def _rest(self, sure: tuple[SchemaNode, ...], closed: bool) -> Type:
        for part in sure:
            if "additionalProperties" in part.keywords:
                values = [v for v in part.held("patternProperties", "additionalProperties") if v is not FALSE]
                return self.type_of(self._graph.join("anyOf", values), closed=closed)
        return ANY

    def _in_each_branch(
        self, node: SchemaNode, key: str, *, present: bool, settled: tuple[SchemaNode, ...] = ()
    ) -> bool:
        """Whether, in whichever branches an object takes, the key is sure to be present; or else, to be declared."""
        sure = self._graph.sure(node, "object")
        if not present:
            if any(key in part.properties or part.for_key(key) == [FALSE] for part in sure):
                return True
        elif any(part.requires(key) for part in sure) or (
            any(key in part.properties for part in sure)
            and self._defaults.default_of(self._defaults.value_under(sure + settled, key))
        ):
            return True
        settled += sure
        options = (self._graph.admitting(branches, "object") for part in sure for branches in choices(part))
        return any(
            len(branches) > 1
            and all(self._in_each_branch(branch, key, present=present, settled=settled) for branch in branches)
            for branches in options
        )


def _names_null(node: SchemaNode) -> bool:
    keywords = node.keywords
    return "null" in keywords.get("type", ()) or None in keywords.get("enum", ()) or keywords.get("const", 0) is None
