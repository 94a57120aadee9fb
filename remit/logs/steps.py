"""Steps (texts, calls and answers), which every log format is read into, and their conversion to events."""

import json
import re
from collections import deque
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

from remit.answers import answer_fields
from remit.hosts.hooks.prompt_origin import CODEX_REQUEST, split_prompt
from remit.logs.entry import Entry
from remit.logs.records import Record
from remit.logs.wrappers import decoded, unwrap_answer
from remit_engine import parse_event, read_instant

Time: TypeAlias = str | int | float | None

AGENT_SOURCE = "agent"
"""The `source` of text that another agent or a framework put in the user's turn."""

# How smolagents, ReAct prompts, Google ADK and coding agents mark such text.
_NOT_TYPED = re.compile(
    r"\A\s*(?:Observation:|Call id: |For context:|Tool (?:result|output|response):)|submitted this task by your manager"
    r"|<(?:system-reminder|ide_\w+|channel|teammate-message|task-notification|environment_context|tool_res\w+)[\s>]"
)


class Text(NamedTuple):
    kind: str
    content: str
    source: str | None = None


class CallStep(NamedTuple):
    id: str
    tool: str
    arguments: dict[str, Any] | str
    """A string if they could not be read; `problem` says why."""
    problem: str | None = None
    server: str | None = None
    announced: bool = False
    """Whether an earlier request for approval, with this id, may have reported the call already."""


class Answer(NamedTuple):
    id: str
    value: object
    failed: bool = False
    tool: str | None = None


class Unreadable(NamedTuple):
    problem: str


Step: TypeAlias = Text | CallStep | Answer | Unreadable


def string(value: object) -> str:
    """An id or name as a string; empty if there is none."""
    return str(value) if isinstance(value, str | int) else ""


def first(fields: dict[str, Any], *keys: str) -> Any:
    """The value of the first of these keys that has one."""
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def is_unique(call_id: str) -> bool:
    """Providers' ids are long and random, while `call_1` turns up in any conversation."""
    return len(call_id) >= 16


def read_call(call_id: object, tool: object, arguments: object, server: object = None) -> CallStep | Unreadable:
    """`arguments` is an object or its JSON text; None if the log left them out."""
    if not isinstance(tool, str) or not tool:
        return Unreadable("a call has no tool name")
    call = CallStep(string(call_id), tool, {}, server=string(server) or None)
    if arguments is None:
        return call._replace(arguments="(not recorded)", problem=f"the arguments of `{tool}` were not recorded")
    text = arguments if isinstance(arguments, str) else None
    reason = "they are not a JSON object"
    if text is not None:
        try:
            # Models send an empty string to a tool that takes nothing.
            arguments = parse_event(text) if text.strip() else {}
        except ValueError as error:
            reason = str(error)
    if isinstance(arguments, dict):
        return call._replace(arguments=arguments)
    problem = f"cannot read the arguments of `{tool}`: {reason}"
    return call._replace(arguments=text or json.dumps(arguments), problem=problem)


def split_input(step: Step, source: str, *, any_tag: bool = False) -> list[Step]:
    """Makes `context` of what no person typed in a user's message. With `any_tag`, all hosts' tags count."""
    if not (isinstance(step, Text) and step.kind == "input"):
        return [step]
    if not (any_tag or _NOT_TYPED.search(step.content) or CODEX_REQUEST.match(step.content)):
        return [step]
    typed, untyped = split_prompt(step.content)
    if not any_tag and _NOT_TYPED.search(typed):
        typed, untyped = "", step.content
    return [each for each in (Text("context", untyped, source), Text("input", typed)) if each.content]


def canonical(value: object) -> str:
    """The same string for equal JSON values."""
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def read_time(fields: dict[str, Any]) -> Time:
    """When a record or message says that it happened, as an event's `time`."""
    value = first(fields, "timestamp", "time", "created_at", "created")
    if isinstance(value, str) and read_instant(value) is None:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return value  # The engine refuses it, which is better than a made-up time.
        return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()
    if isinstance(value, int | float):
        # Milliseconds or finer: as seconds, these would be after the year 5000.
        for unit in (10**9, 10**6, 10**3):
            if 10**8 * unit < value < 10**11 * unit:
                return value / unit
    return value if isinstance(value, str | int | float) else None


def time_of_record(record: Record) -> int | None:
    """In nanoseconds. A pair of request and response may have it in the response."""
    if not isinstance(record.value, dict):
        return None
    time = read_time(record.value)
    if time is None and isinstance(response := decoded(record.value.get("response")), dict):
        time = read_time(response)
    return read_instant(time)


class RunBuilder:
    """Numbers one conversation's events, and pairs each answer with its call. It keeps only unanswered calls."""

    __slots__ = ("_count", "_time", "_waiting", "id")

    def __init__(self, run_id: str) -> None:
        self.id = run_id
        self._count = 0
        self._time: Time = None
        self._waiting: dict[str, deque[CallStep]] = {}

    def awaits(self, call_id: str) -> bool:
        return call_id in self._waiting

    def entry(self, file: str, line: int, step: Step, time: Time) -> Entry:
        """A step with no time takes that of the one before it."""
        if isinstance(step, Unreadable):
            return Entry(file, line, None, step.problem, frozenset({self.id}))  # It may have been a report.
        self._count += 1
        event: dict[str, Any] = {"event_id": f"{self.id}:{self._count}", "run_id": self.id}
        if time is not None:
            self._time = time
        if self._time is not None:
            event["time"] = self._time
        event |= self._fields(step)
        return Entry(file, line, event, step.problem if isinstance(step, CallStep) else None)

    def _fields(self, step: Text | CallStep | Answer) -> dict[str, Any]:
        if isinstance(step, Text):
            return {"kind": step.kind, **({"source": step.source} if step.source else {}), "content": step.content}
        if isinstance(step, CallStep):
            self._wait_for(step)
            meta = {"meta": {"server": step.server}} if step.server else {}
            return {"kind": "tool_call", "tool": step.tool, "arguments": step.arguments, **meta}
        fields: dict[str, Any] = {"kind": "context"}
        call = self._answered(step)
        # With no call and no name, `source` stays absent: a made-up one would dodge every `result of` rule.
        if source := call.tool if call else step.tool:
            fields["source"] = source
        if call and not call.problem:
            fields["arguments"] = call.arguments
        value, failed, text = unwrap_answer(step.value)
        fields |= answer_fields(value, failed=step.failed or failed)
        return fields | {"content": text, "result": value} if text and value not in (text, decoded(text)) else fields

    def _wait_for(self, call: CallStep) -> None:
        self._waiting.setdefault(call.id or f"\0{call.tool}", deque()).append(call)

    def _answered(self, answer: Answer) -> CallStep | None:
        """By id; for a call that had none, by its tool's name, or as the only such call."""
        key = answer.id
        if key not in self._waiting:
            key = f"\0{answer.tool}"
        if key not in self._waiting and not answer.tool and len(self._waiting) == 1:
            only = next(iter(self._waiting))
            key = only if only.startswith("\0") or not answer.id else key
        calls = self._waiting.get(key)
        if not calls:
            return None
        # An id that is used again belongs to its latest call; calls with no id are answered in order.
        call = calls.pop() if key == answer.id else calls.popleft()
        if not calls:
            del self._waiting[key]
        return call
