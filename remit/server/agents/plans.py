"""Plans and sources that a member sends. They are untrusted, and will run under a lock that other agents wait for.

A checksum shows only that a plan was not damaged. So a plan is held to the limits that the compiler would have set, and
its digest, on which approvals and evidence rest, is worked out again.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.resources import files
from typing import Any

import remit
from remit.errors import InputError
from remit.gate.errors import Invalid
from remit.policy import Policy
from remit.server.agents.model import ENTRY, Rules
from remit_compiler.catalogue.schema import graph, writing
from remit_compiler.checking.expressions import MAX_DEPTH, MAX_PARTS
from remit_compiler.lints import find_warnings, risks
from remit_compiler.nodes import Nodes
from remit_engine import (
    DRAFT,
    Checker,
    Evaluator,
    Expressions,
    Plan,
    PlanError,
    Schema,
    digest_of,
    expressions_of,
    load_operators,
    map_schemas,
)
from remit_lang.diagnostics.model import Diagnostic

MAX_SOURCE_FILES = 100
MAX_SOURCE_CHARACTERS = 2 << 20

# A clause's condition joins its rule's to its own.
_MAX_PARTS, _MAX_DEPTH = 2 * MAX_PARTS + 2, MAX_DEPTH + 2


class NotCompiled(Invalid):
    def __init__(self, error: remit.CompileError) -> None:
        super().__init__(str(error))
        self.diagnostics = _shown(error.diagnostics)


def _shown(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    fields = ("code", "severity", "message", "fix", "file", "line", "column")
    return [{name: getattr(each, name) for name in fields} for each in diagnostics]


@contextmanager
def compiling(sources: Mapping[str, str], entry: str) -> Iterator[None]:
    """Goes round the compiling of sources that were sent: it holds them to the limits, and makes each failure a 400."""
    if entry not in sources:
        raise Invalid(f"`sources` needs a file named {entry}")
    if sum(map(len, sources.values())) > MAX_SOURCE_CHARACTERS:
        raise Invalid(f"`sources` may hold {MAX_SOURCE_CHARACTERS:,} characters; send the compiled `plan` instead")
    if entry.lower().endswith(".json") or sources[entry].startswith("{"):  # The loader would trust it, as a plan.
        raise Invalid(f"{entry} holds JSON, not a ruleset; send a plan as `plan`")
    try:
        yield
    except remit.CompileError as error:
        raise NotCompiled(error) from None
    except (InputError, PlanError) as error:
        raise Invalid(str(error)) from None


def from_sources(sources: Mapping[str, str], entry: str = ENTRY) -> Rules:
    with compiling(sources, entry):
        return Rules(remit.compile_sources(sources, entry).plan, sources, entry)


def warnings_on(rules: Rules) -> list[dict[str, Any]] | None:
    """Those that `remit check` gives, or `None` if the rules came without their sources."""
    compiled = None if rules.sources is None else remit.compile_sources(rules.sources, rules.entry).compiled
    return None if compiled is None else _shown(find_warnings(compiled))


def from_policy(policy: Policy, path: str) -> Rules:
    """With its sources, unless a server would refuse them or would not get the same rules from them."""
    files = {} if policy.compiled is None else policy.compiled.sources
    folder, entry = os.path.split(path)
    sources = {os.path.relpath(file, folder or ".").replace(os.sep, "/"): text for file, text in files.items()}
    with suppress(Invalid):
        if len(sources) <= MAX_SOURCE_FILES and (rules := from_sources(sources, entry)).plan.digest == policy.digest:
            return rules
    return Rules(policy.plan)


def from_upload(sent: Mapping[str, Any] | str) -> Plan:
    try:
        plan = Plan.from_json(sent if isinstance(sent, str) else json.dumps(sent))
        whole, form = json.loads(plan.to_json()), _form()
        if not form.fits(whole):
            raise PlanError(f"the plan is not well formed: {form.complaint(whole)}")
        _check_expressions(plan)
        _check_schemas(plan)
        Evaluator(plan)  # It says which extra the server lacks, if any.
        risks(plan)
        if digest_of(plan) != plan.digest:
            raise PlanError("the plan's digest is not that of its rules; compile it again")
    except PlanError as error:
        raise Invalid(str(error)) from None
    except Exception:  # The engine and the lints take a plan on trust, so they have no one way to fail on a forged one.
        raise Invalid("the plan is not one that Remit's compiler could have written") from None
    return plan


@cache
def _form() -> Checker:
    return Checker(Schema(json.loads(files("remit_engine.plan").joinpath("plan.schema.json").read_bytes()), None))


def _check_expressions(plan: Plan) -> None:
    """Sharing lets a hundred nodes stand for 2^100 parts, so they are measured before any is built."""
    table = Nodes()
    for position, node in enumerate(plan.nodes):
        is_list = node.op == "constant" and type(node.value) is list  # The compiler keeps equal lists apart.
        refers_ahead = any(operand >= position for operand in node.operands)
        if refers_ahead or (table.add_apart(node.value) if is_list else table.add(*node)) != position:
            raise PlanError(f"the plan's node {position} repeats an earlier one, or refers to a later one")
        parts, depth = table.sizes[position]
        if parts > _MAX_PARTS or depth > _MAX_DEPTH:
            raise PlanError(f"the plan has an expression of over {_MAX_PARTS:,} parts or {_MAX_DEPTH} levels")
    load_operators({node.op for node in plan.nodes})
    expressions = Expressions(plan.nodes, plan.scores)
    roots = {position for rule in plan.rules for clause in rule.clauses for _, position in expressions_of(clause)}
    for position in roots | {grant.when for grant in plan.grants if grant.when is not None}:
        expressions.whole(position)


def _check_schemas(plan: Plan) -> None:
    used = [plan.actor, plan.facts, *(each for tool in plan.tools.values() for each in (tool.arguments, tool.result))]
    if any(each is not None and (type(each) is not int or each >= len(plan.schemas)) for each in used):
        raise PlanError("the plan refers to a schema that it does not hold")
    for schema in plan.schemas:
        for part in _validated_with(schema):
            try:
                writing.check_cost(_graph_of(part))
            except graph.SchemaError:
                raise PlanError("the plan has a schema that is too costly to check values against") from None
        Checker(schema)


def _validated_with(schema: Schema) -> Iterator[Any]:
    yield schema.schema
    for entry in schema.defaults or ():
        yield from (inner for inner, _ in (*entry.get("patterns", ()), *entry.get("cases", ())))


def _graph_of(schema: Any) -> graph.SchemaNode:
    """The schema as the compiler held it, before writing it out. It has no way to refer but `#/$defs/NAME`."""
    root = dict(schema) if isinstance(schema, dict) else {}
    definitions = {f"#/$defs/{name}": part for name, part in root.pop("$defs", {}).items()}
    if any(not re.fullmatch(r"#/\$defs/\w+", reference) for reference in definitions):
        raise PlanError("the plan has a schema with a name that the compiler never writes")  # `a/b` is also a path.
    shared = {reference: graph.SchemaNode({}) for reference in definitions}
    nodes = list(shared.values())

    def read(part: Any) -> graph.SchemaNode:
        keywords = part if isinstance(part, dict) else {}
        if any(key == "dependencies" or (key.startswith("$") and key != "$ref") for key in keywords):
            raise PlanError("the plan has a schema with a keyword that the compiler never writes")
        held = {
            key: shared[value] if key == "$ref" else map_schemas(key, value, read) for key, value in keywords.items()
        }
        nodes.append(graph.SchemaNode(held))
        return nodes[-1]

    if root.get("$schema") == DRAFT:
        del root["$schema"]
    for reference, part in definitions.items():
        shared[reference].keywords = read(part).keywords
    whole = read(root)
    try:
        TopologicalSorter({node: node.in_place() for node in nodes}).prepare()
    except CycleError:
        raise PlanError("the plan has a schema that refers to itself without going into the value") from None
    return whole
