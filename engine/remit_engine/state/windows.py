"""How much a counter holds at a given time, and what charging it changes, for each kind of window.

Time comes from the event alone, and never runs backwards for a counter. Only a charge frees entries, so an event
that is refused, whatever its time, leaves the counter as it was.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from remit_engine.functions.time import SECOND, end_of_day, end_of_month
from remit_engine.functions.zones import Zone
from remit_engine.numbers import Exact, add, subtract
from remit_engine.state.cells import Cells

Reading: TypeAlias = tuple[Any, ...]
"""What a counter holds at one time, and then whatever its window needs in order to charge it."""


class Window(Protocol):
    def read(self, cells: Cells, cell: str, now: int | None) -> Reading:
        """`now` is `None` for an event whose time could not be read. It then counts as of the newest entry."""

    def charge(self, reading: Reading, cell: str, amount: Exact) -> dict[str, Any]: ...


class WholeRun:
    """The cell is the total."""

    def read(self, cells: Cells, cell: str, now: int | None) -> Reading:
        return (cells.get(cell) or 0,)

    def charge(self, reading: Reading, cell: str, amount: Exact) -> dict[str, Any]:
        return {cell: add(reading[0], amount)} if amount else {}


class Closing:
    """A window that closes all at once. The cell holds when it does, and the total."""

    def __init__(self, closes: Callable[[int], int]) -> None:
        self._closes = closes

    def read(self, cells: Cells, cell: str, now: int | None) -> Reading:
        tally = cells.get(cell)
        return (tally[1], tally[0], now) if tally and (now is None or now < tally[0]) else (0, None, now)

    def charge(self, reading: Reading, cell: str, amount: Exact) -> dict[str, Any]:
        spent, closes, now = reading
        if closes is not None:
            return {cell: (closes, add(spent, amount))} if amount else {}
        return {} if now is None else {cell: (self._closes(now), amount)}


_DIGITS = 12  # In the name of an entry's cell, so that a store which sorts its cells keeps the entries in order.


class Sliding:
    """A queue of numbered entries, each with its time and the running total before it.

    The cell holds when the newest entry expires, the running total, the numbers of the first entry and of the next one,
    the time of the last charge, and copies of the first entry and of the last one's time. What is spent is then a
    difference of two running totals. Format 1 held only the first four.
    """

    def __init__(self, length_ns: int) -> None:
        self._length_ns = length_ns

    def read(self, cells: Cells, cell: str, now: int | None) -> Reading:
        tally = cells.get(cell)
        if not tally:
            return 0, now, 0, 0, 0, 0, None, None
        _, total, first, end, charged_at, oldest, newest_at = tally if len(tally) > 4 else _from_format_1(cells, tally)
        if now is None or now < charged_at:
            now = charged_at
        live, expired = first, now - self._length_ns
        if oldest and oldest[0] <= expired:
            live, oldest = _first_after(cells, first + 1, end, expired)
        return subtract(total, oldest[1]) if oldest else 0, now, total, first, live, end, oldest, newest_at

    def charge(self, reading: Reading, cell: str, amount: Exact) -> dict[str, Any]:
        _, now, total, first, live, end, oldest, newest_at = reading
        changes: dict[str, Any] = {}
        if now is None:
            return changes
        while first < live:
            changes[str(first).zfill(_DIGITS)] = None
            first += 1
        if amount and newest_at != now:
            changes[str(end).zfill(_DIGITS)] = entry = (now, total)
            end, oldest, newest_at = end + 1, oldest or entry, now
        changes[cell] = (now + self._length_ns, add(total, amount), live, end, now, oldest, newest_at)
        return changes


def _first_after(cells: Cells, low: int, high: int, time: int) -> tuple[int, Any]:
    """The first entry after a time, with its number. It nearly always is at the front, so gallop from there."""
    found, stride = None, 0
    while low < high:
        probe = low + stride if 2 * stride < high - low else (low + high) // 2
        entry = cells.get(str(probe).zfill(_DIGITS))
        if entry[0] <= time:
            low, stride = probe + 1, 2 * stride + 1
        else:
            high, found = probe, entry
    return low, found


def _from_format_1(cells: Cells, tally: Sequence[Any]) -> tuple[Any, ...]:
    oldest, newest = (cells.get(str(number).zfill(_DIGITS)) for number in (tally[2], tally[3] - 1))
    return *tally, newest[0] if newest else 0, oldest, newest and newest[0]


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
