"""How much a counter holds at a given time, and what charging it changes, for each kind of window.

Time comes from the event alone, and never runs backwards for a counter. Only a charge frees entries, so an event
that is refused, whatever its time, leaves the counter as it was.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from remit_engine.functions.time import SECOND, end_of_day, end_of_month
from remit_engine.functions.zones import Zone
from remit_engine.numbers import Exact, add, subtract
from remit_engine.state.cells import Cells


class Window(Protocol):
    """`now` is `None` for an event whose time could not be read. It then counts as of the newest entry."""

    def spent(self, cells: Cells, cell: str, now: int | None) -> Exact: ...

    def charge(self, cells: Cells, cell: str, now: int | None, amount: Exact) -> dict[str, Any]: ...


class WholeRun:
    """The cell is the total."""

    def spent(self, cells: Cells, cell: str, now: int | None) -> Exact:
        return cells.get(cell) or 0

    def charge(self, cells: Cells, cell: str, now: int | None, amount: Exact) -> dict[str, Any]:
        return {cell: add(self.spent(cells, cell, now), amount)} if amount else {}


class Closing:
    """A window that closes all at once. The cell holds when it does, and the total."""

    def __init__(self, closes: Callable[[int], int]) -> None:
        self._closes = closes

    def spent(self, cells: Cells, cell: str, now: int | None) -> Exact:
        tally = cells.get(cell)
        return tally[1] if tally and (now is None or now < tally[0]) else 0

    def charge(self, cells: Cells, cell: str, now: int | None, amount: Exact) -> dict[str, Any]:
        tally = cells.get(cell)
        if tally and (now is None or now < tally[0]):
            return {cell: (tally[0], add(tally[1], amount))} if amount else {}
        return {} if now is None else {cell: (self._closes(now), amount)}


_entry = "{:012}".format  # So a store that sorts its cells keeps the newest entry beside the tally.


class Sliding:
    """A queue of numbered entries, each with its time and the running total before it.

    The cell holds when the newest entry expires, the running total, the numbers of the first entry and of the next one,
    and the time of the last charge. What is spent is then a difference of two running totals.
    """

    def __init__(self, length_ns: int) -> None:
        self._length_ns = length_ns

    def spent(self, cells: Cells, cell: str, now: int | None) -> Exact:
        tally = cells.get(cell)
        if not tally:
            return 0
        _, total, _, end = tally[:4]
        live = self._first_live(cells, tally, self._present(cells, tally, now))
        return 0 if live == end else subtract(total, cells.get(_entry(live))[1])

    def charge(self, cells: Cells, cell: str, now: int | None, amount: Exact) -> dict[str, Any]:
        tally = cells.get(cell)
        if not tally:
            if now is None:
                return {}
            tally = (now, 0, 0, 0, now)
        _, total, first, end = tally[:4]
        now = self._present(cells, tally, now)
        live = self._first_live(cells, tally, now)
        changes: dict[str, Any] = dict.fromkeys(map(_entry, range(first, live)))
        if amount and (live == end or cells.get(_entry(end - 1))[0] != now):
            changes[_entry(end)] = (now, total)
            end += 1
        changes[cell] = (now + self._length_ns, add(total, amount), live, end, now)
        return changes

    def _present(self, cells: Cells, tally: Any, now: int | None) -> int:
        newest: int = tally[4] if len(tally) > 4 else (cells.get(_entry(tally[3] - 1)) or [now or 0])[0]  # Format 1.
        return newest if now is None or now < newest else now

    def _first_live(self, cells: Cells, tally: Any, now: int) -> int:
        """Gallop from the front, where the answer nearly always is, then halve."""
        low, high = int(tally[2]), int(tally[3])
        expired, stride = now - self._length_ns, 1
        while low < high:
            probe = min(low + stride - 1, (low + high) // 2)
            if cells.get(_entry(probe))[0] <= expired:
                low, stride = probe + 1, stride * 2
            else:
                high = probe
        return low


def calendar_end(kind: str, rules: Mapping[str, Any] | None) -> Callable[[int], int]:
    """What gives the end of the day or the month that a time is in, in a zone or in UTC."""
    if rules is None:
        return {"day": end_of_day, "month": end_of_month}[kind]
    zone = Zone(rules)
    return {"day": zone.end_of_day, "month": zone.end_of_month}[kind]


def window_of(kind: str, seconds: int | None, zone: Mapping[str, Any] | None = None) -> Window:
    if seconds is None:
        return WholeRun() if kind == "run" else Closing(calendar_end(kind, zone))
    length_ns = seconds * SECOND
    return Sliding(length_ns) if kind == "sliding" else Closing(lambda opened: opened + length_ns)
