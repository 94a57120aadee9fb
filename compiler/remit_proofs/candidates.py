"""Asks the solver which moves a situation may have, and how it would make each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import compress, islice, product
from typing import Any, NamedTuple

from remit_proofs.counterexamples.clauses import NO_HINT, Hint
from remit_proofs.counterexamples.goals import ABSENT, UNKNOWN
from remit_proofs.counterexamples.search import Candidate
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Placed, fields_among
from remit_proofs.results import ALLOW, ASK, DENY, VERDICTS, Move, Situation
from remit_proofs.smt.decision import SymbolicDecision
from remit_proofs.smt.logic import Term, both
from remit_proofs.smt.problem import BRIEFLY, NoAnswer, Solver
from remit_proofs.smt.schemas import member

MAX_CANDIDATES = 4
_PLACES = Decimal("0.000001")
_LARGEST = 10**15


class _Clause(NamedTuple):
    """A clause that can change a verdict, with the terms that are asked about it."""

    placed: Placed
    is_new: bool  # The other side lacks it.
    when: Term
    finds: Mapping[int, Term]  # By the verdict that it would make.


class MoveQuery:
    """How the verdict can move in one situation. Its methods raise `NoAnswer`."""

    def __init__(self, pair: Pair, situation: Situation, detail: int) -> None:
        encoded = pair.encode(situation, detail)
        event, decisions = encoded.event, (encoded.old, encoded.new)
        self._verdicts = [decision.verdict for decision in decisions]
        self._refusals = [decision.is_refused for decision in decisions]
        self._clauses = [list(_clauses_of(decision, pair)) for decision in decisions]
        read = (
            source
            for side, clauses in zip(pair.sides, pair.clauses(situation, writing=False), strict=True)
            for source in side.read_by(clauses)
        )
        self._fields = {
            (name, key): member(event.problem, event.sent[name], key) for name, key in sorted(fields_among(read))
        }
        self._text = event.text()
        self.is_exact = event.is_exact
        self._literals = sorted(event.problem.literals)

    def _is(self, move: Move) -> Term:
        return both(f"(= {verdict} {level})" for verdict, level in zip(self._verdicts, move, strict=True))

    def possible(self, moves: Sequence[Move], solver: Solver, effort: int = 0) -> list[Move]:
        """The others are proved impossible."""
        return list(compress(moves, solver.which_can(self._text, [*map(self._is, moves)], effort)))

    def candidates(self, move: Move, solver: Solver) -> list[Candidate]:
        """The plainest come first: those with nothing unknown, and with whole numbers."""
        is_known = both(f"(truth? {clause.when})" for clauses in self._clauses for clause in clauses)
        is_whole, in_cents = (
            both(f"(=> (num? {field}) (is_int (* {scale} (num.of {field}))))" for field in self._fields.values())
            for scale in (1, 100)
        )
        candidates: list[Candidate] = []
        is_fresh = [self._is(move)]
        with suppress(NoAnswer), solver.given(self._text):
            for goal in ([is_known, is_whole], [is_known, in_cents], [is_known], [is_known], [], []):
                if len(candidates) < MAX_CANDIDATES and (
                    found := self._candidate(move, both([*is_fresh, *goal]), solver)
                ):
                    candidates.append(found[0])
                    is_fresh.append(f"(not {found[1]})")
        return candidates or self._guesses(move)

    def _guesses(self, move: Move) -> list[Candidate]:
        """Without the solver: each side gets its verdict from a clause that could give it, a changed one first."""
        hints = []
        for clauses, level in zip(self._clauses, move, strict=True):
            able = [each for each in clauses if each.placed.clause.action == VERDICTS[level]]
            able.sort(key=lambda each: not each.is_new)
            hints.append([Hint(each.placed, {}) for each in able] or [NO_HINT])
        return [Candidate(each, {}) for each in islice(product(hints[0], hints[1]), MAX_CANDIDATES)]

    def _candidate(self, move: Move, condition: Term, solver: Solver) -> tuple[Candidate, Term] | None:
        """With a term that tells it from other candidates."""
        asked = [*self._refusals, *self._fields.values()]
        for clauses, level in zip(self._clauses, move, strict=True):
            asked += [term for clause in clauses for term in (clause.when, clause.finds[level])]
        answers = solver.values(condition, asked, BRIEFLY)
        if answers is None:
            return None
        model = dict(zip(asked, answers, strict=True))
        hints, traits = [], []
        for clauses, is_refused, level in zip(self._clauses, self._refusals, move, strict=True):
            truths = {each.placed.clause.at: _truth(model[each.when]) for each in clauses}
            firing = [each for each in clauses if model[each.finds[level]] == "true"]
            if not firing or model[is_refused] == "true":
                hints.append(Hint(None, truths))
                continue
            pivot = max(firing, key=lambda each: each.is_new)
            hints.append(Hint(pivot.placed, truths))
            form = "unk?" if _truth(model[pivot.when]) is UNKNOWN else "truth?"
            traits += [pivot.finds[level], f"({form} {pivot.when})"]
        chosen = {field: self._plain(model[term]) for field, term in self._fields.items()}
        fields = {field: value for field, value in chosen.items() if value is not None}
        return Candidate((hints[0], hints[1]), fields), both(traits)

    def _plain(self, value: Any) -> Any:
        """What the solver chose for a field, if that can be told."""
        match value:
            case "absent":
                return ABSENT
            case ["truth", truth]:
                return truth == "true"
            case ["num", Fraction() as number] if abs(number) < _LARGEST:
                return (Decimal(number.numerator) / number.denominator).quantize(_PLACES)
            case ["str", Fraction() as rank] if rank.denominator == 1 and 0 <= rank < len(self._literals):
                return self._literals[int(rank)] if self._literals[int(rank)].isprintable() else None
        return None


def _clauses_of(decision: SymbolicDecision, pair: Pair) -> Iterator[_Clause]:
    for placed in decision.clauses:
        if placed.objects:
            finds = {ALLOW: "false", ASK: decision.finds(placed, "ask"), DENY: decision.finds(placed, "deny")}
            yield _Clause(placed, pair.is_new_clause(decision.side, placed), decision.when(placed), finds)


def _truth(value: Any) -> Any:
    return value[1] == "true" if value[0] == "truth" else UNKNOWN
