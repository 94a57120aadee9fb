"""Wishes about verdicts and clauses. Those that the state stands in the way of are granted by earlier events."""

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
from remit_proofs.counterexamples.trial import Spot, Step, Trial
from remit_proofs.counterexamples.windows import start_afresh
from remit_proofs.results import ALLOW, DENY, VERDICTS
from remit_proofs.sides import Placed

MAX_REPEAT = 10_000
_MANY_REPEATS = 15
_BEGUN_WEIGHT, _NEW_WEIGHT = 30, 6
"""Among the clauses that write some state: one that already has its event, and one that the other plan lacks."""

_PATIENCE = 3
"""Tries at making an earlier event write a value, before the value that is asked for changes instead."""

_MAX_CHAIN = 5
"""Events in a row that are each needed only for the next."""


class Hint(NamedTuple):
    """How the solver would reach one side's verdict."""

    pivot: Placed | None  # The clause to fire. With none, a denial comes from steps 1 to 4.
    truths: Mapping[str, Any]  # Each clause's condition, by its place.


NO_HINT = Hint(None, {})


class _Figures(NamedTuple):
    """How a limit stands for one event."""

    bound: Decimal
    spent: Decimal
    amount: Decimal


class Clauses:
    def __init__(self, trial: Trial, unit: Decimal) -> None:
        self._trial, self._dice, self._unit = trial, trial.dice, unit
        self._chain = 0

    def want(self, spot: Spot, position: int | None, wish: Any) -> None:
        if position is not None:
            Steering(spot, self._unit, self._steer_state).want(position, wish)

    def steer(self, spot: Spot, level: int, hint: Hint = NO_HINT) -> None:
        """Takes one step toward this verdict."""
        too_strict = [
            each for each in spot.decision.findings if each.action != "warn" and VERDICTS.index(each.action) > level
        ]
        if spot.is_malformed or (level == DENY and hint.pivot is None):
            self._cross_the_line(spot, to_refusal=not spot.is_malformed)
        elif spot.ctx.fault is not None:
            self.want(spot, self._dice.choice([None, *self._grants(spot)]), True)
        elif too_strict:
            if placed := spot.side.by_place.get(self._dice.choice(too_strict).at or ""):
                self._rest(spot, placed, hint.truths.get(placed.clause.at))
        elif hint.pivot is not None:
            self._fire(spot, hint.pivot, VERDICTS[level], hint.truths.get(hint.pivot.clause.at, True))

    def _grants(self, spot: Spot) -> list[int]:
        return [when for whens in spot.side.permissions(spot.step.situation) for when in whens]

    def _cross_the_line(self, spot: Spot, *, to_refusal: bool) -> None:
        pair, situation = self._trial.pair, spot.step.situation
        old, new = (side.schemas(situation) for side in pair.sides)
        names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
        if to_refusal and self._grants(spot) and (not names or self._dice.half_the_time()):
            self.want(spot, self._dice.choice(self._grants(spot)), False)
        elif names or old:
            name = self._dice.choice(names or sorted(old))
            own, other = (self._trial.values(side, situation, name) for side in self._dice.sample(pair.sides, 2))
            event, key = spot.step.event, EVENT_KEYS[name]
            start = event.get(key, {}) if self._dice.usually() else own.least(own.root)
            changed = own.near_edge(start, own.root, other, other.root) if names else own.least(own.root)
            spot.step.event = {**event, key: changed} if type(changed) is dict or name == "result" else event

    def _fire(self, spot: Spot, placed: Placed, action: str, truth: Any) -> None:
        clause = placed.clause
        if isinstance(clause, Objection):
            self.want(spot, clause.when, True if truth is True and clause.action == action else UNKNOWN)
        elif clause.when is not None and spot.value(clause.when) is False:
            self.want(spot, clause.when, True)
        elif isinstance(clause, Limit):
            parts = [each for each in (clause.bound, clause.amount, *clause.keys) if each is not None]
            if clause.action != action or self._dice.hardly_ever():
                part = self._dice.choice(parts)
                self.want(spot, part, -1 if part == clause.amount and self._dice.half_the_time() else UNKNOWN)
            elif (figures := self._figures(spot, clause)) is not None:
                self._exceed(spot, placed, clause, figures)

    def _rest(self, spot: Spot, placed: Placed, truth: Any) -> None:
        clause = placed.clause
        if isinstance(clause, Objection):
            is_true = clause.when is not None and spot.value(clause.when) is True
            self.want(spot, clause.when, UNKNOWN if truth is UNKNOWN and is_true else False)
        elif clause.when is not None and (self._dice.usually() if truth is False else self._dice.seldom()):
            self.want(spot, clause.when, False)
        elif isinstance(clause, Limit) and (figures := self._figures(spot, clause)) is not None:
            self._make_room(spot, clause, figures)

    def _figures(self, spot: Spot, limit: Limit) -> _Figures | None:
        """If one of them is not known, this takes a step to mend that instead."""
        bound, amount = spot.value(limit.bound), 1 if limit.amount is None else spot.value(limit.amount)
        counters = [
            each for each in spot.ctx.program.counters if any(check.clause is limit for check, _ in each.limits)
        ]
        if not is_number(bound):
            self.want(spot, limit.bound, ANOTHER)
        elif not is_number(amount) or amount < 0:
            self.want(spot, limit.amount, 1)
        elif counters and not isinstance(place := counters[0].place(spot.ctx), Unknown):
            return _Figures(*map(as_decimal, (bound, counters[0].spent(spot.ctx, place), amount)))
        elif limit.keys:
            self.want(spot, self._dice.choice(limit.keys), ANOTHER)
        return None

    def _exceed(self, spot: Spot, placed: Placed, limit: Limit, figures: _Figures) -> None:
        """By a larger amount, a lower bound, or more spent earlier."""
        bound, spent, amount = figures
        if limit.amount is not None and self._dice.half_the_time():
            self.want(spot, limit.amount, bound - spent + self._unit)
        elif not spot.side.is_constant(limit.bound) and self._dice.half_the_time():
            self.want(spot, limit.bound, spent + amount - self._unit)
        elif (earlier := self._earlier(spot, placed, like_this=self._dice.usually())) is not None:
            other_keys = [key for key in limit.keys if str(earlier.value(key)) != str(spot.value(key))]
            if other_keys:
                self.want(earlier, other_keys[0], spot.value(other_keys[0]))
            else:
                self._spend(earlier, limit, figures)

    def _spend(self, earlier: Spot, limit: Limit, figures: _Figures) -> None:
        """Makes an earlier event use up what is left: by its amount if that would take many repeats."""
        each = 1 if limit.amount is None else earlier.value(limit.amount)
        times = (figures.bound - figures.spent) / as_decimal(each) if is_number(each) and each > 0 else None
        if times is None or (limit.amount is not None and times > _MANY_REPEATS and not self._dice.seldom()):
            earlier.step.repeat = 1
            self.want(earlier, limit.amount, max(figures.bound, self._unit))
        else:
            earlier.step.repeat = min(earlier.step.repeat + max(1, int(times)), MAX_REPEAT)

    def _make_room(self, spot: Spot, limit: Limit, figures: _Figures) -> None:
        (bound, spent, amount), trial = figures, self._trial
        repeated = [each for each in (*trial.before(spot.step), spot.step) if each.repeat > 1]
        ways: list[Callable[[], None]] = []  # A way that is listed more often is taken more often.
        if limit.amount is not None and spent <= bound:
            ways += [partial(self.want, spot, limit.amount, bound - spent)] * 2
        if not spot.side.is_constant(limit.bound):
            ways += [partial(self.want, spot, limit.bound, max(spent + amount, 10 * amount))] * 4
        if repeated:
            excess = math.ceil((spent + amount - bound) / amount) if amount else 1
            ways.append(partial(repeated[-1].repeat_less, max(1, excess)))
        if spent and (not ways or trial.pair.is_unequal(spot.side, ("counter", limit.counter))):
            ways += [partial(start_afresh, trial, spot.step, limit)] * 4
            if limit.keys:
                ways += [partial(self.want, spot, self._dice.choice(limit.keys), ANOTHER)] * 4
        if ways:
            self._dice.choice(ways)()

    def _earlier(self, spot: Spot, placed: Placed, *, like_this: bool = False, truth: Any = True) -> Spot | None:
        """An earlier event on which the clause takes effect. Until there is one, this takes a step toward it."""
        trial, purpose = self._trial, placed.clause.at
        steps = [each for each in trial.before(spot.step) if each.purpose == purpose]
        if not steps or self._dice.hardly_ever():
            situation = self._dice.choice(trial.pair.situations_of(spot.side, placed) or [spot.step.situation])
            step = (
                Step(spot.step.situation, spot.step.event, purpose)
                if like_this
                else trial.plain_step(spot.side, situation, purpose)
            )
            trial.insert(step, spot.step)
            steps = [step]
        earlier, when = trial.spot(spot.side, self._dice.choice(steps[-2:])), placed.clause.when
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

    def _steer_state(self, spot: Spot, position: int, wish: Any) -> None:
        op, name, operands = spot.side.nodes[position]
        key = operands[0] if operands else None
        writers = spot.side.writers.get((op, name), [])
        setters = [
            each for each in writers if each.clause.action != "unmark" and (key is None or _written(each) is not None)
        ]
        if key is not None and not is_known(spot.value(key)) and wish is not UNKNOWN:
            self.want(spot, key, ANOTHER)
        elif wish is ABSENT or (op == "marked" and wish is False):
            self._forget(spot, key, setters, _unmarks(writers))
        elif setters:
            placed = self._choose(spot, setters)
            truth = UNKNOWN if wish is UNKNOWN and placed.clause.when is not None else True
            if (earlier := self._earlier(spot, placed, truth=truth)) is not None:
                self._write(spot, key, earlier, placed, wish)

    def _choose(self, spot: Spot, writers: Sequence[Placed]) -> Placed:
        begun = {each.purpose for each in self._trial.before(spot.step)}

        def weight(writer: Placed) -> int:
            is_new = self._trial.pair.is_new_clause(spot.side, writer)
            return (_BEGUN_WEIGHT if writer.clause.at in begun else 1) * (_NEW_WEIGHT if is_new else 1)

        return self._dice.choices(writers, [*map(weight, writers)])[0]

    def _write(self, spot: Spot, key: int | None, earlier: Spot, placed: Placed, wish: Any) -> None:
        written, clause = _written(placed), placed.clause
        held = [] if written is None else earlier.value(written)
        known = [each for each in (held if type(held) is list else [held]) if is_known(each)]
        asked = None if key is None else spot.value(key)
        is_there = written is None or any(key is None or str(each) == str(asked) for each in known)
        # Other rules may need the key as it is, so it changes only if the earlier event cannot be made to give it.
        self._trial.misses[clause.at, str(asked)] += not is_there
        is_hopeless = self._trial.misses[clause.at, str(asked)] > _PATIENCE and self._dice.usually()
        if not is_there and known and is_hopeless:
            self.want(spot, key, self._dice.choice(known))
        elif not is_there:
            value = ANOTHER if asked is None or is_hopeless else asked
            self.want(earlier, written, At(len(held), value) if type(held) is list else value)
        elif earlier.step.event["run_id"] != spot.step.event["run_id"]:
            earlier.step.event = {**earlier.step.event, "run_id": spot.step.event["run_id"]}
        elif isinstance(clause, Remember) and not self._dice.seldom():
            self.want(earlier, clause.value, wish)
        elif not self._keep_from_unmarks(spot, earlier, placed):
            self._trial.steps.remove(earlier.step)  # A later event undoes it, so it goes last.
            self._trial.steps.insert(self._trial.steps.index(spot.step), earlier.step)

    def _keep_from_unmarks(self, spot: Spot, earlier: Spot, placed: Placed) -> bool:
        unmarks = _unmarks(spot.side.writers[placed.written]) if placed.written else []
        later = self._trial.before(spot.step)[len(self._trial.before(earlier.step)) + 1 :]
        firing = self._firing(spot, later, unmarks)
        if not firing or self._dice.half_the_time():
            return False
        self.want(firing[0][0], firing[0][1].clause.when, False)
        return True

    def _firing(self, spot: Spot, steps: Sequence[Step], writers: Sequence[Placed]) -> list[tuple[Spot, Placed]]:
        return [
            (earlier, placed)
            for earlier in (self._trial.spot(spot.side, step) for step in steps)
            for placed in writers
            if any(rule is placed.rule for rule in earlier.ctx.program.rules)
            and (placed.clause.when is None or earlier.value(placed.clause.when) is not False)
        ]

    def _forget(self, spot: Spot, key: int | None, setters: Sequence[Placed], unmarks: Sequence[Placed]) -> None:
        firing = self._firing(spot, self._trial.before(spot.step), setters)
        if unmarks and self._dice.half_the_time():
            placed = self._choose(spot, unmarks)
            if (earlier := self._earlier(spot, placed)) is not None:
                self._write(spot, key, earlier, placed, True)
        elif key is not None and (not firing or self._dice.sometimes()):
            self.want(spot, key, ANOTHER)
        elif firing:
            earlier, placed = self._dice.choice(firing)
            if placed.clause.when is not None and self._dice.usually():
                self.want(earlier, placed.clause.when, False)
            elif _written(placed) is not None and self._dice.half_the_time():
                self.want(earlier, _written(placed), ANOTHER)
            else:
                self._trial.steps.remove(earlier.step)


def _unmarks(writers: Sequence[Placed]) -> list[Placed]:
    return [each for each in writers if each.clause.action == "unmark"]


def _written(placed: Placed) -> int | None:
    """The expression for what a mark is about, or for the key of what is remembered."""
    clause = placed.clause
    return clause.value if isinstance(clause, Mark) else clause.key if isinstance(clause, Remember) else None
