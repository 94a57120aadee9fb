"""The team's tools as a baseline sees them, and what the baseline's targets select among them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from remit_compiler.baseline.schemas import joined_shape, shape_of, shapes_for
from remit_compiler.catalogue import Catalogue, ListedTool
from remit_compiler.definitions import Definitions
from remit_compiler.lowering.targets import Targets
from remit_compiler.problems import Problems
from remit_engine.plan.model import EFFECTS, Plan, Target, Tool
from remit_engine.plan.selection import glob_fits
from remit_lang import syntax
from remit_lang.diagnostics.model import Span

Effects = Mapping[str, Sequence[str]]  # By the name of a tool.


def team_catalogue(team: Plan, own: Catalogue, span: Span) -> Catalogue:
    """The baseline's own catalogue, with the team's tools in place of its own, and their effects added to."""
    shapes = shapes_for(team.schemas)
    shape = cache(lambda position, role: shape_of([team.schemas[position]], role, shapes=shapes))

    def listed(name: str, tool: Tool) -> ListedTool:
        effects = {*tool.effects, *effects_given(own, name, tool)}
        return ListedTool(
            effects=tuple(effect for effect in EFFECTS if effect in effects),
            permissions=(),
            description="",
            arguments=shape(tool.arguments, "map"),
            result=None if tool.result is None else shape(tool.result, "result"),
            span=span,
            prefix=tool.prefix,
        )

    return replace(
        own,
        tools={name: listed(name, tool) for name, tool in team.tools.items()},
        actor=own.actor or joined_shape(team, team.actor),
        facts=own.facts or joined_shape(team, team.facts),
    )


def effects_given(own: Catalogue, name: str, tool: Tool) -> set[str]:
    """Those that the baseline's catalogue gives to one of the team's tools, with or without its prefix."""
    found: set[str] = set()
    for each in {name, name.removeprefix(tool.prefix)}:
        if each in own.tools and own.tools[each].states_effects:
            found.update(own.tools[each].effects)
        else:
            found.update(*(effects for glob, effects in own.effect_globs if glob_fits(glob, each)))
    return found


def pinned(targets: Iterable[Target], believed: Effects, merged: Effects) -> list[Target]:
    """For exceptions and waivers, which an added effect must not widen: `effect …` becomes the tools' names."""
    found: set[Target] = set()
    for target in targets:
        names = [name for name in merged if target.value in believed[name]] if target.by == "effect" else []
        if target.by == "effect" and len(names) != sum(target.value in effects for effects in merged.values()):
            # No tool has the empty name. It keeps a waiver from having no targets, which would mean all.
            found.update(Target(target.kind, "name", name) for name in names or [""])
        else:
            found.add(target)
    return sorted(found)


class BaselineTargets(Targets):
    """A target may select none of the team's tools, and also fits a name after any prefix that the team imports under.

    A name is kept as a glob without a `*`, so that it selects a tool which the team has left unlisted.
    """

    def __init__(
        self, definitions: Definitions, catalogue: Catalogue, problems: Problems, team: Plan, own: Catalogue
    ) -> None:
        self._prefixes = {"", *(tool.prefix for tool in team.tools.values())}
        self._believed = {
            name: [*effects_given(own, name, tool)] or tool.effects for name, tool in team.tools.items()
        }  # fmt: skip
        self._merged = {name: tool.effects for name, tool in catalogue.tools.items()}
        super().__init__(definitions, catalogue, problems)

    def of_rule(self, rule: syntax.Rule) -> tuple[list[Target], list[Target]]:
        """A tool that the team calls `read` and the baseline `destructive` is not excused by `except effect read`."""
        targets, exceptions = super().of_rule(rule)
        return targets, pinned(exceptions, self._believed, self._merged)

    def _check_group_name(self, group: syntax.Group) -> None:
        """The team's tools may have any names."""

    def _named(self, tools: syntax.Tools) -> set[Target]:
        by = "name" if tools.quoted and "*" in tools.name else "glob"
        names = (prefix + tools.name for prefix in self._prefixes)
        return {Target("tool_call", by, name) for name in names if by == "glob" or name in self._merged}

    def _broad(self, target: Target, written: syntax.Target, test: str) -> set[Target]:
        return {target}
