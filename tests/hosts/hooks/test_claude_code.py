import json
import os
import sqlite3
import subprocess
import sys

import pytest

from remit.hosts.hooks import runner
from tests.hosts import shop
from tests.hosts.drivers import hook

FILES = """
facts: {type: object, properties: {project: {type: string}, protected: {type: array}}, required: [project]}
tools:
  Read: {arguments: {type: object, properties: {file_path: {type: string}}, required: [file_path]}}
"""
FILE_RULES = """
import "files.yaml"
grant Read
rule inside on Read {
  deny unless path(args.file_path) under path(facts.project) because "Outside."
  deny when path(args.file_path).name == ".env" because "Secret."
}
"""
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "Hello."}
SILENT = (0, None, "")


def before(tool, id="toolu_1", **arguments):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments, "tool_use_id": id}


def after(call, response):
    return {**call, "hook_event_name": "PostToolUse", "tool_response": response}


def verdict(reply):
    status, output, complaint = reply
    decision = output and output["hookSpecificOutput"]["permissionDecision"]
    assert (status == 2) == (decision == "deny") == bool(complaint)
    return decision


def refund(amount, id):
    return before("refund", id, order="A", amount=amount)


def test_no_objection_is_silence_unless_it_may_approve(ruleset):
    assert hook(refund(1, "a"), ruleset) == SILENT
    assert verdict(hook(refund(1, "b"), ruleset, "--approve")) == "allow"
    assert hook(refund(900, "c"), ruleset, "--approve", "--observe") == SILENT


@pytest.mark.parametrize("cwd", ["/a\0b", "/a\ud800"], ids=["null", "surrogate"])
def test_a_folder_that_cannot_exist_blocks_the_call_and_is_named_as_the_cause(ruleset, cwd):
    status, _, said = hook({**refund(1, "a"), "cwd": cwd}, ruleset)
    assert status == 2 and "a character that none can have" in said


@pytest.mark.parametrize("event", ["Notification", "PermissionRequest", "SessionEnd", "Stop"])
def test_other_events_pass(ruleset, event):
    assert hook({"hook_event_name": event, "tool_name": "wipe", "unknown": 1}, ruleset) == SILENT


def test_a_hook_that_fires_twice_charges_once(ruleset):
    assert [verdict(hook(refund(100, id), ruleset)) for id in "aaabcd"] == [None] * 5 + ["deny"]


def test_an_asked_call_holds_its_amount_until_the_next_prompt(ruleset):
    assert verdict(hook(refund(250, "a"), ruleset)) == "ask"
    assert verdict(hook(refund(100, "b"), ruleset)) == "deny"
    assert hook(PROMPT, ruleset) == SILENT
    assert verdict(hook(refund(100, "c"), ruleset)) is None


@pytest.mark.parametrize("event", ["PostToolUse", "PostToolUseFailure"])
def test_an_asked_call_that_ran_stays_charged(ruleset, event):
    hook(refund(250, "a"), ruleset)
    hook({**refund(250, "a"), "hook_event_name": event}, ruleset)
    hook(PROMPT, ruleset)
    assert [verdict(hook(refund(50, id), ruleset)) for id in "bc"] == [None, "deny"]


def test_marks_outlast_the_session_and_stay_in_it(ruleset):
    hook({**before("fetch", page="x"), "hook_event_name": "PostToolUseFailure", "error": "404"}, ruleset)
    hook({"hook_event_name": "SessionEnd", "reason": "clear"}, ruleset)
    assert verdict(hook(before("send", "b", to="ada"), ruleset)) == "deny"
    assert verdict(hook({**before("send", "b", to="ada"), "session_id": "s2"}, ruleset)) is None


def test_two_hooks_decide_apart(ruleset, tmp_path):
    (tmp_path / "strict.remit").write_text('import "tools.yaml"')
    assert [verdict(hook(refund(1, "a"), each)) for each in (ruleset, "strict.remit")] == [None, "deny"]


def test_prompts(ruleset):
    assert hook({**PROMPT, "prompt": "forbidden"}, ruleset)[1]["decision"] == "block"
    assert "cannot mask" in hook({**PROMPT, "prompt": "PIN-1"}, ruleset)[1]["systemMessage"]
    # Rules on `input` are about what the user typed.
    assert hook({**PROMPT, "prompt": "forbidden", "source": "system"}, ruleset) == SILENT
    assert hook({**PROMPT, "prompt": "<task-notification>forbidden"}, ruleset) == SILENT


def test_what_cannot_be_withheld_is_said(ruleset):
    assert (
        "Not that."
        in hook({"hook_event_name": "Stop", "last_assistant_message": "forbidden"}, ruleset)[1]["systemMessage"]
    )
    failure = {**before("fetch", page="x"), "hook_event_name": "PostToolUseFailure", "error": "poison"}
    assert hook(failure, ruleset)[1]["continue"] is False
    assert "never fire: spending" in hook({"hook_event_name": "SessionStart"}, ruleset)[1]["systemMessage"]


WHY = "Remit withheld this result: No. (rule r)"


@pytest.mark.parametrize(
    ("tool", "response", "shown"),
    [
        (
            "Bash",
            {"stdout": "poison", "stderr": "", "interrupted": False},
            {"stdout": WHY, "stderr": "", "interrupted": False},
        ),
        ("Grep", {"mode": "content", "filenames": ["poison", "b"]}, {"mode": "content", "filenames": [WHY]}),
        ("Other", {"poison as a key": 1, "type": "poison in words"}, {"type": WHY}),
        ("mcp__web__get", [{"type": "text", "text": "poison"}], [{"type": "text", "text": WHY}]),
        ("mcp__web__get", "poison", WHY),
        ("Bash", {"stdout": "a PIN-1", "interrupted": False}, {"stdout": "a [redacted]", "interrupted": False}),
        ("mcp__web__get", [{"type": "text", "text": "a PIN-1"}], [{"type": "text", "text": "a [redacted]"}]),
    ],
)
def test_a_replaced_result_keeps_its_shape(tmp_path, tool, response, shown):
    rules = 'rule r on context { deny when content contains "poison" because "No." redact /PIN-[0-9]+/ }'
    _, output, _ = hook(after(before(tool), response), shop.write_ruleset(tmp_path, rules))
    assert output["hookSpecificOutput"] == {"hookEventName": "PostToolUse", "updatedToolOutput": shown}


class TestPaths:
    @pytest.fixture
    def project(self, tmp_path):
        (tmp_path / "files.yaml").write_text(FILES)
        (tmp_path / "policy.remit").write_text(FILE_RULES)
        (tmp_path / "project").mkdir()
        return tmp_path / "project"

    def read(self, project, path, *argv, cwd=None):
        payload = {**before("Read", str(path), file_path=str(path)), "cwd": str(cwd or project)}
        return hook(payload, project.parent / "policy.remit", *(argv or ("--project", project)))[2]

    def test_links_are_resolved(self, project):
        (project / "out").symlink_to(project.parent)
        (project / "notes").symlink_to(".env")
        assert self.read(project, project / "a.txt") == self.read(project, "a.txt") == ""
        assert "Outside." in self.read(project, project / "out" / "new.txt")
        assert "Outside." in self.read(project, f"{project}/out/../a.txt")
        assert "Outside." in self.read(project, "~/a.txt")
        assert "Secret." in self.read(project, project / "notes")

    def test_a_link_keeps_its_own_name_too(self, project):
        (project / ".env").symlink_to("settings.txt")
        assert "Secret." in self.read(project, project / ".env")

    @pytest.mark.parametrize(
        ("line", "expected"),
        [
            ("cat notes", "ask"),
            ("ls && head <'./notes'", "ask"),
            ("cat keys/config", "ask"),
            ("cat guide ../project/README", None),
            (".venv/bin/pytest -q", None),
        ],
    )
    def test_links_in_a_shell_command_are_followed(self, project, line, expected):
        for name in ("home/.ssh/config", "project/.env", "project/README", "project/.venv/bin/real"):
            (file := project.parent / name).parent.mkdir(parents=True, exist_ok=True)
            file.touch(0o700 if "bin" in name else 0o600)
        for name, target in {"notes": ".env", "keys": "../home/.ssh", "guide": "README"}.items():
            (project / name).symlink_to(target)
        (project / ".venv/bin/pytest").symlink_to("real")
        payload = {**before("Bash", command=line), "cwd": str(project)}
        assert verdict(hook(payload, "coding-agent", "--project", project)) == expected

    def test_a_project_behind_a_link(self, project):
        (alias := project.with_name("alias")).symlink_to(project)
        assert self.read(project, alias / "a.txt", "--project", alias) == ""

    def test_the_project_never_comes_from_the_payload(self, project, monkeypatch):
        assert "Outside." in self.read(project, "/elsewhere/a", cwd="/elsewhere")
        assert "CLAUDE_PROJECT_DIR" in self.read(project, project / "a", "--approve")
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
        assert self.read(project, project / "a", "--approve") == ""


@pytest.mark.parametrize("prefix", ["app/.venv", "."])
def test_the_agent_cannot_write_to_what_the_hook_runs_on(tmp_path, monkeypatch, prefix):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / prefix))
    project = tmp_path / "app"
    argv = ["coding-agent", "--project", project, "--store", project / "state.db"]

    def write(name):
        return verdict(hook(before("Write", name, file_path=str(project / name)), *argv))

    assert [write(name) for name in ("main.py", "state.db", "state.db-wal")] == [None, "deny", "deny"]
    assert write(".venv/lib/site-packages/start.pth") == (None if prefix == "." else "deny")


def test_a_question_says_why_without_quoting_long_expressions():
    _, output, _ = hook(before("Bash", command="echo x > notes.txt"), "coding-agent-strict", "--project", ".")
    assert output["hookSpecificOutput"]["permissionDecisionReason"].endswith("unknown: the command writes to a file)")


def test_a_baseline_objects_too_and_its_edits_count(ruleset, tmp_path):
    (baseline := tmp_path / "org.remit").write_text('rule small on refund { deny because "Not here." }')
    assert "baseline.small" in hook(refund(1, "a"), ruleset, "--baseline", baseline)[2]
    assert hook(refund(1, "a"), ruleset) == SILENT
    baseline.write_text("rule small on refund { ask }")
    assert verdict(hook(refund(1, "b"), ruleset, "--baseline", baseline)) == "ask"
    baseline.unlink()
    assert "org.remit" in hook(refund(1, "c"), ruleset, "--baseline", baseline)[2]


def test_a_mark_is_on_the_disk_before_the_hook_answers(ruleset, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*given, **options):
        connection = connect(*given, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    hook(after(before("fetch", page="x"), "hello"), ruleset)
    assert "PRAGMA synchronous = FULL" in statements


class TestFailures:
    @pytest.mark.parametrize(
        "payload",
        [b"", b"{", b"[]", b"\xff", b"[" * 100_000, {}, {"hook_event_name": "PreToolUse"},
         {**refund(1, "a"), "session_id": 1}, {**refund(1, "a"), "tool_input": "text"}],
        ids=range(9),
    )  # fmt: skip
    def test_a_bad_payload_blocks(self, ruleset, payload):
        assert verdict(hook(payload, ruleset)) == "deny"

    @pytest.mark.parametrize(
        ("argv", "advice"),
        [
            (["missing.remit"], "Put the ruleset back"),
            (["missing"], "no ruleset named"),
            (["policy.remit", "--nonsense"], "--help"),
            (["policy.remit", "--actor", "{"], "JSON object"),
            (["policy.remit", "--scorer-model", "small"], "go together"),
            (["policy.remit", "--store", "tools.yaml"], "tools.yaml"),
        ],
    )
    def test_a_bad_setup_blocks_calls_but_no_prompt(self, ruleset, argv, advice):
        status, _, complaint = hook(refund(1, "a"), *argv)
        assert status == 2
        assert advice in complaint
        status, output, _ = hook(PROMPT, *argv)
        assert (status, list(output)) == (0, ["systemMessage"])

    def test_a_ruleset_that_no_longer_compiles(self, ruleset, tmp_path):
        assert hook(refund(1, "a"), ruleset) == SILENT
        shop.write_ruleset(tmp_path, shop.RULES.replace("args.amount > 500", "args.amuont > 500"))
        status, _, complaint = hook(refund(1, "b"), ruleset)
        assert status == 2
        assert all(words in complaint for words in ("remit check", "policy.remit:6", "amount"))
        assert "hello" not in str(hook(after(before("fetch", page="x"), "hello"), ruleset)[1]["hookSpecificOutput"])
        # That result went unrecorded, so the mark that it might have left is unknown.
        shop.write_ruleset(tmp_path)
        assert verdict(hook(before("send", "c", to="ada"), ruleset)) == "deny"

    def test_a_hook_that_takes_too_long_blocks(self, ruleset, monkeypatch):
        import signal

        monkeypatch.setattr("remit.gate.Gate.propose", lambda *_: signal.raise_signal(signal.SIGALRM))
        assert "took too long" in hook(refund(1, "a"), ruleset)[2]

    def test_the_limit_on_a_payload(self, ruleset, monkeypatch):
        payload = json.dumps({"session_id": "s", **refund(1, "a")}).encode()
        monkeypatch.setattr(runner, "MAX_PAYLOAD_BYTES", len(payload))
        assert hook(payload, ruleset) == SILENT
        assert verdict(hook(payload + b" ", ruleset)) == "deny"


class TestKeptPlan:
    def test_a_change_to_any_source_counts_whatever_its_size_and_time(self, ruleset, tmp_path):
        assert hook(before("send", "a", to="ada"), ruleset) == SILENT
        catalogue = tmp_path / "tools.yaml"
        times = catalogue.stat()
        catalogue.write_text(shop.CATALOGUE.replace("to: {type: string}", "to: {type: number}"))
        os.utime(catalogue, ns=(times.st_atime_ns, times.st_mtime_ns))
        assert verdict(hook(before("send", "b", to="ada"), ruleset)) == "deny"

    @pytest.mark.parametrize("damage", [lambda text: "", lambda text: "[]", lambda text: text.replace("500", "999")])
    def test_a_damaged_one_is_compiled_again(self, ruleset, tmp_path, damage):
        hook(PROMPT, ruleset)
        [kept] = (tmp_path / "home").rglob("*.json")
        assert kept.parent.stat().st_mode & 0o077 == 0
        kept.write_text(damage(kept.read_text()))
        assert "Too large." in hook(refund(900, "a"), ruleset)[2]

    def test_it_spares_the_compiler(self, ruleset):
        hook(PROMPT, ruleset)
        command = [sys.executable, "-X", "importtime", "-m", "remit", "hook", ruleset]
        done = subprocess.run(
            command, input=json.dumps({"session_id": "s", **refund(1, "a")}), capture_output=True, text=True
        )
        imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0
        assert "remit.gate" in imported
        assert imported.isdisjoint({"lark", "yaml", "remit_compiler", "asyncio"})


def test_twenty_hooks_at_once_never_overspend(ruleset, tmp_path):
    hook(PROMPT, ruleset, "--store", "warm-up.db")  # The plan is kept by now, and the store is still to be made.
    command = [sys.executable, "-m", "remit", "hook", ruleset]
    hooks = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        for _ in range(20)
    ]
    for number, process in enumerate(hooks):
        process.stdin.write(json.dumps({"session_id": "s", **refund(40, f"toolu_{number}")}).encode())
    for process in hooks:
        process.stdin.close()
        process.stdin = None
    outcomes = [(b"budget is spent" in process.communicate()[1], process.returncode) for process in hooks]
    assert sorted(outcomes) == [(False, 0)] * 7 + [(True, 2)] * 13


class TestLog:
    @pytest.fixture(autouse=True)
    def traffic(self, ruleset):
        for payload in (
            PROMPT,
            refund(150, "a"),
            after(refund(150, "a"), "ok"),
            before("wipe\x1b[2J", password="hunter22"),
        ):
            hook(payload, ruleset)

    def test_for_people(self, command):
        shown = command("log").stdout
        assert [line.split()[2] for line in shown.splitlines() if line.startswith("  2")] == [
            "allow",
            "ask",
            "allow",
            "deny",
        ]
        assert all(words in shown for words in ("run s1", "refund (ran)", "size: Large."))
        assert "hunter22" not in shown
        assert "\x1b" not in shown

    @pytest.mark.parametrize(
        ("options", "count"),
        [
            (["-n", 2], 2),
            (["--verdict", "ask"], 1),
            (["--run", "s2"], 0),
            (["--agent", "policy"], 4),
            (["--agent", "?"], 0),
        ],
    )
    def test_filters(self, command, options, count):
        assert len(command("log", "--format", "jsonl", *options).stdout.splitlines()) == count

    def test_the_export_is_for_preview(self, command, tmp_path):
        (tmp_path / "events.jsonl").write_text(command("log", "--export").stdout)
        (tmp_path / "new.remit").write_text(shop.RULES.replace("> 100", "> 200"))
        report = json.loads(command("preview", "policy.remit", "new.remit", "events.jsonl", "--format", "json").stdout)
        assert (report["events"], len(report["changes"])) == (4, 1)

    def test_a_missing_store_is_not_made(self, command, tmp_path):
        assert command("log", "--store", "slip.db").exit_code == 2
        assert not (tmp_path / "slip.db").exists()
