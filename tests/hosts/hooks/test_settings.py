import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from remit.cli.main import cli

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
