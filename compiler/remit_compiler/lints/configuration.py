"""Warns of risky grants, such as a destructive tool that no rule constrains. It needs only the plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from remit_compiler.lints.conditions import Conditions, objects
from remit_compiler.lints.words import some_of, words_of
from remit_engine.plan.model import Clause, Limit, Objection, Plan, Rule
from remit_engine.plan.selection import RuleIndex

# A catalogue does not say whose text a tool reads, so its name has to.
_PUBLIC = {"web", "webpage", "website", "url", "http", "browse", "browser", "crawl", "scrape", "internet"}
_WRITTEN_BY_OTHERS = {
    "mail",
    "email",
    "gmail",
    "inbox",
    "message",
    "issue",
    "comment",
    "review",
    "ticket",
    "discussion",
}
_PLAINLY_PRIVATE = {"read", "file", "contact", "user", "customer", "account", "secret", "query"}


class Risk(NamedTuple):
    code: str
    at: str | None  # `None` for tools that need no permission.
    message: str
    fix: str


class _Granted(NamedTuple):
    """A tool that the agent can call."""

    name: str
    effects: Sequence[str]
    at: str | None  # Of a grant that it needs.
    rules: Sequence[Rule]

    @property
    def objections(self) -> list[Clause]:
        return [clause for rule in self.rules for clause in rule.clauses if objects(clause)]


def risks(plan: Plan) -> list[Risk]:
    tools = list(_granted(plan))
    dangerous = [tool for tool in tools if "send" in tool.effects or "destructive" in tool.effects]
    found = [*_unconstrained(dangerous), *_open_schemas(plan, dangerous), *_leaks(plan, tools)]
    if tools and not any(isinstance(c, Limit) and objects(c) for rule in plan.rules for c in rule.clauses):
        message = "this ruleset has no limit, so an agent in a loop can use what is granted without end"
        found.append(Risk("W009", tools[0].at, message, "add `rule budget on tool_call { limit 100 calls per run }`"))
    return found


def _granted(plan: Plan) -> Iterator[_Granted]:
    index = RuleIndex(plan.rules)
    places = {grant.permission: grant.at for grant in plan.grants}
    for name, tool in sorted(plan.tools.items()):
        if all(permission in places for permission in tool.permissions):
            rules = index.selecting("tool_call", name, tool.effects)
            granted = _Granted(name, tool.effects, next(map(places.get, tool.permissions), None), rules)
            if not any(_is_certain(clause) and clause.action == "deny" for clause in granted.objections):
                yield granted


def _is_certain(clause: Clause) -> bool:
    return isinstance(clause, Objection) and clause.when is None


def _by_grant(tools: Sequence[_Granted]) -> Mapping[str | None, list[str]]:
    names = defaultdict(list)
    for tool in tools:
        names[tool.at].append(tool.name)
    return names


def _unconstrained(dangerous: Sequence[_Granted]) -> Iterator[Risk]:
    for effect, verb in (("destructive", "destroy"), ("send", "send")):
        # A tool with both effects is reported once, as destructive.
        tools = [tool for tool in dangerous if ("destructive" in tool.effects) == (effect == "destructive")]
        for at, names in _by_grant([tool for tool in tools if not any(map(_constrains, tool.rules))]).items():
            message = (
                f"{some_of(names)} can {verb} things, and no rule constrains {'it' if len(names) == 1 else 'them'}"
            )
            fix = f"add a rule, such as `rule care on effect {effect} {{ ask }}`, or correct the catalogue's `effect`"
            yield Risk("W007", at, message, fix)


def _constrains(rule: Rule) -> bool:
    """A budget for all calls alike says nothing of what any one of them does."""
    is_budget = all(target.by == "kind" for target in rule.targets)
    return any(objects(clause) and not (is_budget and isinstance(clause, Limit)) for clause in rule.clauses)


def _open_schemas(plan: Plan, dangerous: Sequence[_Granted]) -> Iterator[Risk]:
    schemas = {tool.name: plan.schemas[plan.tools[tool.name].arguments].schema for tool in dangerous}
    for at, names in _by_grant([t for t in dangerous if not is_closed(schemas[t.name])]).items():
        message = f"the schema of {some_of(names)} is open, so a call can carry arguments that no rule was written for"
        yield Risk("W008", at, message, "list its `properties` in the catalogue, with no `additionalProperties`")


def is_closed(schema: Any) -> bool:
    """Whether a schema of a plan refuses every key that it does not list."""
    return _is_closed(schema, schema)


def _is_closed(schema: Any, root: Any) -> bool:
    if not isinstance(schema, dict):
        return not schema
    if False in (schema.get("additionalProperties"), schema.get("unevaluatedProperties")):
        return True
    parts = list(schema.get("allOf", ()))
    if "$ref" in schema:
        parts.append(root["$defs"][schema["$ref"].rpartition("/")[2]])
    choices = (schema[keyword] for keyword in ("anyOf", "oneOf") if keyword in schema)
    return any(_is_closed(part, root) for part in parts) or any(
        all(_is_closed(branch, root) for branch in branches) for branches in choices
    )


def _leaks(plan: Plan, tools: Sequence[_Granted]) -> Iterator[Risk]:
    """Outside text can tell the agent to read something private and send it away."""
    readers = {t.name: set(words_of(t.name)) for t in tools if "read" in t.effects}
    public = [name for name, words in readers.items() if words & _PUBLIC or words == {"fetch"}]
    outside = public or [name for name, words in readers.items() if words & _WRITTEN_BY_OTHERS]
    private = [name for name in readers if name not in public]
    if not outside or not private:
        return
    example = max(private, key=lambda name: (name != outside[0], bool(readers[name] & _PLAINLY_PRIVATE)))
    conditions = Conditions(plan.nodes)
    senders = [tool for tool in tools if "send" in tool.effects]
    for at, names in _by_grant([t for t in senders if not any(_guards(c, conditions) for c in t.objections)]).items():
        message = (
            f"text from `{outside[0]}` could tell the agent to leak what `{example}` reads, and no rule guards "
            + some_of(names)
        )
        fix = f"check the recipients, or `mark` on `result of {outside[0]}` and `ask when marked(…)` before sending"
        yield Risk("W010", at, message, fix)


def _guards(clause: Clause, conditions: Conditions) -> bool:
    """A search of the text is no guard, since the agent can be told to encode it. Nor is a count of calls."""
    if isinstance(clause, Limit):
        return False
    return clause.when is None or bool(conditions.tested(clause)) or conditions.reads_state_or_tool(clause.when)
