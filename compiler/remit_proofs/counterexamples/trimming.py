"""Makes an example as short and plain as it can be."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from remit_engine.events.model import TOOL_KEY
from remit_proofs.counterexamples.replay import is_shown
from remit_proofs.counterexamples.trial import Step, Trial, with_key
from remit_proofs.results import Move

_ALWAYS_KEPT = ("run_id", "kind", *TOOL_KEY.values())
_SEPARATORS = {"arguments": ("; ", "\n"), "result": ("\n",), "content": ("\n", " ")}
"""Where the strings under each key may be cut. An argument keeps its words, so that a command still reads."""

_MAX_EVENTS, _MAX_PIECES = 50, 30
"""Past these, values stay as they are, since each try replays the example."""


def trim(trial: Trial, move: Move) -> None:
    """Takes out each event, repeat and field that the example can do without, so long as the reason stays the same."""
    reasons, disorder = _reasons(trial), _times_out_of_order(trial)

    def try_out(owner: Trial | Step, attribute: str, value: object) -> bool:
        before = getattr(owner, attribute)
        setattr(owner, attribute, value)
        is_kept = _times_out_of_order(trial) <= disorder and is_shown(trial, move) and _reasons(trial) <= reasons
        if not is_kept:
            setattr(owner, attribute, before)
        return is_kept

    for step in trial.steps[:-1]:
        try_out(trial, "steps", [each for each in trial.steps if each is not step])
    for step in trial.steps:
        try_out(step, "is_approved", False)
        fewer = 1  # It doubles for as long as the example can spare that many.
        while fewer:
            is_spared = fewer < step.repeat and try_out(step, "repeat", step.repeat - fewer)
            fewer = 2 * fewer if is_spared else fewer // 2
        plain = trial.plain_step(trial.pair.lenient(move), step.situation).event
        for path in list(_paths(step.event)):
            if (plainer := _as_in(plain, step.event, path)) != step.event:
                try_out(step, "event", plainer)
    if sum(step.repeat for step in trial.steps) <= _MAX_EVENTS:
        for step in trial.steps:
            while any(try_out(step, "event", each) for each in _simpler_events(step.event)):
                pass


def _times_out_of_order(trial: Trial) -> int:
    return sum(one.time_ns > other.time_ns for one, other in pairwise(trial.steps))


def _simpler_events(event: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key, separators in _SEPARATORS.items():
        yield from ({**event, key: each} for each in _simpler(event.get(key), separators))


def _simpler(value: Any, separators: Sequence[str]) -> Iterator[Any]:
    """Copies with one thing less: an item, a field, a piece of text or a number's fraction."""
    if type(value) is float and value != int(value):
        yield from (math.ceil(value), math.floor(value))
    elif type(value) is str:
        for separator in separators:
            if 1 < len(pieces := value.split(separator)) <= _MAX_PIECES:
                yield from (separator.join(pieces[:at] + pieces[at + 1 :]) for at in range(len(pieces)))
    elif type(value) is list and len(value) <= _MAX_PIECES:
        for at, item in enumerate(value):
            for replacement in ([], *([each] for each in _simpler(item, separators))):
                yield [*value[:at], *replacement, *value[at + 1 :]]
    elif type(value) is dict and len(value) <= _MAX_PIECES:
        for key, item in value.items():
            yield with_key(value, key, None)
            yield from ({**value, key: each} for each in _simpler(item, separators))


def _reasons(trial: Trial) -> set[object]:
    frames = (trial.frame(side, step) for side in trial.pair.sides for step in trial.steps)
    return {
        (each.rule, each.unknown is None)
        for frame in frames
        for each in frame.decision.findings
        if each.action != "warn"
    }


def _paths(event: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in event.items():
        if key not in _ALWAYS_KEPT:
            yield (key,)
            yield from ((key, field) for field in (value if type(value) is dict else ()))


def _as_in(model: Any, value: Any, path: tuple[str, ...]) -> Any:
    """The value, with what is at the path made as it is in the model, or left out."""
    if not path:
        return model
    key = path[0]
    if type(value) is not dict or key not in value:
        return value
    inner = _as_in(model.get(key) if type(model) is dict else None, value[key], path[1:])
    return with_key(value, key, inner)
