"""What an event lacked to pass a clause: the values that were in no origin, or in no list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from remit_engine.eval.context import EvalContext
from remit_engine.eval.expressions import Expressions
from remit_engine.eval.loops import items_of
from remit_engine.functions.registry import TESTS
from remit_engine.plan.model import Objection
from remit_engine.trace import Trace
from remit_engine.unknown import Unknown

_MAX_PARTS = 5_000


class UnmetTest(NamedTuple):
    """A test such as `VALUE from ORIGIN` or `VALUE in LIST` that would have had to be true."""

    node: int
    value: Any
    whole: Any = None  # What the value is a part of, such as the address of which it is the domain.


class Unmet(NamedTuple):
    """A tree of such tests. With no parts, it is met if it `needs_all`, and otherwise can never be."""

    needs_all: bool
    parts: Sequence[Need]

    def tests(self) -> Iterator[UnmetTest]:
        for part in self.parts:
            yield from part.tests() if isinstance(part, Unmet) else [part]


Need: TypeAlias = Unmet | UnmetTest

MET, HOPELESS = Unmet(True, ()), Unmet(False, ())


def unmet_tests(expressions: Expressions, ctx: EvalContext, condition: int | None) -> Unmet:
    """What would have made the condition of a clause false."""
    parts_left = _MAX_PARTS

    def value_of(index: int, bound: dict[int, Any]) -> Any:
        ctx.variables = dict(bound)
        return expressions.whole(index)(ctx)

    def need(index: int, wanted: bool, bound: dict[int, Any]) -> Need:
        nonlocal parts_left
        op, _, operands = expressions.nodes[index]
        if (parts_left := parts_left - 1) < 0:
            return HOPELESS
        if op == "not":
            return need(operands[0], not wanted, bound)
        if value_of(index, bound) is wanted:
            return MET
        if op in ("and", "or"):
            return Unmet((op == "and") == wanted, [need(operand, wanted, bound) for operand in operands])
        if op in ("all", "any") and (loop := expressions.nodes[operands[0]]).op == "for":
            source, element, *tests = loop.operands
            if isinstance(items := items_of(value_of(source, bound)), Unknown):
                return HOPELESS
            steps = [{**bound, loop.value[0]: item} for item in items]
            taken = (step for step in steps if all(value_of(test, step) is not False for test in tests))
            return Unmet((op == "all") == wanted, [need(element, wanted, step) for step in taken])
        if wanted and (op in ("from", "in") or op in TESTS):
            value = value_of(operands[0], bound)
            left = expressions.nodes[operands[0]]
            whole = value_of(left.operands[0], bound) if left.op.startswith(".") else None
            return HOPELESS if isinstance(value, Unknown) else UnmetTest(index, value, whole)
        return HOPELESS

    return HOPELESS if condition is None else Unmet(True, [need(condition, False, {})])


def unvouched_values(expressions: Expressions, trace: Trace) -> list[Any]:
    """The values to which a finding objects because they came from no origin that its rule trusts."""
    fired = {finding.at for finding in trace.decision.findings}
    clauses = (each.clause for each in trace.event.program.clauses if each.clause.at in fired)
    conditions = [clause.when for clause in clauses if isinstance(clause, Objection)]
    tests = (test for condition in conditions for test in unmet_tests(expressions, trace.event, condition).tests())
    return list({str(test.value): test.value for test in tests if expressions.nodes[test.node].op == "from"}.values())
