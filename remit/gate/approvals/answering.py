"""Approving a waiting event: decide it again, count the named approvers that it needs, and waive only what was shown.

An approval counts only in the round in which it was given. A new finding, or a change of rules, starts a new round.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from remit.gate import judging, runs
from remit.gate.approvals import waiting
from remit.gate.approvals.waiting import Waiting
from remit.gate.audit import chain as audit
from remit.gate.errors import Conflict, Forbidden
from remit.gate.records.model import Answer, QuorumProgress, ReadSet, Record
from remit.gate.records.status import Change, Incident, Status
from remit.gate.settings import Settings, name_key
from remit.gate.stores.base import Transaction
from remit_engine import Decision, Mode, Ticket, Verdict

Quorum = Any


class Approver(NamedTuple):
    id: str
    name: str
    groups: Collection[str]

    def answer(self, record: Record, now: int, approves: bool, note: str) -> Answer:
        return Answer(self.id, self.name, approves, now, record.round, note)

    def is_in(self, group: str) -> bool:
        return name_key(group) in map(name_key, self.groups)


class PendingEvent(NamedTuple):
    """A waiting event, within a transaction."""

    tx: Transaction
    settings: Settings
    record: Record
    asked: Waiting
    added: Mapping[str, Any]
    stands: Callable[[Answer], bool]  # Whether the person who gave an approval still could.

    def judge(self, mode: Mode) -> judging.Judgement:
        return judging.judge(self.tx, self.settings, self.asked.event, self.added, mode, waits_as=self.record.id)


def approve(pending: PendingEvent, approver: Approver, note: str, *, saw_round: bool) -> Record:
    tx, settings, record, asked, _, stands = pending
    judgement = pending.judge(Mode(again=True))
    ticket, answer = judgement.decision.ticket, approver.answer(record, tx.now, True, note)
    answers = tuple(each if each.lapsed or stands(each) else each._replace(lapsed=True) for each in record.answers)
    if ticket is not None:
        quorums = getattr(ticket, "quorums", ())
        if ticket.binding != asked.binding or (quorums and not set(ticket.shown) <= set(asked.shown)):
            return _ask_again(pending, judgement.decision, approver.id)
        if asked.unseen and not saw_round:
            waiting.keep(tx, record.id, asked.event, judgement.decision)
            return record
        if quorums:
            counted = [each for each in answers if each.round == record.round and not each.lapsed]
            answer = answer._replace(groups=_groups_helped(quorums, counted, approver))
            record = record._replace(quorums=tuple(_progress(each, [*counted, answer]) for each in quorums))
            if any(len(each.approved_by) < each.needed for each in record.quorums):
                tx.update(record := record._replace(answers=(*answers, answer)))
                audit.log(tx, approver.id, "approve", record.id, record.status.value)
                return record
        else:
            ticket = Ticket(asked.binding, asked.shown)
        judgement = pending.judge(Mode(approves=ticket))
    record, decision = record._replace(answers=(*answers, answer)), judgement.decision
    if decision.verdict is Verdict.ASK:
        return _ask_again(pending._replace(record=record), decision, approver.id, "approve")
    judging.apply_changes(tx, judgement)
    record = record._replace(plan=settings.plan.digest, epoch=settings.epoch)
    if decision.verdict is Verdict.ALLOW:
        record = record.becomes(Status.APPROVED, tx.now, read_set=ReadSet(runs.stamp(tx), (*judgement.read,)))
    else:
        decision = decision.replace(findings=[each for each in decision.findings if each.action != "ask"])
        record = record.becomes(Status.DENIED, tx.now, decision=decision, incident=record.incident or Incident.OPEN)
    return waiting.settle(tx, record, approver.id, "approve")


def reconsider(pending: PendingEvent) -> None:
    """After a change of rules, show what the event asks now. If it no longer asks, its next approval settles it."""
    decision = pending.judge(Mode(again=True)).decision
    if decision.ticket is not None and decision.ticket.binding != pending.asked.binding:
        _ask_again(pending, decision, audit.GATE, unseen=True)


def _ask_again(
    pending: PendingEvent, decision: Decision, who: str, action: str = "ask_again", *, unseen: bool = False
) -> Record:
    tx, settings, record, *_ = pending
    if decision.ticket is not None and (decision.ticket.binding != pending.asked.binding or record.quorums):
        record = record._replace(answers=tuple(each._replace(lapsed=True) for each in record.answers))
    record = record._replace(
        decision=decision,
        quorums=waiting.quorums_of(decision),
        round=record.round + 1,
        since=tx.now,
        plan=settings.plan.digest,
        epoch=settings.epoch,
    )
    tx.update(record)
    waiting.keep(tx, record.id, pending.asked.event, decision, unseen=unseen)
    tx.announce(Change.ASKED_AGAIN, record)
    audit.log(tx, who, action, record.id, record.status.value)
    return record


def _may_count(quorum: Quorum, name: str) -> bool:
    return name_key(name) not in map(name_key, quorum.excluded)


def _progress(quorum: Quorum, answers: Sequence[Answer]) -> QuorumProgress:
    names = (each.name for each in answers if quorum.group in each.groups and _may_count(quorum, each.name))
    return QuorumProgress(quorum.rule, quorum.group, quorum.count, (*names,))


def _groups_helped(quorums: Sequence[Quorum], counted: Sequence[Answer], approver: Approver) -> tuple[str, ...]:
    """The groups for which this approval counts. Raises unless it brings the call nearer to being approved."""
    unmet = [each for each in quorums if len(_progress(each, counted).approved_by) < each.count]
    needed = " and ".join(dict.fromkeys(f"{each.count} of {each.group}" for each in unmet))
    if unmet and any(name_key(each.name) == name_key(approver.name) for each in counted):
        raise Conflict(f"you have already approved this; it waits for other people ({needed})")
    theirs = [each for each in unmet or quorums if approver.is_in(each.group)]
    if not theirs:
        raise Forbidden(f"this needs the approval of {needed or 'a named group'}, and you are not in that group")
    if not any(_may_count(each, approver.name) for each in theirs):
        raise Forbidden(f"the rule {theirs[0].rule} does not let you approve this call; someone else must")
    return tuple(dict.fromkeys(each.group for each in theirs))


def why_not_counted(tx: Transaction, record: Record, approver: Approver) -> str | None:
    return None
