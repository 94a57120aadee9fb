"""The store on a SQL database. It keeps the connections, and the tables in their newest format.

`sqlite.py` and `postgres.py` add only how to connect, lock and tell the time.
"""

from __future__ import annotations

import os
from abc import abstractmethod
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import accumulate
from queue import Empty, SimpleQueue
from threading import Lock, get_ident
from typing import Protocol

from remit.gate import runs
from remit.gate.audit.chain import ADMINISTRATION, Entry
from remit.gate.errors import StoreError
from remit.gate.records.model import Record
from remit.gate.records.query import MAX_PAGE, Page, Query
from remit.gate.stores.base import Store
from remit.gate.stores.sql import listing, rows, schema, searching
from remit.gate.stores.sql.cells import CellTable
from remit.gate.stores.sql.connection import Connection
from remit.gate.stores.sql.transaction import SqlTransaction

WAIT_SECONDS = 8
"""For a connection or a lock. It is under a hook's usual time-out, so that the hook can still say what went wrong."""

MAX_PAGE_CHARACTERS = 8 << 20
"""A page ends early rather than hold more, since an event that waits is kept however long it is."""


class Watcher(Protocol):
    """Is shown each writing transaction, whose `changes` say what became of records."""

    def before_commit(self, tx: SqlTransaction) -> None: ...

    def after_commit(self, tx: SqlTransaction) -> None:
        """This must not raise, or wait."""


class SqlStore(Store):
    name: str  # For messages, so without a password.
    spellings: Mapping[str, str]  # See `schema.py`.
    failures: tuple[type[Exception], ...]

    def __init__(self, connections: int, *, must_exist: bool) -> None:
        super().__init__()
        self._connections = connections
        self._must_exist = must_exist
        self.watchers: list[Watcher] = []
        self._inherited: list[Connection] = []
        self._start_pool()

    def _start_pool(self) -> None:
        self._process = os.getpid()
        self._idle: list[Connection] = []
        self._slots: SimpleQueue[None] = SimpleQueue()  # One for each connection that may yet be used.
        for _ in range(self._connections):
            self._slots.put(None)
        self._turns: defaultdict[str, Lock] = defaultdict(Lock)
        self._cells: dict[str, CellTable] = {}
        self._shared: dict[int, dict[str, SqlTransaction]] = {}  # By thread, and then by agent.

    @abstractmethod
    def _connect(self) -> Connection: ...

    @abstractmethod
    def _begin(self, connection: Connection, lock: str | None, wait_s: float) -> int:
        """Start a transaction, with an agent's lock if it is to write, and give the time once it has the lock."""

    @abstractmethod
    def _has_tables(self, connection: Connection) -> bool: ...

    def _scrub(self, connection: Connection) -> None:
        """Once a deletion is committed, remove what traces of it the database lets go of. This never raises."""

    def turn_of(self, agent: str) -> str:
        """Agents with the same turn would wait for one another in the database. They wait in this process instead."""
        return agent

    def write(self, agent: str) -> AbstractContextManager[SqlTransaction]:
        """The transaction of `ADMINISTRATION` holds every agent's lock."""
        parts = self._shared.get(get_ident()) if self._shared else None
        if parts is None:
            return self._transaction(agent, True, WAIT_SECONDS)
        if agent not in parts:
            first = next(iter(parts.values()))
            assert self.turn_of(agent) == self.turn_of(first.agent)
            parts[agent] = self._start_writing(first.connection, agent, first.now)
        return nullcontext(parts[agent])

    def read(self, agent: str = ADMINISTRATION) -> AbstractContextManager[SqlTransaction]:
        return self._transaction(agent, False, WAIT_SECONDS)

    def together(self, agent: str, *, waits: bool = True) -> AbstractContextManager[object]:
        """Within it, what this thread writes for agents of the same turn shares one commit, at its end.

        A `write` that raises is not rolled back by itself. That suits the gate, which refuses before it writes.
        """
        return self._transaction(agent, True, WAIT_SECONDS if waits else 0, shared=True)

    @contextmanager
    def _transaction(self, agent: str, writes: bool, wait_s: float, shared: bool = False) -> Iterator[SqlTransaction]:
        if self._process != os.getpid():
            self._inherited += self._idle  # They are the parent's. Even closing them here would disturb it.
            self._start_pool()
        turn = self._turns[self.turn_of(agent)] if writes else None
        self._take(turn, wait_s)
        connection = None
        try:
            connection, now = self._open(agent if writes else None, wait_s)
            if writes:
                parts = {agent: self._start_writing(connection, agent, now)}
                if shared:
                    self._shared[get_ident()] = parts
                yield parts[agent]
                self._commit(connection, parts.values())
            else:
                yield SqlTransaction(connection, CellTable(agent), now, writes=False)
                connection.execute("COMMIT")
            self._idle.append(connection)
        except BaseException as error:
            if connection is not None:
                self._roll_back(connection)
            if isinstance(error, self.failures):
                cause = str(error).partition("\n")[0]
                raise StoreError(f"the store {self.name} cannot be used: {cause}") from error
            raise
        finally:
            if shared:
                self._shared.pop(get_ident(), None)
            self._slots.put(None)
            if turn is not None:
                turn.release()

    def _start_writing(self, connection: Connection, agent: str, now: int) -> SqlTransaction:
        cells = self._cells.pop(agent) if agent in self._cells else CellTable(agent)
        tx = SqlTransaction(connection, cells, now, writes=True)
        tx.lost = self._lost_scopes(agent)
        for scope in tx.lost:
            runs.lose_report(tx, scope)
        return tx

    def _commit(self, connection: Connection, parts: Collection[SqlTransaction]) -> None:
        for tx in parts:
            for watcher in self.watchers:
                watcher.before_commit(tx)
            tx.end()
        connection.execute("COMMIT")
        for tx in parts:
            self._cells[tx.agent] = tx.cells
            for scope in tx.lost:
                self._forget_lost(tx.agent, scope)
            if tx.has_erased_event:
                self._scrub(connection)
            for watcher in self.watchers:
                watcher.after_commit(tx)

    def _take(self, turn: Lock | None, wait_s: float) -> None:
        """Wait for a writer's turn, and only then for a slot, so that waiting writers keep no reader out."""
        if turn is not None and not turn.acquire(True, wait_s):
            raise self._too_busy()
        try:
            self._slots.get(True, wait_s)
        except BaseException as error:
            if turn is not None:
                turn.release()
            raise self._too_busy() if isinstance(error, Empty) else error from None

    def _too_busy(self) -> StoreError:
        return StoreError(f"the store {self.name} is too busy, or another program has locked it")

    def _is_broken(self, connection: Connection) -> bool:
        return False

    def _open(self, lock: str | None, wait_s: float) -> tuple[Connection, int]:
        while True:
            try:
                connection, fresh = self._idle.pop(), False
            except IndexError:
                connection, fresh = self._connect(), True
            try:
                if fresh:
                    self._upgrade(connection)
                return connection, self._begin(connection, lock, wait_s)
            except BaseException:
                # After the database restarts, every idle connection is dead, and that is no reason to fail.
                retry = not fresh and self._is_broken(connection)
                with suppress(*self.failures):
                    connection.close()
                if not retry:
                    raise

    def _roll_back(self, connection: Connection) -> None:
        try:
            connection.execute("ROLLBACK")
        except self.failures:
            with suppress(*self.failures):
                connection.close()
        else:
            self._idle.append(connection)

    def _upgrade(self, connection: Connection) -> None:
        self._begin(connection, None, WAIT_SECONDS)
        found = self._format(connection)
        connection.execute("COMMIT")
        if not found and self._must_exist:
            raise StoreError(f"{self.name} is not a Remit store")
        if found < len(schema.FORMATS):
            now = self._begin(connection, ADMINISTRATION, WAIT_SECONDS)
            for done in range(self._format(connection), len(schema.FORMATS)):  # Another process may have been quicker.
                for step in schema.FORMATS[done]:
                    if isinstance(step, str):
                        connection.execute(step.format_map(self.spellings))
                    else:
                        step(connection, now)
                connection.execute("INSERT INTO remit_formats VALUES (?)", (done + 1,))
            connection.execute("COMMIT")
            if found:
                self._scrub(connection)

    def _format(self, connection: Connection) -> int:
        if not self._has_tables(connection):
            return 0
        found: int = connection.execute("SELECT coalesce(max(format), 0) FROM remit_formats").fetchone()[0]
        if found > len(schema.FORMATS):
            raise StoreError(
                f"the store {self.name} was written by a newer Remit (it has format {found}, "
                f"and this release reads up to {len(schema.FORMATS)}); upgrade Remit"
            )
        return found

    def record(self, id: str) -> Record | None:
        """Any agent's record, with its present status."""
        with self.read() as tx:
            row = tx.execute(rows.FIND, (rows.searchable(id),)).fetchone()
            return None if row is None else rows.record_of(row).at(tx.now)

    def _page(self, query: Query) -> Page:
        with self.read() as tx:
            found, stopped_at = (
                (listing.positions(tx, query), None) if query.search is None else searching.positions(tx, query)
            )
            if not found:
                return Page([], stopped_at)
            sql = f"SELECT position, size FROM remit_records WHERE position IN ({rows.marks(found)})"
            sizes = dict(tx.execute(sql, found).fetchall())
            fitting = bisect_right([*accumulate(sizes[at] for at in found[: query.limit])], MAX_PAGE_CHARACTERS)
            positions = found[: fitting or 1]
            sql = f"SELECT position, {rows.COLUMNS} FROM remit_records WHERE position IN ({rows.marks(positions)})"
            records = {row[0]: rows.record_of(row[1:]).at(tx.now) for row in tx.execute(sql, positions)}
        return Page([records[at] for at in positions], positions[-1] if len(found) > len(positions) else stopped_at)

    def newest_positions(self) -> dict[str, int]:
        """The position of each agent's latest record."""
        with self.read() as tx:
            return listing.newest(tx)

    def records_after(self, seen: dict[str, int]) -> list[Record]:
        """Some of the records past each agent's position in `seen`, which this moves on. They are in order of time.

        One position for all would skip records, since on PostgreSQL only each agent's own are committed in order.
        """
        records: list[Record] = []
        sql = f"SELECT position, {rows.COLUMNS} FROM remit_records WHERE agent = ? AND position > ? ORDER BY position"
        with self.read() as tx:
            for agent, newest in listing.newest(tx).items():
                if newest < seen.setdefault(agent, 0):  # SQLite gives the positions of deleted rows out again.
                    seen[agent] = 0
                if found := tx.execute(f"{sql} LIMIT ?", (agent, seen[agent], MAX_PAGE)).fetchall():
                    seen[agent] = found[-1][0]
                    records += [rows.record_of(row[1:]).at(tx.now) for row in found]
        return sorted(records, key=lambda record: record.time)

    def chains(self) -> list[str]:
        chains, last = [], ""
        with self.read() as tx:
            while last := tx.execute("SELECT min(chain) FROM remit_audit WHERE chain > ?", (last,)).fetchone()[0]:
                chains.append(last)
        return chains

    def entries(self, chain: str) -> Iterator[Entry]:
        """They come from one snapshot, so a chain verifies even while retention cuts it."""
        after = 0
        with self.read(rows.searchable(chain)) as tx:
            while batch := tx.entries(after, 5_000):
                yield from batch
                after = batch[-1].number

    def close(self) -> None:
        while self._idle and self._process == os.getpid():
            self._idle.pop().close()
