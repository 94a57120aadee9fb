"""Builds the closure for each form of expression from the closures of its operands.

A closure takes an `EvalContext` and gives a value or an `Unknown`, never `None`. Absence exists only for `has` and
`??`, which read their operands as places: there, and only there, `None` means absent.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from remit_engine import numbers
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.functions.dispatch import Against, Overloads
from remit_engine.functions.kinds import KIND_OF, NUMBER
from remit_engine.unknown import NOT_A_TRUTH, WRONG_TYPE, Unknown

Namer: TypeAlias = Callable[[Unknown], Unknown]
"""Says which expression an unknown arose in."""

ABSENT = Unknown("it is absent")
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {**numbers.ORDER, "==": operator.eq, "!=": operator.ne}

_SHORT_LIST = 16
_SHORT_TEXT = 1_024


def always(value: Any) -> CompiledExpr:
    return lambda _: value


def memoised(run: CompiledExpr, key: object) -> CompiledExpr:
    def once(ctx: EvalContext) -> Any:
        memo = ctx.memo
        if memo is None:
            memo = ctx.memo = {}
        elif key in memo:
            return memo[key]
        value = memo[key] = run(ctx)
        return value

    return once


def present(place: CompiledExpr, name: Namer) -> CompiledExpr:
    def run(ctx: EvalContext) -> Any:
        value = place(ctx)
        return name(ABSENT) if value is None else name(value) if type(value) is Unknown else value

    return run


def has(place: CompiledExpr, name: Namer) -> CompiledExpr:
    def run(ctx: EvalContext) -> Any:
        value = place(ctx)
        return name(value) if type(value) is Unknown else value is not None

    return run


def first_present(places: Sequence[CompiledExpr]) -> CompiledExpr:
    def run(ctx: EvalContext) -> Any:
        for place in places:
            value = place(ctx)
            if value is not None:
                return value
        return None

    return run


def field(owner_of: CompiledExpr, key: str) -> CompiledExpr:
    def run(ctx: EvalContext) -> Any:
        owner = owner_of(ctx)
        return owner.get(key) if type(owner) is dict else _member(owner, key)

    return run


def hidden(place: CompiledExpr, tool_of: CompiledExpr, tools: frozenset[str]) -> CompiledExpr:
    return lambda ctx: None if tool_of(ctx) in tools else place(ctx)


def index(owner_of: CompiledExpr, key_of: CompiledExpr) -> CompiledExpr:
    return lambda ctx: _member(owner_of(ctx), key_of(ctx))


def _member(owner: Any, key: Any) -> Any:
    if type(owner) is dict and type(key) is str:
        return owner.get(key)
    if owner is None:
        return None
    if type(owner) is Unknown:
        return owner | key if type(key) is Unknown else owner
    if type(owner) is list and KIND_OF.get(type(key)) == NUMBER:
        return owner[int(key)] if 0 <= key < len(owner) and key == int(key) else None
    return key if type(key) is Unknown else WRONG_TYPE


def rank(levels: Sequence[str], level_of: CompiledExpr, name: Namer) -> CompiledExpr:
    ranks = {level: position for position, level in enumerate(levels)}
    other = Unknown("it is not one of the levels")

    def run(ctx: EvalContext) -> Any:
        level = level_of(ctx)
        if type(level) is str and level in ranks:
            return ranks[level]
        return name(level if type(level) is Unknown else other)

    return run


def negation(operand: CompiledExpr, name: Namer) -> CompiledExpr:
    def run(ctx: EvalContext) -> Any:
        truth = operand(ctx)
        if truth is True or truth is False:
            return not truth
        return truth if type(truth) is Unknown else name(NOT_A_TRUTH)

    return run


def connective(operands: Sequence[CompiledExpr], decisive: bool, name: Namer) -> CompiledExpr:
    """`or` where `decisive` is true, and `and` where it is false."""
    neutral = not decisive

    def run(ctx: EvalContext) -> Any:
        doubts = None
        for operand in operands:
            truth = operand(ctx)
            if truth is not neutral:
                if truth is decisive:
                    return decisive
                doubts = (truth if type(truth) is Unknown else NOT_A_TRUTH) | doubts
        return neutral if doubts is None else name(doubts)

    return run


def call(op: str, arguments: Sequence[CompiledExpr], name: Namer) -> CompiledExpr:
    overloads, first, last = Overloads(op), arguments[0], arguments[-1]
    compare: Callable[[Any, Any], bool] = COMPARISONS.get(op, operator.eq)
    native = (int, str, bool) if op in ("==", "!=") else (int,) if op in COMPARISONS else ()

    def unary(ctx: EvalContext) -> Any:
        value = first(ctx)
        result = overloads[type(value),](value)
        return name(result) if type(result) is Unknown else result

    def binary(ctx: EvalContext) -> Any:
        left, right = first(ctx), last(ctx)
        if type(left) is type(right) and type(left) in native:
            return compare(left, right)
        result = overloads[type(left), type(right)](left, right)
        return name(result) if type(result) is Unknown else result

    def general(ctx: EvalContext) -> Any:
        values = [argument(ctx) for argument in arguments]
        result = overloads[tuple(map(type, values))](*values)
        return name(result) if type(result) is Unknown else result

    return {1: unary, 2: binary}.get(len(arguments), general)


def test_against(left: CompiledExpr, against: Against, name: Namer) -> CompiledExpr:
    def run(ctx: EvalContext) -> Any:
        value = left(ctx)
        truth = against[type(value)](value)
        return name(truth) if type(truth) is Unknown else truth

    return run


def test(left: CompiledExpr, prepared: CompiledExpr, name: Namer) -> CompiledExpr:
    """`prepared` gives an `Against`."""

    def run(ctx: EvalContext) -> Any:
        value = left(ctx)
        truth = prepared(ctx)[type(value)](value)
        return name(truth) if type(truth) is Unknown else truth

    return run


def preparing(op: str, right: CompiledExpr) -> CompiledExpr:
    """A right side such as `facts.project` seldom changes from one event to the next, so a short one is kept ready."""
    last = Against(op, [])

    def run(ctx: EvalContext) -> Against:
        nonlocal last
        value, kept = right(ctx), last
        items = value if type(value) is list and len(value) <= _SHORT_LIST else [value]
        for item in items:
            if type(item) is not str or len(item) > _SHORT_TEXT:
                return Against(op, value)
        if value != kept.right:
            kept = Against(op, value[:])
            if op == "in" and items is value:  # Too short to be worth an index.
                kept[str] = kept.right.__contains__
            last = kept
        return kept

    return run
