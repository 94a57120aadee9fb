"""Compiles a plan's expressions to closures, each once and on first use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from remit_engine import numbers
from remit_engine.eval import closures, loops, shortcuts
from remit_engine.eval.clauses import memory
from remit_engine.eval.clauses.origins import from_test
from remit_engine.eval.closures import ABSENT, Namer, always
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.eval.names import reader_of, score_reader
from remit_engine.eval.shortcuts import FieldTest
from remit_engine.eval.shortlist import needs_of
from remit_engine.functions.dispatch import Against
from remit_engine.functions.equality import Tuple
from remit_engine.functions.registry import FUNCTIONS, TESTS
from remit_engine.functions.time import SECOND, Duration
from remit_engine.origins.sources import OriginUse
from remit_engine.plan.describe import describe
from remit_engine.plan.model import Node, Score
from remit_engine.plan.traits import TraitsOf
from remit_engine.state.slots import SlotKind, Slots
from remit_engine.unknown import Unknown

PLACES = ("name", "variable", "field", "index", "remembered", "??", "hidden")
"""The forms that can be absent."""


class Expressions:
    def __init__(self, nodes: Sequence[Node], scores: Mapping[str, Score], slots: Slots | None = None) -> None:
        self.nodes = nodes
        self.traits = TraitsOf(nodes)
        self.slots = slots or Slots()
        self._scores = scores
        self._closures: dict[int, CompiledExpr] = {}
        self._field_tests: dict[int, FieldTest | None] = {}
        self._againsts: dict[tuple[str, int], Against] = {}

    def whole(self, index: int, *, as_place: bool = False) -> CompiledExpr:
        """An expression that stands alone in a clause, and so has its own allowance of steps."""
        if not self.traits[index].loops:
            return self._place(index) if as_place else self._value(index)
        return loops.counting_steps(self._place(index)) if as_place else self._looping(index, alone=True)

    def part(self, index: int) -> CompiledExpr:
        """One of several expressions in a clause, which share their allowance of steps."""
        return self._looping(index, alone=False) if self.traits[index].loops else self._value(index)

    def _looping(self, index: int, *, alone: bool) -> CompiledExpr:
        """One that a shortlist may leave out is built when it first runs."""
        if needs_of(self.nodes, index) is None:
            return loops.counting_steps(self._value(index), alone=alone)
        built: list[CompiledExpr] = []

        def run(ctx: EvalContext) -> Any:
            if not built:
                built.append(loops.counting_steps(self._value(index), alone=alone))
            return built[0](ctx)

        return run

    def constant(self, index: int) -> Any:
        """The value of an expression that reads nothing."""
        return self._value(index)(EvalContext())

    def _field_test(self, index: int) -> FieldTest | None:
        """The expression as a field against a literal, if that is what it is."""
        op, _, operands = self.nodes[index]
        if op == "not":
            inner = self._field_test(operands[0])
            return None if inner is None else inner.negated()
        if index not in self._field_tests:
            is_against_literal = len(operands) == 2 and self.traits[operands[1]].constant
            path = shortcuts.field_path(self.nodes, operands[0]) if is_against_literal else None
            self._field_tests[index] = shortcuts.field_test(path, self._against(op, operands[1])) if path else None
        return self._field_tests[index]

    def _against(self, op: str, constant: int) -> Against:
        """All the tests against one list share its index."""
        if (op, constant) not in self._againsts:
            self._againsts[op, constant] = Against(op, self.constant(constant))
        return self._againsts[op, constant]

    def _value(self, index: int) -> CompiledExpr:
        run = self._closures.get(index)
        if run is None:
            run = self._build(index)
            if self.traits[index].constant:
                run = always(loops.counting_steps(run)(EvalContext()))
            self._closures[index] = run
        return run

    def _operands(self, index: int) -> list[CompiledExpr]:
        return [self._operand(index, operand) for operand in self.nodes[index].operands]

    def _operand(self, parent: int, operand: int) -> CompiledExpr:
        """Inside a loop, an operand that does not change from step to step is computed once."""
        return self._fixed(operand) if self.traits[parent].variables else self._value(operand)

    def _deferred_operands(self, index: int) -> list[CompiledExpr]:
        """Each is built when it is first reached. A hook decides one event, and reaches few of them."""
        operands = self.nodes[index].operands

        def first_run(position: int, ctx: EvalContext) -> Any:
            run = parts[position] = self._operand(index, operands[position])
            return run(ctx)

        parts: list[CompiledExpr] = [partial(first_run, position) for position in range(len(operands))]
        return parts

    def _fixed(self, index: int) -> CompiledExpr:
        run = self._value(index)
        return run if self.nodes[index].op in PLACES else self._once(index, run, ("fixed", index))

    def _once(self, index: int, run: CompiledExpr, key: object) -> CompiledExpr:
        traits = self.traits[index]
        return closures.memoised(run, key) if traits.fixed_by_event and traits.event else run

    def _namer(self, index: int) -> Namer:
        """The words are only worked out if an unknown ever arises."""
        words = ""
        last: tuple[Unknown, Unknown] | None = None  # The same unknown tends to arise again.

        def name(unknown: Unknown) -> Unknown:
            nonlocal words, last
            if unknown.is_named:
                return unknown
            kept = last
            if kept is None or kept[0] is not unknown:
                words = words or describe(self.nodes, index)
                kept = last = unknown, unknown.about(words)
            return kept[1]

        return name

    def _build(self, index: int) -> CompiledExpr:
        op, value, operands = self.nodes[index]
        name = self._namer(index)
        if not operands and op in ("constant", "number", "duration", "pattern"):
            return always(_literal(op, value))
        if op == "score":
            return score_reader(value, self._scores[value])
        if op in PLACES:
            run = closures.present(self._place(index), name)
            if op == "variable":
                return loops.variable(value[0], run)
            path = shortcuts.field_path(self.nodes, index)
            return run if path is None else shortcuts.read_field(path, run)
        if op == "has":
            return closures.has(self._place(operands[0]), self._namer(operands[0]))
        if op == "for":
            source, element, *condition = self._loop_parts(index)
            return loops.listing(source, value[0], element, condition[0] if condition else None, name)
        if op in ("any", "all") and (loop := self.nodes[operands[0]]).op == "for" and len(loop.operands) == 2:
            source, element = self._loop_parts(operands[0])
            return loops.quantifier(source, loop.value[0], element, op == "any", name)
        test, general = self._field_test(index), self._combine(index, name)
        return general if test is None else shortcuts.run_test(test, general)

    def _loop_parts(self, index: int) -> list[CompiledExpr]:
        source, *body = self.nodes[index].operands
        return [self._operand(index, source), *map(self._fixed, body)]

    def _combine(self, index: int, name: Namer) -> CompiledExpr:
        op, value, operands = self.nodes[index]
        if op in ("and", "or"):
            return closures.connective(self._deferred_operands(index), op == "or", name)
        parts = self._operands(index)
        match op:
            case "not":
                return closures.negation(parts[0], name)
            case "list":
                return lambda ctx: [part(ctx) for part in parts]
            case "tuple":
                return lambda ctx: Tuple([part(ctx) for part in parts])
            case "map":
                return lambda ctx: {key: part(ctx) for key, part in zip(value, parts, strict=True)}
            case "marked":
                return memory.marked(
                    self.slots, self.slots.named(SlotKind.MARK, value), parts[0] if parts else None, name
                )
            case "from":
                return from_test(OriginUse.of(value), parts[0], name)
            case "rank":
                return closures.rank(value, parts[0], name)
            case _ if (op == "in" or op in TESTS) and self.traits[operands[1]].constant:
                return closures.test_against(parts[0], self._against(op, operands[1]), name)
            case _ if op == "in" or op in TESTS:
                prepared = self._once(operands[1], closures.preparing(op, parts[1]), (op, operands[1]))
                return closures.test(parts[0], prepared, name)
        run = closures.call(op, parts, name)
        return self._once(index, run, index) if any(each.costly for each in FUNCTIONS[op].values()) else run

    def _place(self, index: int) -> CompiledExpr:
        op, value, operands = self.nodes[index]
        match op:
            case "name":
                return self._once(index, reader_of(value), index) if value == "content" else reader_of(value)
            case "variable":
                depth = value[0]
                return lambda ctx: ctx.variables[depth]
            case "field":
                return closures.field(self._owner(operands[0]), value)
            case "index":
                return closures.index(self._owner(operands[0]), self._value(operands[1]))
            case "remembered":
                return memory.recalled(self.slots, self.slots.named(SlotKind.VALUE, value), self._value(operands[0]))
            case "hidden":
                return closures.hidden(self._place(operands[0]), self._place(operands[1]), frozenset(value))
            case "??":
                return closures.first_present([self._place(operand) for operand in operands])
        return self._value(index)

    def _owner(self, index: int) -> CompiledExpr:
        return self._place(index) if self.nodes[index].op in PLACES else self._fixed(index)


def _literal(op: str, value: Any) -> Any:
    if op == "pattern":
        # Already imported, when the plan was loaded. A plan without patterns never pays for the library.
        return import_module("remit_engine.functions.text.patterns").compile_pattern(value)
    if op == "constant":
        return ABSENT if value is None else value
    return numbers.parse(value) if op == "number" else Duration(value * SECOND)
