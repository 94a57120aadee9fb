"""Proves the relations between the two plans' states, by induction over events.

Each relation holds of two empty states. Assume that all hold before an event, and ask the solver whether the event can
break one. Weaken each that it can, and repeat until none changes. Only events that leave the two plans in step count:
those that get the same verdict, or that happen under both.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from remit_engine.eval.clauses.masked import names_read
from remit_engine.plan.model import Mark, Remember, expressions_of
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Side, Source
from remit_proofs.plans.state_relation import StateRelation
from remit_proofs.results import Situation
from remit_proofs.smt.decision import SymbolicDecision, encode_both
from remit_proofs.smt.event import OUTLINE
from remit_proofs.smt.logic import FALSE, Term, both, either, settle
from remit_proofs.smt.obligations import unmatched_masks
from remit_proofs.smt.problem import Solver


class _Holder(NamedTuple):
    """One side of a relation."""

    decision: SymbolicDecision
    source: Source


class _Write(NamedTuple):
    when: Term
    parts: tuple[Term, ...]  # The key and the value, where it has them, and anything else that must match.


_NO_WRITE = _Write(FALSE, ())


def prove_relations(pair: Pair, solver: Solver) -> None:
    """Raises `NoAnswer`, and then no relation may be trusted."""
    before = None
    while _claims(pair) != before:
        before = _claims(pair)
        for situation in _situations_that_may_write_differently(pair):
            _weaken_relations(pair, situation, solver)
        _weaken_for_masks(pair, solver)


def _claims(pair: Pair) -> Hashable:
    return *((each.new_has_all, each.old_has_all) for each in pair.relations), len(pair.origins.masked_differently)


def _situations_that_may_write_differently(pair: Pair) -> Iterator[Situation]:
    """Of several that the plans treat alike, only the first."""
    seen: set[Hashable] = set()
    for situation in pair.situations:
        if not pair.is_plainly_same(situation, "writes"):
            signatures = (pair.signatures(situation, "writes"), pair.signatures(situation, "answers"))
            if signatures not in seen:
                seen.add(signatures)
                yield situation


def _weaken_for_masks(pair: Pair, solver: Solver) -> None:
    """The state never holds a masked value, so where the plans mask differently they may store different things."""
    if not (pair.old.maskable or pair.new.maskable):
        return
    noted = pair.origins.noted()
    for situation in pair.situations:
        exposed = [relation for side in pair.sides for relation in _storing_maskable(pair, side, situation)]
        # A result repeats its call's arguments, and they are masked as they were in the call.
        masking = [situation, Situation("tool_call", situation.tool)] if situation.kind == "context" else [situation]
        if (exposed or situation in noted) and any(_may_mask_differently(pair, each, solver) for each in masking):
            pair.origins.masked_differently.add(situation)
            for relation in exposed:
                relation.new_has_all = relation.old_has_all = False


def _storing_maskable(pair: Pair, side: Side, situation: Situation) -> Iterator[StateRelation]:
    maskable = pair.old.maskable | pair.new.maskable
    for placed in side.clauses(situation):
        if placed.written in pair.relations_of[side]:
            stored = (position for role, position in expressions_of(placed.clause) if role in ("key", "value"))
            if any(names_read(side.nodes, position) & maskable for position in stored):
                yield pair.relations_of[side][placed.written]


def _may_mask_differently(pair: Pair, situation: Situation, solver: Solver) -> bool:
    if not any(pair.clauses(situation, "masks")) or pair.is_plainly_same(situation, "masks"):
        return False
    event, old, new = encode_both(pair, situation, OUTLINE)
    differs = either(term for _, term in (*unmatched_masks(old, new), *unmatched_masks(new, old)))
    return solver.which_can(event.text(), [differs])[0]


def _weaken_relations(pair: Pair, situation: Situation, solver: Solver) -> None:
    event, old, new = encode_both(pair, situation, OUTLINE)
    written = {each.written for side in pair.sides for each in side.clauses(situation)}
    relations = [each for each in pair.relations if each.old in written or each.new in written]
    breaches = [breach for each in relations for breach in _breaches(each, old, new)]
    # An `events` limit does not count what it denies. If only one side's does, that is a move in its own right.
    both_happen = both(term for each in (old, new) for term in (each.goes_ahead, f"(not {each.is_over_events_limit})"))
    in_step = f"(assert (or (= {old.verdict} {new.verdict}) {both_happen}))"
    can_breach = iter(solver.which_can(event.text() + in_step, breaches))
    for relation in relations:
        relation.new_has_all &= not next(can_breach)
        relation.old_has_all &= not next(can_breach)


def _breaches(relation: StateRelation, old: SymbolicDecision, new: SymbolicDecision) -> list[Term]:
    """That the event breaks `new_has_all`, and that it breaks `old_has_all`."""
    holders = _Holder(old, relation.old), _Holder(new, relation.new)
    kept = [_keeps_up(*each, relation) for each in (holders[::-1], holders)]
    if relation.needs_equal_writes:
        kept = [both(kept)] * 2
    claims = relation.new_has_all, relation.old_has_all
    return [f"(not {term})" if is_claimed else "false" for term, is_claimed in zip(kept, claims, strict=True)]


def _keeps_up(greater: _Holder, lesser: _Holder, relation: StateRelation) -> Term:
    """That the event leaves at least as much on the side which should hold more."""
    if lesser.source[0] == "counter":
        more, less = (each.decision.charge(each.source[1]) for each in (greater, lesser))
        return f"(=> {less.counts} (and {more.counts} (<= {less.amount} {more.amount}) {_equal(less.keys, more.keys)}))"
    claims = (
        claim
        for action, one, other in (
            ("mark", lesser, greater),
            ("remember", lesser, greater),
            ("unmark", greater, lesser),
        )
        for claim in _each_is_matched(_writes(one, action, relation), _writes(other, action, relation))
    )
    return f"(=> {lesser.decision.goes_ahead} {both(claims)})"


def _writes(holder: _Holder, action: str, relation: StateRelation) -> list[_Write]:
    """Clauses that write the same thing count as one."""
    decision = holder.decision
    whens: dict[tuple[Term, ...], list[Term]] = {}
    for placed in decision.clauses:
        clause = placed.clause
        if isinstance(clause, Mark | Remember) and placed.written == holder.source and clause.action == action:
            parts = (decision.terms.value(position) for role, position in expressions_of(clause) if role != "when")
            lifetime = clause.lifetime_seconds if relation.has_mixed_lifetimes else None
            form = f"(list {lifetime or 0})", f"(list {int(isinstance(clause, Remember) and clause.each)})"
            whens.setdefault((*parts, *form), []).append(decision.when(placed))
    return [_Write(settle(each, True), parts) for parts, each in whens.items()]


def _each_is_matched(writes: Sequence[_Write], others: Sequence[_Write]) -> Iterator[Term]:
    """For each write, that one of the others does the same whenever it does. Those written alike are paired first."""
    common = {each.parts for each in writes} & {each.parts for each in others}

    def in_order(some: Sequence[_Write]) -> list[_Write]:
        return sorted(some, key=lambda each: (0, each.parts) if each.parts in common else (1, ()))

    for write, other in zip_longest(in_order(writes), in_order(others), fillvalue=_NO_WRITE):
        alike = _equal(write.parts, other.parts) if len(write.parts) == len(other.parts) else "false"
        yield f"(or (= {write.when} {FALSE}) (and (<= (order {write.when}) (order {other.when})) {alike}))"


def _equal(terms: Sequence[Term], others: Sequence[Term]) -> Term:
    """A counter with no keys takes whatever another spreads over its own."""
    return both(f"(= {one} {other})" for one, other in zip(terms, others, strict=False))
