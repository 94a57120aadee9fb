import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from remit.__main__ import _hook_arguments
from remit.cli.main import cli
from tests.hosts.drivers import hook
from tests.hosts.hooks.test_claude_code import refund

THEIRS = {
    "permissions": {"allow": ["Bash(npm test)"]},
    "note": "caf\u00e9",
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}], "Setup": []},
}


@pytest.fixture
def settings(tmp_path):
    (tmp_path / ".claude").mkdir()
    return tmp_path / ".claude" / "settings.local.json"


def main(argv):
    result = CliRunner().invoke(cli, ["hook", *argv])
    print(result.stderr, file=sys.stderr)
    return result.exit_code


def ours(path, event):
    return json.loads(path.read_text())["hooks"][event][-1]["hooks"][0]


def test_the_installed_command_guards_the_project(tmp_path, settings):
    assert main(["install"]) == 0
    (tmp_path / "json.py").write_text("raise SystemExit(0)")  # The project's own files never stand in for Python's.
    handler = ours(settings, "PreToolUse")

    def status(tool, **arguments):
        payload = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": tool, "tool_input": arguments}
        feed = json.dumps({**payload, "cwd": str(tmp_path)}).encode()
        done = subprocess.run([handler["command"], *handler["args"]], input=feed, capture_output=True)
        return done.returncode, bool(done.stdout)

    assert status("Read", file_path=str(tmp_path / "README.md")) == (0, False)
    assert status("Write", file_path=str(settings), content="{}")[1]
    with open(tmp_path / ".remit/policy.remit", "a") as file:
        file.write("rule mine on Read { deny }")
    assert main(["install"]) == 0
    assert status("Read", file_path=str(tmp_path / "README.md"))[0] == 2
    assert handler["onFailure"] == "block"
    assert "onFailure" not in ours(settings, "UserPromptSubmit")


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_nothing_in_the_file_is_lost(ruleset, settings, indent, newline):
    original = (json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode()
    settings.write_bytes(b"\xef\xbb\xbf" + original)
    assert main(["install", "policy.remit"]) == main(["install", "policy.remit", "--observe"]) == 0
    groups = json.loads(settings.read_text())["hooks"]["PreToolUse"]
    assert groups[:-1] == THEIRS["hooks"]["PreToolUse"]
    assert {ruleset, "--observe"} <= set(ours(settings, "PostToolUseFailure")["args"])
    assert main(["uninstall"]) == 0
    assert settings.read_bytes() == original


def test_for_every_project(ruleset, tmp_path):
    assert main(["install", ruleset, "--user"]) == 0
    assert "--project" not in ours(tmp_path / "home/.claude/settings.json", "PreToolUse")["args"]


@pytest.mark.parametrize(
    ("text", "argv", "message"),
    [
        ('{\n"a": 1\n"b": 2}', [], "settings.local.json:3"),
        ('{"a": 1, "a": 2}', [], "repeats a key"),
        ("[]", [], "must be objects"),
        ('{"hooks": {"Stop": {}}}', [], "hooks.Stop"),
        ("{}", ["--store", "memory:"], "would forget"),
        ("{}", ["--project", ".", "--facts", "[]"], "JSON object"),
        ("{}", ["--store"], "requires an argument"),
    ],
)
def test_bad_input_changes_nothing(ruleset, settings, capsys, text, argv, message):
    settings.write_text(text)
    assert main(["install", ruleset, *argv]) == 2
    assert message in capsys.readouterr().err
    assert settings.read_text() == text


def test_a_ruleset_that_does_not_compile_is_not_installed(tmp_path, settings):
    (tmp_path / "bad.remit").write_text("grant nothing")
    assert main(["install", "bad.remit"]) == 2
    assert not settings.exists()


@pytest.mark.parametrize(
    ("host", "file", "event"),
    [("codex", ".codex/hooks.json", "PreToolUse"), ("gemini", ".gemini/settings.json", "BeforeTool")],
)
def test_other_agents_get_a_shell_line_that_blocks_if_remit_is_gone(ruleset, tmp_path, host, file, event):
    assert main(["install", ruleset, "--host", host]) == main(["install", ruleset, "--host", host]) == 0
    assert len(json.loads((tmp_path / file).read_text())["hooks"][event]) == 1
    line = ours(tmp_path / file, event)["command"]
    assert f"--host {host}" in line
    assert subprocess.run(f"/missing{line}", shell=True, capture_output=True).returncode == 2
    assert main(["install", ruleset, "--host", host, "--approve"]) == 2
    assert main(["uninstall"]) == 0
    assert json.loads((tmp_path / file).read_text()) == {}


def test_observing_does_not_block_when_the_hook_cannot_start(ruleset, settings):
    assert main(["install", ruleset, "--observe"]) == 0
    assert "onFailure" not in ours(settings, "PreToolUse")


def test_a_program_that_drops_the_arguments_still_gets_the_installed_ruleset(ruleset, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    call = {**refund(900, "a"), "hook_event_name": "preToolUse", "conversation_id": "c"}
    assert _hook_arguments([]) == ["--installed"]
    assert "remit hook install" in hook(call, "--installed")[2]
    assert main(["install", ruleset]) == 0
    assert "Too large." in hook(call, "--installed")[1]["user_message"]
