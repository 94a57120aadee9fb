"""Fused closures for the commonest condition, a field tested against a literal: one call in place of four or five.

Each answers only for a value of the expected type. It leaves anything else to the general closure, so it
cannot change a result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import contains
from sys import intern
from typing import Any, NamedTuple

from remit_engine import numbers
from remit_engine.eval.closures import COMPARISONS
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.events.model import EVENT_KEYS
from remit_engine.functions.dispatch import Against
from remit_engine.functions.registry import TESTS
from remit_engine.plan.model import Node

Probe = tuple[str, str, Callable[..., Any], Any]
"""A key of the event, a field under it, a test of that field's value, and the test's second argument or `None`."""

_AFFIXES = {"starts with": str.startswith, "ends with": str.endswith}
_LARGEST_EXACT_FLOAT = 2**53


class FieldTest(NamedTuple):
    """For a value of one of the two types, the condition is false if the test gives `if_false`."""

    probe: Probe
    usual_type: type
    other_type: type
    if_false: bool

    def negated(self) -> FieldTest:
        return self._replace(if_false=not self.if_false)


def field_path(nodes: Sequence[Node], index: int) -> tuple[str, str] | None:
    """For `args.amount` and its like, the key of the event and the field."""
    op, field, operands = nodes[index]
    if op == "field" and nodes[operands[0]].op == "name" and nodes[operands[0]].value in EVENT_KEYS:
        return EVENT_KEYS[nodes[operands[0]].value], intern(field)
    return None


def read_field(path: tuple[str, str], general: CompiledExpr) -> CompiledExpr:
    key, field = path

    def run(ctx: EvalContext) -> Any:
        try:
            value = ctx.fields[key][field]
        except (KeyError, TypeError):
            return general(ctx)
        return general(ctx) if value is None else value

    return run


def field_test(path: tuple[str, str], against: Against) -> FieldTest | None:
    op, literal = against.name, against.right
    if op in COMPARISONS and (native := _as_native_number(literal)) is not None:
        return FieldTest((*path, COMPARISONS[op], native), int, float, False)
    if op in ("==", "!=") and type(literal) is str:
        return FieldTest((*path, COMPARISONS[op], literal), str, str, False)
    if op in _AFFIXES and type(literal) is str:
        return FieldTest((*path, _AFFIXES[op], literal), str, str, False)
    if op == "in" and type(literal) is list and all(type(item) is str for item in literal):
        return FieldTest((*path, contains, frozenset(literal)), str, str, False)
    return FieldTest((*path, against[str], None), str, str, False) if op == "in" or op in TESTS else None


def _as_native_number(literal: Any) -> int | float | None:
    """The literal as a number that an event's ints and floats compare with just as their decimals would."""
    if type(literal) not in (int, float, Decimal) or not -_LARGEST_EXACT_FLOAT < literal < _LARGEST_EXACT_FLOAT:
        return None
    if type(literal) is int:
        return literal
    return float(literal) if numbers.exact(float(literal)) == numbers.exact(literal) else None


def run_test(field_test: FieldTest, general: CompiledExpr) -> CompiledExpr:
    (key, field, test, given), usual_type, other_type, if_false = field_test
    if_true = not if_false

    def against_literal(ctx: EvalContext) -> Any:
        try:
            value = ctx.fields[key][field]
        except (KeyError, TypeError):
            return general(ctx)
        return test(value, given) is if_true if type(value) is usual_type or type(value) is other_type else general(ctx)

    def among(ctx: EvalContext) -> Any:
        try:
            value = ctx.fields[key][field]
        except (KeyError, TypeError):
            return general(ctx)
        return (value in given) is if_true if type(value) is str else general(ctx)

    def prepared(ctx: EvalContext) -> Any:
        try:
            value = ctx.fields[key][field]
        except (KeyError, TypeError):
            return general(ctx)
        if type(value) is str and type(truth := test(value)) is bool:
            return truth is if_true
        return general(ctx)

    return prepared if given is None else among if test is contains else against_literal
