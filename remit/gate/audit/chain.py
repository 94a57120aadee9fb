"""Hash chains of who did what. There is one for each agent, and one for administration.

An entry's hash covers its fields and the hash before it. No entry holds a payload or a token. Retention cuts only a
chain's start, and then appends a checkpoint that names the last entry cut, so a start that was cut by anything else
shows. The hashes have no key: whoever can write to the store can write a new chain, which only a saved head reveals.
"""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple, Protocol

ADMINISTRATION = "@administration"
"""The chain's name, which no agent can have."""

GATE = "gate"
"""Who acts when time runs out."""

CHECKPOINT = "checkpoint"


class Entry(NamedTuple):
    number: int  # From 1.
    time: int
    who: str
    action: str
    subject: str
    detail: str
    hash: str


class Head(NamedTuple):
    number: int
    hash: str


START = Head(0, "")
EntryFields = tuple[int, int, str, str, str, str, str]
"""An `Entry` as a plain tuple, which is quicker to make."""


class ChainWriter(Protocol):
    """The part of a writing transaction that holds an agent's chain."""

    agent: str
    now: int

    def head(self) -> tuple[int, str]:
        """The number and hash of the chain's last entry."""

    def append(self, entry: EntryFields) -> None: ...

    def cut_entries(self, through: int) -> None: ...


def _seal(previous: str, chain: str, number: int, time: int, who: str, action: str, subject: str, detail: str) -> str:
    # No field can hold NUL, so they cannot run into each other.
    return sha256(f"{previous}\0{chain}\0{number}\0{time}\0{who}\0{action}\0{subject}\0{detail}".encode()).hexdigest()


def log(tx: ChainWriter, who: str, action: str, subject: str, detail: str = "") -> None:
    """Add an entry to the chain of the transaction's agent."""
    number, previous = tx.head()
    fields = (number + 1, tx.now, who, action, subject, detail)
    tx.append((*fields, _seal(previous, tx.agent, *fields)))


def cut(tx: ChainWriter, last: Entry) -> None:
    """Delete a chain's entries up to this one, leaving a checkpoint."""
    log(tx, GATE, CHECKPOINT, str(last.number), last.hash)
    tx.cut_entries(last.number)


class Verified(NamedTuple):
    head: Head
    problem: str | None


def verify(chain: str, entries: Iterable[Entry], saved: Iterable[Head] = ()) -> Verified:
    """Check a chain's entries, oldest first, and that it still passes through each head that was saved earlier."""
    first, last, start = None, START, START
    unseen = set(saved)
    for entry in entries:
        if first is None:
            first = entry
        elif not _follows(chain, last, entry):
            return Verified(last, f"the entry after {last.number} was changed or removed")
        last = Head(entry.number, entry.hash)
        unseen.discard(last)
        if entry.action == CHECKPOINT and entry.subject.isdecimal():
            start = Head(int(entry.subject), entry.detail)
            unseen.discard(start)
    if first is not None and not _follows(chain, start, first):
        return Verified(last, f"entry {first.number} was changed, or entries before it were removed")
    return Verified(last, _why_unseen(max(unseen), start, last) if unseen else None)


def _follows(chain: str, before: Head, entry: Entry) -> bool:
    return entry.number == before.number + 1 and entry.hash == _seal(before.hash, chain, *entry[:-1])


def _why_unseen(saved: Head, start: Head, last: Head) -> str:
    if saved.number > last.number:
        return f"it had {saved.number} entries, and now ends at {last.number}"
    if saved.number < start.number:
        return f"the saved head, entry {saved.number}, cannot be checked: all up to {start.number} were cut"
    return f"entry {saved.number} differs from the saved head, so the chain was written anew"
