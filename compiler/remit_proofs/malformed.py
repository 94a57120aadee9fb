"""Finds an event that only one plan takes as well formed. The solver assumes that there is none.

One plan may need `time` or `source` where the other does not, and the catalogues' `bounds` may differ. Such an event
is simple to write down, so it is tried on the engines directly.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

from remit_engine.events.json import Bounds
from remit_proofs.counterexamples.replay import confirm
from remit_proofs.counterexamples.trial import Step, Trial, with_key
from remit_proofs.plans.pair import Pair
from remit_proofs.results import ALLOW, ASK, DENY, Change, Move, Situation, Undecided, VerdictMove

_LARGEST_EXAMPLE = 2**20
"""In values or bytes."""

_CONTEXT = Situation("context")


def compare_bounds(pair: Pair) -> Iterator[Change | Undecided]:
    """One example stands for every event, so the other moves stay undecided."""
    old, new = (Bounds(**side.plan.bounds)._asdict() for side in pair.sides)
    for loosens in (True, False):
        names = [name for name in old if old[name] != new[name] and (old[name] < new[name]) == loosens]
        if names:
            results = (_just_past(name, min(old[name], new[name])) for name in names)
            steps = (_plain(pair, _CONTEXT, "result", result) for result in results)
            if change := _first_change(pair, steps, _moves(loosens)):
                yield change
            differ = f"the catalogues' `bounds` differ in {', '.join(names)}"
            yield Undecided(None, _moves(loosens), f"{differ}, and those are not modelled")


def keys_needed_by_one(pair: Pair) -> Iterator[tuple[str, bool]]:
    """Each key, with whether it is the new plan that needs it."""
    old, new = pair.old.plan, pair.new.plan
    if old.needs_time != new.needs_time:
        yield "time", new.needs_time
    if old.needs_source != new.needs_source:
        yield "source", new.needs_source


def compare_needed_keys(pair: Pair) -> Iterator[Change | Undecided]:
    for key, is_new_need in keys_needed_by_one(pair):
        situations = pair.situations if key == "time" else [_CONTEXT]
        steps = (_plain(pair, situation, key, None) for situation in situations)
        moves = _moves(loosens=not is_new_need)
        cause = f"only one ruleset needs `{key}`, and no example was found"
        yield _first_change(pair, steps, moves) or Undecided(None, moves, cause)


def _moves(loosens: bool) -> list[Move]:
    """What can happen to an event that one side refuses outright."""
    return [VerdictMove(DENY, other) if loosens else VerdictMove(other, DENY) for other in (ALLOW, ASK)]


def _first_change(pair: Pair, steps: Iterable[Step], moves: Sequence[Move]) -> Change | None:
    tried = (confirm(pair, step.situation, move, [step]) for step in steps for move in moves)
    return next(filter(None, tried), None)


def _plain(pair: Pair, situation: Situation, key: str, value: Any) -> Step:
    """The plainest event, but for this key."""
    return Step(situation, with_key(Trial(pair).plain_step(pair.new, situation).event, key, value))


def _just_past(name: str, bound: int) -> Any:
    if name == "integer":
        return bound + 1
    if name == "depth":
        return reduce(lambda inner, _: [inner], range(bound), list[Any]())
    size = min(bound, _LARGEST_EXAMPLE)
    return [0] * size if name == "values" else "a" * size
