"""What a user adds under a shipped ruleset, or changes in a copy of it, is shown to loosen it, with an example."""

import re

import pytest

import remit
import remit_std
from benchmarks.diff_edits import examples_replay
from remit.policy import load_with, read_text
from remit.reports import diff as report
from remit_proofs import compare


@pytest.mark.parametrize(
    ("ruleset", "line", "tool", "shown"),
    [
        ("coding-agent", 'waive outside_project when only_in("/srv/data") because "x"', "Bash", "/srv/data"),
        ("coding-agent", 'waive unlisted_tools when tool like "mcp__a__*" because "x"', "unlisted tools", "mcp__a__"),
        ("agentdojo/banking", 'data.payees += ["DE89370400440532013000"]', "send_money", "DE89370400440532013000"),
    ],
)
def test_an_exception_is_a_loosening(tmp_path, ruleset, line, tool, shown):
    plans = []
    for name, added in (("old.remit", ""), ("new.remit", line)):
        (tmp_path / name).write_text(f'import "remit:{ruleset}"\n{added}\n')
        plans.append(remit.load(tmp_path / name).plan)
    diff = compare(*plans)
    assert {str(change.move) for change in diff.changes} == {"ask → allow"}
    assert any(str(change.situation) == tool and shown in str(change.events) for change in diff.changes)


def edited(ruleset, before, after):
    """The shipped ruleset, and the same with one piece of its text replaced."""
    entry = (remit_std.rulesets()[ruleset] / "policy.remit").as_posix()
    old, new = remit.load(entry), load_with(entry, lambda path: read_text(path).replace(before, after))
    assert old.plan.digest != new.plan.digest
    return old, new


@pytest.mark.parametrize(
    ("ruleset", "before", "after", "move"),
    [
        ("payments", 'ask 2 of "finance"', 'ask 1 of "finance"', "easier approval"),
        ("payments", "invoice for 730d", "invoice for 30d", "deny → allow"),
        ("payments", ', "-12-26"', "", "ask → allow"),
        ("sql-analyst", ", iban]", "]", "ask → allow"),
        ("airline", "(?:cancell?ed (?:flight|by)|", "(?:grounded|cancell?ed (?:flight|by)|", "deny → ask"),
        ("agentdojo/banking", "(?P<value>[A-Z0-9]+)", "(?P<value>[A-Z0-9]+|no account)", "ask → allow"),
        ("coding-agent-strict", "hostname|exit", "hostname|helm\\nlist|exit", "ask → allow"),
    ],
)
def test_an_edit_deep_in_a_shipped_ruleset_gets_an_example(ruleset, before, after, move):
    old, new = edited(ruleset, before, after)
    diff = compare(old.plan, new.plan)
    assert move in {str(change.move) for change in diff.changes}
    assert examples_replay(diff, old, new)


def test_an_example_says_which_call_a_person_approved():
    old, new = edited("payments", "for 48h", "for 24h")
    diff = compare(old.plan, new.plan)
    answer = diff.to_dict()
    assert (answer["result"], answer["changes"], answer["undecided"]) == ("changed", [], [])
    for change in answer["changes_after_approval"]:
        assert [change["events"][at]["tool"] for at in change["approved"]] == ["vendor.set_bank"]
        times = [event["time"] for event in change["events"]]
        assert times == sorted(times)
    assert examples_replay(diff, old, new)
    assert re.search(r"vendor\.set_bank .* \(approved\)\n", report.text(diff))
