"""What hosts ask of the engine besides decisions: the tools to offer, amounts to hold back, and masking."""

import pytest

import remit
from remit_engine import MASK, Redaction, mask
from remit_engine.eval.evaluator import Mode
from tests.engine.hotel import charge, policy

TOOLS = "{actor: {properties: {role: {type: string}}, required: [role]}, tools: {all: {}, leads: {}, none: {}}}"
GRANTS = 'import "t.yaml" grant all grant leads when actor.role == "lead"'


@pytest.mark.parametrize(
    ("tool", "role", "granted"),
    [
        ("all", None, True),
        ("none", "lead", False),
        ("unlisted", "lead", False),
        ("leads", "lead", True),
        ("leads", "clerk", False),
        ("leads", None, None),
    ],
)
def test_granted(tool, role, granted):
    evaluator = remit.compile_sources({"t.yaml": TOOLS, "policy.remit": GRANTS}).evaluator
    assert evaluator.granted(tool, role and {"role": role}) is granted


def test_an_amount_that_is_held_counts_against_its_limit():
    evaluator = policy("rule r on charge { limit 5 of args.sum per run limit 1 events per run }").evaluator
    waiting = Mode(held=evaluator.amounts(evaluator.read(charge(3)), {}))
    assert evaluator.judge(evaluator.read(charge(2)), {}, waiting)[0]
    assert not evaluator.judge(evaluator.read(charge(2.01)), {}, waiting)[0]


@pytest.mark.parametrize(
    ("places", "masked"),
    [
        ([], {}),
        ([("/text", 1, 3), ("/text", 2, 4), ("/text", 4, 5)], {"text": f"a{MASK}{MASK}f"}),
        ([("/text", 1, 3), ("/text",)], {"text": MASK}),
        ([("/map/a~1b/1", 0, 1)], {"map": {"a/b": ["x", f"{MASK}z"], "c": 1}}),
        ([("/map/a~1b/0",), ("/map/c", 0, 1)], {"map": {"a/b": [MASK, "yz"], "c": MASK}}),
        ([("/map/a~1b/0",), ("/map/c",), ("/map/gone",)], {"map": MASK}),
    ],
)
def test_mask(places, masked):
    event = {"text": "abcdef", "map": {"a/b": ["x", "yz"], "c": 1}}
    assert mask(event, [Redaction(*place) for place in places]) == event | masked
    assert event["map"]["a/b"] == ["x", "yz"]
