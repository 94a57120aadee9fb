"""Stored plans and states. Those in format_1/ are never written again: every later release must open them."""

import json
from pathlib import Path

import pytest

import remit
from remit_engine import Engine, Plan, PlanError
from tests.engine.hotel import call, report

FORMAT_1 = Path(__file__).with_name("format_1")
PLAN = (FORMAT_1 / "plan.json").read_text(encoding="utf-8")
LEAD = {"role": "lead"}


@pytest.mark.parametrize("source", ["plan.json", "policy.remit"])
def test_format_1_goes_on_where_it_stopped(source):
    """The state is of a run that named @ann, @bo and @cy, owed @bo 7.25 and @cy nothing, and paid 9.5 and 3."""
    engine = remit.load(FORMAT_1 / source).engine((FORMAT_1 / "state.json").read_bytes())
    steps = [
        (call("pay", {"sum": 0.51}), ["deny budgets"]),
        (call("pay", {"sum": 0, "to": "@cy"}), ["ask known"]),
        (call("pay", {"sum": 7.26, "to": "@bo"}), ["deny budgets", "deny fits", "warn budgets"]),
        (call("pay", {"sum": 7.51}, run_id="two"), ["deny budgets", "ask known", "warn budgets"]),
        (call("pay", {"sum": 0.5}), ["warn budgets"]),
        (call("pay", {"sum": 0}), ["warn budgets", "warn budgets"]),
        (call("pay", {"sum": 0}, time=86_399, scores={"risk": "high"}), ["deny known", "warn budgets"]),
        (call("pay", {"sum": 0}, time=86_400, scores={"risk": "high"}), []),
        (call("note", {"to": "@ann"}, actor=LEAD), ["ask known"]),
        (call("note"), ["deny remit.permission"]),
        (call("other"), ["ask remit.tool"]),
        (report("input", meta=1, content="1234"), []),
    ]
    for event, wanted in steps:
        decision = engine.decide({"time": 30, "scores": {"risk": "low"}, **event})
        assert [f"{finding.action} {finding.rule}" for finding in decision.findings] == wanted, event
    assert decision.redactions == [("/content", 0, 4)]


@pytest.mark.parametrize(
    ("damaged", "says"),
    [
        ("", "not JSON"),
        (PLAN[:-9], "not JSON"),
        ("[" * 100_000, "not JSON"),
        (b"\xff" + PLAN.encode(), "not JSON"),
        ("[]", "not a plan"),
        ('{"tools": {}}', "not a plan"),
        ('{"remit_plan": 1}', "damaged"),
        (PLAN.replace('"remit_plan":1', '"remit_plan":3'), "upgrade"),
        (PLAN.replace('"remit_plan":1', '"remit_plan":true'), "upgrade"),
        (PLAN.replace('"action":"deny"', '"action":"warn"', 1), "edited"),
        (PLAN.replace('"99.5"', '"\\ud800"'), "edited"),
    ],
    ids=range(11),
)
def test_a_damaged_plan_is_refused(damaged, says):
    with pytest.raises(PlanError, match=says):
        Plan.from_json(damaged)


def test_a_plan_with_an_operator_of_a_later_release_is_refused_as_it_loads():
    plan = Plan.from_json(PLAN)
    later = [node._replace(op="upper") if node.op == "lower" else node for node in plan.nodes]
    with pytest.raises(PlanError, match=r"'upper'.*upgrade"):
        Engine(plan._replace(nodes=later))


def test_a_plan_may_be_laid_out_again_or_saved_on_windows(tmp_path):
    file = tmp_path / "plan.json"
    file.write_text(json.dumps(json.loads(PLAN), indent=2), encoding="utf-8-sig", newline="\r\n")
    assert remit.load(file).to_json() == Plan.from_json(PLAN).to_json()


def test_format_1_migrates_to_what_its_source_compiles_to_and_keeps_its_digest():
    migrated = Plan.from_json(PLAN)
    assert migrated.to_json() == remit.load(FORMAT_1 / "policy.remit").to_json()
    assert json.loads(migrated.to_json())["remit_plan"] == 2
    assert Plan.from_json(migrated.to_json()).digest == json.loads(PLAN)["digest"]


@pytest.mark.parametrize("part", ["findings", "needs", "redactions"])
def test_a_decision_cannot_be_changed(part):
    decision = Engine(Plan.from_json(PLAN)).decide(call("other"))
    before = decision.to_dict()
    getattr(decision, part).append(None)
    with pytest.raises(AttributeError):
        setattr(decision, part, [])
    assert decision.to_dict() == before
