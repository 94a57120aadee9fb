"""The state before the event. Any state is possible, apart from the proved relations between the two plans' states."""

from __future__ import annotations

from collections.abc import Mapping

from remit_proofs.plans.origins import Origins, Parts, includes
from remit_proofs.plans.side import Side, Source
from remit_proofs.plans.state_relation import StateRelation
from remit_proofs.smt.logic import ABSENT, Term
from remit_proofs.smt.problem import Problem

_LESS_THAN = {
    "counter": "(<= {0} {1})",
    "marked": "(<= (order {0}) (order {1}))",
    "remembered": f"(or (= {{0}} {ABSENT}) (= {{0}} {{1}}) (and (unk? {{0}}) (not (= {{1}} {ABSENT}))))",
}
"""For each kind of state, that the first read comes from the side which holds less."""


class SymbolicState:
    def __init__(
        self, problem: Problem, side: Side, label: str, relations: Mapping[Source, StateRelation], origins: Origins
    ) -> None:
        """`label` is "old" or "new", and `relations` goes by that side's names."""
        self._problem, self._side, self._label = problem, side, label
        self._relations, self._origins = relations, origins

    def symbol(self, source: Source) -> object:
        """Equal on the two sides only if they hold the same."""
        if source[0] == "from":
            return self._origins.parts(self._side, source[1])
        relation = self._relations.get(source)
        return (self._label, source) if relation is None else relation if relation.agrees else (self._label, relation)

    def read(self, source: Source, *keys: Term) -> Term:
        """A truth for a mark or an origin, a value or absence for what is remembered, and a real for a counter."""
        if source[0] == "from":
            return self._read_origin(self._origins.parts(self._side, source[1]), *keys)
        kind, relation = source[0], self._relations.get(source)
        if relation is not None and relation.new_has_all != relation.old_has_all and relation.keyless != self._label:
            old, new = (
                self._held(kind, (label, relation), () if label == relation.keyless else keys)
                for label in ("old", "new")
            )
            self._problem.assume(_LESS_THAN[kind].format(*((old, new) if relation.new_has_all else (new, old))))
        return self._held(kind, self.symbol(source), keys)

    def _read_origin(self, parts: Parts, value: Term) -> Term:
        truth = self._held("marked", parts, (value,))
        self._problem.assume(f"(=> (unk? {value}) (= {truth} {value}))")
        for other in self._origins.every():
            for wide, narrow in ((parts, other), (other, parts)):
                if wide != narrow and includes(wide, narrow):
                    less, more = (self._held("marked", each, (value,)) for each in (narrow, wide))
                    self._problem.assume(_LESS_THAN["marked"].format(less, more))
        return truth

    def _held(self, kind: str, symbol: object, keys: tuple[Term, ...]) -> Term:
        problem = self._problem
        term = problem.opaque(("state", symbol), *keys, sort="Real" if kind == "counter" else "V")
        if kind == "counter":
            problem.assume(f"(>= {term} 0)")
        elif kind == "marked":
            problem.assume(f"(or (truth? {term}) (unk? {term}))")
        else:
            problem.assume(f"(or (= {term} {ABSENT}) (unk? {term}) (scalars? {term} {term}))")
        return term
