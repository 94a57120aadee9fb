"""Approving a waiting event: decide it again, count the named approvers that it needs, and waive only what was shown.

An approval counts only in the round in which it was given. A new finding, or a change of rules, starts a new round.
An event is never decided again as someone else's: it would get their rights, and its requester could approve it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from remit.gate import judging, runs
from remit.gate.approvals import quorums, waiting
from remit.gate.approvals.quorums import Approver
from remit.gate.approvals.waiting import Waiting
from remit.gate.audit import chain as audit
from remit.gate.errors import Conflict, Forbidden
from remit.gate.records.model import Answer, ReadSet, Record
from remit.gate.records.status import Change, Incident, Status
from remit.gate.settings import Settings
from remit.gate.stores.base import Transaction
from remit_engine import Decision, EngineRule, Mode, Quorum, Ticket, Verdict, refusal

_OTHER_ACTOR = "its `actor` has changed since it asked, so it must be sent again under a new `event_id`"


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

    @property
    def has_other_actor(self) -> bool:
        """An actor that has only gained fields, as new rules may require, is still the same one."""
        now = self.added.get("actor") or {}
        return any(now.get(field) != value for field, value in (self.asked.actor or {}).items())


def approve(pending: PendingEvent, approver: Approver, note: str, *, saw_round: bool) -> Record:
    tx, settings, _, asked, *_ = pending
    record = _with_lapses(pending)
    pending = pending._replace(record=record)
    answer = approver.answer(record, tx.now, True, note)
    if pending.has_other_actor:
        denial = refusal(EngineRule.APPROVAL, _OTHER_ACTOR, record.event_id)
        return _deny(tx, record._replace(answers=(*record.answers, answer)), denial, approver)
    judgement = pending.judge(Mode(again=True))
    if (ticket := judgement.decision.ticket) is not None:
        if _asks_anew(asked, ticket):
            return _ask_again(pending, judgement.decision, approver.id)
        if asked.unseen and not saw_round:
            waiting.store(tx, record.id, asked._replace(unseen=False))
            return record
        if ticket.quorums:
            answer = answer._replace(groups=quorums.groups_helped(ticket.quorums, record.answers, approver))
            answers = (*record.answers, answer)
            record = record._replace(quorums=quorums.progress(ticket.quorums, answers))
            if not quorums.are_met(ticket.quorums, answers):
                tx.update(record := record._replace(answers=answers))
                audit.log(tx, approver.id, "approve", record.id, record.status.value)
                return record
        judgement = pending.judge(Mode(approves=ticket._replace(shown=asked.shown), named=True))
    record, decision = record._replace(answers=(*record.answers, answer)), judgement.decision
    if decision.verdict is Verdict.ASK:
        return _ask_again(pending._replace(record=record), decision, approver.id, "approve")
    judging.apply_changes(tx, judgement)
    record = record._replace(plan=settings.plan.digest, epoch=settings.epoch)
    if decision.verdict is Verdict.DENY:
        return _deny(tx, record, decision, approver)
    # The host masks by the record's decision, and the rules or the marks may have changed while it waited.
    record = record._replace(decision=record.decision.replace(redactions=decision.redactions))
    record = record.becomes(Status.APPROVED, tx.now, read_set=ReadSet(runs.stamp(tx), (*judgement.read,)))
    return waiting.settle(tx, record, approver.id, "approve")


def _deny(tx: Transaction, record: Record, decision: Decision, approver: Approver) -> Record:
    decision = decision.replace(findings=[each for each in decision.findings if each.action != "ask"])
    record = record.becomes(Status.DENIED, tx.now, decision=decision, incident=record.incident or Incident.OPEN)
    return waiting.settle(tx, record, approver.id, "approve")


def reconsider(pending: PendingEvent) -> None:
    """After a change of rules or people, show what the event asks now and whose approvals still stand.

    If it no longer asks, its next approval settles it.
    """
    record, decision = _with_lapses(pending), pending.judge(Mode(again=True)).decision
    if decision.ticket is not None and not pending.has_other_actor and _asks_anew(pending.asked, decision.ticket):
        _ask_again(pending._replace(record=record), decision, audit.GATE, unseen=True)
    elif record.answers != pending.record.answers:
        pending.tx.update(record)
        audit.log(pending.tx, audit.GATE, "lapse", record.id, record.status.value)


def why_not_counted(tx: Transaction, record: Record, approver: Approver) -> str | None:
    """The reason, if this person's approval of a waiting event would be refused."""
    if record.quorums and (asked := waiting.find(tx, record.id)) is not None:
        try:
            quorums.groups_helped(asked.quorums, record.answers, approver)
        except (Conflict, Forbidden) as error:
            return str(error)
    return None


def _with_lapses(pending: PendingEvent) -> Record:
    record, stands = pending.record, pending.stands
    answers = tuple(each if each.lapsed or stands(each) else each._replace(lapsed=True) for each in record.answers)
    return record._replace(answers=answers, quorums=quorums.progress(pending.asked.quorums, answers))


def _asks_anew(asked: Waiting, ticket: Ticket) -> bool:
    """Whether the approvals must start again. Without named approvers, a new finding alone just asks once more."""
    if ticket.binding != asked.binding:
        return True
    is_known = set(ticket.shown) <= set(asked.shown) and _ids(ticket.quorums) <= _ids(asked.quorums)
    return bool(ticket.quorums) and not is_known


def _ids(named: Sequence[Quorum]) -> set[str]:
    return {each.id for each in named}


def _ask_again(
    pending: PendingEvent, decision: Decision, who: str, action: str = "ask_again", *, unseen: bool = False
) -> Record:
    tx, settings, record, *_ = pending
    assert decision.ticket is not None
    if decision.ticket.binding != pending.asked.binding or decision.quorums:
        record = record._replace(answers=tuple(each._replace(lapsed=True) for each in record.answers))
    record = record._replace(
        decision=decision,
        quorums=quorums.progress(decision.quorums),
        round=record.round + 1,
        since=tx.now,
        plan=settings.plan.digest,
        epoch=settings.epoch,
    )
    tx.update(record)
    waiting.keep(tx, record.id, pending.asked.event, decision, pending.added, unseen=unseen)
    tx.announce(Change.ASKED_AGAIN, record)
    audit.log(tx, who, action, record.id, record.status.value)
    return record
