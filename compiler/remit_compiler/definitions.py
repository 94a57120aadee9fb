"""The symbol tables. Statements may come in any order, so all names are collected before any is checked.

Lets, scores, remembered values and imported libraries share the names that expressions use. Groups, marks and rules
each have their own.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import TypeAlias, TypeVar, assert_never

from remit_compiler.imports import Sources
from remit_compiler.problems import Problems, quoted
from remit_engine import numbers
from remit_engine.events.model import EVENT_KEYS
from remit_engine.functions.registry import FUNCTIONS
from remit_engine.plan import model as plan
from remit_lang import syntax
from remit_lang.diagnostics.model import Span, did_you_mean

BUILT_IN_NAMES = (*EVENT_KEYS, "tool", "content", "data")

_SPECIAL_FORMS = ("has", "marked")  # They are written as calls, but the engine has no such functions.

# A `let` may take the name of any other function, so that adding a function breaks no ruleset.
_RESERVED_FUNCTIONS = frozenset({
    "all", "any", "email", "find", "has", "host", "len", "lower", "marked", "number", "path", "phrase", "phrases",
    "replace", "shell", "sum", "text", "time", "url",
})  # fmt: skip

Definition: TypeAlias = syntax.Let | syntax.Score | syntax.Remember | syntax.ImportStd
_Named = TypeVar("_Named", bound=Definition | syntax.Group | syntax.Rule | syntax.Origin)


def library_file(name: str) -> str:
    """What spans call a file of the standard library."""
    return f"std/{name}.remit"


def built_in_functions() -> list[str]:
    return list(filter(is_built_in_function, (*_SPECIAL_FORMS, *FUNCTIONS)))


def is_built_in_function(name: str) -> bool:
    return name in _SPECIAL_FORMS or (name in FUNCTIONS and name.isidentifier())


@dataclass(eq=False)
class Namespace:
    """The names of the ruleset itself, or of one file of the standard library."""

    library: str | None = None
    names: dict[str, Definition] = field(default_factory=dict)

    def public(self) -> list[str]:
        """The lets of a library that a ruleset may use."""
        return [name for name, each in self.names.items() if isinstance(each, syntax.Let) and not name.startswith("_")]


class Definitions:
    def __init__(self, sources: Sources, library: Mapping[str, str], problems: Problems) -> None:
        self.own = Namespace()
        self.groups: dict[str, syntax.Group] = {}
        self.origins: dict[str, syntax.Origin] = {}
        self.origin_additions: list[syntax.Origin] = []
        self.data_additions: list[syntax.DataAddition] = []
        self.marks: set[str] = set()
        self._first_writes: dict[tuple[type, str], syntax.Mark | syntax.Remember] = {}
        self.scores: dict[str, plan.Score] = {}
        self.rules: list[syntax.Rule] = []
        self.rules_by_name: dict[str, syntax.Rule] = {}
        self.waivers: list[syntax.Waiver] = []
        self.grants: list[syntax.Grant] = []
        self.default_ask = False
        self.used: set[str] = set()
        self.library = library
        self._sources = sources
        self._meant: set[str] = set()  # The libraries that misspelt imports are near.
        self._problems = problems
        self._libraries: dict[str, Namespace] = {}
        for module in sources.modules:
            for statement in module.statements:
                self._add(statement)

    def may_define(self, name: str) -> bool:
        """Whether a mistake that is already reported may be all that keeps the name from being defined."""
        return name in self._meant or self._sources.may_define(name)

    def open_library(self, name: str) -> Namespace:
        if name not in self._libraries:
            module, errors = self._sources.parse(self.library[name], library_file(name))
            self._problems.add(errors)
            members = [each for each in module.statements if isinstance(each, syntax.Let | syntax.ImportStd)]
            self._libraries[name] = Namespace(name, {each.name.text: each for each in members})
        return self._libraries[name]

    def _add(self, statement: syntax.Statement) -> None:
        match statement:
            case syntax.Import():
                pass
            case syntax.ImportStd(name=name):
                if name.text not in self.library:
                    fix = did_you_mean(name.text, self.library) or f"it has {quoted(self.library)}"
                    self._meant.update(get_close_matches(name.text, self.library, n=1))
                    self._problems.report("E203", name.span, f"the standard library has no `{name.text}`", fix)
                self._define_value(statement)
            case syntax.Let(parameters=parameters):
                self._define_value(statement)
                for position, parameter in enumerate(parameters):
                    if parameter in parameters[:position]:
                        self._twice(parameter, parameters[parameters.index(parameter)].span)
            case syntax.Score():
                self._define_value(statement)
                self.scores.setdefault(statement.name.text, self._score(statement))
            case syntax.Group():
                self._define(self.groups, statement)
            case syntax.Grant():
                self.grants.append(statement)
            case syntax.DefaultAsk():
                self.default_ask = True
            case syntax.Rule():
                self._add_rule(statement)
            case syntax.Origin(extends=True):
                self.origin_additions.append(statement)
            case syntax.Origin():
                self._define(self.origins, statement)
            case syntax.DataAddition():
                self.data_additions.append(statement)
            case syntax.Waiver():
                self.waivers.append(statement)
            case _:
                assert_never(statement)

    def _add_rule(self, rule: syntax.Rule) -> None:
        self._define(self.rules_by_name, rule)
        self.rules.append(rule)
        for clause in rule.clauses:
            if isinstance(clause, syntax.Mark) and not clause.unmark:
                self.marks.add(clause.name.text)
                self._check_lifetime(clause)
            elif isinstance(clause, syntax.Remember):
                self._define_value(clause)
                self._check_lifetime(clause)

    def _check_lifetime(self, write: syntax.Mark | syntax.Remember) -> None:
        first = self._first_writes.setdefault((type(write), write.name.text), write)
        if (first.lifetime is None) != (write.lifetime is None):
            here, there = ("a time", "the run") if write.lifetime else ("the run", "a time")
            message = (
                f"`{write.name.text}` is kept for {here} here, but for {there} at {first.span.file}:{first.span.line}"
            )
            self._problems.report("E320", write.span, message, "give each a `for DURATION`, or none; or use two names")

    def _define_value(self, definition: Definition) -> None:
        name = definition.name
        is_function = isinstance(definition, syntax.Let) and definition.parameters
        if name.text in BUILT_IN_NAMES or (is_function and name.text in _RESERVED_FUNCTIONS):
            self._problems.report("E204", name.span, f"`{name.text}` is already built in", "choose another name")
            return
        may_repeat = isinstance(definition, syntax.Remember | syntax.ImportStd)
        if not (may_repeat and type(self.own.names.get(name.text)) is type(definition)):
            self._define(self.own.names, definition)

    def _define(self, table: dict[str, _Named], definition: _Named) -> None:
        first = table.setdefault(definition.name.text, definition)
        if first is not definition:
            self._twice(definition.name, first.name.span)

    def _twice(self, name: syntax.Name, first: Span) -> None:
        message = f"`{name.text}` is already defined at {first.file}:{first.line}"
        self._problems.report("E204", name.span, message, "rename one of them")

    def _score(self, score: syntax.Score) -> plan.Score:
        if score.bounds is not None:
            lowest, highest = score.bounds
            if lowest.value >= highest.value:
                self._problems.report("E215", lowest.span, "a range must go from low to high", "write it as `0..1`")
            return plan.Score(score.question.value, None, [numbers.spell(bound.value) for bound in score.bounds])
        levels: dict[str, syntax.String] = {}
        for level in score.levels or ():
            if levels.setdefault(level.value, level) is not level:
                self._problems.report("E215", level.span, "this level is listed twice", "list each once, lowest first")
        return plan.Score(score.question.value, list(levels), None)
