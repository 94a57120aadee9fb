"""Searches for one example of a move. A step that leads away from it is usually taken back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import cycle
from typing import Any, NamedTuple

from remit_engine.events.model import TOOL_KEY
from remit_proofs.counterexamples.clauses import Clauses, Hint
from remit_proofs.counterexamples.goals import At
from remit_proofs.counterexamples.replay import are_in_step, is_shown
from remit_proofs.counterexamples.trial import Step, Trial
from remit_proofs.counterexamples.trimming import trim
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Side
from remit_proofs.results import ALLOW, ASK, VERDICTS, Move, Situation, VerdictMove
from remit_proofs.smt.problem import Deadline


class Effort(NamedTuple):
    attempts: Sequence[int]  # How many steps each fresh start may take.
    max_work: int  # Events decided in all.


FULL = Effort((12, 12, 30, 30, 30, 60, 60, 60, 120, 120, 120, 200, 200), 80_000)
MODERATE = Effort(FULL.attempts, 25_000)
QUICK = Effort(FULL.attempts[:3], 8_000)

_WITH_APPROVALS = (6, 8, 9, 11, 12)
"""The fresh starts in which a person may approve earlier calls. They come late, as an example without is plainer."""

_UNITS = tuple(map(Decimal, ("1", "1", "0.01", "1", "0.1", "0.001", "0.000001")))
"""For each fresh start in turn, how far to step past a bound."""

_MISTYPED_GOAL = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""Goals have no types, so one can reach a value of another kind, such as a size for a time. That step is lost."""

_PIVOT_WEIGHT = 3
"""Losing the finding that an example is about, against gaining one that is in the way."""


class Candidate(NamedTuple):
    """One way in which the solver thinks that a move can happen."""

    hints: tuple[Hint, Hint]
    fields: Mapping[tuple[str, str], Any]  # Values to start from, by the name and the field.


def find_example(
    trial: Trial,
    situation: Situation,
    move: Move,
    candidates: Sequence[Candidate],
    effort: Effort,
    deadline: Deadline,
) -> list[Step] | None:
    for attempt, (max_steps, candidate) in enumerate(zip(effort.attempts, cycle(candidates))):
        takes_fields = attempt // len(candidates) % 2 == 0  # The solver's values do not always help.
        trial.may_approve = attempt in _WITH_APPROVALS
        _start(trial, situation, trial.pair.lenient(move), candidate.fields if takes_fields else {})
        trial.steps[0].event = trial.steps[0].event | (trial.facts if attempt % 3 == 0 else {})
        distance = _distance(trial, move, candidate)
        for _ in range(max_steps):
            deadline.seconds_left()
            if trial.work > effort.max_work:
                return None
            if is_shown(trial, move):
                trim(trial, move)
                return trial.steps
            before = trial.copy_of_steps()
            with suppress(*_MISTYPED_GOAL):
                _step(trial, move, candidate, _UNITS[attempt % len(_UNITS)])
            if (new_distance := _distance(trial, move, candidate)) > distance and trial.rng.usually():
                trial.steps = before
            else:
                distance = new_distance
    return None


def _distance(trial: Trial, move: Move, candidate: Candidate) -> int:
    """Roughly how much is left to mend: each finding that is too strict, and each that should be there and is not."""
    if not isinstance(move, VerdictMove):
        return 0
    distance = 0
    for decision, level, hint in zip(trial.decisions(trial.steps[-1]), move, candidate.hints, strict=True):
        distance += sum(each.action in VERDICTS[level + 1 :] for each in decision.findings)
        if hint.pivot is not None and all(each.at != hint.pivot.clause.at for each in decision.findings):
            distance += _PIVOT_WEIGHT
    return distance


def _start(trial: Trial, situation: Situation, side: Side, fields: Mapping[tuple[str, str], Any]) -> None:
    step = trial.plain_step(side, situation)
    trial.steps = [step]
    trial.misses.clear()
    for (name, field), value in fields.items():
        trial.frame(side, step).put(name, At(field, value))


def _step(trial: Trial, move: Move, candidate: Candidate, unit: Decimal) -> None:
    *earlier, last = trial.steps
    clauses, pair = Clauses(trial, unit), trial.pair
    for step in earlier:
        old, new = trial.decisions(step)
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
