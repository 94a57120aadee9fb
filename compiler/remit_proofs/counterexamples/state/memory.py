"""Steers what an event reads from the state, by adding, changing, moving or removing earlier events."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from remit_engine.functions.time import SECOND
from remit_engine.plan.model import Mark, Remember
from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, At, is_known
from remit_proofs.counterexamples.state.origins import add_report, reports_for
from remit_proofs.counterexamples.trial import Frame, Step, Trial
from remit_proofs.plans.side import Placed, origin_of

_BEGUN_WEIGHT, _NEW_WEIGHT = 30, 6
"""Among the clauses that write some state: one that already has its event, and one that the other plan lacks."""

_MAX_MISSES = 3
"""Tries at making an earlier event write a value, before the value that is asked for changes instead."""


class Memory:
    def __init__(
        self,
        trial: Trial,
        want: Callable[[Frame, int | None, Any], None],
        earlier: Callable[[Frame, Placed, Any], Frame | None],
    ) -> None:
        """`want` steers an expression. `earlier` gives an earlier event on which a clause writes, once there is one."""
        self._trial, self._rng, self.want, self._earlier = trial, trial.rng, want, earlier

    def steer(self, frame: Frame, position: int, goal: Any) -> None:
        op, name, operands = frame.side.nodes[position]
        key = operands[0] if operands else None
        if op == "from":
            self._steer_origin(frame, position, goal)
            return
        writers = frame.side.writers.get((op, name), [])
        setters = [
            each for each in writers if each.clause.action != "unmark" and (key is None or _written(each) is not None)
        ]
        if key is not None and not is_known(frame.value(key)) and goal is not UNKNOWN:
            self.want(frame, key, ANOTHER)
        elif goal is ABSENT or (op == "marked" and goal is False):
            self._forget(frame, key, setters, _unmarks(writers))
        elif setters:
            placed = self._choose(frame, setters)
            truth = UNKNOWN if goal is UNKNOWN and placed.clause.when is not None else True
            if (earlier := self._earlier(frame, placed, truth)) is not None:
                self._write(frame, key, earlier, placed, goal)

    def _steer_origin(self, frame: Frame, position: int, goal: Any) -> None:
        _, origin, (operand,) = frame.side.nodes[position]
        value, reports = frame.value(operand), reports_for(self._trial, frame.step)
        if goal is True and is_known(value) and not (reports and self._rng.sometimes()):
            if reports and self._rng.half_the_time():
                self._trial.steps.remove(self._rng.choice(reports))
            add_report(frame, origin_of(origin), value)
        elif goal is False and reports and self._rng.half_the_time():
            self._trial.steps.remove(self._rng.choice(reports))
        else:
            self.want(frame, operand, UNKNOWN if goal is UNKNOWN else ANOTHER)

    def _choose(self, frame: Frame, writers: Sequence[Placed]) -> Placed:
        begun = {each.purpose for each in self._trial.before(frame.step)}

        def weight(writer: Placed) -> int:
            is_new = self._trial.pair.is_new_clause(frame.side, writer)
            return (_BEGUN_WEIGHT if writer.clause.at in begun else 1) * (_NEW_WEIGHT if is_new else 1)

        return self._rng.choices(writers, [*map(weight, writers)])[0]

    def _write(self, frame: Frame, key: int | None, earlier: Frame, placed: Placed, goal: Any) -> None:
        written, clause, lifetime_ns = _written(placed), placed.clause, _lifetime_ns(placed)
        held = [] if written is None else earlier.value(written)
        known = [each for each in (held if type(held) is list else [held]) if is_known(each)]
        asked = None if key is None else frame.value(key)
        is_there = written is None or any(key is None or str(each) == str(asked) for each in known)
        # Other rules may need the key as it is, so it changes only if the earlier event cannot be made to give it.
        self._trial.misses[clause.at, str(asked)] += not is_there
        is_hopeless = self._trial.misses[clause.at, str(asked)] > _MAX_MISSES and self._rng.usually()
        if not is_there and known and is_hopeless:
            self.want(frame, key, self._rng.choice(known))
        elif not is_there:
            value = ANOTHER if asked is None or is_hopeless else asked
            self.want(earlier, written, At(len(held), value) if type(held) is list else value)
        elif lifetime_ns and frame.step.time_ns >= earlier.step.time_ns + lifetime_ns:
            earlier.step.move_to(frame.step.time_ns - lifetime_ns + SECOND)
        elif not lifetime_ns and earlier.step.event["run_id"] != frame.step.event["run_id"]:
            earlier.step.event = {**earlier.step.event, "run_id": frame.step.event["run_id"]}
        elif isinstance(clause, Remember) and not self._rng.seldom():
            places = (at for at, each in enumerate(held if clause.each else ()) if str(each) == str(asked))
            self.want(earlier, clause.value, At(next(places, 0), goal) if clause.each else goal)
        elif not self._keep_from_unmarks(frame, earlier, placed):
            self._trial.steps.remove(earlier.step)  # A later event undoes it, so it goes last.
            self._trial.steps.insert(self._trial.steps.index(frame.step), earlier.step)

    def _keep_from_unmarks(self, frame: Frame, earlier: Frame, placed: Placed) -> bool:
        unmarks = _unmarks(frame.side.writers[placed.written]) if placed.written else []
        later = self._trial.before(frame.step)[len(self._trial.before(earlier.step)) + 1 :]
        firing = self._firing(frame, later, unmarks)
        if not firing or self._rng.half_the_time():
            return False
        self.want(firing[0][0], firing[0][1].clause.when, False)
        return True

    def _firing(self, frame: Frame, steps: Sequence[Step], writers: Sequence[Placed]) -> list[tuple[Frame, Placed]]:
        return [
            (earlier, placed)
            for earlier in (self._trial.frame(frame.side, step) for step in steps)
            for placed in writers
            if any(each.clause is placed.clause for each in frame.side.clauses(earlier.step.situation))
            and (placed.clause.when is None or earlier.value(placed.clause.when) is not False)
        ]

    def _forget(self, frame: Frame, key: int | None, setters: Sequence[Placed], unmarks: Sequence[Placed]) -> None:
        firing = self._firing(frame, self._trial.before(frame.step), setters)
        is_unequal = any(self._trial.pair.is_unequal(frame.side, each.written) for each in setters if each.written)
        if firing and is_unequal and self._rng.half_the_time():
            self._outlive(frame.step, *self._rng.choice(firing))
        elif unmarks and self._rng.half_the_time():
            placed = self._choose(frame, unmarks)
            if (earlier := self._earlier(frame, placed, True)) is not None:
                self._write(frame, key, earlier, placed, True)
        elif key is not None and (not firing or self._rng.sometimes()):
            self.want(frame, key, ANOTHER)
        elif firing:
            earlier, placed = self._rng.choice(firing)
            if placed.clause.when is not None and self._rng.usually():
                self.want(earlier, placed.clause.when, False)
            elif _written(placed) is not None and self._rng.half_the_time():
                self.want(earlier, _written(placed), ANOTHER)
            else:
                self._trial.steps.remove(earlier.step)

    def _outlive(self, step: Step, earlier: Frame, placed: Placed) -> None:
        """Puts the step where what the earlier one wrote is gone: just after its lifetime, or in another run."""
        if lifetime_ns := _lifetime_ns(placed):
            self._trial.delay(step, earlier.step.time_ns + lifetime_ns)
        else:
            step.start_new_run()


def _lifetime_ns(placed: Placed) -> int:
    return SECOND * (placed.clause.lifetime_seconds or 0) if isinstance(placed.clause, Mark | Remember) else 0


def _unmarks(writers: Sequence[Placed]) -> list[Placed]:
    return [each for each in writers if each.clause.action == "unmark"]


def _written(placed: Placed) -> int | None:
    """The expression for what a mark is about, or for the key of what is remembered."""
    clause = placed.clause
    return clause.value if isinstance(clause, Mark) else clause.key if isinstance(clause, Remember) else None
