"""Writes to the entries of one lasting name. A write with an unknown part makes unknown all that it might change."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from remit_engine.functions.equality import Identity
from remit_engine.state.cells import TALLY, Changes, State, locate
from remit_engine.state.lasting.deadlines import Deadlines
from remit_engine.state.lasting.table import FOREVER, NEVER, NO_ENTRY, PLAIN, Doubt, Table, TableHead, TimedEntry
from remit_engine.state.remembered import NOT_ENCODED
from remit_engine.unknown import Unknown

_MOST_DOUBTS = 8
_MOST_UNDATED = 64


class Put(NamedTuple):
    """What one clause writes for one key."""

    key: Identity | Unknown
    lifetime_ns: int
    is_sure: bool  # The clause's condition is true, and not unknown.
    value: Sequence[Any] = ()  # A remembered one, encoded.


class TableEditor(Table):
    """It reads its own changes, and leaves the state alone."""

    def __init__(self, state: State, scope: str, now: int | None) -> None:
        self._written: dict[str, Any] = {}
        super().__init__(state, scope, now)
        self._before = self.head
        self._sure, self._maybe = Deadlines(self.head.sure), Deadlines(self.head.maybe)
        if self.is_dated and self.head.undated:
            self._date_earlier_writes()

    def _tally(self, scope: str) -> Any:
        return self._written[scope] if scope in self._written else super()._tally(scope)

    def changes(self) -> Changes:
        if self.head is self._before and not self._written:
            return {}
        kinds = self.head.kinds if self._maybe.buckets else {}
        head = self.head._replace(sure=tuple(self._sure.buckets), maybe=tuple(self._maybe.buckets), kinds=kinds)
        free_at = FOREVER if head.undated else head.free_at
        written = {**self._written, self.scope: (free_at, *head) if free_at > NEVER else None}
        return {scope: {TALLY: tally} for scope, tally in written.items()}

    def put(self, puts: Iterable[Put]) -> None:
        """All that one event marks or remembers. Of several lifetimes for one key, the longest stands."""
        by_entry: dict[str, list[tuple[str, Put]]] = {}
        keyless = []
        for put in puts:
            if isinstance(put.key, Unknown):
                keyless.append(put)
            else:
                scope, spelling = locate(self.scope, put.key)
                by_entry.setdefault(scope, []).append((spelling, put))
        for scope, spelt in by_entry.items():
            self._put_entry(scope, spelt)
        for put in keyless:
            if not self.is_dated:
                self._note_undated("", put.lifetime_ns)
                continue
            until = self.now_ns + put.lifetime_ns
            # Any value may have been replaced, and a mark that would have lasted longer may have been cut short.
            self.doubt_all(NEVER if put.value else until if until < self.head.free_at else FOREVER, until)

    def _put_entry(self, scope: str, spelt: Sequence[tuple[str, Put]]) -> None:
        spelling, longest = max(spelt, key=lambda each: (each[1].is_sure, each[1].lifetime_ns, each[0]))
        lifetimes = [put.lifetime_ns for _, put in spelt]
        if not self.is_dated:
            self._note_undated(scope, max(lifetimes))
            return
        old = self.entry(scope)
        if old.maybe_until <= self.now_ns:
            old = NO_ENTRY
        now = max(self.now_ns, old.written_at)  # Time never runs backwards for an entry.
        is_mixed = not old.is_only(spelling) or any(each != spelling for each, _ in spelt)
        values = {tuple(put.value) for _, put in spelt}
        sure_until, maybe_until = now + longest.lifetime_ns, now + max(lifetimes)
        if not longest.is_sure:
            sure_until = NEVER if is_mixed else min(old.sure_until, now + min(lifetimes))
            values.add(tuple(old.value))
        if is_mixed or not longest.is_sure:
            maybe_until = max(maybe_until, old.maybe_until)
        is_ambiguous = longest.value and (len(values) > 1 or len({each for each, _ in spelt}) > 1)
        value = NOT_ENCODED if is_ambiguous else longest.value
        self._store(scope, TimedEntry(0, 0, now, sure_until, maybe_until, spelling, is_mixed, value))
        kind = "" if isinstance(longest.key, Unknown) or value else longest.key[0]
        if kind and self.head.kinds.get(kind, NEVER) < maybe_until:
            self.head = self.head._replace(kinds={**self.head.kinds, kind: maybe_until})

    def unmark(self, key: Identity | Unknown, *, is_sure: bool) -> None:
        if isinstance(key, Unknown) or (key != PLAIN and self.has_other_kinds(key[0])):
            self.doubt_all(NEVER, NEVER)
        if not isinstance(key, Unknown):
            scope, spelling = locate(self.scope, key)
            old = self.entry(scope)
            if is_sure and old.is_only(spelling):
                self.remove(scope)
            elif old.sure_until > self.now_ns:
                self._store(scope, old._replace(sure_until=NEVER))

    def remove(self, scope: str) -> None:
        if scope in self.head.undated:
            self.head = self.head._replace(undated={key: ns for key, ns in self.head.undated.items() if key != scope})
        if self.has_doubt() or self._tally(scope) is not None:
            self._store(scope, NO_ENTRY)

    def clear(self) -> None:
        if self.head.free_at > NEVER or self.head.undated:
            number = self.head.number + 1
            self.head = TableHead(self.head.free_at, number, number, number)
            self._sure, self._maybe = Deadlines(), Deadlines()

    def doubt_all(self, sure_until: int, maybe_until: int) -> None:
        head = self.head
        if maybe_until == NEVER and not self._maybe.buckets:
            return
        number = head.number + 1
        doubts = [*head.doubts, Doubt(number, sure_until, maybe_until)]
        if len(doubts) > _MOST_DOUBTS:
            first, second = doubts[:2]
            doubts[:2] = [Doubt(second[0], min(first[1], second[1]), max(first[2], second[2]))]
        self.head = head._replace(free_at=max(head.free_at, maybe_until), number=number, doubts=tuple(doubts))
        if sure_until < FOREVER:
            self.head, self._sure = self.head._replace(counted=number), Deadlines()

    def dismiss_doubts(self, scopes: Iterable[str]) -> None:
        """Take it that no change with an unknown part happened. `scopes` are those of all the name's entries."""
        self.head = self.head._replace(doubts=(), undated={})
        for scope in scopes:
            entry = self.entry(scope)
            if entry.sure_until <= self.now_ns or tuple(entry.value) == NOT_ENCODED:
                self.remove(scope)
            elif entry.maybe_until > entry.sure_until or entry.number < self.head.counted:
                self._store(scope, entry._replace(maybe_until=entry.sure_until))

    def _store(self, scope: str, entry: TimedEntry) -> None:
        """The entry's `free_at` and `number` are filled in here."""
        head, old = self.head, self.stored(scope)
        self._maybe.remove(old.maybe_until)
        if old.number >= head.counted:
            self._sure.remove(old.sure_until)
        for deadlines, until in ((self._sure, entry.sure_until), (self._maybe, entry.maybe_until)):
            if until > NEVER:
                deadlines.add(until, self.now_ns)
        # The entry says that earlier doubts do not apply to it, so it must stay for as long as they last.
        free_at = max([entry.maybe_until, *(doubt[2] for doubt in head.doubts)])
        self._written[scope] = (free_at, head.number + 1, *entry[2:]) if free_at > self.now_ns else None
        self.head = TableHead(max(head.free_at, free_at), head.number + 1, *head[2:])

    def _note_undated(self, scope: str, lifetime_ns: int) -> None:
        undated = {**self.head.undated, scope: max(lifetime_ns, self.head.undated.get(scope, 0))}
        if len(undated) > _MOST_UNDATED:
            undated = {"": max(undated.values())}
        self.head = self.head._replace(undated=undated)

    def _date_earlier_writes(self) -> None:
        """They were made no later than now, so they have lapsed by one lifetime from now."""
        undated, self.head = self.head.undated, self.head._replace(undated={})
        for scope, lifetime_ns in undated.items():
            if scope:
                old = self.entry(scope)
                until = max(old.maybe_until, self.now_ns + lifetime_ns)
                self._store(scope, old._replace(sure_until=NEVER, maybe_until=until))
            else:
                self.doubt_all(NEVER, self.now_ns + lifetime_ns)
