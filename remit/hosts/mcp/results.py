"""What a server answers, as reports. Each function gives the response that the client may have."""

from __future__ import annotations

from typing import Any

from remit.answers import MEDIA, as_text, join_parts
from remit.hosts.conversation import Conversation, DecidedCall
from remit.hosts.mcp import wire
from remit.hosts.mcp.wire import Message


def refusal(reason: str, *, stateless: bool) -> Message:
    """A result, which the model reads, and not an error, which only the client does."""
    return {**({"resultType": "complete"} if stateless else {}), "content": [_text_part(reason)], "isError": True}


def screen_call(run: Conversation, call: DecidedCall, response: Message) -> Message:
    if "result" not in response or "error" in response:
        return _screen_error(run, call, response)
    result = wire.part(response, "result")
    content, structured = result.get("content") or [], result.get("structuredContent")
    parts = content if isinstance(content, list) else [content]
    text = "\n".join(filter(None, map(_text_of, parts)))
    fields = run.answer_fields(call.tool, text, failed=bool(result.get("isError")))
    text_key = "result" if "result" in fields else "content"
    if structured is not None and fields.get("result") != structured:
        fields, text_key = {**fields, "content": text, "result": structured}, "content"
    screened = run.report("context", {**fields, "source": call.tool, "arguments": call.arguments})
    if screened.withheld:
        return wire.result(response["id"], refusal(screened.value, stateless="resultType" in result))
    if not screened.changed:
        return response
    media = [part for part in parts if isinstance(part, dict) and part.get("type") in MEDIA]
    masked = {**result, "content": [_text_part(as_text(screened.value[text_key])), *media]}
    if structured is not None:
        masked["structuredContent"] = screened.value["result"]
        if not _fits(run, call, masked["structuredContent"], structured):
            # A client may refuse a success that breaks the tool's schema. The text still says it all.
            del masked["structuredContent"]
            masked["isError"] = True
    return wire.result(response["id"], masked)


def _fits(run: Conversation, call: DecidedCall, masked: Any, original: Any) -> bool:
    return type(masked) is type(original) and run.fits_result(call.tool, masked)


def _screen_error(run: Conversation, call: DecidedCall, response: Message) -> Message:
    error = wire.part(response, "error")
    text = "\n".join(as_text(error[key]) for key in ("message", "data") if key in error)
    screened = run.report(
        "context", {"content": text, "failed": True, "source": call.tool, "arguments": call.arguments}
    )
    if not screened.changed:
        return {"jsonrpc": "2.0", "id": response["id"], "error": error}
    said = screened.value if screened.withheld else screened.value["content"]
    return wire.error(response["id"], error.get("code", wire.INTERNAL_ERROR), said)


def screen_reading(run: Conversation, method: str, response: Message) -> Message:
    """A resource or a prompt: text for the model that comes from no tool. Its `source` is the method."""
    holders = _text_holders(response.get("result"))
    if not holders:
        return response
    screened = run.report("context", {"source": method, "result": [holder["text"] for holder in holders]})
    if screened.withheld:
        return wire.error(response["id"], wire.INTERNAL_ERROR, screened.value)
    masked = screened.value["result"]
    for index, holder in enumerate(holders):
        holder["text"] = masked[index] if isinstance(masked, list) else masked
    return response


def _text_holders(value: object) -> list[Message]:
    if isinstance(value, dict) and isinstance(value.get("text"), str):
        return [value]
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [holder for item in inside for holder in _text_holders(item)]


def _text_of(part: object) -> str:
    """A part of a kind that we do not know is read as its JSON."""
    joined = join_parts([part])
    return joined if isinstance(joined, str) else as_text(part)


def _text_part(text: str) -> Message:
    return {"type": "text", "text": text}
