"""Times and durations, as whole nanoseconds. A time is counted from the Unix epoch, in UTC."""

from __future__ import annotations

import operator
import re
from datetime import date, datetime, timedelta

from remit_engine import numbers
from remit_engine.functions.kinds import BOOL, DURATION, STRING, TIME, Value
from remit_engine.functions.registry import define
from remit_engine.unknown import Unknown

SECOND = 10**9
DAY = 86_400 * SECOND

_EPOCH = date(1970, 1, 1).toordinal()
_EARLIEST = (date.min.toordinal() - _EPOCH) * DAY
_LATEST = (date.max.toordinal() - _EPOCH) * DAY
_RFC_3339 = re.compile(
    r"(\d{4}-\d\d-\d\d)"
    r"(?:[Tt ]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:\.(\d{1,30}))?([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?",
    re.ASCII,
)


class _Nanoseconds:
    __slots__ = ("ns",)

    def __init__(self, ns: int) -> None:
        self.ns = ns

    def identity(self) -> tuple[str, str]:
        return str(self.ns), ""


class Time(_Nanoseconds, Value, kind=TIME):
    __slots__ = ()

    def __str__(self) -> str:
        if not _EARLIEST <= self.ns < _LATEST + DAY:
            return f"{self.ns // SECOND} (Unix seconds)"
        return (datetime(1970, 1, 1) + timedelta(microseconds=self.ns // 1000)).isoformat() + "Z"


class Duration(_Nanoseconds, Value, kind=DURATION):
    __slots__ = ()

    def __str__(self) -> str:
        for unit, seconds in (("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)):
            if self.ns % (seconds * SECOND) == 0:
                return f"{self.ns // (seconds * SECOND)}{unit}"
        return f"{self.ns / SECOND}s"


def _read_text(text: str, *, needs_offset: bool) -> int | None:
    match = _RFC_3339.fullmatch(text)
    if match is None:
        return None
    day, hour, minute, second, fraction, offset = match.groups()
    if needs_offset and offset is None:
        return None
    try:
        seconds = (date.fromisoformat(day).toordinal() - _EPOCH) * 86_400
    except ValueError:
        return None
    if hour:
        seconds += int(hour) * 3_600 + int(minute) * 60 + int(second)
    if offset and len(offset) > 1:
        seconds -= int(offset[:3]) * 3_600 + int(offset[0] + offset[4:]) * 60
    return seconds * SECOND + (int(fraction[:9].ljust(9, "0")) if fraction else 0)


def read_instant(value: object) -> int | None:
    """An event's `time`: RFC 3339 with an offset, since a local time is ambiguous, or Unix seconds."""
    if type(value) is str:
        instant = _read_text(value, needs_offset=True)
    elif type(value) is int:
        instant = value * SECOND
    elif type(value) is float and abs(value) < _LATEST:
        micros = round(value * 1e6)
        is_whole = micros / 1e6 == value and abs(value) < 2**32  # Up to there, a float tells microseconds apart.
        instant = micros * 1_000 if is_whole else int(numbers.multiply(numbers.exact(value), SECOND))
    else:
        return None
    return instant if instant is not None and _EARLIEST <= instant < _LATEST else None


def date_of(ns: int) -> date:
    return date.fromordinal(ns // DAY + _EPOCH)


def start_of(day: date) -> int:
    return (day.toordinal() - _EPOCH) * DAY


def end_of_day(ns: int) -> int:
    return (ns // DAY + 1) * DAY


def end_of_month(ns: int) -> int:
    day = date_of(ns)
    if day.month == 12:
        return end_of_day(ns) + (31 - day.day) * DAY
    return start_of(date(day.year, day.month + 1, 1))


@define("time", STRING, gives=TIME, doc="An RFC 3339 time or date, in UTC if it has no offset.")
def _time(text: str) -> Time | Unknown:
    ns = _read_text(text, needs_offset=False)
    return Unknown("it is not an RFC 3339 time or date, such as 2027-01-02T10:00:00Z") if ns is None else Time(ns)


@define("time", TIME, gives=TIME, doc="The time itself.")
def _same_time(time: Time) -> Time:
    return time


def _define_arithmetic(name: str, left: str, right: str, gives: type[Time | Duration]) -> None:
    combine = operator.add if name == "+" else operator.sub
    define(name, left, right, gives=gives.kind, doc="Times and durations add and subtract.")(
        lambda first, second: gives(combine(first.ns, second.ns))
    )


def _define_order(name: str, kind: str) -> None:
    compare = numbers.ORDER[name]
    define(name, kind, kind, gives=BOOL, doc="Earlier and shorter are less.")(
        lambda first, second: compare(first.ns, second.ns)
    )


_define_arithmetic("+", TIME, DURATION, Time)
_define_arithmetic("+", DURATION, TIME, Time)
_define_arithmetic("+", DURATION, DURATION, Duration)
_define_arithmetic("-", TIME, DURATION, Time)
_define_arithmetic("-", TIME, TIME, Duration)
_define_arithmetic("-", DURATION, DURATION, Duration)
define("-", DURATION, gives=DURATION, doc="The same duration, backwards.")(lambda duration: Duration(-duration.ns))
for _name in numbers.ORDER:
    _define_order(_name, TIME)
    _define_order(_name, DURATION)
