"""Two plans side by side: what they share, what differs, and how their states are related."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

from remit_engine.functions.kinds import KIND_OF, PATTERN
from remit_engine.plan.model import Plan
from remit_proofs.plans import patterns
from remit_proofs.plans.origins import Origins
from remit_proofs.plans.side import STATE, Placed, Role, Side, Source, situations
from remit_proofs.plans.state_relation import guess_relations
from remit_proofs.results import Move, Situation


class Pair:
    def __init__(self, old: Plan, new: Plan) -> None:
        self.sides = self.old, self.new = Side(old), Side(new)
        self.situations = situations(self.sides)
        one, other = ({side.meanings[position] for position in range(len(side.nodes))} for side in self.sides)
        self.shared = one & other
        self.relations = list(guess_relations(self.old, self.new))
        """At first they claim all that might hold. `induction.py` withdraws what it cannot prove."""
        self.relations_of = {
            self.old: {each.old: each for each in self.relations},
            self.new: {each.new: each for each in self.relations},
        }
        self.origins = Origins(self.sides)
        self.needs_time = old.needs_time or new.needs_time
        self._situations_of: dict[tuple[Side, str], list[Situation]] = {}

    def lenient(self, move: Move) -> Side:
        return self.new if move.loosens else self.old

    def strict(self, move: Move) -> Side:
        return self.other(self.lenient(move))

    def other(self, side: Side) -> Side:
        return self.old if side is self.new else self.new

    def clauses(self, situation: Situation, role: Role) -> list[list[Placed]]:
        """For each side."""
        return [[each for each in side.clauses(situation) if each.has_role(role)] for side in self.sides]

    def signatures(self, situation: Situation, role: Role) -> tuple[Hashable, ...]:
        return tuple(map(Side.signature, self.sides, [situation] * 2, self.clauses(situation, role)))

    def unequal_state(self, situation: Situation, role: Role) -> set[Source]:
        """The state that these clauses read, and that the two sides may not hold alike under that name."""
        both = zip(self.sides, self.clauses(situation, role), strict=True)
        return {source for side, clauses in both for source in side.read_by(clauses) if self.is_unequal(side, source)}

    def is_unequal(self, side: Side, source: Source) -> bool:
        if source[0] == "from":
            return self.origins.parts(self.old, source[1]) != self.origins.parts(self.new, source[1])
        relation = self.relations_of[side].get(source)
        return source[0] in STATE and not (relation and relation.agrees and relation.old == relation.new)

    def is_changed(self, side: Side, position: int) -> bool:
        """Whether the other side lacks the expression, or may get something else from it."""
        return side.meanings[position] not in self.shared or any(
            self.is_unequal(side, each) for each in side.reads(position)
        )

    def is_new_clause(self, side: Side, placed: Placed) -> bool:
        return side.reach(placed) not in self._shared_clauses

    @cached_property
    def _shared_clauses(self) -> set[Hashable]:
        old, new = ({*map(side.reach, side.everything())} for side in self.sides)
        return old & new

    @cached_property
    def changed_literals(self) -> set[str]:
        """As text, each constant or item of one that stands in what differs, and on one side only."""
        old, new = (set(map(str, self._own_constants(side))) for side in self.sides)
        return old ^ new

    @cached_property
    def changed_branches(self) -> set[patterns.Branch]:
        """The alternatives, at any depth, that the patterns of only one side have."""

        def branches(side: Side) -> set[patterns.Branch]:
            own = (
                patterns.parse(each.source) for each in self._own_constants(side) if KIND_OF.get(type(each)) == PATTERN
            )
            return {branch for each in own for branch in patterns.branches_in(each)}

        return branches(self.old) ^ branches(self.new)

    def _own_constants(self, side: Side) -> Iterator[Any]:
        unshared = (position for position in range(len(side.nodes)) if side.meanings[position] not in self.shared)
        return _flattened([side.expressions.constant(each) for each in unshared if side.is_constant(each)])

    @cached_property
    def words(self) -> list[str]:
        """Strings of the two plans to try where any would do. Those that changed are half of them."""
        constants = (node.value for side in self.sides for node in side.nodes if node.op == "constant")
        every = sorted({item for value in constants for item in _flattened(value) if type(item) is str})
        changed = [word for word in every if word in self.changed_literals]
        return every + changed * (len(every) // max(1, len(changed)))

    @cached_property
    def globs(self) -> list[str]:
        targets = (each for side in self.sides for rule in side.plan.rules for each in rule.all_targets())
        return sorted({target.value for target in targets if target.by == "glob"})

    def situations_of(self, side: Side, placed: Placed) -> list[Situation]:
        """Those that the clause meets. One where the other side writes no such state is listed more often."""
        key = (side, placed.clause.at)
        if key not in self._situations_of:
            own = [
                each for each in self.situations if any(other.clause is placed.clause for other in side.clauses(each))
            ]
            rival = self.other(side)
            only = [each for each in own if all(other.written != placed.written for other in rival.clauses(each))]
            self._situations_of[key] = own + only * (3 * len(own) // max(1, len(only)))
        return self._situations_of[key]

    def is_plainly_same(self, situation: Situation, role: Role) -> bool:
        old, new = self.signatures(situation, role)
        return old == new and not self.unequal_state(situation, role)


def _flattened(value: Any) -> Iterator[Any]:
    if type(value) is dict:
        yield from _flattened([*value, *value.values()])
    elif type(value) is list:
        yield from (item for part in value for item in _flattened(part))
    else:
        yield value
