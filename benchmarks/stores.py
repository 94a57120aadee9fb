"""A SQLite store with very many records, made in bulk for benchmarks.

One run is really decided. Its rows are then copied under new ids and runs, so that every table and index has the size
and the scatter that it would have had. The copies' audit entries are properly chained.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from remit.gate import open_database
from remit.gate.audit import chain as audit
from remit.gate.gate import Gate
from remit.policy import Policy

EVENTS_PER_RUN = 20
ORDER = "A-1041"
"""Each copied run has another order in its place, so that the index of words has rare ones too."""

_COPIED = "agent, time, kind, tool, status, verdict, incident, facet, size, body, event"


def fill(path: Path, policy: Policy, agent: str, count: int, events: Sequence[dict[str, Any]]) -> None:
    """Add about `count` records like those of `events`, which need no `event_id` or `run_id`."""
    with open_database(path, durable=False) as store:
        gate, run = Gate(policy, store, agent=agent), os.urandom(8).hex()
        for number in range(EVENTS_PER_RUN):
            gate.decide({**events[number % len(events)], "event_id": f"{run}-{number}", "run_id": run})
        with store.write(agent) as tx:
            tx.execute("PRAGMA cache_size = -500000")
            last, scope = tx.execute("SELECT position, run FROM remit_records ORDER BY position DESC").fetchone()
            tx.execute("CREATE TEMP TABLE runs (name TEXT)")
            tx.connection.executemany(
                "INSERT INTO runs VALUES ('run:' || lower(hex(randomblob(16))))", [()] * (count // EVENTS_PER_RUN)
            )
            varied = _COPIED.replace("event", f"replace(event, '{ORDER}', 'A-' || (runs.rowid + 10000))")
            tx.execute(
                f"INSERT INTO remit_records (id, run, {_COPIED}) SELECT lower(hex(randomblob(16))), name, {varied} "
                "FROM runs CROSS JOIN (SELECT * FROM remit_records WHERE run = ? LIMIT -1)",
                (scope,),
            )
            for table, columns in (("cells", "agent, name, cell, value"), ("queues", "agent, queue, time, name")):
                tx.execute(
                    f"INSERT INTO remit_{table} SELECT {columns} "
                    f"FROM (SELECT * FROM remit_{table} WHERE scope = ? LIMIT -1) CROSS JOIN runs",
                    (scope,),
                )
            sql = "SELECT id, status, verdict FROM remit_records WHERE position > ?"
            for id, status, verdict in tx.execute(sql, (last,)):
                audit.log(tx, "host", "decide", id, f"{status} {verdict} {policy.digest}")
            while tx.index_words(5_000):
                pass
