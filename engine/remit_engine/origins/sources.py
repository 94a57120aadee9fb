"""What an origin lists, and which strings and numbers each of its sources takes from a result."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from remit_engine.origins.index import MAX_RUN_WORDS
from remit_engine.plan.model import Target

MAX_FIELD_CHARACTERS = 200

_NAMES_AN_ID = re.compile(r"(?:^|[_. -])(?i:id|uuid|guid|number|sha|sku|pid)s?_?$|[a-z](?:Id|ID|Number|Sha|Sku)s?$")
_LOOKS_LIKE_AN_ID = re.compile(r"[A-Za-z_-]{0,64}[0-9][\w-]*", re.ASCII).fullmatch


class Narrowing(StrEnum):
    WHOLE = ""
    FIELDS = "fields"
    """Short fields and keys, and no free text."""

    IDS = "ids"
    """Short fields whose name says that they hold an id, and the keys of records that are filed by their id."""


class ResultSource(NamedTuple):
    by: str  # As in a `Target`.
    tools: str
    path: Sequence[str]
    narrowing: str

    @property
    def target(self) -> Target:
        return Target("context", self.by, self.tools)


class OriginUse(NamedTuple):
    """The value of a `from` node in a plan."""

    name: str
    has_input: bool
    results: Sequence[ResultSource]  # Sorted.
    kinds: Sequence[str]  # Of the values that the ruleset may ask this origin about.

    @staticmethod
    def of(value: Sequence[Any]) -> OriginUse:
        name, has_input, results, kinds = value
        sources = (ResultSource(by, tools, tuple(path), narrowing) for by, tools, path, narrowing in results)
        return OriginUse(name, has_input, tuple(sources), tuple(kinds))


class Taken(NamedTuple):
    """The strings and numbers that are taken from an event."""

    texts: list[str]
    """Searched for values."""

    fields: list[str]
    """Each is a value only as a whole."""

    keys: list[str]
    """The same, but never a mere word or number, since most keys only name a field."""

    numbers: list[Any]

    @staticmethod
    def empty() -> Taken:
        return Taken([], [], [], [])

    def add(self, value: Any, path: Sequence[str] = (), narrowing: str = Narrowing.WHOLE) -> None:
        for part in _at(value, path) if path else (value,):
            if narrowing == Narrowing.WHOLE:
                self._add_all(part)
            elif narrowing == Narrowing.FIELDS:
                self._add_short(part)
            else:
                self._add_ids(part)

    def _add_all(self, value: Any) -> None:
        if type(value) is str:
            self.texts.append(value)
        elif type(value) is list:
            for item in value:
                if type(item) is str:
                    self.texts.append(item)
                else:
                    self._add_all(item)
        elif type(value) is dict:
            self.keys.extend(value)
            self._add_all([*value.values()])
        elif value is not None and type(value) is not bool:
            self.numbers.append(value)

    def _add_short(self, value: Any) -> None:
        if type(value) is str:
            if len(value) <= MAX_FIELD_CHARACTERS and "\n" not in value and len(value.split()) <= MAX_RUN_WORDS:
                self.fields.append(value)
        elif type(value) is list:
            for item in value:
                self._add_short(item)
        elif type(value) is dict:
            for item in (*value, *value.values()):
                self._add_short(item)
        elif value is not None and type(value) is not bool:
            self.numbers.append(value)

    def _add_ids(self, value: Any) -> None:
        if type(value) is dict:
            for key, item in value.items():
                if type(item) is dict or (type(item) is list and item and type(item[0]) in (dict, list)):
                    self._add_ids(item)
                    if type(item) is dict and _LOOKS_LIKE_AN_ID(key):
                        self._add_short(key)
                elif len(key) <= MAX_FIELD_CHARACTERS and _names_an_id(key):
                    self._add_short(item)
        elif type(value) is list:
            for item in value:
                self._add_ids(item)


@lru_cache(maxsize=1024)
def _names_an_id(key: str) -> bool:
    return _NAMES_AN_ID.search(key) is not None


def _at(value: Any, path: Sequence[str]) -> Iterator[Any]:
    """A field is looked for in each item of a list."""
    if not path:
        yield value
    elif type(value) is list:
        for item in value:
            yield from _at(item, path)
    elif type(value) is dict and path[0] in value:
        yield from _at(value[path[0]], path[1:])
