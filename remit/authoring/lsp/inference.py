"""Asks the checker for the type of one expression, for each tool that can reach it, and finds its schema."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from remit.authoring.lsp.symbols import Branch, Resolver, Symbol, SymbolKind, loops_around
from remit_compiler import types
from remit_compiler.checking.expressions import Checker
from remit_compiler.checking.functions import attribute_types
from remit_compiler.checking.scopes import Scope
from remit_compiler.checking.terms import Written
from remit_compiler.documents import Located
from remit_compiler.type_env import EVERY_FIELD, TypeEnv
from remit_compiler.types import Type
from remit_engine import kinds
from remit_lang import syntax
from remit_lang.parsing.limits import PastLimit

_MAX_CALLERS = 20  # In a chain of lets. Past that, a parameter has no type.
_ROLES = {"args": "arguments", "result": "result"}


class Declaration(NamedTuple):
    """A value's schema in a catalogue; or with no `root`, a constant of `data`."""

    part: Located
    root: Located | None = None  # Where `$ref` starts.

    def below(self, key: str | None) -> Declaration | None:
        """That of a field, or with `None`, of an item."""
        if self.root is None:
            return Declaration(self.part / key) if key is not None and key in _keys(self.part) else None
        for schema in self._alternatives():
            if key is not None and "properties" in schema.value and key in _keys(schema / "properties"):
                return self._replace(part=schema / "properties" / key)
            for keyword in ("items", "additionalProperties") if key is None else ():
                if keyword in schema.value:
                    return self._replace(part=schema / keyword)
        return None

    @property
    def description(self) -> str:
        texts = (schema.value.get("description") for schema in self._alternatives())
        return next((text for text in texts if type(text) is str), "")

    def _alternatives(self) -> Iterator[Located]:
        """The schema, and those that it refers to or combines."""
        waiting, seen = [self.part], set()
        while self.root is not None and waiting:
            if type((schema := waiting.pop(0)).value) is not dict or id(schema.value) in seen:
                continue
            seen.add(id(schema.value))
            yield schema
            for keyword in ("allOf", "anyOf", "oneOf"):
                waiting += (schema / keyword).items() if type(schema.value.get(keyword)) is list else []
            if type(reference := schema.value.get("$ref")) is str and reference.startswith("#"):
                target = self.root
                for step in reference.split("/")[1:]:
                    step = step.replace("~1", "/").replace("~0", "~")
                    target = target / step if step in _keys(target) else target.with_value(None)
                waiting.append(target)


def _keys(part: Located) -> Mapping[str, object]:
    return part.value if type(part.value) is dict else {}


class Inferred(NamedTuple):
    """What an expression is for one tool."""

    type: Type
    declaration: Declaration | None = None
    doc: str = ""  # Of a field that is built in.
    sections: Mapping[str, Located] = {}  # Of `data` itself, whose keys may come from several files.

    def fields(self) -> dict[str, Inferred]:
        found = {name: Inferred(type_, None, doc) for name, (type_, doc) in attribute_types(self.type.kind).items()}
        for name, type_ in (self.type.fields or {}).items() if self.type.kind == kinds.MAP else ():
            below = self.declaration and self.declaration.below(name)
            found[name] = Inferred(type_, Declaration(self.sections[name]) if name in self.sections else below)
        return found

    def item(self) -> Inferred:
        """A list's item, at any depth. Any other value is itself."""
        if self.type.kind != kinds.LIST:
            return self
        return Inferred(types.element_of(self.type), self.declaration and self.declaration.below(None)).item()


class Inference:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._compilation = resolver, resolver.compilation

    def of(self, branch: Branch, expr: syntax.Expr) -> list[Inferred]:
        """The expression, if it stood at the end of the branch. Tools for which it has no type are left out."""
        found: list[Inferred] = []
        calls, names, seen = self._calls_to(branch), None, set()
        with suppress(PastLimit):
            for env in self.envs(branch[0]):
                if names is not None and self._key(env, names) in seen:
                    continue
                checker = Checker(self._compilation.ruleset, env, {})
                term = checker.place(expr, self._scope(checker, calls))
                seen.add(self._key(env, names := checker.names_read))
                if not types.fits_anything(term.type) and term.undeclared is None:
                    found.append(self._in_data(expr) or Inferred(term.type, self._declaration(checker, term.node)))
        return found

    def _key(self, env: TypeEnv, names: set[str]) -> object:
        return self._compilation.rules.envs.cache_key(env, names, [EVERY_FIELD])

    def owners(self, branch: Branch) -> list[Inferred]:
        """What the field at the end of the branch is read from."""
        match parent := branch[-2]:
            case syntax.Field() | syntax.Index():
                return self.of(branch, parent.owner)
            case syntax.DataAddition():
                owner: syntax.Expr = syntax.Name(parent.span, "data")
                for key in _steps_before(parent.path, branch[-1]):
                    owner = syntax.Field(parent.span, owner, syntax.Name(parent.span, key))
                return self.of(branch[:1], owner)
            case syntax.ResultSource():
                tools = (self._compilation.catalogue.tools[name] for name in self.tools(parent.tools))
                found = [Inferred(tool.result.type, _schema(tool.declared["result"])) for tool in tools if tool.result]
                for key in _steps_before(parent.fields, branch[-1]):
                    found = [field for each in found if (field := each.item().fields().get(key))]
                return [each.item() for each in found]
        return []

    def tools(self, target: syntax.Tools | syntax.Effect) -> list[str]:
        return self._compilation.targets.listed(self._compilation.targets.of_tools(target))

    def envs(self, statement: syntax.Node) -> list[TypeEnv]:
        """A let has those of the rules that use it. One that nothing uses yet may read any call."""
        found: dict[int, TypeEnv] = {}
        users, seen = [statement], {id(statement)}
        for user in users:
            if isinstance(user, syntax.Let):
                uses = (branch[0] for branch in self._uses(user))
                users += (new := {id(each): each for each in uses if id(each) not in seen}).values()
                seen.update(new)
            else:
                found.update((id(env), env) for env in self._compilation.rules.envs_of(user))
        return list(found.values()) or self._compilation.rules.envs.of_any_call()

    def _uses(self, let: syntax.Let) -> list[Branch]:
        uses = self._resolver.occurrences(Symbol(SymbolKind.VALUE, let.name.text))
        return [use for use in uses if not (isinstance(use[0], syntax.Let) and use[0].name == let.name)]

    def _calls_to(self, branch: Branch) -> list[Branch]:
        """A parameter has the type of an argument. So this gives a chain of calls, which ends with the branch."""
        chain = [branch]
        while isinstance(let := chain[0][0], syntax.Let) and let.parameters and len(chain) < _MAX_CALLERS:
            calls = [use[:-1] for use in self._uses(let) if len(_arguments(use)) == len(let.parameters)]
            if not calls:
                break
            chain.insert(0, min(calls, key=lambda call: isinstance(call[0], syntax.Let)))
        return chain

    def _scope(self, checker: Checker, chain: list[Branch]) -> Scope:
        own, call = self._compilation.definitions.own, None
        scope = Scope(own)
        for branch in chain:
            if isinstance(let := branch[0], syntax.Let):
                if isinstance(call, syntax.FunctionCall):
                    scope = scope.inside(let, own, call.arguments, call.span)._replace(expanding=())
                else:
                    untyped = {name.text: checker.builder.broken(Written(name, name.span)) for name in let.parameters}
                    scope = Scope(own, untyped)
            for loop in loops_around(branch):
                scope = checker.enter_loop(loop.variable.text, checker.place(loop.source, scope), scope)
            call = branch[-1]
        return scope

    def _declaration(self, checker: Checker, node: int) -> Declaration | None:
        """It follows the plan's nodes, in which every let is already expanded."""
        catalogue, (op, value, operands) = self._compilation.catalogue, checker.builder.nodes.table[node]
        if op == "name":
            tool = catalogue.tools.get(checker.env.tool or "")
            part = tool.declared.get(_ROLES[value]) if tool and value in _ROLES else catalogue.declared.get((value,))
            return None if part is None else _schema(part)
        if op == "variable" and node in checker.builder.loop_sources:
            operands = [checker.builder.loop_sources[node].node]
        elif op not in ("field", "index", "??"):
            return None
        owner = self._declaration(checker, operands[0])
        return owner if owner is None or op == "??" else owner.below(value if op == "field" else None)

    def _in_data(self, expr: syntax.Expr) -> Inferred | None:
        """The checker folds constants, so these are followed in the syntax."""
        match expr:
            case syntax.Name(text="data"):
                declared = self._compilation.catalogue.declared
                sections = {key[1]: part for key, part in declared.items() if key[0] == "data"}
                return Inferred(self._compilation.ruleset.data[1], sections=sections)
            case syntax.Field(name=syntax.Name(text=key)) | syntax.Index(key=syntax.String(value=key)):
                owner = self._in_data(expr.owner)
                return owner and owner.fields().get(key)
        return None


def _schema(part: Located) -> Declaration:
    return Declaration(part, part)


def _arguments(use: Branch) -> tuple[syntax.Expr, ...]:
    call = use[-2]
    return call.arguments if isinstance(call, syntax.FunctionCall) and call.function is use[-1] else ()


def _steps_before(steps: Sequence[syntax.Name | syntax.String], last: syntax.Node) -> list[str]:
    return [syntax.key_of(step) for step in steps if step.span < last.span]
