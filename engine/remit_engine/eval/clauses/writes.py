"""The clauses that change what a run remembers: `mark`, `unmark` and `remember`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.eval.loops import MAX_STEPS
from remit_engine.state import marks, remembered
from remit_engine.state.cells import Draft


class Writer(NamedTuple):
    action: str
    name: str
    when: CompiledExpr | None
    key: CompiledExpr | None
    value: CompiledExpr | None


Write: TypeAlias = tuple[str, str, Any, Any, Any]
"""A writer's action and name, and then its condition, key and value, worked out against the state before the event."""


def plan_writes(writers: Sequence[Writer], ctx: EvalContext) -> list[Write]:
    writes = []
    for action, name, when, key, value in writers:
        ctx.steps_left = MAX_STEPS
        truth = True if when is None else when(ctx)
        if truth is not False:
            writes.append((action, name, truth, key and key(ctx), value and value(ctx)))
    return writes


def parts_of(writes: Sequence[Write]) -> Iterator[Any]:
    for _, _, truth, key, value in writes:
        yield from (truth, key, *(value if type(value) is list else [value]))


def make_writes(writes: Sequence[Write], draft: Draft) -> None:
    """The writes come with every `unmark` before any `mark`."""
    notes: dict[str, list[remembered.Note]] = {}
    for action, name, truth, key, value in writes:
        if action == "remember":
            notes.setdefault(name, []).append((key, value, truth is True))
        elif type(value) is not list or value:
            values = value if value is None or type(value) is list else [value]
            (marks.mark if action == "mark" else marks.unmark)(draft, name, values, sure=truth is True)
    for name in notes:
        remembered.remember(draft, name, notes[name])
