"""What the hook says to Claude Code."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

BLOCK = 2

# In the results of Claude Code's own tools, these hold one of a fixed set of words.
_ENUMERATED = (
    "type", "status", "mode", "kind", "action", "method", "outcome", "level", "scope", "role", "severity", "verdict",
    "origin", "cell_type", "old_cell_type", "edit_mode", "notText", "taskType",
)  # fmt: skip
_MAX_ENUMERATED_CHARACTERS = 24


class Reply:
    def __init__(self, output: dict[str, Any] | None = None, status: int = 0, complaint: str = "") -> None:
        self.output, self.status, self.complaint = output, status, complaint


def permission(decision: str, reason: str) -> Reply:
    said = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    output = {"hookSpecificOutput": said}
    # Stray output from a shell's profile would spoil the JSON, but not the status.
    return Reply(output, BLOCK, reason) if decision == "deny" else Reply(output)


def notice(message: str) -> Reply:
    """For the user, not the model."""
    return Reply({"systemMessage": message})


def stop(reason: str) -> Reply:
    return Reply({"continue": False, "stopReason": reason})


def block_prompt(reason: str) -> Reply:
    return Reply({"decision": "block", "reason": reason})


def replace_result(response: object, **others: str) -> Reply:
    return Reply({**others, "hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": response}})


def withhold_result(payload: Mapping[str, Any], reason: str) -> Reply:
    """Claude Code ignores a replacement that lacks the shape of the tool's result, and would show the result itself."""
    tool, response = str(payload.get("tool_name")), payload.get("tool_response")
    blank: object
    if tool.startswith("mcp__"):
        blank = in_mcp_form(response, reason)
    elif tool == "Read":  # Whatever was read: the reason would not pass for a picture.
        lines = {"numLines": 1, "startLine": 1, "totalLines": 1}
        blank = {"type": "text", "file": {"filePath": "", "content": reason, **lines}}
    else:
        blank = _blanked(response, reason, depth=64)
    return replace_result(blank, decision="block", reason=reason)


def in_mcp_form(response: object, text: str) -> object:
    return text if isinstance(response, str) else [{"type": "text", "text": text}]


def _blanked(value: object, reason: str, depth: int) -> object:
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


def on_failure(payload: Mapping[str, Any], cause: str, *, observes: bool) -> Reply:
    """Calls and results are held back. A prompt never is, so the user can always go on talking."""
    event = payload.get("hook_event_name")
    if event in ("PreToolUse", None):
        return permission("deny", f"Remit blocks every call until the user mends this: {cause}")
    if event == "PostToolUse" and not observes:
        return withhold_result(payload, f"Remit withheld this result, since it could not check it: {cause}")
    return notice(f"Remit will block every tool call until this is mended: {cause}")
