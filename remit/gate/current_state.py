"""Brings the engine's state up to date before it is used: for a change of plan, and for lost reports.

Nothing is written here. The changes are made with those of the event, so a preview sees them and leaves them unmade.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from remit.gate import retention, runs
from remit.gate.stores.base import OWN, Transaction
from remit_engine import (
    Cells,
    Changes,
    Evaluator,
    Layout,
    Overlay,
    Plan,
    State,
    digest,
    doubt_missing,
    layout_for,
    merge_changes,
)

_LAYOUT = "layout"
"""A cell of the agent: the `plan` that last judged, its `aliases`, and the id of its run `memory`."""

_SIGNATURES = "layout:signatures"  # The rest of the layout, which is large and seldom read.
_RUN_MEMORY = "layout:memory:"  # With an id after it: a `Layout.run_memory`.
_FORMAT_1 = "format 1"  # The id for runs that were started by Remit 0.1, which recorded no layout.


class CurrentState(NamedTuple):
    evaluator: Evaluator  # It knows the names that the plan's counters and marks have in this state.
    state: State
    changes: Changes  # Those that `state` shows as made.


def current_state(tx: Transaction, evaluator: Evaluator, scope: str | None = None) -> CurrentState:
    """`scope` is that of the run that is about to be judged."""
    changes: Changes = {}
    own = tx.get(OWN)
    layout = own.get(_LAYOUT)
    if layout is None or layout["plan"] != evaluator.plan.digest:
        changes[OWN] = _take_over(own, evaluator.plan)
        layout = changes[OWN][_LAYOUT]
    evaluator = evaluator.with_aliases(layout["aliases"])
    if scope is not None and (noted := (run := tx.get(scope)).get(runs.MEMORY)) != layout["memory"]:
        changes[scope] = {runs.MEMORY: layout["memory"]}
        if noted != runs.NO_EVENTS and retention.is_started(run):
            cells = (_RUN_MEMORY + (noted or _FORMAT_1), _RUN_MEMORY + layout["memory"])
            before, after = (changes.get(OWN, {}).get(cell) or own.get(cell) or () for cell in cells)
            changes[scope] |= doubt_missing(run, before, after)
    if evaluator.slots.lasting and (lost_at := tx.get(runs.LOST_REPORTS).get(runs.LATEST)) is not None:
        doubts = evaluator.lose_report(tx, lost_at * 1_000)
        changes = merge_changes(changes, doubts | {runs.LOST_REPORTS: {runs.LATEST: None}})
    return CurrentState(evaluator, Overlay(tx, changes) if changes else tx, changes)


def _take_over(own: Cells, plan: Plan) -> dict[str, Any]:
    before = own.get(_LAYOUT)
    layout = layout_for(plan, before and Layout(before["plan"], before["aliases"], own.get(_SIGNATURES)))
    memory = layout.run_memory()
    id = digest(" ".join(memory))
    cells = {
        _LAYOUT: {"plan": plan.digest, "aliases": layout.aliases, "memory": id},
        _SIGNATURES: layout.signatures,
        _RUN_MEMORY + id: memory,
    }
    return cells if before else cells | {_RUN_MEMORY + _FORMAT_1: layout.run_memory(with_origins=False)}
