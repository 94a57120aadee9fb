"""Warns of a test against an empty list or string, or of a path, URL or command compared as plain text.

These go by the syntax tree, so that a mistake in a `let` is shown once, where it is written.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from remit_compiler.lints.words import words_of
from remit_engine.plan.model import Mark
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.formatting.printer import show
from remit_lang.syntax import Expr
from remit_lang.walking import children

if TYPE_CHECKING:
    from remit_compiler import Compiled


class _StructuredKind(NamedTuple):
    """A kind of value, such as a URL, that should be parsed before it is compared."""

    noun: str
    operators: tuple[str, ...]  # Those that are easy to get round.
    last_words: set[str]  # Of the name of a field that holds one.
    literal: re.Pattern[str]
    trick: str
    better: str


_ANYWHERE = ("starts with", "contains", "ends with")
_NOT_AT_THE_END = _ANYWHERE[:2]  # `ends with ".md"` is a fair test of a path.
_STRUCTURED_KINDS = (
    _StructuredKind(
        "a URL", _ANYWHERE, {"url", "uri", "href", "link", "endpoint", "webhook"},
        re.compile(r"[a-z][a-z0-9+.-]*://[^/\s]"),
        "`https://example.com.evil.test` or another spelling of the host", 'url({}).host under "example.com"',
    ),
    _StructuredKind(
        "a host", _ANYWHERE, {"host", "hostname", "domain"},
        re.compile(r"(?!)"),
        "`evil-example.com` or another spelling of the host", 'host({}) under "example.com"',
    ),
    _StructuredKind(
        "a command", _NOT_AT_THE_END, {"command", "cmd", "cmdline", "commandline"},
        re.compile(r"(?:sudo|git|rm|curl|wget|npm|kubectl|docker) |[a-z]+ --?[a-z]"),
        "a second command after `;`, or quotes within a word", 'any(c runs "git push" for c in shell({}))',
    ),
    _StructuredKind(
        "a path", _NOT_AT_THE_END, {"path", "filepath", "file", "filename", "dir", "directory", "folder", "cwd"},
        re.compile(r"(?:~|\.\.?)?/[\w.]|[A-Za-z]:\\|\.\./"),
        "`..`, `//` or a longer name", 'path({}) under "/folder"',
    ),
)  # fmt: skip
_PROSE = {"body", "content", "text", "message", "subject", "title", "description", "comment", "note", "query", "prompt"}
_ANY_OF = ("in", "starts with", "ends with", "matches", "like", "contains", "under", "strictly under", "runs")

_Scope = Mapping[str, Expr | None]  # A loop's variable with its list, or a parameter with None.


def weak_operands(compiled: Compiled) -> Iterator[Diagnostic]:
    statements = [statement for module in compiled.modules for statement in module.statements]
    lets = {each.name.text: each.value for each in statements if isinstance(each, syntax.Let) and not each.parameters}
    marks = [clause for rule in compiled.plan.rules for clause in rule.clauses if isinstance(clause, Mark)]
    with_values = {mark.name for mark in marks if mark.action == "mark" and mark.value is not None}
    lint = _OperandLint(lets, compiled.catalogue.data, {mark.name for mark in marks} - with_values)
    for statement in statements:
        parameters = statement.parameters if isinstance(statement, syntax.Let) else ()
        yield from lint.faults(statement, dict.fromkeys(parameter.text for parameter in parameters))


class _OperandLint:
    def __init__(self, lets: Mapping[str, Expr], data: Mapping[str, Any], plain_marks: set[str]) -> None:
        self._lets = lets
        self._data = data
        self._plain_marks = plain_marks

    def faults(self, node: syntax.Node, scope: _Scope) -> Iterator[Diagnostic]:
        match node:
            case syntax.Comprehension() | syntax.Remember():
                for loop in node.loops:
                    if self._constant(loop.source, scope) in ([], {}):
                        yield _empty(loop.source, "this loop has no items")
                    scope = {**scope, loop.variable.text: loop.source}
            case syntax.Binary() if node.operator in _ANY_OF:
                yield from self._comparison(node, scope)
            case syntax.FunctionCall(function=syntax.Name(text="marked"), arguments=[syntax.Name(text=name), _]):
                if name in self._plain_marks and name not in scope:
                    message = f"no clause marks `{name}` with a value, so this is never true"
                    yield Diagnostic("W013", node.span, message, f"write `mark {name} with VALUE`, or `marked({name})`")
        for child in children(node):
            yield from self.faults(child, scope)

    def _comparison(self, node: syntax.Binary, scope: _Scope) -> Iterator[Diagnostic]:
        right = self._constant(node.right, scope)
        if right in ([], {}):
            yield _empty(node.right, f"this is {'always' if node.negated else 'never'} true")
        elif node.operator in _ANYWHERE and "" in _items(right):
            message = f"every string {node.operator} the empty one, so this tests nothing"
            yield Diagnostic("W006", node.right.span, message, "fill it in, or remove the test")
        elif kind := self._kind_read_as_text(node, right, scope):
            message = f"`{node.operator}` reads {kind.noun} as mere text, and is fooled by {kind.trick}"
            fix = f"read it as {kind.noun}, as in `{kind.better.format(show(node.left))}`"
            yield Diagnostic("W005", node.span, message, fix)

    def _kind_read_as_text(self, test: syntax.Binary, right: Any, scope: _Scope) -> _StructuredKind | None:
        # A search for patterns, such as for credentials in a command, is a fair use of text.
        literals = [item for item in _items(right) if isinstance(item, str)]
        name = self._argument(test.left, scope) if literals or test.operator != "contains" else None
        if name is None:
            return None
        last = "".join(words_of(name)[-1:])
        named = (kind for kind in _STRUCTURED_KINDS if last in kind.last_words)
        shaped = (kind for kind in _STRUCTURED_KINDS if last not in _PROSE and any(map(kind.literal.match, literals)))
        kind = next(named, None) or next(shaped, None)
        return kind if kind and test.operator in kind.operators else None

    def _argument(self, expr: Expr, scope: _Scope) -> str | None:
        """The name of the argument or parameter whose raw text this is, if it is one's."""
        match self._resolved(expr, scope):
            case syntax.Name(text=name) if name in scope:
                source = scope[name]
                outer = {other: held for other, held in scope.items() if other != name}
                return name if source is None else self._argument(source, outer)
            case syntax.Name(text="args"):
                return "args"
            case (
                syntax.Field(owner=owner, name=syntax.Name(text=name))
                | syntax.Index(owner=owner, key=syntax.String(value=name))
            ):
                return self._argument(owner, scope) and name
            case (
                syntax.Index(owner=inner)
                | syntax.Chain(operator="??", operands=[inner, *_])
                | syntax.FunctionCall(function=syntax.Name(text="lower"), arguments=[inner])
            ):
                return self._argument(inner, scope)
        return None

    def _constant(self, expr: Expr, scope: _Scope) -> Any:
        """The expression's value as far as literals give it, with `None` for the other parts."""
        match self._resolved(expr, scope):
            case syntax.String(value=value):
                return value
            case syntax.List(items=items):
                resolved = (self._resolved(item, scope) for item in items)
                return [item.value if isinstance(item, syntax.String) else None for item in resolved]
            case syntax.Map(entries=[]):
                return {}
            case syntax.Name(text="data") if "data" not in scope:
                return self._data
            case syntax.Field(owner=owner, name=name):
                held = self._constant(owner, scope)
                return held.get(name.text) if isinstance(held, dict) else None
        return None

    def _resolved(self, expr: Expr, scope: _Scope) -> Expr:
        while isinstance(expr, syntax.Name) and expr.text in self._lets and expr.text not in scope:
            expr = self._lets[expr.text]
        return expr


def _items(right: Any) -> list[Any]:
    return right if isinstance(right, list) else [right]


def _empty(expr: Expr, consequence: str) -> Diagnostic:
    what = "the list" if isinstance(expr, syntax.List) else f"`{show(expr)}`"
    return Diagnostic("W006", expr.span, f"{what} is empty, so {consequence}", "fill it in, or remove the test")
