"""Why an event got its decision: the same closures that decided it, run again on each part of each clause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from remit_engine.decision import Decision, Finding
from remit_engine.eval.context import EvalContext
from remit_engine.eval.expressions import Expressions
from remit_engine.eval.loops import items_of
from remit_engine.numbers import Exact
from remit_engine.plan.describe import describe
from remit_engine.plan.model import Clause, Limit, expressions_of
from remit_engine.state.cells import MEMORY_CELLS
from remit_engine.unknown import Unknown

_ITEMS_TRIED = 200
_MOST_LOOPS = 3  # Inside one another.


class Part(NamedTuple):
    text: str
    value: Any  # JSON, a `Decimal`, a `Value`, an `Unknown`, a list or map of those; or `None` if it is absent.
    cells: Sequence[str]  # The run's marks and remembered values that it read, as `Changes` names them.
    parts: Sequence[Part]  # Its operands, but for literals. For a loop, also a few of its items.


class ExplainedClause(NamedTuple):
    rule: str
    clause: Clause
    applies: Any  # Its condition: true, false or an `Unknown`.
    finding: Finding | None
    parts: Sequence[tuple[str, Part]]  # Each with its role: "when", "bound", "amount", "key" or "value".
    spent: Exact | None  # What a limit's counter held before the event.


class Explanation(NamedTuple):
    decision: Decision
    scope: str | None  # The run's.
    clauses: Sequence[ExplainedClause]


class _Witness:
    """Stands in for both the state and a run's cells, and notes which cells are read."""

    def __init__(self, ctx: EvalContext) -> None:
        self._scope, self._cells = ctx.scope, ctx.cells(ctx.scope)
        self.read: list[str] = []

    def get(self, name: str, /) -> Any:
        if name == self._scope:
            return self
        if name.startswith(MEMORY_CELLS):
            self.read.append(name)
        return self._cells.get(name)


def explain(expressions: Expressions, ctx: EvalContext, decision: Decision) -> Explanation:
    if "run_id" not in ctx.sent:
        return Explanation(decision, None, ())
    findings = {finding.at: finding for finding in decision.findings}
    spent = {
        check.clause.at: counter.spent(ctx, place)
        for counter in ctx.program.counters
        if not isinstance(place := counter.place(ctx), Unknown)
        for check, _ in counter.limits
    }
    witness = ctx.state = _Witness(ctx)

    def value_of(index: int, bound: dict[int, Any]) -> Any:
        ctx.variables, witness.read = dict(bound), []
        return expressions.whole(index, as_place=True)(ctx)

    def parts(index: int, shown: set[int], bound: dict[int, Any]) -> Iterator[Part]:
        """`shown` keeps a shared expression from being taken apart each time that it is used."""
        (op, _, operands), traits = expressions.nodes[index], expressions.traits[index]
        if traits.constant or index in shown or op == "variable":
            return
        shown.add(index)
        if op == "for":
            inner = [*parts(operands[0], shown, bound), *steps(index, shown, bound)]
        else:
            told = [each for each in operands if op != "field" or expressions.nodes[each].op != "name"]
            inner = [part for operand in told for part in parts(operand, shown, bound)]
        value = value_of(index, bound)
        yield Part(describe(expressions.nodes, index), value, list(dict.fromkeys(witness.read)), inner)

    def steps(loop: int, shown: set[int], bound: dict[int, Any]) -> Iterator[Part]:
        """The first item of a loop for each way that its body comes out."""
        _, (depth, name), (source, *body) = expressions.nodes[loop]
        items, outcomes = items_of(value_of(source, bound)), set()
        for item in [] if isinstance(items, Unknown) or len(bound) >= _MOST_LOOPS else items[:_ITEMS_TRIED]:
            within = {**bound, depth: item}
            values = [value_of(part, within) for part in body]
            outcome = tuple(value if type(value) is bool else type(value) for value in values)
            if outcome not in outcomes:
                outcomes.add(outcome)
                seen = set(shown)
                yield Part(name, item, (), [part for each in body for part in parts(each, seen, within)])

    clauses = [
        ExplainedClause(
            rule.name,
            clause,
            True if clause.when is None else expressions.whole(clause.when)(ctx),
            findings.get(clause.at),
            [
                (role, part)
                for role, index in expressions_of(clause)
                if role != "what"
                for part in parts(index, set(), {})
            ],
            spent.get(clause.at),
        )
        for rule in ctx.program.rules
        for clause in rule.clauses
        if ctx.program.is_call or not (isinstance(clause, Limit) and clause.measure == "calls")
    ]
    return Explanation(decision, ctx.scope, clauses)
