"""Assembles the plan in a canonical order, and drops the expressions that it does not use."""

from __future__ import annotations

from collections.abc import Sequence

from remit_compiler.catalogue import Catalogue, ListedTool, Shape
from remit_compiler.definitions import Definitions
from remit_engine.canonical import compact
from remit_engine.plan.digest import ExprDigests, Part, digest_of, with_expressions
from remit_engine.plan.model import Grant, Node, Plan, Rule, Schema, Tool


def assemble(
    definitions: Definitions,
    catalogue: Catalogue,
    nodes: Sequence[Node],
    grants: Sequence[Grant],
    rules: Sequence[Rule],
) -> Plan:
    digests = ExprDigests(nodes)
    kept: list[Node] = []
    positions: dict[int, int] = {}
    schemas: dict[str, tuple[int, Schema]] = {}

    def keep(old: int) -> int:
        if old not in positions:
            kept.append(nodes[old]._replace(operands=[keep(operand) for operand in nodes[old].operands]))
            positions[old] = len(kept) - 1
        return positions[old]

    def arrange(parts: Sequence[Part]) -> list[Part]:
        return [with_expressions(part, keep) for part in sorted(parts, key=digests.of)]

    def store(shape: Shape) -> int:
        return schemas.setdefault(compact(shape.schema), (len(schemas), shape.schema))[0]

    def list_tool(tool: ListedTool) -> Tool:
        arguments, result = store(tool.arguments), store(tool.result) if tool.result else None
        return Tool(
            tool.effects, tool.permissions, arguments, result, tool.description, tool.fingerprint, prefix=tool.prefix
        )

    plan = Plan(
        digest="",
        grants=arrange(grants),
        rules=[rule._replace(clauses=arrange(rule.clauses)) for rule in rules],
        nodes=kept,
        tools={name: list_tool(tool) for name, tool in sorted(catalogue.tools.items())},
        actor=store(catalogue.actor) if catalogue.actor else None,
        facts=store(catalogue.facts) if catalogue.facts else None,
        schemas=[schema for _, schema in schemas.values()],
        bounds=dict(sorted(catalogue.bounds.items())),
        default_ask=definitions.default_ask,
        scores=dict(sorted(definitions.scores.items())),
    )
    return plan._replace(digest=digest_of(plan))
