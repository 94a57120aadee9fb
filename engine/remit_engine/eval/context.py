"""The evaluation context: one event, and the state that expressions read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from remit_engine.functions.time import Time
from remit_engine.state.cells import Cells, State, run_scope

NO_CELLS: dict[str, Any] = {}


class EvalContext:
    # There is no `__init__`, and most attributes keep these defaults, because every event pays for making one.
    sent: dict[str, Any]
    """The event's keys, as plain JSON. A key that could not be read holds an `Unknown`; `time` holds a `Time`."""

    fields: dict[str, Any]
    """The same, but with defaults filled in, and an `Unknown` for what does not fit its schema."""

    state: State = NO_CELLS
    memo: dict[object, Any] | None = None  # Only what depends on the event alone, so it outlives a change of state.
    variables: Any = None  # Once a loop has begun, the item of each loop by its depth.
    steps_left: int
    deciding_item: Any = None  # The command, or its file, that last settled an `any` or an `all`.
    masked: EvalContext | None = None  # The event with what `redact` names masked, if it names anything.
    undated: frozenset[str] = frozenset()  # The lasting names that were read, and have writes which await a time.

    @property
    def event_id(self) -> str | None:
        event_id = self.sent.get("event_id")
        return event_id if type(event_id) is str else None

    @property
    def now_ns(self) -> int | None:
        """`None` if the event has no time that could be read."""
        time = self.fields.get("time")
        return time.ns if type(time) is Time else None

    @property
    def scope(self) -> str:
        """The name of the run's scope."""
        return run_scope(self.fields["run_id"])

    def run_cells(self) -> Cells:
        found = self.state.get(run_scope(self.fields["run_id"]))
        return NO_CELLS if found is None else found

    def cells(self, scope: str) -> Cells:
        found = self.state.get(scope)
        return NO_CELLS if found is None else found


CompiledExpr: TypeAlias = Callable[[EvalContext], Any]
"""An expression, ready to be evaluated."""
