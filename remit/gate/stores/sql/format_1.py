"""Rewrites the rows of a store of format 1, which were lists in a fixed order. The audit chains are not touched."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from remit.gate import retention
from remit.gate.approvals import holds
from remit.gate.clock import DAY
from remit.gate.stores.base import OWN
from remit.gate.stores.sql import rows
from remit.gate.stores.sql.cells import CellTable
from remit.gate.stores.sql.connection import Connection
from remit.gate.stores.sql.transaction import SqlTransaction

_BODY = (
    "added", "digests", "findings", "needs", "redactions", "event_id", "run_id", "tool", "plan", "epoch", "since",
    "basis", "scoring", "approvers", "rejected_by", "permit", "outcome", "receipt", "note",
)  # fmt: skip
_BATCH = 500


def rewrite_records(connection: Connection, now: int) -> None:
    names = dict(connection.execute("SELECT id, name FROM remit_people").fetchall())
    sql = f"SELECT position, {rows.COLUMNS} FROM remit_records WHERE position > ? ORDER BY position LIMIT ?"
    facets: dict[rows.Facet, int] = {}
    last = -1
    while batch := connection.execute(sql, (last, _BATCH)).fetchall():
        updates = []
        for last, *columns, body, event in batch:
            record = rows.record_of([*columns, json.dumps(_keyed(body, event, columns[-1], names)), event])
            if (facet := rows.facet_of(record)) not in facets:
                facets[facet] = facet.id
            updates.append((rows.body_of(record, record.content_to_store(now)), facets[facet], last))
        connection.executemany("UPDATE remit_records SET body = ?, facet = ? WHERE position = ?", updates)
    connection.executemany(rows.ADD_FACET, [(id, *facet) for facet, id in facets.items()])


def _keyed(text: str, event: str, incident: str | None, names: Mapping[str, str]) -> dict[str, Any]:
    old = dict(zip(_BODY, json.loads(text), strict=True))
    digests, basis, approvers = old["digests"], old["basis"], old["approvers"]
    meta = digests and json.loads(event).get("meta")
    answered = [*approvers, *filter(None, [old["rejected_by"]])]
    parts = {
        "read_set": basis and {"stamp": basis[0], "names": basis[1:]},
        "permit": old["permit"],
        "kept_receipt": old["receipt"],
        "digests": digests and digests[0] and {"fingerprint": digests[0], "binding": digests[1]},
        "hides_secrets": isinstance(meta, dict) and "masked" in meta,
        "score_notes": old["scoring"],
        "incident_notes": old["note"] and [{**old["note"], "status": incident}],
        "answers": [
            {"by": by, "name": names.get(by, by), "approves": round < len(approvers), "time": None, "round": round}
            for round, by in enumerate(answered)
        ],
    }
    return {
        **{name: old[name] for name in ("added", "event_id", "run_id", "tool", "plan", "epoch", "since", "outcome")},
        **{name: part for name, part in parts.items() if part},
        "round": len(approvers),
        "decision": {
            "needs": old["needs"],
            "findings": [
                dict(zip(("rule", "action", "at", "message", "unknown"), each, strict=True)) for each in old["findings"]
            ],
            "redactions": [dict(zip(("path", "start", "end"), each, strict=True)) for each in old["redactions"]],
        },
    }


def rewrite_waiting(connection: Connection, now: int) -> None:
    for (id,) in connection.execute("SELECT id FROM remit_waiting").fetchall():
        (whole,) = connection.execute("SELECT whole FROM remit_waiting WHERE id = ?", (id,)).fetchone()
        event, (binding, shown) = json.loads(whole)
        whole = json.dumps({"event": event, "binding": binding, "shown": shown})
        connection.execute("UPDATE remit_waiting SET whole = ? WHERE id = ?", (whole, id))


def rewrite_cells(connection: Connection, now: int) -> None:
    """Split each agent's one cell of holds, and note what its records show of its clock and its retention."""
    for (agent,) in connection.execute("SELECT DISTINCT agent FROM remit_facets").fetchall():
        tx = SqlTransaction(connection, CellTable(agent), now, writes=True)
        for id, (scope, _, amounts) in (tx.get(OWN).get("holds") or {}).items():
            holds.hold(tx, id, scope, amounts)
        times = "SELECT min(time), max(time) FROM remit_records WHERE agent = ?"
        oldest, newest = connection.execute(times, (agent,)).fetchone()
        seen = min(newest, now)
        tx.apply({OWN: {"holds": None, retention.CLOCK: retention.clock_cell(seen, seen, None)}})
        if seen - oldest > retention.DEFAULT_RETENTION + DAY:  # It was longer than the default, by an unknown amount.
            tx.apply({OWN: {retention.RETENTION: retention.retention_of(retention.MAX_RETENTION_DAYS)}})
        tx.end()


def index_words(connection: Connection, now: int) -> None:
    for (agent,) in connection.execute("SELECT DISTINCT agent FROM remit_facets").fetchall():
        tx = SqlTransaction(connection, CellTable(agent), now, writes=False)
        while tx.index_words(_BATCH):
            pass
