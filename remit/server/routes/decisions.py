"""The routes by which people oversee decisions. A member reaches only those of their own agents."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from remit.gate.approvals.answering import why_not_counted
from remit.gate.approvals.provenance import provenance, short_arguments
from remit.gate.errors import REASONS, Forbidden, Invalid, NotFound, Reason
from remit.gate.records.model import Record
from remit.gate.records.query import DEFAULT_PAGE, Query
from remit.gate.records.status import Status
from remit.gate.stores.sql import listing
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts.access import Caller
from remit.server.accounts.roles import OWNERS, PEOPLE, Role
from remit.server.agents.agent_gate import approver_for
from remit.server.agents.model import names_of, stored_agent
from remit.server.http import shapes
from remit.server.http.gists import gist_of
from remit.server.http.routing import Call, Routes
from remit_engine import read_instant

routes = Routes()
_APPROVER = (Role.APPROVER,)


@routes.add("GET /platform/decisions", PEOPLE, query=shapes.FILTERS, gives=shapes.RECORDS)
def list_decisions(call: Call) -> dict[str, Any]:
    """List decisions, newest first, a page at a time."""
    filters = call.query(shapes.FILTERS)
    query = Query(
        agents=call.agents.within_sight(call.caller, filters.get("agent")),
        kinds=[filters["kind"]] if "kind" in filters else None,
        since=_instant(filters, "since"),
        until=_instant(filters, "until"),
        oldest_first=filters.get("order") == "oldest",
        limit=filters.get("limit", DEFAULT_PAGE),
        **{
            name: filters.get(name)
            for name in ("run_id", "status", "verdict", "tool", "incident", "rule", "warn", "search", "cursor")
        },
    )
    page = call.agents.store.page(query)
    answer = {"decisions": _shown(call, page.records, brief=filters.get("brief", False)), "next": page.next}
    if query.status != Status.PENDING or query.run_id is not None or query.search is not None:
        return answer
    with call.agents.store.read() as tx:
        return {**answer, "total": sum(count for (count,) in listing.count(tx, query))}


@routes.add("GET /platform/decisions/{id}", PEOPLE, gives=shapes.RECORD)
def get_decision(call: Call) -> dict[str, Any]:
    """Read a decision, with its masked event."""
    record = call.agents.record(call.id, call.caller)
    seen = []
    if record.status is Status.PENDING:
        with suppress(NotFound):  # It is the record of a gate in a host, whose rules the server does not have.
            seen = call.agents.gate(record.agent, call.caller).provenance(record.id)
    return {**_shown(call, [record])[0], "origins": [{"name": value, "seen": where} for value, where in seen]}


@routes.add("GET /platform/decisions/{id}/origins", PEOPLE, gives=shapes.ORIGINS)
def get_origins(call: Call) -> dict[str, Any]:
    """Tell where earlier in its run each of a call's short arguments was seen, whether or not a rule doubts it."""
    record = call.agents.record(call.id, call.caller)
    seen = provenance(call.agents.store, record, short_arguments(record))
    return {"origins": [{"name": value, "seen": where} for value, where in seen]}


@routes.add("GET /platform/decisions/{id}/evidence", PEOPLE, gives=shapes.EVIDENCE)
def get_evidence(call: Call) -> dict[str, Any]:
    """Read a decision, with a checksum."""
    return call.agents.record(call.id, call.caller).evidence()


@routes.add(
    "PATCH /platform/decisions/{id}/incident", (*OWNERS, Role.APPROVER), takes=shapes.INCIDENT, gives=shapes.RECORD
)
def set_incident(call: Call) -> dict[str, Any]:
    """Add a note on what was made of a decision, and perhaps change its incident's status.

    It changes no authority: a denied call stays denied.
    """
    return _shown(call, [call.agents.gate_of_record(call.id, call.caller).set_incident(call.id, **call.body)])[0]


@routes.add("POST /platform/decisions/{id}/approve", _APPROVER, takes=shapes.APPROVAL, gives=shapes.RECORD)
def approve(call: Call) -> dict[str, Any]:
    """Approve a waiting event.

    It is decided again at the present time, so its status may also be `denied`, or `pending`: with new findings,
    or until the other people that a rule names have approved.
    """
    gate = call.agents.gate_of_record(call.id, call.caller)
    return _shown(call, [gate.approve(call.id, call.caller.id, **call.body)])[0]


@routes.add("POST /platform/decisions/{id}/reject", _APPROVER, takes=shapes.REJECTION, gives=shapes.RECORD)
def reject(call: Call) -> dict[str, Any]:
    """Reject a waiting event."""
    gate = call.agents.gate_of_record(call.id, call.caller)
    return _shown(call, [gate.reject(call.id, call.caller.id, note=call.body.get("note", ""))])[0]


def _shown(call: Call, records: list[Record], *, brief: bool = False) -> list[dict[str, Any]]:
    with call.agents.store.read() as tx:
        names = names_of(tx, {id for record in records for id in _ids_in(record)})
        shown = [
            {
                **record.details(),
                "names": {id: names[id] for id in _ids_in(record)},
                **_standing(tx, call.caller, record),
            }
            for record in records
        ]
    for details in shown:
        details["gist"] = gist_of(details.pop("event") if brief else details["event"])
    return shown


def _standing(tx: SqlTransaction, caller: Caller, record: Record) -> dict[str, str | None]:
    """What the caller can do about a waiting event."""
    if record.status is not Status.PENDING:
        return {}
    if (agent := stored_agent(tx, record.agent)) is None:
        return dict.fromkeys(("cannot_answer", "cannot_approve"), "it waits in another program, not on this server")
    try:
        approver = approver_for(tx, agent, caller.id)
    except Forbidden as error:
        return dict.fromkeys(("cannot_answer", "cannot_approve"), str(error))
    why = REASONS[Reason.PAUSED] if agent.paused else why_not_counted(tx, record, approver)
    return {"cannot_answer": None, "cannot_approve": why}


def _ids_in(record: Record) -> list[str]:
    ids = (record.agent, *(each.by for each in record.answers), *(each.by for each in record.incident_notes))
    return [id for id in ids if isinstance(id, str)]


def _instant(filters: dict[str, Any], name: str) -> int | None:
    if name not in filters:
        return None
    nanoseconds = read_instant(filters[name])
    if nanoseconds is None:
        raise Invalid(f"`{name}` must be RFC 3339 with an offset, such as 2027-01-02T10:00:00Z")
    return nanoseconds // 1000
