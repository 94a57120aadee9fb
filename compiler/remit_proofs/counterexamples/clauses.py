"""Steers an event toward a target verdict. If that needs a mark or a counter, it prepends the events that set it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from remit_engine.events.model import EVENT_KEYS
from remit_engine.plan.model import Limit, Objection, Redact, Remember, Waiver
from remit_engine.plan.selection import is_waivable
from remit_engine.unknown import Unknown
from remit_proofs.counterexamples.goals import ANOTHER, UNKNOWN, as_decimal, is_known, is_number
from remit_proofs.counterexamples.state.memory import Memory
from remit_proofs.counterexamples.state.windows import start_afresh
from remit_proofs.counterexamples.steering import Steering
from remit_proofs.counterexamples.trial import Frame, Step, Trial
from remit_proofs.plans.side import Placed
from remit_proofs.results import ALLOW, ASK, DENY, VERDICTS

MAX_REPEAT = 10_000
_MANY_REPEATS = 15

_MAX_CHAIN = 5
"""Events in a row that are each needed only for the next."""


class Hint(NamedTuple):
    """How the solver would reach one side's verdict."""

    pivot: Placed | None  # The clause to fire. With none, a denial comes from the engine's own checks.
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
        self._memory = Memory(trial, self.want, self._earlier)

    def want(self, frame: Frame, position: int | None, goal: Any) -> None:
        if position is not None:
            Steering(frame, self._unit, self._memory.steer).want(position, goal)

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
            finding = self._rng.choice(too_strict)
            placed, waivers = frame.side.by_place.get(finding.at or ""), _waivers(frame, finding.rule)
            if waivers and (placed is None or (is_waivable(placed.clause) and self._prefers(frame, waivers, hint))):
                hinted = [each for each in waivers if hint.truths.get(each.clause.at) is True]
                self.want(
                    frame, self._rng.choice(hinted if hinted and self._rng.usually() else waivers).clause.when, True
                )
            elif placed is not None:
                self._silence(frame, placed, hint.truths.get(placed.clause.at))
        elif lifted := [
            each for each in frame.decision.waived if hint.pivot is None or each.rule == hint.pivot.rule.name
        ]:
            self.want(frame, frame.side.by_place[lifted[0].at].clause.when, False)
        elif hint.pivot is not None:
            self._fire(frame, hint.pivot, VERDICTS[level], hint.truths.get(hint.pivot.clause.at, True))

    def _prefers(self, frame: Frame, waivers: Sequence[Placed], hint: Hint) -> bool:
        """Whether to meet one of these waivers, and not to silence the clause that they lift."""
        is_hinted = any(hint.truths.get(each.clause.at) is True for each in waivers)
        is_new = any(self._trial.pair.is_new_clause(frame.side, each) for each in waivers)
        return not self._rng.seldom() if is_hinted or is_new else self._rng.sometimes()

    def mask_on_one_side(self, strict: Frame, lenient: Frame, hint: Hint) -> None:
        """Takes one step toward an event in which the strict side's `redact` hides what the other side shows."""
        if hint.pivot is None or not isinstance(clause := hint.pivot.clause, Redact):
            return
        redacts = (each.clause for each in lenient.side.clauses(lenient.step.situation) if each.has_role("masks"))
        applying = [each.when for each in redacts if each.when is not None and lenient.value(each.when) is not False]
        if clause.when is not None and strict.value(clause.when) is False:
            self.want(strict, clause.when, True)
        elif applying and strict.decision.redactions and self._rng.usually():
            self.want(lenient, self._rng.choice(applying), False)
        elif not strict.side.is_constant(clause.what):
            self.want(strict, clause.what, ANOTHER)
        elif patterns := strict.side.patterns(clause):
            strict.put("content", self._trial.match_for(patterns[self._trial.pick_item(patterns)]))

    def ease_approval(self, strict: Frame, lenient: Frame) -> None:
        """Both sides ask. Takes one step toward the lenient one needing fewer people, or leaving out others."""
        frame = self._rng.choice((strict, lenient))
        clauses = (frame.side.by_place[each.at].clause for each in frame.decision.findings if each.at)
        if quorums := [each for each in clauses if isinstance(each, Objection) and each.approvers]:
            clause = self._rng.choice(quorums)
            if frame is lenient and clause.when is not None and self._rng.usually():
                self.want(frame, clause.when, False)
            else:
                self.want(frame, clause.excluded, ANOTHER)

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
        if isinstance(clause, Objection) and clause.excluded is not None and action == "deny":
            is_silent = clause.when is not None and frame.value(clause.when) is False
            self.want(frame, *((clause.when, True) if is_silent else (clause.excluded, UNKNOWN)))
        elif isinstance(clause, Objection):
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

    def _earlier(self, frame: Frame, placed: Placed, truth: Any = True, *, like_this: bool = False) -> Frame | None:
        """An earlier event on which the clause takes effect. Until there is one, this takes a step toward it."""
        trial, purpose = self._trial, placed.clause.at
        steps = [each for each in trial.before(frame.step) if each.purpose == purpose]
        if isinstance(placed.clause, Remember):  # A later event that the clause meets would overwrite the value.
            meets = trial.pair.situations_of(frame.side, placed)
            steps = [each for each in trial.before(frame.step) if each.situation in meets][-1:] * 2 + steps[-1:]
        if not steps or self._rng.hardly_ever():
            situation = self._rng.choice(trial.pair.situations_of(frame.side, placed) or [frame.step.situation])
            step = (
                Step(frame.step.situation, frame.step.event, purpose)
                if like_this
                else trial.plain_step(frame.side, situation, purpose)
            )
            trial.insert(step, frame.step)
            steps = [step]
        earlier, when = trial.frame(frame.side, self._rng.choice(steps[-3:])), placed.clause.when
        self._chain += 1
        if self._chain > _MAX_CHAIN:
            return None
        is_call = earlier.step.situation.kind == "tool_call"
        earlier.step.is_approved = is_call and trial.may_approve
        strictest = ASK if earlier.step.is_approved else ALLOW
        if earlier.ctx.fault is not None or (is_call and VERDICTS.index(earlier.decision.verdict) > strictest):
            self.steer(earlier, strictest)
        elif when is not None and (earlier.value(when) is not True if truth is True else is_known(earlier.value(when))):
            self.want(earlier, when, truth)
        else:
            return earlier
        return None


def _waivers(frame: Frame, rule: str) -> list[Placed]:
    clauses = frame.side.clauses(frame.step.situation)
    return [each for each in clauses if each.rule.name == rule and isinstance(each.clause, Waiver)]
