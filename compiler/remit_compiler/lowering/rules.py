"""Checks and lowers rules, waivers and grants, each in every type environment that it can meet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from remit_compiler.catalogue import Catalogue
from remit_compiler.checking.expressions import Checker, Expansion, Ruleset
from remit_compiler.checking.memory import Memory, Slot, SlotType, infer_slot_types
from remit_compiler.checking.scopes import Scope
from remit_compiler.checking.terms import Written
from remit_compiler.lowering.clauses import Clauses
from remit_compiler.lowering.targets import Targets, how_to_list
from remit_compiler.lowering.waivers import check_waived_rule, lower_waiver, unlisted_tools_rule
from remit_compiler.problems import Problems, quoted
from remit_compiler.type_env import TypeEnv, TypeEnvs
from remit_engine.decision import EngineRule
from remit_engine.plan import model as plan
from remit_engine.plan.digest import with_expressions
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic, Span, did_you_mean

_MAX_ROUNDS = 16  # Each carries a type one `remember` further. Past this, a type stays open.
_NAME_ERRORS = ("E205", "E206", "E211", "E214")


class _Unit(NamedTuple):
    """What is checked as a whole: a rule's own clauses, or one waiver."""

    statement: syntax.Rule | syntax.Waiver
    rule: int  # Its position among the plan's rules.
    envs: list[TypeEnv]
    lower: Callable[[Checker], list[plan.Clause]]


class _Outcome(NamedTuple):
    clauses: list[plan.Clause]
    problems: list[Diagnostic]
    memory: Memory


class Rules:
    def __init__(
        self,
        ruleset: Ruleset,
        catalogue: Catalogue,
        targets: Targets,
        locate: Callable[[Span], str],
        problems: Problems,
    ) -> None:
        self._ruleset, self._catalogue, self._locate, self._problems = ruleset, catalogue, locate, problems
        self._definitions = ruleset.definitions
        self.envs = TypeEnvs(catalogue, self._definitions.default_ask)
        self._targets = targets

    def lower_rules(self) -> list[plan.Rule]:
        written = sorted(self._definitions.rules, key=lambda rule: rule.name.text)
        heads = [self._head(rule) for rule in written]
        units = [self._of_rule(rule, position, heads[position]) for position, rule in enumerate(written)]
        if any(waiver.rule.text == EngineRule.TOOL for waiver in self._definitions.waivers):
            heads.append(unlisted_tools_rule(self._catalogue))
        positions = {head.name: position for position, head in enumerate(heads)}
        for waiver in self._definitions.waivers:
            check_waived_rule(waiver, self._definitions, self._problems)
            if (position := positions.get(waiver.rule.text)) is not None:
                units.append(self._of_waiver(waiver, position, heads[position]))
        slot_types: Mapping[Slot, SlotType] = {}
        outcomes = [self._check(unit, slot_types) for unit in units]
        for _ in range(_MAX_ROUNDS):
            before, slot_types = (
                slot_types,
                infer_slot_types(use for outcome in outcomes for use in outcome.memory.uses),
            )
            if slot_types == before:
                break
            outcomes = [
                outcome if outcome.memory.holds_for(slot_types) else self._check(unit, slot_types)
                for unit, outcome in zip(units, outcomes, strict=True)
            ]
        clauses: list[list[plan.Clause]] = [[] for _ in heads]
        for unit, outcome in zip(units, outcomes, strict=True):
            self._problems.add(outcome.problems)
            clauses[unit.rule] += outcome.clauses
        rules = (head._replace(clauses=own) for head, own in zip(heads, clauses, strict=True))
        return sorted(rules, key=lambda rule: rule.name)

    def envs_of(self, statement: syntax.Node) -> list[TypeEnv]:
        """The type environments of the statement's own expressions."""
        match statement:
            case syntax.Rule():
                return self.envs.of_rule(self._head(statement))
            case syntax.Waiver(rule=name) if rule := self._definitions.rules_by_name.get(name.text):
                return self.envs.of_waiver(self._head(rule), self._targets.of_waiver(statement))
            case syntax.Grant() | syntax.DataAddition():
                return [self.envs.of_grant]
        return []

    def _head(self, rule: syntax.Rule) -> plan.Rule:
        return plan.Rule(rule.name.text, *self._targets.of_rule(rule), ())

    def _of_rule(self, rule: syntax.Rule, position: int, head: plan.Rule) -> _Unit:
        envs = self.envs.of_rule(head)
        if head.targets and not envs:
            message = f"the rule `{head.name}` selects nothing"
            self._problems.report("E208", rule.name.span, message, "its exceptions remove all of its targets")
        return _Unit(rule, position, envs, lambda checker: Clauses(rule, checker, self._locate).lower())

    def _of_waiver(self, waiver: syntax.Waiver, position: int, head: plan.Rule) -> _Unit:
        targets = self._targets.of_waiver(waiver)
        envs = self.envs.of_waiver(head, targets) if targets or not waiver.targets else []
        if targets and head.targets and not envs:
            message = f"the rule `{head.name}` selects none of this waiver's targets"
            self._problems.report("E208", waiver.targets[0].span, message, "name one of the rule's, or leave out `on`")
        return _Unit(waiver, position, envs, lambda checker: [lower_waiver(waiver, targets, checker, self._locate)])

    def _check(self, unit: _Unit, slot_types: Mapping[Slot, SlotType]) -> _Outcome:
        envs = unit.envs
        first = envs[0] if envs else self.envs.of_anything
        checker = Checker(self._ruleset, first, slot_types)
        clauses = unit.lower(checker)
        found = [(first, checker.builder.problems)]
        names, fields = set(checker.names_read), sorted(checker.fields.read)
        lets, own_to_hide = list(checker.expansions.values()), checker.fields.to_hide
        varies_by_lets = not checker.reads_tool_itself and not checker.builder.problems
        to_hide = {self.envs.cache_key(first, names, fields): checker.fields.take_hidden()}
        hidden: dict[int, list[str]] = {}
        for env in envs:
            if (cache_key := self.envs.cache_key(env, names, fields)) not in to_hide:
                checker.env, checker.builder.problems, checker.expansions = env, Problems(), {}
                if varies_by_lets and env.names.keys() == first.names.keys() and self._expand_alike(checker, lets):
                    checker.fields.to_hide = own_to_hide  # The rest of the check would go as it first did.
                else:
                    unit.lower(checker)
                found.append((env, checker.builder.problems))
                to_hide[cache_key] = checker.fields.take_hidden()
            for node in to_hide[cache_key]:
                hidden.setdefault(node, []).append(env.tool or "")
        if hidden:
            rewrite = self._ruleset.nodes.hiding(hidden)
            clauses = [_rewritten(clause, rewrite) for clause in clauses]
        problems = [_in_statement(each, unit.statement) for each in (*checker.fields.never_declared(), *_by_env(found))]
        return _Outcome(clauses, problems, checker.memory)

    def _expand_alike(self, checker: Checker, lets: list[Expansion]) -> bool:
        """Whether each of these lets has the same term in the checker's type environment. If so, it absorbs them."""
        again = []
        for before in lets:
            again.append(now := checker.expansion(before.use))
            terms = {(term.node, self.envs.signature(term.type), term.undeclared) for term in (before.term, now.term)}
            if len(terms) > 1 or not now.is_clean:
                return False
        for expansion in again:
            checker.absorb(expansion)
        return True

    def lower_grants(self) -> list[plan.Grant]:
        needed = {name for tool in self._catalogue.tools.values() for name in tool.permissions}
        grants = []
        for grant in self._definitions.grants:
            when = None if grant.condition is None else self._grant_condition(grant.condition)
            for permission in grant.permissions:
                if permission.name not in needed and self._catalogue.complete:
                    self._refuse_permission(permission, needed)
                grants.append(plan.Grant(permission.name, when, self._locate(permission.span)))
        return grants

    def _grant_condition(self, condition: syntax.Expr) -> int:
        checker = Checker(self._ruleset, self.envs.of_grant, {})
        term, nodes = checker.condition(condition), self._ruleset.nodes
        if nodes.traits[term.node].state or nodes.reads(term.node, "score"):
            message = "a grant may not read a mark, a remembered value or a score"
            checker.builder.refuse("E213", term.written, message, "grant the permission, and object in a rule")
        self._problems.add([*checker.fields.never_declared(), *checker.builder.problems])
        return term.node

    def _refuse_permission(self, permission: syntax.Tools, needed: set[str]) -> None:
        name = permission.name
        if name in self._catalogue.tools:
            fix = f"the tool `{name}` needs {quoted(self._catalogue.tools[name].permissions or ['no permission'])}"
        elif "*" in name or name in self._definitions.groups:
            fix = "a grant takes no wildcard or group; name each permission"
        else:
            others = f"the permissions are {quoted(sorted(needed))}" if needed else how_to_list(self._catalogue)
            fix = did_you_mean(name, needed) or others
        self._problems.report("E209", permission.span, f"no tool needs the permission `{name}`", fix)

    def check_unused_lets(self) -> None:
        """Types are checked only where a let is used, but its names must be right even if it never is."""
        used, own = set(self._definitions.used), self._definitions.own
        for let in own.names.values():
            if isinstance(let, syntax.Let) and let.name.text not in self._definitions.used:
                checker = Checker(self._ruleset, self.envs.of_anything, {})
                anything = {name.text: checker.builder.broken(Written(name, name.span)) for name in let.parameters}
                checker.place(let.value, Scope(own, anything, (id(let),)))
                self._problems.add(each for each in checker.builder.problems if each.code in _NAME_ERRORS)
        self._definitions.used = used | {name for name in self._definitions.used if name.startswith("std.")}


def _rewritten(clause: plan.Clause, rewrite: Callable[[int], int]) -> plan.Clause:
    """What `redact` names is masked wherever it is sent, declared or not."""
    changed = with_expressions(clause, rewrite)
    return clause._replace(when=changed.when) if isinstance(clause, plan.Redact) else changed


def _by_env(found: list[tuple[TypeEnv, Problems]]) -> list[Diagnostic]:
    """An error that only some of a rule's tools cause names the first of them."""
    envs_with = Counter((each.span, each.code) for _, problems in found for each in problems)
    return [
        each
        if envs_with[each.span, each.code] == len(found) or f"`{env.tool}`" in each.message or env.label in each.message
        else replace(each, message=f"{each.message}, for {env.label}")
        for env, problems in found
        for each in problems
    ]


def _in_statement(diagnostic: Diagnostic, user: syntax.Rule | syntax.Waiver) -> Diagnostic:
    """An error inside a `let` names the rule or waiver that uses it."""
    span = diagnostic.span
    if span.file == user.span.file and user.span.line <= span.line <= user.span.end_line:
        return diagnostic
    named = f"the rule `{user.name.text}`" if isinstance(user, syntax.Rule) else f"the waiver of `{user.rule.text}`"
    return replace(diagnostic, message=f"{diagnostic.message} (as {named} uses it)")
