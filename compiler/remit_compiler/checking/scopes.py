"""Lexical scopes, which resolve parameters, loop variables and lets.

A `let` is expanded where it is used, and each argument where its parameter is, so `has` and `??` see through both.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from remit_compiler.checking.terms import Term, Written
from remit_compiler.definitions import Definition, Namespace
from remit_lang import syntax
from remit_lang.diagnostics.model import Span


class Argument(NamedTuple):
    expr: syntax.Expr
    scope: Scope
    checked: dict[tuple[frozenset[int], int], Term]  # By what is guarded and the depth of loops, where it was read.


class Scope(NamedTuple):
    namespace: Namespace
    locals: Mapping[str, Term | Argument] = {}
    expanding: tuple[int, ...] = ()  # The identities of the lets that this place lies in.
    call: Span | None = None  # Inside the standard library, the author's own call.

    def written(self, expr: syntax.Expr) -> Written:
        return Written(expr, self.call or expr.span)

    def definition(self, expr: syntax.Expr) -> Definition | None:
        """What the expression names, if it is a name that no parameter or loop variable hides."""
        if isinstance(expr, syntax.Name) and expr.text not in self.locals:
            return self.namespace.names.get(expr.text)
        return None

    def inside(self, let: syntax.Let, home: Namespace, arguments: tuple[syntax.Expr, ...], call: Span) -> Scope:
        bound = {name.text: Argument(expr, self, {}) for name, expr in zip(let.parameters, arguments, strict=True)}
        return Scope(home, bound, (*self.expanding, id(let)), call if home.library else None)
