"""The closures for loops, and the step limit that bounds nested ones."""

from __future__ import annotations

from typing import Any

from remit_engine.eval.closures import Namer
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.unknown import WRONG_TYPE, Unknown, settle

MAX_STEPS = 1_000_000
"""In all the expressions of one clause."""

_TOO_MANY_STEPS = Unknown(f"it needs more than {MAX_STEPS:,} loop steps")


class _OutOfSteps(Exception):
    pass


def counting_steps(run: CompiledExpr, *, alone: bool = True) -> CompiledExpr:
    """Unless the expression is alone in its clause, whatever runs the clause sets `ctx.steps_left` first."""

    def counted(ctx: EvalContext) -> Any:
        if alone:
            ctx.steps_left, ctx.deciding_item = MAX_STEPS, None
        if ctx.variables is None:
            ctx.variables = {}
        try:
            return run(ctx)
        except _OutOfSteps:
            return _TOO_MANY_STEPS

    return counted


def items_of(source: Any) -> list[Any] | Unknown:
    if type(source) is list or type(source) is Unknown:
        return source
    # A map has no order of its own, and the order in which an agent wrote its keys must not matter.
    return sorted(source) if type(source) is dict else WRONG_TYPE


def _spend(ctx: EvalContext, steps: int) -> None:
    ctx.steps_left -= steps
    if ctx.steps_left < 0:
        raise _OutOfSteps


def variable(depth: int, general: CompiledExpr) -> CompiledExpr:
    return lambda ctx: general(ctx) if (item := ctx.variables[depth]) is None or type(item) is Unknown else item


def listing(
    source: CompiledExpr, depth: int, element: CompiledExpr, condition: CompiledExpr | None, name: Namer
) -> CompiledExpr:
    def run(ctx: EvalContext) -> Any:
        items = items_of(source(ctx))
        if isinstance(items, Unknown):
            return name(items)
        _spend(ctx, len(items))
        variables, built, doubts = ctx.variables, [], []
        for variables[depth] in items:
            keep = True if condition is None else condition(ctx)
            if keep is True:
                built.append(element(ctx))
            elif keep is not False:
                doubts.append(keep)
        return name(doubt) if doubts and isinstance(doubt := settle(doubts, True), Unknown) else built

    return run


def quantifier(source: CompiledExpr, depth: int, element: CompiledExpr, decisive: bool, name: Namer) -> CompiledExpr:
    """`any` or `all` over a loop with no `if`, which may stop at the first item that settles it."""
    neutral = not decisive

    def run(ctx: EvalContext) -> Any:
        items = source(ctx)
        if type(items) is not list:
            items = items_of(items)
            if isinstance(items, Unknown):
                return name(items)
        if not items:
            return neutral
        _spend(ctx, len(items))
        variables, doubts = ctx.variables, []
        for variables[depth] in items:
            truth = element(ctx)
            if truth is not neutral:
                if hasattr(variables[depth], "excerpts"):
                    ctx.deciding_item = variables[depth]
                if truth is decisive:
                    return decisive
                doubts.append(truth)
        return name(doubt) if doubts and isinstance(doubt := settle(doubts, decisive), Unknown) else neutral

    return run
