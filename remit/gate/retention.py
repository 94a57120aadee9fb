"""Housekeeping, a little at a time, inside the transactions that decide. So no host needs a timer or a thread.

Each run and each timed counter is put in a queue once, when it starts. If it is still in use when its turn comes, it
goes to the back. So using one costs no write to the queue.
"""

from __future__ import annotations

from remit.gate import approvals as waiting
from remit.gate import runs
from remit.gate.audit import chain as audit
from remit.gate.clock import DAY, HOUR, MINUTE
from remit.gate.errors import Invalid
from remit.gate.records.content import FORGOTTEN
from remit.gate.records.model import APPROVAL_WAIT
from remit.gate.stores.base import MASKED, Transaction
from remit_engine import COUNTER, MEMORY_CELLS, RUN, TALLY, Changes

RETENTION_DAYS = 90
MAX_RETENTION_DAYS = 36_500
SWEEP_INTERVAL = MINUTE
SWEEP_BATCH = 200

DIGEST_LIFE = 2 * DAY
"""Of a masked event's digests, against which a short secret could be guessed. It outlasts every wait and permit."""

_USED = "gate:used"
"""A cell of a run: a time that its last event is not after. It is set an hour ahead, to spare most events the write."""


def retention_of(days: float) -> int:
    if not 1 <= days <= MAX_RETENTION_DAYS:
        raise Invalid(f"records are kept for 1 to {MAX_RETENTION_DAYS:,} days; an approval may wait for one day")
    return int(days * DAY)


def commit(tx: Transaction, changes: Changes) -> None:
    """Make the changes, and queue each timed counter that they start."""
    for scope, cells in changes.items():
        if scope.startswith(COUNTER) and tx.get(scope).get(TALLY) is None:
            tx.enqueue(COUNTER, _runs_down(cells[TALLY]), scope)
    tx.apply(changes)


def touch(tx: Transaction, scope: str) -> None:
    """Note that a run is in use."""
    used = tx.get(scope).get(_USED)
    if used is None:
        tx.enqueue(RUN, tx.now, scope)
    if used is None or used < tx.now:
        tx.apply({scope: {_USED: tx.now + HOUR}})


def sweep(tx: Transaction, retention: int) -> bool:
    """Do one batch of each chore. True if that was all there was to do."""
    cutoff = tx.now - retention
    overdue = tx.waiting_since(tx.now - APPROVAL_WAIT, SWEEP_BATCH)
    for record in overdue:
        waiting.settle(tx, record.at(tx.now), audit.GATE, "expire")
    # A record must outlast its wait, or its whole event would never be erased.
    records = tx.cut_records(cutoff, SWEEP_BATCH) if len(overdue) < SWEEP_BATCH else 0
    entries = tx.entries_before(cutoff, SWEEP_BATCH)
    if entries:
        audit.cut(tx, entries[-1])
    others = _forget_digests(tx), _free_counters(tx), _expire_runs(tx, cutoff)
    return max(len(overdue), records, len(entries), *others) < SWEEP_BATCH


def _forget_digests(tx: Transaction) -> int:
    ids = tx.dequeue(MASKED, tx.now - DIGEST_LIFE, SWEEP_BATCH)
    for id in ids:
        # Under a short retention, the id may by now be that of a newer event.
        if (record := tx.find(id)) is not None and record.time <= tx.now - DIGEST_LIFE:
            tx.update(record._replace(content=record.content.settled()._replace(kept_digests=FORGOTTEN)))
    return len(ids)


def _runs_down(tally: tuple[int, ...]) -> int:
    return min(-(-int(tally[0]) // 1000), 1 << 62)


def _free_counters(tx: Transaction) -> int:
    scopes = tx.dequeue(COUNTER, tx.now, SWEEP_BATCH)
    for scope in scopes:
        if (end := _runs_down(tx.get(scope).get(TALLY))) > tx.now:
            tx.enqueue(COUNTER, end, scope)
        else:
            tx.erase(scope, "")
    return len(scopes)


def _expire_runs(tx: Transaction, cutoff: int) -> int:
    scopes = tx.dequeue(RUN, cutoff, SWEEP_BATCH)
    for scope in scopes:
        if (used := tx.get(scope).get(_USED)) > cutoff:
            tx.enqueue(RUN, used, scope)
            continue
        # The run's counters stay, so that waking an old run does not refill its budgets.
        for prefix in (*MEMORY_CELLS, runs.CELLS):
            tx.erase(scope, prefix)
        runs.lose(tx, scope)
    return len(scopes)
