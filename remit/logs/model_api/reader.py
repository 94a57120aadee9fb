"""Logs of the OpenAI and Anthropic APIs: assigns each record to a run, and reads only its new steps."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from remit.logs.entry import Entry
from remit.logs.model_api.history import History, Prefix
from remit.logs.model_api.turns import Turn, read_turns
from remit.logs.records import Record
from remit.logs.steps import AGENT_SOURCE, CallStep, RunBuilder, Step, Text, Unreadable, split_input


class ModelApiReader:
    def __init__(self) -> None:
        self._histories: dict[str, History] = {}  # By file.
        self._anchored: dict[int, RunBuilder] = {}
        self._named: dict[str, RunBuilder] = {}
        self._stored: dict[str, RunBuilder] = {}
        self._delegated: dict[
            int, tuple[RunBuilder, str]
        ] = {}  # Calls, by the hash of each text among their arguments.

    def read(self, records: Iterable[Record]) -> Iterator[Entry]:
        for file, line, value, problem, opens_list, _ in records:
            self._history = self._histories.get(file) or self._histories.setdefault(file, History(self._anchored))
            if opens_list:
                self._history.current = None
            if problem:
                current = self._history.current
                yield Entry(file, line, None, problem, frozenset([current[0].id] if current else []))
                continue
            for turn in read_turns(value):
                yield from self._entries(turn, file, line)

    def _entries(self, turn: Turn, file: str, line: int) -> Iterator[Entry]:
        steps = turn.sent + turn.received
        if all(isinstance(step, Unreadable) for step, _ in steps):
            yield from (Entry(file, line, None, step.problem) for step, _ in steps if isinstance(step, Unreadable))
            return
        run: RunBuilder | None = None
        prefix = Prefix(hash(turn.name), hash(turn.name))
        if self._history.current and not (turn.sent or turn.exchange or turn.name or turn.follows):
            run, prefix = self._history.current  # A single message goes on from the record before it.
        prefixes = []
        for step, _ in steps:
            prefix = prefix.after(step, trust_ids=turn.exchange)
            prefixes.append(prefix)
        if turn.response_id in self._stored and self._history.has_anchor(prefix):
            return  # The same exchange, logged twice.
        known = 0
        if turn.sent:
            # A conversation that adds nothing to an earlier one is a second run of it.
            run, known = self._history.find(prefixes[: len(turn.sent) - (not turn.exchange)])
        run = run or self._stored.get(turn.follows) or self._run_of(turn, file)
        self._remember(turn, run, prefixes)
        for step, time in steps[known:]:
            if not (isinstance(step, CallStep) and step.announced and run.awaits(step.id)):
                yield from (run.entry(file, line, each, time) for each in self._attributed(step, run, turn))

    def _attributed(self, step: Step, run: RunBuilder, turn: Turn) -> list[Step]:
        """A prompt that repeats an argument of another run's unanswered call was written by that run's model."""
        if turn.exchange and isinstance(step, CallStep) and isinstance(step.arguments, dict):
            texts = (value for value in step.arguments.values() if isinstance(value, str) and " " in value)
            self._delegated.update((hash(text.strip()), (run, step.id)) for text in texts)
        elif isinstance(step, Text) and step.kind == "input":
            caller, call_id = self._delegated.get(hash(step.content.strip()), (run, ""))
            if call_id and caller.awaits(call_id):
                return [Text("context", step.content, AGENT_SOURCE)]
        return split_input(step, AGENT_SOURCE)

    def _remember(self, turn: Turn, run: RunBuilder, prefixes: list[Prefix]) -> None:
        self._stored.update((key, run) for key in (turn.follows, turn.response_id) if key)
        self._history.current = None if turn.exchange else (run, prefixes[-1])
        if turn.exchange and turn.sent:
            self._history.passed(run, prefixes[len(turn.sent) - 1])
        without_ids = False
        for (step, _), prefix in zip(turn.received, prefixes[len(turn.sent) :], strict=True):
            if isinstance(step, CallStep):
                without_ids |= not step.id
                if prefix.anchored:
                    self._history.passed(run, prefix)
        self._history.ended(run, prefixes[-1], without_ids=without_ids)

    def _run_of(self, turn: Turn, file: str) -> RunBuilder:
        name = turn.name or self._new_name(turn, file)
        return self._named.setdefault(name, RunBuilder(name))

    def _new_name(self, turn: Turn, file: str) -> str:
        """By the file, the run's number there and its opening, so that the name holds when the file moves or grows."""
        stem = PurePath(file).name.partition(".")[0].strip("<>")
        opening = ascii([step for step, _ in turn.sent + turn.received])
        digest = hashlib.blake2s(opening.encode(), digest_size=3).hexdigest()
        while True:
            self._history.runs += 1
            if (name := f"{stem}-{self._history.runs}-{digest}") not in self._named:
                return name
