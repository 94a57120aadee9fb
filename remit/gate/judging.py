"""The engine's answers, turned into records and changes within one transaction. Rules are the evaluator's business."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from remit.gate import approvals as waiting
from remit.gate import retention, runs
from remit.gate.approvals import Waiting
from remit.gate.audit import chain as audit
from remit.gate.clock import SECOND
from remit.gate.records.content import RawContent, thaw
from remit.gate.records.model import Record
from remit.gate.settings import MAX_NAME_CHARACTERS, Settings
from remit.gate.stores.base import Transaction
from remit_engine import (
    FIRST_TIME,
    KEYS,
    TOOL_KEY,
    Changes,
    CheckedEvent,
    Decision,
    Evaluator,
    Finding,
    Mode,
    Redaction,
    Verdict,
    readable,
)

_STATUSES = {Verdict.ALLOW: "allowed", Verdict.ASK: "pending", Verdict.DENY: "denied"}
_PAUSED = Finding("remit.paused", "deny", None, "the agent is paused")
_OBSERVING = Mode(ran=True)


class Judgement(NamedTuple):
    ctx: CheckedEvent
    decision: Decision
    changes: Changes
    kind: str | None
    scope: str | None  # The run's, if the event names one.
    read: Collection[str]  # What a call's clauses read of the run's memory.


def judge(
    tx: Transaction, settings: Settings, event: Mapping[str, Any], added: Mapping[str, Any], mode: Mode
) -> Judgement:
    """Judge an event at the transaction's time, with what the gate has `added` to it. It writes nothing."""
    if settings.needs_time or "time" in event:
        event = {**event, "time": tx.now / SECOND}
    ctx = settings.evaluator.read({**event, **added} if added else event)
    kind = event.get("kind")
    kind = kind if type(kind) is str and kind in KEYS else None
    scope = ctx.scope if kind and type(event.get("run_id")) is str else None
    read: Collection[str] = ()
    if kind == "tool_call" and scope is not None and ctx.program.uses_state:
        reading = runs.Reading(tx, scope)
        decision, changes = settings.evaluator.judge(ctx, reading, mode)
        read = reading.names
    else:
        decision, changes = settings.evaluator.judge(ctx, tx, mode)
    if settings.paused:
        decision = decision.replace(verdict=Verdict.DENY, findings=[_PAUSED, *decision.findings], needs=())
        if kind == "tool_call" and not mode.ran:
            changes = {}
    return Judgement(ctx, decision, changes, kind, scope, read)


def first_occasion(tx: Transaction, settings: Settings) -> Mode:
    if settings.mode == "observe":
        return _OBSERVING
    return Mode(held=held) if settings.hold_asks and (held := waiting.held(tx)) else FIRST_TIME


def apply_changes(tx: Transaction, judgement: Judgement) -> None:
    if judgement.changes:
        retention.commit(tx, judgement.changes)
    if judgement.scope is not None:
        retention.touch(tx, judgement.scope)


def record_first(
    tx: Transaction,
    settings: Settings,
    id: str,
    event: Mapping[str, Any],
    sent: bytes,
    added: Mapping[str, Any],
    judgement: Judgement,
    scoring: Sequence[Mapping[str, Any]],
    who: str,
) -> Record:
    """Make the changes for an event that is new to the gate, and record it."""
    ctx, decision, changes, kind, scope, read = judgement
    verdict = decision.verdict
    status = "observed" if settings.mode == "observe" else _STATUSES[verdict]
    if scope is not None and kind != "tool_call":
        runs.stamp_report(tx, scope, changes, allowed=verdict is Verdict.ALLOW)
    apply_changes(tx, judgement)

    # Without a run and a kind no rule was consulted, and if the engine failed it may not have come to `redact`.
    unseen = scope is None or (verdict is Verdict.DENY and any(f.rule == "remit.error" for f in decision.findings))
    places = None if unseen else places_to_mask(tx, settings, event, added, decision)
    content = RawContent(sent, tx.now, added, places, status == "pending")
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
        content,
        settings.plan.digest,
        settings.epoch,
        tx.now,
        (runs.stamp(tx), *read) if status == "allowed" else None,
        "open" if verdict is Verdict.DENY else None,
        scoring,
    )
    tx.add(record)
    if status == "pending":
        scores = {"scores": added["scores"]} if "scores" in added else {}
        waiting.keep(tx, id, Waiting({**thaw(sent), **scores}, decision.ticket))
        if settings.hold_asks and kind == "tool_call":
            waiting.hold(tx, id, ctx.scope, settings.evaluator.amounts(ctx, tx))
    audit.log(tx, who, "decide", id, f"{status} {verdict} {record.plan}")
    return record


@lru_cache(maxsize=64)
def _redacts_calls(evaluator: Evaluator) -> bool:
    rules = (rule for rule in evaluator.plan.rules if any(target.kind == "tool_call" for target in rule.targets))
    return any(clause.action == "redact" for rule in rules for clause in rule.clauses)


def places_to_mask(
    tx: Transaction, settings: Settings, event: Mapping[str, Any], added: Mapping[str, Any], decision: Decision
) -> Sequence[Redaction]:
    """What `redact` names. A tool's answer repeats its call's arguments, so it also hides what the call would."""
    if event["kind"] != "context" or not event.get("arguments") or not _redacts_calls(settings.evaluator):
        return decision.redactions
    call = {key: event[key] for key in event.keys() & KEYS["tool_call"]}
    call |= {"kind": "tool_call", "tool": event.get("source")}
    in_call = judge(tx, settings, call, added, Mode(again=True)).decision.redactions
    return [*decision.redactions, *(place for place in in_call if place.path.startswith("/arguments"))]


def approve(
    tx: Transaction, settings: Settings, record: Record, asked: Waiting, added: Mapping[str, Any], who: str
) -> Record:
    """Decide a waiting event again, at the present time, waiving what its approver was shown."""
    assert asked.ticket is not None  # Every `ask` has one.
    mode = Mode(approves=asked.ticket, held=waiting.held(tx, but=record.id))
    judgement = judge(tx, settings, asked.event, added, mode)
    decision = judgement.decision
    apply_changes(tx, judgement)
    record = record._replace(approvers=(*record.approvers, who), since=tx.now, epoch=settings.epoch)
    if decision.verdict is Verdict.ALLOW:
        approved = record._replace(status="approved", basis=(runs.stamp(tx), *judgement.read))
        return waiting.settle(tx, approved, who, "approve")
    if decision.verdict is Verdict.DENY:
        denied = record._replace(status="denied", decision=decision, incident=record.incident or "open")
        return waiting.settle(tx, denied, who, "approve")
    record = record._replace(decision=decision)
    tx.update(record)
    waiting.keep(tx, record.id, Waiting(asked.event, decision.ticket))
    audit.log(tx, who, "approve", record.id, record.status)
    return record
