"""What is kept only while an event waits for approval: the unmasked event, and which questions were shown."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from remit.gate.approvals import holds
from remit.gate.audit import chain as audit
from remit.gate.records.model import Record
from remit.gate.records.status import Change
from remit.gate.stores.base import Transaction
from remit_engine import Decision, Quorum


class Waiting(NamedTuple):
    event: dict[str, Any]  # As it was sent, with its scores.
    binding: str  # These three are its ticket's.
    shown: Sequence[str]
    quorums: Sequence[Quorum]
    unseen: bool = False  # Its findings changed with the rules, and no approver has been handed them since.
    actor: Mapping[str, Any] | None = None  # The one that the gate gave it, if it came with none.


def keep(
    tx: Transaction,
    id: str,
    event: dict[str, Any],
    decision: Decision,
    added: Mapping[str, Any],
    *,
    unseen: bool = False,
) -> None:
    """`added` is what the gate put on the event for this decision."""
    assert decision.ticket is not None  # Every `ask` has one.
    store(tx, id, Waiting(event, *decision.ticket, unseen, added.get("actor")))


def store(tx: Transaction, id: str, asked: Waiting) -> None:
    tx.set_whole(id, json.dumps(asked._asdict()))


def find(tx: Transaction, id: str) -> Waiting | None:
    if (text := tx.whole(id)) is None:
        return None
    stored = json.loads(text)
    return Waiting(**stored | {"quorums": [*map(Quorum._make, stored.get("quorums", ()))]})


def settle(tx: Transaction, record: Record, who: str, action: str) -> Record:
    """Store a record with its new status, and end its wait if it had one."""
    tx.update(record)
    if tx.whole(record.id) is not None:
        tx.set_whole(record.id, None)
        holds.release(tx, record.id)
        tx.announce(Change.SETTLED, record)
    audit.log(tx, who, action, record.id, record.status.value)
    return record
