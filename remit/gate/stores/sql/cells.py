"""An agent's cells in a SQL database, read one at a time, since a run may hold very many.

What one writing transaction has read or written serves the next, if nobody else has written in between. That is told by
the agent's version, read under its lock: the head of its audit chain, and a token that changes whenever cells change
without an audit entry.
"""

from __future__ import annotations

import os
from typing import Any

from remit.gate.stores.base import OWN
from remit.gate.stores.sql.connection import Connection
from remit.gate.stores.sql.rows import Facet
from remit_engine import Changes, from_json, to_json

MAX_KNOWN_CELLS = 1_024

_FIRST_PATIENCE = 64
_ROWS_PER_READ = 8  # They cost about as much as one read.
_LAST = "\U0010ffff"  # No character sorts after it.
_TOKEN = "token"
_ONE_SCOPE = "FROM remit_cells WHERE agent = ? AND scope = ?"
_READ = f"SELECT value {_ONE_SCOPE} AND cell = ?"
_READ_SOME = f"SELECT cell, value {_ONE_SCOPE} LIMIT ?"
_DELETE = f"DELETE {_ONE_SCOPE} AND cell = ?"
_WRITE = (
    "INSERT INTO remit_cells VALUES (?, ?, ?, ?) ON CONFLICT (agent, scope, cell) DO UPDATE SET value = excluded.value"
)
_VERSION = f"""
    SELECT number, hash, (SELECT value FROM remit_cells WHERE agent = chain AND scope = '{OWN}' AND cell = '{_TOKEN}')
    FROM remit_audit WHERE chain = ? ORDER BY number DESC LIMIT 1"""


class KnownCells(dict[str, Any]):
    """The cells of one scope that are known so far."""

    get = dict.__getitem__  # type: ignore[assignment]  # Unlike `dict.get`, it comes to `__missing__`.

    def __init__(self, table: CellTable, name: str) -> None:
        self._table, self._key = table, (table.agent, name)
        self._reads, self._patience, self._is_whole = 0, _FIRST_PATIENCE, False

    def __missing__(self, cell: str) -> Any:
        if self._is_whole:
            return None
        row = self._table.connection.execute(_READ, (*self._key, cell)).fetchone()
        value = self[cell] = None if row is None else from_json(row[0])
        self._table.known += 1
        self._reads += 1
        if self._reads == self._patience:
            self._patience *= 2
            self._read_whole(_ROWS_PER_READ * self._reads)
        return value

    def _read_whole(self, most: int) -> None:
        """One `mark` of a text's phrases reads thousands of cells, and each read may be a trip over a network.

        It gives up on a scope of over `most` cells, so the cost follows the reads made so far and not the scope's size.
        """
        rows = self._table.connection.execute(_READ_SOME, (*self._key, most + 1)).fetchall()
        if len(rows) <= most:
            self.update({cell: from_json(value) for cell, value in rows if cell not in self})
            self._table.known += len(rows)
            self._is_whole = True


class CellTable(dict[str, KnownCells]):
    """The scopes that are known so far. It must be thrown away if its transaction does not commit."""

    connection: Connection

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.known = 0
        self.facets: dict[Facet, int] = {}  # The ids of those that are known to be stored.
        self._version: tuple[int, str, str | None] | None = None
        self._unwritten: dict[tuple[str, str, str], Any] = {}
        self._has_changed = False

    def __missing__(self, name: str) -> KnownCells:
        scope = self[name] = KnownCells(self, name)
        return scope

    def begin(self) -> tuple[int, str] | None:
        """Gives the head of the agent's chain, if it has one."""
        self._has_changed = False
        version = self.connection.execute(_VERSION, (self.agent,)).fetchone()
        if version is None or version != self._version or self.known > MAX_KNOWN_CELLS:
            self.clear()
            self.facets.clear()
            self.known = 0
        self._version = version
        return None if version is None else version[:2]

    def apply(self, changes: Changes) -> None:
        for scope, cells in changes.items():
            self[scope].update(cells)
            self.known += len(cells)
            for cell, value in cells.items():
                self._unwritten[self.agent, scope, cell] = value

    def scopes(self, prefix: str, /) -> list[str]:
        self._has_changed |= bool(self._unwritten)
        self._write()
        sql = "SELECT DISTINCT scope FROM remit_cells WHERE agent = ? AND scope >= ? AND scope < ?"
        return [scope for (scope,) in self.connection.execute(sql, (self.agent, prefix, prefix + _LAST)).fetchall()]

    def erase(self, scope: str, prefix: str) -> None:
        self._write()
        self.pop(scope, None)
        self._has_changed = True
        sql = f"DELETE {_ONE_SCOPE} AND substr(cell, 1, ?) = ?"
        self.connection.execute(sql, (self.agent, scope, len(prefix), prefix))

    def forget_facets(self) -> None:
        """Some were deleted, which other processes must learn too."""
        self.facets.clear()
        self._has_changed = True

    def end(self, new_head: tuple[int, str] | None) -> None:
        """Write what has changed: a counter that many events of one transaction charge is written once."""
        if new_head is not None:
            self._version = self._version and (*new_head, self._version[2])
        elif self._unwritten or self._has_changed:
            self.apply({OWN: {_TOKEN: os.urandom(16).hex()}})
        self._write()

    def _write(self) -> None:
        if self._unwritten:
            cells, self._unwritten = self._unwritten.items(), {}
            if deleted := [key for key, value in cells if value is None]:
                self.connection.executemany(_DELETE, deleted)
            self.connection.executemany(_WRITE, [(*key, to_json(value)) for key, value in cells if value is not None])
