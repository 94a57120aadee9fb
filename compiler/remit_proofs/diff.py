"""Compares two plans, one situation at a time. Tools that the plans treat alike share one proof."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, cycle

from remit_compiler.baseline.relabelling import relabelled_tools
from remit_engine.plan.model import Limit, Mark, Objection, Plan, Remember
from remit_proofs.candidates import MoveQuery
from remit_proofs.counterexamples.search import ATTEMPTS, FEW_ATTEMPTS, Candidate, adapted, confirm, find_example
from remit_proofs.counterexamples.trial import Step, Trial
from remit_proofs.induction import prove_relations
from remit_proofs.malformed import compare_bounds, compare_needed_keys, keys_needed_by_one
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Side, Source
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
    pair = Pair(old, new)
    if feature := _not_modelled(old) or _not_modelled(new):
        if old.digest == new.digest:
            return Diff([], [], len(new.tools), [])
        return Diff([], [Undecided(None, MOVES, f"the proofs do not cover {feature}")], 0, list(_notes(pair)))
    found = [*compare_bounds(pair), *_compare_approvers(pair), *_Comparison(pair, Deadline(seconds)).run()]
    # Beside other changes a note tells of this. Alone, it is what keeps the answer from being `same`.
    found = found or list(compare_needed_keys(pair))
    changes = sorted((each for each in found if isinstance(each, Change)), key=lambda each: MOVES.index(each.move))
    undecided = [each for each in found if isinstance(each, Undecided)]
    return Diff(changes, undecided, _count_unchanged(pair, found), list(_notes(pair)))


def _compare_approvers(pair: Pair) -> Iterator[Undecided]:
    """Both sides may say `ask`, and yet need other people's approval."""

    def named(side: Side, situation: Situation) -> set[Hashable]:
        clauses = side.clauses(situation)
        found = (each for each in clauses if isinstance(each.clause, Objection) and each.clause.approvers)
        return {side.meaning(each.clause) if situation.tool else side.reach(each) for each in found}

    for situation in pair.situations:
        if named(pair.old, situation) != named(pair.new, situation):
            yield Undecided(situation, MOVES, "the clauses that say who must approve differ")


def _not_modelled(plan: Plan) -> str | None:
    writes = [clause for rule in plan.rules for clause in rule.clauses if isinstance(clause, Mark | Remember)]
    if any(clause.lifetime_seconds for clause in writes):
        return "memory that outlasts a run"
    if any(isinstance(clause, Remember) and clause.each for clause in writes):
        return "a `remember` for each item of a list"
    return "tuples" if any(node.op == "tuple" for node in plan.nodes) else None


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
        differing = (each for each in self._pair.situations if not self._pair.is_plainly_same(each, writing=False))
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
        clauses = self._pair.clauses(situation, writing=False)
        return situation.kind, move, *(placed.clause.at for placed in chain(*clauses))


def _why_open(pair: Pair, situation: Situation) -> str:
    changed = [
        placed
        for side, clauses in zip(pair.sides, pair.clauses(situation, writing=False), strict=True)
        for placed in clauses
        if pair.is_new_clause(side, placed)
    ]
    causes = sorted({f"the rule `{placed.rule.name}` differs" for placed in changed})
    causes += sorted({f"{_in_words(source)} may differ" for source in pair.unequal_state(situation, writing=False)})
    what = ", ".join(causes[:_CAUSES_NAMED]) or "its schemas, effects or grants differ"
    counts_calls = any(isinstance(each.clause, Limit) and each.clause.measure != "events" for each in changed)
    return f"{what}, and no example was found{' that needs no approval' if counts_calls else ''}"


def _in_words(state: Source) -> str:
    kind, name = state
    if kind == "counter":
        rule, *_ = json.loads(name)
        return f"what `{rule}` counts"
    return f"what is {kind} as `{name}`"


def _notes(pair: Pair) -> Iterator[str]:
    yield from relabelled_tools(pair.old.plan, pair.new.plan)
    for action in ("redact", "warn"):
        if _clauses_that(action, pair.old) != _clauses_that(action, pair.new):
            yield f"The clauses that {action} differ. They change no verdict, so they are not compared."
    for key, is_new_need in keys_needed_by_one(pair):
        which = "new" if is_new_need else "old"
        yield f"Only the {which} ruleset denies an event that lacks `{key}`. What is proved assumes that none does."


def _clauses_that(action: str, side: Side) -> set[Hashable]:
    return {side.reach(each) for each in side.everything() if each.clause.action == action}
