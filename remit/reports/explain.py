"""`remit explain`: the engine's explanation of one event, with the earlier events behind its marks, as text."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

from remit.logs import Entry
from remit.replay import Replay, missing_key, remedy
from remit.replay.spilling import SpillingState
from remit.reports import colours as paint
from remit.reports.excerpts import Excerpts, excerpt, heading_of
from remit.reports.expression_tree import VALUE_WIDTH, PartPrinter
from remit.reports.run_summary import finding_lines
from remit.reports.terminal import count, safe
from remit_engine import (
    Decision,
    Effect,
    ExplainedClause,
    Limit,
    Objection,
    Redact,
    Trace,
    Verdict,
    Waiver,
    memory_written,
    numbers,
    position_of,
    shorten,
    spelling_of,
    unvouched_values,
    where_seen,
)

if TYPE_CHECKING:
    from remit.policy import Policy

_REPORTS_KEPT = 5_000  # Of all runs together.
_NAMING_KEYS = ("kind", "tool", "source", "event_id", "run_id")
_LABELS = {"bound": "limit: ", "amount": "amount: ", "key": "key: ", "value": "value: ", "excluded": "except: "}


class Explainer(Replay):
    """A replay that notes which event last wrote each mark and remembered value."""

    def __init__(self, policy: Policy, *, approve: bool) -> None:
        super().__init__(policy.evaluator, approve=approve, tracer=self._note_writes)
        self._policy = policy
        self._origins = SpillingState()
        self._excerpts = Excerpts(policy)
        self._entry: Entry
        has_origins = any(node.op == "from" for node in policy.plan.nodes)
        self._reports: deque[dict[str, Any]] = deque(maxlen=_REPORTS_KEPT * has_origins)

    def follow(self, entry: Entry) -> None:
        self._entry = entry
        self._excerpts.follow(entry, self.decide(entry))
        if entry.event is not None and entry.event.get("kind") in ("input", "context"):
            self._reports.append(entry.event)

    def _note_writes(self, trace: Trace) -> None:
        if written := memory_written(trace.changes):
            origin = self._entry._replace(event={key: trace.event.sent.get(key) for key in _NAMING_KEYS})
            for scope, cell in written:
                self._origins.apply({scope: {cell: origin}})

    def lines(self, entry: Entry) -> Iterator[str]:
        yield paint.bold(heading_of(entry))
        if entry.event is None:
            yield from self._verdict_lines(self.decide(entry))
            return
        decision, clauses = self.engine.explain(entry.event)
        shown = self._excerpts.shown(entry.event, decision)
        if payload := self._excerpts.payload(entry.event, 3 * VALUE_WIDTH, decision):
            yield f"  {safe(payload)}"
        parts = PartPrinter(self._origins, self._excerpts.masker, shown)
        for rule, own in groupby(clauses, lambda each: each.rule):
            yield from ("", f"rule {paint.bold(rule)}")
            for each in sorted(own, key=lambda each: position_of(each.clause.at)):
                yield from _clause_lines(each, _outcome(each), parts)
        if not clauses and not _is_stopped(decision):
            yield from ("", "No rule selects this event.")
        yield from self._verdict_lines(decision)
        yield from self._provenance_lines(entry.event)
        if key := missing_key(decision):
            yield " ".join(remedy(key))

    def _provenance_lines(self, event: dict[str, Any]) -> Iterator[str]:
        reports = [each for each in self._reports if each.get("run_id") == event.get("run_id")]
        is_whole = len(self._reports) < _REPORTS_KEPT
        for value in unvouched_values(self._policy.evaluator.expressions, self.engine.trace(event)):
            shown = excerpt(self._excerpts.masker.text(spelling_of(value)), VALUE_WIDTH)
            yield safe(f"  `{shown}` was seen {where_seen(value, reports)}{'' if is_whole else ', of late'}.")

    def _verdict_lines(self, decision: Decision) -> Iterator[str]:
        yield from ("", f"Verdict: {paint.verdict(decision.verdict)}")
        for finding in decision.findings:
            yield from (f"  {line}" for line in finding_lines(self._policy, finding))
        for waived in decision.waived:
            yield f"  {paint.bold(waived.rule)} is waived: {safe(waived.because)}  {paint.dim(waived.at)}"
        for quorum in decision.quorums:
            yield f"  needs the approval of {safe(str(quorum))}"
        if decision.needs:
            yield f"  needs a score for {safe(', '.join(decision.needs))}"
        if decision.redactions:
            paths = ", ".join(dict.fromkeys(place.path for place in decision.redactions))
            yield f"  redacts {count(len(decision.redactions), 'place')} in {safe(excerpt(paths, VALUE_WIDTH))}"


def _clause_lines(each: ExplainedClause, outcome: str | None, parts: PartPrinter) -> Iterator[str]:
    clause = each.clause
    text, place = safe(shorten(clause.text, VALUE_WIDTH)), paint.dim(clause.at)
    yield f"  {text}  {place}  {outcome or paint.dim('not reached')}"
    if outcome is None:
        return
    if each.spent is not None:
        yield f"    counted before this event: {parts.masker.text(numbers.spell(each.spent))}"
    for role, part in each.parts:
        yield from parts.lines(part, "    ", _LABELS.get(role, ""))


def _outcome(each: ExplainedClause) -> str | None:
    """None for a clause that had no say, since one of the engine's own checks denied the event."""
    clause = each.clause
    if each.finding is not None:
        return f"fires: {paint.verdict(each.finding.action)}"
    if each.effect is Effect.NOT_REACHED:
        return None
    if each.effect is Effect.WAIVED:
        return "would ask, but is waived"
    if isinstance(clause, Waiver):
        if each.applies is True:
            return "waives" if each.effect is Effect.FIRED else paint.dim("holds, but changes nothing")
        return paint.dim("does not hold")
    if isinstance(clause, Objection):
        return paint.dim("does not fire")
    if each.applies is False:
        return paint.dim("does not apply")
    if isinstance(clause, Limit):
        return paint.dim("within the limit")
    if isinstance(clause, Redact):
        return "applies" if each.effect is Effect.FIRED else paint.dim("finds nothing")
    outcome = "applies" if each.applies is True else "may apply"
    return f"{outcome}, if the call goes ahead" if each.effect is Effect.NOT_APPLIED else outcome


def _is_stopped(decision: Decision) -> bool:
    return decision.verdict is Verdict.DENY and decision.findings[0].at is None
