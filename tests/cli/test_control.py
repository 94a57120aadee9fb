import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

import remit
from remit.hosts.coprocess import Coprocess
from remit.logs import Entry
from remit.replay import Replay
from tests.cli.shop import fetched, refund, ruleset
from tests.programs import program

EXAMPLE = Path(__file__).parents[2] / "examples" / "node"
RULES = """\
rule size on refund {
  ask when args.amount > 100
  limit 200 of args.amount per run
}
rule hide on context { redact /secret/ }"""


@pytest.fixture
def talk(command):
    def answers(*lines, rules=RULES):
        words = "run", ruleset(rules), "--format", "jsonl", "--control", "-"
        result = command(*words, input="".join(f"{json.dumps(line)}\n" for line in lines))
        told = [json.loads(line) for line in result.stdout.splitlines()]
        assert (result.exit_code, len(told)) == (0, len(lines))
        return told

    return answers


@pytest.fixture
def send(command):
    """Gives one co-process a line, and gives back its answer."""
    coprocess = Coprocess(Replay(remit.load(ruleset(RULES)).evaluator))
    return lambda line: json.loads(coprocess.answer(Entry("-", 1, line))[1])


def rules_of(answer):
    return answer["verdict"], *(finding["rule"] for finding in answer["findings"])


def test_an_approved_call_is_charged_until_its_run_ends(send):
    ticket = send(refund(150))["ticket"]
    lines = {"approve": refund(150), "ticket": ticket}, refund(60), {"end_run": "r1"}, refund(60)
    assert [each.get("verdict", each) for each in map(send, lines)] == ["allow", "deny", {"ended": "r1"}, "allow"]


@pytest.mark.parametrize("run_id", ["r1", "\ud800"])
def test_a_ticket_lets_one_call_through(send, run_id):
    call = refund(101, run_id=run_id)
    approval = {"approve": call, "ticket": send(call)["ticket"]}
    assert [rules_of(send(approval)) for _ in range(2)] == [("allow",), ("deny", "remit.approval")]
    assert send(refund(99, run_id=run_id))["verdict"] == "allow"
    assert send({"end_run": run_id}) == {"ended": run_id}
    assert send(refund(100, run_id=run_id))["verdict"] == "allow"


def test_the_denial_of_a_spent_ticket_names_its_event(send):
    call = {**refund(101), "event_id": "e7"}
    approval = {"approve": call, "ticket": send(call)["ticket"]}
    assert [send(approval)["event_id"] for _ in range(2)] == ["e7", "e7"]


@pytest.mark.parametrize("options", [[], ["--control"]])
@pytest.mark.parametrize(
    "value", ["NaN", "[" * 5000 + "]" * 5000, '{"a": 1, "a": 2}', '"cut', f'"{"x" * 20_000}"'], ids=range(5)
)
def test_an_unreadable_report_leaves_its_runs_marks_unknown(command, monkeypatch, options, value):
    monkeypatch.setattr("remit.logs.files.MAX_LINE_BYTES", 15_000)
    rules = 'rule m on context { mark read when content contains "x" }\nrule r on refund { deny when marked(read) }'
    lines = [
        json.dumps(refund(1)),
        f'{{"result": {value}, "kind": "context", "run_id": "r1"}}',
        f'{{"arguments": {value}, "kind": "tool_call", "run_id": "r2"}}',
        *(json.dumps(refund(1, run_id=run)) for run in ("r1", "r2")),
    ]
    result = command("run", ruleset(rules), "--format", "jsonl", *options, "-", input="\n".join(lines))
    verdicts = [json.loads(line)["verdict"] for line in result.stdout.splitlines()]
    assert verdicts == ["allow", "deny", "deny", "deny", "allow"]


def test_a_ticket_ends_with_its_run(send):
    approval = {"approve": refund(150), "ticket": send(refund(150))["ticket"]}
    send({"end_run": "r1"})
    assert rules_of(send(approval)) == ("deny", "remit.approval")


@pytest.mark.parametrize(
    "change",
    [
        {"approve": refund(190)},
        {"approve": refund(150, run_id="r2")},
        {"approve": "e1"},
        {"ticket": "made up"},
        {"ticket": None},
        {"by": "me"},
    ],
)
def test_a_ticket_approves_only_its_own_event(send, change):
    approval = {"approve": refund(150), "ticket": send(refund(150))["ticket"]}
    assert rules_of(send(approval | change)) == ("deny", "remit.approval")


@pytest.mark.parametrize("line", [[refund(1), refund(1)], {"role": "user", "content": "Hello"}])
def test_a_first_line_is_never_taken_for_another_format(talk, line):
    assert [*map(rules_of, talk(line))] == [("deny", "remit.event")]


@pytest.mark.parametrize("line", [{"end_run": 1}, {"expire": "soon"}, {"end_run": "r1", "x": 1}, {}, None])
def test_a_wrong_line_is_denied_and_frees_nothing(talk, line):
    told = talk(refund(100), refund(100), line, refund(1))
    assert [each["findings"][0]["rule"] for each in told[2:]] == ["remit.event", "size"]


def test_expire_frees_idle_counters(talk):
    call = refund(1, time=0)
    told = talk(call, {"expire": 59}, call, {"expire": 60}, call, rules="rule rate on refund { limit 1 calls per 1m }")
    assert [each.get("verdict", each) for each in told] == ["allow", {"expired": 59}, "deny", {"expired": 60}, "allow"]


def test_the_host_is_given_the_masked_event(talk):
    assert talk(fetched("😀 secret!"))[0]["masked"] == fetched("😀 [redacted]!")


def test_the_node_example(tmp_path):
    def run(folder):
        environment = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
        return subprocess.run(
            [program("node"), folder / "agent.mjs"], env=environment, capture_output=True, text=True, timeout=120
        )

    assert run(EXAMPLE).stdout.splitlines() == [
        'ran: {"id":"A-1","note":"Write to [redacted]"}',
        'ran: {"refunded":40}',
        "asked: A refund above 100 needs a person.",
        'ran: {"refunded":150}',
        "asked: A refund above 100 needs a person.",
        "refused: A refund above 100 needs a person.",
        "refused: Today's refunds are spent. A refund above 100 needs a person.",
    ]
    broken = run(shutil.copytree(EXAMPLE, tmp_path / "node", ignore=shutil.ignore_patterns("*.remit")))
    assert broken.returncode != 0 and broken.stdout == ""
