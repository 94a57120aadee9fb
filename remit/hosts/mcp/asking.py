"""Putting a call to the client's user, as an elicitation."""

from __future__ import annotations

from remit.hosts.conversation import DecidedCall
from remit.hosts.mcp import wire
from remit.hosts.mcp.wire import Message

METHOD = "elicitation/create"
INPUT_KEY = "remit_approval"

_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Allow this call", "default": False}},
    "required": ["approve"],
}


def can_ask(capabilities: Message) -> bool:
    offered = capabilities.get("elicitation")
    return isinstance(offered, dict) and ("form" in offered or "url" not in offered)


def form(call: DecidedCall) -> Message:
    return {"mode": "form", "message": call.question, "requestedSchema": _FORM}


def input_required(call: DecidedCall, state: str) -> Message:
    requests = {INPUT_KEY: {"method": METHOD, "params": form(call)}}
    return {"resultType": "input_required", "inputRequests": requests, "requestState": state}


def is_yes(answer: Message) -> bool:
    return answer.get("action") == "accept" and wire.part(answer, "content").get("approve") is True
