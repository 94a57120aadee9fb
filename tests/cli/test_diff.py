import json
import sys
from pathlib import Path

import pytest

TOOLS = """tools:
  pay: {arguments: {type: object, properties: {to: {type: string}, n: {type: integer}}, required: [to, n]}}
  look: {effect: read}
"""


@pytest.fixture
def diff(command):
    def run(old, new, *options):
        Path("tools.yaml").write_text(TOOLS)
        for name, clause in (("old.remit", old), ("new.remit", new)):
            Path(name).write_text(f'import "tools.yaml"\ngrant pay, look\nrule size on pay {{\n  {clause}\n}}\n')
        return command("diff", "old.remit", "new.remit", *options)

    return run


def test_a_loosening_has_its_rule_its_line_and_an_example(diff):
    assert diff("deny when args.n > 5", "deny when args.n > 6").stdout.splitlines() == [
        "loosened  pay  deny → allow   size (old.remit:4:3)",
        '          for example {"n": 6, "to": "a"}',
        "unchanged 1 other tool (proved)",
    ]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ('deny when now > time("2040-01-01")', 'deny when now > time("2041-01-01")', 'time="2040-01-01T00:00:01Z"'),
        ("limit 3 calls per 2h", "limit 3 calls per 1h", " 3 × pay"),
    ],
)
def test_an_example_shows_what_matters_and_no_more(diff, old, new, shown):
    assert shown in diff(old, new).stdout


def test_json_has_the_run_that_leads_there(diff):
    answer = json.loads(diff("limit 2 calls per run", "limit 3 calls per run", "--format", "json").stdout)
    (change,) = answer.pop("changes")
    assert answer == {"result": "changed", "undecided": []}
    assert {**change, "events": len(change["events"])} == {
        "tool": "pay",
        "old": "deny",
        "new": "allow",
        "rules": ["size"],
        "events": 3,
    }


@pytest.mark.parametrize(
    ("new", "statuses"),
    [
        ("deny when args.to matches /a+/ # as before", (0, 0, 0)),
        ("deny when args.to matches [/a+/, /b+/]", (0, 0, 1)),
        ("deny when args.to matches /a/", (0, 1, 1)),
        ("deny when args.to matches /aa*/", (0, 1, 1)),
        ("deny when args.too matches /a/", (2, 2, 2)),
    ],
)
def test_exit_statuses(diff, new, statuses):
    options = ((), ("--fail-on", "loosened"), ("--fail-on", "changed"))
    assert tuple(diff("deny when args.to matches /a+/", new, *each).exit_code for each in options) == statuses


def test_a_deleted_redact_fails(diff):
    done = diff("ask redact args.to", "ask", "--fail-on", "loosened")
    assert done.exit_code == 1
    assert done.stdout.startswith("loosened  pay  masked → shown   size (old.remit:4:7)")


@pytest.mark.parametrize("output", ["text", "markdown", "json"])
def test_a_budget_that_would_refill_fails(diff, output):
    done = diff("limit 3 calls per day", "limit 3 calls per month", "--fail-on", "loosened", "--format", output)
    assert done.exit_code == 1
    assert "in the rule `size`, starts counting from nothing" in done.stdout


def test_a_time_out_must_be_a_number(diff):
    assert diff("ask", "deny", "--timeout", "nan").exit_code == 2


def test_with_no_time_nothing_is_proved(diff):
    done = diff("deny when args.n > 6", "deny when args.n > 5", "--timeout", "0", "--fail-on", "loosened")
    assert done.exit_code == 1
    assert "time ran out" in done.stdout


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_a_rulesets_text_stays_text(diff, output):
    shown = diff("ask", r'ask unless args.to == "```\n::error::\u001b[2J\u202e<img>"', "--format", output).stdout
    assert "<img>" in shown
    assert not {"\x1b", "\u202e"} & set(shown)
    assert not any(line.startswith(("::", "```\n")) for line in shown.splitlines())
    assert output == "text" or "````text\n" in shown


def test_without_the_extra_it_says_how_to_get_it(diff, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("remit_proofs")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "z3", None)
    done = diff("deny", "ask")
    assert done.exit_code == 2
    assert "pip install" in done.stderr
    assert "[proofs]" in done.stderr
