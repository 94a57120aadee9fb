"""Suggests a fix for a name or a function that does not exist. Most are habits from another language."""

from __future__ import annotations

from remit_compiler import types
from remit_compiler.checking.scopes import Scope
from remit_compiler.checking.terms import Term
from remit_compiler.definitions import BUILT_IN_NAMES, Definitions, built_in_functions
from remit_compiler.problems import listed
from remit_compiler.type_env import TypeEnv
from remit_engine.functions import kinds
from remit_lang import syntax
from remit_lang.diagnostics.model import did_you_mean

NULLS = ("null", "None", "nil", "undefined")


def _by_word(table: dict[str, str]) -> dict[str, str]:
    return {word: fix for words, fix in table.items() for word in words.split()}


_FOR_NAMES = _by_word({
    "arguments params parameters input request": "a call's arguments are `args`",
    "response output": "a tool's answer is `result`, in a rule `on result of …`",
    "user principal subject": "who acts is `actor`",
    "purpose message prompt": "the event's text is `content`; for a call, that includes its purpose",
    "meta": "no rule can read `meta`; have the host send it in `facts`",
    "scores": 'declare one, as `score risk in ["low", "high"] "question"`, and read it by its name',
    "effect": "select by effect in the rule's targets, as `on effect write`",
    "time timestamp": "the event's time is `now`",
    "run session": "the run's name is `run_id`",
    "reported_cost_usd": "it is read as `cost`",
    "std": "after `import std.NAME`, write `NAME.thing`",
    " ".join(NULLS): "ask whether a field is there with `has(…)`",
})  # fmt: skip
_FOR_FUNCTIONS = _by_word({
    "startswith hasprefix": "write `x starts with y`",
    "endswith hassuffix": "write `x ends with y`",
    "contains includes search": "write `x contains y` for a string, or `y in x` for a list",
    "match matches fullmatch regex test": "write `x matches /…/`, or `x contains /…/`",
    "glob like": 'write `x like "…"`',
    "size count length": "write `len(x)`",
    "exists defined isset isnull": "write `has(x)`",
    "get": "write `x[key] ?? default`",
    "int float decimal tonumber": "write `number(x)`",
    "str string tostring": "write `text(x)`",
    "tolower tolowercase lowercase upper touppercase": "write `lower(x)`",
    "some": "write `any(… for x in list)`",
    "every": "write `all(… for x in list)`",
    "map filter": "write `[… for x in list if …]`",
    "date datetime timestamp": "write `time(x)`",
})  # fmt: skip
_AS_CONDITION = {
    kinds.LIST: "`len({}) > 0`", kinds.MAP: "`len({}) > 0`", kinds.STRING: '`{} != ""`', kinds.NUMBER: "`{} > 0`",
}  # fmt: skip


def for_name(name: str, scope: Scope, definitions: Definitions, env: TypeEnv) -> str:
    if name in definitions.library:
        return f"add `import std.{name}`"
    if name in definitions.marks:
        return f"a mark is read as `marked({name})`, or `marked({name}, VALUE)`"
    if name in definitions.groups:
        return "a group stands among the targets of a rule, or in `tool in GROUP`"
    for owner in ("args", "result", "actor", "facts"):
        if owner in env.names and name in (env.names[owner].fields or ()):
            return f"did you mean `{owner}.{name}`?"
    if name in _FOR_NAMES:
        return _FOR_NAMES[name]
    if name in built_in_functions():
        return f"it is a function: `{name}(…)`"
    near = did_you_mean(name, [*scope.locals, *scope.namespace.names, *BUILT_IN_NAMES, "true", "false"])
    return near or f'write a string in quotes, as `"{name}"`, or define the name with `let {name} = …`'


def for_function(name: str, scope: Scope) -> str:
    if name in BUILT_IN_NAMES:
        return f"write `{name}` without brackets"
    lets = [key for key, each in scope.namespace.names.items() if isinstance(each, syntax.Let) and each.parameters]
    known = sorted([*built_in_functions(), *lets])
    return _by_habit(name) or did_you_mean(name, known) or f"there are {listed(map('`{}`'.format, known), most=30)}"


def for_method(name: str) -> str:
    other = f"write `{name}(…)` around the value" if name in built_in_functions() else "use a function or an operator"
    return f"there are no methods; {_by_habit(name) or other}"


def _by_habit(name: str) -> str | None:
    return _FOR_FUNCTIONS.get(name.replace("_", "").lower())


def for_condition(term: Term) -> str:
    """The fix for a condition that is not a truth value."""
    if types.fits(term.type, kinds.list_of(kinds.BOOL)):
        return "put `any(…)` or `all(…)` around it"
    if term.type.optional:
        return f"to ask whether it is there, write `has({term})`"
    if isinstance(term.written.expr, syntax.String | syntax.Number):
        return f"to compare with several values, write `x in […, {term}]`"
    example = _AS_CONDITION.get(term.kind)
    return "compare it with something" + (f", as in {example.format(term)}" if example else "")


def hyphenated(expr: syntax.Binary) -> tuple[syntax.Expr, str] | None:
    """For `headers.x-api-key`, which parses as two subtractions: `headers`, and the key."""
    left, right = expr.left, expr.right
    if expr.operator != "-" or not isinstance(right, syntax.Name) or right.span.column != left.span.end_column + 1:
        return None
    if isinstance(left, syntax.Field):
        return left.owner, f"{left.name.text}-{right.text}"
    start = hyphenated(left) if isinstance(left, syntax.Binary) else None
    return start and (start[0], f"{start[1]}-{right.text}")
