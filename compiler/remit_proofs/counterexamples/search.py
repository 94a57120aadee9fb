"""Searches for one example of a move, and then makes it as short as it can."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import cycle
from typing import Any, NamedTuple

from remit_engine import Decision
from remit_engine.events.model import TOOL_KEY
from remit_proofs.counterexamples.clauses import Clauses, Hint
from remit_proofs.counterexamples.goals import At
from remit_proofs.counterexamples.replay import are_in_step, confirm, shows
from remit_proofs.counterexamples.trial import Step, Trial, with_key
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Side
from remit_proofs.results import ALLOW, ASK, VERDICTS, Move, Situation, VerdictMove
from remit_proofs.smt.problem import Deadline

ATTEMPTS = (12, 12, 30, 30, 30, 60, 60, 60, 120, 120, 120, 200, 200)
"""How many steps each fresh start may take."""

FEW_ATTEMPTS = ATTEMPTS[:3]

MAX_WORK = 80_000
"""Events decided in one search."""

_UNITS = tuple(map(Decimal, ("1", "1", "0.01", "1", "0.1", "0.001", "0.000001")))
"""For each fresh start in turn, how far to step past a bound."""

_MISTYPED_GOAL = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""Goals have no types, so one can reach a value of another kind, such as a size for a time. That step is lost."""

_ALWAYS_KEPT = ("run_id", "kind", *TOOL_KEY.values())


class Candidate(NamedTuple):
    """One way in which the solver thinks that a move can happen."""

    hints: tuple[Hint, Hint]
    fields: Mapping[tuple[str, str], Any]  # Values to start from, by the name and the field.


def find_example(
    trial: Trial,
    situation: Situation,
    move: Move,
    candidates: Sequence[Candidate],
    attempts: Sequence[int],
    deadline: Deadline,
) -> list[Step] | None:
    for attempt, (max_steps, candidate) in enumerate(zip(attempts, cycle(candidates))):
        takes_fields = attempt // len(candidates) % 2 == 0  # The solver's values do not always help.
        _start(trial, situation, trial.pair.lenient(move), candidate.fields if takes_fields else {})
        trial.steps[0].event = trial.steps[0].event | (trial.facts if attempt % 3 == 0 else {})
        for _ in range(max_steps):
            deadline.seconds_left()
            if trial.work > MAX_WORK:
                return None
            if _is_shown(trial, move):
                _trim(trial, move)
                return trial.steps
            with suppress(*_MISTYPED_GOAL):
                _step(trial, move, candidate, _UNITS[attempt % len(_UNITS)])
    return None


def _start(trial: Trial, situation: Situation, side: Side, fields: Mapping[tuple[str, str], Any]) -> None:
    step = trial.plain_step(side, situation)
    trial.steps = [step]
    trial.misses.clear()
    for (name, field), value in fields.items():
        trial.frame(side, step).put(name, At(field, value))


def _decisions(trial: Trial, step: Step) -> tuple[Decision, Decision]:
    return trial.frame(trial.pair.old, step).decision, trial.frame(trial.pair.new, step).decision


def _is_shown(trial: Trial, move: Move) -> bool:
    *earlier, last = trial.steps
    if not shows(move, *_decisions(trial, last)):
        return False
    is_first_difference = all(old.verdict == new.verdict for old, new in (_decisions(trial, each) for each in earlier))
    return is_first_difference or confirm(trial.pair, last.situation, move, trial.steps) is not None


def _step(trial: Trial, move: Move, candidate: Candidate, unit: Decimal) -> None:
    *earlier, last = trial.steps
    clauses, pair = Clauses(trial, unit), trial.pair
    for step in earlier:
        old, new = _decisions(trial, step)
        if old.verdict != new.verdict and (not are_in_step(step.situation.kind, old, new) or trial.rng.sometimes()):
            stricter = pair.sides[VERDICTS.index(new.verdict) > VERDICTS.index(old.verdict)]
            clauses.steer(trial.frame(stricter, step), ALLOW)
            if step in trial.steps and trial.rng.sometimes():  # It may be of a tool that one side never allows.
                trial.steps.remove(step)
            return
    frames = {side: trial.frame(side, last) for side in pair.sides}
    strict, lenient = frames[pair.strict(move)], frames[pair.lenient(move)]
    if move.what == "redactions":
        clauses.mask_on_one_side(strict, lenient, candidate.hints[not move.loosens])
        return
    # A side that is as strict as wanted only by some other clause is not done yet.
    levels = move if isinstance(move, VerdictMove) else (ASK, ASK)
    wanting = [
        (frame, level, hint)
        for frame, level, hint in zip(frames.values(), levels, candidate.hints, strict=True)
        if frame.decision.verdict != VERDICTS[level]
        or (hint.pivot is not None and all(each.at != hint.pivot.clause.at for each in frame.decision.findings))
    ]
    if wanting:
        clauses.steer(*trial.rng.choice(wanting))
    elif move.what == "approvers":
        clauses.ease_approval(strict, lenient)


def _trim(trial: Trial, move: Move) -> None:
    """Takes out each event, repeat and field that the example can do without, so long as the reason stays the same."""
    reasons = _reasons(trial)

    def try_out(owner: Trial | Step, attribute: str, value: object) -> bool:
        before = getattr(owner, attribute)
        setattr(owner, attribute, value)
        if not (is_kept := _is_shown(trial, move) and _reasons(trial) <= reasons):
            setattr(owner, attribute, before)
        return is_kept

    for step in trial.steps[:-1]:
        try_out(trial, "steps", [each for each in trial.steps if each is not step])
    for step in trial.steps:
        fewer = 1  # It doubles for as long as the example can spare that many.
        while fewer:
            is_spared = fewer < step.repeat and try_out(step, "repeat", step.repeat - fewer)
            fewer = 2 * fewer if is_spared else fewer // 2
        plain = trial.plain_step(trial.pair.lenient(move), step.situation).event
        for path in list(_paths(step.event)):
            if (plainer := _as_in(plain, step.event, path)) != step.event:
                try_out(step, "event", plainer)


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


def adapted(pair: Pair, steps: Sequence[Step], situation: Situation, move: Move) -> list[Step]:
    """An example for another tool, with this one in its last step, and with the arguments that this one takes."""
    trial, side, (*earlier, last) = Trial(pair), pair.lenient(move), steps
    plain, values = trial.plain_step(side, situation).event, trial.values(side, situation, "args")
    given = {
        key: value
        for key, value in last.event.get("arguments", {}).items()
        if values.under(values.root, key) is not False
    }
    own = {TOOL_KEY[situation.kind]: situation.tool, "arguments": plain.get("arguments", {}) | given}
    return [*earlier, Step(situation, last.event | own)]
