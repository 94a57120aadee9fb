"""Compares two plans, one situation at a time. Tools that the plans treat alike share one proof."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, cycle

from remit_engine.plan.model import Plan
from remit_proofs.candidates import MoveQuery
from remit_proofs.counterexamples.replay import confirm
from remit_proofs.counterexamples.search import FULL, MODERATE, QUICK, Candidate, Effort, adapted, find_example
from remit_proofs.counterexamples.trial import Step, Trial
from remit_proofs.induction import prove_relations
from remit_proofs.malformed import compare_bounds, compare_needed_keys
from remit_proofs.notes import notes_on
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Source
from remit_proofs.results import MOVES, Change, Diff, Move, Situation, Undecided
from remit_proofs.smt.event import IN_FULL, OUTLINE
from remit_proofs.smt.problem import BRIEFLY, Deadline, NoAnswer, Solver

DEFAULT_SECONDS = 60

_CAUSES_NAMED = 4
_EXAMPLES_REUSED = 4
_LAST_SEARCHES = 10
_DETAILED_FAILURES = 2
"""After the solver gives up on so many situations in full detail, it is not given the rest."""

_FULL_SEARCHES = 2
"""For one move under the same clauses. If so many tools yield no example, the rest keep to their short search."""

_FRUITLESS_SEARCHES = 6
"""Full ones in a row. Once some change is shown, the moves that are left after so many are mostly impossible."""


def compare(old: Plan, new: Plan, seconds: float = DEFAULT_SECONDS) -> Diff:
    """What `new` decides differently from `old`. Whatever is left after `seconds` is undecided."""
    pair = Pair(old, new)
    found = [*compare_bounds(pair), *_compare_scores(pair), *_Comparison(pair, Deadline(seconds)).run()]
    # Beside other changes a note tells of this. Alone, it is what keeps the answer from being `same`.
    found = found or list(compare_needed_keys(pair))
    changes = sorted((each for each in found if isinstance(each, Change)), key=lambda each: MOVES.index(each.move))
    undecided = [each for each in found if isinstance(each, Undecided)]
    notes = list(notes_on(pair))
    cautions, others = ([note.text for note in notes if note.may_loosen == wanted] for wanted in (True, False))
    return Diff(changes, undecided, _count_unchanged(pair, found), cautions, others)


def _compare_scores(pair: Pair) -> Iterator[Undecided]:
    """The solver gives both plans the same score, but a model answers another question in another way."""
    old, new = pair.old.plan.scores, pair.new.plan.scores
    for name in sorted(old.keys() & new.keys()):
        if old[name] != new[name]:
            what = "question" if old[name].question != new[name].question else "scale"
            for situation in pair.situations:
                if all(("score", name) in side.read_in(situation) for side in pair.sides):
                    yield Undecided(situation, MOVES, f"the {what} of the score `{name}` changes")


def _count_unchanged(pair: Pair, found: Iterable[Change | Undecided]) -> int:
    unchanged = {*pair.old.plan.tools, *pair.new.plan.tools}
    for each in found:
        if each.situation is None:
            return 0
        unchanged -= {each.situation.tool}
    return len(unchanged)


@dataclass(eq=False)
class _Case:
    """A situation in which the plans may differ."""

    situation: Situation
    moves: list[Move]  # Neither shown nor ruled out so far.
    query: MoveQuery | None = None
    failure: str | None = None  # Why the solver has not answered, if it has not.


class _Comparison:
    """Does the cheap work for every situation first, so that a hard one cannot use up the time of the others."""

    def __init__(self, pair: Pair, deadline: Deadline) -> None:
        self._pair, self._deadline, self._solver = pair, deadline, Solver(deadline)
        self._changes: list[Change] = []
        self._candidates: dict[Hashable, list[Candidate]] = {}
        self._examples: dict[Hashable, list[list[Step]]] = {}
        self._failures: Counter[Hashable] = Counter()
        self._fruitless = 0

    def run(self) -> list[Change | Undecided]:
        try:
            prove_relations(self._pair, self._solver)
        except NoAnswer as error:
            return [Undecided(None, MOVES, str(error))]
        differing = (each for each in self._pair.situations if not self._pair.is_plainly_same(each, "answers"))
        cases = [_Case(situation, list(MOVES)) for situation in differing]
        for stage in (self._first_look, self._search_in_full, self._solve_in_full):
            for case in filter(lambda case: case.moves, cases):
                try:
                    self._deadline.seconds_left()
                    stage(case)
                except NoAnswer as error:
                    case.failure = str(error)
        with suppress(NoAnswer):
            self._search_on(cases)
        self._changes.sort(key=lambda change: self._pair.situations.index(change.situation))
        undecided = (
            Undecided(case.situation, case.moves, case.failure or _why_open(self._pair, case.situation))
            for case in cases
            if case.moves
        )
        return [*self._changes, *undecided]

    def _first_look(self, case: _Case) -> None:
        """An example is often quicker to find than the solver's answer, so the solver gets only a short try."""
        case.query = MoveQuery(self._pair, case.situation, OUTLINE)
        try:
            case.moves = case.query.possible(case.moves, self._solver, 4 * BRIEFLY)
        except NoAnswer as error:
            case.failure = str(error)
        for move in list(case.moves):
            if not self._reuse_example(case, move):
                self._search(case, move, QUICK)

    def _search_in_full(self, case: _Case) -> None:
        for move in list(case.moves):
            key = self._key(case.situation, move)
            if self._reuse_example(case, move) or self._failures[key] >= _FULL_SEARCHES:
                continue
            # Only a loosening that is shown makes the search for another one less pressing.
            has_some = any(change.move.loosens or not move.loosens for change in self._changes)
            if has_some and self._fruitless >= _FRUITLESS_SEARCHES:
                continue
            if self._failures[key]:
                del self._candidates[key]  # They came from another tool's schema.
            is_found = self._search(case, move, MODERATE if has_some else FULL)
            self._failures[key] += not is_found
            self._fruitless = 0 if is_found else self._fruitless + 1

    def _solve_in_full(self, case: _Case) -> None:
        assert case.query is not None
        if case.failure is not None:
            case.moves, case.failure = case.query.possible(case.moves, self._solver), None
        if case.moves and not case.query.is_exact and self._failures[IN_FULL] < _DETAILED_FAILURES:
            try:
                detailed = MoveQuery(self._pair, case.situation, IN_FULL)
                case.moves = detailed.possible(case.moves, self._solver, 2 * BRIEFLY)
            except NoAnswer:
                self._failures[IN_FULL] += 1

    def _search_on(self, cases: Sequence[_Case]) -> None:
        """With nothing shown, one example would settle the result. That is worth more searches than one move is."""
        open_moves = [(case, move) for case in cases for move in case.moves if case.query is not None]
        for seed, (case, move) in zip(range(1, _LAST_SEARCHES + 1), cycle(open_moves)):
            if self._changes or self._search(case, move, FULL, seed):
                return

    def _reuse_example(self, case: _Case, move: Move) -> bool:
        """What served another tool often serves this one."""
        examples = self._examples.get((case.situation.kind, move), []) if case.situation.tool else []
        tries = (adapted(self._pair, steps, case.situation, move) for steps in examples[-_EXAMPLES_REUSED:])
        return any(self._report(case, move, steps) for steps in tries)

    def _search(self, case: _Case, move: Move, effort: Effort, seed: int = 0) -> bool:
        assert case.query is not None
        if (key := self._key(case.situation, move)) not in self._candidates:
            self._candidates[key] = case.query.candidates(move, self._solver)
        trial = Trial(self._pair, seed, self._changes[-1].events[-1].get("facts") if self._changes else None)
        steps = find_example(trial, case.situation, move, self._candidates[key], effort, self._deadline)
        if steps is None or not self._report(case, move, steps):
            return False
        self._examples.setdefault((case.situation.kind, move), []).append(steps)
        return True

    def _report(self, case: _Case, move: Move, steps: Sequence[Step]) -> bool:
        """If the engine confirms the example."""
        if change := confirm(self._pair, case.situation, move, steps):
            self._changes.append(change)
            case.moves.remove(move)
        return change is not None

    def _key(self, situation: Situation, move: Move) -> Hashable:
        """Tools under the same clauses share their candidates."""
        clauses = self._pair.clauses(situation, "answers")
        return situation.kind, move, *(placed.clause.at for placed in chain(*clauses))


def _why_open(pair: Pair, situation: Situation) -> str:
    changed = [
        placed
        for side, clauses in zip(pair.sides, pair.clauses(situation, "answers"), strict=True)
        for placed in clauses
        if pair.is_new_clause(side, placed)
    ]
    causes = sorted({f"the rule `{placed.rule.name}` differs" for placed in changed})
    causes += sorted({f"{_in_words(source)} may differ" for source in pair.unequal_state(situation, "answers")})
    what = ", ".join(causes[:_CAUSES_NAMED]) or "its schemas, effects or grants differ"
    return f"{what}, and no example was found"


def _in_words(state: Source) -> str:
    kind, name = state
    if kind == "from":
        return "what an origin holds"
    if kind == "counter":
        rule, *_ = json.loads(name)
        return f"what `{rule}` counts"
    return f"what is {kind} as `{name}`"
