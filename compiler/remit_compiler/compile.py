"""The compiler's driver: follows imports, collects names, checks and lowers each rule, and assembles the plan."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from remit_compiler import types
from remit_compiler.baseline.merging import check_team, distinct_names, merge, restrict
from remit_compiler.baseline.schemas import joined_shape
from remit_compiler.baseline.tools import BaselineTargets, team_catalogue
from remit_compiler.catalogue import Catalogue, CatalogueSource, build_catalogue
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
from remit_lang.parsing.parser import parse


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
    return Compilation(entry, text, read, library, folder, team).finish()


class ParseCache:
    """Spares an editor, which compiles at each keystroke, the reading of files that did not change."""

    def __init__(self, files: int = 256, catalogues: int = 16) -> None:
        self.parse = lru_cache(files)(parse)
        self.catalogue = lru_cache(catalogues)(_catalogue_of)


def _catalogue_of(imports: tuple[CatalogueSource, ...]) -> tuple[Catalogue, list[Diagnostic]]:
    found: list[Diagnostic] = []
    return build_catalogue(imports, found), found


class Compilation:
    """A ruleset with its files read and its names collected, whatever errors they hold. `finish` checks its rules."""

    def __init__(
        self,
        entry: str,
        text: str,
        read: Read,
        library: Mapping[str, str],
        folder: str = "",
        team: Plan | None = None,
        parsed: ParseCache | None = None,
    ) -> None:
        operators.load_operators()
        parsed = parsed or ParseCache(0, 0)
        self.problems = problems = Problems()
        self.sources = sources = Sources(entry, text, read, problems, folder, parsed.parse)
        catalogue, found = parsed.catalogue(tuple(sources.catalogues))
        catalogue = replace(catalogue, complete=catalogue.complete and sources.complete)
        problems.add(each for each in found if team is None or each.code != "E114")  # The glob may fit a team's tool.
        self.definitions = definitions = Definitions(sources, library, problems)
        add_to_data(catalogue, definitions.data_additions, problems)
        self._team, self._own_catalogue = team, catalogue
        names: Mapping[str, str] = sources.names
        if team is None:
            targets = Targets(definitions, catalogue, problems)
        else:
            check_team(team)
            restrict(definitions, problems)
            names = distinct_names(sources.names, team)
            catalogue = team_catalogue(team, catalogue, Span(entry, 1, 1, 1, 1))
            targets = BaselineTargets(definitions, catalogue, problems, team, self._own_catalogue)
        self.catalogue, self.targets = catalogue, targets
        nodes = Nodes()
        for _, items in lists_in(catalogue.data):
            nodes.add_apart(items)
        spans: dict[str, Span] = {}
        self._spans = spans

        def locate(span: Span) -> str:
            at = f"{names[span.file]}:{span.line}:{span.column}"
            spans[at] = span
            return at

        data = types.type_of(catalogue.data) if catalogue.data else types.Type(kinds.MAP, fields={})
        constants = nodes.add("constant", catalogue.data), data if catalogue.complete else types.BROKEN
        origins = Origins(definitions, catalogue, targets.of_tools, problems)
        self.ruleset = Ruleset(definitions, nodes, constants, {}, Problems(), cache(targets.members), origins, {})
        self.rules = Rules(self.ruleset, catalogue, targets, locate, problems)

    def finish(self) -> Compiled:
        """Checks the rules and assembles the plan. Raises `CompileError`."""
        sources, definitions, ruleset = self.sources, self.definitions, self.ruleset
        try:
            grants, rules = self.rules.lower_grants(), self.rules.lower_rules()
            self.rules.check_unused_lets()
        except PastLimit as refusal:
            self.problems.add([refusal.diagnostic])
        if self.problems:
            raise CompileError(self.problems, sources.texts)
        ruleset.origins.fill_in_kinds(ruleset.nodes)
        plan = assemble(definitions, self.catalogue, ruleset.nodes.table, grants, rules)
        if self._team is not None:
            plan = merge(self._team, plan, self._own_catalogue)
        used, warnings = frozenset(definitions.used), list(ruleset.warnings)
        return Compiled(plan, sources.modules, self.catalogue, sources.texts, used, self._spans, warnings)
