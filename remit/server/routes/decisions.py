"""The routes by which people oversee decisions. A member reaches only those of their own agents."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from remit.gate.errors import Invalid
from remit.gate.records.model import Record
from remit.gate.records.query import DEFAULT_PAGE, Query
from remit.server.accounts.access import ROLES
from remit.server.http import shapes
from remit.server.http.routing import Call, Routes
from remit_engine import Checker, EventError, Schema, parse_event, read_instant

routes = Routes()
_APPROVER = ("approver",)
_FILTERS = Checker(Schema({"properties": shapes.FILTERS}, None))


@routes.add("GET /platform/decisions", ROLES, query=shapes.FILTERS, gives=shapes.RECORDS)
def list_decisions(call: Call) -> dict[str, Any]:
    """List decisions, newest first, a page at a time."""
    filters = _filters(call)
    query = Query(
        agents=call.agents.within_sight(call.caller, filters.get("agent")),
        kinds=[filters["kind"]] if "kind" in filters else None,
        since=_instant(filters, "since"),
        until=_instant(filters, "until"),
        oldest_first=filters.get("order") == "oldest",
        limit=filters.get("limit", DEFAULT_PAGE),
        **{name: filters.get(name) for name in ("run_id", "status", "verdict", "tool", "incident", "cursor")},
    )
    page = call.agents.store.page(query)
    return {"decisions": _shown(call, page.records, brief=filters.get("brief", False)), "next": page.next}


@routes.add("GET /platform/decisions/{id}", ROLES, gives=shapes.RECORD)
def get_decision(call: Call) -> dict[str, Any]:
    """Read a decision, with its masked event."""
    return _shown(call, [call.agents.record(call.id, call.caller)])[0]


@routes.add("GET /platform/decisions/{id}/evidence", ROLES, gives=shapes.EVIDENCE)
def get_evidence(call: Call) -> dict[str, Any]:
    """Read a decision, with a checksum."""
    return call.agents.record(call.id, call.caller).evidence()


@routes.add("PATCH /platform/decisions/{id}/incident", ROLES, takes=shapes.INCIDENT, gives=shapes.RECORD)
def set_incident(call: Call) -> dict[str, Any]:
    """Note what was made of a decision.

    It changes no authority: a denied call stays denied.
    """
    return _shown(call, [call.agents.gate_of_record(call.id, call.caller).set_incident(call.id, **call.body)])[0]


@routes.add("POST /platform/decisions/{id}/approve", _APPROVER, takes=shapes.APPROVAL, gives=shapes.RECORD)
def approve(call: Call) -> dict[str, Any]:
    """Approve a waiting event.

    It is decided again at the present time, so its status may also be `denied`, or `pending` with new findings.
    """
    gate = call.agents.gate_of_record(call.id, call.caller)
    return _shown(call, [gate.approve(call.id, call.caller.id, round=call.body.get("round"))])[0]


@routes.add("POST /platform/decisions/{id}/reject", _APPROVER, gives=shapes.RECORD)
def reject(call: Call) -> dict[str, Any]:
    """Reject a waiting event."""
    return _shown(call, [call.agents.gate_of_record(call.id, call.caller).reject(call.id, call.caller.id)])[0]


def _shown(call: Call, records: list[Record], *, brief: bool = False) -> list[dict[str, Any]]:
    names = call.agents.names({id for record in records for id in _ids_in(record)})
    shown = [{**record.details(), "names": {id: names[id] for id in _ids_in(record)}} for record in records]
    if brief:
        for details in shown:
            del details["event"]
    return shown


def _ids_in(record: Record) -> list[str]:
    ids = (record.agent, *(each.by for each in record.answers), *(each.by for each in record.incident_notes))
    return [id for id in ids if isinstance(id, str)]


def _filters(call: Call) -> dict[str, Any]:
    """A filter that is not understood is refused, since ignoring it would list more than was asked for."""
    filters: dict[str, Any] = {}
    for name, text in call.request.query_params.multi_items():
        if name not in shapes.FILTERS or name in filters:
            raise Invalid(f"the filters are {', '.join(shapes.FILTERS)}, each given once")
        filters[name] = text
        if shapes.FILTERS[name].get("type") in ("integer", "boolean"):
            with suppress(EventError):
                value = parse_event(text)
                filters[name] = value if isinstance(value, int) else text
    if not _FILTERS.fits(filters):
        raise Invalid(_FILTERS.complaint(filters))
    return filters


def _instant(filters: dict[str, Any], name: str) -> int | None:
    if name not in filters:
        return None
    nanoseconds = read_instant(filters[name])
    if nanoseconds is None:
        raise Invalid(f"`{name}` must be RFC 3339 with an offset, such as 2027-01-02T10:00:00Z")
    return nanoseconds // 1000
