"""The events to learn from. They are replayed several times, so they wait in a temporary file."""

from __future__ import annotations

import pickle
import tempfile
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from remit.logs import NOT_APPROVED, REJECTED, Entry
from remit_engine import REPORTS_SEARCHED


class Recording:
    """An event is known by its position. With `needs_results`, a call that has no result did not run."""

    def __init__(self, entries: Iterable[Entry], *, needs_results: bool = False) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        self._offsets = [0]
        self.runs: defaultdict[str, list[int]] = defaultdict(list)
        self._reports: defaultdict[str, list[int]] = defaultdict(list)
        self.user_words: list[str] = []
        self.unreadable: list[Entry] = []
        self.unvouched: set[int] = set()
        """The calls that teach nothing: they were refused, or they failed."""

        self.rejected: dict[int, str] = {}
        """Those to which a person said no, with their runs."""

        open_calls: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self.entry = lru_cache(maxsize=2 * REPORTS_SEARCHED)(self._load)
        for position, entry in enumerate(entries):
            self._file.seek(self._offsets[-1])
            self._offsets.append(self._offsets[-1] + self._file.write(pickle.dumps(entry)))
            if entry.problem:
                self.unreadable.append(entry._replace(event=None))
            for lost in entry.lost_runs:
                self.runs[lost].append(position)
            if entry.event is not None and type(run_id := entry.event.get("run_id")) is str:
                self._index(position, run_id, entry.event, open_calls)
        if needs_results:
            self.unvouched.update(*open_calls.values())

    def _index(
        self, position: int, run_id: str, event: dict[str, Any], open_calls: dict[tuple[str, str], list[int]]
    ) -> None:
        self.runs[run_id].append(position)
        match event.get("kind"):
            case "tool_call":
                open_calls[run_id, str(event.get("tool"))].append(position)
                if type(event.get("meta")) is dict and NOT_APPROVED in event["meta"]:
                    self.unvouched.add(position)
                    if event["meta"][NOT_APPROVED] == REJECTED:
                        self.rejected[position] = run_id
            case "input":
                self._reports[run_id].append(position)
                self.user_words.append(str(event.get("content")))
            case "context":
                self._reports[run_id].append(position)
                if calls := open_calls.get((run_id, str(event.get("source")))):
                    call = self._answered(calls, event.get("arguments"))
                    calls.remove(call)
                    if event.get("failed") is True:
                        self.unvouched.add(call)

    def _answered(self, calls: list[int], arguments: Any) -> int:
        latest = calls[: -REPORTS_SEARCHED - 1 : -1]
        is_in_doubt = len(calls) > 1 and arguments is not None
        alike = (call for call in latest if is_in_doubt and self.event(call).get("arguments") == arguments)
        return next(alike, latest[0])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def _load(self, position: int) -> Entry:
        self._file.seek(self._offsets[position])
        entry: Entry = pickle.load(self._file)
        return entry

    def event(self, position: int) -> dict[str, Any]:
        return self.entry(position).event or {}

    def reports_before(self, run_id: str, position: int) -> list[dict[str, Any]]:
        """The latest things that the user said or the agent read."""
        reports = self._reports[run_id]
        end = bisect_left(reports, position)
        return [self.event(each) for each in reports[max(0, end - REPORTS_SEARCHED) : end]]

    def close(self) -> None:
        self._file.close()
