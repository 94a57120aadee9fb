"""Compares two plans, one situation at a time. Tools that the plans treat alike share one proof."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, cycle

from remit_engine.plan.model import Limit, Plan
from remit_proofs.candidates import MoveQuery
from remit_proofs.counterexamples.replay import confirm
from remit_proofs.counterexamples.search import ATTEMPTS, FEW_ATTEMPTS, Candidate, adapted, find_example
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
_FULL_SEARCHES = 2
"""For one move under the same clauses. If so many tools yield no example, the rest get only a short search."""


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


class _Comparison:
    def __init__(self, pair: Pair, deadline: Deadline) -> None:
        self._pair, self._deadline, self._solver = pair, deadline, Solver(deadline)
        self._candidates: dict[Hashable, list[Candidate]] = {}
        self._examples: dict[Hashable, list[list[Step]]] = {}
        self._failures: Counter[Hashable] = Counter()

    def run(self) -> list[Change | Undecided]:
        try:
            prove_relations(self._pair, self._solver)
        except NoAnswer as error:
            return [Undecided(None, MOVES, str(error))]
        differing = (each for each in self._pair.situations if not self._pair.is_plainly_same(each, "answers"))
        found = [each for situation in differing for each in self._compare(situation)]
        undecided = [each for each in found if isinstance(each, Undecided)]
        if len(undecided) == len(found) and (change := self._search_on(undecided)):
            return [change, *filter(None, (each.without(change) for each in undecided))]
        return found

    def _search_on(self, undecided: Sequence[Undecided]) -> Change | None:
        """With nothing shown, one example would settle the result. That is worth more searches than one move is."""
        open_moves = [(each.situation, move) for each in undecided if each.situation for move in each.moves]
        with suppress(NoAnswer):
            for seed, (situation, move) in zip(range(1, _LAST_SEARCHES + 1), cycle(open_moves)):
                self._deadline.seconds_left()
                candidates = self._candidates.get(self._key(situation, move), ())
                steps = find_example(Trial(self._pair, seed), situation, move, candidates, ATTEMPTS, self._deadline)
                if steps and (change := confirm(self._pair, situation, move, steps)):
                    return change
        return None

    def _compare(self, situation: Situation) -> Iterator[Change | Undecided]:
        """The solver gets a short try first. An example is often quicker to find than its answer."""
        left, is_answered = list(MOVES), False
        try:
            self._deadline.seconds_left()
            query = MoveQuery(self._pair, situation, OUTLINE)
            with suppress(NoAnswer):
                left, is_answered = query.possible(left, self._solver, 4 * BRIEFLY), True
            for move in list(left):
                if change := self._reuse_example(situation, move) or self._find_example(situation, move, query):
                    left.remove(move)
                    yield change
            if not is_answered:
                left = query.possible(left, self._solver)
        except NoAnswer as error:
            yield Undecided(situation, left, str(error))
            return
        if left and not query.is_exact:
            with suppress(NoAnswer):
                left = MoveQuery(self._pair, situation, IN_FULL).possible(left, self._solver, 2 * BRIEFLY)
        if left:
            yield Undecided(situation, left, _why_open(self._pair, situation))

    def _reuse_example(self, situation: Situation, move: Move) -> Change | None:
        """What served another tool often serves this one."""
        if situation.tool is not None:
            for steps in self._examples.get((situation.kind, move), [])[-_EXAMPLES_REUSED:]:
                if change := confirm(self._pair, situation, move, adapted(self._pair, steps, situation, move)):
                    return change
        return None

    def _find_example(self, situation: Situation, move: Move, query: MoveQuery) -> Change | None:
        pair, key = self._pair, self._key(situation, move)
        is_hopeful = self._failures[key] < _FULL_SEARCHES
        if key not in self._candidates or (is_hopeful and self._failures[key]):
            self._candidates[key] = query.candidates(move, self._solver)
        attempts = ATTEMPTS if is_hopeful else FEW_ATTEMPTS
        steps = find_example(Trial(pair), situation, move, self._candidates[key], attempts, self._deadline)
        if steps is None or (change := confirm(pair, situation, move, steps)) is None:
            self._failures[key] += 1
            return None
        self._examples.setdefault((situation.kind, move), []).append(steps)
        return change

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
    counts_calls = any(isinstance(each.clause, Limit) and each.clause.measure != "events" for each in changed)
    return f"{what}, and no example was found{' that needs no approval' if counts_calls else ''}"


def _in_words(state: Source) -> str:
    kind, name = state
    if kind == "from":
        return "what an origin holds"
    if kind == "counter":
        rule, *_ = json.loads(name)
        return f"what `{rule}` counts"
    return f"what is {kind} as `{name}`"
