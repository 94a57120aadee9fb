"""The type environments that a rule must type-check in: one for each kind of event and each tool that it selects."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple

from remit_compiler.catalogue import Catalogue, ListedTool
from remit_compiler.definitions import BUILT_IN_NAMES
from remit_compiler.types import ANY, BOOL, BROKEN, NOTHING, NUMBER, STRING, Type, maybe
from remit_engine.functions import kinds
from remit_engine.plan.model import KINDS, Rule, Target
from remit_engine.plan.selection import selects, selects_unnamed

EVERY_FIELD = "*"
"""Among the fields that a rule reads, stands for an index that is not a constant."""

_OPEN_MAP = Type(kinds.MAP)
TOOL_NAMES = ("args", "result")
"""The names whose types differ from tool to tool."""


class TypeEnv(NamedTuple):
    label: str  # For messages: it follows "for", as in "for `mail.send`".
    names: Mapping[str, Type]
    tool: str | None = None
    kind: str = ""


class TypeEnvs:
    def __init__(self, catalogue: Catalogue, default_ask: bool) -> None:
        self._tools = catalogue.tools
        undeclared = Type(kinds.MAP, fields={}) if catalogue.complete else BROKEN
        vouched = {
            "actor": catalogue.actor.type if catalogue.actor else undeclared,
            "facts": catalogue.facts.type if catalogue.facts else undeclared,
            "now": Type(kinds.TIME),
        }
        self.of_grant = TypeEnv("a grant", vouched)
        self.of_anything = TypeEnv("any event", dict.fromkeys(BUILT_IN_NAMES, BROKEN))
        kind = Type(kinds.STRING, enum=KINDS)
        self._always = {**vouched, "content": STRING, "cost": NUMBER, "run_id": STRING, "kind": kind}
        listed_only = catalogue.complete and not default_ask
        self._tool_name = Type(kinds.STRING, enum=tuple(self._tools)) if listed_only else STRING
        self._by_tool: dict[tuple[str, str | None], TypeEnv] = {}
        self._by_targets: dict[Hashable, list[TypeEnv]] = {}
        self._signatures: dict[Type, int] = {}
        self._numbered: dict[Hashable, int] = {}

    def of_rule(self, rule: Rule) -> list[TypeEnv]:
        key = (*rule.targets, None, *rule.exceptions)
        if key not in self._by_targets:
            self._by_targets[key] = [env for kind in KINDS for env in self._of_kind(rule, kind)]
        return self._by_targets[key]

    def of_any_call(self) -> list[TypeEnv]:
        return self.of_rule(Rule("", [Target("tool_call", "kind", "")], (), ()))

    def of_waiver(self, rule: Rule, targets: Sequence[Target]) -> list[TypeEnv]:
        """For the events that both the rule and these targets select."""

        def is_selected(env: TypeEnv) -> bool:
            if env.tool is None:
                return selects_unnamed(rule, env.kind) is not False
            return selects(rule, env.kind, env.tool, self._tools[env.tool].effects)

        if not targets:
            return self.of_rule(rule)
        envs = list(filter(is_selected, self.of_rule(Rule("", targets, (), ()))))
        # Under `on context`, a rule `on result of …` still knows its tool.
        whole_kinds = {target.kind for target in targets if target.by == "kind"}
        own = [env for env in self.of_rule(rule) if env.kind in whole_kinds]
        return own + [env for env in envs if env.kind not in whole_kinds]

    def _of_kind(self, rule: Rule, kind: str) -> list[TypeEnv]:
        if selects_unnamed(rule, kind) is False:
            return []
        targets = [target for target in rule.targets if target.kind == kind]
        if kind != "tool_call" and any(target.by == "kind" for target in targets):
            own = {"result": maybe(ANY), "source": maybe(STRING), "failed": BOOL} if kind == "context" else {}
            return [TypeEnv(f"`{kind}` events", self._always | own, None, kind)]
        by_name = all(target.by == "name" for target in targets)
        candidates = [target.value for target in targets] if by_name else self._tools
        names = [name for name in candidates if selects(rule, kind, name, self._tools[name].effects)]
        return [self._of_tool(kind, name) for name in names] if names or by_name else [self._of_tool(kind, None)]

    def _of_tool(self, kind: str, name: str | None) -> TypeEnv:
        if (kind, name) not in self._by_tool:
            tool: ListedTool | None = None if name is None else self._tools[name]
            label = "a tool that is not listed" if name is None else f"`{name}`"
            names = self._always | {"args": tool.arguments.type if tool else _OPEN_MAP, "tool": self._tool_name}
            if kind == "context":
                result = maybe(tool.result.type if tool and tool.result else ANY)
                label, names = f"the result of {label}", names | {"result": result, "source": STRING, "failed": BOOL}
            self._by_tool[kind, name] = TypeEnv(label, names, name, kind)
        return self._by_tool[kind, name]

    def cache_key(self, env: TypeEnv, names: Collection[str], fields: Collection[str]) -> Hashable:
        """Equal for two environments that look the same to a rule which reads only these names and fields.

        So a broad rule is checked a few times, not once for each of a thousand tools.
        """
        roots = (env.names.get(name) for name in TOOL_NAMES if name in names)
        return (len(env.names), *(root and self._projection(root, fields) for root in roots))

    def _projection(self, root: Type, fields: Collection[str]) -> Hashable:
        if root.fields is None or EVERY_FIELD in fields:
            return self.signature(root)
        declared = (self.signature(root.fields.get(field)) for field in fields)
        return (root.closed, self.signature(root.element), *declared)

    def signature(self, type_: Type | None) -> int:
        """Equal for types of the same structure."""
        if type_ is None:
            return -1
        if type_ not in self._signatures:
            fields = type_.fields and tuple((name, self.signature(each)) for name, each in type_.fields.items())
            flags = (type_.optional, type_.ordered, type_.closed, type_ is BROKEN, type_ is NOTHING)
            parts = (self.signature(type_.element), repr(type_.enum), type_.fields is None, fields or ())
            shape = (type_.kind, *flags, *parts)
            self._signatures[type_] = self._numbered.setdefault(shape, len(self._numbered))
        return self._signatures[type_]
