"""The closures for loops, and the allowance of steps that keeps nested ones from taking for ever."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from remit_engine.eval.closures import Namer
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.plan.model import Node
from remit_engine.unknown import WRONG_TYPE, Unknown, settle

MAX_STEPS = 1_000_000
"""In all the expressions of one clause."""

_TOO_MANY_STEPS = Unknown(f"it needs more than {MAX_STEPS:,} loop steps")
_EMPTY: list[Any] = []


class _OutOfSteps(Exception):
    pass


def counting_steps(run: CompiledExpr, *, alone: bool = True) -> CompiledExpr:
    """Unless the expression is alone in its clause, whatever runs the clause sets `ctx.steps_left` first."""

    def counted(ctx: EvalContext) -> Any:
        if alone:
            ctx.steps_left = MAX_STEPS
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


def idle_without(nodes: Sequence[Node], index: int) -> set[int] | None:
    """Some fields such that, if each is an empty list, the expression is false or an empty list. `None` if there are
    no such fields."""
    op, _, operands = nodes[index]
    if op == "for" or (op == "any" and nodes[operands[0]].op == "for"):
        return _empty_without(nodes, index if op == "for" else operands[0])
    if op == "and":
        return next(filter(None, (idle_without(nodes, each) for each in operands)), None)
    return _union(idle_without(nodes, each) for each in operands) if op == "or" else None


def _empty_without(nodes: Sequence[Node], index: int) -> set[int] | None:
    op, _, operands = nodes[index]
    if op == "field":
        return {index}
    if op == "for":
        return _empty_without(nodes, operands[0])
    return _union(_empty_without(nodes, each) for each in operands) if op == "+" else None


def _union(parts: Iterable[set[int] | None]) -> set[int] | None:
    whole: set[int] = set()
    for part in parts:
        if part is None:
            return None
        whole |= part
    return whole


def unless_empty(
    owner_of: CompiledExpr, fields: Sequence[str], is_list: bool, build: Callable[[], CompiledExpr]
) -> CompiledExpr:
    """Skips an expression, and the building of it, while these fields of one map are all empty lists.

    Most rules about a shell line's effects loop over lists that are empty for most lines.
    """
    general: CompiledExpr | None = None

    def run(ctx: EvalContext) -> Any:
        nonlocal general
        owner = owner_of(ctx)
        if type(owner) is dict:
            for field in fields:
                if owner.get(field) != _EMPTY:
                    break
            else:
                return [] if is_list else False
        general = general or build()
        return general(ctx)

    return run
