"""Finds which run a request continues, and how much of it was already read.

A request holds the whole conversation so far. So the steps up to the end of each record are remembered as a hash, and
a later request is new from its longest known prefix. No output depends on the values of the hashes.
"""

from typing import NamedTuple

from remit.logs.steps import Answer, CallStep, RunBuilder, Step, Text, canonical, is_unique


class Prefix(NamedTuple):
    """Hashes of a conversation's steps up to some point."""

    exact: int = 0
    loose: int = 0
    """Leaves out call ids, which a client makes up when the model gave none."""
    has_calls: bool = False
    anchored: bool = False
    """Whether `exact` starts from a call with a unique id, and so survives the trimming of older history."""

    def after(self, step: Step, *, trust_ids: bool) -> "Prefix":
        match step:
            case CallStep(id=call_id):
                call = (step.tool, canonical(step.arguments))
                anchored = trust_ids and is_unique(call_id)
                exact = hash((0 if anchored else self.exact, call_id, call))
                return Prefix(exact, hash((self.loose, call)), True, anchored)
            case Answer():
                # Clients shorten old answers to save tokens.
                key: object = None if self.anchored else canonical(step.value)
            case Text():
                key = (step.kind, step.content.strip())
            case _:
                key = step
        return Prefix(hash((self.exact, key)), hash((self.loose, key)), self.has_calls, self.anchored)


class History:
    """The prefixes seen in one file. Two files may open alike, so only anchored prefixes are shared between files."""

    def __init__(self, anchored: dict[int, RunBuilder]) -> None:
        # Several conversations may have opened alike, so each is continued once.
        self._open: dict[int, list[RunBuilder]] = {}
        self._passed: dict[int, RunBuilder] = {}
        self._anchored = anchored
        self.current: tuple[RunBuilder, Prefix] | None = None  # What a record of a single message continues.
        self.runs = 0

    def ended(self, run: RunBuilder, prefix: Prefix, *, without_ids: bool = False) -> None:
        """The next request of this run may start from here."""
        if prefix.anchored and not without_ids:
            self.passed(run, prefix)
        else:
            self._open.setdefault(prefix.loose if without_ids else prefix.exact, []).append(run)

    def passed(self, run: RunBuilder, prefix: Prefix) -> None:
        """A request that is retried, or branches off, may start from here. It must not count the calls again."""
        if prefix.has_calls:
            (self._anchored if prefix.anchored else self._passed)[prefix.exact] = run

    def has_anchor(self, prefix: Prefix) -> bool:
        return prefix.exact in self._anchored

    def find(self, prefixes: list[Prefix]) -> tuple[RunBuilder | None, int]:
        """The run with the longest of these prefixes, and that prefix's number of steps."""
        for count in range(len(prefixes), 0, -1):
            prefix = prefixes[count - 1]
            for key in (prefix.exact, prefix.loose):
                if runs := self._open.get(key):
                    run = runs.pop()
                    if not runs:
                        del self._open[key]
                    self.passed(run, prefix)
                    return run, count
            if known := self._anchored.get(prefix.exact) or self._passed.get(prefix.exact):
                return known, count
        return None, 0
