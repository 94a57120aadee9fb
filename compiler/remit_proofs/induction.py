from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from remit_engine.plan.model import expressions_of
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Source
from remit_proofs.results import Situation
from remit_proofs.smt.decision import SymbolicDecision
from remit_proofs.smt.event import OUTLINE
from remit_proofs.smt.logic import FALSE, Term, both, settle
from remit_proofs.smt.problem import Solver


class _Holder(NamedTuple):
    """One end of a relation."""

    decision: SymbolicDecision
    source: Source


class _Write(NamedTuple):
    when: Term
    parts: tuple[Term, ...]  # The key and the value, where it has them.


_NO_WRITE = _Write(FALSE, ())


def prove_relations(pair: Pair, solver: Solver) -> None:
    """Raises `NoAnswer`, and then no relation may be trusted."""
    is_settled = False
    while not is_settled:
        before = _claims(pair)
        for situation in _distinct_situations(pair):
            _try_relations(pair, situation, solver)
        for relation in pair.relations:
            if relation.is_all_or_nothing and not relation.agrees:
                relation.new_has_all = relation.old_has_all = False
        is_settled = _claims(pair) == before


def _claims(pair: Pair) -> list[tuple[bool, bool]]:
    return [(relation.new_has_all, relation.old_has_all) for relation in pair.relations]


def _distinct_situations(pair: Pair) -> Iterator[Situation]:
    """One of each sort in which the two sides might write differently."""
    seen: set[Hashable] = set()
    for situation in pair.situations:
        if not pair.is_plainly_same(situation, writing=True):
            signatures = (pair.signatures(situation, writing=True), pair.signatures(situation, writing=False))
            if signatures not in seen:
                seen.add(signatures)
                yield situation


def _try_relations(pair: Pair, situation: Situation, solver: Solver) -> None:
    encoded = pair.encode(situation, OUTLINE)
    written = {each.written for side in pair.sides for each in side.clauses(situation)}
    relations = [relation for relation in pair.relations if relation.old in written or relation.new in written]
    breaches = []
    for relation in relations:
        old, new = _Holder(encoded.old, relation.old), _Holder(encoded.new, relation.new)
        breaches.append(f"(not {_keeps_up(new, old)})" if relation.new_has_all else "false")
        breaches.append(f"(not {_keeps_up(old, new)})" if relation.old_has_all else "false")
    same_verdict = f"(assert (= {encoded.old.verdict} {encoded.new.verdict}))"
    can_breach = iter(solver.which_can(encoded.event.text() + same_verdict, breaches))
    for relation in relations:
        relation.new_has_all &= not next(can_breach)
        relation.old_has_all &= not next(can_breach)


def _keeps_up(greater: _Holder, lesser: _Holder) -> Term:
    """That the event leaves at least as much on the side which should hold more."""
    if lesser.source[0] == "counter":
        more, less = (each.decision.charge(each.source[1]) for each in (greater, lesser))
        return f"(=> {less.counts} (and {more.counts} (<= {less.amount} {more.amount}) {_equal(less.keys, more.keys)}))"
    claims = [
        *_each_is_matched(_writes(lesser, "mark"), _writes(greater, "mark")),
        *_each_is_matched(_writes(lesser, "remember"), _writes(greater, "remember")),
        *_each_is_matched(_writes(greater, "unmark"), _writes(lesser, "unmark")),
    ]
    return f"(=> {lesser.decision.goes_ahead} {both(claims)})"


def _writes(holder: _Holder, action: str) -> list[_Write]:
    """Clauses that write the same thing count as one."""
    decision = holder.decision
    whens: dict[tuple[Term, ...], list[Term]] = {}
    for placed in decision.clauses:
        if placed.written == holder.source and placed.clause.action == action:
            parts = (position for role, position in expressions_of(placed.clause) if role != "when")
            whens.setdefault(tuple(map(decision.terms.value, parts)), []).append(decision.when(placed))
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
