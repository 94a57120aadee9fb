"""Compiles each distinct schema once: read into a graph, closed if it is for arguments, written out, and typed."""

from __future__ import annotations

import json
from typing import Any

from remit_compiler import types
from remit_compiler.catalogue.model import Shape
from remit_compiler.catalogue.schema.closing import close
from remit_compiler.catalogue.schema.defaults import DefaultsTable
from remit_compiler.catalogue.schema.graph import MAX_STEPS, Graph, SchemaError, too_complex
from remit_compiler.catalogue.schema.reading import read_schema
from remit_compiler.catalogue.schema.typing import Typer
from remit_compiler.catalogue.schema.writing import check_cost, write
from remit_compiler.documents import Located
from remit_engine.events.schemas import DRAFT, Checker
from remit_engine.functions import kinds
from remit_engine.plan.model import Schema
from remit_lang.diagnostics.model import Diagnostic

_BROKEN = Shape(Schema(False, None), types.BROKEN)
NO_CALL_FITS = Shape(Schema({"$schema": DRAFT, "not": {}}, None), types.Type(kinds.MAP))
"""Stands for the arguments of a listed tool whose schema cannot be used."""

_CONSEQUENCES = {"arguments": "every call of it is denied", "result": "its results are not checked"}


class Shapes:
    def __init__(self, problems: list[Diagnostic], warnings: list[Diagnostic], characters: int) -> None:
        self._steps_left = 3 * MAX_STEPS + characters  # So that time grows no faster than the files do.
        self._problems, self._warnings = problems, warnings
        self._by_source: dict[tuple[str, str, bool], Shape | SchemaError] = {}
        self._by_meaning: dict[tuple[str, bool], Shape] = {}

    def compile(self, part: Located, role: str, *, handwritten: bool) -> Shape:
        """`role` is the catalogue's key for the schema. A handwritten schema is also checked for misspelt keywords."""
        shape = self._compile(part, role, handwritten)
        if isinstance(shape, Shape):
            return shape
        self._problems += shape
        return _BROKEN

    def compile_listed(self, part: Located, role: str, tool: str) -> Shape | None:
        """A tool list's schema. Its user cannot mend the server, so a fault costs only this tool, with a warning."""
        shape = self._compile(part, role, handwritten=False)
        if isinstance(shape, Shape):
            return shape
        message = f"the schema of the {role} of `{tool}` cannot be used, so {_CONSEQUENCES[role]}: {shape[0].message}"
        fix = f"give the tool its `{role}` in a catalogue, and import that beside this list"
        self._warnings.append(Diagnostic("W020", shape[0].span, message, fix))
        return None

    def _compile(self, part: Located, role: str, handwritten: bool) -> Shape | list[Diagnostic]:
        key = json.dumps(part.value, sort_keys=True), role, handwritten
        if key not in self._by_source:
            try:
                self._by_source[key] = self.build(json.loads(key[0]), role, handwritten=handwritten)
            except SchemaError as error:
                self._by_source[key] = error
        shape = self._by_source[key]
        if isinstance(shape, Shape):
            return shape
        problems = []
        for fault in shape.faults:
            span = part.document.span(*part.path, *fault.path, of_value=fault.code != "E110")
            problems.append(Diagnostic(fault.code, span, fault.message, fault.fix))
        return problems

    def build(self, source: Any, role: str, *, handwritten: bool) -> Shape:
        """Raises `SchemaError`."""
        graph = Graph(self._steps_left)
        try:
            return self._build(graph, source, role, handwritten)
        except RecursionError:
            raise too_complex("its references go too deep") from None
        finally:
            self._steps_left -= graph.steps

    def _build(self, graph: Graph, source: Any, role: str, handwritten: bool) -> Shape:
        root = read_schema(graph, source, check_spelling=handwritten)
        check_cost(root)
        checked = close(graph, root) if role == "arguments" else root
        check_cost(checked)
        defaults = DefaultsTable(graph)
        schema = Schema(write(checked), defaults.build(root))
        key = json.dumps(schema, sort_keys=True), role == "result"
        if key not in self._by_meaning:
            try:
                Checker(schema)
            except ValueError as error:
                raise too_complex(f"no validator can be built from it ({str(error).splitlines()[0]})") from None
            type_ = Typer(graph, defaults).type_of(root, closed=role == "arguments", is_object=role != "result")
            self._by_meaning[key] = Shape(schema, type_)
        return self._by_meaning[key]
