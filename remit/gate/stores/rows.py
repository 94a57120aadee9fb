"""Records as rows, and queries as SQL. A field has a column of its own only if records are searched by it."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any

from remit.gate.records.content import Content, encode
from remit.gate.records.model import APPROVAL_WAIT, Query, Record
from remit_engine import Decision, Finding, Redaction, Verdict, readable, run_scope

COLUMNS = "id, agent, time, kind, status, verdict, incident, body, event"
FIND = f"SELECT {COLUMNS} FROM remit_records WHERE id = ?"
INSERT = f"INSERT INTO remit_records ({COLUMNS}, run, tool, size) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

# A body is a JSON list: the content's and the decision's parts, then these. The order is part of the store's format.
_IN_BODY = (
    "event_id", "run_id", "tool", "plan", "epoch", "since", "basis", "scoring", "approvers", "rejected_by", "permit",
    "outcome", "receipt", "note",
)  # fmt: skip
_body_fields = attrgetter("decision.findings", "decision.needs", "decision.redactions", *_IN_BODY)
_VERDICT_OF = {"denied": "deny", "approved": "ask", "rejected": "ask", "expired": "ask"}


def searchable(text: str) -> str:
    """Text that both databases take: PostgreSQL refuses NUL, and neither takes a lone surrogate."""
    return readable(text).replace("\0", "\ufffd")


def body_of(record: Record, content: Content) -> str:
    return readable(encode((content.added, content.kept_digests, *_body_fields(record))))


def row_of(record: Record, content: Content) -> tuple[Any, ...]:
    """For `INSERT`."""
    body, event = body_of(record, content), content.event
    run = None if record.run_id is None else run_scope(record.run_id)
    columns = record.id, record.agent, record.time, record.kind, record.status, str(record.verdict), record.incident
    return *columns, body, event, run, record.tool and searchable(record.tool), len(body) + len(event)


def record_of(row: Sequence[Any]) -> Record:
    id, agent, time, kind, status, verdict, incident, body, event = row
    added, digests, findings, needs, redactions, *rest = json.loads(body)
    fields = dict(zip(_IN_BODY, rest, strict=True), time=time, kind=kind, status=status, incident=incident)
    found, places = [Finding(*each) for each in findings], [Redaction(*each) for each in redactions]
    decision = Decision(Verdict(verdict), fields["event_id"], found, needs, places)
    return Record(id, agent, decision=decision, content=Content(event, added, digests), **fields)


def marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def select(query: Query, now: int) -> tuple[str, list[Any]]:
    """The statement for the positions and sizes of a page and one row more, and its parameters."""
    conditions = list(_conditions(query, now))
    where = " AND ".join(sql for sql, *_ in conditions) or "1 = 1"
    order = "ASC" if query.oldest_first else "DESC"
    parameters = [searchable(value) if isinstance(value, str) else value for _, *some in conditions for value in some]
    sql = f"SELECT position, size FROM remit_records WHERE {where} ORDER BY position {order} LIMIT ?"
    return sql, [*parameters, query.limit + 1]


def _conditions(query: Query, now: int) -> Iterator[tuple[Any, ...]]:
    # `|| ''` keeps a database from walking all of an agent's records when a narrower index would do.
    narrow = query.run_id is not None or query.incident is not None or query.status == "pending"
    for column, values in (("agent || ''" if narrow else "agent", query.agents), ("kind", query.kinds)):
        if values is not None:
            yield (f"{column} IN ({marks(values)})" if values else "1 = 0", *values)
    verdict = query.verdict or _VERDICT_OF.get(query.status or "")
    for condition, value in (
        ("run = ?", None if query.run_id is None else run_scope(query.run_id)),
        # The index holds only the rows that fit the second part, so it is used only if the statement says so.
        ("verdict = ?" if verdict == "allow" else "verdict = ? AND verdict <> 'allow'", verdict),
        ("tool = ?", query.tool),
        ("incident = ?", query.incident),
        ("time >= ?", query.since),
        ("time < ?", query.until),
        ("position > ?" if query.oldest_first else "position < ?", query.cursor),
    ):
        if value is not None:
            yield condition, value
    if query.status == "pending":
        yield "status = 'pending' AND time > ?", now - APPROVAL_WAIT
    elif query.status == "expired":
        yield "(status = 'expired' OR status = 'pending' AND time <= ?)", now - APPROVAL_WAIT
    elif query.status is not None:
        yield "status = ?", query.status
