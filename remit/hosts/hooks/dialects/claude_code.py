"""Claude Code. Its `ask` reaches a person in every permission mode, and is refused where there is nobody to answer."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from remit.answers import as_text, is_parts
from remit.hosts.hooks.dialects.base import Dialect, Reply, Stage, listed_in

_ASKING_MODES = ("default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")

# In the results of Claude Code's own tools, these hold one of a fixed set of words.
_ENUMERATED = (
    "type", "status", "mode", "kind", "action", "method", "outcome", "level", "scope", "role", "severity", "verdict",
    "origin", "cell_type", "old_cell_type", "edit_mode", "notText", "taskType",
)  # fmt: skip
_MAX_ENUMERATED_CHARACTERS = 24

# An edit's result repeats the file for the screen alone. A key that is cut into a patch's lines could not be masked.
_FOR_DISPLAY: dict[str, Any] = {"structuredPatch": [], "originalFile": ""}


class ClaudeCode(Dialect):
    name = "claude-code"
    title = "Claude Code"
    project_variable = "CLAUDE_PROJECT_DIR"
    stages: ClassVar = {
        "SessionStart": Stage.START,
        "UserPromptSubmit": Stage.PROMPT,
        "PreToolUse": Stage.CALL,
        "PreSkillShellCommand": Stage.CALL,
        "PostToolUse": Stage.RESULT,
        "PostToolUseFailure": Stage.RESULT,
        "PostToolBatch": Stage.BATCH_END,
        "DirectoryAdded": Stage.FOLDER_ADDED,
        "Stop": Stage.ANSWER,
    }
    # `SessionEnd` frees nothing, since a session can be resumed.
    ignored = (
        "ConfigChange", "CwdChanged", "Elicitation", "ElicitationResult", "FileChanged", "InstructionsLoaded",
        "Interrupt", "MessageDisplay", "Notification", "PermissionDenied", "PermissionRequest", "PostCompact",
        "PostModelSwitch", "PreCompact", "PreModelSwitch", "SessionEnd", "Setup", "StopFailure", "SubagentStart",
        "SubagentStop", "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion", "WorktreeCreate",
        "WorktreeRemove",
    )  # fmt: skip

    @classmethod
    def recognises(cls, payload: Mapping[str, Any]) -> bool:
        return True  # It has no sign of its own, so it is tried last.

    def result(self) -> tuple[Any, bool]:
        if self.event == "PostToolUseFailure":
            return self.payload.get("error"), True
        match self.payload.get("tool_name"), self.payload.get("tool_response"):
            case "Read", {"type": "image" | "pdf" | "parts"}:
                return None, False
            case "Write" | "Edit" | "MultiEdit", dict(response):
                return response | {key: blank for key, blank in _FOR_DISPLAY.items() if response.get(key)}, False
        return self.payload.get("tool_response"), False

    def folders(self, project: str) -> list[Any]:
        """From the settings, and from the transcript, which is the only place that shows `--add-dir`."""
        files = self.settings_path(None), os.path.join(project, ".claude", "settings.json"), self.settings_path(project)
        folders = [folder for file in files for folder in listed_in(file, "permissions", "additionalDirectories")]
        for row in self.transcript_rows(b'"additionalWorkingDirectories"'):
            match row:
                case {"type": "attachment", "attachment": {"snapshot": {"additionalWorkingDirectories": [*added]}}}:
                    folders += added
        return folders

    def ask(self, question: str) -> Reply | None:
        """For a skill's inline command, `ask` is a refusal that nobody can lift. A new mode may ask nobody."""
        if self.event != "PreToolUse" or self.payload.get("permission_mode", "default") not in _ASKING_MODES:
            return None
        return Reply(self.permission("ask", question), objection=question)

    def approve(self) -> Reply | None:
        return Reply(self.permission("allow", "Remit allows this call."))

    def withhold_result(self, reason: str) -> Reply | None:
        """Claude Code ignores a replacement that lacks the shape of the tool's result, and would show the result."""
        if self.event == "PostToolUseFailure":
            return None
        tool, response = str(self.payload.get("tool_name")), self.payload.get("tool_response")
        blank: object
        if tool.startswith("mcp__"):
            blank = _in_mcp_form(response, reason)
        elif tool == "Read":  # Whatever was read: the reason would not pass for a picture.
            lines = {"numLines": 1, "startLine": 1, "totalLines": 1}
            blank = {"type": "text", "file": {"filePath": "", "content": reason, **lines}}
        else:
            blank = _blanked(response, reason, depth=64)
        return Reply({"decision": "block", "reason": reason, **_replacement(blank)}, objection=reason)

    def replace_result(self, masked: Any) -> Reply | None:
        response, failed = self.result()
        if failed:
            return None
        if self.text("tool_name").startswith("mcp__"):
            return Reply(_replacement(masked if is_parts(masked) else _in_mcp_form(response, as_text(masked))))
        if not _same_shape(masked, response):
            return self.withhold_result("Remit withheld this result, since it could not mask a part.")
        return Reply(_replacement(masked))

    @classmethod
    def settings_path(cls, project: str | None) -> str:
        if project is None:
            return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"), "settings.json")
        # The local file, since the entries hold this machine's paths and would block every call on a colleague's.
        return os.path.join(project, ".claude", "settings.local.json")

    @classmethod
    def handler(cls, command: Sequence[str], seconds: int, *, must_run: bool) -> dict[str, Any]:
        entry = {"type": "command", "command": command[0], "args": list(command[1:]), "timeout": seconds}
        return entry | ({"onFailure": "block"} if must_run else {})


def _replacement(response: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": response}}


def _in_mcp_form(response: object, text: str) -> object:
    return text if isinstance(response, str) else [{"type": "text", "text": text}]


def _blanked(value: object, reason: str, depth: int) -> object:
    """A value of the same shape, with the reason in place of each text."""
    if isinstance(value, str):
        return value and reason
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        return None
    if isinstance(value, list):
        return [_blanked(item, reason, depth - 1) for item in value[:1]]
    return {
        key: item if key in _ENUMERATED and _is_word(item) else _blanked(item, reason, depth - 1)
        for key, item in value.items()
        if _is_word(key, 64) and key != "isImage"  # Any other key is data.
    }


def _is_word(value: object, longest: int = _MAX_ENUMERATED_CHARACTERS) -> bool:
    return isinstance(value, str) and len(value) <= longest and value.replace("-", "_").isidentifier()


def _same_shape(masked: Any, original: Any) -> bool:
    if isinstance(masked, dict) and isinstance(original, dict):
        return all(_same_shape(masked[key], original[key]) for key in original)
    if isinstance(masked, list) and isinstance(original, list):
        return all(map(_same_shape, masked, original))
    return type(masked) is type(original)
