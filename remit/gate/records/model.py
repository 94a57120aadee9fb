"""A record: one event, the decision on it, and what has become of it since.

A record is never changed in place. Time alone also moves it on (a wait runs out, a receipt fails to come), so whoever
reads one from a store calls `at` before showing it.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from remit.gate.clock import HOUR, SECOND, spell_time
from remit.gate.records.content import Content, RawContent
from remit.gate.runs import ReadSet
from remit_engine import Decision, Finding, Verdict

APPROVAL_WAIT = 24 * HOUR
RECEIPT_WAIT = 120 * SECOND

DEFAULT_PAGE = 100
MAX_PAGE = 200

STATUSES = ("allowed", "denied", "pending", "approved", "rejected", "expired", "consumed", "observed")
OUTCOMES = ("succeeded", "failed", "unknown")
INCIDENTS = ("open", "resolved", "false_positive")


class Record(NamedTuple):
    id: str
    agent: str
    event_id: str
    run_id: str | None  # Like `kind` and `tool`, it is `None` if the event had none that could be read.
    kind: str | None
    tool: str | None  # A call's tool, or a result's source.
    time: int
    status: str
    decision: Decision  # An approved record keeps the `ask` that was approved.
    content: Content | RawContent
    plan: str  # The digest of the plan that decided.
    epoch: int  # The agent's, when it was decided.
    since: int  # When it got its status.
    basis: ReadSet | None = None
    incident: str | None = None  # Every denial opens one.
    scoring: Sequence[Mapping[str, Any]] = ()  # For each score that was sought: `value` and `reason`, or `error`.
    approvers: Sequence[str] = ()  # More than one if it asked anew.
    rejected_by: str | None = None
    permit: Mapping[str, Any] | None = None  # The newest one's `digest`, `until` and `key`.
    outcome: str | None = None  # One of `OUTCOMES`, or "outcome_unknown".
    receipt: Mapping[str, Any] | None = None
    note: Mapping[str, Any] | None = None  # The latest on the incident: `text`, `by` and `time`.

    def __bool__(self) -> bool:
        """Whether the host may go ahead, so that `if gate.decide(event):` is safe."""
        return self.status in ("allowed", "approved", "observed")

    def __repr__(self) -> str:
        return f"Record({self.to_dict()})"

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict

    @property
    def findings(self) -> Sequence[Finding]:
        return self.decision.findings

    @property
    def round(self) -> int:
        """How many times it has been approved so far. Its findings can change only when this does."""
        return len(self.approvers)

    @property
    def event(self) -> dict[str, Any]:
        """The event as it was decided, with its secrets masked. `remit preview` can replay it."""
        event: dict[str, Any] = json.loads(self.content.settled().event)
        return event

    def at(self, now: int) -> Record:
        if self.status == "pending" and now >= self.time + APPROVAL_WAIT:
            return self._replace(status="expired", since=self.time + APPROVAL_WAIT)
        if self.status == "consumed" and self.outcome is None and now >= self.since + RECEIPT_WAIT:
            return self._replace(outcome="outcome_unknown")
        return self

    def to_dict(self) -> dict[str, Any]:
        """What the agent may see: the decision, plus `id` and `status`."""
        fields = {"id": self.id, "status": self.status, **self.decision.to_dict(), "event_id": self.event_id}
        return fields if self.outcome is None else {**fields, "outcome": self.outcome}

    def details(self) -> dict[str, Any]:
        """What the people who oversee the agent may see."""
        shown = ("agent", "run_id", "kind", "tool", "plan", "round", "rejected_by", "outcome", "receipt", "incident")
        return {
            **self.to_dict(),
            **{name: getattr(self, name) for name in shown},
            "time": spell_time(self.time),
            "since": spell_time(self.since),
            "approvers": list(self.approvers),
            "scoring": list(self.scoring),
            "note": self.note,
            "event": self.event,
        }

    def evidence(self) -> dict[str, Any]:
        """The details, with the SHA-256 of their JSON (keys sorted, no spaces, ASCII only)."""
        details = self.details()
        text = json.dumps(details, sort_keys=True, separators=(",", ":"))
        return {"record": details, "checksum": sha256(text.encode()).hexdigest()}


class Query(NamedTuple):
    """Which records to list. `None` leaves a field open."""

    agents: Collection[str] | None = None
    run_id: str | None = None
    status: str | None = None
    verdict: str | None = None
    kinds: Collection[str] | None = None
    tool: str | None = None
    incident: str | None = None
    since: int | None = None  # From this time on...
    until: int | None = None  # ...and before this one.
    oldest_first: bool = False
    cursor: int | None = None  # The `next` of the page before.
    limit: int = DEFAULT_PAGE


class Page(NamedTuple):
    records: list[Record]
    next: int | None  # `None` on the last page.
