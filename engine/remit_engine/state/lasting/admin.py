"""Listing and clearing lasting entries, for people. Unlike a decision, this reads every entry of a name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

from remit_engine import numbers
from remit_engine.functions.dispatch import Overloads
from remit_engine.functions.equality import Tuple, identify, kinds_in
from remit_engine.functions.kinds import READERS
from remit_engine.functions.registry import FUNCTIONS
from remit_engine.functions.time import Time
from remit_engine.state.cells import Changes, Overlay, State, locate
from remit_engine.state.lasting.editing import TableEditor
from remit_engine.state.lasting.table import FOREVER, Table
from remit_engine.state.remembered import decode
from remit_engine.state.slots import Slots
from remit_engine.unknown import Unknown

EVERY_KEY = "*"


class ListableState(State, Protocol):
    def scopes(self, prefix: str, /) -> Iterable[str]:
        """The names of the scopes that start with `prefix`."""


class LastingEntry(NamedTuple):
    name: str
    id: str  # The digest of its key, or `EVERY_KEY` if any key may have been written.
    until: str | None  # RFC 3339. `None` if the event that may have written it had no time.
    is_known: bool
    value: Any = None  # A remembered one, as JSON; a number with a fraction is a string of its digits.


class LastingMemory:
    """The lasting entries of one plan in one state. Changes are given back, for the caller to apply."""

    def __init__(self, slots: Slots, state: ListableState, now_ns: int, pending: Changes | None = None) -> None:
        """`pending` are changes to existing entries that the caller has not applied yet."""
        self._slots, self._state, self._scopes, self._now = slots, Overlay(state, pending or {}), state.scopes, now_ns

    def entries(self, name: str | None = None) -> Iterator[LastingEntry]:
        for own_name, head in self._heads(name):
            table = Table(self._state, head, self._now)
            if table.has_doubt():
                until = FOREVER if table.head.undated else max(doubt[2] for doubt in table.head.doubts)
                yield LastingEntry(own_name, EVERY_KEY, _spell(until), False)
            for scope in self._scopes(f"{head}:"):
                if table.stored(scope).maybe_until > self._now:
                    entry = table.entry(scope)
                    value = decode(*entry.value) if entry.value else None
                    is_known = self._now < entry.sure_until and not isinstance(value, Unknown)
                    until = entry.sure_until if is_known else entry.maybe_until
                    yield LastingEntry(
                        own_name, scope[len(head) + 1 :], _spell(until), is_known, _plain(value, is_known)
                    )

    def clear(
        self, name: str | None = None, *, id: str | None = None, key: Any = None, only_unknown: bool = False
    ) -> Changes:
        """Clear every entry, of one name or of all. Or only the one with this `id`, or this `key` (a list for a
        tuple). With `only_unknown`, or the id `EVERY_KEY`, what is known stays, and the rest is taken as never written.
        """
        changes: Changes = {}
        for _, head in self._heads(name):
            table = TableEditor(self._state, head, self._now)
            if only_unknown or id == EVERY_KEY:
                table.dismiss_doubts(list(self._scopes(f"{head}:")))
            elif id is not None or key is not None:
                for scope in [f"{head}:{id}"] if id is not None else _scopes_of(table, key):
                    if table.stored(scope).free_at > self._now or (name is not None and key is not None):
                        table.remove(scope)
            else:
                table.clear()
            changes |= table.changes()
        return changes

    def _heads(self, name: str | None) -> list[tuple[str, str]]:
        heads = [(slot.name, self._slots.stored(slot)) for slot in self._slots.lasting if name in (None, slot.name)]
        if name is not None and not heads:
            raise ValueError(f"the ruleset keeps nothing for a time under the name {name!r}")
        return sorted(heads)


def _spell(time_ns: int) -> str | None:
    return None if time_ns >= FOREVER else str(Time(time_ns))


def _plain(value: Any, is_known: bool) -> Any:
    if not is_known:
        return None
    return numbers.spell(value) if type(value) is Decimal else str(value) if type(value) is Time else value


def _scopes_of(table: Table, key: Any) -> Iterator[str]:
    """The key as it is given, and as each kind of key that the name holds: a string may stand for a path, say."""
    for kinds in ([], *map(kinds_in, table.head.kinds)):
        parts = [*key] if type(key) in (list, tuple) else [key]
        for position, (part, kind) in enumerate(zip(parts, kinds, strict=False)):
            if READERS.get(kind) in FUNCTIONS:
                parts[position] = Overloads(READERS[kind])[type(part),](part)
        identity = identify(Tuple(parts) if type(key) in (list, tuple) else parts[0])
        if not isinstance(identity, Unknown):
            yield locate(table.scope, identity)[0]
