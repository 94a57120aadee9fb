import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import remit
from remit.cli import progress
from tests.cli.shop import REMIT, fetched, log, refund, ruleset

RULES = """\
rule size on refund {
  deny when args.amount > 500 because "Ask finance."
  ask when args.amount > 100
  limit 300 of args.amount per run
}"""


def decisions(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def verdicts(result):
    return " ".join(decision["verdict"] for decision in decisions(result))


def test_the_summary(command):
    result = command("run", ruleset(RULES), log(refund(10), refund(150), refund(160), refund(600), "oops"))
    assert (result.exit_code, result.stderr) == (0, "")
    assert (
        result.stdout
        == """\
deny by size: Ask finance.
  policy.remit:4:3  deny when args.amount > 500 because "Ask finance."
  first on refund, event e4 of run r1 (events.jsonl:4)

deny by size: limit 300 of args.amount per run
  policy.remit:6:3  limit 300 of args.amount per run
  first on refund, event e4 of run r1 (events.jsonl:4)

deny by remit.event: it is not JSON: Expecting value at column 1
  first on events.jsonl:5

ask by size: args.amount > 100
  policy.remit:5:3  ask when args.amount > 100
  first on refund, event e2 of run r1 (events.jsonl:2)

Finding  Rule         Events
deny     remit.event       1
deny     size              1
ask      size              3

5 events: 1 allow, 2 ask, 2 deny
"""
    )


def test_each_line_is_the_engines_decision(command):
    events = [refund(10, event_id='é"##['), refund(150, event_id=None), refund(600, event_id="x"), fetched("a secret")]
    events[-1]["event_id"] = "y"
    engine = remit.load(ruleset(RULES + "\nrule hide on context { redact /secret/ }")).engine()
    result = command("run", "policy.remit", log(*events), "--format", "jsonl")
    assert decisions(result) == [engine.decide(event).to_dict() for event in events]


def test_a_line_that_is_no_event_is_denied_by_its_place(command):
    repeated = json.dumps(refund(1)).replace('"amount"', '"amount": 900, "amount"')
    lines = ["[]", "", repeated, refund(1, colour="red"), '{"end_run": "r1"}', refund(1)]
    *denied, last = decisions(command("run", ruleset(RULES), log(*lines), "--format", "jsonl"))
    findings = [decision["findings"][0] for decision in denied]
    assert [(each["rule"], each["message"].split(": ")[0]) for each in findings] == [
        ("remit.event", f"events.jsonl:{line}") for line in (1, 3, 4, 5)
    ]
    assert last["verdict"] == "allow"


def test_files_and_standard_input_share_one_state(command):
    first = log(refund(100), refund(100))
    result = command("run", ruleset(RULES), first, "-", first, "--format", "jsonl", input=json.dumps(refund(100)))
    assert verdicts(result) == "allow allow allow deny deny"


@pytest.mark.parametrize(("flags", "expected"), [([], "ask ask allow"), (["--approve"], "ask ask deny")])
def test_approve_lets_asks_go_ahead(command, flags, expected):
    events = log(refund(150), refund(150), refund(1))
    assert verdicts(command("run", ruleset(RULES), events, "--format", "jsonl", *flags)) == expected


@pytest.mark.parametrize(
    ("amount", "fail_on", "status"),
    [(1, "ask", 0), (150, "ask", 1), (600, "ask", 1), (150, "deny", 0), (600, "deny", 1)],
)
def test_fail_on(command, amount, fail_on, status):
    assert command("run", ruleset(RULES), log(refund(amount)), "--fail-on", fail_on).exit_code == status


def test_interval_gives_times_and_the_summary_names_it(command):
    words = "run", ruleset("rule rate on refund { limit 1 calls per 2m }"), log(*[refund(1)] * 3)
    assert "add --interval 1s" in command(*words).stdout
    assert verdicts(command(*words, "--format", "jsonl", "--interval", "1m")) == "allow deny allow"


def test_actor_fills_in_who_acted_and_the_summary_names_it(command):
    Path("who.yaml").write_text("actor: {type: object, properties: {role: {type: string}}, required: [role]}")
    words = "run", ruleset('import "who.yaml"\nrule new on refund { ask when actor.role == "intern" }'), log(refund(1))
    assert "add --actor JSON" in command(*words).stdout
    assert verdicts(command(*words, "--format", "jsonl", "--actor", '{"role": "intern"}')) == "ask"


def test_another_programs_log_gives_the_same_verdicts_as_its_events(command):
    calls = [{"id": "c", "function": {"name": "refund", "arguments": text}} for text in ('{"amount": 150}', "{")]
    Path("chat.json").write_text(json.dumps({"messages": [{"role": "assistant", "tool_calls": calls}]}))
    direct = command("run", ruleset(RULES), "chat.json", "--from", "openai", "--format", "jsonl")
    assert verdicts(direct) == "ask deny"
    assert "chat.json:1: cannot read the arguments of `refund`" in direct.stdout

    written = command("events", "chat.json", "--from", "openai")
    assert written.exit_code == 1 and written.stderr.startswith("chat.json:1: cannot read the arguments of `refund`")
    assert verdicts(command("run", "policy.remit", "-", "--format", "jsonl", input=written.stdout)) == "ask deny"


def test_a_plan_works_as_its_ruleset_does(command):
    assert command("compile", ruleset(RULES), "-o", "plan.json").exit_code == 0
    assert command("compile", "policy.remit").stdout == Path("plan.json").read_text()
    events = log(refund(10), refund(150), refund(600))
    by_plan, by_ruleset = (command("run", each, events, "--format", "jsonl") for each in ("plan.json", "policy.remit"))
    assert decisions(by_plan) == decisions(by_ruleset)
    assert "policy.remit:4:3" in command("run", "plan.json", events).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run absent.remit events.jsonl", "absent.remit"),
        ("run policy.remit absent.jsonl", "absent.jsonl: no such file"),
        ("run wrong.remit events.jsonl", "wrong.remit:3:"),
        ("run damaged.json events.jsonl", "damaged.json"),
        ("run events.jsonl policy.remit", "events.jsonl"),
        ("run policy.remit events.jsonl --interval soon", "`soon` is not a duration"),
        ("run policy.remit events.jsonl --actor []", "must be a JSON object"),
        ("run policy.remit - --control", "--control needs --format jsonl"),
        ("compile wrong.remit -o damaged.json", "wrong.remit:3:"),
        ("compile policy.remit -o tools.yaml", "is not overwritten"),
        ("compile policy.remit -o wrong.remit", "is not overwritten"),
        ("test --junit tools.yaml", "is not overwritten"),
        ("compile policy.remit -o absent/plan.json", "absent/plan.json"),
        ("rum", "Did you mean 'run'?"),
    ],
)
def test_a_command_that_cannot_run_says_why_and_changes_nothing(command, words, message):
    ruleset("rule typo on refund { deny when args.amont > 1 }", "wrong.remit")
    Path("damaged.json").write_text(command("compile", ruleset(RULES)).stdout.replace("500", "900"))
    log(refund(1))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = command(*words.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr and "Traceback" not in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_running_a_plan_loads_no_parser_and_a_closed_pipe_ends_it_quietly(command):
    command("compile", ruleset(RULES), "-o", "plan.json")
    words = [sys.executable, "-X", "importtime", *REMIT[1:], "run", "plan.json", log(refund(150)), "--format", "jsonl"]
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(words, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    lines = done.stderr.splitlines()
    assert done.returncode == 141 and all(line.startswith("import time:") for line in lines)
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "remit.replay" in imported
    assert imported.isdisjoint({"lark", "yaml", "rich", "re2", "remit_compiler", "remit_lang", "sqlite3"})


def test_the_progress_bar_waits_for_a_long_input(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    for delay_s in (3_600, 0):
        monkeypatch.setattr(progress, "DELAY_S", delay_s)
        bar = progress.Bar(200)
        bar.show(100)
        bar.close()
        shown = capsys.readouterr()
        assert ("50%" in shown.err, shown.out) == (delay_s == 0, "")


def test_events_from_a_pipe_are_passed_on_at_once():
    words = [*REMIT, "events", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        print(json.dumps(refund(1)), file=child.stdin, flush=True)
        assert json.loads(child.stdout.readline()) == refund(1)
