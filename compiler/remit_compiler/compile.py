"""The compiler's driver: follows imports, collects names, checks and lowers each rule, and assembles the plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from remit_compiler import types
from remit_compiler.baseline.merging import check_team, distinct_names, merge, restrict
from remit_compiler.baseline.schemas import joined_shape
from remit_compiler.baseline.tools import BaselineTargets, team_catalogue
from remit_compiler.catalogue import Catalogue, build_catalogue
from remit_compiler.catalogue.additions import add_to_data, lists_in
from remit_compiler.checking.expressions import Ruleset
from remit_compiler.checking.origins import Origins
from remit_compiler.definitions import Definitions
from remit_compiler.imports import Read, Sources
from remit_compiler.lowering.assembly import assemble
from remit_compiler.lowering.rules import Rules
from remit_compiler.lowering.targets import Targets
from remit_compiler.nodes import Nodes
from remit_compiler.problems import Problems
from remit_engine.functions import kinds
from remit_engine.functions import registry as operators
from remit_engine.plan.model import Plan
from remit_lang import syntax
from remit_lang.collector import collector_paused
from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.diagnostics.render import CompileError
from remit_lang.parsing.limits import PastLimit


class Compiled(NamedTuple):
    plan: Plan
    modules: Sequence[syntax.Module]  # The ruleset's own files, the entry first.
    catalogue: Catalogue
    sources: Mapping[str, str]
    used: frozenset[str]  # The lets, groups and scores that something uses, and `std.NAME`.
    spans: Mapping[str, Span]
    warnings: Sequence[Diagnostic]  # Those that type checking finds. `lints.find_warnings` gives them all.

    def span(self, at: str) -> Span:
        """The place of a clause, or of a permission in a grant, by its `at` in the plan."""
        return self.spans[at]

    def over(self, baseline: Compiled) -> Compiled:
        """This ruleset with a baseline that was compiled against it. `modules` are still only its own."""
        sources, spans = {**baseline.sources, **self.sources}, {**baseline.spans, **self.spans}
        actor, facts = (
            joined_shape(baseline.plan, position) for position in (baseline.plan.actor, baseline.plan.facts)
        )
        catalogue = replace(self.catalogue, actor=actor, facts=facts)
        return self._replace(plan=baseline.plan, catalogue=catalogue, sources=sources, spans=spans)


@collector_paused()
def compile_ruleset(
    entry: str, text: str, read: Read, library: Mapping[str, str], folder: str = "", team: Plan | None = None
) -> Compiled:
    """`text` is that of the file `entry`, and `library` has the standard library's. Raises `CompileError`.

    `folder` is where relative paths start, if that is known. With `team`, the ruleset is a baseline, and the result's
    plan is the team's with the baseline under it; `PlanError` then says that the team's plan cannot take one.
    """
    operators.load_operators()
    problems = Problems()
    sources = Sources(entry, text, read, problems, folder)
    found: list[Diagnostic] = []
    catalogue = build_catalogue(sources.catalogues, found)
    catalogue.complete &= sources.complete
    problems.add(each for each in found if team is None or each.code != "E114")  # The glob may fit a team's tool.
    definitions = Definitions(sources, library, problems)
    add_to_data(catalogue, definitions.data_additions, problems)
    own = catalogue
    names: Mapping[str, str] = sources.names
    if team is None:
        targets = Targets(definitions, catalogue, problems)
    else:
        check_team(team)
        restrict(definitions, problems)
        catalogue, names = team_catalogue(team, own, Span(entry, 1, 1, 1, 1)), distinct_names(names, team)
        targets = BaselineTargets(definitions, catalogue, problems, team, own)
    nodes = Nodes()
    for _, items in lists_in(catalogue.data):
        nodes.add_apart(items)
    spans: dict[str, Span] = {}

    def locate(span: Span) -> str:
        at = f"{names[span.file]}:{span.line}:{span.column}"
        spans[at] = span
        return at

    data = types.type_of(catalogue.data) if catalogue.data else types.Type(kinds.MAP, fields={})
    constants = nodes.add("constant", catalogue.data), data if catalogue.complete else types.BROKEN
    warnings = Problems()
    origins = Origins(definitions, catalogue, targets.of_tools, problems)
    ruleset = Ruleset(definitions, nodes, constants, {}, warnings, cache(targets.members), origins)
    checker = Rules(ruleset, catalogue, targets, locate, problems)
    try:
        grants, rules = checker.lower_grants(), checker.lower_rules()
        checker.check_unused_lets()
    except PastLimit as refusal:
        problems.add([refusal.diagnostic])
    if problems:
        raise CompileError(problems, sources.texts)
    origins.fill_in_kinds(nodes)
    plan = assemble(definitions, catalogue, nodes.table, grants, rules)
    if team is not None:
        plan = merge(team, plan, own)
    return Compiled(plan, sources.modules, catalogue, sources.texts, frozenset(definitions.used), spans, list(warnings))
