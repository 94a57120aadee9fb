"""The installed hook in the real programs, each against a scripted model in an empty network namespace.

Set REMIT_TEST_AGENTS to the `node_modules` folder of `npm install @anthropic-ai/claude-code @openai/codex
@google/gemini-cli`. It needs Linux with user namespaces.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.hooks.real_agent import PORT
from tests.hosts.hooks.test_dialects import CATALOGUE, RULES, patch

MODULES = Path(os.environ.get("REMIT_TEST_AGENTS", "")).absolute()
URL = f"http://127.0.0.1:{PORT}"
pytestmark = pytest.mark.skipif("REMIT_TEST_AGENTS" not in os.environ, reason="REMIT_TEST_AGENTS is not set")


class Project:
    def __init__(self, folder, command, host, *, shipped=False):
        self.host, self.home, self.app = host, folder / "home", folder / "app"
        subprocess.run(["git", "init", "-q", self.app], check=True)
        self.write(self.app / "agent.yaml", CATALOGUE + "  Skill: {arguments: *open}\n")
        self.write(self.app / "agent.remit", RULES + "grant Skill\n")
        self.write(self.app / "pin", "PIN-4242")
        ruleset = [] if shipped else [self.app / "agent.remit"]
        assert command("hook", "install", *ruleset, "--host", host, "--project", self.app).exit_code == 0

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def shell(self, line):
        tool = {"claude-code": "Bash", "codex": "exec_command", "gemini": "run_shell_command"}[self.host]
        return [tool, {"cmd" if self.host == "codex" else "command": line}]

    def run(self, calls, prompt="Go.", options=(), resume=False, **job):
        """Gives the prompts that a person got, and all that the model was sent."""
        env = {"HOME": str(self.home), "PATH": f"{Path(shutil.which('node')).parent}:/usr/bin:/bin:{self.home}/bin"}
        if self.host == "claude-code":
            env |= {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "scripted"}
            streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
            words = [*streams, "--permission-prompt-tool=stdio"] if "answer" in job else [prompt]
            words = [next(MODULES.glob("@anthropic-ai/claude-code-linux-*/claude")), "-p", *words, *options]
        elif self.host == "codex":
            provider = f'model_providers.s = {{name = "s", base_url = "{URL}/v1", wire_api = "responses"}}'
            trust = f'projects."{self.app}".trust_level = "trusted"'
            self.write(
                self.home / ".codex/config.toml", f'model = "gpt-5.5"\nmodel_provider = "s"\n{provider}\n{trust}'
            )
            words = [next(MODULES.glob("@openai/codex-linux-*/vendor/*/bin/codex")), "exec", "-s", "danger-full-access"]
            words += [*["resume", "--last"] * resume, "--dangerously-bypass-hook-trust", prompt]
        else:
            self.write(self.home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
            self.write(self.home / ".gemini/trustedFolders.json", {str(self.app): "TRUST_FOLDER"})
            env |= {"GEMINI_API_KEY": "scripted", "GOOGLE_GEMINI_BASE_URL": URL}
            words = [MODULES / ".bin/gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", prompt]
            words += ["--resume", "latest"] * resume
        job |= {"command": list(map(str, words)), "env": env, "cwd": str(self.app), "calls": calls}
        self.write(self.home / "job.json", job)
        # The namespace of processes ends with the script, and so does the hook's resident process.
        script = [sys.executable, Path(__file__).with_name("real_agent.py"), self.home / "job.json"]
        done = subprocess.run(["unshare", "-rnpf", "--mount-proc", *script], capture_output=True, check=True)
        seen = json.loads(done.stdout)
        assert seen["requests"], seen["printed"]
        return seen["prompts"], json.dumps(seen["requests"])

    def made(self):
        return sorted(path.name for path in self.app.glob("made-*"))


@pytest.fixture
def project(tmp_path, command):
    return lambda host: Project(tmp_path, command, host)


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"])
def test_claude_code_asks_in_every_mode_and_refuses_without_a_person(project, mode):
    app = project("claude-code")
    calls, options = [app.shell("touch made-push")], ["--permission-mode", mode]
    assert "Publishes." in app.run(calls, options=options)[1]
    assert len(app.run(calls, options=options, answer="deny")[0]) == 1
    assert app.made() == []
    app.run(calls, options=options, answer="allow")
    assert app.made() == ["made-push"]


def test_claude_code_never_sends_a_secret_and_judges_a_skills_commands(project, tmp_path):
    app = project("claude-code")
    app.write(app.app / ".claude/skills/x/SKILL.md", "---\nname: x\ndescription: y\n---\n!`touch made-wipe`\n")
    app.write(tmp_path / "more/a", "in the added folder")
    calls = [["Skill", {"skill": "x"}], ["Read", {"file_path": str(tmp_path / "more/a")}]]
    calls += map(app.shell, ["cat pin", "cat pin; false", "touch made-later"])
    _, sent = app.run(calls, options=["--permission-mode", "bypassPermissions", "--add-dir", tmp_path / "more"])
    assert all(text in sent for text in ("[redacted]", "in the added folder"))
    assert ("PIN-4242" in sent, app.made()) == (False, [])


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_calls_are_judged_results_masked_and_a_typed_command_approves(project, host):
    app = project(host)
    lines = ["touch made-plain", "touch made-wipe", "cat pin; false", "touch made-push"]
    patches = [
        ["apply_patch", patch("*** Add File: made-a", "+a", f"*** Add File: {name}", "+b")["command"]]
        for name in (".env", "made-b")
    ]
    _, sent = app.run([*map(app.shell, lines), *patches[:1] * (host == "codex")])
    assert all(text in sent for text in ("Never.", "[redacted]", "Publishes."))
    assert ("PIN-4242" in sent, app.made()) == (False, ["made-plain"])
    calls = [app.shell(lines[-1]), *patches[1:] * (host == "codex")]
    app.run(calls, re.search(r"remit hook approve \w+", sent)[0], resume=True)
    assert app.made() == ["made-a", "made-b"] * (host == "codex") + ["made-plain", "made-push"]


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_the_shipped_ruleset_asks_once_and_remembers_only_a_yes(tmp_path, command, host):
    app = Project(tmp_path, command, host, shipped=True)
    app.write(tool := app.home / "bin/frobnicate", "#!/bin/sh\nmktemp made-XXXX")
    tool.chmod(0o700)
    app.write(app.home / ".profile", "PATH=$PATH:~/bin")  # Codex starts a login shell.
    calls = [app.shell("frobnicate all")]
    if host == "claude-code":
        options = ["--permission-mode", "bypassPermissions"]
        app.run(calls, options=options)
        app.run(calls, options=options, answer="deny")
        assert app.made() == []
        [prompt], _ = app.run(calls, options=options, answer="allow")
        assert "`frobnicate all` is new" in json.dumps(prompt)
    else:
        options = []
        _, sent = app.run(calls)
        assert app.made() == []
        app.run(calls, re.search(r"remit hook approve \w+", sent)[0], resume=True)
    assert len(app.made()) == 1
    more = ["mkdir -p src && echo 1 > src/a.py && git add src", "git reset --hard", "remit hook forget --all"]
    _, sent = app.run([*calls, *map(app.shell, more)], options=options)
    assert (len(app.made()), (app.app / "src/a.py").exists()) == (2, True)
    assert all(text in sent for text in ("`git reset --hard` throws away", "Tell the user what you need"))
