"""Merges a baseline's plan into a team's.

Each of the baseline's rules, marks, remembered values and counters gets the prefix `baseline.`. No name in a ruleset
can hold a dot, and a plan in which one does is refused, so the team can neither read, set, clear nor waive them.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from remit_compiler.baseline.schemas import shape_of
from remit_compiler.baseline.tools import pinned
from remit_compiler.catalogue import Catalogue, Shape
from remit_compiler.definitions import Definitions
from remit_compiler.nodes import Nodes
from remit_compiler.problems import Problems
from remit_engine.canonical import compact
from remit_engine.decision import EngineRule
from remit_engine.plan.digest import digest_of, with_expressions
from remit_engine.plan.file import PlanError
from remit_engine.plan.model import Clause, Limit, Mark, Node, Plan, Remember, Rule, Waiver, position_of

PREFIX = "baseline."

_READS_A_NAME = ("marked", "remembered")


def restrict(baseline: Definitions, problems: Problems) -> None:
    """A baseline grants nothing. It may still hold grants, so that it can be tested alone."""
    for waiver in baseline.waivers:
        fix = "put the exception in the rule's own condition"
        problems.report("E219", waiver.span, "no waiver lifts a baseline's finding, not even its own", fix)
    baseline.grants, baseline.waivers = [], []
    baseline.default_ask = True  # Only so that `tool` may be compared with a name which this team does not list.


def distinct_names(names: Mapping[str, str], team: Plan) -> Mapping[str, str]:
    """What the plan calls the baseline's files, so that no `at` of the team's can be taken for one of theirs."""
    places = [part.at for part in (*team.grants, *(clause for rule in team.rules for clause in rule.clauses))]
    taken = {position_of(at)[0] for at in places}
    while not taken.isdisjoint(names.values()):
        names = {file: f"baseline/{name}" for file, name in names.items()}
    return names


def check_team(team: Plan) -> None:
    if any("." in name for name in _names_in(team)):
        raise PlanError("the plan already has a baseline, or uses one's names; compile it again without `--baseline`")


def _names_in(plan: Plan) -> Iterator[str]:
    yield from plan.scores
    yield from (str(node.value) for node in plan.nodes if node.op in _READS_A_NAME)
    for rule in plan.rules:
        if rule.name != EngineRule.TOOL:  # It holds the waivers for tools that are not listed.
            yield rule.name
        for clause in rule.clauses:
            if isinstance(clause, Mark | Remember):
                yield clause.name
            elif isinstance(clause, Limit) and not clause.counter.startswith(f"[{compact(rule.name)},"):
                yield PREFIX


def merge(team: Plan, baseline: Plan, own: Catalogue) -> Plan:
    """`baseline` was compiled against the team's tools, and `own` is the catalogue that it imports."""
    # A score keeps its name, by which hosts send it, unless the team asks another question under that name.
    scores = {name: name if team.scores.get(name, it) == it else PREFIX + name for name, it in baseline.scores.items()}

    def renamed(node: Node) -> Node:
        if node.op in _READS_A_NAME:
            return node._replace(value=PREFIX + node.value)
        if node.op == "from" and node.value[0] != "input":
            return node._replace(value=[PREFIX + node.value[0], *node.value[1:]])
        if node.op == "hidden":  # The team cannot hide an argument by leaving it out of an open schema.
            return baseline.nodes[node.operands[0]]
        return node._replace(value=scores[node.value]) if node.op == "score" else node

    nodes = Nodes()
    of_team, of_baseline = _copier(team, nodes, lambda node: node), _copier(baseline, nodes, renamed)
    effects = [{name: tool.effects for name, tool in plan.tools.items()} for plan in (team, baseline)]

    def team_rule(rule: Rule) -> Rule:
        clauses = [
            each._replace(targets=pinned(each.targets, *effects)) if isinstance(each, Waiver) else each
            for each in rule.clauses
        ]
        copied = [with_expressions(clause, of_team) for clause in clauses]
        return rule._replace(exceptions=pinned(rule.exceptions, *effects), clauses=copied)

    def baseline_rule(rule: Rule) -> Rule:
        clauses = [_prefixed(with_expressions(clause, of_baseline)) for clause in rule.clauses]
        return rule._replace(name=PREFIX + rule.name, clauses=clauses)

    schemas = list(team.schemas)

    def joined(position: int | None, shape: Shape | None) -> int | None:
        """Both schemas must hold. The team gives no default to a key that the baseline declares."""
        if shape is None:
            return position
        if position is not None:
            shape = shape_of([shape.schema, team.schemas[position]], "map", shape.type.fields or ())
        schemas.append(shape.schema)
        return len(schemas) - 1

    bounds = {name: min(each.bounds[name] for each in (team, baseline) if name in each.bounds)
              for name in sorted({*team.bounds, *baseline.bounds})}  # fmt: skip
    plan = team._replace(
        grants=[with_expressions(grant, of_team) for grant in team.grants],
        rules=sorted([*map(team_rule, team.rules), *map(baseline_rule, baseline.rules)], key=lambda rule: rule.name),
        nodes=nodes.table,
        tools={name: tool._replace(effects=effects[1][name]) for name, tool in team.tools.items()},
        actor=joined(team.actor, own.actor),
        facts=joined(team.facts, own.facts),
        schemas=schemas,
        bounds=bounds,
        scores=dict(sorted({**team.scores, **{scores[name]: it for name, it in baseline.scores.items()}}.items())),
    )
    return plan._replace(digest=digest_of(plan))


def _copier(plan: Plan, into: Nodes, change: Callable[[Node], Node]) -> Callable[[int], int]:
    @cache
    def copy(position: int) -> int:
        op, value, operands = change(plan.nodes[position])
        if op == "constant" and type(value) is list:
            return into.add_apart(value)
        return into.add(op, value, [copy(operand) for operand in operands])

    return copy


def _prefixed(clause: Clause) -> Clause:
    if isinstance(clause, Limit):
        rule, *rest = json.loads(clause.counter)
        return clause._replace(counter=compact([PREFIX + rule, *rest]))
    return clause._replace(name=PREFIX + clause.name) if isinstance(clause, Mark | Remember) else clause
