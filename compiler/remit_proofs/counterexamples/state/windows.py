"""Moves a run's events in time, so that one of them meets a limit's counter empty."""

from __future__ import annotations

from remit_engine.functions.time import SECOND
from remit_engine.plan.model import Limit
from remit_engine.state.windows import calendar_end
from remit_proofs.counterexamples.trial import Step, Trial


def start_afresh(trial: Trial, step: Step, limit: Limit) -> None:
    """Half the time the earlier events go just before the window closes, where another window may still hold them."""
    if limit.window == "run":
        step.start_new_run()
        return
    earlier, length_ns = trial.before(step), (limit.window_seconds or 0) * SECOND
    newest_ns = max(each.time_ns for each in earlier or [step])
    closes_ns = newest_ns + length_ns if length_ns else calendar_end(limit.window, limit.zone)(newest_ns)
    trial.delay(step, closes_ns)
    if limit.window != "sliding" and trial.rng.half_the_time():
        for each in earlier:
            each.move_to(closes_ns - SECOND)
        if limit.window == "fixed":
            _open_earlier(trial, step, length_ns)


def _open_earlier(trial: Trial, step: Step, length_ns: int) -> None:
    """The event that opens the window takes up some of its room, so one more goes after it closes."""
    opener = Step(step.situation, step.event)
    opener.move_to(step.time_ns - length_ns)
    trial.steps.insert(0, opener)
    trial.insert(Step(step.situation, step.event), step)
