"""Reading the entries of one lasting name.

Each entry is a scope of its own, so that a store frees it when it lapses, and no read or write costs more as entries
grow. The name's head is one more scope. It records what applies to all entries at once: that they were cleared, or put
in doubt. Changes are numbered, and such a record applies to the entries that were written before it.

An entry is surely held until one time, and perhaps held until another. No answer depends on whether a scope that has
lapsed was already freed.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from remit_engine.functions.equality import Identity, identify, spelt_alike
from remit_engine.state.cells import TALLY, State, locate
from remit_engine.state.lasting.deadlines import perhaps_after, surely_after
from remit_engine.state.marks import PERHAPS
from remit_engine.state.remembered import decode
from remit_engine.unknown import WRONG_TYPE, Truth, Unknown

NEVER = -(2**70)
FOREVER = 2**80
PLAIN: Identity = ("", "", "")
"""A mark without a value is kept as the entry of this one."""

_NO_TIME = Unknown("the event's time could not be read")


class TimedEntry(NamedTuple):
    free_at: int = NEVER  # First, as `expires_at` reads it. All times are Unix nanoseconds.
    number: int = -1
    written_at: int = NEVER
    sure_until: int = NEVER
    maybe_until: int = NEVER
    spelling: str = ""
    is_mixed: bool = False  # It may also be held in another spelling, which may or may not be the same key.
    value: Sequence[Any] = ()  # A remembered one, encoded.

    def is_only(self, spelling: str) -> bool:
        return not self.is_mixed and spelt_alike(spelling, [self.spelling]) is True


class Doubt(NamedTuple):
    """A change with an unknown key, which may have been to any entry."""

    number: int
    sure_until: int  # No entry is sure after this.
    maybe_until: int  # Any entry is perhaps held until this.


class TableHead(NamedTuple):
    """It is stored after the time at which it may be freed, which is `free_at` unless it has `undated` writes."""

    free_at: int = NEVER  # No earlier than any entry's.
    number: int = 0  # Of the last change.
    cleared: int = 0  # An entry with a lower number is gone.
    counted: int = 0  # An entry with a lower number is not in `sure`.
    sure: Sequence[Sequence[int]] = ()  # The `Deadlines` of entries' `sure_until`...
    maybe: Sequence[Sequence[int]] = ()  # ...and of their `maybe_until`.
    kinds: Mapping[str, int] = {}  # For each kind of key, a time by which all such entries have lapsed.
    doubts: Sequence[Sequence[int]] = ()
    undated: Mapping[str, int] = {}
    """Writes by events with no readable time: each one's lifetime, by its entry's scope, or by "" for any entry."""


_NO_HEAD, NO_ENTRY = TableHead(), TimedEntry()


class Table:
    """One name, as of one time. `scope` is that of its head."""

    def __init__(self, state: State, scope: str, now: int | None) -> None:
        self.state, self.scope = state, scope
        self.is_dated, self.now_ns = now is not None, NEVER if now is None else now
        stored = self._tally(scope)
        self.head = _NO_HEAD if stored is None else TableHead._make(stored[1:])

    def _tally(self, scope: str) -> Any:
        cells = self.state.get(scope)
        return None if cells is None else cells.get(TALLY)

    def stored(self, scope: str) -> TimedEntry:
        stored = self._tally(scope)
        return NO_ENTRY if stored is None or stored[1] < self.head.cleared else TimedEntry._make(stored)

    def entry(self, scope: str) -> TimedEntry:
        """The entry as the doubts since it was written have left it."""
        entry = self.stored(scope)
        if entry.free_at <= self.now_ns:
            entry = NO_ENTRY
        for number, sure_until, maybe_until in self.head.doubts:
            if number > entry.number:
                sure_until, maybe_until = min(entry.sure_until, sure_until), max(entry.maybe_until, maybe_until)
                entry = entry._replace(sure_until=sure_until, maybe_until=maybe_until)
        if self.head.undated and (scope in self.head.undated or "" in self.head.undated):
            return entry._replace(sure_until=NEVER, maybe_until=FOREVER)
        return entry

    def has_doubt(self) -> bool:
        """Whether any key at all is perhaps held."""
        return bool(self.head.undated) or any(doubt[2] > self.now_ns for doubt in self.head.doubts)

    def has_other_kinds(self, kind: str) -> bool:
        return any(other != kind and until > self.now_ns for other, until in self.head.kinds.items())

    def _is_empty(self) -> bool:
        return not (perhaps_after(self.head.maybe, self.now_ns) or self.has_doubt())

    def is_marked(self) -> Truth:
        """`marked(NAME)`."""
        if self._is_empty():
            return False
        return True if self.is_dated and surely_after(self.head.sure, self.now_ns) else PERHAPS

    def holds(self, value: Callable[[], object]) -> Truth:
        """`marked(NAME, value)`. The value is only worked out if the mark may hold any."""
        if self._is_empty():
            return False
        identity = identify(value())
        if isinstance(identity, Unknown):
            return identity
        truth = self._find(identity)[0]
        return WRONG_TYPE if truth is False and self.has_other_kinds(identity[0]) else truth

    def recall(self, key: object) -> Any:
        """`NAME[key]`: the value, `None` if there is none, or unknown."""
        identity = identify(key)
        if isinstance(identity, Unknown):
            return identity
        truth, entry = self._find(identity)
        return decode(*entry.value) if truth is True else None if truth is False else truth

    def _find(self, identity: Identity) -> tuple[Truth, TimedEntry]:
        scope, spelling = locate(self.scope, identity)
        entry = self.entry(scope)
        if entry.maybe_until <= self.now_ns:
            return False, entry
        if not self.is_dated:
            return _NO_TIME, entry
        return spelt_alike(spelling, [entry.spelling]) if self.now_ns < entry.sure_until else PERHAPS, entry
