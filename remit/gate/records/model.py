"""A record: one event, the decision on it, and what has become of it since.

Records are immutable. Time alone also changes a status (a wait runs out, a receipt fails to come), so whoever reads a
record from a store calls `at` before showing it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from remit.gate.clock import HOUR, MINUTE, SECOND, spell_time
from remit.gate.records.content import Content, RawContent
from remit.gate.records.status import NEXT_STATUSES, Incident, Outcome, Status
from remit_engine import Decision, Finding, Verdict

APPROVAL_WAIT = 24 * HOUR
RECEIPT_WAIT = 120 * SECOND
PERMIT_LIFE = 5 * MINUTE
PERMIT_WINDOW = 15 * MINUTE
"""How long after a call was allowed or approved it can still get a permit."""

_MAY_GO_AHEAD = (Status.ALLOWED, Status.APPROVED, Status.OBSERVED)


class ReadSet(NamedTuple):
    """What a call's decision depended on. The call is stale once a later report changes any of it."""

    stamp: int  # When it was decided, as a position in the audit chain.
    names: tuple[str, ...]  # The marks and remembered values that its clauses read.


class Permit(NamedTuple):
    digest: str
    until: int
    key: str | None  # The digest of the credential that asked for it, on a server.


class Answer(NamedTuple):
    """One person's approval or rejection."""

    by: str  # On a server, the person's id.
    name: str
    approves: bool
    time: int | None  # A store of format 1 kept no times.
    round: int
    note: str = ""
    groups: tuple[str, ...] = ()  # Those for which the approval counted.
    lapsed: bool = False  # The person lost their standing before the call was settled.

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "time": self.time and spell_time(self.time), "groups": list(self.groups)}


class QuorumProgress(NamedTuple):
    """How far an `ask N of "GROUP"` has got."""

    rule: str
    group: str
    needed: int
    approved_by: tuple[str, ...] = ()


class IncidentNote(NamedTuple):
    text: str
    by: str
    time: str  # As RFC 3339.
    status: str  # The incident's, once the note was made.


class ScoreNote(NamedTuple):
    """A score that was sought: its `value` and `reason`, or the `error` that left it missing."""

    score: str
    value: Any = None
    reason: str | None = None
    error: str | None = None


class Receipt(NamedTuple):
    status: str
    result_digest: str
    summary: str


class Record(NamedTuple):
    id: str
    agent: str
    event_id: str
    run_id: str | None  # Like `kind` and `tool`, it is `None` if the event had none that could be read.
    kind: str | None
    tool: str | None  # A call's tool, or a result's source.
    time: int
    status: Status
    decision: Decision  # An approved record keeps the `ask` that was approved.
    content: Content | RawContent
    plan: str  # The digest of the plan that decided.
    epoch: int  # The agent's, when it was decided.
    since: int  # When it got its status.
    read_set: ReadSet | None = None
    incident: Incident | None = None
    score_notes: tuple[ScoreNote, ...] = ()
    quorums: tuple[QuorumProgress, ...] = ()
    round: int = 0  # It goes up whenever the event asks anew, so findings change only when this does.
    answers: tuple[Answer, ...] = ()
    permit: Permit | None = None  # The newest.
    outcome: Outcome | None = None
    kept_receipt: Receipt | None = None
    incident_notes: tuple[IncidentNote, ...] = ()

    def __bool__(self) -> bool:
        """Whether the host may go ahead, so that `if gate.decide(event):` is safe."""
        return self.status in _MAY_GO_AHEAD

    def __repr__(self) -> str:
        return f"Record({self.to_dict()})"

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def findings(self) -> Sequence[Finding]:
        return self.decision.findings

    @property
    def event(self) -> dict[str, Any]:
        """The event as it was decided, with its secrets masked. `remit preview` can replay it."""
        event: dict[str, Any] = json.loads(self.content.masked().event)
        return event

    @property
    def approvers(self) -> list[str]:
        return [answer.by for answer in self.answers if answer.approves and not answer.lapsed]

    @property
    def rejected_by(self) -> str | None:
        return next((answer.by for answer in self.answers if not answer.approves), None)

    @property
    def note(self) -> str:
        """What those who answered wrote for the agent, a line each."""
        return "\n".join(answer.note for answer in self.answers if answer.note and not answer.lapsed)

    @property
    def scoring(self) -> list[dict[str, Any]]:
        return [without_none(note._asdict()) for note in self.score_notes]

    @property
    def receipt(self) -> dict[str, str] | None:
        return self.kept_receipt._asdict() if self.kept_receipt else None

    @property
    def was_approved(self) -> bool:
        """Whether a person said yes. Where a host asks in its own prompt, the gate only hears that the call ran."""
        went_ahead = self.status in (Status.APPROVED, Status.CONSUMED)
        return self.verdict is Verdict.ASK and went_ahead and self.rejected_by is None

    @property
    def was_rejected(self) -> bool:
        return self.status is Status.REJECTED or self.rejected_by is not None

    @property
    def was_stopped(self) -> bool:
        """Whether it is a call that was denied, or that asked in earnest and got no approval."""
        is_unanswered = self.verdict is Verdict.ASK and not self.was_approved and self.status is not Status.OBSERVED
        return self.kind == "tool_call" and (self.verdict is Verdict.DENY or is_unanswered)

    @property
    def awaits_use(self) -> bool:
        """Whether it is a call that was allowed or approved, and has not been consumed."""
        return self.kind == "tool_call" and self.status in (Status.ALLOWED, Status.APPROVED)

    def becomes(self, status: Status, now: int, **fields: Any) -> Record:
        assert status in NEXT_STATUSES[self.status]
        return self._replace(status=status, since=now, **fields)

    def at(self, now: int) -> Record:
        if self.status is Status.PENDING and now >= self.time + APPROVAL_WAIT:
            return self.becomes(Status.EXPIRED, self.time + APPROVAL_WAIT)
        if self.status is Status.CONSUMED and self.outcome is None and now >= self.since + RECEIPT_WAIT:
            return self._replace(outcome=Outcome.NO_RECEIPT)
        return self

    def content_to_store(self, now: int) -> Content:
        """A short secret can be guessed from a digest, so that is kept only while approving or consuming needs it."""
        content = self.content.masked()
        is_open = self.status is Status.PENDING or (self.awaits_use and now < self.since + PERMIT_WINDOW + PERMIT_LIFE)
        return content._replace(kept_digests=None) if content.hides_secrets and not is_open else content

    def to_dict(self) -> dict[str, Any]:
        """What the agent may see: the decision, plus `id`, `status` and any approver's `note`."""
        fields = {"id": self.id, "status": self.status.value, **self.decision.to_dict(), "event_id": self.event_id}
        if self.outcome is not None:
            fields["outcome"] = self.outcome.value
        if self.answers and self.note:
            fields["note"] = self.note
        if self.quorums:
            fields["quorums"] = [{**each._asdict(), "approved_by": list(each.approved_by)} for each in self.quorums]
        return fields

    def details(self) -> dict[str, Any]:
        """What the people who oversee the agent may see. Here `note` is the incident's latest."""
        shown = ("agent", "run_id", "kind", "tool", "plan", "round", "approvers", "rejected_by", "receipt", "scoring")
        notes = [note._asdict() for note in self.incident_notes]
        return {
            **self.to_dict(),
            **{name: getattr(self, name) for name in shown},
            "outcome": self.outcome and self.outcome.value,
            "incident": self.incident and self.incident.value,
            "time": spell_time(self.time),
            "since": spell_time(self.since),
            "answers": [answer.to_dict() for answer in self.answers],
            "notes": notes,
            "note": notes[-1] if notes else None,
            "event": self.event,
        }

    def evidence(self) -> dict[str, Any]:
        """The details, with the SHA-256 of their JSON (keys sorted, no spaces, ASCII only)."""
        details = self.details()
        text = json.dumps(details, sort_keys=True, separators=(",", ":"))
        return {"record": details, "checksum": sha256(text.encode()).hexdigest()}


def without_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
