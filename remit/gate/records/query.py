"""Which records to list, and the words by which a record is found."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from remit.gate.records.model import Record

DEFAULT_PAGE = 100
MAX_PAGE = 200
MAX_WORDS = 64
"""Of a record, or of a search. Later ones are not searched."""

_MAX_WORD_CHARACTERS = 40
_MAX_TEXT_CHARACTERS = 2_000
_WORD = r"[^\W_]+"


class Query(NamedTuple):
    """`None` leaves a field open."""

    agents: Collection[str] | None = None
    run_id: str | None = None
    status: str | None = None
    verdict: str | None = None
    kinds: Collection[str] | None = None
    tool: str | None = None
    incident: str | None = None
    rule: str | None = None  # One of the findings is this rule's.
    warn: bool | None = None  # Whether a finding is a warning. With `rule`, whether one of that rule's is.
    search: str | None = None  # The record has each of these words.
    since: int | None = None  # From this time on...
    until: int | None = None  # ...and before this one.
    oldest_first: bool = False
    cursor: int | None = None  # The `next` of the page before.
    limit: int = DEFAULT_PAGE

    def selects(self, record: Record) -> bool:
        """Whether a record, with its present status, passes the filters."""
        actions = [each.action for each in record.findings if self.rule in (None, each.rule)]
        equal = ("run_id", "status", "verdict", "tool", "incident")
        return (
            all(getattr(self, field) in (None, getattr(record, field)) for field in equal)
            and (self.agents is None or record.agent in self.agents)
            and (self.kinds is None or record.kind in self.kinds)
            and (self.rule is None or bool(actions))
            and self.warn in (None, "warn" in actions)
            and (self.since is None or record.time >= self.since)
            and (self.until is None or record.time < self.until)
            and (self.search is None or words_in(self.search) <= words_of(record))
        )


class Page(NamedTuple):
    records: list[Record]
    next: int | None  # `None` on the last page. Another may be short, and a search's even empty.


def words_of(record: Record) -> set[str]:
    """The first words of its tool, its ids and the values in its masked event."""
    event = record.event
    values = [event.get(key) for key in ("arguments", "actor", "purpose", "content", "result")]
    return words_in([record.tool, record.run_id, record.event_id, values])


def words_in(value: object) -> set[str]:
    words: set[str] = set()
    for text in _texts(value):
        for word in re.findall(_WORD, text[:_MAX_TEXT_CHARACTERS].lower()):
            words.add(word[:_MAX_WORD_CHARACTERS])
            if len(words) == MAX_WORDS:
                return words
    return words


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
