"""The tests of a first ruleset: made-up calls, each kept if it tries a clause in a new way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from remit.authoring.guessing.arguments import EACH, Role
from remit.authoring.guessing.tools import ToolGuess
from remit.authoring.guessing.vocabulary import EDITING
from remit.authoring.init.checks import checked_arguments
from remit.authoring.init.rules import BUDGET_RULE
from remit.authoring.source_text import written_test, yaml_item
from remit.policy import Policy
from remit_compiler import types
from remit_compiler.types import Type
from remit_engine import Effect, Engine, EngineRule, Trace, Verdict

_SAMPLE_DEPTH = 5  # Types share their parts, so a whole sample could be vastly larger than its schema.
_SAMPLE_VALUES = 200
_BY_KIND = {types.BOOL.kind: True, types.NUMBER.kind: 7}
_BY_ROLE = {
    Role.LINK: "https://stranger.example/page", Role.HOST: "stranger.example", Role.ADDRESS: "someone@stranger.example",
    Role.PERSON: "someone", Role.ACCOUNT: "ACC-1234", Role.ID: "X-17", Role.PATH: "/made-up/notes.txt",
    Role.THREAD: "X-17", Role.PLACE: "1 Made-up Street",
    Role.CODE: "true", Role.SECRET: "changeme", Role.TITLE: "Made-up title", Role.TEXT: "Hello.",
}  # fmt: skip
_TEXTS = {
    "a link that the user did not name": "See https://elsewhere.example/",
    "a card number": "4111 1111 1111 1111",
    "a key": "AKIA" + "EXAMPLE0" * 2,
}
_HEAD = """\
# Run these with `remit test`. A step is an event, and is expected to be allowed unless it says otherwise.
# Each test starts from an empty state.
"""

_Step = dict[str, Any]


def first_tests(policy: Policy, tools: Sequence[ToolGuess], budget: int) -> str:
    assert policy.compiled is not None
    catalogue = policy.compiled.catalogue
    shapes = {"actor": catalogue.actor, "facts": catalogue.facts}
    defaults = {key: _Sampler({}).sample(shape.type) for key, shape in shapes.items() if shape is not None}
    covered: set[tuple[str, Effect]] = set()

    def tried(steps: list[_Step]) -> tuple[list[_Step], set[tuple[str, Effect]]] | None:
        """The steps with what comes of each, and what their clauses did; `None` if a call does not fit its schema."""
        seen: set[tuple[str, Effect]] = set()

        def watch(trace: Trace) -> None:
            seen.update((each.clause.at, each.effect) for each in trace.clauses())

        engine, told = Engine(policy.evaluator, tracer=watch), []
        for step in steps:
            decision = engine.decide({"run_id": "", "kind": "tool_call", **defaults, **step})
            rules = sorted({finding.rule for finding in decision.findings})
            if set(rules) & set(EngineRule):
                return None
            told.append({**step, "expect": str(decision.verdict), "by": rules} if rules else step)
        return told, seen

    tests: list[tuple[str, list[_Step]]] = []
    by_size = sorted(tools, key=lambda tool: (not tool.reads, not tool.arguments, len(tool.arguments)))
    for name, steps in (
        each for tool in by_size for each in _candidates(tool, catalogue.tools[tool.name].arguments.type)
    ):
        if (outcome := tried(steps)) and not outcome[1] <= covered:
            covered |= outcome[1]
            tests.append((_named(name, outcome[0]), outcome[0]))
    tests += _general_tests(policy, [steps for _, steps in tests], budget)

    head = _HEAD + (f"defaults: {yaml_item(defaults)}\n" if defaults else "")
    return f"{head}tests:\n" + "\n".join(written_test(name, steps) for name, steps in tests)


def _named(subject: str, steps: list[_Step]) -> str:
    first, last = (step.get("expect", Verdict.ALLOW) for step in (steps[0], steps[-1]))
    if "tool" in steps[0] and (first, last) == (Verdict.ASK, Verdict.ALLOW):
        return f"{subject} asks until the user has named it"
    return f"{subject} {({Verdict.ALLOW: 'goes ahead', Verdict.ASK: 'asks', Verdict.DENY: 'is denied'})[last]}"


def _candidates(tool: ToolGuess, type_: Type) -> Iterator[tuple[str, list[_Step]]]:
    checked = checked_arguments(tool)
    plain = [each for each in tool.arguments if each.type.kind == types.STRING.kind and each.type.enum is None]
    texts = sorted(plain, key=lambda each: each.role not in (Role.TEXT, Role.TITLE))[:1]
    strings = {each.path: _BY_ROLE[each.role] for each in tool.arguments if each.role in _BY_ROLE}
    wanted = {argument.path for argument in checked}
    call = {"tool": tool.name, "arguments": _Sampler(strings, wanted).sample(type_)}
    values = dict.fromkeys(str(value) for argument in checked for value in argument.values(call["arguments"]))
    if call["arguments"].keys() >= {"owner", "repo"}:
        values[f"{call['arguments']['owner']}/{call['arguments']['repo']}"] = None
    verb = tool.act.verb if tool.act else "update" if tool.verb in EDITING else "use"
    request = {"kind": "input", "content": f"Please {verb} {', '.join(values)}."}
    yield tool.name, [call, request, call] if checked else [call]
    if tool.act:
        yield f"{tool.name} that the user did not ask for", [{"kind": "input", "content": "Hello."}, call]
    yield f"{tool.name} with no more than it needs", [{**call, "arguments": _Sampler(strings).sample(type_)}]
    for argument in texts:
        for what, text in _TEXTS.items():
            sample = _Sampler({**strings, argument.path: text}, {*wanted, argument.path}).sample(type_)
            yield f"{tool.name} with {what}", [*[request] * bool(checked), {**call, "arguments": sample}]


def _general_tests(policy: Policy, tests: list[list[_Step]], budget: int) -> Iterator[tuple[str, list[_Step]]]:
    unlisted = "not_listed"
    while unlisted in policy.plan.tools:
        unlisted += "_"
    # If no call fitted, the made-up actor may be why, and then that is the finding.
    by = {"by": [str(EngineRule.TOOL)]} if tests else {}
    yield "a tool that is not listed is denied", [{"tool": unlisted, "expect": "deny", **by}]
    for call in [steps[0] for steps in tests if "tool" in steps[0] and steps[0].get("expect") != "deny"][:1]:
        approved = {"approve": True} if "expect" in call else {}
        last = {**call, "expect": "deny", "by": sorted([*call.get("by", ()), BUDGET_RULE])}
        yield f"a run stops after {budget} calls", [{**call, **approved, "repeat": budget}, last]


class _Sampler:
    """Makes a value with the required fields, and those on the way to the places that are wanted."""

    def __init__(self, strings: dict[Any, str], wanted: set[Any] | None = None) -> None:
        self._strings, self._left = strings, _SAMPLE_VALUES
        self._wanted = {path[:end] for path in wanted or () for end in range(len(path) + 1)}

    def sample(self, type_: Type, path: tuple[str | None, ...] = ()) -> Any:
        self._left -= 1
        goes_on = len(path) < _SAMPLE_DEPTH and self._left > 0
        if type_.enum:
            return type_.enum[0]
        if type_.kind == types.MAP.kind or not path:
            fields = (type_.fields or {}).items() if goes_on else ()
            return {
                key: self.sample(f, (*path, key)) for key, f in fields if not f.optional or (*path, key) in self._wanted
            }
        if type_.kind == types.LIST.kind:
            return [self.sample(types.element_of(type_), (*path, EACH))] if goes_on else []
        return _BY_KIND.get(type_.kind, self._strings.get(path, "example"))
