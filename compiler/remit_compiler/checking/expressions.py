"""Walks an expression: resolves names, expands lets, and dispatches each form to its type rule."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, assert_never

from remit_compiler import types
from remit_compiler.checking import suggestions
from remit_compiler.checking.comparisons import compare
from remit_compiler.checking.fields import Fields, first_present
from remit_compiler.checking.functions import call, wrong_count
from remit_compiler.checking.memory import Memory, Slot, SlotType
from remit_compiler.checking.origins import Origins
from remit_compiler.checking.scopes import Argument, Scope
from remit_compiler.checking.terms import Builder, Term, Written
from remit_compiler.checking.tuples import item_types, make_tuple
from remit_compiler.definitions import BUILT_IN_NAMES, Definitions, Namespace, is_built_in_function
from remit_compiler.nodes import Nodes
from remit_compiler.problems import Problems, quoted
from remit_compiler.type_env import TOOL_NAMES, TypeEnv
from remit_compiler.types import BOOL, NUMBER, Type, fits
from remit_engine import numbers
from remit_engine.eval.expressions import PLACES
from remit_engine.functions import kinds
from remit_engine.functions.text.patterns import compile_pattern
from remit_engine.unknown import Unknown
from remit_lang import syntax
from remit_lang.diagnostics.model import Span, did_you_mean
from remit_lang.parsing.limits import PastLimit

MAX_PARTS = 50_000
"""Of one expression with its lets expanded. A constant counts as one part for each 256 characters."""

MAX_DEPTH = 100

_ONLY_ON = {
    **dict.fromkeys(("args", "tool"), "only a call has it, or its answer under `result of`; narrow the rule's targets"),
    **dict.fromkeys(("result", "source", "failed"), "only a `context` event has it; use `on result of …`"),
}


class GroupMembers(NamedTuple):
    """What `tool in GROUP` tests."""

    names: list[str]
    globs: list[str]
    all_but: list[str] | None  # If the group takes in every tool that is not listed: the listed tools.


class Ruleset(NamedTuple):
    """The state that all of a compilation's checkers share."""

    definitions: Definitions
    nodes: Nodes
    data: tuple[int, Type]
    constants: dict[int, Term]  # Of the lets that read nothing, by identity. A long list is then checked once.
    warnings: Problems
    group_members: Callable[[str], GroupMembers]
    origins: Origins
    expansions: dict[Hashable, Expansion]  # Those that reported nothing. So many rules share one check of a let.


class LetUse(NamedTuple):
    """A let without parameters, with all that its check depends on besides the type environment."""

    let: syntax.Let
    inside: Scope
    guarded: frozenset[int]
    loop_depth: int


class Expansion(NamedTuple):
    use: LetUse
    term: Term
    checker: Checker  # It checked nothing else, so it holds what the let reads and reports.

    @property
    def is_clean(self) -> bool:
        return not (self.checker.builder.refusals or self.checker.builder.problems)


class Checker:
    """Checks the expressions of one rule or grant. Its `env` and `builder.problems` change for each tool."""

    def __init__(self, ruleset: Ruleset, env: TypeEnv, slot_types: Mapping[Slot, SlotType]) -> None:
        self.env = env
        self.builder = Builder(ruleset.nodes, Problems(), ruleset.warnings)
        self.fields = Fields(self.builder)
        self.memory = Memory(self.builder, slot_types)
        self.names_read: set[str] = set()
        self.reads_tool_itself = False  # Whether it read `args` or `result` other than through `expansions`.
        self.expansions: dict[int, Expansion] = {}  # Those that it used in this type environment, by identity.
        self._ruleset, self._definitions = ruleset, ruleset.definitions
        self._top = Scope(self._definitions.own)
        self._arguments_read: set[int] = set()
        self._whole: Span | None = None
        self._parts = self._depth = 0

    def value(self, expr: syntax.Expr) -> Term:
        return self.fields.require(self.place(expr))

    def place(self, expr: syntax.Expr, scope: Scope | None = None) -> Term:
        """A whole expression, which may be absent."""
        self._whole, self._parts = expr.span, 0
        return self._place(expr, scope or self._top)

    def value_for_each(self, expr: syntax.Expr, loops: Sequence[syntax.Loop], convert: Callable[[Term], Term]) -> Term:
        """A whole expression, converted. If it has loops, the list of its values."""
        self._whole, self._parts = expr.span, 0

        def element_in(scope: Scope) -> Term:
            return convert(self._value(expr, scope))

        return self._loop(element_in, loops, self._top, Written(expr, expr.span)) if loops else element_in(self._top)

    def condition(self, expr: syntax.Expr) -> Term:
        return self._truth(self.place(expr))

    @contextmanager
    def assuming(self, condition: Term | None, truth: bool = True) -> Iterator[None]:
        before = self.fields.guarded
        if condition is not None:
            self.fields.guarded |= self.builder.nodes.guarded_if(condition.node, truth)
        yield
        self.fields.guarded = before

    def enter_loop(self, variable: str, source: Term, scope: Scope) -> Scope:
        """The scope of the loop's body. Whoever leaves the loop lowers `builder.loop_depth` again."""
        builder = self.builder
        item = builder.make(
            source.written, types.element_of(source.type), "variable", value=[builder.loop_depth, variable]
        )
        builder.loop_depth += 1
        builder.loop_sources[item.node] = source
        return scope._replace(locals={**scope.locals, variable: item._replace(undeclared=source.undeclared)})

    def mark_name(self, name: syntax.Name, written: Written) -> None:
        marks = self._definitions.marks
        if name.text not in marks and not self._definitions.may_define(name.text):
            if isinstance(self._definitions.own.names.get(name.text), syntax.Remember):
                fix = f"it is a remembered value; write `has({name.text}[KEY])`"
            else:
                fix = did_you_mean(name.text, marks) or f"add `mark {name.text}` to the rule that should set it"
            self.builder.refuse("E210", written, f"no clause marks `{name.text}`", fix)

    def _value(self, expr: syntax.Expr, scope: Scope) -> Term:
        return self.fields.require(self._place(expr, scope))

    def _truth(self, term: Term) -> Term:
        if fits(term.type, kinds.BOOL):
            return self.fields.require(term)
        fix = suggestions.for_condition(term)
        return self.builder.refuse("E307", term.written, f"a condition is true or false, but {term.in_words}", fix)

    def _place(self, expr: syntax.Expr, scope: Scope) -> Term:
        self._parts += 1
        self._depth += 1
        self._check_size(self._parts, self._depth)
        term = self._lower(expr, scope, scope.written(expr))
        self._check_size(*self.builder.nodes.sizes[term.node])
        self._depth -= 1
        return self.fields.guard(term)

    def _check_size(self, parts: int, depth: int) -> None:
        if parts > MAX_PARTS or depth > MAX_DEPTH:
            size = (
                f"has more than {MAX_PARTS:,} parts" if parts > MAX_PARTS else f"is more than {MAX_DEPTH} levels deep"
            )
            assert self._whole is not None
            message = f"with its lets written out, this expression {size}"
            raise PastLimit("E212", self._whole, message, "each use of a `let` counts in full; use a list and a loop")

    def _lower(self, expr: syntax.Expr, scope: Scope, written: Written) -> Term:
        builder = self.builder
        match expr:
            case syntax.Name():
                return self._name(expr, scope, written)
            case syntax.Field():
                return self._field(expr, scope, written)
            case syntax.String() | syntax.Boolean():
                return builder.make(written, types.type_of(expr.value), "constant", value=expr.value)
            case syntax.Number():
                return builder.make(written, NUMBER, "number", value=numbers.spell(expr.value))
            case syntax.Duration():
                return builder.make(written, Type(kinds.DURATION), "duration", value=expr.seconds)
            case syntax.Pattern():
                source = "(?i)" * expr.ignore_case + expr.source
                if isinstance(flaw := compile_pattern(source), Unknown):
                    return builder.refuse_pattern(written, flaw)
                return builder.make(written, Type(kinds.PATTERN), "pattern", value=source)
            case syntax.List():
                return self._list(expr, scope, written)
            case syntax.Map():
                return self._map(expr, scope, written)
            case syntax.Tuple():
                return make_tuple(builder, written, [self._value(item, scope) for item in expr.items])
            case syntax.Binary(operator="from"):
                return self._from(expr, scope, written)
            case syntax.Comprehension():
                return self._loop(partial(self._value, expr.element), expr.loops, scope, written)
            case syntax.Index():
                return self._index(expr, scope, written)
            case syntax.FunctionCall():
                return self._call(expr, scope, written)
            case syntax.Unary(operator="not"):
                return builder.make(written, BOOL, "not", self._truth(self._place(expr.operand, scope)))
            case syntax.Unary():
                return call(builder, written, "-", [self._value(expr.operand, scope)])
            case syntax.Chain(operator="??"):
                return first_present(builder, written, [self._place(operand, scope) for operand in expr.operands])
            case syntax.Chain():
                return self._connective(expr, scope, written)
            case syntax.Binary():
                return self._binary(expr, scope, written)
            case _:
                assert_never(expr)

    def _binary(self, expr: syntax.Binary, scope: Scope, written: Written) -> Term:
        builder, name = self.builder, expr.right
        if isinstance(name, syntax.Name) and self._is_undefined(name.text, scope):
            if expr.operator == "in" and name.text in self._definitions.groups and not scope.namespace.library:
                term = self._in_group(self._value(expr.left, scope), name.text, written)
                return builder.make(written, BOOL, "not", term) if expr.negated else term
            if name.text in suggestions.NULLS and expr.operator in ("==", "!="):
                test = f"{'not ' * (expr.operator == '==')}has({scope.written(expr.left)})"
                return builder.refuse("E205", scope.written(name), f"there is no `{name.text}`", f"write `{test}`")
            if key := suggestions.hyphenated(expr):
                fix = f'for a key with a hyphen, write `{scope.written(key[0])}["{key[1]}"]`'
                return builder.refuse("E205", scope.written(name), f"there is no name `{name.text}` to subtract", fix)
        left, right = self._value(expr.left, scope), self._value(expr.right, scope)
        if expr.operator == "+" and {left.kind, right.kind} == {kinds.LIST, kinds.PATTERN}:
            left, right = (self._as_list(side) for side in (left, right))  # As in `secrets.credential + pii.card`.
        if expr.operator in ("+", "-", "*"):
            return call(builder, written, expr.operator, [left, right])
        term = compare(builder, written, expr.operator, left, right)
        return builder.make(written, BOOL, "not", term) if expr.negated else term

    def _as_list(self, term: Term) -> Term:
        if term.kind == kinds.LIST:
            return term
        return self.builder.make(term.written, types.list_of(term.type), "list", term)

    def _in_group(self, tool: Term, group: str, written: Written) -> Term:
        """True for the same tools that the group selects as a target."""
        builder, members = self.builder, self._ruleset.group_members(group)
        if not fits(tool.type, kinds.STRING):
            message = f"a group holds the names of tools, but {tool.in_words}"
            return builder.refuse("E301", tool.written, message, f"write `tool in {group}`")

        def test(operator: str, texts: list[str]) -> Term:
            constant = builder.make(written, types.type_of(texts), "constant", value=texts)
            return builder.make(written, BOOL, operator, tool, constant)

        tests = [test("in", members.names)]
        if members.globs:
            tests.append(test("like", members.globs))
        if members.all_but is not None:
            tests.append(builder.make(written, BOOL, "not", test("in", members.all_but)))
        return builder.make(written, BOOL, "or", *tests) if len(tests) > 1 else tests[0]

    def _from(self, expr: syntax.Binary, scope: Scope, written: Written) -> Term:
        value, origin = self._value(expr.left, scope), self._passed_name(expr.right, scope)
        term = self._ruleset.origins.test(self.builder, written, value, origin)
        return self.builder.make(written, BOOL, "not", term) if expr.negated else term

    def _passed_name(self, name: syntax.Expr, scope: Scope) -> Written:
        """The name of a mark or an origin, which a `let` may have been given as an argument."""
        while isinstance(name, syntax.Name) and isinstance(argument := scope.locals.get(name.text), Argument):
            name, scope = argument.expr, argument.scope
            self._arguments_read.add(id(name))
        return scope.written(name)

    def _is_undefined(self, name: str, scope: Scope) -> bool:
        is_known = name in scope.locals or name in scope.namespace.names or name in BUILT_IN_NAMES
        return not is_known and not self._definitions.may_define(name)

    def _name(self, name: syntax.Name, scope: Scope, written: Written) -> Term:
        builder, text = self.builder, name.text
        match scope.locals.get(text) or scope.definition(name):
            case Argument(expr, outer, checked):
                self._arguments_read.add(id(expr))
                if (key := (self.fields.guarded, builder.loop_depth)) not in checked:
                    checked[key] = self._place(expr, outer)
                return checked[key]
            case Term() as variable:
                return variable._replace(written=written)
            case syntax.Let() as let:
                return self._expand(let, scope.namespace, (), scope, written)
            case syntax.Score(levels=levels):
                self._definitions.used.add(text)
                enum = tuple(level.value for level in levels or ())
                return builder.make(
                    written, Type(kinds.STRING, enum=enum, ordered=True) if enum else NUMBER, "score", value=text
                )
            case syntax.Remember():
                return builder.refuse("E205", written, f"`{text}` holds a value for each key", f"read `{text}[KEY]`")
            case syntax.ImportStd():
                return builder.refuse(
                    "E205", written, f"`{text}` is a library", f"read one of its names, as `{text}.NAME`"
                )
        if text == "data":
            return Term(*self._ruleset.data, written)
        if text in BUILT_IN_NAMES:
            return self._built_in(text, written)
        if self._definitions.may_define(text):
            return builder.broken(written)
        fix = suggestions.for_name(text, scope, self._definitions, self.env)
        return builder.refuse("E205", written, f"there is no name `{text}`", fix)

    def _built_in(self, name: str, written: Written) -> Term:
        self.names_read.add(name)
        self.reads_tool_itself |= name in TOOL_NAMES
        if name in self.env.names:
            return self.builder.make(written, self.env.names[name], "name", value=name)
        fix = _ONLY_ON[name] if "kind" in self.env.names else "it may read only `actor`, `facts`, `data` and `now`"
        return self.builder.refuse("E213", written, f"there is no `{name}` for {self.env.label}", fix)

    def _field(self, expr: syntax.Field, scope: Scope, written: Written) -> Term:
        if isinstance(scope.definition(expr.owner), syntax.ImportStd):
            return self._from_library(expr, (), scope, written)
        owner = self._place(expr.owner, scope)
        return self.fields.field(written, owner, expr.name.text, scope.written(expr.name).span, self.env)

    def _index(self, expr: syntax.Index, scope: Scope, written: Written) -> Term:
        key = self._value(expr.key, scope)
        if isinstance(remembered := scope.definition(expr.owner), syntax.Remember):
            name = remembered.name.text
            key = self.memory.identity(Slot("key", name), key, writes=False)
            return self.builder.make(written, self.memory.recalled(name), "remembered", key, value=name)
        return self.fields.index(written, self._place(expr.owner, scope), key, self.env)

    def _list(self, expr: syntax.List, scope: Scope, written: Written) -> Term:
        strings = [item.value for item in expr.items if isinstance(item, syntax.String)]
        if len(strings) == len(expr.items):
            return self.builder.make(written, types.type_of(strings), "constant", value=strings)
        items = [self._value(item, scope) for item in expr.items]
        if any(item.is_broken for item in items):
            return self.builder.broken(written)
        return self.builder.make(written, types.list_of(types.join(item.type for item in items)), "list", *items)

    def _map(self, expr: syntax.Map, scope: Scope, written: Written) -> Term:
        entries: dict[str, Term] = {}
        for key, value in expr.entries:
            if key.value in entries:
                self.builder.refuse("E204", scope.written(key), "this key is already in the map", "keep one of them")
            entries[key.value] = self._value(value, scope)
        keys = sorted(entries)
        type_ = Type(kinds.MAP, fields={key: entries[key].type for key in keys} or None)
        return self.builder.make(written, type_, "map", *(entries[key] for key in keys), value=keys)

    def _connective(self, expr: syntax.Chain, scope: Scope, written: Written) -> Term:
        """Each operand matters only where those before it did not settle the answer, so those guard it."""
        before, operands = self.fields.guarded, []
        for operand in expr.operands:
            operands.append(self._truth(self._place(operand, scope)))
            self.fields.guarded |= self.builder.nodes.guarded_if(operands[-1].node, expr.operator == "and")
        self.fields.guarded = before
        return self.builder.make(written, BOOL, expr.operator, *operands)

    def _loop(
        self, element_in: Callable[[Scope], Term], loops: Sequence[syntax.Loop], scope: Scope, written: Written
    ) -> Term:
        """A further loop gives a list for each item of this one, and those lists are joined."""
        builder, (loop, *inner) = self.builder, loops
        source, variable = self._value(loop.source, scope), [builder.loop_depth, loop.variable.text]
        if not (fits(source.type, kinds.LIST) or source.kind == kinds.MAP):
            source = builder.refuse("E301", source.written, f"`for` needs a list or a map, but {source.in_words}")
        scope = self.enter_loop(loop.variable.text, source, scope)
        condition = self._truth(self._place(loop.condition, scope)) if loop.condition else None
        with self.assuming(condition):
            element = self._loop(element_in, inner, scope, written) if inner else element_in(scope)
        builder.loop_depth -= 1
        if element.is_broken:
            return builder.broken(written)
        parts = (source, element) if condition is None else (source, element, condition)
        term = builder.make(written, types.list_of(element.type), "for", *parts, value=variable)
        return builder.make(written, element.type, "flat list", term) if inner else term

    def _call(self, expr: syntax.FunctionCall, scope: Scope, written: Written) -> Term:
        builder, function, arguments = self.builder, expr.function, expr.arguments
        if isinstance(function, syntax.Field) and isinstance(scope.definition(function.owner), syntax.ImportStd):
            return self._from_library(function, arguments, scope, written)
        if not isinstance(function, syntax.Name):
            if isinstance(function, syntax.Field) and self._place(function.owner, scope).is_broken:
                return builder.broken(written)
            called = scope.written(function)
            fix = suggestions.for_method(function.name.text) if isinstance(function, syntax.Field) else None
            return builder.refuse("E206", called, f"`{called}` is not a function", fix)
        name, let = function.text, scope.namespace.names.get(function.text)
        if isinstance(let, syntax.Let) and (let.parameters or not is_built_in_function(name)):
            return self._expand(let, scope.namespace, arguments, scope, written)
        if name == "has":
            return self._has(arguments, scope, written)
        if name == "marked":
            return self._marked(arguments, scope, written)
        if is_built_in_function(name):
            values = [self._value(argument, scope) for argument in arguments]
            if whole := next((value for value in values if item_types(value.type)), None):
                fix = "a tuple is only for `==`, `in`, a mark or a key; a list goes in square brackets"
                return builder.refuse("E301", whole.written, f"`{name}` takes no tuple, but {whole.in_words}", fix)
            return call(builder, written, name, values)
        if self._definitions.may_define(name):
            return builder.broken(written)
        fix = suggestions.for_function(name, scope)
        return builder.refuse("E206", scope.written(function), f"there is no function `{name}`", fix)

    def _has(self, arguments: tuple[syntax.Expr, ...], scope: Scope, written: Written) -> Term:
        if len(arguments) != 1:
            return wrong_count(self.builder, written, "has", [1], len(arguments))
        place = self._place(arguments[0], scope)
        if self.builder.nodes.table[place.node].op == "score":
            fix = "test its value; a clause that wants a missing score asks, and names it in `needs`"
            return self.builder.refuse("E311", place.written, "`has` cannot ask whether a score is there", fix)
        is_field = isinstance(place.written.expr, syntax.Field | syntax.Index)
        if self.builder.nodes.table[place.node].op not in PLACES and not is_field:
            message = f"`has` asks whether a field is there, but `{place}` is not a field"
            meant = arguments[0].value if isinstance(arguments[0], syntax.String) else "name"
            return self.builder.refuse("E311", place.written, message, f"give it the field, as `has(args.{meant})`")
        return self.builder.make(written, BOOL, "has", place)

    def _marked(self, arguments: tuple[syntax.Expr, ...], scope: Scope, written: Written) -> Term:
        if len(arguments) not in (1, 2):
            return wrong_count(self.builder, written, "marked", [1, 2], len(arguments))
        passed = self._passed_name(arguments[0], scope)
        name = passed.expr
        if not isinstance(name, syntax.Name):
            meant = name.value if isinstance(name, syntax.String) else "untrusted"
            fix = f"write the mark's name without quotes, as `marked({meant})`"
            return self.builder.refuse("E210", passed, "this is not the name of a mark", fix)
        self.mark_name(name, passed)
        slot = Slot("mark", name.text)
        values = [self.memory.identity(slot, self._value(value, scope), writes=False) for value in arguments[1:]]
        return self.builder.make(written, BOOL, "marked", *values, value=name.text)

    def _from_library(
        self, member: syntax.Field, arguments: tuple[syntax.Expr, ...], scope: Scope, written: Written
    ) -> Term:
        assert isinstance(member.owner, syntax.Name)
        library, name = member.owner.text, member.name.text
        if library not in self._definitions.library:
            return self.builder.broken(written)
        if scope.call is None:
            self._definitions.used.add(f"std.{library}")
        home = self._definitions.open_library(library)
        let = home.names.get(name)
        if isinstance(let, syntax.Let) and not name.startswith("_"):
            return self._expand(let, home, arguments, scope, written)
        fix = did_you_mean(name, home.public()) or f"it has {quoted(home.public())}"
        return self.builder.refuse("E205", scope.written(member.name), f"`std.{library}` has no `{name}`", fix)

    def _expand(
        self, let: syntax.Let, home: Namespace, arguments: tuple[syntax.Expr, ...], scope: Scope, written: Written
    ) -> Term:
        builder, name = self.builder, let.name.text
        if home.library is None:
            self._definitions.used.add(name)
        if len(arguments) != len(let.parameters):
            return wrong_count(builder, written, name, [len(let.parameters)], len(arguments))
        if id(let) in scope.expanding:
            return builder.refuse("E211", written, f"`{name}` is defined by way of itself", "a `let` cannot recurse")
        term = self._ruleset.constants.get(id(let))
        if term is None:
            inside = scope.inside(let, home, arguments, written.span)
            if arguments:
                term = self._place(let.value, inside)
            else:
                use = LetUse(let, inside, self.fields.guarded, builder.loop_depth)
                term = self.absorb(self.expansion(use, self._parts))
        for argument in arguments:
            if id(argument) not in self._arguments_read:  # The `let` has no use for it, but a typo is still one.
                self._place(argument, scope)
        return term._replace(written=written)

    def expansion(self, use: LetUse, parts: int = 0) -> Expansion:
        """The let's value, checked in this type environment. The expression that uses it has `parts` so far."""
        ruleset, slot_types = self._ruleset, self.memory.slot_types
        key = id(use.let), id(self.env), use.guarded, use.loop_depth
        known = ruleset.expansions.get(key)
        if known and known.checker.memory.holds_for(slot_types):
            return known
        inner = Checker(ruleset, self.env, slot_types)
        inner.fields.guarded, inner.builder.loop_depth = use.guarded, use.loop_depth
        inner._whole, inner._parts, inner._depth = self._whole, parts, self._depth
        term = inner._place(use.let.value, use.inside)
        self._parts = inner._parts
        if (expansion := Expansion(use, term, inner)).is_clean:
            ruleset.expansions[key] = expansion
            if ruleset.nodes.is_constant(term.node) and not ruleset.nodes.reads(term.node, "for"):
                ruleset.constants[id(use.let)] = term
        return expansion

    def absorb(self, expansion: Expansion) -> Term:
        """Counts what the let reads and reports as this checker's own."""
        if id(expansion) not in self.expansions:
            self.expansions[id(expansion)], inner = expansion, expansion.checker
            self.names_read |= inner.names_read
            self.fields.absorb(inner.fields)
            self.memory.absorb(inner.memory)
            self.builder.refusals += inner.builder.refusals
            self.builder.problems.add(inner.builder.problems)
        return expansion.term
