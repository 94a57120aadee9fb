"""Screen LangChain's messages."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langgraph.types import Command

from remit.hosts.python.content import Content
from remit.hosts.python.transcript import HISTORY, Transcript
from remit.hosts.screening import Screened

M = TypeVar("M", bound=BaseMessage)

_CLASS_ROLES = ((HumanMessage, "user"), (AIMessage, "assistant"), (SystemMessage, "system"), (ToolMessage, "tool"))
_NAMED_ROLES = {"human": "user", "ai": "assistant", "developer": "system", "function": "tool"}
# How LangChain itself answers a call that holds a typed answer, or that a reviewer rejects.
_OWN_REPLIES = (
    "Returning structured response",
    "Error: Failed to parse structured output",
    "Error: Model incorrectly returned",
    "User rejected the tool call",
)


def screen_messages(
    transcript: Transcript, messages: Sequence[BaseMessage], *, starts_turn: bool = False
) -> tuple[list[BaseMessage], str | None]:
    """Gives the messages to send and, if what the user has just said is refused, the reason."""
    roles = [_role(message) for message in messages]
    last_from_user = max((at for at, role in enumerate(roles) if role == "user"), default=0)
    # What follows the user's last message may be the start of an answer, for the model to go on from.
    is_prefill = not any(role == "tool" for role in roles[last_from_user:]) and len(roles) - last_from_user <= 2
    end = last_from_user if is_prefill else len(roles)
    turn = max((at + 1 for at, role in enumerate(roles[:end]) if role == "assistant"), default=0)
    calls: dict[Any, Any] = {}
    sent, refusal, follows_result, leading = [], None, False, True

    def screen(content: Content) -> Screened:
        if role == "assistant":
            report_providers_results(transcript, message)
            return transcript.assistant(content)
        if role == "system":
            return transcript.system(content, leading=leading)
        if role == "tool":
            call_id, failed = getattr(message, "tool_call_id", ""), getattr(message, "status", "") == "error"
            is_own = str(message.content).startswith(_OWN_REPLIES)
            if is_own and (reply := transcript.frameworks_reply(content, call_id)):
                return reply
            call = calls.get(call_id, {"name": message.name})
            return transcript.result(content, call_id, call["name"], call.get("args"), failed=failed)
        is_users = starts_turn and role == "user" and "lc_source" not in message.additional_kwargs
        is_users &= at >= turn or not follows_result  # A tool may have put it there, in a history that lost its labels.
        return transcript.user(content, new=is_users and at >= turn, added=not is_users)

    for at, (role, message) in enumerate(zip(roles, messages, strict=True)):
        leading &= role == "system"
        follows_result = role == "tool" or (follows_result and role != "assistant")
        copy, screened = screened_copy(message, screen, keeps_parts=role in ("assistant", "system"))
        if role == "assistant" and isinstance(copy, AIMessage):
            calls |= {call["id"]: call for call in copy.tool_calls}
            copy = _with_screened_calls(transcript, copy)
        sent.append(copy)
        if screened.withheld and role == "user" and at >= turn:
            refusal = screened.value
    return sent, refusal


def report_providers_results(transcript: Transcript, message: BaseMessage) -> None:
    blocks: list[Any] = [] if isinstance(message.content, str) else message.content_blocks
    names = {block.get("id"): block["name"] for block in blocks if block["type"] == "server_tool_call"}
    for block in blocks:
        if block["type"] == "server_tool_result":
            transcript.unguarded_result(names.get(block.get("tool_call_id"), HISTORY), block.get("output"))


def _with_screened_calls(transcript: Transcript, message: AIMessage) -> AIMessage:
    """A call that LangChain could not parse, or that has OpenAI's older form, is sent to the model again too."""
    old_call = message.additional_kwargs.get("function_call")
    if not (message.tool_calls or message.invalid_tool_calls or old_call):
        return message
    before: dict[str, list[Any]] = {"tool_calls": message.tool_calls, "invalid_tool_calls": message.invalid_tool_calls}
    after = {
        field: [call | {"args": transcript.arguments(call["id"] or "", call["args"])} for call in calls]
        for field, calls in before.items()
    }
    screened_old_call = old_call and transcript.arguments("", old_call)
    if after == before and screened_old_call == old_call:
        return message
    # A provider's own copies of the calls are dropped, and LangChain makes them anew.
    content, ids = message.content, {call["id"] for calls in after.values() for call in calls}
    if isinstance(content, list):
        content = [part for part in content if isinstance(part, str) or part.get("call_id", part.get("id")) not in ids]
    extras = {key: value for key, value in message.additional_kwargs.items() if key != "tool_calls"}
    extras |= {"function_call": screened_old_call} if old_call else {}
    return message.model_copy(update={"content": content, "additional_kwargs": extras, **after})


def _role(message: BaseMessage) -> str:
    for kind, role in _CLASS_ROLES:
        if kind in type(message).__mro__:  # Several times faster than Pydantic's `isinstance`.
            return role
    role = getattr(message, "role", message.type)
    return _NAMED_ROLES.get(role, role)


def screened_copy(message: M, screen: Callable[[Content], Screened], *, keeps_parts: bool = True) -> tuple[M, Screened]:
    """The message itself if nothing in it changes. Without `keeps_parts`, one that is withheld loses its pictures."""
    content = Content(message.content)
    screened = screen(content)
    if not screened.changed:
        return message, screened
    value = screened.value if screened.withheld and not keeps_parts else content.value
    metadata = {key: item for key, item in message.response_metadata.items() if key != "logprobs"}  # They spell it out.
    return message.model_copy(update={"content": value, "response_metadata": metadata}), screened


def messages_in(answer: object) -> list[BaseMessage]:
    """Those of a tool's answer, which is a message, a command that holds messages, or a list of those.

    They can be masked in place: a command's dicts and tuples are replaced with the messages that they stand for.
    """
    match answer:
        case BaseMessage():
            return [answer]
        case Command(update={"messages": list() | BaseMessage() as held} as update) if isinstance(update, dict):
            listed: list[Any] = held if isinstance(held, list) else [held]
            update["messages"] = convert_to_messages(listed)
            return list(update["messages"])
        case Command(update=[*held]) | [*held]:
            return [message for each in held for message in messages_in(each)]
    return []
