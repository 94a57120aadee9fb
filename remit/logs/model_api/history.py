"""Which run a request continues, and how much of it repeats what was already read.

A request holds the whole conversation so far. So each place where a record ended is remembered by a hash of the
steps up to it, and a later request is new from the last such place that it passes. Only hashes are kept, and no
output depends on their values.
"""

from typing import NamedTuple

from remit.logs.steps import Answer, Call, Run, Step, Text, is_unique, spelling


class Place(NamedTuple):
    """A point in a conversation."""

    exact: int = 0
    loose: int = 0
    """Leaves out call ids, which a client makes up when the model gave none."""
    has_calls: bool = False
    anchored: bool = False
    """Whether `exact` starts from a call with a unique id, and so survives the trimming of older history."""

    def after(self, step: Step, *, trust_ids: bool) -> "Place":
        match step:
            case Call(id=call_id):
                call = (step.tool, spelling(step.arguments))
                anchored = trust_ids and is_unique(call_id)
                exact = hash((0 if anchored else self.exact, call_id, call))
                return Place(exact, hash((self.loose, call)), True, anchored)
            case Answer():
                # Clients shorten old answers to save tokens.
                key: object = None if self.anchored else spelling(step.value)
            case Text():
                key = (step.kind, step.content.strip())
            case _:
                key = step
        return Place(hash((self.exact, key)), hash((self.loose, key)), self.has_calls, self.anchored)


class History:
    """The places of one file. Two files that open alike are two conversations, so only anchored places reach across."""

    def __init__(self, earlier: "History | None" = None) -> None:
        # Several conversations may have opened alike, so each is continued once.
        self._open: dict[int, list[Run]] = {}
        self._passed: dict[int, Run] = {}
        self._anchored: dict[int, Run] = earlier._anchored if earlier else {}

    def ended(self, run: Run, place: Place, *, without_ids: bool = False) -> None:
        """The next request of this run may start from here."""
        if place.anchored and not without_ids:
            self.passed(run, place)
        else:
            self._open.setdefault(place.loose if without_ids else place.exact, []).append(run)

    def passed(self, run: Run, place: Place) -> None:
        """A request that is retried, or branches off, may start from here. It must not count the calls again."""
        if place.has_calls:
            (self._anchored if place.anchored else self._passed)[place.exact] = run

    def has_anchor(self, place: Place) -> bool:
        return place.exact in self._anchored

    def find(self, places: list[Place]) -> tuple[Run | None, int]:
        """The run that these places lie on, and how many of them it has read."""
        for count in range(len(places), 0, -1):
            place = places[count - 1]
            for key in (place.exact, place.loose):
                if runs := self._open.get(key):
                    run = runs.pop()
                    if not runs:
                        del self._open[key]
                    self.passed(run, place)
                    return run, count
            if known := self._anchored.get(place.exact) or self._passed.get(place.exact):
                return known, count
        return None, 0
