"""Name resolution for an editor: which symbol a word stands for, and where else that symbol is written."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property, partial
from itertools import pairwise, takewhile
from operator import is_not
from typing import NamedTuple, TypeAlias

from remit_compiler.checking.expressions import MAX_DEPTH
from remit_compiler.compile import Compilation
from remit_compiler.definitions import BUILT_IN_NAMES, Namespace, is_built_in_function
from remit_lang import syntax
from remit_lang.diagnostics.model import Span
from remit_lang.source import clean
from remit_lang.walking import children

Branch: TypeAlias = tuple[syntax.Node, ...]
"""A statement, and each node from there down to the one that is meant."""


class SymbolKind(StrEnum):
    VALUE = "value"  # A let, a score or a remembered value.
    LOCAL = "local"  # A parameter or a loop variable.
    BUILT_IN = "built-in name"
    FUNCTION = "built-in function"
    LIBRARY = "library"
    MEMBER = "name of the standard library"
    FIELD = "field"
    TOOL = "tool"
    GROUP = "group"
    PERMISSION = "permission"
    EFFECT = "effect"
    MARK = "mark"
    ORIGIN = "origin"
    PART = "part of a result"
    RULE = "rule"
    FILE = "file"


class Symbol(NamedTuple):
    kind: SymbolKind
    name: str  # For a member of a library, `LIBRARY.NAME`.
    declared_at: Span | None = None  # Tells locals of one name apart.


_NAMED_BY = {
    syntax.Let: SymbolKind.VALUE,
    syntax.Score: SymbolKind.VALUE,
    syntax.Remember: SymbolKind.VALUE,
    syntax.ImportStd: SymbolKind.LIBRARY,
    syntax.Group: SymbolKind.GROUP,
    syntax.Rule: SymbolKind.RULE,
    syntax.Mark: SymbolKind.MARK,
    syntax.Effect: SymbolKind.EFFECT,
}


def holds(span: Span, cursor: Span) -> bool:
    """A cursor just after a word is still on it."""
    return (span.line, span.column) <= (cursor.line, cursor.column) <= (span.end_line, span.end_column)


def branch_at(module: syntax.Module, cursor: Span) -> Branch:
    """Down to the innermost node at the cursor. Between two nodes that touch, it is on the second."""
    branch: Branch = ()
    below: list[syntax.Node] = [*module.statements]
    while found := [node for node in below if holds(node.span, cursor)]:
        branch += (max(found, key=lambda node: node.span),)
        below = [*children(branch[-1])]
    return branch


def words_below(branch: Branch, name: str) -> Iterator[Branch]:
    """Each name, or name of a tool or a group, that is spelt so."""
    node = branch[-1]
    if isinstance(node, syntax.Name | syntax.Tools):
        if name == (node.text if isinstance(node, syntax.Name) else node.name):
            yield branch
    else:
        for child in children(node):
            yield from words_below((*branch, child), name)


def loops_around(branch: Branch) -> Iterator[syntax.Loop]:
    """Those whose variables are in scope, the outermost first."""
    for parent, child in pairwise(branch):
        if isinstance(parent, syntax.Comprehension | syntax.Remember):
            if not (isinstance(parent, syntax.Remember) and (child is parent.name or child is parent.condition)):
                yield from takewhile(partial(is_not, child), parent.loops)
        elif isinstance(parent, syntax.Loop) and child is not parent.source:
            yield parent


def locals_at(branch: Branch) -> dict[str, syntax.Name]:
    parameters = branch[0].parameters if isinstance(branch[0], syntax.Let) else ()
    return {name.text: name for name in (*parameters, *(loop.variable for loop in loops_around(branch)))}


class Resolver:
    """It follows the checker's order of look-up. A name that nothing defines still gets the kind of its position."""

    def __init__(self, compilation: Compilation) -> None:
        self.compilation = compilation
        self._definitions = compilation.definitions
        self._words: dict[str, list[Branch]] = {}

    @cached_property
    def _statements(self) -> list[tuple[syntax.Statement, str]]:
        """Each with the text of its lines."""
        found = []
        for module in self.compilation.sources.modules:
            lines = clean(self.compilation.sources.texts[module.file]).split("\n")
            found += [(each, "\n".join(lines[each.span.line - 1 : each.span.end_line])) for each in module.statements]
        return found

    def words(self, name: str) -> list[Branch]:
        """Wherever the ruleset has this word, whatever it stands for."""
        if name not in self._words:
            near = (statement for statement, text in self._statements if name in text)
            self._words[name] = [branch for statement in near for branch in words_below((statement,), name)]
        return self._words[name]

    def occurrences(self, symbol: Symbol) -> list[Branch]:
        return [branch for branch in self.words(symbol.name) if self.symbol(branch) == symbol]

    def is_ambiguous(self, name: str) -> bool:
        """Whether one word may stand for two symbols: a let can use a parameter as a mark, and as a value too."""
        own = self._definitions.own
        meanings = (own.names, BUILT_IN_NAMES, self._definitions.marks, self._definitions.origins)
        arguments = (branch for branch in self.words(name) if self._callee(branch[:-1], own))
        is_passed = any(self._passed_as(branch, own, set()) for branch in arguments)
        return is_passed and sum(name in each for each in meanings) > 1

    def symbol(self, branch: Branch) -> Symbol | None:
        match branch[-2:]:
            case syntax.Grant(), syntax.Tools(name=name):
                return Symbol(SymbolKind.PERMISSION, name)
            case _, syntax.Tools(name=name, quoted=quoted):
                return Symbol(
                    SymbolKind.GROUP if name in self._definitions.groups and not quoted else SymbolKind.TOOL, name
                )
            case syntax.Import() as parent, node:
                return Symbol(SymbolKind.FILE, parent.path.value) if node is parent.path else None
            case syntax.Index(key=key), syntax.String() as node if node is key:
                return Symbol(SymbolKind.FIELD, node.value)
            case syntax.DataAddition(path=steps) | syntax.ResultSource(fields=steps), (
                syntax.Name() | syntax.String() as node
            ) if any(node is step for step in steps):
                return Symbol(SymbolKind.FIELD, syntax.key_of(node))
            case parent, syntax.Name() as node:
                return self._name(branch, parent, node)
        return None

    def _name(self, branch: Branch, parent: syntax.Node, name: syntax.Name) -> Symbol:
        if type(parent) in _NAMED_BY and name is getattr(parent, "name", None):
            return Symbol(_NAMED_BY[type(parent)], name.text)
        match parent:
            case syntax.Waiver() if name is parent.rule:
                return Symbol(SymbolKind.RULE, name.text)
            case syntax.Origin():
                return Symbol(SymbolKind.ORIGIN, name.text)
            case syntax.ResultSource():
                return Symbol(SymbolKind.PART, name.text)
            case syntax.Field() if name is parent.name:
                library = self._library(parent.owner, branch, self._definitions.own)
                return (
                    Symbol(SymbolKind.MEMBER, f"{library}.{name.text}")
                    if library
                    else Symbol(SymbolKind.FIELD, name.text)
                )
            case syntax.FunctionCall() if name is parent.function:
                is_let = self._callee(branch[:-1], self._definitions.own) or not is_built_in_function(name.text)
                return Symbol(SymbolKind.VALUE if is_let else SymbolKind.FUNCTION, name.text)
        if local := locals_at(branch).get(name.text):
            return Symbol(SymbolKind.LOCAL, name.text, local.span)
        if kind := self._passed_as(branch, self._definitions.own, set()):
            return Symbol(kind, name.text)
        if definition := self._definitions.own.names.get(name.text):
            return Symbol(_NAMED_BY[type(definition)], name.text)
        if name.text in BUILT_IN_NAMES:
            return Symbol(SymbolKind.BUILT_IN, name.text)
        is_in = isinstance(parent, syntax.Binary) and parent.operator == "in" and name is parent.right
        return Symbol(
            SymbolKind.GROUP if is_in and name.text in self._definitions.groups else SymbolKind.VALUE, name.text
        )

    def _library(self, owner: syntax.Expr, branch: Branch, namespace: Namespace) -> str | None:
        if not isinstance(owner, syntax.Name) or owner.text in locals_at(branch):
            return None
        is_imported = isinstance(namespace.names.get(owner.text), syntax.ImportStd)
        return owner.text if is_imported and owner.text in self._definitions.library else None

    def _callee(self, branch: Branch, namespace: Namespace) -> tuple[syntax.Let, Namespace] | None:
        """The let that a call names, and the namespace of its value."""
        match branch[-1]:
            case syntax.FunctionCall(function=syntax.Name(text=name)):
                let = namespace.names.get(name)
                if isinstance(let, syntax.Let) and (let.parameters or not is_built_in_function(name)):
                    return let, namespace
            case syntax.FunctionCall(function=syntax.Field() as member):
                if library := self._library(member.owner, branch, namespace):
                    home = self._definitions.open_library(library)
                    if isinstance(let := home.names.get(member.name.text), syntax.Let):
                        return let, home
        return None

    def _passed_as(self, branch: Branch, namespace: Namespace, seen: set[int]) -> SymbolKind | None:
        """Whether a name is that of a mark or an origin: `marked` or `from` gets it, perhaps through some lets."""
        parent, name = branch[-2:]
        if isinstance(parent, syntax.Binary):
            return SymbolKind.ORIGIN if parent.operator == "from" and name is parent.right else None
        if not isinstance(parent, syntax.FunctionCall) or name is parent.function:
            return None
        if (callee := self._callee(branch[:-1], namespace)) is None:
            is_marked = isinstance(parent.function, syntax.Name) and parent.function.text == "marked"
            return SymbolKind.MARK if is_marked and name is parent.arguments[0] else None
        let, home = callee
        for parameter, argument in zip(let.parameters, parent.arguments, strict=False):
            if argument is name and id(parameter) not in seen and len(seen) < MAX_DEPTH:
                seen.add(id(parameter))
                for use in words_below((let, let.value), parameter.text):
                    if locals_at(use)[parameter.text] is parameter and (kind := self._passed_as(use, home, seen)):
                        return kind
        return None
