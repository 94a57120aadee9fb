"""Local time. A zone's rules come from the plan, so neither the host's zone nor its zone files have any say."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Any

from remit_engine.functions.kinds import MAP, STRING, TIME, ZONE, Value
from remit_engine.functions.registry import define
from remit_engine.functions.time import DAY, SECOND, Time, date_of, end_of_day, end_of_month, start_of
from remit_engine.unknown import Unknown

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

_FIRST, _LAST = start_of(date(2, 1, 1)), start_of(date(9998, 1, 1))
_NO_CALENDAR = Unknown("it is not in the years 2 to 9997")


class Zone(Value, kind=ZONE):
    """Made from a zone's rules, in which times are Unix seconds and offsets are seconds ahead of UTC:

    - `changes`: when the offset changed, in order.
    - `offsets`: the offset before the first change, and then that after each.
    - `yearly`: the changes of every later year, each `[month, week, weekday, time, offset]`. Week 5 is the last,
      weekday 0 is Sunday, and `time` is in seconds from the start of that day in UTC.
    """

    __slots__ = ("_changes", "_offsets", "_yearly")

    def __init__(self, rules: Mapping[str, Any]) -> None:
        self._changes: list[int] = [seconds * SECOND for seconds in rules["changes"]]
        self._offsets: list[int] = [seconds * SECOND for seconds in rules["offsets"]]
        self._yearly = tuple(map(tuple, rules["yearly"]))

    def offset_at(self, ns: int) -> tuple[int, int | None]:
        """The offset at this time, and when it next changes."""
        position = bisect_right(self._changes, ns)
        if position < len(self._changes):
            return self._offsets[position], self._changes[position]
        offset = self._offsets[-1]
        if self._yearly and _FIRST <= ns < _LAST:
            for when, after in _changes_around(self._yearly, date_of(ns).year):
                if when > ns:
                    return offset, when
                if not self._changes or when > self._changes[-1]:
                    offset = after
        return offset, None

    def end_of_day(self, ns: int) -> int:
        return self._when_clocks_reach(end_of_day(ns + self.offset_at(ns)[0]), ns)

    def end_of_month(self, ns: int) -> int:
        local = ns + self.offset_at(ns)[0]
        return self._when_clocks_reach(end_of_month(local if _FIRST <= ns < _LAST else ns), ns)

    def _when_clocks_reach(self, local: int, ns: int) -> int:
        """The first time from `ns` on at which the clocks show `local` or later. They may skip it."""
        while True:
            offset, change = self.offset_at(ns)
            if change is None or local - offset < change:
                return max(local - offset, ns)
            ns = change


@lru_cache(maxsize=64)
def _changes_around(yearly: tuple[tuple[int, ...], ...], year: int) -> list[tuple[int, int]]:
    changes = []
    for each in (year - 1, year, year + 1):
        for month, week, weekday, seconds, offset in yearly:
            first = date(each, month, 1)
            days = range(start_of(first), end_of_month(start_of(first)), DAY)[(weekday - first.isoweekday()) % 7 :: 7]
            changes.append((days[min(week, len(days)) - 1] + seconds * SECOND, offset * SECOND))
    return sorted(changes)


@define("time zone", STRING, MAP, gives=ZONE, doc="A zone, from its name and the rules that the compiler found for it.")
def _zone(_name: str, rules: dict[str, Any]) -> Zone:
    return Zone(rules)


@define("local", TIME, ZONE, gives=MAP, doc="The `.hour`, `.minute`, `.weekday` and `.date` in a zone.", costly=True)
def _local(time: Time, zone: Zone) -> dict[str, Any] | Unknown:
    if not _FIRST <= time.ns < _LAST:
        return _NO_CALENDAR
    local = time.ns + zone.offset_at(time.ns)[0]
    day, (hour, minute) = date_of(local), divmod(local % DAY // (60 * SECOND), 60)
    return {"hour": hour, "minute": minute, "weekday": WEEKDAYS[day.weekday()], "date": day.isoformat()}
