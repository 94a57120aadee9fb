"""Claude Code's transcripts, and the output of `claude -p --output-format stream-json`.

A session is a run, and its subagents belong to it, as they do under the hook. Only what a person typed is `input`,
since rules trust what the user named.
"""

import ntpath
import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from remit.hosts.hooks.prompt_origin import MACHINE_SOURCE, is_typed
from remit.logs.entry import Entry
from remit.logs.model_api.messages import read_message
from remit.logs.records import Record
from remit.logs.steps import Answer, Call, Run, Step, Text, Unreadable, first, is_unique, read_time, spelling, string

_NOT_TYPED_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isSynthetic", "parent_tool_use_id")
_PATH_KEYS = ("file_path", "notebook_path")


class ClaudeCodeReader:
    def __init__(self) -> None:
        self._runs: dict[str, Run] = {}
        self._projects: dict[str, str] = {}
        self._seen: set[int] = set()

    def read(self, records: Iterable[Record], file: str) -> Iterator[Entry]:
        for record in records:
            row = record.value
            if record.problem or not isinstance(row, dict) or "type" not in row:
                yield Entry(file, record.line, None, record.problem or "this is not a row of a Claude Code transcript")
            elif row["type"] in ("user", "assistant"):
                yield from self._entries(row, file, record.line)

    def _entries(self, row: dict[str, Any], file: str, line: int) -> Iterator[Entry]:
        session = string(first(row, "sessionId", "session_id")) or file
        run = self._runs.get(session) or self._runs.setdefault(session, Run(session))
        row_id, cwd, time = string(row.get("uuid")), string(row.get("cwd")), read_time(row)
        message = row.get("message")
        for index, step in enumerate(
            read_message({"role": row["type"], **message} if isinstance(message, dict) else None)
        ):
            if self._is_repeat(session, row_id, index, step):
                continue
            entry = run.entry(file, line, _as_hook_sees(step, row, cwd), time)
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
            case Call():
                own_id, content = step.id, (step.tool, spelling(step.arguments))
            case Answer():
                own_id, content = step.id, ("", spelling(step.value))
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


def _as_hook_sees(step: Step, row: dict[str, Any], cwd: str) -> Step:
    if isinstance(step, Text) and step.kind == "input":
        if any(map(row.get, _NOT_TYPED_FLAGS)) or not is_typed(step.content):
            return Text("context", step.content, MACHINE_SOURCE)
    elif isinstance(step, Call) and isinstance(step.arguments, dict) and cwd and not step.tool.startswith("mcp__"):
        paths = {key: _absolute(path, cwd) for key in _PATH_KEYS if isinstance(path := step.arguments.get(key), str)}
        return step._replace(arguments=step.arguments | paths)
    return step


def _absolute(path: str, cwd: str) -> str:
    """`~` stays, since the log does not say whose home it was. `..` is for the rules' `path` to resolve."""
    if not path or path.startswith("~"):
        return path
    return posixpath.join(cwd, path) if cwd.startswith("/") else ntpath.join(cwd, path)
