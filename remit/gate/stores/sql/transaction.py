"""A transaction on a SQL database."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from remit.gate.audit import chain as audit
from remit.gate.audit.chain import Entry, EntryFields
from remit.gate.records.content import Content
from remit.gate.records.model import Record
from remit.gate.records.query import words_of
from remit.gate.records.status import Change
from remit.gate.stores.base import MASKED
from remit.gate.stores.sql import rows
from remit.gate.stores.sql.cells import CellTable
from remit.gate.stores.sql.connection import Connection
from remit_engine import run_scope

_ENTRY_COLUMNS = ", ".join(Entry._fields)
_INSERT = f"INSERT INTO remit_records ({rows.COLUMNS}, run, tool, size, facet) VALUES ({rows.marks(range(13))})"


class SqlTransaction:
    """A `Transaction`, and `execute` for a host's own statements. Cells and audit entries are written at its `end`."""

    has_erased_event = False
    lost: Sequence[str] = ()  # The scopes of the runs whose noted loss it records.

    def __init__(self, connection: Connection, cells: CellTable, now: int, *, writes: bool) -> None:
        self.connection, self.agent, self.now = connection, cells.agent, now
        self.execute = connection.execute
        self.get, self.apply, self.erase, self.scopes = cells.__getitem__, cells.apply, cells.erase, cells.scopes
        self.cells, cells.connection = cells, connection
        self._head = (writes and cells.begin()) or audit.START
        self._new_entries: list[tuple[Any, ...]] = []
        self.changes: list[tuple[Change, Record]] = []  # For the store's watchers.

    def end(self) -> None:
        self.cells.end(self._head if self._new_entries else None)
        if self._new_entries:
            self.connection.executemany("INSERT INTO remit_audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._new_entries)

    def enqueue(self, queue: str, time: int, scope: str) -> None:
        sql = "INSERT INTO remit_queues VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
        self.execute(sql, (self.agent, queue, time, scope))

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
        record = record._replace(content=record.content.masked())
        facet, content = rows.facet_of(record), self._content(record)
        body, run = rows.body_of(record, content), record.run_id is not None and run_scope(record.run_id)
        row = (record.id, self.agent, record.time, record.kind, facet.status, facet.verdict, facet.incident, body)
        more = (content.event, run or None, facet.tool, len(body) + len(content.event), self._facet_id(facet))
        self.execute(_INSERT, row + more)
        self.announce(Change.DECIDED, record)

    def update(self, record: Record) -> None:
        facet, content = rows.facet_of(record), self._content(record)
        self.has_erased_event |= content.kept_digests is None and record.content.masked().kept_digests is not None
        self.execute(
            "UPDATE remit_records SET status = ?, verdict = ?, incident = ?, facet = ?, body = ? WHERE id = ?",
            (
                facet.status,
                facet.verdict,
                facet.incident,
                self._facet_id(facet),
                rows.body_of(record, content),
                record.id,
            ),
        )

    def _content(self, record: Record) -> Content:
        content = record.content_to_store(self.now)
        if content.hides_secrets and content.kept_digests is not None and record.awaits_use:
            self.enqueue(MASKED, record.since, record.id)
        return content

    def _facet_id(self, facet: rows.Facet) -> int:
        if facet not in self.cells.facets:
            self.execute(rows.ADD_FACET, (facet.id, *facet))
            self.cells.facets[facet] = facet.id
            self.cells.known += 1
        return self.cells.facets[facet]

    def announce(self, change: Change, record: Record) -> None:
        self.changes.append((change, record))

    def index_words(self, limit: int) -> int:
        """Put the words of some more of the agent's records in the index that searches use. Gives how many."""
        sql = f"SELECT position, {rows.COLUMNS} FROM remit_records WHERE agent = ? AND position > ? ORDER BY position"
        if found := self.execute(f"{sql} LIMIT ?", (self.agent, self._indexed(), limit)).fetchall():
            self.connection.executemany("INSERT INTO remit_words VALUES (?, ?) ON CONFLICT DO NOTHING", _words(found))
            sql = (
                "INSERT INTO remit_indexed VALUES (?, ?) ON CONFLICT (agent) DO UPDATE SET position = excluded.position"
            )
            self.execute(sql, (self.agent, found[-1][0]))
        return len(found)

    def _indexed(self) -> int:
        row = self.execute("SELECT position FROM remit_indexed WHERE agent = ?", (self.agent,)).fetchone()
        return 0 if row is None else int(row[0])

    def waiting_since(self, time: int, limit: int) -> list[Record]:
        sql = "SELECT id FROM remit_waiting WHERE agent = ? AND time <= ? ORDER BY time LIMIT ?"
        found = [self.find(id) for (id,) in self.execute(sql, (self.agent, time, limit)).fetchall()]
        return [record for record in found if record is not None]

    def cut_records(self, before: int, limit: int) -> int:
        sql = "SELECT position, time FROM remit_records WHERE agent = ? ORDER BY position LIMIT ?"
        old = list(takewhile(lambda row: row[1] < before, self.execute(sql, (self.agent, limit))))
        if not old:
            return 0
        where, last, indexed = "FROM remit_records WHERE agent = ? AND position <= ?", old[-1][0], self._indexed()
        found = self.execute(f"SELECT position, {rows.COLUMNS} {where}", (self.agent, min(last, indexed)))
        self.connection.executemany("DELETE FROM remit_words WHERE word = ? AND position = ?", _words(found))
        self.execute(f"DELETE {where}", (self.agent, last))
        if indexed <= last:  # SQLite may give a deleted row's position to a new one.
            self.execute("DELETE FROM remit_indexed WHERE agent = ?", (self.agent,))
        unused = "NOT EXISTS (SELECT 1 FROM remit_records WHERE facet = remit_facets.id)"
        self.execute(f"DELETE FROM remit_facets WHERE agent = ? AND {unused}", (self.agent,))
        self.cells.forget_facets()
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


def _words(found: Iterable[Sequence[Any]]) -> list[tuple[str, int]]:
    """The rows of the index of words, for rows of a position and then a record's columns."""
    return sorted((word, row[0]) for row in found for word in words_of(rows.record_of(row[1:])))
