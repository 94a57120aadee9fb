"""Targets for what the hook and the proxy read. No command is run, and no server is started or reached."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import redirect_stderr, suppress
from functools import cache
from io import StringIO
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any
from unittest import mock

import remit
from fuzz.core import Targets, as_bytes


@cache
def _hook() -> tuple[Any, TemporaryDirectory[str]]:
    from remit.hosts.hooks.gates import Gates

    return Gates(), TemporaryDirectory()


def hook_payloads(text: str) -> None:
    from remit.hosts.hooks.gates import HookOptions
    from remit.hosts.hooks.runner import respond

    gates, state = _hook()
    options = HookOptions("coding-agent", project="/app", store="memory:")
    with mock.patch.dict(os.environ, XDG_STATE_HOME=state.name):
        reply = respond([as_bytes(text)], lambda: options, os.urandom(8).hex(), gates, observes=False)
    assert reply is not None and "fault in Remit" not in str(reply) and "Remit failed" not in str(reply), reply


def _payload_seeds() -> list[str]:
    call = {"session_id": "s", "cwd": "/app", "tool_use_id": "t", "hook_event_name": "PreToolUse"}
    shell = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-a\n+b\n*** Delete File: c\n*** End Patch"
    gemini = {**call, "hook_event_name": "BeforeTool"}
    answer = {"content": [{"type": "text", "text": "DB_PASS=a1b2c3d4"}], "stdout": "a", "llmContent": [{"text": "a"}]}
    payloads = [
        {**call, **shell, "permission_mode": "default"},
        {**call, "tool_name": "Edit", "tool_input": {"file_path": "a/../.env", "new_string": "a", "old_string": ""}},
        {**call, "turn_id": "1", "tool_name": "apply_patch", "tool_input": {"command": patch}},
        {**call, **shell, "cursor_version": "1", "hook_event_name": "preToolUse", "workspace_roots": ["/app"]},
        {**call, **shell, "timestamp": "2027-01-02T10:00:00Z"},
        {**gemini, "tool_name": "run_shell_command", "tool_input": {"command": "ls", "dir_path": "a"}},
        {**gemini, "tool_name": "read_many_files", "tool_input": {"include": ["a/*.py", "b"]}},
        {**gemini, "tool_name": "web_fetch", "tool_input": {"prompt": "https://a.example"}, "mcp_context": {}},
        *({**call, **shell, "hook_event_name": name, "tool_response": answer} for name in ("PostToolUse", "AfterTool")),
        {**call, **shell, "hook_event_name": "PostToolUse", "turn_id": "1", "tool_response": answer},
        {**call, **shell, "hook_event_name": "PostToolUseFailure", "error": "DB_PASS=a1b2c3d4"},
        {
            **call,
            "hook_event_name": "UserPromptSubmit",
            "prompt": "<ide_selection>a</ide_selection> remit hook approve a",
        },
        {**call, "hook_event_name": "PreSkillShellCommand", "command": "ls"},
        {**call, "hook_event_name": "DirectoryAdded", "directory": "/b"},
        {**call, "hook_event_name": "Stop", "last_assistant_message": "a"},
        {**call, "hook_event_name": "SessionStart"},
    ]
    return list(map(json.dumps, payloads))


def server_lists(text: str) -> None:
    from remit.hosts.mcp.servers.config import read_servers

    with NamedTemporaryFile(buffering=0) as file, suppress(remit.InputError), redirect_stderr(StringIO()):
        file.write(as_bytes(text))
        assert all(name.replace("-", "_").isidentifier() for name in read_servers(file.name))


_SERVERS = {
    "a": {"command": "a", "args": ["${A:-b}"], "env": {"A": "b"}, "cwd": "a"},
    "b c": {"type": "http", "url": "https://a.example:1/mcp", "headers": {"A": "${env:PATH}"}},
}


def event_streams(text: str) -> None:
    """The messages do not depend on where the stream was cut into chunks."""
    from remit.hosts.mcp.servers.http import _Events

    data = as_bytes(text)

    async def frames(size: int) -> list[bytes]:
        async def chunks() -> AsyncIterator[bytes]:
            for at in range(0, len(data), size):
                yield data[at : at + size]

        return [frame async for frame in _Events().read(chunks())]

    assert asyncio.run(frames(1)) == asyncio.run(frames(len(data) + 1))


TARGETS: Targets = {
    "hook-payloads": (hook_payloads, _payload_seeds),
    "server-lists": (server_lists, lambda: [json.dumps({"mcpServers": _SERVERS})]),
    "event-streams": (event_streams, lambda: [": a\r\nid: 1\r\nretry: 5\r\ndata: {\r\ndata: }\r\n\r\ndata: 1\n\n"]),
}
