"""Calls of the engine's functions, attributes and arithmetic, checked against the signatures in its table."""

from __future__ import annotations

import re
from collections.abc import Sequence

from remit_compiler import types
from remit_compiler.checking.terms import Builder, Term, Written
from remit_compiler.problems import listed, quoted
from remit_compiler.types import Type, element_of, fits
from remit_compiler.zones import checked_rules
from remit_engine.functions import kinds
from remit_engine.functions.registry import FUNCTIONS, Function, load_extras
from remit_engine.functions.shell.effects.results import COMMAND_LISTS, FILE_LISTS
from remit_engine.functions.sql import KINDS as STATEMENT_KINDS
from remit_engine.functions.sql.dialects import DIALECTS
from remit_engine.functions.text.patterns import Pattern
from remit_engine.functions.zones import WEEKDAYS
from remit_engine.unknown import Unknown
from remit_lang.diagnostics.model import did_you_mean

_LIST_OF = kinds.list_of("")
_PHRASES = kinds.list_of(kinds.STRING)
_NAMES = types.list_of(Type(kinds.SQL_NAME))
_DIALECT_NAMES = {"mariadb": "mysql", "mssql": "tsql", "sqlserver": "tsql", "pg": "postgres"}
_LOCAL_TIME = Type(
    kinds.MAP,
    fields={
        "hour": Type(kinds.NUMBER, enum=tuple(range(24))),
        "minute": Type(kinds.NUMBER, enum=tuple(range(60))),
        "weekday": Type(kinds.STRING, enum=WEEKDAYS),
        "date": types.STRING,
    },
    closed=True,
)
_STATEMENT = Type(
    kinds.MAP,
    fields={
        "kind": Type(kinds.STRING, enum=STATEMENT_KINDS),
        "tables": _NAMES,
        "columns": _NAMES,
        "limit": types.maybe(types.NUMBER),
        "has_where": types.BOOL,
    },
    closed=True,
)


def call(builder: Builder, written: Written, name: str, arguments: Sequence[Term]) -> Term:
    if any(argument.is_broken for argument in arguments):
        return builder.broken(written)
    overloads = [function for function in FUNCTIONS[name].values() if len(function.takes) == len(arguments)]
    if not overloads:
        counts = sorted({len(takes) for takes in FUNCTIONS[name]})
        return wrong_count(builder, written, name, counts, len(arguments))
    if name == "local":
        arguments = [arguments[0], _zone(builder, arguments[1])]
    given = [argument.type for argument in arguments]
    fitting = [function for function in overloads if all(map(fits, given, function.takes))]
    if not fitting:
        return _mismatch(builder, written, name, overloads, arguments)
    if name == "effects" and (rows := builder.constant(table := arguments[2])) is not None:
        # As one node, a long table counts for little in the size of each expression that uses it.
        arguments = [*arguments[:2], builder.make(table.written, table.type, "constant", value=rows), *arguments[3:]]
    term = builder.make(written, types.join(_result(each, given) for each in fitting), name, *arguments)
    if name == "effects":
        return _effects(builder, term, arguments[2])
    if name == "local":
        return term._replace(type=_LOCAL_TIME)
    if name == "sql":
        return _sql(builder, term, arguments[1])
    if name == "option":
        _check_option_names(builder, arguments[1])
    if name == "find":
        check_searchable(builder, arguments[1])
    reads_literal = name in kinds.READERS.values() and all(builder.constant(each) is not None for each in arguments)
    if reads_literal and isinstance(value := builder.nodes.constant(term.node), Unknown):
        return builder.refuse("E306", written, f"`{written}` is never known: {min(value.causes).why}")
    return term


def _effects(builder: Builder, term: Term, table: Term) -> Term:
    """The result has a field for each kind in the table, so a misspelt kind does not compile."""
    named = element_of(table.type).fields or {}
    if not named or any(kind in FILE_LISTS or not fits(each, _PHRASES) for kind, each in named.items()):
        message = f"`effects` needs a list of kinds, each with its phrases, and no kind may be {quoted(FILE_LISTS)}"
        return builder.refuse("E301", table.written, message, 'write it as `[{"pushes": ["git push"]}]`')
    commands, files = types.list_of(Type(kinds.COMMAND)), types.list_of(Type(kinds.PATH))
    fields = dict.fromkeys((*named, *COMMAND_LISTS), commands) | dict.fromkeys(FILE_LISTS, files)
    return term._replace(type=Type(kinds.MAP, fields=fields, closed=True))


def _check_option_names(builder: Builder, names: Term) -> None:
    for name, place in builder.unchecked(names, "option"):
        if type(name) is str and not re.fullmatch(r"--?[^-=\s][^=\s]*", name):
            bare = re.sub(r"[=\s].*", "", name.lstrip("- "), flags=re.DOTALL) or "name"
            fix = f'write it with its dashes and no value, as `"{"-" * min(len(bare), 2)}{bare}"`'
            builder.refuse("E306", place, f"`{place}` is not the name of an option", fix)


def _zone(builder: Builder, name: Term) -> Term:
    """The zone, with its rules, which the plan then holds."""
    if type(text := builder.constant(name)) is not str:
        message = f"a time zone is a literal, so that the plan can hold its rules, but {name.in_words}"
        return builder.refuse("E330", name.written, message, 'write it as `"Europe/Berlin"`, with a test for each zone')
    if (rules := checked_rules(builder, text, name.written)) is None:
        return builder.broken(name.written)
    held = builder.make(name.written, types.MAP, "constant", value=rules)
    return builder.make(name.written, Type(kinds.ZONE), "time zone", name, held)


def _sql(builder: Builder, term: Term, dialect: Term) -> Term:
    name = builder.constant(dialect)
    if type(name) is not str or name not in DIALECTS:
        near = _DIALECT_NAMES.get(name.lower(), name.lower()) if type(name) is str else ""
        message = f"there is no dialect `{name}`" if near else f"a dialect is a literal, but {dialect.in_words}"
        fix = did_you_mean(near, DIALECTS) or f"write one of {quoted(DIALECTS)}"
        return builder.refuse("E331", dialect.written, message, fix)
    if advice := load_extras(["sql"]):
        return builder.refuse("E331", term.written, *advice.split("; "))
    return term._replace(type=types.list_of(_STATEMENT))


def wrong_count(builder: Builder, written: Written, name: str, counts: Sequence[int], given: int) -> Term:
    takes = f"{listed(map(str, counts), 'or')} argument{'s' * (counts[-1] != 1)}"
    return builder.refuse("E214", written, f"`{name}` takes {takes}, not {given}")


def check_searchable(builder: Builder, patterns: Term) -> None:
    for pattern, place in builder.unchecked(patterns, "find"):
        if isinstance(pattern, Pattern) and isinstance(flaw := pattern.searchable(), Unknown):
            builder.refuse_pattern(place, flaw)


def attributes_of(kind: str) -> list[str]:
    return [name[1:] for name, overloads in FUNCTIONS.items() if name[0] == "." and (kind,) in overloads]


def attribute_types(kind: str) -> dict[str, tuple[Type, str]]:
    """The type of each, and its line of documentation."""
    functions = {name: FUNCTIONS[f".{name}"][kind,] for name in attributes_of(kind)}
    return {name: (_result(function, ()), function.doc) for name, function in functions.items()}


def signatures(name: str) -> list[tuple[str, str]]:
    """Each form of a function, with its line of documentation."""
    return [(f"{name}({', '.join(each.takes)}): {each.gives}", each.doc) for each in FUNCTIONS[name].values()]


def _result(function: Function, given: Sequence[Type]) -> Type:
    if function.gives == kinds.LIST:
        return types.list_of(types.join(map(element_of, given)))
    if function.gives.startswith(_LIST_OF):
        return types.list_of(Type(function.gives.removeprefix(_LIST_OF)))
    return Type(function.gives)


def _mismatch(
    builder: Builder, written: Written, name: str, overloads: Sequence[Function], arguments: Sequence[Term]
) -> Term:
    for position, argument in enumerate(arguments):
        wanted = {function.takes[position] for function in overloads}
        if not any(fits(argument.type, kind) for kind in wanted):
            message = f"`{name}` needs {types.either(wanted)} here, but {argument.in_words}"
            return builder.refuse("E301", argument.written, message, _suggestion(argument, wanted))
    first, last = arguments[0], arguments[-1]
    partners = {function.takes[-1] for function in overloads if fits(first.type, function.takes[0])}
    message = f"{first.in_words}, so `{name}` needs {types.either(partners)} here, but {last.in_words}"
    return builder.refuse("E301", last.written, message, _suggestion(last, partners))


def _suggestion(argument: Term, wanted: set[str]) -> str | None:
    if argument.kind == kinds.STRING and kinds.NUMBER in wanted:
        return f"read it first, as `number({argument})`" + f" or `time({argument})`" * (kinds.TIME in wanted)
    if argument.kind == kinds.STRING and kinds.TIME in wanted:
        return f"read it first, as `time({argument})`"
    if argument.kind == kinds.NUMBER and kinds.DURATION in wanted:
        return "a duration has a unit, as in `30s`, `5m`, `24h` or `7d`"
    if argument.kind == kinds.NUMBER and kinds.TIME in wanted:
        return 'write a time as `"2027-01-02T10:00:00Z"`'
    if argument.kind == kinds.LIST and kinds.list_of(kinds.BOOL) in wanted:
        return f"test each item, as in `x == … for x in {argument}`"
    if argument.kind in (kinds.NUMBER, *kinds.READERS) and kinds.STRING in wanted:
        return f"for its text, write `text({argument})`"
    if argument.kind == kinds.LIST and kinds.STRING in wanted:
        return f"take each item, as in `[… for x in {argument}]`, or all of its text, as `text({argument})`"
    return None
