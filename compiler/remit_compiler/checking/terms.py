"""`Term`, a typed plan node with its source, and `Builder`, which makes terms and reports errors."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from remit_compiler import types
from remit_compiler.nodes import Nodes
from remit_compiler.problems import Problems
from remit_compiler.types import BROKEN, Type
from remit_engine.plan.describe import shorten
from remit_engine.unknown import Unknown
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.formatting.printer import show

_QUOTED_WIDTH = 60


class Written(NamedTuple):
    """An expression as its author wrote it. Inside the standard library, the span is that of the author's call."""

    expr: syntax.Expr
    span: Span

    def __str__(self) -> str:
        return shorten(show(self.expr), _QUOTED_WIDTH)


class Term(NamedTuple):
    node: int
    type: Type
    written: Written
    undeclared: Diagnostic | None = None  # Set if this tool does not declare it, or what it is a part of.

    def __str__(self) -> str:
        return str(self.written)

    @property
    def kind(self) -> str:
        return self.type.kind

    @property
    def is_broken(self) -> bool:
        return self.type is BROKEN

    @property
    def in_words(self) -> str:
        return f"`{self}` is {types.in_words(self.type)}"


FindLiterals = Callable[["Builder", Term], Iterator[tuple[Any, Written]]]


class Builder:
    def __init__(self, nodes: Nodes, problems: Problems, warnings: Problems) -> None:
        self.nodes = nodes
        self.problems = problems
        self.loop_depth = 0
        self.loop_sources: dict[int, Term] = {}  # The list that each loop variable ranges over, by its node.
        self.refusals = 0  # Errors and warnings. Unlike `problems`, this counts a repeat.
        self._warnings = warnings

    def make(self, written: Written, type_: Type, op: str, *operands: Term, value: Any = None) -> Term:
        return Term(self.nodes.add(op, value, [operand.node for operand in operands]), type_, written)

    def broken(self, written: Written) -> Term:
        return self.make(written, BROKEN, "name", value="content")  # A placeholder, which must not be a constant.

    def refuse(self, code: str, written: Written, message: str, fix: str | None = None) -> Term:
        self.refusals += 1
        self.problems.report(code, written.span, message, fix)
        return self.broken(written)

    def warn(self, code: str, written: Written, message: str, fix: str) -> None:
        if written.span == written.expr.span:  # Otherwise it is in the standard library, which the author cannot edit.
            self.refusals += 1
            self._warnings.report(code, written.span, message, fix)

    def refuse_pattern(self, written: Written, flaw: Unknown) -> Term:
        message, _, fix = min(flaw.causes).why.partition("; ")
        return self.refuse("E305", written, message, fix or None)

    def constant(self, term: Term) -> Any:
        """The term's value, or `None` if it is not a constant or is unknown."""
        value = self.nodes.constant(term.node) if self.nodes.is_constant(term.node) else None
        return None if isinstance(value, Unknown) else value

    def unchecked(self, term: Term, check: Hashable, find: FindLiterals | None = None) -> Iterator[tuple[Any, Written]]:
        """The term's literals, unless they have passed this check before. Many rules may share one long list."""
        if (term.node, check) not in self.nodes.checked_literals:
            before = self.refusals
            yield from find(self, term) if find else self.literals(term)
            if self.refusals == before:
                self.nodes.checked_literals.add((term.node, check))

    def literals(self, term: Term) -> Iterator[tuple[Any, Written]]:
        """Each value that is known already, of a single term or among the items of a list, with its place."""
        op, _, operands = self.nodes.table[term.node]
        if op == "list":
            values = [self.nodes.constant(item) if self.nodes.is_constant(item) else None for item in operands]
        else:
            value = self.constant(term)
            values = value if type(value) is list else [value]
        expr, span = term.written
        has_items = isinstance(expr, syntax.List) and expr.span == span and len(expr.items) == len(values)
        items = expr.items if isinstance(expr, syntax.List) and has_items else ()
        for position, value in enumerate(values):
            if value is not None and not isinstance(value, Unknown):
                yield value, Written(items[position], items[position].span) if items else term.written
