import json
import os
import shutil
from pathlib import Path

import pytest

from remit.authoring.preview import sides
from remit.reports import markup
from tests.cli.shop import TOKEN, TOOLS, commit, fetched, git, log, refund, ruleset
from tests.programs import program

OLD = "rule size on refund {\n  deny when args.amount > 500\n}"
NEW = "rule size on refund {\n  deny when args.amount > 900\n}\nrule tiny on refund {\n  ask when args.amount < 5\n}"
TRAFFIC = [refund(1), refund(2), refund(3, run_id="r2"), refund(50), refund(600, run_id="r2"), fetched()]


@pytest.fixture
def preview(command):
    def result(old, new, events, *flags):
        return command("preview", ruleset(old, "old.remit"), ruleset(new, "new.remit"), log(*events), *flags)

    return result


def moves(result):
    assert result.exit_code == 0, result.stderr
    return [(each["event_id"], each["old"], each["new"]) for each in json.loads(result.stdout)["changes"]]


def test_changes_are_grouped_with_the_loosened_first(preview):
    assert (
        preview(OLD, NEW, TRAFFIC).stdout
        == """\
Loosened
  deny → allow  size  1 event in 1 run
    was: args.amount > 500 (old.remit:4:3)
      refund, event e5 of run r2 (events.jsonl:5)
        {"amount": 600}

Tightened
  allow → ask  tiny  3 events in 2 runs
    now: args.amount < 5 (new.remit:7:3)
      refund, event e1 of run r1 (events.jsonl:1)
        {"amount": 1}
      refund, event e3 of run r2 (events.jsonl:3)
        {"amount": 3}
      refund, event e2 of run r1 (events.jsonl:2)
        {"amount": 2}

6 events in 2 runs: 1 loosened, 3 tightened.
"""
    )


def test_json(preview):
    common = {"run_id": "r2", "tool": "refund"}
    assert json.loads(preview(OLD, NEW, TRAFFIC[2:], "--format", "json").stdout) == {
        "events": 4,
        "changes": [
            {"event_id": "e1", **common, "old": "allow", "new": "ask", "rules": ["tiny"]},
            {"event_id": "e3", **common, "old": "deny", "new": "allow", "rules": ["size"]},
        ],
    }
    assert json.loads(preview(OLD, OLD, TRAFFIC, "--format", "json").stdout) == {"events": 6, "changes": []}


def test_each_side_has_its_own_state_so_a_limit_shows_its_later_effects(preview):
    old, new = (f"rule cap on refund {{ limit {most} of args.amount per run }}" for most in (100, 150))
    result = preview(old, new, [refund(150), refund(10)], "--format", "json")
    assert moves(result) == [("e1", "deny", "allow"), ("e2", "allow", "deny")]


@pytest.mark.parametrize(("flags", "later"), [([], []), (["--no-approve"], [("e2", "deny", "allow")])])
def test_asks_count_as_approved_unless_told_otherwise(preview, flags, later):
    old = "rule cap on refund { limit 100 of args.amount per run }"
    new = old + "\nrule big on refund { ask when args.amount > 50 }"
    assert moves(preview(old, new, [refund(100), refund(1)], "--format", "json", *flags)) == [
        ("e1", "allow", "ask"),
        *later,
    ]


@pytest.mark.parametrize(
    ("amount", "fail_on", "status"),
    [(50, "changed", 0), (1, "changed", 1), (1, "loosened", 0), (600, "loosened", 1)],
)
def test_fail_on(preview, amount, fail_on, status):
    assert preview(OLD, NEW, [refund(amount)], "--fail-on", fail_on).exit_code == status


@pytest.mark.parametrize("events", [[], ["oops"], [refund(1)]])
def test_fail_on_does_not_pass_traffic_that_no_new_rule_saw(preview, events):
    result = preview(OLD, "rule rate on refund { limit 1 calls per 1m }", events, "--fail-on", "loosened")
    assert result.exit_code == 2 and "has checked nothing" in result.stderr


def test_traffic_that_no_rule_saw_is_not_called_unchanged(preview):
    assert preview(OLD, NEW, ["oops"]).stdout.startswith("1 event in 0 runs: nothing could be compared.")


def test_masked_events_are_counted_apart(preview):
    events = [refund(600), refund(600, meta={"masked": []}), refund(600, meta={"masked": ["/arguments/note"]})]
    text = preview(OLD, NEW, events).stdout
    assert "2 loosened, 0 tightened; of the masked events, 1 loosened" in text
    assert text.index("Loosened\n") < text.index("Loosened, in masked events\n")
    changes = json.loads(preview(OLD, NEW, events, "--format", "json").stdout)["changes"]
    assert [change.get("masked") for change in changes] == [None, None, True]


def test_what_changes_no_verdict_is_told_too(preview):
    new = OLD + "\nrule trial on refund { warn when args.amount > 10  redact args.amount }"
    result = preview(OLD, new, [refund(50), "oops"], "--fail-on", "changed")
    assert result.exit_code == 0
    for told in ("allow + warn  trial", "What is redacted changes in 1 event", "The first: events.jsonl:2"):
        assert told in result.stdout


@pytest.mark.parametrize("output", ["text", "markdown", "html"])
def test_examples_are_masked_by_either_side_before_they_are_cut(preview, output):
    call = refund(600, f"card-4242 {'.' * 80} {TOKEN}")
    call["arguments"]["password"] = "hunter2"
    report = preview(OLD + "\nrule hide on any { redact /card-[0-9]+/ }", NEW, [call], "--format", output).stdout
    assert "[redacted]" in report
    assert not any(secret in report for secret in ("4242", "ghp_", "hunter2"))


@pytest.mark.parametrize("output", ["text", "markdown", "html", "json"])
def test_a_value_that_was_masked_earlier_stays_masked(preview, output):
    old = "rule hide on refund { redact args.note }"
    call = refund(1, "Blue Heron 4821")
    call["arguments"]["password"] = "hunter2"
    later = fetched("set BLUE-HERON-4821 for ann, with hunter2", run_id="r2")
    alone = {"run_id": "r3", "kind": "context", "source": "refund", "arguments": {"amount": 1, "note": "Kestrel"}}
    report = preview(old, old + "\nrule stop on context { deny }", [call, later, alone], "--format", output).stdout
    assert "e3" in report and not any(secret in report for secret in ("HERON", "4821", "hunter2", "Kestrel"))
    assert output == "json" or "set [redacted] for ann, with [redacted]" in report


def test_markdown_fits_a_comment(preview):
    new = "\n".join(f"rule r{number} on refund {{ ask }}" for number in range(80))
    report = preview("", new, [refund(1, "é" * 999)] * 3, "--format", "markdown").stdout
    assert markup.MAX_BYTES * 0.9 < len(report.encode()) <= markup.MAX_BYTES
    assert report.count("| Tightened |") == 80 and "Left out to fit a comment" in report
    assert report.count("<details>") == report.count("</details>")


@pytest.fixture
def long_input(monkeypatch):
    """Makes a few events count as a long input."""
    monkeypatch.setattr(sides, "BATCH_BYTES", 500)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    return [*TRAFFIC, "oops", refund(200, "\ud800 secret"), '{"a":' * 500 + "1" + "}" * 500] * sides.LONG_BATCHES


def test_a_second_process_gives_the_same_report(preview, long_input, monkeypatch):
    old = OLD + "\nrule cap on refund { ask when args.amount > 100  limit 900 of args.amount per run  redact /secret/ }"
    Path("pickle.py").write_text("raise SystemExit('imported from the current folder')")
    apart = preview(old, NEW, long_input, "--format", "html")
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert (apart.exit_code, apart.stdout) == (0, preview(old, NEW, long_input, "--format", "html").stdout)


def test_a_second_process_that_ends_early_is_an_error(preview, long_input, monkeypatch):
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    result = preview(OLD, NEW, long_input)
    assert (result.exit_code, result.stdout) == (2, "") and "ended early" in result.stderr


def test_a_revision_brings_its_own_imports(command):
    ruleset('import "caps.yaml"\nrule size on refund { deny when args.amount > data.most }', "agent/policy.remit")
    Path("agent/caps.yaml").write_text("data: {most: 500}")
    commit()
    Path("agent/caps.yaml").write_text("data: {most: 900}")
    events = Path(log(refund(600))).resolve()
    for folder, old in [
        (".", "HEAD:agent/policy.remit"),
        ("agent", "main:policy.remit"),
        (".", "HEAD:./policy.remit"),
        (".", "HEAD:agent/policy.remit"),
    ]:
        os.chdir(folder)
        result = command("preview", old, events.with_name("agent") / "policy.remit", events, "--format", "json")
        assert moves(result) == [("e1", "deny", "allow")]


def test_a_ruleset_that_did_not_exist_denies_everything(command):
    commit()
    result = command("preview", "HEAD:policy.remit", ruleset(OLD), log(refund(1), fetched()), "--format", "json")
    assert moves(result) == [("e1", "deny", "allow"), ("e2", "deny", "allow")]
    assert "HEAD:policy.remit does not exist" in result.stderr


def test_a_ruleset_that_is_on_neither_side_is_an_error(command):
    commit()
    result = command("preview", "main:polcy.remit", "HEAD:polcy.remit", log(refund(1)), "--fail-on", "changed")
    assert result.exit_code == 2 and "there is no ruleset at main:polcy.remit" in result.stderr


def test_a_plan_and_a_link_in_a_revision(command):
    command("compile", ruleset(OLD), "-o", "plan.json")
    Path("link.remit").symlink_to("policy.remit")
    commit()
    for old in ("HEAD:plan.json", "HEAD:link.remit"):
        assert moves(command("preview", old, ruleset(NEW), log(refund(600)), "--format", "json")) == [
            ("e1", "deny", "allow")
        ]


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("nowhere:policy.remit", "git has no revision `nowhere`"),
        ("--help:policy.remit", "git has no revision `--help`"),
        ("HEAD:../policy.remit", "leaves the repository"),
        ("HEAD:policy.remit", "this is HEAD:policy.remit, not the file on disk"),
        ("HEAD:./", "this is a folder"),
        ("absent.remit", "absent.remit"),
    ],
)
def test_a_side_that_cannot_be_read_is_an_error_and_not_a_denial(command, old, message):
    Path(ruleset(OLD)).with_name("tools.yaml").unlink()
    commit()
    Path("tools.yaml").write_text(TOOLS)
    result = command("preview", "--", old, "policy.remit", log(refund(1)))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_path_that_could_be_two_files_is_refused(command):
    ruleset(OLD), ruleset(OLD, "agent/policy.remit"), commit()
    os.chdir("agent")
    assert "could be two files" in command("preview", "HEAD:policy.remit", "policy.remit", log()).stderr


def test_from_a_tool_list_to_a_preview_in_a_new_repository(command):
    def tool(name, reads, **properties):
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        return {"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": reads}}

    def call(name, **arguments):
        return {"run_id": "r1", "kind": "tool_call", "tool": name, "arguments": arguments}

    def passes(*words):
        result = command(*words)
        assert result.exit_code == 0, result.output
        return result

    tools = [tool("get_issue", True, repo={"type": "string"}), tool("close_issue", False, repo={"type": "string"})]
    Path("saved.json").write_text(json.dumps({"tools": tools}))
    passes("init", "saved.json")
    policy = Path("policy.remit")
    policy.write_text(policy.read_text() + 'rule vault on get_issue { deny when args.repo == "vault" }\n')
    passes("fmt", policy), passes("check", policy), passes("test")
    commit()

    policy.write_text(policy.read_text().replace('== "vault"', '== "payroll"'))
    events = log(
        *(call("get_issue", repo=name) for name in ("app", "vault", "payroll")), call("close_issue", repo="app")
    )
    result = passes("preview", "HEAD:policy.remit", policy, events, "--interval", "1s", "--format", "json")
    assert moves(result) == [("e2", "deny", "allow"), ("e3", "allow", "deny")]
    assert git("status", "--short").split() == ["M", "policy.remit", "??", events]


def test_the_page_filters_and_hostile_text_stays_text(preview):
    from playwright.sync_api import sync_playwright

    hostile = "</pre></script><img src=x onerror=document.title=1><script>document.title=1</script>"
    events = [*TRAFFIC, refund(600, hostile, run_id=hostile[:60])]
    events += [refund(700 + number, f"order-{number}!") for number in range(16)]
    Path("page.html").write_text(preview(OLD, NEW, events, "--format", "html").stdout, encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        noticed = []
        page.on("console", lambda message: noticed.append(message.text))
        page.on("request", lambda request: noticed.append(request.url))
        page.goto(address := Path("page.html").resolve().as_uri())

        def shown():
            return page.locator("details:visible summary code").all_inner_texts()

        assert hostile in page.inner_text("main") and page.locator("img").count() == 0
        assert shown() == ["size", "tiny"]
        assert page.locator("li:visible").count() == 21
        page.fill("[type=search]", "order-15!")
        assert page.locator("li:visible pre").all_text_contents() == ['{"amount": 715, "note": "order-15!"}']
        assert page.locator("dd:visible code").all_inner_texts() == [f"deny when args.amount > {n}" for n in (500, 900)]
        assert page.inner_text("output") == "Showing 1 of 21"
        page.fill("[type=search]", "TINY")
        assert page.inner_text(".old:visible") == "no such rule"
        assert shown() == ["tiny"]
        page.fill("[type=search]", "")
        page.uncheck("[value=tightened]")
        assert shown() == ["size"]
        assert (page.title(), noticed) == ("Remit preview: new.remit", [address])
