"""Reads a schema of any draft into a graph, resolving every reference within the schema itself.

Nothing is ever fetched. A dynamic reference becomes a plain one: a part is read once for each set of dynamic anchors
that it can be reached under.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

from remit_compiler.catalogue.schema.drafts import check_valid, choose_draft, misspellings, modernise, named_draft
from remit_compiler.catalogue.schema.graph import FALSE, TRUE, Fault, Graph, Path, SchemaError, SchemaNode
from remit_engine.events.schemas import LIST, MAP, ONE, Checker, is_linear
from remit_engine.plan.model import Schema
from remit_lang.diagnostics.model import did_you_mean

_BASE = "https://schema.invalid/"
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_RECURSIVE = ""  # The name under which draft 2019-09's one dynamic anchor is kept.
_CLASS_THEN_DASH = re.compile(r"(\\[wdsWDS])-|(\\.)")

_Bindings = tuple[tuple[str, Path], ...]


class _Part(NamedTuple):
    value: Any
    base: str
    draft: int


def read_schema(graph: Graph, schema: Any, *, check_spelling: bool) -> SchemaNode:
    return _SchemaReader(graph, check_spelling).read(schema)


def _join(base: str, reference: str) -> tuple[str, str]:
    """The resource and the fragment that a reference names."""
    if reference.startswith("#"):  # `urljoin` would drop a base that is a URN.
        return base, unquote(reference[1:])
    try:
        uri, fragment = urldefrag(urljoin(base, reference))
    except ValueError:
        return reference, ""
    return uri, unquote(fragment)


@lru_cache(maxsize=4096)
def _usable(pattern: str) -> str | None:
    """The pattern as the validator takes it. JavaScript and Python users write `[\\w-.]` for `[\\w\\-.]`."""
    for spelling in (pattern, _CLASS_THEN_DASH.sub(lambda found: found[2] or found[1] + r"\-", pattern)):
        try:
            Checker(Schema({"pattern": spelling}, None))
        except ValueError:
            continue
        return spelling
    return None


class _SchemaReader:
    def __init__(self, graph: Graph, check_spelling: bool) -> None:
        self._graph = graph
        self._check_spelling = check_spelling
        self._faults: list[Fault] = []
        self._parts: dict[Path, _Part] = {}
        self._resources: dict[str, Path] = {_BASE: ()}
        self._anchors: dict[tuple[str, str], Path] = {}
        self._dynamic: dict[str, dict[str, Path]] = {}
        self._nodes: dict[tuple[Path, _Bindings], SchemaNode] = {}
        self._pending: list[tuple[SchemaNode, _Bindings]] = []
        self._refers = False

    def read(self, schema: Any) -> SchemaNode:
        self._index(schema, (), _BASE, choose_draft(schema))
        root = self._node((), ())
        while self._pending:
            self._fill(*self._pending.pop())
        if self._refers:
            ended: dict[SchemaNode, bool] = {}
            for node in self._nodes.values():
                self._refuse_loops(node, ended)
        if self._faults:
            raise SchemaError(*self._faults)
        return root

    def _index(self, value: Any, path: Path, base: str, draft: int) -> None:
        """Notes every part, with the identifiers and anchors that references may name."""
        self._graph.spend(4)
        if type(value) is not dict:
            self._parts[path] = _Part(value, base, draft)
            return
        if path and "$id" in value and (named := named_draft(value, path)):
            check_valid(value, draft := named, path)
        base = self._note_names(value, path, base, draft)
        self._parts[path] = _Part(value, base, draft)
        if self._check_spelling:
            self._faults += misspellings(value, path)
        for key, held in value.items():
            if type(held) is list and (key in LIST or key == "items"):
                for index, item in enumerate(held):
                    self._index(item, (*path, key, index), base, draft)
            elif type(held) is dict and (key in MAP or key in ("$defs", "definitions", "dependencies")):
                for name, item in held.items():
                    self._index(item, (*path, key, name), base, draft)
            elif key in ONE or key == "additionalItems":
                self._index(held, (*path, key), base, draft)

    def _note_names(self, value: dict[str, Any], path: Path, base: str, draft: int) -> str:
        identifier = value.get("id" if draft == 4 else "$id")
        if type(identifier) is str and not (draft <= 7 and "$ref" in value):
            base, anchor = _join(base, identifier)
            self._resources.setdefault(base, path)
            self._anchors.setdefault((base, anchor), path)
        for key in ("$anchor", "$dynamicAnchor") if draft >= 2019 else ():
            if type(value.get(key)) is str:
                self._anchors.setdefault((base, value[key]), path)
        if draft == 2020 and type(value.get("$dynamicAnchor")) is str:
            self._dynamic.setdefault(base, {})[value["$dynamicAnchor"]] = path
        if draft == 2019 and value.get("$recursiveAnchor") is True:
            self._dynamic.setdefault(base, {})[_RECURSIVE] = path
        return base

    def _node(self, path: Path, bindings: _Bindings) -> SchemaNode:
        value, base, _ = self._parts[path]
        if type(value) is bool:
            return TRUE if value else FALSE
        if base in self._dynamic:  # The outermost anchor of each name wins.
            bindings = tuple(sorted({**self._dynamic[base], **dict(bindings)}.items()))
        if (node := self._nodes.get((path, bindings))) is None:
            self._graph.spend(1 + 4 * len(bindings))
            node = self._nodes[path, bindings] = SchemaNode({}, path)
            self._pending.append((node, bindings))
        return node

    def _fill(self, node: SchemaNode, bindings: _Bindings) -> None:
        value, _, draft = self._parts[node.path]
        if "default" in value:
            node.default = (value["default"],)
        targets = []
        for keyword, (key, held) in modernise(value, draft).items():
            path = (*node.path, key)
            if keyword in _REFERENCES:
                targets.append(self._follow(keyword, str(held), path, bindings))
                continue
            if keyword in ONE:
                held = self._node(path, bindings)
            elif keyword in LIST:
                held = [self._node((*path, index), bindings) for index in range(len(held))]
            elif keyword in MAP:
                spell = self._key_pattern if keyword == "patternProperties" else lambda name, _: name
                held = {spell(name, (*path, name)): self._node((*path, name), bindings) for name in held}
            elif keyword == "pattern":
                held = self._pattern(held, path)
            elif keyword == "required":
                held = sorted(held)
            node.keywords[keyword] = held
        if targets:
            self._refers = True
            node.keywords["$ref"] = self._graph.join("allOf", targets)

    def _pattern(self, pattern: str, path: Path) -> str:
        if (usable := _usable(pattern)) is None:
            fix = "write it as a regular expression of JavaScript, with `\\` before a literal bracket or brace"
            self._faults.append(Fault("E122", path, f"the pattern `{pattern[:80]}` cannot be compiled", fix))
        return usable or ""

    def _key_pattern(self, pattern: str, path: Path) -> str:
        if not is_linear(usable := self._pattern(pattern, path)):
            message = "a pattern under `patternProperties` cannot look around or refer back"
            self._faults.append(Fault("E122", path, message, "use `propertyNames` with `pattern` for that part"))
        return usable

    def _follow(self, keyword: str, reference: str, path: Path, bindings: _Bindings) -> SchemaNode:
        base, fragment = _join(self._parts[path[:-1]].base, reference)
        if base not in self._resources:
            fix = "references are local only: copy that schema under `$defs`, and write `#/$defs/NAME`"
            self._faults.append(Fault("E121", path, f"`{reference}` is outside this schema", fix))
            return TRUE
        by_pointer = not fragment or fragment.startswith("/")
        target = self._point(self._resources[base], fragment) if by_pointer else self._anchors.get((base, fragment))
        if target is None:
            known = ["#/" + "/".join(map(str, part)) for part in self._parts if len(part) == 2]
            fix = did_you_mean(reference, known[:200]) or "`#` is the top of this one schema, not of the file"
            self._faults.append(Fault("E121", path, f"`{reference}` names no schema", fix))
            return TRUE
        if keyword != "$ref" and self._dynamic.get(base, {}).get(fragment) == target:
            target = dict(bindings).get(fragment, target)
        return self._node(target, bindings)

    def _point(self, path: Path, pointer: str) -> Path | None:
        value, base, draft = self._parts[path]
        for word in pointer.split("/")[1:]:
            step: str | int = word.replace("~1", "/").replace("~0", "~")
            if type(value) is list and re.fullmatch("0|[1-9][0-9]{0,8}", word) and int(word) < len(value):
                step = int(word)
            elif type(value) is not dict or step not in value:
                return None
            value, path = value[step], (*path, step)
            _, base, draft = self._parts.get(path, (None, base, draft))
        if type(value) is dict:
            check_valid(value, draft, path)  # It may stand under a key that the metaschema passed over.
        if path not in self._parts:
            self._index(value, path, base, draft)
        return path if type(value) in (dict, bool) else None

    def _refuse_loops(self, node: SchemaNode, ended: dict[SchemaNode, bool]) -> None:
        if node not in ended:
            ended[node] = False
            for part in node.in_place():
                self._refuse_loops(part, ended)
            ended[node] = True
        elif not ended[node]:
            fix = "a schema may refer to itself only under a keyword such as `properties` or `items`"
            self._faults.append(Fault("E121", node.path, "this schema is defined by itself, without end", fix))
