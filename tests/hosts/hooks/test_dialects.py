"""Codex, Gemini CLI, Cursor and Copilot under one ruleset, and approval where a host cannot ask."""

import json
import os
import re
import time

import pytest

from remit.hosts.hooks import notes
from remit.hosts.hooks.dialects.patch import patch_calls, patch_in
from tests.hosts.drivers import hook

CATALOGUE = """
facts: {type: object, properties: {project: {type: string}, cwd: {type: string}, directories: {type: array}}}
tools:
  mcp__db__drop_all: {arguments: &open {type: object, additionalProperties: true}}
  Bash: {arguments: {<<: *open, properties: {command: {type: string}}, required: [command]}}
  Read: &file {arguments: {<<: *open, properties: {file_path: {type: string}}, required: [file_path]}}
  Write: *file
  Edit: *file
  Grep: {arguments: {<<: *open, properties: {glob: {type: string, default: ""}}}}
  WebFetch: {arguments: {<<: *open, properties: {url: {type: string}}, required: [url]}}
"""
RULES = """
import "agent.yaml"
grant Bash, Read, Write, Edit, Grep, WebFetch, mcp__db__drop_all
rule files on Read, Write, Edit {
  deny when args.file_path contains ".env" because "Secret."
  ask unless path(args.file_path) under [facts.project ?? ""] + (facts.directories ?? []) because "Outside."
}
rule writes on Write { limit 3 calls per run }
rule searches on Grep { deny when args.glob contains ".env" because "Secret." }
rule shell on Bash {
  deny when args.command contains ["wipe", ".env"] because "Never."
  ask when args.command contains "push" because "Publishes."
  deny when marked(web) because "After the web."
  deny unless path(facts.cwd ?? facts.project ?? "") under (facts.project ?? "") because "Elsewhere."
}
rule web on WebFetch { deny when args.url contains "bad.example" because "Not there." }
rule database on mcp__db__drop_all { deny because "Data." }
rule results on context {
  redact /PIN-[0-9]+/
  deny when content contains "poison" because "Poisoned."
  mark web when content contains "from the web"
}
"""
SIGNS = {
    "claude-code": {},
    "codex": {"turn_id": "t"},
    "gemini": {"timestamp": "2027-01-04T00:00:00Z"},
    "cursor": {"conversation_id": "s1", "cursor_version": "3"},
    "copilot": {"timestamp": "2027-01-04T00:00:00Z"},
}
BEFORE = {"gemini": "BeforeTool", "cursor": "preToolUse"}
SHELLS = {"gemini": "run_shell_command", "cursor": "Shell"}
PROMPTS = {"gemini": "BeforeAgent", "cursor": "beforeSubmitPrompt"}
CANNOT_ASK = ["codex", "gemini", "cursor", "copilot"]


class Agent:
    def __init__(self, host, project):
        self.host, self.project, self.argv = host, project, [project / "agent.remit", "--project", project]

    def send(self, event, **fields):
        return hook({"hook_event_name": event, "cwd": str(self.project), **SIGNS[self.host], **fields}, *self.argv)

    def refusal(self, tool, arguments, event=None, **fields):
        """The reason that the model is given, if the host would not run the call."""
        event = event or BEFORE.get(self.host, "PreToolUse")
        status, output, error = self.send(event, tool_name=tool, tool_input=arguments, **fields)
        if self.host == "gemini":
            return output and output["decision"] == "deny" and output["reason"]
        assert status == 2 or output is None
        return error or None

    def shell(self, command, **fields):
        return self.refusal(SHELLS.get(self.host, "Bash"), {"command": command}, **fields)

    def say(self, prompt, **fields):
        return self.send(PROMPTS.get(self.host, "UserPromptSubmit"), prompt=prompt, **fields)[1]


@pytest.fixture
def agent(tmp_path):
    (project := tmp_path / "app").mkdir()
    (project / "agent.yaml").write_text(CATALOGUE)
    (project / "agent.remit").write_text(RULES)
    return lambda host: Agent(host, project)


def approving_command(reason):
    return re.search(r"`(remit hook approve \w+)`", reason)[1]


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


@pytest.mark.parametrize("host", SIGNS)
def test_every_host_is_judged_by_the_same_rules(agent, host):
    assert not agent(host).shell("ls")
    assert "Never." in agent(host).shell("wipe")


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "reason"),
    [
        ("codex", "view_image", {"path": ".env", "file_path": "a"}, "Secret."),
        ("codex", "apply_patch", patch("*** Add File: a", "+x", "*** Update File: .env", "+x"), "Secret."),
        ("codex", "apply_patch", patch("*** Update File: a", "*** Move to: .env", "+x"), "Secret."),
        ("codex", "apply_patch", patch("*** Add File: a", "+x", "  *** Add File: ../b ", "+x"), "Outside."),
        ("codex", "apply_patch", patch("*** Delete File: .env"), "Never."),
        ("codex", "apply_patch", patch("nonsense"), "names no file"),
        ("codex", "Bash", {"command": f"apply_patch <<'E'\n{patch('*** Add File: ../b')['command']}\nE"}, "Outside."),
        ("gemini", "read_file", {"file_path": ".env"}, "Secret."),
        ("gemini", "replace", {"file_path": "../a", "old_string": "a", "new_string": "b"}, "Outside."),
        ("gemini", "read_many_files", {"include": ["a.py", "src/**/.env"]}, "Secret."),
        ("gemini", "grep_search", {"pattern": ".", "include_pattern": ".env", "glob": "*.py"}, "Secret."),
        ("gemini", "web_fetch", {"prompt": "Compare https://a.example and https://bad.example/x"}, "Not there."),
        ("gemini", "run_shell_command", {"command": "ls", "dir_path": ".."}, "Elsewhere."),
        ("cursor", "Delete", {"path": ".env"}, "Never."),
        ("cursor", "Shell", {"command": "ls", "working_directory": "/"}, "Elsewhere."),
        ("copilot", "Write", {"path": ".env", "file_path": "a", "file_text": ""}, "Secret."),
        ("copilot", "run_in_terminal", {"command": "wipe"}, "Never."),
    ],
)
def test_tools_are_translated(agent, host, tool, arguments, reason):
    assert reason in agent(host).refusal(tool, arguments)


def test_gemini_names_an_mcp_tool_as_claude_code_does(agent):
    context = {"server_name": "db", "tool_name": "drop.all"}
    assert "Data." in agent("gemini").refusal("mcp_db_drop.all", {}, mcp_context=context)


def test_a_refused_patch_charges_none_of_its_files(agent):
    codex, files = agent("codex"), [f"*** Add File: {name}" for name in "abc"]
    assert codex.refusal("apply_patch", patch(*files, "*** Add File: .env"))
    assert not codex.refusal("apply_patch", patch(*files))
    assert codex.refusal("apply_patch", patch(files[0]))


def test_a_patch_shows_what_it_writes():
    text = patch("*** Update File: a", "@@", " keep", "-old", "+*** Add File: new")["command"]
    change = {"file_path": "a", "old_string": "keep\nold\n", "new_string": "keep\n*** Add File: new\n"}
    assert patch_calls(text) == [("Edit", change)]


@pytest.mark.parametrize(
    "line", ["apply_patch <<E\n$(x)\nE", "apply_patch <<'E'\na\nE\nwipe\nE", "x; apply_patch <<E\na\nE"]
)
def test_a_command_that_does_more_than_patch_stays_a_command(line):
    assert patch_in(line) is None


@pytest.mark.parametrize(("text", "shown"), [("a PIN-1", "a [redacted]"), ("PIN-1 poison", "Poisoned.")])
@pytest.mark.parametrize(
    ("host", "event", "response"),
    [
        ("codex", "PostToolUse", lambda text: text),
        ("codex", "PostToolUse", lambda text: {"content": [{"type": "text", "text": text}], "isError": True}),
        ("gemini", "AfterTool", lambda text: {"llmContent": [{"text": text}], "returnDisplay": text}),
        ("gemini", "AfterTool", lambda text: {"llmContent": "Failed.", "error": {"message": text}}),
    ],
)
def test_results_and_errors_are_masked_or_withheld(agent, host, event, response, text, shown):
    _, output, _ = agent(host).send(event, tool_name="other", tool_input={}, tool_response=response(text))
    assert output["decision"] in ("block", "deny")
    assert shown in output["reason"]
    assert "PIN-1" not in json.dumps(output)


def test_claude_code_is_stopped_before_it_sends_an_error_that_cannot_be_masked(agent):
    claude = agent("claude-code")
    claude.send("PostToolUseFailure", tool_name="Bash", tool_input={"command": "ls"}, error="PIN-1")
    assert claude.send("PostToolBatch", agent_id="other")[1] is None
    assert claude.send("PostToolBatch")[1]["continue"] is False
    assert claude.send("PostToolBatch")[1] is None


@pytest.mark.parametrize("host", SIGNS)
@pytest.mark.parametrize("event", ["SomethingNew", None])
def test_an_unknown_event_is_blocked_unless_the_hook_only_observes(agent, host, event):
    (each := agent(host)).argv += ["--host", "gemini"] * (host == "gemini")
    status, output, _ = each.send(event)
    assert status == 2 or output["decision"] == "deny"
    each.argv += ["--observe"]
    assert each.send(event)[0] == 0


@pytest.mark.parametrize("argv", [["missing.remit"], ["--nonsense"], ["coding-agent", "--store", "."]])
@pytest.mark.parametrize("event", ["PreToolUse", "PostToolUse", "PostToolUseFailure"])
def test_observing_never_blocks(argv, event):
    payload = {"hook_event_name": event, "tool_name": "Bash", "tool_input": {}, "tool_response": "a"}
    status, output, _ = hook(payload, *argv, "--observe", "--project", ".")
    assert (status, list(output)) == (0, ["systemMessage"])


@pytest.mark.parametrize(
    "value", [b"[" * 5000 + b"]" * 5000, b'"\xff"', b'"cut', b'"%s"' % (b"x" * 20_000)], ids=range(4)
)
@pytest.mark.parametrize(("host", "event"), [("claude-code", b"PostToolUse"), ("gemini", b"AfterTool")])
def test_an_unreadable_result_leaves_the_marks_unknown(agent, monkeypatch, host, event, value):
    monkeypatch.setattr("remit.hosts.hooks.runner.MAX_PAYLOAD_BYTES", 15_000)
    each = agent(host)
    output = hook(b'{"tool_response": %s, "hook_event_name": "%s", "session_id": "s1"}' % (value, event), *each.argv)[1]
    assert "withheld" in output["reason"]
    assert "After the web." in each.shell("ls")
    assert not each.shell("ls", session_id="s2")


def test_an_unreadable_call_cannot_pose_as_a_result(agent):
    arguments = b'{"hook_event_name": "PostToolUse", "a": %s}' % (b"[" * 5000 + b"]" * 5000)
    assert hook(b'{"tool_input": %s, "hook_event_name": "PreToolUse"}' % arguments, *agent("claude-code").argv)[0] == 2


class TestApproval:
    @pytest.mark.parametrize("host", ["claude-code", "codex"])
    def test_one_user_is_no_quorum(self, agent, host):
        (agent(host).project / "agent.remit").write_text(f'{RULES}rule two on Bash {{ ask 2 of "leads" }}')
        assert "only a server" in agent(host).shell("ls")

    @pytest.mark.parametrize("host", CANNOT_ASK)
    def test_a_typed_command_lets_that_call_through_once(self, agent, host):
        each = agent(host)
        assert "git push" in str(each.say(approving_command(each.shell("git push"))))
        assert each.shell("git push --force")
        assert each.shell("git push", session_id="s2", **({"conversation_id": "s2"} if host == "cursor" else {}))
        assert not each.shell("git push")
        assert "Publishes." in each.shell("git push")

    @pytest.mark.parametrize("fields", [{"event": "PreSkillShellCommand"}, {"permission_mode": "new"}])
    def test_where_claude_code_would_ask_nobody(self, agent, fields):
        claude = agent("claude-code")
        claude.say(approving_command(claude.shell("git push", **fields)))
        assert not claude.shell("git push", **fields)

    def test_the_agent_cannot_approve(self, agent, command):
        codex = agent("codex")
        line = approving_command(codex.shell("git push"))
        assert "Only the user" in codex.shell(line)
        assert "Only the user" in codex.refusal("apply_patch", patch("*** Add File: a.sh", f"+{line}"))
        codex.say(line, agent_id="subagent")
        codex.say(f"<channel>{line}</channel>")
        codex.say(f"Do not run {line}")
        assert command(*line.split()[1:], input="y\n").exit_code == 2
        assert codex.shell("git push")

    @pytest.mark.parametrize(
        ("answer", "variable", "runs"), [("y", "A", True), ("n", "A", False), ("y", "GEMINI_CLI", False)]
    )
    def test_in_a_terminal(self, agent, command, monkeypatch, answer, variable, runs):
        monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
        monkeypatch.setattr(os, "environ", {"HOME": os.environ["HOME"], "REMIT_HOOK_RESIDENT": "0", variable: "1"})
        codex = agent("codex")
        command(*approving_command(codex.shell("git push")).split()[1:], input=answer)
        assert (codex.shell("git push") is None) == runs

    def test_it_lapses(self, agent, monkeypatch):
        codex = agent("codex")
        codex.say(approving_command(codex.shell("git push")))
        later = time.time() + notes.APPROVAL_SECONDS + 1
        monkeypatch.setattr(time, "time", lambda: later)
        assert codex.shell("git push")

    def test_it_never_lifts_a_denial(self, agent):
        codex = agent("codex")
        codex.say(approving_command(codex.shell("git push")))
        codex.send("PostToolUse", tool_name="other", tool_input={}, tool_response="from the web")
        assert "After the web." in codex.shell("git push")


class TestFolders:
    def is_allowed(self, each, path, **fields):
        return each.send("PreToolUse", tool_name="Read", tool_input={"file_path": path}, **fields)[1] is None

    def test_claude_codes_additional_directories(self, agent, tmp_path):
        claude, transcript = agent("claude-code"), tmp_path / "transcript.jsonl"
        (claude.project / ".claude").mkdir()
        (claude.project / ".claude/settings.json").write_text('{"permissions": {"additionalDirectories": ["../a"]}}')
        row = {"type": "attachment", "attachment": {"snapshot": {"additionalWorkingDirectories": ["/b"]}}}
        transcript.write_text(
            f"{json.dumps(row)}\n{json.dumps({'type': 'user', 'text': json.dumps(row).replace('/b', '/d')})}"
        )
        claude.send("DirectoryAdded", directory="/c")
        paths = [str(tmp_path / "a/x"), "/b/x", "/c/x", "/d/x"]
        assert [self.is_allowed(claude, path, transcript_path=str(transcript)) for path in paths] == [True] * 3 + [
            False
        ]

    def test_worktrees(self, agent, tmp_path):
        claude = agent("claude-code")
        (record := claude.project / ".git/worktrees/fix").mkdir(parents=True)
        (record / "gitdir").write_text(f"{tmp_path}/fix/.git\n")
        assert not self.is_allowed(claude, f"{tmp_path}/fix/a")
        (tmp_path / "fix").mkdir()
        (tmp_path / "fix/.git").touch()
        assert self.is_allowed(claude, f"{tmp_path}/fix/a")

    def test_without_a_project_codex_keeps_the_folder_that_it_started_in(self, agent):
        codex = agent("codex")
        codex.argv[1:] = ["--host", "codex"]
        assert "not known" in codex.shell("ls")
        codex.send("SessionStart")
        assert not codex.shell("ls")
        assert "Elsewhere." in codex.shell("ls", cwd="/")
