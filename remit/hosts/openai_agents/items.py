"""Screen the items of a request to the Responses API."""

from __future__ import annotations

import re
from copy import deepcopy
from typing import Any

from agents.handoffs.history import _build_summary_message, _extract_nested_history_transcript

from remit.answers import as_text
from remit.hosts.python.content import Content, item_slots
from remit.hosts.python.guard_base import passed
from remit.hosts.python.transcript import UNKNOWN_PART, Transcript, may_change
from remit.hosts.screening import Screened
from remit_engine import EventError, parse_event

_RESULTS = ("function_call_output", "custom_tool_call_output")
# These hold what the model itself wrote, bytes, or the program's own settings.
_WITHOUT_TEXT = frozenset({
    "reasoning", "compaction", "compaction_trigger", "item_reference", "program",
    "computer_call_output", "image_generation_call", "mcp_approval_request", "additional_tools", "configuration_update",
    "reasoning_deadline", "current_time_reminder", "video_read_call_output",
})  # fmt: skip
_HOSTED_CALLS = ("web_search_call", "file_search_call", "code_interpreter_call", "mcp_call")
_HANDOFF_REPLY = re.compile(r'\{"assistant": "[^"]*"\}|Multiple handoffs detected, ignoring this one\.')
_PROVIDERS_ENDINGS = ("_call", "_output", "mcp_list_tools", "mcp_approval_response")


def screen_items(
    transcript: Transcript, items: list[Any], *, starts_turn: bool = False, is_resumed: bool = False
) -> bool:
    """Mask the items in place, since the SDK knows by their identity which it has sent. Gives whether any changed.

    Only the items that start a turn can hold the user's words. Raises `Blocked` if the newest of those are refused.
    """
    users = [at for at, item in enumerate(items) if item.get("role") == "user"]
    newest = users[-1] if users and starts_turn and not is_resumed else len(items)
    if any(item.get("role") is None for item in items[newest:]) or len(items) - newest > 2:
        newest = len(items)  # It has been answered. A single message after it is the start of an answer.
    answered = (at for at, item in enumerate(items[:newest]) if item.get("role") == "assistant" or "arguments" in item)
    turn = max(answered, default=-1) + 1 if newest < len(items) else len(items)
    calls, changed, leading = {}, False, True
    for at, item in enumerate(items):
        kind, role = item.get("type", "message" if "role" in item else "item_reference"), item.get("role")
        leading &= role in ("system", "developer")
        if kind == "function_call":
            calls[item.get("call_id")] = item.copy()
            changed |= _screen_call(transcript, item)
        elif kind == "custom_tool_call":
            calls[item.get("call_id")] = {"name": item.get("name"), "arguments": as_text({"input": item.get("input")})}
        elif kind == "message" and (inner := _extract_nested_history_transcript(item)) is not None:
            if screen_items(transcript, inner):  # A handoff has made one message of the history.
                item["content"] = _build_summary_message(inner)["content"]  # type: ignore[typeddict-item]
                changed = True
        elif kind == "message":
            is_users = starts_turn and role == "user"
            screened = _screen_message(
                transcript, item, new=is_users and at >= turn, added=not is_users, leading=leading
            )
            changed |= screened.changed
            if at == newest:  # A session keeps a message that stopped its turn, and that must not stop the next.
                passed(screened)
        elif kind in _RESULTS:
            changed |= _screen_result(transcript, item, calls.get(item.get("call_id"), item))
        elif kind not in _WITHOUT_TEXT:
            changed |= _screen_other(transcript, item)
    return changed


def _screen_message(transcript: Transcript, item: dict[str, Any], *, new: bool, added: bool, leading: bool) -> Screened:
    role = item.get("role")
    content = Content(item.get("content"), "output_text" if role == "assistant" else "input_text")
    if role == "assistant":
        screened = transcript.assistant(content)
    elif role in ("system", "developer"):
        screened = transcript.system(content, leading=leading)
    else:
        screened = transcript.user(content, new=new, added=added)
    if screened.changed:
        item["content"] = screened.value if screened.withheld and role != "assistant" else content.value
    return screened


def _screen_call(transcript: Transcript, item: dict[str, Any]) -> bool:
    given = parsed_arguments(item.get("arguments") or "")
    if (masked := transcript.arguments(item.get("call_id") or "", given)) is not given:
        item["arguments"] = as_text(masked)
    return masked is not given


def _screen_result(transcript: Transcript, item: dict[str, Any], call: dict[str, Any]) -> bool:
    name = ".".join(filter(None, (call.get("namespace"), call.get("name")))) or None
    content = Content(item.get("output"), "input_text")
    arguments = parsed_arguments(call["arguments"]) if isinstance(call.get("arguments"), str) else None
    call_id, is_handoff = item.get("call_id") or "", _HANDOFF_REPLY.fullmatch(str(item.get("output")))
    reply = transcript.frameworks_reply(content, call_id) if is_handoff else None
    screened = reply or transcript.result(content, call_id, name, arguments)
    if screened.changed:
        item["output"] = screened.value if screened.withheld else content.value
    return screened.changed


def report_if_unguarded(transcript: Transcript, item: dict[str, Any]) -> None:
    """A hosted tool's call holds its result. A shell's or a patch's result is an item of its own."""
    kind = str(item.get("type"))
    if kind in _HOSTED_CALLS or kind.endswith("_call_output"):
        tool = item.get("name") or kind.partition("_call")[0]
        transcript.unguarded_result(tool, [holder[key] for holder, key in item_slots(item)], item.get("call_id"))


def _screen_other(transcript: Transcript, item: dict[str, Any]) -> bool:
    """The call or the output of a tool that is no function, or else an item of no known kind."""
    report_if_unguarded(transcript, item)
    copy = deepcopy(item)
    if str(item["type"]).endswith(_PROVIDERS_ENDINGS):
        if not transcript.history_apart([[slot] for slot in item_slots(copy)]):
            return False
    elif may_change(transcript.run.gate, ("input", "context", "output")):
        copy = {"role": "user", "content": UNKNOWN_PART}
    else:
        return False
    item.clear()
    item.update(copy)
    return True


def parsed_arguments(text: str) -> object:
    """Arguments that are not strictly JSON stay text, which the engine denies."""
    try:
        return parse_event(text) if text.strip() else {}
    except EventError:
        return text
