"""What the gate itself keeps in a run's scope, beside the engine's cells: enough to tell when a call has gone stale.

A report that changes a mark or a remembered value stamps it, and one that is not allowed stamps the whole run. A stamp
is the number of the agent's next audit entry, which only ever goes up. A call's basis is its own stamp and the names
that its clauses read, and it is stale once one of those, or the run, has a later stamp.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from remit_engine import LOST, MEMORY_CELLS, Cells, Changes

if TYPE_CHECKING:
    from remit.gate.stores.base import Transaction

ReadSet: TypeAlias = tuple[int, *tuple[str, ...]]

CELLS = "gate:"
"""How the gate's own cells start."""

VOUCHED = "gate:vouched"
"""The `actor` and `facts` that an executor gave the run, as JSON text."""

_STAMP = "gate:stamp:"  # With no name after it, the whole run's.
_USES = "gate:uses:"


def present_use(tx: Transaction, scope: str, call_id: str) -> str:
    """The event id that stands for a model's call id. Event ids are unique for an agent, and call ids are not."""
    return f"{call_id}@{scope[-12:]}.{tx.get(scope).get(_USES + call_id) or 1}"


def next_use(tx: Transaction, scope: str, call_id: str) -> str:
    tx.apply({scope: {_USES + call_id: (tx.get(scope).get(_USES + call_id) or 1) + 1}})
    return present_use(tx, scope, call_id)


def stamp(tx: Transaction) -> int:
    return tx.head()[0] + 1


def _name_of(cell: str) -> str:
    """A mark counts as one thing, whatever values it holds. Each remembered value is its own."""
    return ":".join(cell.split(":", 2)[:2]) if cell.startswith("mark:") else cell


class Reading:
    """The state, as the engine sees it while it judges a call. It notes what is read of the run's memory."""

    __slots__ = ("_noting", "_scope", "_tx", "names")

    def __init__(self, tx: Transaction, scope: str) -> None:
        self._tx, self._scope = tx, scope
        self.names: set[str] = set()
        self._noting = noting = _Noting()
        noting.cells, noting.names = tx.get(scope), self.names

    def get(self, scope: str) -> Cells:
        return self._noting if scope == self._scope else self._tx.get(scope)


class _Noting:
    __slots__ = ("cells", "names")
    cells: Cells
    names: set[str]

    def get(self, cell: str) -> Any:
        if cell.startswith(MEMORY_CELLS):
            self.names.add(_name_of(cell))
        return self.cells.get(cell)


def stamp_report(tx: Transaction, scope: str, changes: Changes, *, allowed: bool) -> None:
    """Add to a report's changes what later tells which calls it made stale."""
    if not allowed:
        changes.setdefault(scope, {})[_STAMP] = stamp(tx)
    elif cells := changes.get(scope):
        cells.update(dict.fromkeys([_STAMP + _name_of(c) for c in cells if c.startswith(MEMORY_CELLS)], stamp(tx)))


def invalidate_run(tx: Transaction, scope: str, cells: dict[str, Any]) -> None:
    """Change a run in a way that makes all of its calls stale."""
    tx.apply({scope: {**cells, _STAMP: stamp(tx)}})


def lose(tx: Transaction, scope: str) -> None:
    """Make the run's marks and remembered values unknown from now on."""
    invalidate_run(tx, scope, {LOST: True})


def is_stale(cells: Cells, basis: ReadSet) -> bool:
    decided, *names = basis
    return any((cells.get(_STAMP + name) or 0) > decided for name in ("", *names))
