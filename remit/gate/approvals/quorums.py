"""Counting the named approvals that the findings of `ask N of "GROUP"` need. One name is one person."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from remit.gate.errors import Conflict, Forbidden
from remit.gate.records.model import Answer, QuorumProgress, Record
from remit.gate.settings import name_key
from remit_engine import Quorum


class Approver(NamedTuple):
    id: str
    name: str
    groups: Collection[str]

    def answer(self, record: Record, now: int, approves: bool, note: str) -> Answer:
        return Answer(self.id, self.name, approves, now, record.round, note)

    def is_in(self, group: str) -> bool:
        return name_key(group) in map(name_key, self.groups)


def progress(quorums: Sequence[Quorum], answers: Sequence[Answer] = ()) -> tuple[QuorumProgress, ...]:
    return tuple(QuorumProgress(each.rule, each.group, each.needed, _met_by(each, answers)) for each in quorums)


def are_met(quorums: Sequence[Quorum], answers: Sequence[Answer]) -> bool:
    return not _unmet(quorums, answers)


def groups_helped(quorums: Sequence[Quorum], answers: Sequence[Answer], approver: Approver) -> tuple[str, ...]:
    """The groups for which this person's approval would count. Raises unless it brings the call nearer to approval."""
    unmet = _unmet(quorums, answers)
    needed = " and ".join(dict.fromkeys(map(str, unmet or quorums)))
    if unmet and any(not each.lapsed and name_key(each.name) == name_key(approver.name) for each in answers):
        raise Conflict(f"you have already approved this; it waits for other people ({needed})")
    theirs = [each for each in unmet or quorums if approver.is_in(each.group)]
    if not theirs:
        raise Forbidden(f"this needs the approval of {needed}, and you are not among them")
    if all(_excludes(each, approver.name) for each in theirs):
        raise Forbidden(f"the rule {theirs[0].rule} does not let you approve this call; someone else must")
    return tuple(dict.fromkeys(each.group for each in quorums if approver.is_in(each.group)))


def _unmet(quorums: Sequence[Quorum], answers: Sequence[Answer]) -> list[Quorum]:
    return [each for each in quorums if len(_met_by(each, answers)) < each.needed]


def _met_by(quorum: Quorum, answers: Sequence[Answer]) -> tuple[str, ...]:
    names = (each.name for each in answers if not each.lapsed and quorum.group in each.groups)
    return tuple({name_key(name): name for name in names if not _excludes(quorum, name)}.values())


def _excludes(quorum: Quorum, name: str) -> bool:
    return name_key(name) in map(name_key, quorum.excluded)
