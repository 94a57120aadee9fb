"""The clauses that write to memory: `mark`, `unmark` and `remember`, for a run or for a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.eval.loops import MAX_STEPS
from remit_engine.events.model import UNREADABLE
from remit_engine.functions.equality import Tuple, identify
from remit_engine.functions.time import SECOND
from remit_engine.plan.model import Action, Mark, Remember
from remit_engine.state import marks, remembered
from remit_engine.state.cells import Changes, Draft
from remit_engine.state.lasting.editing import Put, TableEditor
from remit_engine.state.lasting.table import PLAIN
from remit_engine.state.slots import Slots


class Writer(NamedTuple):
    clause: Mark | Remember
    name: str  # As it is stored.
    lasts: bool
    when: CompiledExpr | None = None
    key: CompiledExpr | None = None
    value: CompiledExpr | None = None


class Write(NamedTuple):
    """A writer's condition, key and value, worked out against the state before the event."""

    writer: Writer
    truth: Any
    key: Any
    value: Any

    def values(self) -> list[Any] | None:
        """Of a mark; `None` for a plain one."""
        return self.value if self.value is None or type(self.value) is list else [self.value]

    def pairs(self) -> Iterable[tuple[Any, Any]]:
        """Of a `remember`: each key with its value."""
        if not (isinstance(self.writer.clause, Remember) and self.writer.clause.each and type(self.key) is list):
            return [(self.key, self.value)]
        values = self.value if type(self.value) is list else [self.value] * len(self.key)
        return zip(self.key, values, strict=True)


def writer_of(clause: Mark | Remember, slots: Slots, *parts: CompiledExpr | None) -> Writer:
    slot = slots.written_by(clause)
    return Writer(clause, slots.stored(slot), slot.lasts, *parts)


def plan_writes(writers: Sequence[Writer], ctx: EvalContext) -> list[Write]:
    writes = []
    for writer in writers:
        when, key, value = writer[3:]
        ctx.steps_left = MAX_STEPS
        truth = True if when is None else when(ctx)
        if truth is not False:
            writes.append(Write(writer, truth, key and key(ctx), value and value(ctx)))
    return writes


def unknown_write(writer: Writer) -> Write:
    """What the writer might have done with an event that cannot be read."""
    return Write(writer, UNREADABLE, UNREADABLE, None if writer.clause.value is None else UNREADABLE)


def parts_of(writes: Sequence[Write]) -> Iterator[Any]:
    """Each value that the writes depend on, with lists and tuples taken apart."""
    waiting = [part for write in writes for part in write[1:]]
    while waiting:
        part = waiting.pop()
        if type(part) is list:
            waiting += part
        elif type(part) is Tuple:
            waiting += part.items
        else:
            yield part


def write_to_run(writes: Iterable[Write], draft: Draft) -> None:
    """The writes come with every `unmark` before any `mark`."""
    notes: dict[str, list[remembered.Note]] = {}
    for write in writes:
        writer, is_sure = write.writer, write.truth is True
        if writer.lasts:
            continue
        if isinstance(writer.clause, Remember):
            notes.setdefault(writer.name, []).extend((key, value, is_sure) for key, value in write.pairs())
        elif (values := write.values()) != []:
            change = marks.mark if writer.clause.action == Action.MARK else marks.unmark
            change(draft, writer.name, values, sure=is_sure)
    for name in notes:
        remembered.remember(draft, name, notes[name])


def write_lasting(writes: Iterable[Write], ctx: EvalContext) -> Changes:
    """This also dates the earlier writes that the event's clauses found without a time."""
    by_table: dict[str, list[Write]] = {scope: [] for scope in ctx.undated}
    for write in writes:
        if write.writer.lasts:
            by_table.setdefault(write.writer.name, []).append(write)
    changes: Changes = {}
    for scope, own in by_table.items():
        table = TableEditor(ctx.state, scope, ctx.now_ns)
        for write in own:
            if write.writer.clause.action == Action.UNMARK:
                _unmark(table, write)
        table.put(put for write in own for put in _puts(write))
        changes |= table.changes()
    return changes


def _unmark(table: TableEditor, write: Write) -> None:
    values, is_sure = write.values(), write.truth is True
    if values is not None:
        for value in values:
            table.unmark(identify(value), is_sure=is_sure)
    elif is_sure:
        table.clear()
    else:
        table.unmark(UNREADABLE, is_sure=False)


def _puts(write: Write) -> Iterable[Put]:
    clause, is_sure = write.writer.clause, write.truth is True
    if clause.lifetime_seconds is None:
        return ()
    lifetime_ns = clause.lifetime_seconds * SECOND
    if isinstance(clause, Remember):
        return (Put(identify(key), lifetime_ns, is_sure, remembered.encode(value)) for key, value in write.pairs())
    values = write.values()
    return (Put(key, lifetime_ns, is_sure) for key in ([PLAIN] if values is None else map(identify, values)))
