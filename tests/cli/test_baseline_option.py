"""`--baseline`, and what the commands show of a waiver."""

import json
from pathlib import Path

import pytest

TEAM = """import "tools.yaml"
grant pay
rule size on pay { limit 9 calls per run  ask when args.amount > 10 }
waive size when args.amount < 100 because "Small enough."
"""
FILES = {
    "tools.yaml": "tools: {pay: {effect: write, "
    "arguments: {properties: {amount: {type: number}}, required: [amount]}}}",
    "team.remit": TEAM,
    "wider.remit": TEAM.replace("100", "200"),
    "org.remit": "rule cap on pay, absent.* { deny when args.amount > 50 } rule other on absent.* { ask }",
    "team.test.yaml": "tests: [{steps: [{tool: pay, arguments: {amount: 1}}, {tool: pay, arguments: {amount: 20}}, "
    "{tool: pay, arguments: {amount: 150}, expect: ask}]}]",
    "events.jsonl": "".join(
        json.dumps({"event_id": f"e{n}", "run_id": "r", "kind": "tool_call", "tool": "pay", "arguments": {"amount": n}})
        + "\n"
        for n in (20, 150)
    ),
}


@pytest.fixture(autouse=True)
def files(command):
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("words", "alone", "over"),
    [
        ("run team.remit events.jsonl --fail-on deny", 0, 1),
        ("test team.test.yaml", 0, 1),
        ("preview team.remit wider.remit events.jsonl --no-approve --fail-on loosened", 1, 0),
        ("diff team.remit wider.remit --fail-on loosened", 1, 0),
        ("check --strict", 1, 0),
    ],
)
def test_the_baseline_changes_the_outcome(command, words, alone, over):
    assert command(*words.split()).exit_code == alone
    assert command(*words.split(), "--baseline", "org.remit").exit_code == over


def test_a_plan_is_compiled_with_one_baseline(command):
    assert command("compile", "team.remit", "--baseline", "org.remit", "-o", "plan.json").exit_code == 0
    assert "baseline.cap" in command("run", "plan.json", "events.jsonl").output
    assert "already has a baseline" in command("run", "plan.json", "events.jsonl", "--baseline", "org.remit").output


def test_explain_shows_the_baseline_and_the_waiver(command):
    shown = command("explain", "team.remit", "events.jsonl", "--event", "e20", "--baseline", "org.remit").output
    for words in ("rule baseline.cap", "would ask, but is waived", "size is waived: Small enough."):
        assert words in shown


def test_coverage_counts_a_waiver_and_no_rule_for_other_teams_tools(command):
    assert "2 of 3 clauses covered" in command("test", "team.test.yaml").output
    assert "of 4 clauses covered" in command("test", "team.test.yaml", "--baseline", "org.remit").output
