"""Cursor and GitHub Copilot, which run the hooks in Claude Code's settings. Both are written from their docs.

Neither is known to put a hook's `ask` to a person in every mode, or to let a hook replace a built-in tool's result.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, ClassVar

from remit.hosts.hooks.dialects.base import BLOCK, Dialect, HostCall, Reply, Stage, deletion, renamed
from remit.hosts.hooks.dialects.claude_code import ClaudeCode
from remit.hosts.hooks.dialects.patch import patch_calls

_CAVEAT = "Remit judges calls in {} from its documented format, untested, and cannot mask or withhold results there."

_FILE_TOOLS = ("Read", "Write", "Edit")
_FILE_ARGUMENTS = {
    "file_path": "file_path", "path": "file_path", "filePath": "file_path",
    "content": "content", "contents": "content", "file_text": "content",
    "old_string": "old_string", "old_str": "old_string", "oldString": "old_string",
    "new_string": "new_string", "new_str": "new_string", "newString": "new_string",
}  # fmt: skip
_TOOLS = {
    "Shell": "Bash", "bash": "Bash", "run_in_terminal": "Bash", "powershell": "PowerShell",
    "view": "Read", "read_file": "Read", "create": "Write", "create_file": "Write",
    "edit": "Edit", "replace_string_in_file": "Edit", "StrReplace": "Edit",
    "grep": "Grep", "rg": "Grep", "glob": "Glob", "file_search": "Glob", "list_dir": "LS",
    "web_fetch": "WebFetch", "web_search": "WebSearch", "task": "Agent", "ask_user": "AskUserQuestion",
    "update_todo": "TodoWrite", "manage_todo_list": "TodoWrite", "report_intent": "TodoWrite",
}  # fmt: skip


def _calls(tool: str, arguments: Any) -> list[HostCall]:
    """A tool that is not known here keeps its name, and so gets the ruleset's default."""
    tool = _TOOLS.get(tool, tool)
    match tool, arguments:
        case "apply_patch" | "Edit", str(patch) | {"input": str(patch)}:
            return patch_calls(patch)
        case "Delete", {"path": str(path)} | {"file_path": str(path)}:
            return [deletion(path)]
    if tool.startswith("MCP:"):
        return [HostCall(f"mcp__cursor__{tool.removeprefix('MCP:')}", arguments)]  # Cursor does not name the server.
    if tool in _FILE_TOOLS and isinstance(arguments, dict):
        # Hosts and versions differ in which of these the tool reads, so each one that is given is judged.
        paths = [arguments[key] for key in ("file_path", "path", "filePath") if key in arguments]
        if paths:
            return [HostCall(tool, renamed(arguments, _FILE_ARGUMENTS) | {"file_path": path}) for path in paths]
    return [HostCall(tool, arguments)]


class Cursor(Dialect):
    name = "cursor"
    title = "Cursor"
    project_variable = "CURSOR_PROJECT_DIR"
    caveat = _CAVEAT.format(title)
    stages: ClassVar = {
        "sessionStart": Stage.START,
        "beforeSubmitPrompt": Stage.PROMPT,
        "preToolUse": Stage.CALL,
        "beforeShellExecution": Stage.CALL,
        "beforeReadFile": Stage.CALL,
        "postToolUse": Stage.RESULT,
        "postToolUseFailure": Stage.RESULT,
    }
    ignored = ("preCompact", "sessionEnd", "stop", "subagentStart", "subagentStop")

    def __init__(self, payload: Mapping[str, Any]) -> None:
        event = str(payload.get("hook_event_name")).replace("UserPromptSubmit", "beforeSubmitPrompt")
        super().__init__({**payload, "hook_event_name": event[:1].lower() + event[1:]})

    @classmethod
    def recognises(cls, payload: Mapping[str, Any]) -> bool:
        return "cursor_version" in payload or "conversation_id" in payload or "workspace_roots" in payload

    def session(self) -> str:
        return self.text("conversation_id" if "conversation_id" in self.payload else "session_id")

    def cwd(self) -> str | None:
        cwd = super().cwd()
        match self.payload.get("workspace_roots"):
            case [str(root), *_] if cwd is None:
                cwd = root
        match self.payload.get("tool_input"):
            case {"working_directory": str(folder)} | {"cwd": str(folder)} if cwd is not None:
                return os.path.join(cwd, folder)
        return cwd

    def calls(self) -> list[HostCall]:
        if self.event == "beforeShellExecution":
            return [HostCall("Bash", {"command": self.text("command")})]
        if self.event == "beforeReadFile":
            return [HostCall("Read", {"file_path": self.text("file_path")})]
        return _calls(self.text("tool_name"), self.payload.get("tool_input"))

    def result(self) -> tuple[Any, bool]:
        failed = self.event == "postToolUseFailure"
        return self.payload.get("error_message" if failed else "tool_output"), failed

    def deny(self, reason: str) -> Reply:
        return Reply({"permission": "deny", "user_message": reason, "agent_message": reason}, BLOCK, reason, reason)

    def withhold_result(self, reason: str) -> Reply | None:
        if self.event != "postToolUse" or not str(self.payload.get("tool_name")).startswith("MCP:"):
            return None
        return Reply({"updated_mcp_tool_output": {"content": [{"type": "text", "text": reason}]}}, objection=reason)

    def block(self, reason: str) -> Reply:
        return Reply({"continue": False, "user_message": reason}, objection=reason)

    def notice(self, message: str) -> Reply:
        """Cursor shows a hook's message only with a refusal, so the model is asked to pass it on."""
        return Reply({"additional_context": f"Tell the user: {message}"})

    def stop(self, reason: str) -> Reply:
        return self.notice(reason)


class Copilot(Dialect):
    name = "copilot"
    title = "GitHub Copilot"
    caveat = _CAVEAT.format(title)
    stages: ClassVar = {name: stage for name, stage in ClaudeCode.stages.items() if stage is not Stage.BATCH_END}
    ignored = (*ClaudeCode.ignored, "ErrorOccurred", "PostToolBatch")

    @classmethod
    def recognises(cls, payload: Mapping[str, Any]) -> bool:
        return "timestamp" in payload

    def calls(self) -> list[HostCall]:
        return _calls(self.text("tool_name"), self.payload.get("tool_input"))

    def result(self) -> tuple[Any, bool]:
        match self.payload:
            case {"tool_result": {"text_result_for_llm": text}}:
                return text, False
            case {"error": error}:
                return error, True
        return self.payload.get("tool_response"), False

    def deny(self, reason: str) -> Reply:
        """The command line reads the decision at the top level, and VS Code where Claude Code does."""
        output = self.permission("deny", reason)
        return Reply(output["hookSpecificOutput"] | output, BLOCK, reason, reason)

    def withhold_result(self, reason: str) -> Reply | None:
        return None
