"""A store for one process, which ends with it.

There is no rollback: the gate refuses before it writes. State is kept for as long as in any other store, but past
`MAX_HISTORY_BYTES` an agent's oldest records and audit entries go early. Eight bytes of each call's id stay, so that
no retry runs it again.
"""

from __future__ import annotations

import threading
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, islice, takewhile
from typing import Any

from remit.gate import runs
from remit.gate.audit import chain as audit
from remit.gate.audit.chain import Entry, EntryFields
from remit.gate.records.content import MAX_STORED_CHARACTERS, RawContent
from remit.gate.records.model import Record
from remit.gate.records.query import Page, Query
from remit.gate.records.status import Change
from remit.gate.stores.base import Clock, Store
from remit_engine import Cells, Changes, cells

MAX_HISTORY_BYTES = 64 << 20
_RECORD_BYTES = 1_600  # About what a record and its audit entries take, beside the event.
_ENTRIES_PER_RECORD = 2
_NO_CELLS: dict[str, Any] = {}


class MemoryStore(Store):
    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self.clock = clock
        self.lock = threading.Lock()
        self.positions = count(1)
        self._agents: dict[str, _Agent] = {}

    def write(self, agent: str) -> _Agent:
        return self._agents.get(agent) or self._agents.setdefault(agent, _Agent(self, agent))

    read = write

    def _note_lost(self, agent: str, scope: str) -> None:
        with self.write(agent) as tx:
            runs.lose_report(tx, scope)

    def _page(self, query: Query) -> Page:
        with self.lock:
            now = self.clock()
            agents = [agent for name, agent in self._agents.items() if query.agents is None or name in query.agents]
            found = sorted((pair for agent in agents for pair in agent.page(query, now)), key=lambda pair: pair[0])
        found = found if query.oldest_first else found[::-1]
        more = len(found) > query.limit
        return Page([record for _, record in found[: query.limit]], found[query.limit - 1][0] if more else None)

    def chains(self) -> list[str]:
        with self.lock:
            return sorted(name for name, agent in self._agents.items() if agent.chain)

    def entries(self, chain: str) -> Iterator[Entry]:
        with self.read(chain) as tx:
            return iter([Entry(*fields) for fields in tx.chain])

    def close(self) -> None:
        """There is nothing to release."""


class _Agent:
    """An agent's part of the store, and its own transaction."""

    def __init__(self, store: MemoryStore, agent: str) -> None:
        self.agent, self.now = agent, 0
        self.chain: deque[EntryFields] = deque()
        self._store = store
        self._head: tuple[int, str] = audit.START
        self._cells: dict[str, dict[str, Any]] = {}
        self._queues: dict[str, list[tuple[int, str]]] = {}
        self._records: OrderedDict[str, tuple[int, int, Record]] = OrderedDict()  # With its position and its size.
        self._wholes: dict[str, str] = {}
        self._dropped_calls: defaultdict[str, bytearray] = defaultdict(bytearray)  # By how their ids start.
        self._bytes, self._room = 0, MAX_HISTORY_BYTES

    def __enter__(self) -> _Agent:
        self._store.lock.acquire()
        self.now = self._store.clock()
        return self

    def __exit__(self, *_: object) -> None:
        self._store.lock.release()

    def get(self, scope: str, /) -> Cells:
        return self._cells.get(scope, _NO_CELLS)

    def apply(self, changes: Changes) -> None:
        cells.apply(self._cells, changes)

    def scopes(self, prefix: str, /) -> list[str]:
        return [scope for scope in self._cells if scope.startswith(prefix)]

    def erase(self, scope: str, prefix: str) -> None:
        left = {cell: value for cell, value in self._cells.pop(scope, {}).items() if not cell.startswith(prefix)}
        if left:
            self._cells[scope] = left

    def enqueue(self, queue: str, time: int, scope: str) -> None:
        heappush(self._queues.setdefault(queue, []), (time, scope))

    def dequeue(self, queue: str, before: int, limit: int) -> list[str]:
        heap = self._queues.get(queue, [])
        taken: list[str] = []
        while heap and heap[0][0] <= before and len(taken) < limit:
            taken.append(heappop(heap)[1])
        return taken

    def find(self, id: str) -> Record | None:
        found = self._records.get(id)
        return None if found is None else found[2]

    def has_dropped(self, id: str) -> bool:
        others = self._dropped_calls.get(id[:4])
        return others is not None and bytes.fromhex(id[-16:]) in others

    def add(self, record: Record) -> None:
        content = record.content
        size = len(content.sent.frozen) if isinstance(content, RawContent) else len(content.event)
        if size > MAX_STORED_CHARACTERS:
            content = content.masked()
            record, size = record._replace(content=content), len(content.event)
        self._records[record.id] = (next(self._store.positions), size + _RECORD_BYTES, record)
        self._bytes += size + _RECORD_BYTES
        if self._bytes > self._room:
            self._make_room(record.id)

    def _make_room(self, newest: str) -> None:
        """Drop the oldest records until an eighth of the room is free. Those that wait stay, whatever they take."""
        dropped = []
        for id, (_, size, _) in self._records.items():
            if self._bytes <= MAX_HISTORY_BYTES * 7 // 8:
                break
            if id not in self._wholes and id != newest:
                dropped.append(id)
                self._bytes -= size
        for id in dropped:
            if self._records.pop(id)[2].kind == "tool_call":
                self._dropped_calls[id[:4]] += bytes.fromhex(id[-16:])
        self._room = max(MAX_HISTORY_BYTES, self._bytes * 9 // 8)
        surplus = len(self.chain) - _ENTRIES_PER_RECORD * len(self._records)
        if surplus > 0:
            audit.cut(self, Entry(*self.chain[surplus - 1]))

    def update(self, record: Record) -> None:
        self._records[record.id] = (*self._records[record.id][:2], record)

    def announce(self, change: Change, record: Record) -> None:
        """Only a server watches a store, and its store is a database."""

    def page(self, query: Query, now: int) -> list[tuple[int, Record]]:
        rows = self._records.values() if query.oldest_first else reversed(self._records.values())
        present = ((position, record.at(now)) for position, _, record in rows if _is_past_cursor(position, query))
        return list(islice((pair for pair in present if query.selects(pair[1])), query.limit + 1))

    def waiting_since(self, time: int, limit: int) -> list[Record]:
        pending = (self._records[id][2] for id in self._wholes)
        return list(islice((record for record in pending if record.time <= time), limit))

    def cut_records(self, before: int, limit: int) -> int:
        old = list(takewhile(lambda row: row[2].time < before, islice(self._records.values(), limit)))
        for _, size, record in old:
            del self._records[record.id]
            self._bytes -= size
        return len(old)

    def whole(self, id: str) -> str | None:
        return self._wholes.get(id)

    def set_whole(self, id: str, text: str | None) -> None:
        if text is None:
            self._wholes.pop(id, None)
        else:
            self._wholes[id] = text

    def head(self) -> tuple[int, str]:
        return self._head

    def append(self, entry: EntryFields) -> None:
        self.chain.append(entry)
        self._head = entry[0], entry[6]

    def entries_before(self, time: int, limit: int) -> list[Entry]:
        return [Entry(*fields) for fields in takewhile(lambda fields: fields[1] < time, islice(self.chain, limit))]

    def cut_entries(self, through: int) -> None:
        while self.chain[0][0] <= through:
            self.chain.popleft()


def _is_past_cursor(position: int, query: Query) -> bool:
    return query.cursor is None or (position > query.cursor if query.oldest_first else position < query.cursor)
