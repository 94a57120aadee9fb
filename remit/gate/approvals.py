"""What is kept only while an event waits for approval: its whole, unmasked self, and the amounts held for it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from remit.gate.audit import chain as audit
from remit.gate.records.model import APPROVAL_WAIT, Record
from remit.gate.stores.base import OWN, Transaction
from remit_engine import Exact, Ticket, numbers

_HOLDS = "holds"
"""A cell: for each waiting call that holds amounts, by id, its run's scope, when the hold ends, and the amounts."""


class Waiting(NamedTuple):
    event: dict[str, Any]  # As it was sent, with its scores.
    ticket: Ticket | None


def keep(tx: Transaction, id: str, waiting: Waiting) -> None:
    tx.set_whole(id, json.dumps(waiting))


def find(tx: Transaction, id: str) -> Waiting | None:
    text = tx.whole(id)
    if text is None:
        return None
    event, ticket = json.loads(text)
    return Waiting(event, ticket and Ticket(*ticket))


def settle(tx: Transaction, record: Record, who: str, action: str) -> Record:
    """Store a record with its new status, and end its wait if it had one."""
    tx.update(record)
    tx.set_whole(record.id, None)
    holds = _holds(tx)
    if holds.pop(record.id, None):
        tx.apply({OWN: {_HOLDS: holds or None}})
    audit.log(tx, who, action, record.id, record.status)
    return record


def hold(tx: Transaction, id: str, scope: str, amounts: Mapping[str, Exact]) -> None:
    tx.apply({OWN: {_HOLDS: {**_holds(tx), id: (scope, tx.now + APPROVAL_WAIT, amounts)}}})


def holding(tx: Transaction, scope: str) -> list[str]:
    """The ids of a run's calls that have holds."""
    return [id for id, (run, _, _) in _holds(tx).items() if run == scope]


def held(tx: Transaction, but: str | None = None) -> dict[str, Exact]:
    """The sum of what waiting calls hold, leaving out the call with this id."""
    total: dict[str, Exact] = {}
    for id, (_, until, amounts) in _holds(tx).items():
        if id != but and tx.now < until:
            for counter, amount in amounts.items():
                total[counter] = numbers.add(total.get(counter, 0), amount)
    return total


def _holds(tx: Transaction) -> dict[str, Any]:
    return dict(tx.get(OWN).get(_HOLDS) or {})
