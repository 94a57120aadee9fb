"""Codex's session logs (`~/.codex/sessions/**/rollout-*.jsonl`), with tools under the names that the hook gives them.

A session is a run, and its subagents belong to it. Only `response_item` rows are read, since the others repeat them.
"""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from remit.errors import InputError
from remit.hosts.hooks.dialects.codex import Codex, codex_calls
from remit.logs.claude_code import absolute, with_absolute_paths
from remit.logs.entry import Entry
from remit.logs.model_api.messages import read_message
from remit.logs.records import Record
from remit.logs.steps import Answer, CallStep, RunBuilder, Step, Text, first, is_unique, read_time, split_input, string

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_SHELL_PROGRAM = re.compile(r"(?:.*/)?(?:ba|z|da)?sh")
_INSTRUCTIONS = "# AGENTS.md instructions"
_REFUSAL = re.compile(
    r"(?:Command|Tool call) blocked by PreToolUse hook: |(?:exec command|patch) rejected\b|user rejected MCP tool call"
    r"|rejected by configuration|automatic approval review denied the action"
)


class _Thread:
    """What is known of one file, which holds a session or one of its subagents."""

    def __init__(self, run: RunBuilder, project: str = "", *, is_subagent: bool = False) -> None:
        self.run, self.project, self.cwd, self.is_subagent = run, project, project, is_subagent


class CodexReader:
    def __init__(self) -> None:
        self._sessions: dict[str, _Thread] = {}
        self._threads: dict[str, _Thread] = {}  # By file.
        self._parts: dict[str, list[str]] = {}  # By a call's id: those of the calls that it became, until its answer.
        self._seen: set[str] = set()

    def read(self, records: Iterable[Record]) -> Iterator[Entry]:
        for file, line, row, problem, *_ in records:
            known = self._threads.get(file)
            match row:
                case {"type": "session_meta", "payload": dict(meta)}:
                    self._threads[file] = known or self._start(meta, file)  # A fork repeats its parent's row.
                case {"type": "turn_context", "payload": {"cwd": str(cwd)}} if known:
                    known.cwd = cwd
                case {"type": "response_item", "payload": dict(item)} if isinstance(row, dict):
                    thread = self._threads[file] = known or self._start({}, file)
                    for step, cwd in self._steps(item, thread):
                        entry = thread.run.entry(file, line, step, read_time(row))
                        if entry.event is not None and cwd:
                            entry.event["facts"] = {"project": thread.project or cwd, "cwd": cwd}
                        yield entry
                case {"type": str(), "payload": _}:
                    pass
                case _:
                    lost = frozenset([known.run.id] if known and problem else [])
                    yield Entry(file, line, None, problem or "this is not a row of a Codex session log", lost)

    def _start(self, meta: dict[str, Any], file: str) -> _Thread:
        session, source = string(first(meta, "session_id", "id")) or file, meta.get("source")
        main = self._sessions.setdefault(session, _Thread(RunBuilder(session), string(meta.get("cwd"))))
        return _Thread(main.run, main.project, is_subagent=isinstance(source, dict) and "subagent" in source)

    def _steps(self, item: dict[str, Any], thread: _Thread) -> Iterator[tuple[Step, str]]:
        """Each step, and the folder that it happened in."""
        if item.get("role") == "user" and isinstance(item.get("content"), list):  # Each part has an origin of its own.
            steps = [step for part in item["content"] for step in read_message({**item, "content": [part]})]
        else:
            steps = read_message(item)
        for step in steps:
            match step:
                case Text(kind="input") if thread.is_subagent or step.content.startswith(_INSTRUCTIONS):
                    yield Text("context", step.content, Codex.name), thread.cwd
                case CallStep() if is_unique(step.id) and step.id in self._seen:
                    self._parts.setdefault(step.id, [])  # A fork starts with a copy of its parent's rows.
                case CallStep(arguments=dict(arguments)):
                    self._seen.add(step.id)
                    cwd = absolute(string(first(arguments, "workdir", "working_directory")), thread.cwd) or thread.cwd
                    calls = _as_hook_sees(step, arguments, cwd)
                    self._parts[step.id] = [call.id for call in calls]
                    yield from ((call, cwd) for call in calls)
                case Answer():
                    ids = self._parts.pop(step.id, [step.id])
                    if not _REFUSAL.match(string(step.value)):
                        yield from ((step._replace(id=id), thread.cwd) for id in ids)
                case _:
                    yield from ((each, thread.cwd) for each in split_input(step, Codex.name, any_tag=True))


def _as_hook_sees(step: CallStep, arguments: dict[str, Any], cwd: str) -> list[CallStep]:
    tool = step.tool
    if tool in _SHELLS:
        match first(arguments, "cmd", "command"):
            case ["apply_patch" | "applypatch", str(patch)]:
                tool, arguments = "apply_patch", {"command": patch}
            case [str(shell), "-c" | "-lc", str(line)] if _SHELL_PROGRAM.fullmatch(shell):
                tool, arguments = "Bash", {"command": line}
            case command:
                line = shlex.join(map(str, command)) if isinstance(command, list) else command
                tool, arguments = "Bash", {"command": line}
    elif tool == "apply_patch":
        arguments = {"command": arguments.get("input")}
    elif tool == "write_stdin" and not arguments.get("chars"):
        tool = "TaskOutput"  # It only reads what a running command has printed.
    elif step.server and step.server.startswith("mcp__"):
        tool = f"{step.server.removesuffix('__')}__{tool}"
    try:
        calls = codex_calls(tool, arguments)
    except InputError as error:
        return [step._replace(arguments=string(arguments.get("command")), problem=str(error))]
    ids = (f"{step.id}#{at}" if at else step.id for at in range(len(calls)))
    return [with_absolute_paths(CallStep(id, *call), cwd) for id, call in zip(ids, calls, strict=True)]
