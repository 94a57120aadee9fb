"""`remit serve --log json`: a masked line for each decision, and for each later change of one that waits.

A thread writes them, so a reader that stalls delays no decision. Lines are dropped, and counted, once too many queue.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue
from typing import TextIO

from remit.gate.records.model import Record
from remit.gate.records.status import Change
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.reports.markup import json_text

MAX_QUEUED = 50_000
MAX_EVENT_CHARACTERS = 8_192
"""A longer event is left out of its line."""

_FLUSH_SECONDS = 5


class DecisionLog:
    """A store's watcher."""

    def __init__(self, stream: TextIO, on_drop: Callable[[], object]) -> None:
        self._stream, self._on_drop = stream, on_drop
        self._queue: Queue[tuple[Change, Record] | None] = Queue(MAX_QUEUED)

    def before_commit(self, tx: SqlTransaction) -> None:
        """Only what was committed is logged."""

    def after_commit(self, tx: SqlTransaction) -> None:
        for change, record in tx.changes:
            if len((content := record.content.masked()).event) > MAX_EVENT_CHARACTERS:
                record = record._replace(content=content._replace(event="null"))
            try:
                self._queue.put_nowait((change, record))
            except Full:
                self._on_drop()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._keep_writing, name="remit-log", daemon=True)
        thread.start()
        try:
            yield
        finally:
            with suppress(Full):
                self._queue.put(None, timeout=_FLUSH_SECONDS)
                thread.join(_FLUSH_SECONDS)

    def _keep_writing(self) -> None:
        for change, record in iter(self._queue.get, None):
            try:
                self._stream.write(json_text({"change": change.value, **record.details()}) + "\n")
                if self._queue.empty():
                    self._stream.flush()
            except OSError:
                self._on_drop()
        with suppress(OSError):
            self._stream.flush()
