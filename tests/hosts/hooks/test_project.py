"""The hook as `remit hook install` leaves it: the shipped ruleset, asking once, and a project's exceptions."""

import re
from itertools import count

import pytest

from remit.hosts.hooks.settings import installed_arguments
from tests.hosts.drivers import hook
from tests.hosts.hooks.test_claude_code import PROMPT, after, before, verdict
from tests.hosts.hooks.test_dialects import Agent, approving_command

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Project:
    def __init__(self, folder, command, *options):
        self.folder, self._ids = folder, count()
        folder.mkdir()
        assert command("hook", "install", "--project", folder, *options).exit_code == 0
        self.argv = installed_arguments(str(folder), None)

    def shell(self, line, *, runs=False, session="s1"):
        """Claude Code's reply. If the call `runs`, its result follows, as it does after the user's yes."""
        call = before("Bash", f"t{next(self._ids)}", command=line) | {"cwd": str(self.folder), "session_id": session}
        reply = hook(call, *self.argv)
        if runs:
            hook(after(call, {"stdout": ""}), *self.argv)
        return reply

    def question(self, line, **options):
        reply = self.shell(line, **options)
        return verdict(reply) == "ask" and reply[1]["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.fixture
def project(tmp_path, command):
    return lambda *options, name="app": Project(tmp_path / name, command, *options)


def test_only_a_yes_is_remembered_and_only_for_its_project(project, command, monkeypatch):
    app, other = project(), project("--store", "elsewhere.db", name="other")
    assert app.question("frobnicate all")
    hook(PROMPT, *app.argv)
    assert app.question("frobnicate all", runs=True)
    assert not app.question("frobnicate all", session="s2")
    assert other.question("frobnicate all", runs=True)
    assert app.question("twiddle knobs", runs=True)

    (app.folder / "src").mkdir()
    monkeypatch.chdir(app.folder / "src")
    listed = command("hook", "remembered").stdout
    assert re.findall(r"(?m)^(.*)  \(approved, until \d{4}-\d\d-\d\d\)$", listed) == ["frobnicate all", "twiddle knobs"]
    mistyped = command("hook", "forget", "twiddle knobs", "frobnicate")
    assert (mistyped.exit_code, 'did you mean "frobnicate all"?' in mistyped.stderr) == (2, True)
    assert command("hook", "forget", "frobnicate all").stdout == "Forgot frobnicate all\n"
    assert (bool(app.question("frobnicate all")), app.question("twiddle knobs")) == (True, False)
    assert command("hook", "forget", "--all").stdout == "Forgot twiddle knobs\n"
    assert (bool(app.question("twiddle knobs")), other.question("frobnicate all")) == (True, False)
    assert "frobnicate all" in command("hook", "remembered", "--project", other.folder).stdout


def test_an_approval_by_command_is_remembered_for_every_agent(project):
    app = project()
    for host, line in {"codex": "frobnicate all", "gemini": "twiddle knobs"}.items():
        agent = Agent(host, app.folder)
        agent.argv = app.argv
        agent.say(approving_command(agent.shell(line)))
        assert app.question(line, session="s2")  # It has not run yet.
        assert not agent.shell(line)
        assert (agent.shell(line, session_id="s3"), app.question(line, session="s2")) == (None, False)


def test_a_reason_names_the_command_and_no_secret(project):
    app = project()
    assert "because: `git reset --hard` throws away" in app.question("npm test && git reset --hard; ls")
    asked = app.question(f"ls; npm publish --token {KEY}")
    assert ("`npm publish --token …`" in asked, KEY in asked) == (True, False)
    denied = app.shell("ls; rm -rf ~")[2]
    assert ("`rm -rf ~` would erase" in denied, denied.count("(rule ")) == (True, 1)


def test_the_example_exception_works_and_the_agent_cannot_write_one(project):
    app = project()
    assert app.question("npm install left-pad")
    file = app.folder / ".remit/policy.remit"
    file.write_text(file.read_text().replace("# waive", "waive"))
    assert [verdict(app.shell(line)) for line in ("npm install left-pad", "pip install x")] == [None, "ask"]
    assert [verdict(app.shell(line)) for line in ("echo >> .remit/policy.remit", "remit hook uninstall")] == [
        "deny"
    ] * 2


def test_approving_leaves_the_agents_own_code_to_the_host(project):
    app = project("--approve")
    assert [verdict(app.shell(line)) for line in ("git status", "python made.py")] == ["allow", None]


def test_a_command_with_two_harms_is_quoted_once(project):
    question = project().question("ls && sudo apt-get install jq")
    assert question.count("`sudo apt-get install jq`") == 1
    assert "(rule installs); it runs as root" in question


def test_installing_to_observe_says_that_nothing_is_held_back(tmp_path, command):
    told = [command("hook", "install", "--project", tmp_path, *options).stdout for options in ([], ["--observe"])]
    assert ["holds nothing back" in each for each in told] == [False, True]
