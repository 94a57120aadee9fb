"""What is kept only while an event waits for approval: the unmasked event, and which questions were shown."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from remit.gate.approvals import holds
from remit.gate.audit import chain as audit
from remit.gate.records.model import QuorumProgress, Record
from remit.gate.records.status import Change
from remit.gate.stores.base import Transaction
from remit_engine import Decision


class Waiting(NamedTuple):
    event: dict[str, Any]  # As it was sent, with its scores.
    binding: str  # These two are its ticket's.
    shown: Sequence[str]
    unseen: bool = False  # Its findings changed with the rules, and no approver has been handed them since.


def keep(tx: Transaction, id: str, event: dict[str, Any], decision: Decision, *, unseen: bool = False) -> None:
    assert decision.ticket is not None  # Every `ask` has one.
    tx.set_whole(id, json.dumps(Waiting(event, decision.ticket.binding, decision.ticket.shown, unseen)._asdict()))


def find(tx: Transaction, id: str) -> Waiting | None:
    text = tx.whole(id)
    return None if text is None else Waiting(**json.loads(text))


def quorums_of(decision: Decision) -> tuple[QuorumProgress, ...]:
    """The named approvals that an `ask` needs, with none given yet."""
    return tuple(QuorumProgress(each.rule, each.group, each.count) for each in getattr(decision.ticket, "quorums", ()))


def settle(tx: Transaction, record: Record, who: str, action: str) -> Record:
    """Store a record with its new status, and end its wait if it had one."""
    tx.update(record)
    if tx.whole(record.id) is not None:
        tx.set_whole(record.id, None)
        holds.release(tx, record.id)
        tx.announce(Change.SETTLED, record)
    audit.log(tx, who, action, record.id, record.status.value)
    return record
