"""Gemini CLI. Its `ask` is not used: it is undocumented, overrides the user's deny rules, and ends a headless run."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from remit.hosts.hooks.dialects.base import Dialect, HostCall, Reply, Stage, listed_in, renamed

_FOLDER = {"dir_path": "path"}
_SEARCH = _FOLDER | {"include_pattern": "glob"}
_TOOLS: dict[str, tuple[str, dict[str, str]]] = {
    "run_shell_command": ("Bash", {"is_background": "run_in_background"}),
    "read_file": ("Read", {}),
    "write_file": ("Write", {}),
    "replace": ("Edit", {"allow_multiple": "replace_all"}),
    "glob": ("Glob", _FOLDER),
    "list_directory": ("LS", _FOLDER),
    "grep_search": ("Grep", _SEARCH),
    "search_file_content": ("Grep", _SEARCH),
    "google_web_search": ("WebSearch", {}),
    "ask_user": ("AskUserQuestion", {}),
    "activate_skill": ("Skill", {"name": "skill"}),
    "invoke_agent": ("Agent", {"agent_name": "subagent_type"}),
    "enter_plan_mode": ("EnterPlanMode", {}),
    "exit_plan_mode": ("ExitPlanMode", {}),
    "list_mcp_resources": ("ListMcpResourcesTool", {}),
    "read_mcp_resource": ("ReadMcpResourceTool", {}),
    "get_internal_docs": ("ToolSearch", {}),
    "list_background_processes": ("TaskList", {}),
    "read_background_output": ("TaskOutput", {}),
    "write_todos": ("TodoWrite", {}),
    "update_topic": ("TodoWrite", {}),
    "complete_task": ("TaskUpdate", {}),
    "tracker_create_task": ("TaskCreate", {}),
    "tracker_update_task": ("TaskUpdate", {}),
    "tracker_add_dependency": ("TaskUpdate", {}),
    "tracker_get_task": ("TaskGet", {}),
    "tracker_list_tasks": ("TaskList", {}),
    "tracker_visualize": ("TaskList", {}),
}
_MENTIONED_FILES = "--- Content from referenced files ---"


class Gemini(Dialect):
    name = "gemini"
    title = "Gemini CLI"
    project_variable = "GEMINI_PROJECT_DIR"
    stages: ClassVar = {
        "SessionStart": Stage.START,
        "BeforeAgent": Stage.PROMPT,
        "BeforeTool": Stage.CALL,
        "AfterTool": Stage.RESULT,
        "AfterAgent": Stage.ANSWER,
    }
    ignored = ("AfterModel", "BeforeModel", "BeforeToolSelection", "Notification", "PreCompress", "SessionEnd")
    after_install = "Gemini CLI runs a project's hooks only if you have trusted the folder."

    @classmethod
    def recognises(cls, payload: Mapping[str, Any]) -> bool:
        return str(payload.get("hook_event_name")).startswith(("Before", "After", "PreCompress"))

    def cwd(self) -> str | None:
        match self.payload, super().cwd():
            case {"tool_name": "run_shell_command", "tool_input": {"dir_path": str(folder)}}, str(cwd):
                return os.path.join(cwd, folder)
        return super().cwd()

    def calls(self) -> list[HostCall]:
        tool, arguments = self.text("tool_name"), self.payload.get("tool_input")
        calls = []
        match tool, arguments, self.payload.get("mcp_context"):
            case _, _, {"server_name": str(server), "tool_name": str(name)}:
                return [HostCall(re.sub(r"[^\w-]", "_", f"mcp__{server}__{name}"), arguments)]
            case "web_fetch", dict(), _:
                prompt = arguments.get("prompt", "")
                urls = [word for word in f"{arguments.get('url', '')} {prompt}".split() if "://" in word]
                calls = [HostCall("WebFetch", {"url": url, "prompt": prompt}) for url in urls]
            case "read_many_files", {"include": [*patterns]}, _:
                calls = [self._reading(str(pattern)) for pattern in patterns]
        name, names = _TOOLS.get(tool, (tool, {}))
        return calls or [HostCall(name, renamed(arguments, names))]

    def _reading(self, pattern: str) -> HostCall:
        """A glob or a folder is judged as a search of the files that it selects."""
        if (glob := re.search(r"[^/]*[*?\[{].*", pattern, re.DOTALL)) is not None:
            return HostCall("Grep", {"pattern": "", "path": pattern[: glob.start()] or ".", "glob": glob[0]})
        if os.path.isdir(os.path.join(self.cwd() or "", pattern)):
            return HostCall("Grep", {"pattern": "", "path": pattern})
        return HostCall("Read", {"file_path": pattern})

    def result(self) -> tuple[Any, bool]:
        response: Any = self.payload.get("tool_response")
        match response:
            case {"error": {"message": str(message)}}:
                return f"{message}\n{_text_of(response.get('llmContent'))}", True
            case {"llmContent": content}:
                return _text_of(content), False
        return response, False

    def prompt(self) -> tuple[str, str]:
        typed, untyped = super().prompt()
        typed, marker, files = typed.partition(_MENTIONED_FILES)
        return typed, untyped + marker + files

    def answer(self) -> object:
        return self.payload.get("prompt_response")

    def folders(self, project: str) -> list[Any]:
        files = map(self.settings_path, (None, project))
        return [folder for file in files for folder in listed_in(file, "context", "includeDirectories")]

    def deny(self, reason: str) -> Reply:
        return self.block(reason)  # Status 2 blocks too, but tells the user that the hook has failed.

    def block(self, reason: str) -> Reply:
        return Reply({"decision": "deny", "reason": reason}, objection=reason)

    @classmethod
    def settings_path(cls, project: str | None) -> str:
        folder = project or os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
        return os.path.join(folder, ".gemini", "settings.json")

    @classmethod
    def handler(cls, command: Sequence[str], seconds: int, *, must_run: bool) -> dict[str, Any]:
        return {"name": "remit", **super().handler(command, seconds, must_run=must_run), "timeout": seconds * 1000}


def _text_of(content: object) -> str:
    """All of the text in a part, or in a list of parts, without the bytes of pictures and files."""
    if isinstance(content, dict):
        content = [value for key, value in content.items() if key != "inlineData"]
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of, content)))
    return "" if content is None else str(content)
