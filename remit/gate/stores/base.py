"""What the gate needs of a store.

Agents share nothing, and each has one audit chain, so a writing transaction holds one agent's lock from start to end.
It is durable once it has ended. Every failure of the store is a `StoreError`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Protocol, Self

from remit.gate.audit import chain as audit
from remit.gate.audit.chain import ChainWriter, Entry, Head, Verified
from remit.gate.errors import Invalid, StoreError
from remit.gate.records.model import Record
from remit.gate.records.query import MAX_PAGE, Page, Query, words_in
from remit.gate.records.status import Change
from remit_engine import Cells, Changes, readable, run_scope

Clock = Callable[[], int]

OWN = "gate"
"""The scope for what the gate keeps about an agent as a whole."""

MASKED = "masked"
"""The queue in which a database puts the id of each masked call whose digests it keeps for a permit."""


class Transaction(ChainWriter, Protocol):
    """One agent's part of the store. It is also the engine's `State`."""

    def get(self, scope: str, /) -> Cells: ...

    def apply(self, changes: Changes) -> None: ...

    def scopes(self, prefix: str, /) -> list[str]:
        """The names of the scopes that start with `prefix`. It reads them all, so no decision uses it."""

    def erase(self, scope: str, prefix: str) -> None:
        """Delete the scope's cells whose names start with `prefix`."""

    def enqueue(self, queue: str, time: int, scope: str) -> None: ...

    def dequeue(self, queue: str, before: int, limit: int) -> list[str]:
        """Take out the scopes with the earliest times, up to `before`."""

    def find(self, id: str) -> Record | None: ...

    def has_dropped(self, id: str) -> bool:
        """Whether this is the id of a call whose record went before its time, for want of room."""

    def add(self, record: Record) -> None: ...

    def update(self, record: Record) -> None: ...

    def announce(self, change: Change, record: Record) -> None:
        """Tell the store's watchers, if it has any. `add` does so by itself."""

    def waiting_since(self, time: int, limit: int) -> list[Record]:
        """Records that have been pending since `time` or longer."""

    def cut_records(self, before: int, limit: int) -> int:
        """Delete the oldest records, while they are from before a time. Gives how many."""

    def whole(self, id: str) -> str | None:
        """What is kept apart for a pending record."""

    def set_whole(self, id: str, text: str | None) -> None: ...

    def entries_before(self, time: int, limit: int) -> list[Entry]:
        """The chain's first entries, while they are from before a time."""


class Store(ABC):
    def __init__(self) -> None:
        self.last_sweep: dict[tuple[str, int | None], int] = {}  # By agent, and the retention that a gate gave.
        self._lost: set[tuple[str, str]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def write(self, agent: str) -> AbstractContextManager[Transaction]:
        """Before anything else, it loses the runs that `lose_run` could only note."""

    @abstractmethod
    def read(self, agent: str) -> AbstractContextManager[Transaction]: ...

    @abstractmethod
    def _page(self, query: Query) -> Page: ...

    @abstractmethod
    def chains(self) -> list[str]:
        """The name of each audit chain, sorted: every agent that has done anything, and administration."""

    @abstractmethod
    def entries(self, chain: str) -> Iterator[Entry]:
        """Oldest first."""

    @abstractmethod
    def close(self) -> None: ...

    def check(self) -> None:
        """Raise `StoreError` now if the store cannot be used. A store connects on first use."""
        with self.read(audit.ADMINISTRATION):
            pass

    def page(self, query: Query) -> Page:
        """Records with their present status, newest first unless the query says otherwise."""
        if not 1 <= query.limit <= MAX_PAGE:
            raise Invalid(f"a page holds 1 to {MAX_PAGE} records")
        if query.search is not None and not words_in(query.search):
            raise Invalid("a search needs a letter or a digit")
        return self._page(query._replace(run_id=query.run_id and readable(query.run_id)))

    def records(self, query: Query) -> Iterator[Record]:
        """Every page's records."""
        while True:
            page = self.page(query)
            yield from page.records
            if page.next is None:
                return
            query = query._replace(cursor=page.next)

    def verify(self, saved: Mapping[str, Iterable[Head]] | None = None) -> dict[str, Verified]:
        """Check every chain, and that it still passes through the heads that were saved for it."""
        saved = saved or {}
        chains = sorted({*self.chains(), *saved})
        return {chain: audit.verify(chain, self.entries(chain), saved.get(chain, ())) for chain in chains}

    def lose_run(self, agent: str, run_id: str, *, down: bool = False) -> None:
        """One of the run's reports was not recorded, so its marks are unknown from now on. This never raises.

        If the store is `down`, or turns out to be, it is noted until the agent's next transaction.
        """
        self._note_lost(agent, run_scope(run_id))
        if not down:
            with suppress(StoreError), self.write(agent):
                pass

    def _note_lost(self, agent: str, scope: str) -> None:
        self._lost.add((agent, scope))

    def _lost_scopes(self, agent: str) -> list[str]:
        return [scope for owner, scope in self._lost.copy() if owner == agent] if self._lost else []

    def _forget_lost(self, agent: str, scope: str) -> None:
        self._lost.discard((agent, scope))
