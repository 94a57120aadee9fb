"""The tests of a first ruleset. Their arguments are made up from the types, and kept only if the schema takes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from remit.authoring.init.rules import ASKING_RULE, BUDGET_CALLS, BUDGET_RULE
from remit.policy import Policy
from remit_compiler.catalogue import Catalogue
from remit_compiler.documents.yaml_writer import write_yaml
from remit_compiler.types import Type
from remit_engine import kinds

_CALLS_SHOWN = 3
_SAMPLE_DEPTH = 3  # Types share their parts, so a whole sample could be vastly larger than its schema.
_SAMPLES = {kinds.BOOL: True, kinds.NUMBER: 1}
_HEAD = """\
# Run these with `remit test`. A step is an event, and is expected to be allowed unless it says otherwise.
# Each test starts from an empty state.
"""

_Step = dict[str, Any]


def first_tests(policy: Policy) -> str:
    assert policy.compiled is not None
    catalogue = policy.compiled.catalogue
    shapes = {"actor": catalogue.actor, "facts": catalogue.facts}
    defaults = {key: _sample(shape.type) for key, shape in shapes.items() if shape is not None}
    engine = policy.engine()
    calls: dict[str, list[_Step]] = {"allow": [], "ask": [], "deny": []}
    for name, tool in catalogue.tools.items():
        call = {"tool": name, "arguments": _sample(tool.arguments.type)}
        calls[engine.preview({"run_id": "", "kind": "tool_call", **defaults, **call}).verdict].append(call)

    lines = [_HEAD, *([f"defaults: {write_yaml(defaults, one_line=True)}"] if defaults else []), "tests:\n"]
    for name, steps in _tests(catalogue, _best(calls["allow"]), _best(calls["ask"])):
        lines += [f"  - name: {name}\n    steps:\n", *(f"      - {write_yaml(s, one_line=True)}" for s in steps), "\n"]
    return "".join(lines[:-1])


def _best(calls: list[_Step]) -> list[_Step]:
    """Short ones, but with arguments if there are any, since they are there to be copied."""
    return sorted(calls, key=lambda call: (not call["arguments"], len(str(call))))[:_CALLS_SHOWN]


def _tests(catalogue: Catalogue, reads: list[_Step], others: list[_Step]) -> Iterator[tuple[str, list[_Step]]]:
    if reads:
        yield "reads go ahead", reads
    if others:
        yield (
            "a call that may change something asks",
            [{**call, "expect": "ask", "by": [ASKING_RULE]} for call in others],
        )
    unlisted = "not_listed"
    while unlisted in catalogue.tools:
        unlisted += "_"
    # If no call fitted, the made-up actor may be why, and then that is the finding.
    by = {"by": ["remit.tool"]} if reads or others else {}
    yield "a tool that is not listed is denied", [{"tool": unlisted, "expect": "deny", **by}]
    for call in [*reads, *others][:1]:
        approved, also = ({}, []) if reads else ({"expect": "ask", "approve": True}, [ASKING_RULE])
        yield (
            f"a run stops after {BUDGET_CALLS} calls",
            [{**call, **approved, "repeat": BUDGET_CALLS}, {**call, "expect": "deny", "by": [*also, BUDGET_RULE]}],
        )


def _sample(type_: Type, depth: int = 0) -> Any:
    if type_.enum:
        return type_.enum[0]
    if type_.kind == kinds.MAP:
        required = {key: field for key, field in (type_.fields or {}).items() if not field.optional}
        return {key: _sample(field, depth + 1) for key, field in required.items()} if depth < _SAMPLE_DEPTH else {}
    if type_.kind == kinds.LIST:
        return [_sample(type_.element, depth + 1)] if type_.element else []
    return _SAMPLES.get(type_.kind, "example")
