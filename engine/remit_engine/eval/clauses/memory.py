"""The closures that read memory: `marked(NAME)`, `marked(NAME, value)` and `NAME[key]`."""

from __future__ import annotations

from typing import Any

from remit_engine.eval.closures import Namer
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.state import marks, remembered
from remit_engine.state.lasting.table import Table
from remit_engine.state.slots import Slot, Slots
from remit_engine.unknown import Unknown


def marked(slots: Slots, slot: Slot, value_of: CompiledExpr | None, name: Namer) -> CompiledExpr:
    stored = slots.stored(slot)

    def in_run(ctx: EvalContext) -> Any:
        cells = ctx.run_cells()
        truth = marks.holds(cells, stored, lambda: value_of(ctx)) if value_of else marks.is_marked(cells, stored)
        return name(truth) if type(truth) is Unknown else truth

    def lasting(ctx: EvalContext) -> Any:
        table = _table(ctx, stored)
        truth = table.holds(lambda: value_of(ctx)) if value_of else table.is_marked()
        return name(truth) if type(truth) is Unknown else truth

    return lasting if slot.lasts else in_run


def recalled(slots: Slots, slot: Slot, key_of: CompiledExpr) -> CompiledExpr:
    stored = slots.stored(slot)
    if slot.lasts:
        return lambda ctx: _table(ctx, stored).recall(key_of(ctx))
    return lambda ctx: remembered.recall(ctx.run_cells(), stored, key_of(ctx))


def _table(ctx: EvalContext, scope: str) -> Table:
    table = Table(ctx.state, scope, ctx.now_ns)
    if table.head.undated:
        ctx.undated |= {scope}
    return table
