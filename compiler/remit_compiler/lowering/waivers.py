"""Checks and lowers `waive`. In the plan, a waiver is one more clause of the rule that it names."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from remit_compiler.catalogue import Catalogue
from remit_compiler.checking.comparisons import read_like
from remit_compiler.checking.expressions import Checker
from remit_compiler.checking.terms import Term
from remit_compiler.definitions import Definitions
from remit_compiler.lowering.clauses import TEXT_WIDTH
from remit_compiler.problems import Problems
from remit_compiler.types import BOOL, Type
from remit_engine.decision import EngineRule
from remit_engine.functions import kinds
from remit_engine.functions.time import Time
from remit_engine.plan import model as plan
from remit_engine.plan.describe import shorten
from remit_lang import syntax
from remit_lang.diagnostics.model import Span, did_you_mean
from remit_lang.formatting.printer import show

_TIME = Type(kinds.TIME)


def unlisted_tools_rule(catalogue: Catalogue) -> plan.Rule:
    """Holds the waivers of `remit.tool`, which is the `ask` of `default ask`."""
    listed = [plan.Target("tool_call", "name", name) for name in sorted(catalogue.tools)]
    return plan.Rule(EngineRule.TOOL.value, [plan.Target("tool_call", "kind", "")], listed, ())


def check_waived_rule(waiver: syntax.Waiver, definitions: Definitions, problems: Problems) -> None:
    name, span = waiver.rule.text, waiver.rule.span
    if name == EngineRule.TOOL:
        if not definitions.default_ask:
            message = "a tool that is not listed is denied, so there is no `ask` to waive"
            problems.report("E218", span, message, "add `default ask`")
        return
    if (rule := definitions.rules_by_name.get(name)) is None:
        if not definitions.may_define(name):
            fix = did_you_mean(name, definitions.rules_by_name) or "only a rule of this ruleset can be waived"
            problems.report("E217", span, f"there is no rule `{name}`", fix)
        return
    if not any(map(_is_waivable, rule.clauses)) and not definitions.may_define(name):
        fix = "a waiver lifts only a plain `ask` or an `else ask`; for anything else, change the rule"
        problems.report("E218", span, f"`{name}` has no `ask` that can be waived", fix)


def _is_waivable(clause: syntax.Clause) -> bool:
    if isinstance(clause, syntax.Objection):
        return clause.action == "ask" and clause.approvers is None
    return isinstance(clause, syntax.Limit) and clause.otherwise == "ask"


def lower_waiver(
    waiver: syntax.Waiver, targets: Sequence[plan.Target], checker: Checker, locate: Callable[[Span], str]
) -> plan.Waiver:
    builder, when, until = checker.builder, checker.condition(waiver.condition), None
    text = f"waive {waiver.rule.text} when {show(waiver.condition)}"
    if waiver.until is not None:
        end = _end(waiver.until, checker)
        now = builder.make(end.written, _TIME, "name", value="now")
        when = builder.make(when.written, BOOL, "and", builder.make(end.written, BOOL, "<", now, end), when)
        text, until = f"{text} until {show(waiver.until)}", str(builder.constant(end))
    text, at = shorten(text, TEXT_WIDTH), locate(waiver.span)
    return plan.Waiver(plan.Action.WAIVE, when.node, targets, until, waiver.because.value, text, at)


def _end(until: syntax.Expr, checker: Checker) -> Term:
    builder = checker.builder
    before = builder.refusals
    end = read_like(builder, checker.value(until), _TIME)
    if builder.refusals == before and not end.is_broken and type(builder.constant(end)) is not Time:
        message, fix = f"`until` needs a fixed time, but `{end}` is not one", 'write it as `until "2027-03-01"`'
        return builder.refuse("E306", end.written, message, fix)
    return end
