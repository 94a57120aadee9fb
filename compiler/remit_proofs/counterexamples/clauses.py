"""Goals about verdicts and clauses. Those that the state stands in the way of are granted by earlier events."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from remit_engine.events.model import EVENT_KEYS
from remit_engine.plan.model import Limit, Mark, Objection, Remember
from remit_engine.unknown import Unknown
from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, At
from remit_proofs.counterexamples.steering import Steering, as_decimal, is_known, is_number
from remit_proofs.counterexamples.trial import Frame, Step, Trial
from remit_proofs.counterexamples.windows import start_afresh
from remit_proofs.plans.side import Placed
from remit_proofs.results import ALLOW, DENY, VERDICTS

MAX_REPEAT = 10_000
_MANY_REPEATS = 15
_BEGUN_WEIGHT, _NEW_WEIGHT = 30, 6
"""Among the clauses that write some state: one that already has its event, and one that the other plan lacks."""

_MAX_MISSES = 3
"""Tries at making an earlier event write a value, before the value that is asked for changes instead."""

_MAX_CHAIN = 5
"""Events in a row that are each needed only for the next."""


class Hint(NamedTuple):
    """How the solver would reach one side's verdict."""

    pivot: Placed | None  # The clause to fire. With none, a denial comes from steps 1 to 4.
    truths: Mapping[str, Any]  # Each clause's condition, by its place.


NO_HINT = Hint(None, {})


class _Usage(NamedTuple):
    """How a limit stands for one event."""

    bound: Decimal
    spent: Decimal
    amount: Decimal


class Clauses:
    def __init__(self, trial: Trial, unit: Decimal) -> None:
        self._trial, self._rng, self._unit = trial, trial.rng, unit
        self._chain = 0

    def want(self, frame: Frame, position: int | None, goal: Any) -> None:
        if position is not None:
            Steering(frame, self._unit, self._steer_state).want(position, goal)

    def steer(self, frame: Frame, level: int, hint: Hint = NO_HINT) -> None:
        """Takes one step toward this verdict."""
        too_strict = [
            each for each in frame.decision.findings if each.action != "warn" and VERDICTS.index(each.action) > level
        ]
        if frame.is_malformed or (level == DENY and hint.pivot is None):
            self._steer_validity(frame, to_refusal=not frame.is_malformed)
        elif frame.ctx.fault is not None:
            self.want(frame, self._rng.choice([None, *self._grants(frame)]), True)
        elif too_strict:
            if placed := frame.side.by_place.get(self._rng.choice(too_strict).at or ""):
                self._silence(frame, placed, hint.truths.get(placed.clause.at))
        elif hint.pivot is not None:
            self._fire(frame, hint.pivot, VERDICTS[level], hint.truths.get(hint.pivot.clause.at, True))

    def _grants(self, frame: Frame) -> list[int]:
        return [when for whens in frame.side.permissions(frame.step.situation) for when in whens]

    def _steer_validity(self, frame: Frame, *, to_refusal: bool) -> None:
        pair, situation = self._trial.pair, frame.step.situation
        old, new = (side.schemas(situation) for side in pair.sides)
        names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
        if to_refusal and self._grants(frame) and (not names or self._rng.half_the_time()):
            self.want(frame, self._rng.choice(self._grants(frame)), False)
        elif names or old:
            name = self._rng.choice(names or sorted(old))
            own, other = (self._trial.values(side, situation, name) for side in self._rng.sample(pair.sides, 2))
            event, key = frame.step.event, EVENT_KEYS[name]
            start = event.get(key, {}) if self._rng.usually() else own.least(own.root)
            changed = own.near_edge(start, own.root, other, other.root) if names else own.least(own.root)
            frame.step.event = {**event, key: changed} if type(changed) is dict or name == "result" else event

    def _fire(self, frame: Frame, placed: Placed, action: str, truth: Any) -> None:
        clause = placed.clause
        if isinstance(clause, Objection):
            self.want(frame, clause.when, True if truth is True and clause.action == action else UNKNOWN)
        elif clause.when is not None and frame.value(clause.when) is False:
            self.want(frame, clause.when, True)
        elif isinstance(clause, Limit):
            parts = [each for each in (clause.bound, clause.amount, *clause.keys) if each is not None]
            if clause.action != action or self._rng.hardly_ever():
                part = self._rng.choice(parts)
                self.want(frame, part, -1 if part == clause.amount and self._rng.half_the_time() else UNKNOWN)
            elif (usage := self._usage(frame, clause)) is not None:
                self._exceed(frame, placed, clause, usage)

    def _silence(self, frame: Frame, placed: Placed, truth: Any) -> None:
        clause = placed.clause
        if isinstance(clause, Objection):
            is_true = clause.when is not None and frame.value(clause.when) is True
            self.want(frame, clause.when, UNKNOWN if truth is UNKNOWN and is_true else False)
        elif clause.when is not None and (self._rng.usually() if truth is False else self._rng.seldom()):
            self.want(frame, clause.when, False)
        elif isinstance(clause, Limit) and (usage := self._usage(frame, clause)) is not None:
            self._make_room(frame, clause, usage)

    def _usage(self, frame: Frame, limit: Limit) -> _Usage | None:
        """If one of them is not known, this takes a step to mend that instead."""
        bound, amount = frame.value(limit.bound), 1 if limit.amount is None else frame.value(limit.amount)
        counters = [
            each for each in frame.ctx.program.counters if any(check.clause is limit for check, _ in each.limits)
        ]
        if not is_number(bound):
            self.want(frame, limit.bound, ANOTHER)
        elif not is_number(amount) or amount < 0:
            self.want(frame, limit.amount, 1)
        elif counters and not isinstance(place := counters[0].place(frame.ctx), Unknown):
            return _Usage(*map(as_decimal, (bound, counters[0].spent(frame.ctx, place), amount)))
        elif limit.keys:
            self.want(frame, self._rng.choice(limit.keys), ANOTHER)
        return None

    def _exceed(self, frame: Frame, placed: Placed, limit: Limit, usage: _Usage) -> None:
        """By a larger amount, a lower bound, or more spent earlier."""
        bound, spent, amount = usage
        if limit.amount is not None and self._rng.half_the_time():
            self.want(frame, limit.amount, bound - spent + self._unit)
        elif not frame.side.is_constant(limit.bound) and self._rng.half_the_time():
            self.want(frame, limit.bound, spent + amount - self._unit)
        elif (earlier := self._earlier(frame, placed, like_this=self._rng.usually())) is not None:
            other_keys = [key for key in limit.keys if str(earlier.value(key)) != str(frame.value(key))]
            if other_keys:
                self.want(earlier, other_keys[0], frame.value(other_keys[0]))
            else:
                self._spend(earlier, limit, usage)

    def _spend(self, earlier: Frame, limit: Limit, usage: _Usage) -> None:
        """Makes an earlier event use up what is left: by its amount if that would take many repeats."""
        each = 1 if limit.amount is None else earlier.value(limit.amount)
        times = (usage.bound - usage.spent) / as_decimal(each) if is_number(each) and each > 0 else None
        if times is None or (limit.amount is not None and times > _MANY_REPEATS and not self._rng.seldom()):
            earlier.step.repeat = 1
            self.want(earlier, limit.amount, max(usage.bound, self._unit))
        else:
            earlier.step.repeat = min(earlier.step.repeat + max(1, int(times)), MAX_REPEAT)

    def _make_room(self, frame: Frame, limit: Limit, usage: _Usage) -> None:
        (bound, spent, amount), trial = usage, self._trial
        repeated = [each for each in (*trial.before(frame.step), frame.step) if each.repeat > 1]
        ways: list[Callable[[], None]] = []  # A way that is listed more often is taken more often.
        if limit.amount is not None and spent <= bound:
            ways += [partial(self.want, frame, limit.amount, bound - spent)] * 2
        if not frame.side.is_constant(limit.bound):
            ways += [partial(self.want, frame, limit.bound, max(spent + amount, 10 * amount))] * 4
        if repeated:
            excess = math.ceil((spent + amount - bound) / amount) if amount else 1
            ways.append(partial(repeated[-1].repeat_less, max(1, excess)))
        if spent and (not ways or trial.pair.is_unequal(frame.side, ("counter", limit.counter))):
            ways += [partial(start_afresh, trial, frame.step, limit)] * 4
            if limit.keys:
                ways += [partial(self.want, frame, self._rng.choice(limit.keys), ANOTHER)] * 4
        if ways:
            self._rng.choice(ways)()

    def _earlier(self, frame: Frame, placed: Placed, *, like_this: bool = False, truth: Any = True) -> Frame | None:
        """An earlier event on which the clause takes effect. Until there is one, this takes a step toward it."""
        trial, purpose = self._trial, placed.clause.at
        steps = [each for each in trial.before(frame.step) if each.purpose == purpose]
        if not steps or self._rng.hardly_ever():
            situation = self._rng.choice(trial.pair.situations_of(frame.side, placed) or [frame.step.situation])
            step = (
                Step(frame.step.situation, frame.step.event, purpose)
                if like_this
                else trial.plain_step(frame.side, situation, purpose)
            )
            trial.insert(step, frame.step)
            steps = [step]
        earlier, when = trial.frame(frame.side, self._rng.choice(steps[-2:])), placed.clause.when
        self._chain += 1
        if self._chain > _MAX_CHAIN:
            return None
        if earlier.ctx.fault is not None or (earlier.step.situation.kind == "tool_call" and not earlier.decision):
            self.steer(earlier, ALLOW)
        elif when is not None and (earlier.value(when) is not True if truth is True else is_known(earlier.value(when))):
            self.want(earlier, when, truth)
        else:
            return earlier
        return None

    def _steer_state(self, frame: Frame, position: int, goal: Any) -> None:
        op, name, operands = frame.side.nodes[position]
        key = operands[0] if operands else None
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
            if (earlier := self._earlier(frame, placed, truth=truth)) is not None:
                self._write(frame, key, earlier, placed, goal)

    def _choose(self, frame: Frame, writers: Sequence[Placed]) -> Placed:
        begun = {each.purpose for each in self._trial.before(frame.step)}

        def weight(writer: Placed) -> int:
            is_new = self._trial.pair.is_new_clause(frame.side, writer)
            return (_BEGUN_WEIGHT if writer.clause.at in begun else 1) * (_NEW_WEIGHT if is_new else 1)

        return self._rng.choices(writers, [*map(weight, writers)])[0]

    def _write(self, frame: Frame, key: int | None, earlier: Frame, placed: Placed, goal: Any) -> None:
        written, clause = _written(placed), placed.clause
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
        elif earlier.step.event["run_id"] != frame.step.event["run_id"]:
            earlier.step.event = {**earlier.step.event, "run_id": frame.step.event["run_id"]}
        elif isinstance(clause, Remember) and not self._rng.seldom():
            self.want(earlier, clause.value, goal)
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
        if unmarks and self._rng.half_the_time():
            placed = self._choose(frame, unmarks)
            if (earlier := self._earlier(frame, placed)) is not None:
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


def _unmarks(writers: Sequence[Placed]) -> list[Placed]:
    return [each for each in writers if each.clause.action == "unmark"]


def _written(placed: Placed) -> int | None:
    """The expression for what a mark is about, or for the key of what is remembered."""
    clause = placed.clause
    return clause.value if isinstance(clause, Mark) else clause.key if isinstance(clause, Remember) else None
