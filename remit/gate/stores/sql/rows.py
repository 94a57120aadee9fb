"""Records as rows. A row's `body` is a JSON object, so a field can be added without rewriting old rows."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from remit.gate.records.content import Content, Digests, encode
from remit.gate.records.model import Answer, IncidentNote, Permit, QuorumProgress, ReadSet, Receipt, Record, ScoreNote
from remit.gate.records.status import Incident, Outcome, Status
from remit_engine import Decision, Finding, Redaction, Verdict, Waived, digest, readable

COLUMNS = "id, agent, time, kind, status, verdict, incident, body, event"
FIND = f"SELECT {COLUMNS} FROM remit_records WHERE id = ?"
ADD_FACET = "INSERT INTO remit_facets VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"

_PLAIN = ("event_id", "run_id", "tool", "plan", "epoch", "since", "round")
_PARTS: dict[str, Callable[..., Any]] = {"read_set": ReadSet, "permit": Permit, "kept_receipt": Receipt}
_LISTS: dict[str, Callable[..., Any]] = {
    "score_notes": ScoreNote,
    "quorums": QuorumProgress,
    "answers": Answer,
    "incident_notes": IncidentNote,
}


class Facet(NamedTuple):
    """All that lists are filtered by, but for the run and the time. Many records share one, and it is stored once."""

    agent: str
    kind: str | None
    tool: str | None
    status: str
    verdict: str
    incident: str | None
    rules: str  # Those of its findings, each between spaces.
    warned: str  # Those of its warnings, likewise.

    @property
    def id(self) -> int:
        return int(digest(repr(self))[:15], 16)


def facet_of(record: Record) -> Facet:
    rules = warned = ""
    if findings := record.findings:
        rules = _spaced({each.rule for each in findings})
        warned = _spaced({each.rule for each in findings if each.action == "warn"})
    tool, incident = record.tool and searchable(record.tool), record.incident and record.incident.value
    return Facet(record.agent, record.kind, tool, record.status.value, record.verdict.value, incident, rules, warned)


def _spaced(names: Collection[str]) -> str:
    return searchable(f" {' '.join(sorted(names))} ") if names else ""


def searchable(text: str) -> str:
    """Text that both databases take: PostgreSQL refuses NUL, and neither takes a lone surrogate."""
    return readable(text).replace("\0", "\ufffd")


def marks(values: Collection[object]) -> str:
    return ", ".join("?" * len(values))


def body_of(record: Record, content: Content) -> str:
    """What is empty is left out."""
    body = {name: getattr(record, name) for name in _PLAIN}
    body["added"] = content.added
    body |= {name: part._asdict() for name in _PARTS if (part := getattr(record, name))}
    body |= {name: [each._asdict() for each in items] for name in _LISTS if (items := getattr(record, name))}
    decision = record.decision.to_dict()
    more = {
        "decision": {name: value for name, value in decision.items() if value and name not in ("event_id", "verdict")},
        "outcome": record.outcome,
        "digests": content.kept_digests and content.kept_digests._asdict(),
        "hides_secrets": content.hides_secrets,
    }
    return readable(encode(body | {name: value for name, value in more.items() if value}))


def record_of(row: Sequence[Any]) -> Record:
    id, agent, time, kind, status, verdict, incident, text, event = row
    body = json.loads(text)
    digests, outcome = body.get("digests"), body.get("outcome")
    parts: dict[str, Any] = {name: body[name] for name in _PLAIN}
    parts |= {name: _part_of(part, body[name]) for name, part in _PARTS.items() if name in body}
    parts |= {name: tuple(_part_of(part, each) for each in body[name]) for name, part in _LISTS.items() if name in body}
    return Record(
        id=id,
        agent=agent,
        time=time,
        kind=kind,
        status=Status(status),
        incident=incident and Incident(incident),
        outcome=outcome and Outcome(outcome),
        decision=_decision_of(body.get("decision", {}), Verdict(verdict), body["event_id"]),
        content=Content(event, (*body["added"],), digests and Digests(**digests), body.get("hides_secrets", False)),
        **parts,
    )


def _part_of(part: Callable[..., Any], fields: Mapping[str, Any]) -> Any:
    return part(**{name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()})


def _decision_of(fields: Mapping[str, Any], verdict: Verdict, event_id: str) -> Decision:
    findings = [Finding(**each) for each in fields.get("findings", ())]
    redactions = [Redaction(**each) for each in fields.get("redactions", ())]
    waived = [Waived(**each) for each in fields.get("waived", ())]
    return Decision(verdict, event_id, findings, fields.get("needs", ()), redactions, waived=waived)
