"""Builds an SMT problem as text, and puts questions about it to Z3.

The solver is given SMT-LIB text, which costs a tenth of building its terms through Python. No text of a ruleset gets
into it: every string and every opaque condition is a numbered symbol.
"""

from __future__ import annotations

import re
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import z3

from remit_engine.canonical import compact
from remit_engine.functions.equality import Tuple
from remit_engine.functions.kinds import KIND_OF, NUMBER, Value
from remit_engine.functions.time import Duration, Time
from remit_proofs.smt.logic import FALSE, NULL, PREAMBLE, TRUE, UNKNOWN, Term, both, either, real

MAX_QUESTION_SECONDS = 10
BRIEFLY = 2_000_000
"""An effort of about half a second."""

_LAST_CHARACTER = "\U0010ffff"


class NoAnswer(Exception):
    """The solver gave no answer, or there is no time left to ask it. The message says which."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def seconds_left(self) -> float:
        left = self._end - time.monotonic()
        if left <= 0:
            raise NoAnswer("time ran out")
        return left


class Problem:
    def __init__(self) -> None:
        self.literals: dict[str, Term] = {}
        self.tuples: dict[Term, Sequence[Term]] = {}  # The items of those terms that are known to be tuples.
        self._lines: list[str] = []
        self._terms: dict[Term, Term] = {}
        self._symbols: dict[Hashable, Term] = {}
        self._assumed: set[Term] = {"true"}
        self._kept: list[object] = []

    def __len__(self) -> int:
        return len(self._lines)

    def define(self, term: Term, sort: str = "V") -> Term:
        """A short name for the term. Equal terms get the same one."""
        if " " in term and term not in self._terms:
            self._terms[term] = f"t{len(self._terms)}"
            self._lines.append(f"(define-fun {self._terms[term]} () {sort} {term})")
        return self._terms.get(term, term)

    def opaque(self, key: Hashable, *arguments: Term, sort: str = "V") -> Term:
        """A function of values of which nothing is known, but that it is the same wherever the key is."""
        key = (key, len(arguments), sort)
        if key not in self._symbols:
            self._symbols[key] = f"o{len(self._symbols)}"
            self._lines.append(f"(declare-fun {self._symbols[key]} ({'V ' * len(arguments)}) {sort})")
        return self.define(f"({self._symbols[key]} {' '.join(arguments)})", sort) if arguments else self._symbols[key]

    def assume(self, condition: Term) -> None:
        if condition not in self._assumed:
            self._assumed.add(condition)
            self._lines.append(f"(assert {condition})")

    def place_of(self, text: str) -> Term:
        return self.literals.setdefault(text, f"s{len(self.literals)}")

    def starts_with(self, value: Term, prefix: str) -> Term:
        """Such strings run from the prefix to the first string that is past them all, if there is one."""
        bounds = [f"(<= {self.place_of(prefix)} (str.of {value}))"]
        if stem := prefix.rstrip(_LAST_CHARACTER):
            past_all = stem[:-1] + chr(ord(stem[-1]) + 1)
            bounds.append(f"(< (str.of {value}) {self.place_of(past_all)})")
        return both(bounds)

    def tuple_of(self, items: Sequence[Term]) -> Term:
        term = self.define(f"(other {self.opaque('tuple', *items, sort='Int')})")
        self.tuples[term] = items
        return term

    def constant(self, value: Any) -> Term:
        if value is None or type(value) is bool:
            return NULL if value is None else TRUE if value else FALSE
        if type(value) is str:
            term = self.define(f"(str {self.place_of(value)})")
            self.assume(f"(= (size {term}) {len(value)})")
            return term
        if KIND_OF.get(type(value)) == NUMBER:
            return self.define(f"(num {real(value)})")
        if isinstance(value, Time | Duration):
            return self.define(f"({'time' if isinstance(value, Time) else 'span'} {real(value.ns)})")
        if isinstance(value, Tuple):
            return self.tuple_of([*map(self.constant, value.items)])
        if type(value) not in (list, dict) and not isinstance(value, Value):
            return UNKNOWN
        sort = "other" if isinstance(value, Value) else "list" if type(value) is list else "map"
        term = self.define(f"({sort} {self.opaque(('constant', self._identity(value)), sort='Int')})")
        if sort != "other":
            self.assume(f"(= (size {term}) {len(value)})")
        return term

    def _identity(self, value: Any) -> Hashable:
        if type(value) is list:
            return tuple(map(self._identity, value))
        if isinstance(value, Tuple):
            return value.kind, *map(self._identity, value.items)
        if type(value) is dict:
            return frozenset((key, self._identity(item)) for key, item in value.items())
        if isinstance(value, Value) and type(value).__str__ is not object.__str__:
            return value.kind, str(value), str(value.identity())
        self._kept.append(value)
        return compact(value) if value is None or type(value) in (str, int, float, bool) else (repr(value), id(value))

    def text(self) -> str:
        ranks = (
            f"(define-fun {self.literals[text]} () Real {rank}.0)" for rank, text in enumerate(sorted(self.literals))
        )
        return "\n".join([*ranks, *self._lines])


class Solver:
    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._answers: dict[str, dict[Term, bool]] = {}
        self._start()

    def _start(self) -> None:
        self._context = z3.Context()
        # With relevancy on, Z3 takes forty times as long over the many `ite`s of a large rule.
        self._send(f"(set-option :smt.relevancy 0){PREAMBLE}")

    def _send(self, text: str) -> str:
        try:
            return str(z3.Z3_eval_smtlib2_string(self._context.ref(), text))
        except z3.Z3Exception as error:
            self._start()  # It may have taken in only a part of the text.
            raise NoAnswer("the solver failed") from error

    @contextmanager
    def given(self, text: str) -> Iterator[None]:
        context = self._context
        self._send(f"(push)\n{text}")
        try:
            yield
        finally:
            if self._context is context:
                self._send("(pop)")

    def values(self, condition: Term, terms: Sequence[Term] = (), effort: int = 0) -> list[Any] | None:
        """The terms' values in some case where the condition holds, or `None` if it cannot.

        Raises `NoAnswer`. An `effort` bounds the solver's own steps, which a busy machine does not change.
        """
        if condition == "false":
            return None
        milliseconds = 1 + int(1_000 * min(self._deadline.seconds_left(), MAX_QUESTION_SECONDS))
        with self.given(f"(set-option :timeout {milliseconds})(assert {condition})"):
            answer = self._send(f"(set-option :rlimit {effort})(check-sat)(set-option :rlimit 0)").strip()
            if answer == "sat":
                return [_parse(self._send(f"(eval {term} :completion true)")) for term in terms]
        if answer != "unsat":
            raise NoAnswer("time ran out" if effort == 0 else "the solver gave up")
        return None

    def which_can(self, text: str, conditions: Sequence[Term], effort: int = 0) -> list[bool]:
        """Given the text, whether each condition can hold. Many tools ask the same, so the answers are kept."""
        answers = self._answers.setdefault(text, {})
        answers["false"] = False
        pending = [each for each in dict.fromkeys(conditions) if each not in answers]
        if pending:
            with self.given(text):
                while pending and (held := self.values(either(pending), pending, effort)):
                    possible = [each for each, truth in zip(pending, held, strict=True) if truth != "false"] or pending
                    answers |= dict.fromkeys(possible, True)
                    pending = [each for each in pending if each not in answers]
            answers |= dict.fromkeys(pending, False)
        return [answers[each] for each in conditions]


def _parse(text: str) -> Any:
    """A printed value, as nested lists of words and fractions."""
    stack: list[list[Any]] = [[]]
    for word in re.findall(r"[()]|[^\s()]+", text):
        if word == "(":
            stack.append([])
        elif word == ")":
            done = stack.pop()
            stack[-1].append(_as_number(done))
        else:
            stack[-1].append(Fraction(word) if re.fullmatch(r"[0-9.]+", word) else word)
    return stack[0][0]


def _as_number(parts: list[Any]) -> Any:
    match parts:
        case ["-", Fraction() as size]:
            return -size
        case ["/", Fraction() as top, Fraction() as bottom]:
            return top / bottom
    return parts
