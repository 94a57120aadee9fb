"""Housekeeping, a little at a time, inside the transactions that decide. So no host needs a timer or a thread.

Each run and each timed counter is put in a queue once, when it starts. If it is still in use when its turn comes, it
goes to the back. So using one costs no write to the queue.

A clock that leaps ahead looks just like a long idle spell. So after a gap, deletion goes by the time before it, until
the clock has run on for a day from its new reading.
"""

from __future__ import annotations

from remit.gate import runs
from remit.gate.approvals import holds, waiting
from remit.gate.audit import chain as audit
from remit.gate.clock import DAY, HOUR, MINUTE
from remit.gate.errors import Invalid
from remit.gate.records.model import APPROVAL_WAIT, PERMIT_LIFE, PERMIT_WINDOW
from remit.gate.stores.base import MASKED, OWN, Transaction
from remit_engine import COUNTER, MEMORY_CELLS, ORIGIN_CELLS, RUN, Cells, Changes, expires_at

DEFAULT_RETENTION = 90 * DAY
MAX_RETENTION_DAYS = 36_500
SWEEP_INTERVAL = MINUTE
SWEEP_BATCH = 200

RETENTION = "retention"
"""A cell: how long the agent's records are kept, if a gate was ever told."""

CLOCK = "clock"
"""A cell: the `trusted` time, the time last `seen`, and when a `gap` that is not yet confirmed ended."""

_LONGEST_STEP = HOUR  # A longer one is a gap.
_CONFIRMED_AFTER = DAY
_UNLIKELY_GAP = 7 * DAY

_USED = "gate:used"
"""A cell of a run: a time that its last event is not after. It is set an hour ahead, to spare most events the write."""


def retention_of(days: float | None) -> int | None:
    if days is None:
        return None
    if not 1 <= days <= MAX_RETENTION_DAYS:
        raise Invalid(f"records are kept for 1 to {MAX_RETENTION_DAYS:,} days; an approval may wait for one day")
    return int(days * DAY)


def commit(tx: Transaction, changes: Changes) -> None:
    """Make the changes, and queue each timed counter that they start."""
    for scope, cells in changes.items():
        if expires_at(tx.get(scope)) is None and (end := _runs_down(cells)) is not None:
            tx.enqueue(COUNTER, end, scope)
    tx.apply(changes)


def is_started(run: Cells) -> bool:
    return run.get(_USED) is not None


def touch(tx: Transaction, scope: str) -> None:
    """Note that a run is in use."""
    used = tx.get(scope).get(_USED)
    if used is None:
        tx.enqueue(RUN, tx.now, scope)
        if tx.get(scope).get(runs.MEMORY) is None:
            tx.apply({scope: {runs.MEMORY: runs.NO_EVENTS}})
    if used is None or used < tx.now:
        tx.apply({scope: {_USED: tx.now + HOUR}})


def sweep(tx: Transaction, retention: int | None) -> bool:
    """Do one batch of each chore. True if that was all there was to do. A `retention` is stored with the agent."""
    if retention not in (None, tx.get(OWN).get(RETENTION)):
        tx.apply({OWN: {RETENTION: retention}})
    trusted = _trusted_time(tx)
    cutoff = trusted - (tx.get(OWN).get(RETENTION) or DEFAULT_RETENTION)
    overdue = _end_waits(tx, trusted)
    # A record must outlast its wait, or its whole event would never be erased.
    records = tx.cut_records(cutoff, SWEEP_BATCH) if not tx.waiting_since(cutoff, 1) else 0
    entries = tx.entries_before(cutoff, SWEEP_BATCH)
    if entries:
        audit.cut(tx, entries[-1])
    others = _erase_digests(tx), _free_counters(tx, trusted), _expire_runs(tx, cutoff)
    return max(overdue, records, len(entries), *others) < SWEEP_BATCH


def _trusted_time(tx: Transaction) -> int:
    """The latest time that the clock is known to have really reached."""
    now, clock = tx.now, tx.get(OWN).get(CLOCK)
    trusted, gap = now, None
    if clock is not None and now > clock["trusted"] + _LONGEST_STEP:
        if clock["gap"] is None or now < clock["gap"]:
            trusted, gap = clock["trusted"], now
        elif now < clock["gap"] + _CONFIRMED_AFTER:
            trusted, gap = clock["trusted"], clock["gap"]
        elif now > clock["seen"] + _LONGEST_STEP:  # That gap is confirmed, and this is another.
            trusted, gap = clock["seen"], now
    if clock is None or gap != clock["gap"] or abs(now - clock["seen"]) >= SWEEP_INTERVAL:
        tx.apply({OWN: {CLOCK: clock_cell(trusted, now, gap)}})
    return trusted


def clock_cell(trusted: int, seen: int, gap: int | None) -> dict[str, int | None]:
    return {"trusted": trusted, "seen": seen, "gap": gap}


def _end_waits(tx: Transaction, trusted: int) -> int:
    """After an unlikely gap, a wait is kept in case the clock comes back, unless that would keep a secret."""
    ended = 0
    for record in tx.waiting_since(tx.now - APPROVAL_WAIT, SWEEP_BATCH):
        in_doubt = tx.now > trusted + _UNLIKELY_GAP and record.time > trusted - APPROVAL_WAIT
        if in_doubt and not record.content.masked().hides_secrets:
            holds.release(tx, record.id)
        else:
            waiting.settle(tx, record.at(tx.now), audit.GATE, "expire")
            ended += 1
    return ended


def _erase_digests(tx: Transaction) -> int:
    ids = tx.dequeue(MASKED, tx.now - PERMIT_WINDOW - PERMIT_LIFE, SWEEP_BATCH)
    for record in map(tx.find, ids):
        if record is not None:
            tx.update(record)  # It is stored without them, now that no permit can need them.
    return len(ids)


def _runs_down(cells: Cells) -> int | None:
    """When a timed scope holds nothing any more."""
    nanoseconds = expires_at(cells)
    return None if nanoseconds is None else min(-(-nanoseconds // 1000), 1 << 62)


def _free_counters(tx: Transaction, now: int) -> int:
    scopes = tx.dequeue(COUNTER, now, SWEEP_BATCH)
    for scope in scopes:
        if (end := _runs_down(tx.get(scope)) or 0) > now:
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
        for prefix in (*MEMORY_CELLS, ORIGIN_CELLS, runs.CELLS):
            tx.erase(scope, prefix)
        runs.lose(tx, scope)
    return len(scopes)
