"""A state for replays, which keeps in memory only the scopes that are in use.

A log does not say when a run has ended, and need not be in the order of its times, so nothing can be dropped. A scope
that goes unused for a whole period moves to a temporary file instead, and comes back when it is next read. Each scope
is in one place only.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from remit_engine import Changes, MemoryState, expires_at

FIRST_PERIOD_WRITES = 50_000

Scopes: TypeAlias = dict[str, dict[str, Any]]


class SpillingState:
    def __init__(self) -> None:
        self._recent = MemoryState()
        self._older = MemoryState()
        self._file: _File | None = None
        self._period_writes = FIRST_PERIOD_WRITES
        self._writes = self._cells_fetched = 0

    def get(self, scope: str, /) -> dict[str, Any] | None:
        cells = self._recent.get(scope)
        if cells is None:
            cells = self._older.pop(scope, None)
            if cells is None and self._file is not None and (cells := self._file.take(scope)):
                self._cells_fetched += len(cells)
            if cells is not None:
                self._recent[scope] = cells
        return cells

    def apply(self, changes: Changes) -> None:
        for scope, changed in changes.items():
            if scope not in self._recent:
                self.get(scope)
            self._writes += len(changed)
        self._recent.apply(changes)
        if self._writes > self._period_writes:
            self._end_period()

    def drop(self, scope: str) -> None:
        self.get(scope)
        self._recent.pop(scope, None)

    def expire(self, now_ns: int) -> None:
        """Drops what has lapsed for good, on the host's word that no earlier time will come."""
        for scopes in (self._recent, self._older):
            for scope in [scope for scope, cells in scopes.items() if _idle_s(cells) * 10**9 <= now_ns]:
                del scopes[scope]
        if self._file is not None:
            self._file.expire(now_ns // 10**9)

    def _end_period(self) -> None:
        if self._older:
            self._file = self._file or _File()
            self._file.put(self._older)
        # If large scopes keep coming back, moving them would cost more than deciding, so they get longer to stay.
        if self._cells_fetched > 4 * self._writes:
            self._period_writes *= 2
        self._older, self._recent = self._recent, MemoryState()
        self._writes = self._cells_fetched = 0


def _idle_s(cells: dict[str, Any]) -> float:
    """The first whole second at which a scope holds nothing. For a run, never."""
    end_ns = expires_at(cells)
    return float("inf") if end_ns is None else float(-(-end_ns // 10**9))


class _File:
    def __init__(self) -> None:
        import pickle
        import sqlite3
        import weakref

        self._pack, self._unpack = pickle.dumps, pickle.loads
        # With no name, SQLite makes a private file and deletes it when the process ends, however that happens.
        connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, connection.close)
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("CREATE TABLE scopes (scope TEXT PRIMARY KEY, idle_s REAL, cells BLOB)")
        self._connection = connection

    def put(self, scopes: Scopes) -> None:
        rows = ((scope, _idle_s(scopes[scope]), self._pack(scopes[scope])) for scope in sorted(scopes))
        try:
            self._connection.executemany("INSERT INTO scopes VALUES (?, ?, ?)", rows)
        except self._connection.OperationalError as error:
            raise OSError(
                f"cannot write the replay's temporary file ({error}); set TMPDIR to a roomier folder"
            ) from None

    def take(self, scope: str) -> dict[str, Any] | None:
        row = self._connection.execute("SELECT cells FROM scopes WHERE scope = ?", (scope,)).fetchone()
        if row is None:
            return None
        self._connection.execute("DELETE FROM scopes WHERE scope = ?", (scope,))
        cells: dict[str, Any] = self._unpack(row[0])
        return cells

    def expire(self, now_s: int) -> None:
        self._connection.execute("DELETE FROM scopes WHERE idle_s <= ?", (now_s,))
