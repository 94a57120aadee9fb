"""Resolves targets: expands groups, and checks every name against the catalogue."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import assert_never

from remit_compiler.catalogue import Catalogue
from remit_compiler.checking.expressions import GroupMembers
from remit_compiler.definitions import Definitions
from remit_compiler.problems import Problems, quoted
from remit_engine.plan.model import EFFECTS, KINDS, Target
from remit_engine.plan.selection import fits
from remit_lang import syntax
from remit_lang.diagnostics.model import did_you_mean

MAX_GROUP_DEPTH = 64


class Targets:
    def __init__(self, definitions: Definitions, catalogue: Catalogue, problems: Problems) -> None:
        self._definitions, self._catalogue, self._problems = definitions, catalogue, problems
        self._members: dict[str, set[Target]] = {}
        self._selects_any: dict[Target, bool] = {}
        for name, group in definitions.groups.items():
            self._check_group_name(group)
            self._group(name, ())

    def _check_group_name(self, group: syntax.Group) -> None:
        if group.name.text in self._catalogue.tools:
            self._problems.report("E204", group.name.span, f"`{group.name.text}` is already a tool", "rename the group")

    def of_rule(self, rule: syntax.Rule) -> tuple[list[Target], list[Target]]:
        """Its targets and its exceptions."""
        targets = self._all(rule.targets, ())
        kinds = {target.kind for target in targets}
        for exception in rule.exceptions:
            excepted = {target.kind for target in self._all([exception], ())}
            if kinds and excepted and not excepted & kinds:
                is_answer = "context" in kinds and isinstance(exception, syntax.Tools | syntax.Effect)
                fix = "to leave out a tool's answers, write `except result of …`" if is_answer else "remove it"
                message = "this exception removes nothing, since the rule selects no event of its kind"
                self._problems.report("E216", exception.span, message, fix)
        return sorted(targets), sorted(self._all(rule.exceptions, ()))

    def of_waiver(self, waiver: syntax.Waiver) -> list[Target]:
        return sorted(self._all(waiver.targets, ()))

    def members(self, group: str) -> GroupMembers:
        self._definitions.used.add(group)
        targets, tools = self._group(group, ()), self._catalogue.tools
        takes_unlisted = any(target.by == "effect" and target.value != "read" for target in targets)
        globs = sorted(target.value for target in targets if target.by == "glob")
        return GroupMembers(sorted(self.listed(targets)), globs, sorted(tools) if takes_unlisted else None)

    def listed(self, targets: Collection[Target]) -> list[str]:
        """The listed tools whose calls these targets select."""
        tools = self._catalogue.tools.items()
        return [name for name, tool in tools if any(fits(each, "tool_call", name, tool.effects) for each in targets)]

    def of_tools(self, tools: syntax.Tools | syntax.Effect) -> set[Target]:
        return self._one(tools, ())

    def _all(self, written: Iterable[syntax.Target], within: tuple[str, ...]) -> set[Target]:
        return {target for each in written for target in self._one(each, within)}

    def _one(self, target: syntax.Target, within: tuple[str, ...]) -> set[Target]:
        match target:
            case syntax.Kind(name=name):
                return {Target(kind, "kind", "") for kind in KINDS if name in (kind, "any")}
            case syntax.ResultOf(tools=tools):
                return {call._replace(kind="context") for call in self._one(tools, within)}
            case syntax.Effect(name=name) if name.text not in EFFECTS:
                fix = did_you_mean(name.text, EFFECTS) or f"the effects are {quoted(EFFECTS)}"
                self._problems.report("E207", name.span, f"`{name.text}` is not an effect", fix)
                return set()
            case syntax.Effect(name=name):
                return self._broad(Target("tool_call", "effect", name.text), target, f"has the effect `{name.text}`")
            case syntax.Tools():
                return self._tools(target, within)
            case _:
                assert_never(target)

    def _tools(self, tools: syntax.Tools, within: tuple[str, ...]) -> set[Target]:
        name = tools.name
        if not tools.quoted and name in self._definitions.groups:
            self._definitions.used.add(name)
            if name not in within and len(within) < MAX_GROUP_DEPTH:
                return self._group(name, within)
            how = "holds itself" if name in within else f"lies more than {MAX_GROUP_DEPTH} groups deep"
            self._problems.report("E211", tools.span, f"the group `{name}` {how}", "list its tools instead")
            return set()
        return self._named(tools)

    def _named(self, tools: syntax.Tools) -> set[Target]:
        name = tools.name
        if not tools.quoted and "*" in name:
            return self._broad(Target("tool_call", "glob", name), tools, f"fits `{name}`")
        if name in self._catalogue.tools:
            return {Target("tool_call", "name", name)}
        if self._catalogue.complete and not self._definitions.may_define(name):
            self._problems.report("E207", tools.span, f"there is no tool or group `{name}`", self._fix_for(name))
        return set()

    def _fix_for(self, name: str) -> str:
        if name in EFFECTS:
            return f"to select by effect, write `effect {name}`"
        if name in ("all", "every", "everything"):
            return "write `tool_call` for every call, or `any` for every event"
        if "*" in name:
            return "write a glob without quotes"
        if any(tool.startswith(f"{name}.") for tool in self._catalogue.tools):
            return f"for all the tools whose names start so, write `{name}.*`"
        known = [*self._catalogue.tools, *self._definitions.groups, *KINDS]
        return did_you_mean(name, known) or how_to_list(self._catalogue)

    def _group(self, name: str, within: tuple[str, ...]) -> set[Target]:
        if name not in self._members:
            self._members[name] = self._all(self._definitions.groups[name].members, (*within, name))
        return self._members[name]

    def _broad(self, target: Target, written: syntax.Target, test: str) -> set[Target]:
        if target not in self._selects_any:
            tools = self._catalogue.tools.items()
            self._selects_any[target] = any(fits(target, "tool_call", name, tool.effects) for name, tool in tools)
        if self._selects_any[target]:
            return {target}
        if self._catalogue.complete:
            by_prefix = {f"{name.rpartition('.')[0]}.*" for name in self._catalogue.tools if "." in name}
            fix = (target.by == "glob" and did_you_mean(target.value, by_prefix)) or how_to_list(self._catalogue)
            self._problems.report("E208", written.span, f"no listed tool {test}", fix)
        return set()


def how_to_list(catalogue: Catalogue) -> str:
    if catalogue.tools:
        return f"the catalogue lists {quoted(catalogue.tools)}"
    return 'import a catalogue or a tool list, as in `import "tools.yaml"`'
