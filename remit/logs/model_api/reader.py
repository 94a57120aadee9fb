"""Logs of the OpenAI and Anthropic APIs: puts each record in its run, and tells only what is new in it."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from remit.logs.entry import Entry
from remit.logs.model_api.history import History, Place
from remit.logs.model_api.turns import Turn, read_turns
from remit.logs.records import Record
from remit.logs.steps import Call, Run, Unreadable


class ModelApiReader:
    def __init__(self) -> None:
        self._history = History()
        self._named: dict[str, Run] = {}
        self._stored: dict[str, Run] = {}
        self._current: tuple[Run, Place] | None = None
        self._runs_in_file = 0

    def read(self, records: Iterable[Record], file: str) -> Iterator[Entry]:
        self._history = History(self._history)
        self._current, self._runs_in_file = None, 0
        for record in records:
            if record.opens_list:
                self._current = None
            if record.problem:
                yield Entry(file, record.line, None, record.problem)
                continue
            for turn in read_turns(record.value):
                yield from self._entries(turn, file, record.line)

    def _entries(self, turn: Turn, file: str, line: int) -> Iterator[Entry]:
        steps = turn.sent + turn.received
        if all(isinstance(step, Unreadable) for step, _ in steps):
            yield from (Entry(file, line, None, step.problem) for step, _ in steps if isinstance(step, Unreadable))
            return
        run: Run | None = None
        place = Place(hash(turn.name), hash(turn.name))
        if self._current and not (turn.sent or turn.exchange or turn.name or turn.follows):
            run, place = self._current  # A single message goes on from the record before it.
        places = []
        for step, _ in steps:
            place = place.after(step, trust_ids=turn.exchange)
            places.append(place)
        if turn.response_id in self._stored and self._history.has_anchor(place):
            return  # The same exchange, logged twice.
        known = 0
        if turn.sent:
            # A conversation that adds nothing to an earlier one is a second run of it.
            run, known = self._history.find(places[: len(turn.sent) - (not turn.exchange)])
        run = run or self._stored.get(turn.follows) or self._run_of(turn, file)
        self._remember(turn, run, places)
        for step, time in steps[known:]:
            if not (isinstance(step, Call) and step.announced and run.awaits(step.id)):
                yield run.entry(file, line, step, time)

    def _remember(self, turn: Turn, run: Run, places: list[Place]) -> None:
        self._stored.update((key, run) for key in (turn.follows, turn.response_id) if key)
        self._current = None if turn.exchange else (run, places[-1])
        if turn.exchange and turn.sent:
            self._history.passed(run, places[len(turn.sent) - 1])
        without_ids = False
        for (step, _), place in zip(turn.received, places[len(turn.sent) :], strict=True):
            if isinstance(step, Call):
                without_ids |= not step.id
                if place.anchored:
                    self._history.passed(run, place)
        self._history.ended(run, places[-1], without_ids=without_ids)

    def _run_of(self, turn: Turn, file: str) -> Run:
        name = turn.name or self._new_name(turn, file)
        return self._named.setdefault(name, Run(name))

    def _new_name(self, turn: Turn, file: str) -> str:
        """By the file, the run's number there and its opening, so that the name holds when the file moves or grows."""
        stem = PurePath(file).name.partition(".")[0].strip("<>")
        opening = ascii([step for step, _ in turn.sent + turn.received])
        digest = hashlib.blake2s(opening.encode(), digest_size=3).hexdigest()
        while True:
            self._runs_in_file += 1
            if (name := f"{stem}-{self._runs_in_file}-{digest}") not in self._named:
                return name
