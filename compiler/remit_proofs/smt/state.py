"""The state before the event. Any state is possible, apart from the proved relations between the two plans' states."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from remit_proofs.plans.side import Source
from remit_proofs.smt.logic import Term
from remit_proofs.smt.problem import Problem


@dataclass(eq=False)
class StateRelation:
    """A mark, remembered value or counter of the old plan, and its counterpart in the new one."""

    old: Source
    new: Source
    new_has_all: bool  # Whatever the old one holds, the new one holds too.
    old_has_all: bool
    is_all_or_nothing: bool = False  # Writing more may leave less, so one claim is worthless without the other.
    keyless: str | None = None  # The side whose one counter takes what the other spreads over keys.

    @property
    def agrees(self) -> bool:
        return self.new_has_all and self.old_has_all


class SymbolicState:
    def __init__(self, problem: Problem, side: str, relations: Mapping[Source, StateRelation]) -> None:
        """`side` is "old" or "new", and `relations` goes by that side's names."""
        self._problem, self._side, self._relations = problem, side, relations

    def symbol(self, source: Source) -> object:
        """Equal on the two sides only if they hold the same."""
        relation = self._relations.get(source)
        return (self._side, source) if relation is None else relation if relation.agrees else (self._side, relation)

    def read(self, source: Source, *keys: Term) -> Term:
        """A truth for a mark, a value or absence for what is remembered, and a real number for a counter."""
        problem, relation = self._problem, self._relations.get(source)
        if relation is not None and relation.new_has_all != relation.old_has_all and relation.keyless != self._side:
            old, new = (
                self._holding(source[0], (side, relation), () if side == relation.keyless else keys)
                for side in ("old", "new")
            )
            old, new = (old, new) if source[0] == "counter" else (f"(order {old})", f"(order {new})")
            problem.assume(f"({'<=' if relation.new_has_all else '>='} {old} {new})")
        return self._holding(source[0], self.symbol(source), keys)

    def _holding(self, kind: str, symbol: object, keys: tuple[Term, ...]) -> Term:
        problem = self._problem
        term = problem.opaque(("state", symbol), *keys, sort="Real" if kind == "counter" else "V")
        if kind == "counter":
            problem.assume(f"(>= {term} 0)")
        elif kind == "marked":
            problem.assume(f"(or (truth? {term}) (unk? {term}))")
        else:
            problem.assume(f"(or (= {term} absent) (unk? {term}) (scalars? {term} {term}))")
        return term
