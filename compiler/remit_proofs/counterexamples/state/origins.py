"""Adds the earlier report that makes a `from` test true."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from remit_engine.origins.sources import Narrowing, OriginUse
from remit_proofs.counterexamples.goals import At, as_decimal, is_number
from remit_proofs.counterexamples.trial import Frame, Step, Trial, with_key
from remit_proofs.counterexamples.values.json import Values, type_of

_PURPOSE = "holds a value for `from`"


def reports_for(trial: Trial, step: Step) -> list[Step]:
    """Those that `add_report` put before the step."""
    return [each for each in trial.before(step) if each.purpose == _PURPOSE]


def add_report(frame: Frame, origin: OriginUse, value: Any) -> None:
    """It goes first, since a result does not vouch for what a call has already sent."""
    trial, side, pair = frame.trial, frame.side, frame.trial.pair
    parts = sorted(pair.origins.parts(side, origin), key=lambda part: str((part.situation, part.path, part.narrowing)))
    rivals = [pair.origins.parts(pair.other(side), each) for each in sorted(pair.other(side).origins)]
    rival = trial.rng.choice(rivals or [frozenset()])
    own = [part for part in parts if not any(other.includes(part) for other in rival)]
    part = trial.rng.choice(own if own and not trial.rng.seldom() else parts)
    step = trial.plain_step(side, part.situation, _PURPOSE)
    trial.insert(step, frame.step)
    trial.steps.insert(0, trial.steps.pop(trial.steps.index(step)))
    step.event = with_key(step.event, "arguments", None)
    if part.path or part.narrowing:
        values = trial.values(side, part.situation, "result")
        held = as_decimal(value) if is_number(value) else str(value)
        trial.frame(side, step).put("result", _placed(held, part.path, part.narrowing, values, values.root, trial))
    else:
        step.event = with_key(step.event, "content", str(value))


def _placed(value: Any, path: Sequence[str], narrowing: str, values: Values, schema: Any, trial: Trial) -> Any:
    """The goal that a result holds the value at the path, or in some field below it."""
    flat, key = values.flat(schema), None
    if type_of(flat) == "array":
        return At(0, _placed(value, path, narrowing, values, values.under(flat, 0), trial))
    if path:
        key = path[0]
    elif type_of(flat) == "object" or (narrowing == Narrowing.IDS and not flat):
        key = trial.rng.choice([*flat.get("properties", ()), "id"])
        narrowing = ""
    if key is None:
        return value
    return At(key, _placed(value, path[1:], narrowing, values, values.under(flat, key), trial))
