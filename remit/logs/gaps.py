"""Fills in what a ruleset needs and a log did not record: times, and who acted."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from remit.logs.entry import Entry
from remit_engine import SECOND, read_instant


def with_times(entries: Iterable[Entry], interval_s: int) -> Iterator[Entry]:
    """An event with no time is put `interval_s` after the event before it; the first, at the Unix epoch."""
    next_s, last_time = 0, None
    for entry in entries:
        if entry.event is not None:
            if (time := entry.event.get("time")) is not None:
                last_time = time
            else:
                if last_time is not None and (instant := read_instant(last_time)) is not None:
                    next_s = -(-instant // SECOND) + interval_s
                entry.event["time"] = next_s
                next_s, last_time = next_s + interval_s, None
        yield entry


def with_defaults(entries: Iterable[Entry], defaults: Mapping[str, dict[str, Any]]) -> Iterator[Entry]:
    """`defaults` holds an `actor`, `facts` or both. An event's own fields win."""
    for entry in entries:
        if entry.event is not None:
            for key, fields in defaults.items():
                if (own := entry.event.get(key)) is None:
                    entry.event[key] = fields
                elif type(own) is dict:
                    entry.event[key] = fields | own
        yield entry
