"""Whether one plan obliges the host to mask something, or to get someone's approval, where the other does not."""

from __future__ import annotations

from collections.abc import Iterator

from remit_engine.plan.model import Objection, Redact
from remit_proofs.plans.side import Placed
from remit_proofs.results import ASK
from remit_proofs.smt.decision import SymbolicDecision
from remit_proofs.smt.logic import FALSE, Term, both, either


def unmatched(what: str, strict: SymbolicDecision, lenient: SymbolicDecision) -> dict[str, Term]:
    """By the place of each clause of the strict side: that it obliges, and the other side does not do as much."""
    if what == "approvers":
        both_ask = f"(= {strict.verdict} {lenient.verdict} {ASK})"
        return {at: both([both_ask, term]) for at, term in _unmatched_quorums(strict, lenient)}
    # A tool that only one catalogue lists has no rules on the other side. That is a change of verdict.
    refused_alike = f"(= {strict.is_refused} {lenient.is_refused})"
    return {at: both([refused_alike, term]) for at, term in unmatched_masks(strict, lenient)}


def unmatched_masks(strict: SymbolicDecision, lenient: SymbolicDecision) -> Iterator[tuple[str, Term]]:
    others = [
        (_applies(lenient, placed), lenient.side.masks(clause, lenient.kind)) for placed, clause in _redacts(lenient)
    ]
    for placed, clause in _redacts(strict):
        are_covered = dict.fromkeys(
            either(applies for applies, masks in others if any(other.covers(mask) for other in masks))
            for mask in strict.side.masks(clause, strict.kind)
        )
        is_covered, applies = both(are_covered), _applies(strict, placed)
        yield clause.at, "false" if is_covered == "true" else f"(and {applies} (not {is_covered}))"


def _redacts(decision: SymbolicDecision) -> list[tuple[Placed, Redact]]:
    return [(each, each.clause) for each in decision.clauses if isinstance(each.clause, Redact)]


def _applies(decision: SymbolicDecision, placed: Placed) -> Term:
    return f"(not (= {decision.when(placed)} {FALSE}))"


def _unmatched_quorums(strict: SymbolicDecision, lenient: SymbolicDecision) -> Iterator[tuple[str, Term]]:
    for placed, clause in _quorums(strict):
        is_covered = either(
            both([lenient.finds(other_placed, "ask"), _is_among(_excluded(strict, clause), _excluded(lenient, other))])
            for other_placed, other in _quorums(lenient)
            if other.group == clause.group and other.approvers >= clause.approvers
        )
        yield clause.at, f"(and {strict.finds(placed, 'ask')} (not {is_covered}))"


def _quorums(decision: SymbolicDecision) -> list[tuple[Placed, Objection]]:
    clauses = ((each, each.clause) for each in decision.clauses if isinstance(each.clause, Objection))
    return [(placed, clause) for placed, clause in clauses if clause.approvers]


def _excluded(decision: SymbolicDecision, clause: Objection) -> list[Term]:
    return [] if clause.excluded is None else decision.terms.pieces(clause.excluded)


def _is_among(terms: list[Term], others: list[Term]) -> Term:
    return both(either(f"(= {term} {other})" for other in others) for term in terms)
