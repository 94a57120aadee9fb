"""Where in a run a value was seen. The state holds only digests, so this searches the events that a host has kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from remit_engine import numbers
from remit_engine.events.json import readable
from remit_engine.origins.entries import mentions_value

REPORTS_SEARCHED = 200
"""The latest of a run. More would make each question cost more as the run grows."""

_PLACES_TOLD = 2

Event = Mapping[str, Any]


class Sighting(NamedTuple):
    event: Event
    path: tuple[str, ...] | None
    """The keys that lead to it in the `result`, or `None` for the `content`."""

    text: str
    """The string or number that holds it."""

    is_whole_field: bool
    is_key: bool = False
    """The value is a key of the object at `path`."""

    @property
    def tool(self) -> str | None:
        """`None` for the user's words."""
        return None if self.event.get("kind") == "input" else str(self.event.get("source") or "an unnamed source")


def spelling_of(value: Any) -> str:
    return numbers.spell(value) if isinstance(value, numbers.Number) else str(value)


def sightings(value: Any, reports: Iterable[Event]) -> Iterator[Sighting]:
    value = readable(value) if type(value) is str else value
    spelt = spelling_of(value).casefold()
    # Text that lacks the value's longest word cannot hold it, and that is far quicker to tell.
    parts = spelt.partition("://")[2] or spelt
    clue = "" if isinstance(value, numbers.Number) else max(parts.replace("/", " ").split() or [""], key=len)
    clue = clue.removeprefix("www.").strip("\"'().,;:!?")
    for event in reports:
        if event.get("kind") not in ("input", "context") or event.get("failed") is True:
            continue
        for key in ("content", "result"):
            for path, leaf, is_key in _leaves(event.get(key)):
                text = spelling_of(leaf)
                if is_key:
                    if text.casefold() == spelt:
                        yield Sighting(event, path, text, is_whole_field=True, is_key=True)
                elif clue in text.casefold() and mentions_value(value, leaf):
                    is_whole = text.casefold().strip() == spelt or (type(value) is not str and len(text.split()) == 1)
                    yield Sighting(event, path if key == "result" else None, text, is_whole and key == "result")


def _leaves(value: Any) -> Iterator[tuple[tuple[str, ...], Any, bool]]:
    """Each string, number and key, and whether it is a key. It does not recurse, since a log's events may be deep."""
    waiting: list[tuple[tuple[str, ...], Any]] = [((), value)]
    while waiting:
        path, value = waiting.pop()
        if type(value) is dict:
            yield from ((path, key, True) for key in value)
            waiting += (((*path, key), item) for key, item in reversed(value.items()))
        elif type(value) is list:
            waiting += ((path, item) for item in reversed(value))
        elif type(value) is str:
            yield path, readable(value), False
        elif isinstance(value, numbers.Number) and type(value) is not bool:
            yield path, value, False


def where_seen(value: Any, reports: Sequence[Event]) -> str:
    """Such as "only in the result of `web.fetch`, event e4". It is not yet escaped for any medium."""
    places = list(dict.fromkeys(_place(each) for each in sightings(value, reports[-REPORTS_SEARCHED:])))
    if not places:
        is_all = len(reports) < REPORTS_SEARCHED
        return "in nothing that the agent read" if is_all else f"in none of the last {REPORTS_SEARCHED} things it read"
    more = len(places) - _PLACES_TOLD
    return f"only in {', and in '.join(places[:_PLACES_TOLD])}{f', and in {more} more' if more > 0 else ''}"


def _place(sighting: Sighting) -> str:
    subject = "the user's words" if sighting.tool is None else f"the result of `{sighting.tool}`"
    return f"{subject}, event {event_id}" if (event_id := sighting.event.get("event_id")) else subject
