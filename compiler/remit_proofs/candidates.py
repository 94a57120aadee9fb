"""Asks the solver which moves are possible in a situation, and for candidates: hints on how to show each."""

from __future__ import annotations

from collections.abc import Sequence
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
from remit_proofs.results import ASK, MOVES, VERDICTS, Move, ObligationMove, Situation
from remit_proofs.smt.decision import encode_both
from remit_proofs.smt.logic import Term, both, either
from remit_proofs.smt.obligations import unmatched
from remit_proofs.smt.problem import BRIEFLY, NoAnswer, Solver
from remit_proofs.smt.schemas import member

MAX_CANDIDATES = 4
_PLACES = Decimal("0.000001")
_LARGEST = 10**15


class _Clause(NamedTuple):
    placed: Placed
    is_new: bool  # The other side lacks it.
    when: Term


class MoveQuery:
    """How the decision can change in one situation. Its methods raise `NoAnswer`."""

    def __init__(self, pair: Pair, situation: Situation, detail: int) -> None:
        event, *self._decisions = encode_both(pair, situation, detail)
        self._refusals = [decision.is_refused for decision in self._decisions]
        self._clauses = [
            [_Clause(each, pair.is_new_clause(decision.side, each), decision.when(each)) for each in clauses]
            for decision, clauses in zip(self._decisions, pair.clauses(situation, "answers"), strict=True)
        ]
        self._causes = {move: self._causes_of(move) for move in MOVES}
        self._conditions = {move: self._condition(move) for move in MOVES}
        read = (
            source
            for side, clauses in zip(pair.sides, pair.clauses(situation, "answers"), strict=True)
            for source in side.read_by(clauses)
        )
        self._fields = {
            (name, key): member(event.problem, event.sent[name], key) for name, key in sorted(fields_among(read))
        }
        self._text = event.text()
        self.is_exact = event.is_exact
        self._literals = sorted(event.problem.literals)

    def _causes_of(self, move: Move) -> list[dict[str, Term]]:
        """For each side, by the place of a clause: that the clause plays that side's part in the move."""
        if not isinstance(move, ObligationMove):
            return [self._findings(which, VERDICTS[level]) for which, level in enumerate(move)]
        strict, lenient = (0, 1) if move.loosens else (1, 0)
        obliging = unmatched(move.what, self._decisions[strict], self._decisions[lenient])
        asking = self._findings(lenient, VERDICTS[ASK]) if move.what == "approvers" else {}
        return [obliging, asking] if move.loosens else [asking, obliging]

    def _findings(self, which: int, action: str) -> dict[str, Term]:
        finds = {
            each.placed.clause.at: self._decisions[which].finds(each.placed, action) for each in self._clauses[which]
        }
        return {at: term for at, term in finds.items() if term != "false"}

    def _condition(self, move: Move) -> Term:
        if isinstance(move, ObligationMove):
            return either(self._causes[move][not move.loosens].values())
        return both(f"(= {each.verdict} {level})" for each, level in zip(self._decisions, move, strict=True))

    def possible(self, moves: Sequence[Move], solver: Solver, effort: int = 0) -> list[Move]:
        """The others are proved impossible."""
        return list(compress(moves, solver.which_can(self._text, [self._conditions[move] for move in moves], effort)))

    def candidates(self, move: Move, solver: Solver) -> list[Candidate]:
        """The plainest come first: those with nothing unknown, and with whole numbers."""
        is_known = both(f"(truth? {clause.when})" for clauses in self._clauses for clause in clauses)
        is_whole, in_cents = (
            both(f"(=> (num? {field}) (is_int (* {scale} (num.of {field}))))" for field in self._fields.values())
            for scale in (1, 100)
        )
        candidates: list[Candidate] = []
        is_fresh = [self._conditions[move]]
        with suppress(NoAnswer), solver.given(self._text):
            for preferred in ([is_known, is_whole], [is_known, in_cents], [is_known], [is_known], [], []):
                if len(candidates) < MAX_CANDIDATES and (
                    found := self._candidate(move, both([*is_fresh, *preferred]), solver)
                ):
                    candidates.append(found[0])
                    is_fresh.append(f"(not {found[1]})")
        return candidates or self._guesses(move)

    def _guesses(self, move: Move) -> list[Candidate]:
        """Without the solver: each side gets its verdict from a clause that could give it, a changed one first."""
        hints = []
        for clauses, causes in zip(self._clauses, self._causes[move], strict=True):
            able = [each for each in clauses if each.placed.clause.at in causes]
            able.sort(key=lambda each: not each.is_new)
            hints.append([Hint(each.placed, {}) for each in able] or [NO_HINT])
        return [Candidate(each, {}) for each in islice(product(hints[0], hints[1]), MAX_CANDIDATES)]

    def _candidate(self, move: Move, condition: Term, solver: Solver) -> tuple[Candidate, Term] | None:
        """A candidate, and a term that tells it from the others."""
        asked = [*self._refusals, *self._fields.values()]
        for clauses, causes in zip(self._clauses, self._causes[move], strict=True):
            asked += [*(clause.when for clause in clauses), *causes.values()]
        answers = solver.values(condition, asked, BRIEFLY)
        if answers is None:
            return None
        model = dict(zip(asked, answers, strict=True))
        hints, traits = [], []
        for clauses, is_refused, causes in zip(self._clauses, self._refusals, self._causes[move], strict=True):
            truths = {each.placed.clause.at: _truth(model[each.when]) for each in clauses}
            firing = [each for each in clauses if model.get(causes.get(each.placed.clause.at, "")) == "true"]
            if not firing or (model[is_refused] == "true" and move.what != "redactions"):
                hints.append(Hint(None, truths))
                continue
            pivot = max(firing, key=lambda each: each.is_new)
            hints.append(Hint(pivot.placed, truths))
            form = "unk?" if _truth(model[pivot.when]) is UNKNOWN else "truth?"
            traits += [causes[pivot.placed.clause.at], f"({form} {pivot.when})"]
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


def _truth(value: Any) -> Any:
    return value[1] == "true" if value[0] == "truth" else UNKNOWN
