"""What the routes take and give, as JSON Schema. Requests are checked against these, and OpenAPI publishes them."""

from __future__ import annotations

from typing import Any

from remit.gate.records.query import DEFAULT_PAGE, MAX_PAGE
from remit.gate.records.status import REPORTED_OUTCOMES, Incident, Outcome, Status
from remit.gate.settings import MAX_NAME_CHARACTERS, GateMode
from remit.server.accounts.access import AGENT_KEYS, ROLES
from remit_engine import KINDS

Shape = dict[str, Any]

MAX_PURPOSE_CHARACTERS = 2_000
MAX_SOURCE_FILES = 100


def _given(title: str, required: Shape, **optional: Shape) -> Shape:
    """An answer. Later releases may add keys to it."""
    return {"title": title, "type": "object", "properties": required | optional, "required": list(required)}


def _taken(title: str, required: Shape, **optional: Shape) -> Shape:
    """A request. It is closed, or a misspelt `trusted_runs` would go unnoticed."""
    return {**_given(title, required, **optional), "additionalProperties": False}


def _list(items: Shape) -> Shape:
    return {"type": "array", "items": items}


def _choice(*values: str | None) -> Shape:
    return {"enum": [value and str(value) for value in values]}


TEXT: Shape = {"type": "string"}
_MAYBE_TEXT = {"type": ["string", "null"]}
_NAME = {**TEXT, "minLength": 1, "maxLength": MAX_NAME_CHARACTERS}
_LABEL = {**TEXT, "maxLength": MAX_NAME_CHARACTERS}
_TIME = {**TEXT, "format": "date-time"}
_TRUTH = {"type": "boolean"}
_COUNT = {"type": "integer", "minimum": 0, "maximum": 2**53}
_OBJECT = {"type": "object"}
_MAYBE_OBJECT = {"type": ["object", "null"]}
_VERDICT = _choice("allow", "ask", "deny")

PROBLEM = _given("Problem", {"error": {**TEXT, "description": "A stable code."}, "message": TEXT})
DONE = _given("Done", {"ok": _TRUTH})
TOKEN = _given("Token", {"token": {**TEXT, "description": "It is shown only this once."}})

# Events and decisions

EVENT = _given(
    "Event",
    {"event_id": _NAME},
    run_id={"description": "A string."},
    kind={"description": f"One of {', '.join(KINDS)}."},
) | {
    "description": "An event of the Remit language. One that is malformed is not refused, but denied and recorded.",
    "examples": [{"event_id": "e1", "run_id": "r1", "kind": "tool_call", "tool": "order.get", "arguments": {}}],
}
TRIAL_EVENT: Shape = {**_OBJECT, "description": "An event. It needs no `event_id`."}

_FINDING = _given(
    "Finding",
    {"rule": TEXT, "action": _choice("deny", "ask", "warn"), "at": _MAYBE_TEXT, "message": TEXT},
    unknown=TEXT,
    place=TEXT,
)
_ANSWER = {"event_id": _MAYBE_TEXT, "verdict": _VERDICT, "needs": _list(TEXT), "findings": _list(_FINDING)}
_REDACTIONS = _list(_given("Redaction", {"path": TEXT}, start=_COUNT, end=_COUNT))
_DECISION = {"id": TEXT, "status": _choice(*Status), **_ANSWER}
_OUTCOME = _choice(*Outcome, None)

ANSWER = _given("Answer", _ANSWER, redactions=_REDACTIONS)
DECISION = _given("Decision", _DECISION, redactions=_REDACTIONS, outcome=_OUTCOME)
RECORD = _given(
    "Record",
    {
        **_DECISION,
        **dict.fromkeys(("agent", "plan"), TEXT),
        **dict.fromkeys(("run_id", "kind", "tool", "rejected_by"), _MAYBE_TEXT),
        **dict.fromkeys(("time", "since"), _TIME),
        **dict.fromkeys(("receipt", "note"), _MAYBE_OBJECT),
        "round": _COUNT,
        "approvers": _list(TEXT),
        "outcome": _OUTCOME,
        "incident": _choice(*Incident, None),
        "scoring": _list(_OBJECT),
    },
    redactions=_REDACTIONS,
    event={**_OBJECT, "description": "The event, with its secrets masked."},
    names={**_OBJECT, "description": "The name of each agent and person that the record gives by id."},
)
RECORDS = _given("Records", {"decisions": _list(RECORD), "next": {"type": ["integer", "null"]}})
EVIDENCE = _given(
    "Evidence",
    {
        "record": RECORD,
        "checksum": {**TEXT, "description": "The SHA-256 of `record` as JSON: keys sorted, no spaces, ASCII only."},
    },
)
FILTERS: dict[str, Shape] = {
    **dict.fromkeys(("agent", "run_id", "tool"), TEXT),
    "status": _choice(*Status),
    "verdict": _VERDICT,
    "kind": _choice(*KINDS),
    "incident": _choice(*Incident),
    "since": {**_TIME, "description": "From this time on."},
    "until": {**_TIME, "description": "Before this time."},
    "order": {**_choice("newest", "oldest"), "default": "newest"},
    "brief": {**_TRUTH, "default": False, "description": "Leave the events out."},
    "limit": {"type": "integer", "minimum": 1, "maximum": MAX_PAGE, "default": DEFAULT_PAGE},
    "cursor": {**_COUNT, "description": "The `next` of the page before."},
}
APPROVAL = _taken(
    "Approval", {}, round={**_COUNT, "description": "The record's, when it was read. It conflicts if that has changed."}
)
INCIDENT = _taken("Incident", {"status": _choice(*Incident), "note": {**TEXT, "minLength": 1}})

# Permits

PERMIT = _given("Permit", {"permit": TEXT})
CALL = _taken("Call", dict.fromkeys(("permit", "event_id", "run_id", "tool"), TEXT), arguments=_MAYBE_OBJECT)
RECEIPT = _taken(
    "Receipt",
    {"decision_id": TEXT, "status": _choice(*REPORTED_OUTCOMES)},
    result_digest=_MAYBE_TEXT,
    summary=_MAYBE_TEXT,
)
RUN = _taken("Run", {"run_id": _NAME}, actor=_MAYBE_OBJECT, facts=_MAYBE_OBJECT)

# Adapters

RUN_ID = _taken("RunId", {"run_id": _NAME})
CALL_ID = _taken("CallId", {"run_id": _NAME, "call_id": _NAME})
PROPOSAL = _given("Proposal", {"tool": _MAYBE_TEXT, "decision": {"anyOf": [DECISION, {"type": "null"}]}})
KNOWN_PLAN = _taken("KnownPlan", {}, unless={**_MAYBE_TEXT, "description": "The digest of the plan that you have."})
RULES = _given("Rules", {"agent": TEXT, "mode": TEXT, "plan": _MAYBE_TEXT})

# Agents

_PLAN = {"type": ["object", "string"], "description": "What `remit compile` writes, as JSON or as its text."}
_SOURCES = {
    **_OBJECT,
    "additionalProperties": TEXT,
    "maxProperties": MAX_SOURCE_FILES,
    "description": "In place of `plan`: each file's text by its name, starting from `policy.remit`.",
}
_DEFAULTS = {"actor": _MAYBE_OBJECT, "facts": _MAYBE_OBJECT}
_SETTINGS = {
    "mode": _choice(*GateMode),
    "purpose": {**TEXT, "maxLength": MAX_PURPOSE_CHARACTERS},
    "model": _LABEL,
    "framework": _LABEL,
    "scoring": _TRUTH,
    "trusted_runs": _TRUTH,
    **_DEFAULTS,
}
_WARNINGS = _list(_given("Warning", {"code": TEXT, "message": TEXT}))

NEW_AGENT = _taken("NewAgent", {"name": _NAME}, plan=_PLAN, sources=_SOURCES, **_SETTINGS)
REVISION = _taken("Revision", {}, name=_NAME, plan=_PLAN, sources=_SOURCES, **_SETTINGS)
STATE = _taken("State", {"paused": _TRUTH})
AGENT = _given(
    "Agent",
    {
        **dict.fromkeys(("id", "name", "owner", "owner_name", "digest"), TEXT),
        **dict.fromkeys(("paused", "events_seen", "receipts_seen"), _TRUTH),
        "revision": _COUNT,
        "created": _TIME,
        "last_event": _MAYBE_TEXT,
        "keys": _list(_choice(*AGENT_KEYS)),
        "warnings": _WARNINGS,
        **_SETTINGS,
    },
    sources={**_MAYBE_OBJECT, "description": "Only when one agent is read. It is null if a plan was sent."},
)
AGENTS = _given("Agents", {"agents": _list(AGENT)})
DRAFT = _taken("Draft", {}, plan=_PLAN, sources=_SOURCES, event=TRIAL_EVENT, **_SETTINGS)
REVIEW = _given("Review", {"digest": TEXT, "tools": _list(TEXT), "warnings": _WARNINGS}, decision=ANSWER)

# People

_PERSON = {"id": TEXT, "name": TEXT, "role": _choice(*ROLES), "created": _TIME}
PEOPLE = _given(
    "People", {"people": _list(_given("Person", {**_PERSON, "status": _choice("active", "invited", "lapsed")}))}
)
INVITEE = _taken("Invitee", {"name": _NAME, "role": _choice(*ROLES)})
INVITATION = _given("Invitation", {**_PERSON, **TOKEN["properties"], "expires": _TIME})
WELCOME = _given("Welcome", {**_PERSON, **TOKEN["properties"]})
SESSION = _given("Session", _PERSON, csrf={**TEXT, "description": "Send it as `X-CSRF-Token` beside the cookie."})
