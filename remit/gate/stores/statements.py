"""A transaction on a SQL database."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from remit.gate.audit import chain as audit
from remit.gate.audit.chain import Entry
from remit.gate.records.model import Record
from remit.gate.stores import rows
from remit.gate.stores.base import MASKED, EntryFields
from remit.gate.stores.cells import CellTable
from remit.gate.stores.connection import Connection

_ENTRY_COLUMNS = ", ".join(Entry._fields)


class SqlTransaction:
    """A `Transaction`, and `execute` for a host's own statements. Cells and audit entries are written at its `end`."""

    has_erased_event = False
    lost: Sequence[str] = ()  # The scopes of the runs whose noted loss it records.

    def __init__(self, connection: Connection, cells: CellTable, now: int, *, writes: bool) -> None:
        self.connection, self.agent, self.now = connection, cells.agent, now
        self.execute = connection.execute
        self.get, self.apply, self.erase = cells.__getitem__, cells.apply, cells.erase
        self.cells, cells.connection = cells, connection
        self._head = (writes and cells.begin()) or audit.START
        self._new_entries: list[tuple[Any, ...]] = []

    def end(self) -> None:
        self.cells.end(self._head if self._new_entries else None)
        if self._new_entries:
            self.connection.executemany("INSERT INTO remit_audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._new_entries)

    def enqueue(self, queue: str, time: int, scope: str) -> None:
        self.execute("INSERT INTO remit_queues VALUES (?, ?, ?, ?)", (self.agent, queue, time, scope))

    def dequeue(self, queue: str, before: int, limit: int) -> list[str]:
        where = "FROM remit_queues WHERE agent = ? AND queue = ?"
        sql = f"SELECT time, scope {where} AND time <= ? ORDER BY time, scope LIMIT ?"
        due = self.execute(sql, (self.agent, queue, before, limit)).fetchall()
        if due:
            self.execute(f"DELETE {where} AND (time, scope) <= (?, ?)", (self.agent, queue, *due[-1]))
        return [scope for _, scope in due]

    def find(self, id: str) -> Record | None:
        row = self.execute(rows.FIND, (rows.searchable(id),)).fetchone()
        return None if row is None or row[1] != self.agent else rows.record_of(row)

    def has_dropped(self, id: str) -> bool:
        return False

    def add(self, record: Record) -> None:
        content = record.content.settled()
        self.execute(rows.INSERT, rows.row_of(record, content))
        if content.hides_secrets:
            self.enqueue(MASKED, self.now, record.id)

    def update(self, record: Record) -> None:
        sql = "UPDATE remit_records SET status = ?, verdict = ?, incident = ?, body = ? WHERE id = ?"
        body = rows.body_of(record, record.content.settled())
        self.execute(sql, (record.status, str(record.verdict), record.incident, body, record.id))

    def waiting_since(self, time: int, limit: int) -> list[Record]:
        sql = "SELECT id FROM remit_waiting WHERE agent = ? AND time <= ? ORDER BY time LIMIT ?"
        found = [self.find(id) for (id,) in self.execute(sql, (self.agent, time, limit)).fetchall()]
        return [record for record in found if record is not None]

    def cut_records(self, before: int, limit: int) -> int:
        sql = "SELECT position, time FROM remit_records WHERE agent = ? ORDER BY position LIMIT ?"
        old = list(takewhile(lambda row: row[1] < before, self.execute(sql, (self.agent, limit))))
        if old:
            self.execute("DELETE FROM remit_records WHERE agent = ? AND position <= ?", (self.agent, old[-1][0]))
        return len(old)

    def whole(self, id: str) -> str | None:
        row = self.execute("SELECT whole FROM remit_waiting WHERE id = ?", (id,)).fetchone()
        return None if row is None else str(row[0])

    def set_whole(self, id: str, text: str | None) -> None:
        if text is None:
            self.has_erased_event |= self.execute("DELETE FROM remit_waiting WHERE id = ?", (id,)).rowcount > 0
        else:
            sql = "INSERT INTO remit_waiting VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET whole = excluded.whole"
            self.execute(sql, (id, self.agent, self.now, text))

    def head(self) -> tuple[int, str]:
        return self._head

    def append(self, entry: EntryFields) -> None:
        self._new_entries.append((self.agent, *entry))
        self._head = entry[0], entry[-1]

    def entries(self, after: int, limit: int) -> list[Entry]:
        sql = f"SELECT {_ENTRY_COLUMNS} FROM remit_audit WHERE chain = ? AND number > ? ORDER BY number LIMIT ?"
        return [*map(Entry._make, self.execute(sql, (self.agent, after, limit)))]

    def entries_before(self, time: int, limit: int) -> list[Entry]:
        if not any(first.time < time for first in self.entries(0, 1)):
            return []
        return list(takewhile(lambda entry: entry.time < time, self.entries(0, limit)))

    def cut_entries(self, through: int) -> None:
        self.execute("DELETE FROM remit_audit WHERE chain = ? AND number <= ?", (self.agent, through))
