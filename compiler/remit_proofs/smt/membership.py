"""Encodes `in`, `starts with`, `under` and the other operators whose right side means "any of these"."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from remit_engine.functions.dispatch import Against, read_item
from remit_engine.functions.kinds import STRING
from remit_engine.functions.registry import TESTS, Test
from remit_engine.functions.text.pattern import Pattern
from remit_proofs.plans.patterns import includes
from remit_proofs.smt.logic import FALSE, TRUE, Term, either, settle
from remit_proofs.smt.problem import Problem

MAX_RELATED = 64
"""How many literals on one left side are related to each other, as in: what is under `/a/b` is under `/a`."""

MAX_TRIED = 200
"""Pairs of an opaque test and a string that the engine works out for the solver. With more, it works out none."""


class _Known(NamedTuple):
    op: str
    item: Any
    truth: Term


class Tests:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._known: dict[Term, dict[Term, _Known]] = {}
        self._on_strings: dict[tuple[str, Term], Any] = {}

    def finish(self) -> None:
        """Says how each opaque test comes out on each string of the problem, such as the values of an `enum`."""
        problem = self._problem
        if len(self._on_strings) * len(problem.literals) > MAX_TRIED:
            return
        for (op, term), item in self._on_strings.items():
            test = Against(op, item)[str]
            for text in problem.literals:
                if type(truth := test(text)) is bool:
                    problem.assume(f"(= {self.against(op, problem.constant(text), term)} {problem.constant(truth)})")

    def against_literals(self, op: str, left: Term, items: Sequence[Any]) -> Term:
        problem = self._problem
        if not items:
            return FALSE
        if op == "in" and all(type(item) is str for item in items):
            found = either(f"(= {left} {problem.constant(item)})" for item in items)
            return f"(ite (str? {left}) (truth {found}) (wrong {left} {left}))"
        truths = [self._against_literal(op, left, item) for item in items]
        return truths[0] if len(truths) == 1 else settle(truths, True)

    def equal(self, one: Term, other: Term) -> Term:
        items, others = map(self._problem.tuples.get, (one, other))
        if items and others and len(items) == len(others):
            return self._problem.define(settle([*map(self.equal, items, others)], False))
        return self._problem.define(f"(equal {min(one, other)} {max(one, other)})")

    def against(self, op: str, left: Term, item: Term) -> Term:
        if op == "in":
            return self.equal(left, item)
        answer = f"(hard (as-truth {self._problem.opaque(('test', op), left, item)}))"
        return self._problem.define(f"(ite (either-unknown? {left} {item}) (wrong {left} {item}) {answer})")

    def _against_literal(self, op: str, left: Term, item: Any) -> Term:
        problem = self._problem
        truth = self.against(op, left, problem.constant(item))
        if op == "starts with" and type(item) is str:
            problem.assume(f"(=> (str? {left}) (= {truth} (truth {problem.starts_with(left, item)})))")
        elif op in ("ends with", "like", "matches"):
            problem.assume(f"(=> (str? {left}) (truth? {truth}))")
        if op in ("ends with", "like", "matches", "contains"):
            self._on_strings[op, problem.constant(item)] = item
        known = self._known.setdefault(left, {})
        if (
            op.endswith(("under", "ends with", "contains", "matches"))
            and truth not in known
            and len(known) < MAX_RELATED
        ):
            this = _Known(op, item, truth)
            for other in known.values():
                self._relate(this, other)
                self._relate(other, this)
            known[truth] = this
        return truth

    def _relate(self, narrow: _Known, wide: _Known) -> None:
        if _implies(narrow, wide):
            self._problem.assume(f"(<= (order {narrow.truth}) (order {wide.truth}))")
        elif (keys := _keys(narrow, wide)) and not any(a.startswith(b) or b.startswith(a) for a, b in keys):
            self._problem.assume(f"(not (and (= {narrow.truth} {TRUE}) (= {wide.truth} {TRUE})))")


def _implies(narrow: _Known, wide: _Known) -> bool:
    if keys := _keys(narrow, wide):
        may_be_equal = wide.op == "under" or narrow.op == "strictly under"
        return all(inner.startswith(outer) and (may_be_equal or inner != outer) for inner, outer in keys)
    if narrow.op == wide.op and isinstance(narrow.item, Pattern) and isinstance(wide.item, Pattern):
        is_by_preference = narrow.op == "matches" and (narrow.item.looks_around or wide.item.looks_around)
        return not is_by_preference and includes(wide.item.source, narrow.item.source)
    if narrow.op != wide.op or type(narrow.item) is not str or type(wide.item) is not str:
        return False
    if narrow.op == "contains":
        longer, shorter = (read_item(TESTS["contains"][STRING], each.item) for each in (narrow, wide))
        return type(longer) is str and type(shorter) is str and shorter in longer
    return narrow.op == "ends with" and narrow.item.isascii() and narrow.item.endswith(wide.item)


def _keys(one: _Known, other: _Known) -> list[tuple[str, str]]:
    """For two uses of `under`, their keys under each reading that both literals allow. One of those is the real one."""
    if not (one.op.endswith("under") and other.op.endswith("under")):
        return []
    keys = []
    for test in TESTS["under"].values():
        first, second = (_read_keys(test, each.item) for each in (one, other))
        if first and second:
            if len(first) > 1 or len(second) > 1:  # A URL that servers may read in several ways.
                return []
            keys.append((first[0], second[0]))
    return keys


def _read_keys(test: Test, item: Any) -> list[str]:
    read = read_item(test, item)
    return [read] if type(read) is str else read if type(read) is list else []
