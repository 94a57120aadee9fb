"""What the gate itself keeps in a run's scope, beside the engine's cells: enough to tell when a call has gone stale.

A report that changes a mark or a remembered value stamps it, and one that is not allowed stamps the whole run. A stamp
is the number of the agent's next audit entry, which only ever goes up. A call's read set is its own stamp and the names
that its clauses read, and it is stale once one of those, or the run, has a later stamp. For a lasting entry,
which any run may change, it holds the version that the call read.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from remit.gate.records.model import ReadSet
from remit.gate.stores.base import Transaction
from remit_engine import LASTING, LOST, Changes, is_outdated, memory_written

CELLS = "gate:"
"""How the gate's own cells start."""

VOUCHED = "gate:vouched"
"""The `actor` and `facts` that an executor gave the run, as JSON text."""

MEMORY = "gate:memory"
"""The id of the list of marks, values and origins that the run has been noting, or `NO_EVENTS`."""
NO_EVENTS = "no events"

LOST_REPORTS, LATEST = "lost reports", "latest"
"""A scope and its cell: when a report was last lost, until that has been applied to the lasting entries."""

_STAMP = "gate:stamp:"  # With no name after it, the whole run's.
_USES = "gate:uses:"


def present_use(tx: Transaction, scope: str, call_id: str) -> str:
    """The event id that stands for a model's call id. Event ids are unique for an agent, and call ids are not."""
    return f"{call_id}@{scope[-12:]}.{tx.get(scope).get(_USES + call_id) or 1}"


def next_use(tx: Transaction, scope: str, call_id: str) -> str:
    tx.apply({scope: {_USES + call_id: (tx.get(scope).get(_USES + call_id) or 1) + 1}})
    return present_use(tx, scope, call_id)


def stamp(tx: Transaction) -> int:
    return tx.head()[0] + 1


def _name_of(cell: str, any_key: bool) -> str:
    """A mark counts as one thing, whatever values it holds. Each remembered value is its own."""
    kind, name, *key = cell.split(":", 2)
    return f"{kind}:{name}" if kind == "mark" else f"{kind}:{name}:*" if key and any_key else cell


def names_in(scope: str, cells: Iterable[tuple[str, str]], *, any_key: bool = False) -> set[str]:
    """The names of those marks and remembered values, given by scope and cell, that are the run's.

    With `any_key`, no name holds the digest of a key, which might be a masked value.
    """
    return {_name_of(cell, any_key) for where, cell in cells if where == scope}


def stamp_report(tx: Transaction, scope: str, changes: Changes, *, allowed: bool) -> None:
    """Add to a report's changes what later tells which calls it made stale."""
    if not allowed:
        changes.setdefault(scope, {})[_STAMP] = stamp(tx)
    elif names := names_in(scope, written := memory_written(changes)):
        names |= names_in(scope, written, any_key=True)
        changes[scope].update(dict.fromkeys([_STAMP + name for name in names], stamp(tx)))


def invalidate_run(tx: Transaction, scope: str, cells: dict[str, Any]) -> None:
    """Change a run in a way that makes all of its calls stale."""
    tx.apply({scope: {**cells, _STAMP: stamp(tx)}})


def lose(tx: Transaction, scope: str) -> None:
    """Make the run's marks and remembered values unknown from now on."""
    invalidate_run(tx, scope, {LOST: True})


def lose_report(tx: Transaction, scope: str) -> None:
    """One of the run's reports was not recorded, so whatever it might have written is unknown, in every run."""
    lose(tx, scope)
    tx.apply({LOST_REPORTS: {LATEST: tx.now}})


def is_stale(tx: Transaction, scope: str, read_set: ReadSet) -> bool:
    cells = tx.get(scope)
    if any((cells.get(_STAMP + name) or 0) > read_set.stamp for name in ("", *read_set.names)):
        return True
    tokens = [name for name in read_set.names if name.startswith(LASTING)]
    if tokens and tx.get(LOST_REPORTS).get(LATEST) is not None:
        return True
    return any(is_outdated(token, tx, tx.now * 1_000) for token in tokens)
