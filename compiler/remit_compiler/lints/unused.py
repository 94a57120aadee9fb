"""Warns of names, grants, marks, rules, limits and waivers that have no effect."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from remit_compiler.lints.words import some_of
from remit_engine.functions.time import read_instant
from remit_engine.plan.model import Grant, Limit, Waiver
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.walking import descendants

if TYPE_CHECKING:
    from remit_compiler import Compiled


def unused(compiled: Compiled) -> Iterator[Diagnostic]:
    yield from _grants(compiled)
    yield from _idle_limits(compiled)
    yield from _lapsed_waivers(compiled)
    read = {(node.op, node.value) for node in compiled.plan.nodes if node.op in ("marked", "remembered")}
    # An imported file, or one of definitions alone, may serve other rulesets, which use its other names.
    entry = compiled.modules[0].statements if compiled.plan.rules or compiled.plan.grants else ()
    for statement in entry:
        yield from _names(statement, compiled)
    for statement in (statement for module in compiled.modules for statement in module.statements):
        if isinstance(statement, syntax.Rule):
            yield from _clauses(statement, read)


def _names(statement: syntax.Statement, compiled: Compiled) -> Iterator[Diagnostic]:
    match statement:
        case syntax.ImportStd(name=name) if f"std.{name.text}" not in compiled.used:
            yield Diagnostic("W001", name.span, f"nothing from `std.{name.text}` is used", "remove the import")
        case syntax.Score(name=name) if name.text not in compiled.used:
            fix = f"add a clause that does, as `ask when {name.text} >= …`, or remove it"
            yield Diagnostic("W001", name.span, f"no rule reads the score `{name.text}`", fix)
        case syntax.Origin(name=name, extends=False) if f"origin {name.text}" not in compiled.used:
            yield Diagnostic(
                "W001", name.span, f"`{name.text}` is never used", f"test `… from {name.text}`, or remove it"
            )
        case syntax.Let(name=name) | syntax.Group(name=name) if name.text not in compiled.used:
            yield Diagnostic("W001", name.span, f"`{name.text}` is never used", "use it in a rule, or remove it")
        case syntax.Let(name=name, parameters=parameters) if parameters:
            mentioned = {node.text for node in descendants(statement.value) if isinstance(node, syntax.Name)}
            for parameter in parameters:
                if parameter.text not in mentioned:
                    message = f"`{name.text}` never uses its parameter `{parameter.text}`"
                    yield Diagnostic("W001", parameter.span, message, "use it after the `=`, or remove it")


def _clauses(rule: syntax.Rule, read: set[tuple[str, str]]) -> Iterator[Diagnostic]:
    if not rule.clauses:
        fix = "add one, such as `deny` or `ask`, or remove the rule"
        yield Diagnostic("W011", rule.name.span, f"`{rule.name.text}` has no clause, so it does nothing", fix)
    for clause in rule.clauses:
        match clause:
            case syntax.Mark(unmark=False, name=name) if ("marked", name.text) not in read:
                test = f"marked({name.text}{', …' if clause.value else ''})"
                fix = f"a mark alone changes no verdict; add a clause such as `ask when {test}`, or remove it"
                yield Diagnostic("W003", name.span, f"no rule reads the mark `{name.text}`", fix)
            case syntax.Remember(name=name) if ("remembered", name.text) not in read:
                fix = f"read it as `{name.text}[KEY]`, or remove the clause"
                yield Diagnostic("W003", name.span, f"no rule reads what is remembered in `{name.text}`", fix)


def _idle_limits(compiled: Compiled) -> Iterator[Diagnostic]:
    for rule in compiled.plan.rules:
        if not any(target.kind == "tool_call" for target in rule.targets):
            for clause in rule.clauses:
                if isinstance(clause, Limit) and clause.measure == "calls":
                    message = f"`{rule.name}` selects no tool call, so this limit counts nothing"
                    yield Diagnostic("W011", compiled.span(clause.at), message, "write `events` instead of `calls`")


def _lapsed_waivers(compiled: Compiled) -> Iterator[Diagnostic]:
    for clause in (clause for rule in compiled.plan.rules for clause in rule.clauses):
        if isinstance(clause, Waiver) and (end := read_instant(clause.until)) is not None and end <= time.time_ns():
            message = f"this waiver lapsed at {clause.until}"
            yield Diagnostic("W016", compiled.span(clause.at), message, "remove it, or give it a later `until`")


def _grants(compiled: Compiled) -> Iterator[Diagnostic]:
    plan = compiled.plan
    granted = {grant.permission for grant in plan.grants}
    lacking: defaultdict[str, list[set[str]]] = defaultdict(list)  # What else each tool that needs a permission lacks.
    for tool in plan.tools.values():
        for permission in tool.permissions:
            lacking[permission].append(set(tool.permissions) - granted)

    always: dict[str, Grant] = {}
    for grant in sorted(plan.grants, key=lambda grant: (grant.when is not None, compiled.span(grant.at))):
        span, name = compiled.span(grant.at), grant.permission
        if name in always:
            first = compiled.span(always[name].at)
            message = f"`{name}` is already granted without a condition, at {first.file}:{first.line}"
            fix = "remove one of them" if grant.when is None else "grants add up, so remove that one for this to matter"
            yield Diagnostic("W002", span, message, fix)
        elif lacking[name] and all(lacking[name]):
            others = some_of(sorted(set().union(*lacking[name])))
            message = f"granting `{name}` allows nothing, since each tool that needs it lacks another permission"
            yield Diagnostic("W002", span, message, f"also grant {others}, or remove this")
        if grant.when is None:
            always.setdefault(name, grant)
