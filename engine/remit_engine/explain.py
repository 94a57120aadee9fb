"""Explains a decision by evaluating each part of each clause again, with the closures that decided it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from remit_engine.decision import Decision, Finding
from remit_engine.eval.expressions import Expressions
from remit_engine.eval.loops import items_of
from remit_engine.numbers import Exact
from remit_engine.plan.describe import describe
from remit_engine.plan.model import Clause, expressions_of
from remit_engine.state.reads import Address, ReadLog
from remit_engine.trace import Effect, Trace
from remit_engine.unknown import Unknown

_ITEMS_TRIED = 200
_MOST_LOOPS = 3  # Inside one another.


class Part(NamedTuple):
    text: str
    value: Any  # JSON, a `Decimal`, a `Value`, an `Unknown`, a list or map of those; or `None` if it is absent.
    cells: Sequence[Address]  # The marks and remembered values that it read.
    parts: Sequence[Part]  # Its operands, but for literals. For a loop, also a few of its items.


class ExplainedClause(NamedTuple):
    rule: str
    clause: Clause
    applies: Any  # Its condition: true, false or an `Unknown`.
    effect: Effect
    finding: Finding | None
    parts: Sequence[tuple[str, Part]]  # Each with its role: "when", "bound", "amount", "key" or "value".
    spent: Exact | None  # What a limit's counter held before the event.


class Explanation(NamedTuple):
    decision: Decision
    clauses: Sequence[ExplainedClause]


def explain(expressions: Expressions, trace: Trace) -> Explanation:
    ctx, traced = trace.event, list(trace.clauses())
    spent = trace.spent()
    log = ctx.state = ReadLog(ctx.state)

    def value_of(index: int, bound: dict[int, Any]) -> Any:
        ctx.variables = dict(bound)
        log.read.clear()
        return expressions.whole(index, as_place=True)(ctx)

    def parts(index: int, shown: set[int], bound: dict[int, Any]) -> Iterator[Part]:
        """`shown` keeps a shared expression from being taken apart each time that it is used."""
        (op, _, operands), traits = expressions.nodes[index], expressions.traits[index]
        if traits.constant or index in shown or op == "variable":
            return
        shown.add(index)
        if op == "flat list":  # Its own text already shows the loop within it.
            inner = [part for loop in parts(operands[0], shown, bound) for part in loop.parts]
        elif op == "for":
            inner = [*parts(operands[0], shown, bound), *steps(index, shown, bound)]
        else:
            told = [each for each in operands if op != "field" or expressions.nodes[each].op != "name"]
            inner = [part for operand in told for part in parts(operand, shown, bound)]
        value = value_of(index, bound)
        yield Part(describe(expressions.nodes, index), value, list(log.read), inner)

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

    def clause_parts(clause: Clause) -> list[tuple[str, Part]]:
        shown = [(role, index) for role, index in expressions_of(clause) if role != "what"]
        return [(role, part) for role, index in shown for part in parts(index, set(), {})]

    clauses = [ExplainedClause(*each, clause_parts(each.clause), spent.get(each.clause.at)) for each in traced]
    return Explanation(trace.decision, clauses)
