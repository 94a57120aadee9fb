"""Encodes one plan's verdict on a symbolic event, and what its limits would charge."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from remit_engine.decision import EngineRule
from remit_engine.plan.model import Limit, Objection, Redact, Waiver
from remit_engine.plan.selection import is_waivable
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Placed, Side
from remit_proofs.results import ALLOW, ASK, DENY, Situation
from remit_proofs.smt.event import OUTLINE, SymbolicEvent
from remit_proofs.smt.expressions import Terms
from remit_proofs.smt.logic import FALSE, NO_SCORE, TRUE, Term, both, either
from remit_proofs.smt.state import SymbolicState


class Charge(NamedTuple):
    counts: Term
    amount: Term
    keys: Sequence[Term]


class _Reading(NamedTuple):
    is_judged: Term  # The amount, the keys and the bound are known.
    is_over: Term
    amount: Term
    keys: Sequence[Term]


class SymbolicDecision:
    def __init__(
        self, event: SymbolicEvent, side: Side, state: SymbolicState, may_be_opaque: Callable[[int], bool]
    ) -> None:
        self.side, self.clauses = side, side.clauses(event.situation)
        self._event, self._problem, self._state = event, event.problem, state
        self.terms = Terms(event, side, state, may_be_opaque)
        self.kind, tool = event.situation
        self._is_unlisted = self.kind == "tool_call" and tool not in side.plan.tools

    @cached_property
    def is_refused(self) -> Term:
        """By the engine's own checks of the tool, the grants and the schemas."""
        grants = self.side.permissions(self._event.situation)
        granted = both(either(f"(= {self.terms.value(when)} {TRUE})" for when in whens) for whens in grants)
        if self._is_unlisted and not self.side.plan.default_ask:
            return "true"
        return self._problem.define(f"(not (and {self.terms.view.is_valid} {granted}))", "Bool")

    @cached_property
    def verdict(self) -> Term:
        objecting = [placed for placed in self.clauses if placed.objects]
        denies = either([self.is_refused, *(self.finds(placed, "deny") for placed in objecting)])
        by_default = self._is_not_waived(EngineRule.TOOL) if self._is_unlisted else "false"
        asks = either([by_default, *(self.finds(placed, "ask") for placed in objecting)])
        return self._problem.define(f"(ite {denies} {DENY} (ite {asks} {ASK} {ALLOW}))", "Int")

    def when(self, placed: Placed) -> Term:
        truth = TRUE if placed.clause.when is None else f"(as-truth {self.terms.exact(placed.clause.when)})"
        selected = self._event.selects(placed.rule)
        if isinstance(placed.clause, Waiver) and placed.clause.targets:
            targets = [target for target in placed.clause.targets if target.by != "effect"]
            covered = self._event.selects(placed.rule._replace(targets=targets, exceptions=()))
            selected = selected if covered == "true" else f"(and {selected} {covered})"
        return self._problem.define(truth if selected == "true" else f"(ite {selected} {truth} {FALSE})")

    def finds(self, placed: Placed, action: str) -> Term:
        """Whether the clause makes a finding with this action, and no waiver lifts it."""
        is_waivable_ask = action == "ask" and is_waivable(placed.clause)
        fires = self.fires(placed, action)
        return (
            self._problem.define(both([fires, self._is_not_waived(placed.rule.name)]), "Bool")
            if is_waivable_ask
            else fires
        )

    def fires(self, placed: Placed, action: str) -> Term:
        """Whether the clause makes a finding with this action, if the event gets as far as the clauses."""
        clause, when = placed.clause, self.when(placed)
        if isinstance(clause, Waiver | Redact):
            return "false"
        if isinstance(clause, Objection) and clause.excluded is not None:
            fires, is_known = f"(not (= {when} {FALSE}))", self._are_names(clause.excluded)
            cases = {f"(and {fires} {is_known})": "ask", f"(and {fires} (not {is_known}))": "deny"}
        elif isinstance(clause, Objection):
            if_no_score = "ask" if clause.if_unknown == "deny" else clause.if_unknown
            cases = {
                f"(= {when} {TRUE})": clause.action,
                f"(= {when} U)": clause.if_unknown,
                f"(= {when} {NO_SCORE})": if_no_score,
            }
        else:
            assert isinstance(clause, Limit)
            is_judged, is_over, _, _ = self._reading(clause)
            cases = {
                f"(and (not (= {when} {FALSE})) {is_judged} {is_over})": clause.action,
                f"(and (not (= {when} {FALSE})) (not {is_judged}))": "warn" if clause.action == "warn" else "deny",
            }
        return self._problem.define(either(case for case, found in cases.items() if found == action), "Bool")

    def _are_names(self, position: int) -> Term:
        value, pieces = self.terms.value(position), self.terms.pieces(position)
        if pieces != [value]:
            return both(f"(str? {piece})" for piece in pieces)
        return f"(or (str? {value}) (and (list? {value}) {self._problem.opaque('holds names', value, sort='Bool')}))"

    def _is_not_waived(self, rule: str) -> Term:
        waivers = (each for each in self.clauses if each.rule.name == rule and isinstance(each.clause, Waiver))
        return both(f"(not (= {self.when(waiver)} {TRUE}))" for waiver in waivers)

    def charge(self, counter: str) -> Charge:
        limits = [
            (placed, placed.clause)
            for placed in self.clauses
            if isinstance(placed.clause, Limit) and placed.clause.counter == counter
        ]
        if not limits:
            return Charge("false", "0.0", ())
        readings = [(limit, self._reading(limit)) for _, limit in limits]
        first, (_, _, amount, keys) = readings[0]
        refusals = (f"(and {each.is_judged} {each.is_over})" for limit, each in readings if limit.action == "deny")
        goes_ahead = f"(not {either(refusals)})" if first.measure == "events" else self.goes_ahead
        if first.window == "run":  # A timed window is opened, or moved on, even by nothing.
            goes_ahead = f"(and {goes_ahead} (> {amount} 0))"
        is_judged = either(reading.is_judged for _, reading in readings)
        return Charge(f"(and (not (= {self.when(limits[0][0])} {FALSE})) {is_judged} {goes_ahead})", amount, keys)

    @property
    def is_over_events_limit(self) -> Term:
        limits = (each for each in self.clauses if isinstance(each.clause, Limit) and each.clause.measure == "events")
        return either(self.finds(each, "deny") for each in limits)

    @property
    def goes_ahead(self) -> Term:
        if self.kind != "tool_call":
            return "true"
        return f"(or (= {self.verdict} {ALLOW}) (and (= {self.verdict} {ASK}) {self._event.is_approved}))"

    def _reading(self, limit: Limit) -> _Reading:
        bound, keys = self.terms.value(limit.bound), [self.terms.value(key) for key in limit.keys]
        amount = self._problem.constant(1) if limit.amount is None else self.terms.value(limit.amount)
        spent = self._state.read(("counter", limit.counter), *keys)
        if limit.amount is None:
            self._problem.assume(f"(is_int {spent})")
        is_known = [
            f"(num? {amount})",
            f"(>= (num.of {amount}) 0)",
            f"(num? {bound})",
            *(f"(single? {key})" for key in keys),
        ]
        return _Reading(
            both(is_known), f"(> (+ {spent} (num.of {amount})) (num.of {bound}))", f"(num.of {amount})", keys
        )


def encode_both(
    pair: Pair, situation: Situation, detail: int
) -> tuple[SymbolicEvent, SymbolicDecision, SymbolicDecision]:
    """One event, and the old and the new plan's decision on it."""
    event = SymbolicEvent(situation, pair.sides, detail, pair.changed_literals)

    changed = [any(pair.is_new_clause(side, placed) for placed in side.clauses(situation)) for side in pair.sides]
    # If clauses are only added or only removed, none has a counterpart to be compared with part by part.
    is_one_sided = detail == OUTLINE and changed[0] != changed[1] and not pair.unequal_state(situation, "answers")

    def decision(side: Side, label: str) -> SymbolicDecision:
        state = SymbolicState(event.problem, side, label, pair.relations_of[side], pair.origins)
        return SymbolicDecision(
            event, side, state, lambda position: is_one_sided or not pair.is_changed(side, position)
        )

    return event, decision(pair.old, "old"), decision(pair.new, "new")
