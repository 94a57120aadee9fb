"""Codex CLI. It runs a call that a hook answers with `ask`, so that answer is never given."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from remit.hosts.hooks.dialects.base import Dialect, HostCall, Stage, renamed
from remit.hosts.hooks.dialects.patch import patch_calls, patch_in

_TOOLS = {
    "update_plan": "TodoWrite",
    "request_user_input": "AskUserQuestion",
    "tool_search": "ToolSearch",
    "web_search": "WebSearch",
    "list_mcp_resources": "ListMcpResourcesTool",
    "list_mcp_resource_templates": "ListMcpResourcesTool",
    "read_mcp_resource": "ReadMcpResourceTool",
    "spawn_agent": "Agent",
    "resume_agent": "Agent",
    "send_input": "Agent",
    "wait_agent": "TaskOutput",
    "close_agent": "TaskStop",
    "list_agents": "TaskList",
    "list_agent_models": "TaskList",
}


def codex_calls(tool: str, arguments: Any) -> list[HostCall]:
    """A call, as Codex shows it to a hook, in Claude Code's terms."""
    match tool, arguments:
        case "apply_patch", {"command": str(patch)}:
            return patch_calls(patch)
        case "Bash", {"command": str(command)} if (document := patch_in(command)) is not None:
            return patch_calls(document)
        case "view_image", _:
            return [HostCall("Read", renamed(arguments, {"path": "file_path"}))]
    return [HostCall(_TOOLS.get(tool, tool), arguments)]


class Codex(Dialect):
    name = "codex"
    title = "Codex"
    stages: ClassVar = {
        "SessionStart": Stage.START,
        "UserPromptSubmit": Stage.PROMPT,
        "PreToolUse": Stage.CALL,
        "PostToolUse": Stage.RESULT,
        "Stop": Stage.ANSWER,
    }
    ignored = (
        "Interrupt", "PermissionRequest", "PostCompact", "PreCompact", "SessionEnd", "StopFailure", "SubagentStart",
        "SubagentStop",
    )  # fmt: skip
    after_install = "Codex skips a hook, without a word, until you trust it: start `codex` and review it under /hooks."

    @classmethod
    def recognises(cls, payload: Mapping[str, Any]) -> bool:
        return "turn_id" in payload

    def call_id(self) -> str | None:
        """A patch in a shell command is shown twice, the second time under an id of its own."""
        parent = self.payload.get("parent_tool_use_id")
        is_nested_patch = isinstance(parent, str) and self.payload.get("tool_name") == "apply_patch"
        return parent if is_nested_patch else super().call_id()

    def calls(self) -> list[HostCall]:
        return codex_calls(self.text("tool_name"), self.payload.get("tool_input"))

    def result(self) -> tuple[Any, bool]:
        response: Any = self.payload.get("tool_response")
        match response:
            case _ if self.payload.get("tool_name") == "view_image":
                return None, False
            case {"content": list(parts)} if response.get("structuredContent") is None:
                return parts, response.get("isError") is True
        return response, False

    def folders(self, project: str) -> list[Any]:
        match self.transcript_rows(b'"session_meta"'):
            case [{"type": "session_meta", "payload": {"runtime_workspace_roots": [*roots]}}, *_]:
                return roots
        return []

    @classmethod
    def settings_path(cls, project: str | None) -> str:
        if project is None:
            return os.path.join(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"), "hooks.json")
        return os.path.join(project, ".codex", "hooks.json")

    @classmethod
    def handler(cls, command: Sequence[str], seconds: int, *, must_run: bool) -> dict[str, Any]:
        return super().handler(command, seconds, must_run=must_run) | ({"onFailure": "block"} if must_run else {})
