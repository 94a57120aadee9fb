"""Turns the engine's answers into records and state changes, within one transaction."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from remit.gate import retention, runs
from remit.gate.approvals import holds, quorums, waiting
from remit.gate.audit import chain as audit
from remit.gate.clock import SECOND
from remit.gate.current_state import CurrentState, current_state
from remit.gate.records.content import RawContent, Snapshot
from remit.gate.records.model import ReadSet, Record, ScoreNote
from remit.gate.records.status import Incident, Status
from remit.gate.settings import MAX_NAME_CHARACTERS, GateMode, Settings
from remit.gate.stores.base import Transaction
from remit_engine import (
    FIRST_TIME,
    KEYS,
    TOOL_KEY,
    Changes,
    CheckedEvent,
    Decision,
    EngineRule,
    Evaluator,
    Finding,
    Mode,
    ReadLog,
    Redaction,
    Verdict,
    memory_written,
    readable,
    run_scope,
    versions_of,
)

_STATUSES = {Verdict.ALLOW: Status.ALLOWED, Verdict.ASK: Status.PENDING, Verdict.DENY: Status.DENIED}
_PAUSED = Finding("remit.paused", "deny", None, "the agent is paused")
_OBSERVING = Mode(ran=True)
# On Python 3.11, naming an enum's member costs as much as calling a function.
_OBSERVE, _DENY, _ALLOWED, _PENDING = GateMode.OBSERVE, Verdict.DENY, Status.ALLOWED, Status.PENDING


class Judgement(NamedTuple):
    ctx: CheckedEvent
    decision: Decision
    changes: Changes
    kind: str | None
    scope: str | None  # The run's, if the event names one.
    read: Collection[str]  # What a call's clauses read of memory.
    current: CurrentState  # What it was judged against.


class Arrival(NamedTuple):
    """An event that was sent to the gate."""

    id: str  # Its record's.
    event: dict[str, Any]
    sent: Snapshot
    added: Mapping[str, Any]  # `actor`, `facts` and `scores`, where the gate gives them.


def judge(
    tx: Transaction,
    settings: Settings,
    event: Mapping[str, Any],
    added: Mapping[str, Any],
    mode: Mode | None = None,
    *,
    waits_as: str | None = None,
) -> Judgement:
    """Judge an event at the transaction's time, with what the gate has `added` to it. It writes nothing.

    With no `mode`, the event is new. `waits_as` is the id of its record, if it is being approved.
    """
    if settings.needs_time or "time" in event:
        event = {**event, **added, "time": tx.now / SECOND}
    elif added:
        event = {**event, **added}
    kind, run_id = event.get("kind"), event.get("run_id")
    kind = kind if type(kind) is str and kind in KEYS else None
    scope = run_scope(run_id) if kind and type(run_id) is str else None
    current = evaluator, state, _ = current_state(tx, settings.evaluator, scope)
    ctx = evaluator.read(event)
    counts_holds = waits_as is not None or (mode is None and settings.hold_asks and not _is_observing(settings))
    if mode is None:
        mode = _OBSERVING if _is_observing(settings) else FIRST_TIME
    if counts_holds and holds.any_held(tx):
        mode = mode._replace(held=holds.held(tx, evaluator.amounts(ctx, state), waits_as))
    read: Collection[str] = ()
    if kind == "tool_call" and scope is not None and ctx.program.uses_state:
        reading = ReadLog(state)
        decision, changes = evaluator.judge(ctx, reading, mode)
        if reading.read:
            is_masked = bool(decision.redactions)
            versions = versions_of(reading.read, state, changes, tx.now * 1_000, coarse=is_masked)
            read = runs.names_in(scope, reading.read, any_key=is_masked).union(versions)
    else:
        decision, changes = evaluator.judge(ctx, state, mode)
    if settings.paused:
        decision = decision.replace(verdict=Verdict.DENY, findings=[_PAUSED, *decision.findings], needs=(), ticket=None)
        if kind == "tool_call" and not mode.ran:
            changes = {}
    return Judgement(ctx, decision, changes, kind, scope, read, current)


def _is_observing(settings: Settings) -> bool:
    """A pause stops an agent in either mode."""
    return settings.mode is _OBSERVE and not settings.paused


def apply_changes(tx: Transaction, judgement: Judgement) -> None:
    if judgement.current.changes:
        retention.commit(tx, judgement.current.changes)
    if judgement.changes:
        retention.commit(tx, judgement.changes)
    if judgement.scope is not None:
        retention.touch(tx, judgement.scope)


def record_first(
    tx: Transaction, settings: Settings, arrival: Arrival, judgement: Judgement, scores: Sequence[ScoreNote], who: str
) -> Record:
    """Make the changes for an event that is new to the gate, and record it."""
    id, event, sent, added = arrival
    ctx, decision, changes, kind, scope, read, current = judgement
    verdict = decision.verdict
    status = Status.OBSERVED if _is_observing(settings) else _STATUSES[verdict]
    if scope is not None and kind != "tool_call":
        runs.stamp_report(tx, scope, changes, allowed=verdict is Verdict.ALLOW)
    apply_changes(tx, judgement)

    run_id, tool = event.get("run_id"), event.get(TOOL_KEY.get(kind or "", ""))
    record = Record(
        id,
        tx.agent,
        event["event_id"],
        readable(run_id) if type(run_id) is str else None,
        kind,
        readable(tool[:MAX_NAME_CHARACTERS]) if type(tool) is str else None,
        tx.now,
        status,
        decision,
        _content_of(tx, settings, arrival, judgement, whole=status is _PENDING),
        settings.plan.digest,
        settings.epoch,
        tx.now,
        ReadSet(runs.stamp(tx), (*read,)) if status is _ALLOWED else None,
        Incident.OPEN if verdict is _DENY else None,
        (*scores,),
        quorums.progress(decision.quorums) if status is _PENDING else (),
    )
    tx.add(record)
    if status is _PENDING:
        scored = {"scores": added["scores"]} if "scores" in added else {}
        waiting.keep(tx, id, {**sent.as_json()[0], **scored}, decision, added)
        if settings.hold_asks and kind == "tool_call":
            holds.hold(tx, id, ctx.scope, current.evaluator.amounts(ctx, tx))
    audit.log(tx, who, "decide", id, f"{status!s} {verdict!s} {record.plan}")
    return record


def _content_of(
    tx: Transaction, settings: Settings, arrival: Arrival, judgement: Judgement, *, whole: bool
) -> RawContent:
    decision = judgement.decision
    # Without a run and a kind no rule was consulted, and if the engine failed it may not have come to `redact`.
    failed = decision.verdict is _DENY and any(each.rule == EngineRule.ERROR for each in decision.findings)
    unseen = judgement.scope is None or failed
    places = None if unseen else places_to_mask(tx, settings, arrival.event, arrival.added, decision)
    return RawContent(arrival.sent, tx.now, arrival.added, places, whole)


def is_retry(tx: Transaction, settings: Settings, arrival: Arrival, earlier: Record) -> bool:
    """Whether an event is the one that an earlier record with its id is about.

    Once a masked event's digests are erased, only its masked text can be compared. That is enough for a record that
    lets nothing through. Otherwise a different secret must not get by on the old decision: the rules must find nothing
    new in it, and it must leave the run's marks as they are.
    """
    if (digests := earlier.content.digests) is not None:
        return digests.fingerprint == arrival.sent.digests.fingerprint
    if earlier.awaits_use:
        return False
    if scores := earlier.event.get("scores"):
        arrival = arrival._replace(added={**arrival.added, "scores": scores})
    again = judge(tx, settings, arrival.event, arrival.added, Mode(again=True))
    waited = earlier.verdict is Verdict.ASK and earlier.status is not Status.OBSERVED
    content = _content_of(tx, settings, arrival, again, whole=waited).masked()
    if content.masked_digests != earlier.content.masked().masked_digests:
        return False
    if not earlier or earlier.kind == "tool_call":
        return True
    changes = judge(tx, settings, arrival.event, arrival.added, FIRST_TIME).changes
    return (
        set(again.decision.findings) <= set(earlier.findings)
        and again.decision.redactions == earlier.decision.redactions
        and not memory_written(changes)
    )


@lru_cache(maxsize=64)
def redacts(evaluator: Evaluator, kind: str) -> bool:
    """Whether a rule may mask part of an event of this kind."""
    rules = (rule for rule in evaluator.plan.rules if any(target.kind == kind for target in rule.targets))
    return any(clause.action == "redact" for rule in rules for clause in rule.clauses)


def places_to_mask(
    tx: Transaction, settings: Settings, event: Mapping[str, Any], added: Mapping[str, Any], decision: Decision
) -> Sequence[Redaction]:
    """What `redact` names. A tool's answer repeats its call's arguments, so it also hides what the call would."""
    if event["kind"] != "context" or not event.get("arguments") or not redacts(settings.evaluator, "tool_call"):
        return decision.redactions
    call = {key: event[key] for key in event.keys() & KEYS["tool_call"]}
    call |= {"kind": "tool_call", "tool": event.get("source")}
    in_call = judge(tx, settings, call, added, Mode(again=True)).decision.redactions
    return [*decision.redactions, *(place for place in in_call if place.path.startswith("/arguments"))]
