"""The state before the event. Any state is taken to be possible, but for what is known to tie two plans' states."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from remit_proofs.sides import Source
from remit_proofs.smt.logic import Term
from remit_proofs.smt.problem import Problem


@dataclass(eq=False)
class Tie:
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


class State:
    def __init__(self, problem: Problem, side: str, ties: Mapping[Source, Tie]) -> None:
        """`side` is "old" or "new", and `ties` goes by that side's names."""
        self._problem, self._side, self._ties = problem, side, ties

    def symbol(self, source: Source) -> object:
        """Equal on the two sides only if they hold the same."""
        tie = self._ties.get(source)
        return (self._side, source) if tie is None else tie if tie.agrees else (self._side, tie)

    def read(self, source: Source, *keys: Term) -> Term:
        """A truth for a mark, a value or absence for what is remembered, and a real number for a counter."""
        problem, tie = self._problem, self._ties.get(source)
        if tie is not None and tie.new_has_all != tie.old_has_all and tie.keyless != self._side:
            old, new = (
                self._holding(source[0], (side, tie), () if side == tie.keyless else keys) for side in ("old", "new")
            )
            old, new = (old, new) if source[0] == "counter" else (f"(order {old})", f"(order {new})")
            problem.assume(f"({'<=' if tie.new_has_all else '>='} {old} {new})")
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
