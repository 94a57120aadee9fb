"""Encodes `any` and `all` over lists of any length, with no quantifier left for the solver.

Each statement about a list gives every item a height, and has a witness: the highest item. Every statement
about the same list is then instantiated on each witness. That loses nothing but the number of items.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from remit_proofs.smt.logic import Term
from remit_proofs.smt.problem import Problem

MAX_LINES = 20_000
"""Past this many lines, instantiation stops. A statement that is left out is only opaque."""


class _Statement(NamedTuple):
    source: Term
    highest: Term
    height_of: Callable[[Term], Term]
    of_schema: bool


class _Item(NamedTuple):
    source: Term
    item: Term
    exists: Term


class Quantifiers:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._statements: dict[Term, _Statement] = {}
        self._items: dict[Term, _Item] = {}

    def highest(
        self, key: Hashable, source: Term, height_of: Callable[[Term], Term], *, of_schema: bool = False
    ) -> Term:
        """The greatest height of the source's items, or 0 if it has none. A height is not negative."""
        highest = self._problem.opaque(("highest", key), source, sort="Int")
        self._statements.setdefault(highest, _Statement(source, highest, height_of, of_schema))
        return highest

    def include(self, source: Term, item: Term) -> None:
        """An item that was reached by its index."""
        self._items.setdefault(item, _Item(source, item, f"(and (list? {source}) (not (= {item} absent)))"))

    def finish(self) -> None:
        """Instantiating can make more statements and witnesses, so this repeats to a fixed point."""
        done: set[tuple[Term, Term | None]] = set()
        while steps := [(key, step) for key, step in self._steps() if key not in done]:
            for key, step in steps:
                if len(self._problem) >= MAX_LINES:
                    return
                done.add(key)
                step()

    def _steps(self) -> Iterator[tuple[tuple[Term, Term | None], Callable[[], None]]]:
        for each in self._statements.values():
            yield (each.highest, None), partial(self._add_witness, each)
        for each, item in product(self._statements.values(), self._items.values()):
            if each.of_schema or each.source == item.source:
                yield (each.highest, item.item), partial(self._instantiate, each, item)

    def _add_witness(self, statement: _Statement) -> None:
        source, highest, height_of, _ = statement
        item, exists = self._problem.opaque(("item", highest)), f"(> (size {source}) 0)"
        self._items[item] = _Item(source, item, exists)
        self._problem.assume(f"(and (>= (size {source}) 0) (not (= {item} absent)) (=> (map? {source}) (str? {item})))")
        self._problem.assume(f"(= {highest} (ite {exists} {height_of(item)} 0))")

    def _instantiate(self, statement: _Statement, item: _Item) -> None:
        applies = f"(and {item.exists} (= {statement.source} {item.source}))"
        self._problem.assume(f"(=> {applies} (>= {statement.highest} {statement.height_of(item.item)}))")
