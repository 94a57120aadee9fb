"""Claude Code's transcripts, and the output of `claude -p --output-format stream-json`.

A session is a run, and its subagents belong to it, as they do under the hook. Only what a person typed is `input`,
since rules trust what the user named.
"""

import ntpath
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any

from remit.hosts.hooks.prompt_origin import MACHINE_SOURCE
from remit.logs.entry import Entry
from remit.logs.model_api.messages import read_message
from remit.logs.records import Record
from remit.logs.steps import (
    Answer,
    CallStep,
    RunBuilder,
    Step,
    Text,
    Unreadable,
    canonical,
    first,
    is_unique,
    read_time,
    split_input,
    string,
)

_NOT_TYPED_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isSynthetic", "parent_tool_use_id")
_PATH_KEYS = ("file_path", "notebook_path")
# Older versions do not flag a call that was refused, and say so only in these words.
_REFUSAL = re.compile(
    r"The user doesn't want to (?:proceed with this tool use|take this action)"
    r"|Claude requested permissions to [^\n]*, but you haven't granted it yet\.\Z"
    r"|This (?:Bash )?command (?:requires approval\Z|contains multiple operations\. The following part)"
    r"|Permission to use \S+ [^\n]*has been denied|PreToolUse:\S+ hook |[^\n]* was blocked\. For security, Claude Code "
)


class ClaudeCodeReader:
    def __init__(self) -> None:
        self._runs: dict[str, RunBuilder] = {}
        self._projects: dict[str, str] = {}
        self._seen: set[int] = set()
        self._last_session: dict[str, str] = {}  # By file.

    def read(self, records: Iterable[Record]) -> Iterator[Entry]:
        for file, line, row, problem, *_ in records:
            if problem or not isinstance(row, dict) or "type" not in row:
                lost = frozenset(filter(None, [problem and self._last_session.get(file)]))
                yield Entry(file, line, None, problem or "this is not a row of a Claude Code transcript", lost)
            elif row["type"] in ("user", "assistant"):
                yield from self._entries(row, file, line)
            elif isinstance(queued := row.get("attachment"), dict) and queued.get("type") == "queued_command":
                # A prompt that arrived in the middle of a turn.
                is_meta = queued.get("isMeta") or queued.get("commandMode", "prompt") != "prompt"
                prompt = {
                    "message": {"content": queued.get("prompt")},
                    "origin": queued.get("origin"),
                    "isMeta": is_meta,
                }
                yield from self._entries(row | prompt | {"type": "user"}, file, line)

    def _entries(self, row: dict[str, Any], file: str, line: int) -> Iterator[Entry]:
        session = self._last_session[file] = string(first(row, "sessionId", "session_id")) or file
        run = self._runs.get(session) or self._runs.setdefault(session, RunBuilder(session))
        row_id, cwd, time = string(row.get("uuid")), string(row.get("cwd")), read_time(row)
        message = row.get("message")
        steps = read_message({"role": row["type"], **message} if isinstance(message, dict) else None)
        for index, step in enumerate(each for raw in steps for each in _as_hook_sees(raw, row, cwd)):
            if self._is_repeat(session, row_id, index, step):
                continue
            entry = run.entry(file, line, step, time)
            if entry.event is not None:
                if is_unique(row_id):
                    # A subagent's file may be read by itself, so a count within the run could collide.
                    entry.event["event_id"] = f"{row_id}:{index}" if index else row_id
                if cwd:
                    entry.event["facts"] = {"project": self._projects.setdefault(session, cwd), "cwd": cwd}
            yield entry

    def _is_repeat(self, session: str, row_id: str, index: int, step: Step) -> bool:
        """Rows are sometimes written twice, and a resumed session starts with a copy of the earlier one."""
        match step:
            case CallStep():
                own_id, content = step.id, (step.tool, canonical(step.arguments))
            case Answer():
                own_id, content = step.id, ("", canonical(step.value))
            case Text():
                own_id, content = row_id, (str(index), step.content)
            case Unreadable():
                return False
        key = hash((own_id, content) if is_unique(own_id) else (session, row_id, index, own_id, content))
        if key in self._seen:
            return True
        if row_id or is_unique(own_id):
            self._seen.add(key)
        return False


def _as_hook_sees(step: Step, row: dict[str, Any], cwd: str) -> list[Step]:
    match step:
        case Text(kind="input"):
            origin = row.get("origin")
            is_human = (origin.get("kind") if isinstance(origin, dict) else origin) in (None, "human")
            if not is_human or any(map(row.get, _NOT_TYPED_FLAGS)) or step.content.startswith("[Request interrupted"):
                return [Text("context", step.content, MACHINE_SOURCE)]
            return split_input(step, MACHINE_SOURCE, any_tag=True)
        case Answer(failed=True) if row.get("toolDenialKind") or _REFUSAL.match(string(step.value)):
            return []  # The tool never ran.
        case CallStep():
            return [with_absolute_paths(step, cwd)]
    return [step]


def with_absolute_paths(call: CallStep, cwd: str) -> CallStep:
    arguments = call.arguments
    if not cwd or not isinstance(arguments, dict) or call.tool.startswith("mcp__"):
        return call
    paths = {key: absolute(path, cwd) for key in _PATH_KEYS if isinstance(path := arguments.get(key), str)}
    return call._replace(arguments=arguments | paths)


def absolute(path: str, cwd: str) -> str:
    """`~` stays, since the log does not say whose home it was. `..` is for the rules' `path` to resolve."""
    if not path or path.startswith("~"):
        return path
    return posixpath.join(cwd, path) if cwd.startswith("/") else ntpath.join(cwd, path)
