"""What the routes take and give, as JSON Schema. Requests are checked against these, and OpenAPI publishes them."""

from __future__ import annotations

from typing import Any

from remit.gate.records.query import DEFAULT_PAGE, MAX_PAGE
from remit.gate.records.status import REPORTED_OUTCOMES, Incident, Outcome, Status
from remit.gate.settings import MAX_NAME_CHARACTERS, MAX_NOTE_CHARACTERS, GateMode
from remit.server.accounts import roles
from remit.server.accounts.access import MAX_GROUPS
from remit.server.agents.model import ENTRY
from remit.server.agents.plans import MAX_SOURCE_FILES
from remit.server.agents.revisions import RevisionStatus
from remit_engine import KINDS

Shape = dict[str, Any]

MAX_PURPOSE_CHARACTERS = 2_000
DEFAULT_DAYS = 14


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
_SCALAR = {"type": ["string", "number", "boolean"]}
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

_WAIVED = _list(_given("Waived", dict.fromkeys(("rule", "at", "because"), TEXT)))
ANSWER = _given("Answer", _ANSWER, redactions=_REDACTIONS, waived=_WAIVED)
_QUORUMS = _list(_given("Quorum", {"rule": TEXT, "group": TEXT, "needed": _COUNT, "approved_by": _list(TEXT)}))
_NOTE = {**TEXT, "maxLength": MAX_NOTE_CHARACTERS, "description": "The agent is told it."}
_PERSONS_ANSWER = _given(
    "PersonsAnswer",
    {
        **dict.fromkeys(("by", "name", "note"), TEXT),
        **dict.fromkeys(("approves", "lapsed"), _TRUTH),
        "time": _MAYBE_TEXT,
        "round": _COUNT,
        "groups": _list(TEXT),
    },
)
DECISION = _given(
    "Decision",
    _DECISION,
    redactions=_REDACTIONS,
    waived=_WAIVED,
    outcome=_OUTCOME,
    quorums=_QUORUMS,
    note={**TEXT, "description": "What the approvers wrote for the agent."},
)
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
        "answers": _list(_PERSONS_ANSWER),
        "notes": _list(_given("IncidentNote", dict.fromkeys(("text", "by", "time", "status"), TEXT))),
        "outcome": _OUTCOME,
        "incident": _choice(*Incident, None),
        "scoring": _list(_OBJECT),
    },
    redactions=_REDACTIONS,
    waived=_WAIVED,
    quorums=_QUORUMS,
    cannot_answer={**_MAYBE_TEXT, "description": "While it waits: why you may neither approve nor reject it."},
    cannot_approve={**_MAYBE_TEXT, "description": "While it waits: why your approval would not count."},
    event={**_OBJECT, "description": "The event, with its secrets masked."},
    origins={**_list(_OBJECT), "description": "While it waits: where each doubtful value (`name`) was `seen`."},
    gist={**_list(_list(TEXT)), "description": "The start of its masked values, as pairs of a name and a text."},
    names={**_OBJECT, "description": "The name of each agent and person that the record gives by id."},
)
ORIGINS = _given("Origins", {"origins": _list(_given("Origin", dict.fromkeys(("name", "seen"), TEXT)))})
RECORDS = _given(
    "Records",
    {"decisions": _list(RECORD), "next": {"type": ["integer", "null"]}},
    total={**_COUNT, "description": "Only of waiting events, without `run_id` or `search`."},
)
EVIDENCE = _given(
    "Evidence",
    {
        "record": RECORD,
        "checksum": {**TEXT, "description": "The SHA-256 of `record` as JSON: keys sorted, no spaces, ASCII only."},
    },
)
FILTERS: dict[str, Shape] = {
    **dict.fromkeys(("agent", "run_id", "tool", "rule"), TEXT),
    "warn": {**_TRUTH, "description": "Whether it has a warning; with `rule`, one of that rule."},
    "search": {**TEXT, "description": "Whole words, in any case, of its tool, its ids or its masked values."},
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
    "Approval",
    {},
    round={**_COUNT, "description": "The record's, when it was read. It conflicts if that has changed."},
    note=_NOTE,
)
REJECTION = _taken("Rejection", {}, round={**_COUNT, "description": "It makes no difference."}, note=_NOTE)
INCIDENT = _taken("Incident", {"note": {**TEXT, "minLength": 1}}, status=_choice(*Incident))
SUMMARY_FILTERS: dict[str, Shape] = {
    "agent": TEXT,
    "days": {"type": "integer", "minimum": 1, "maximum": 90, "default": DEFAULT_DAYS},
}
SUMMARY = _given(
    "Summary",
    {
        "days": _list(TEXT),
        "agents": _list(
            _given(
                "DailyVerdicts", {"id": TEXT, "name": TEXT, **dict.fromkeys(("allow", "ask", "deny"), _list(_COUNT))}
            )
        ),
        "asking": _list(_given("AskingRule", {"agent": TEXT, "rule": TEXT, "asks": _COUNT})),
        **dict.fromkeys(("waiting", "open_incidents"), _COUNT),
    },
)
AUDIT_FILTERS: dict[str, Shape] = {
    "agent": TEXT,
    "after": {**_COUNT, "description": "The `number` of the last entry that you have."},
    "limit": FILTERS["limit"],
}
_AUDIT_TEXTS = dict.fromkeys(("who", "name", "action", "subject", "subject_name", "detail", "hash"), TEXT)
AUDIT = _given(
    "Audit",
    {
        "entries": _list(_given("AuditEntry", {"number": _COUNT, "time": _TIME, **_AUDIT_TEXTS})),
        "last": {**_COUNT, "description": "The `number` of the chain's latest entry."},
    },
)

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
    "description": "In place of `plan`: each file's text by its name, starting from `entry`.",
}
_RULES: Shape = {"plan": _PLAN, "sources": _SOURCES, "entry": {**_NAME, "default": ENTRY}}
_DEFAULTS = {"actor": _MAYBE_OBJECT, "facts": _MAYBE_OBJECT}
_SETTINGS = {
    "mode": _choice(*GateMode),
    "purpose": {**TEXT, "maxLength": MAX_PURPOSE_CHARACTERS},
    "model": _LABEL,
    "framework": _LABEL,
    "scoring": _TRUTH,
    "trusted_runs": _TRUTH,
    "approvers": {**_MAYBE_TEXT, "description": "The group whose approvers alone may answer for the agent."},
    **_DEFAULTS,
}
_WARNINGS = _list(_given("Warning", {"code": TEXT, "message": TEXT}))

NEW_AGENT = _taken("NewAgent", {"name": _NAME}, **_RULES, **_SETTINGS)
REVISION = _taken("Revision", {}, name=_NAME, **_RULES, **_SETTINGS)
STATE = _taken("State", {}, paused=_TRUTH, archived=_TRUTH) | {"minProperties": 1, "maxProperties": 1}
KEPT_REVISION = _given(
    "KeptRevision",
    {
        "revision": _COUNT,
        "status": _choice(*RevisionStatus),
        **dict.fromkeys(("digest", "author", "author_name", "entry"), TEXT),
        **dict.fromkeys(("created", "promoted", "promoted_by", "promoted_by_name"), _MAYBE_TEXT),
        "settings": _OBJECT,
        "warnings": _WARNINGS,
    },
    sources={**_MAYBE_OBJECT, "description": "Only when one revision is read. It is null if a plan was sent."},
)
REVISIONS = _given("Revisions", {"revisions": _list(KEPT_REVISION)})
_STATE_CHANGES = {**_list(TEXT), "description": "Which budgets, marks and remembered values start from nothing."}
CHANGE_REVIEW = _given(
    "ChangeReview",
    {
        "against": {**_COUNT, "description": "The live revision."},
        "settings": _list(_given("SettingChange", {"name": TEXT, "old": {}, "new": {}})),
        "sources": {
            "type": ["array", "null"],
            "items": _given("SourceDiff", {"file": TEXT, "diff": TEXT}),
            "description": "Unified diffs. It is null if the new rules came as a plan alone.",
        },
        "tools": {**_list(TEXT), "description": "How the catalogue changes."},
        "state": _STATE_CHANGES,
        "warnings": _WARNINGS,
        "proof": _given("Proof", {"result": TEXT, "may_loosen": _TRUTH, "text": TEXT, "changes": _list(_OBJECT)}),
        "traffic": _given(
            "Traffic",
            {**dict.fromkeys(("events", "masked", "loosened", "tightened"), _COUNT), "changes": _list(_OBJECT)},
        ),
    },
)
NEW_BASELINE = _taken(
    "NewBaseline", {"sources": {**_SOURCES, "description": "Each file's text, by its name."}}, entry=_NAME
)
BASELINE = _given(
    "Baseline",
    {
        "sources": _MAYBE_OBJECT,
        "entry": TEXT,
        "revision": _COUNT,
        **dict.fromkeys(("author", "author_name", "created"), _MAYBE_TEXT),
    },
    state_changes=_STATE_CHANGES,
)
MEMORY_FILTERS: dict[str, Shape] = {"name": TEXT}
_ENTRY = _given(
    "LastingEntry",
    {
        "name": TEXT,
        "id": {**TEXT, "description": "The digest of its key, or `*` if any key may have been written."},
        "until": _MAYBE_TEXT,
        "is_known": _TRUTH,
        "value": {"description": "What is remembered."},
    },
)
MEMORY = _given("Memory", {"entries": _list(_ENTRY), "more": _TRUTH})
CLEARING = _taken(
    "Clearing",
    {},
    name=TEXT,
    id=TEXT,
    key={"anyOf": [_SCALAR, {**_list(_SCALAR), "minItems": 2}], "description": "In place of `id`. A list is a tuple."},
    only_unknown={**_TRUTH, "description": "Keep what is known, and take the rest as never written."},
) | {"dependentRequired": {"id": ["name"], "key": ["name"]}, "maxProperties": 2, "minProperties": 1}
KEY_SEEN: dict[str, Shape] = {
    "replaces": {**TEXT, "description": "The key's `keys_issued` as you read it, or `none`. Another live key is a 412."}
}
AGENT_FILTERS: dict[str, Shape] = {
    "archived": {**_TRUTH, "default": False, "description": "List those, and no others."}
}
AGENT = _given(
    "Agent",
    {
        **dict.fromkeys(("id", "name", "owner", "owner_name", "author", "author_name", "digest"), TEXT),
        **dict.fromkeys(("paused", "archived", "events_seen", "receipts_seen"), _TRUTH),
        "revision": _COUNT,
        "created": _TIME,
        **dict.fromkeys(("revised", "last_event", "paused_by", "paused_by_name"), _MAYBE_TEXT),
        "staged": {"anyOf": [KEPT_REVISION, {"type": "null"}]},
        "keys": _list(_choice(*roles.AGENT_KEYS)),
        "keys_issued": {**_OBJECT, "additionalProperties": _TIME},
        "warnings": _WARNINGS,
        **_SETTINGS,
    },
    entry=TEXT,
    state_changes=_STATE_CHANGES,
    sources={**_MAYBE_OBJECT, "description": "Only when one agent is read. It is null if a plan was sent."},
)
AGENTS = _given("Agents", {"agents": _list(AGENT)})
DRAFT = _taken(
    "Draft",
    {},
    agent={**TEXT, "description": "The id of the agent that it would revise."},
    event=TRIAL_EVENT,
    **_RULES,
    **_SETTINGS,
)
REVIEW = _given(
    "Review",
    {"digest": TEXT, "tools": _list(TEXT), "warnings": _WARNINGS},
    diagnostics={
        "type": ["array", "null"],
        "items": _OBJECT,
        "description": "The warnings of `remit check`, for sources.",
    },
    decision=ANSWER,
    refused={**_MAYBE_TEXT, "description": "Why the agent's key may not send the event."},
)

# People

_PERSON = {"id": TEXT, "name": TEXT, "role": _choice(*roles.PEOPLE), "created": _TIME, "groups": _list(TEXT)}
_GROUPS = {**_list(_NAME), "maxItems": MAX_GROUPS}
PERSON = _given("Person", {**_PERSON, "status": _choice("active", "invited", "lapsed")})
MEMBERSHIP = _taken("Membership", {"groups": _GROUPS})
PEOPLE = _given("People", {"people": _list(PERSON)})
INVITEE = _taken("Invitee", {"name": _NAME, "role": _choice(*roles.PEOPLE)}, groups=_GROUPS)
INVITATION = _given("Invitation", {**_PERSON, **TOKEN["properties"], "expires": _TIME})
WELCOME = _given("Welcome", {**_PERSON, **TOKEN["properties"]})
SESSION = _given(
    "Session",
    {**_PERSON, "has_model": {**_TRUTH, "description": "Whether the server has a model for scores."}},
    csrf={**TEXT, "description": "Send it as `X-CSRF-Token` beside the cookie."},
)
