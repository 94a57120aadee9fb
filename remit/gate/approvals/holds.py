"""With `hold_asks`, a waiting call's amounts count against other calls until it is settled.

Each counter's held total is a cell of its own, so no step costs more for the other calls that wait.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from remit.gate import runs
from remit.gate.stores.base import OWN, Transaction
from remit_engine import Exact, numbers

_CALLS = "holds:calls"  # A scope: the amounts of each call, by its id.
_TOTALS = "holds:totals"  # A scope: the sum of those, by counter.
_COUNT = "holding"  # A cell: how many calls hold an amount.
_IN_RUN = f"{runs.CELLS}held"  # A run's cell: how many of its calls are listed. Each id is under its number.


def hold(tx: Transaction, id: str, scope: str, amounts: Mapping[str, Exact]) -> None:
    listed = tx.get(scope).get(_IN_RUN) or 0
    tx.apply({scope: {_IN_RUN: listed + 1, f"{_IN_RUN}:{listed}": id}})
    if amounts:
        totals = {name: numbers.add(tx.get(_TOTALS).get(name) or 0, amount) for name, amount in amounts.items()}
        tx.apply({_CALLS: {id: dict(amounts)}, _TOTALS: totals, OWN: {_COUNT: (tx.get(OWN).get(_COUNT) or 0) + 1}})


def release(tx: Transaction, id: str) -> None:
    if any_held(tx) and (amounts := tx.get(_CALLS).get(id)):
        totals = {name: total or None for name, total in held(tx, amounts, but=id).items()}
        tx.apply({_CALLS: {id: None}, _TOTALS: totals, OWN: {_COUNT: tx.get(OWN).get(_COUNT) - 1 or None}})


def any_held(tx: Transaction) -> bool:
    return bool(tx.get(OWN).get(_COUNT))


def held(tx: Transaction, counters: Iterable[str], but: str | None = None) -> dict[str, Exact]:
    """What waiting calls hold of these counters, leaving out the call with this id."""
    own = (but and tx.get(_CALLS).get(but)) or {}
    return {name: numbers.subtract(tx.get(_TOTALS).get(name) or 0, own.get(name, 0)) for name in counters}


def take_listed(tx: Transaction, scope: str) -> list[str]:
    """The ids of the run's calls that began to wait since this was last asked. Some may be settled by now."""
    cells = [f"{_IN_RUN}:{number}" for number in range(tx.get(scope).get(_IN_RUN) or 0)]
    ids = [tx.get(scope).get(cell) for cell in cells]
    if ids:
        tx.apply({scope: dict.fromkeys([_IN_RUN, *cells])})
    return ids
