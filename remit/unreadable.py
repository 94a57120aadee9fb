"""Find which run an unparsable event belongs to, so that a lost report can leave that run's marks unknown."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from remit_engine import KINDS

_REPORT_KINDS = tuple(kind for kind in KINDS if kind != "tool_call")
_LONGEST_MATCH = 8_400
_MAX_RUN_IDS = 16  # From each end of the text.


class RunIdScanner:
    """Searches JSON text for a run's id and an event's kind, a piece at a time, in bounded memory.

    Text cannot pose as a key, since its quotes are escaped. A nested object's keys count, which is the safe side.
    """

    def __init__(self, run_key: str = "run_id", kind_key: str = "kind", reports: Iterable[str] = _REPORT_KINDS) -> None:
        self._run_id = re.compile(rf'"(?:{run_key})"\s{{0,64}}:\s{{0,64}}("(?:[^"\\]|\\.){{0,4096}}+")'.encode())
        self._report = re.compile(rf'"{kind_key}"\s{{0,64}}:\s{{0,64}}"({"|".join(reports)})"'.encode())
        self.report: str | None = None  # The first kind of report that was named.
        self._first: list[bytes] = []
        self._last: deque[bytes] = deque(maxlen=_MAX_RUN_IDS)
        self._tail = b""

    def add(self, piece: bytes | bytearray) -> None:
        text, seen = self._tail + piece, len(self._tail)
        if self.report is None and (kind := self._report.search(text)):
            self.report = kind[1].decode()
        for found in self._run_id.finditer(text):
            if found.end() > seen:
                (self._first if len(self._first) < _MAX_RUN_IDS else self._last).append(found[1])
        self._tail = text[-_LONGEST_MATCH:]

    def run_ids(self) -> frozenset[str]:
        ids = set()
        for quoted in (*self._first, *self._last):
            with suppress(ValueError):
                ids.add(json.loads(quoted, strict=False))
        return frozenset(ids)


def lost_runs(pieces: Iterable[bytes]) -> frozenset[str]:
    """The runs that lack a report, if these bytes were meant to be an event. An unreadable call never runs."""
    scanner = RunIdScanner()
    for piece in pieces:
        scanner.add(piece)
    return scanner.run_ids() if scanner.report else frozenset()
