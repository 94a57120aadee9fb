"""Reads calls and messages from a span's attributes, under each instrumentation's names.

Known here: OpenTelemetry GenAI (attributes and span events), OpenInference, OpenLLMetry, Google ADK, Pydantic AI, and
the tool spans of the Vercel AI SDK.
"""

from typing import Any

from remit.logs.model_api.messages import as_list, read_message
from remit.logs.otel.spans import Span
from remit.logs.steps import Answer, CallStep, Step, Unreadable, first, read_call, string
from remit.logs.wrappers import decoded, unwrap_arguments, unwrap_gemini_answer

_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments", "tool_arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args",
    "input.value", "traceloop.entity.input",
)  # fmt: skip
_RESULT = (
    "gen_ai.tool.call.result", "tool_response", "gcp.vertex.agent.tool_response", "ai.toolCall.result",
    "output.value", "traceloop.entity.output",
)  # fmt: skip
_EVENT_ROLES = {"gen_ai.user.message": "user", "gen_ai.assistant.message": "assistant", "gen_ai.tool.message": "tool"}


def conversation_of(span: Span) -> str:
    return string(first(span.attributes, "gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id"))


def is_tool_span(span: Span) -> bool:
    get = span.attributes.get
    if get("gen_ai.tool.name") == "(merged tools)":
        return False  # ADK's summary of parallel calls, each of which has its own span.
    if operation := get("gen_ai.operation.name"):
        return bool(operation == "execute_tool")
    kind = string(first(span.attributes, "openinference.span.kind", "traceloop.span.kind"))
    return kind.lower() == "tool" or bool(get("gen_ai.tool.name") or get("ai.toolCall.name"))


def is_agent_span(span: Span) -> bool:
    kind = first(span.attributes, "gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind")
    return string(kind).lower() in ("invoke_agent", "agent")


def read_tool_span(span: Span) -> tuple[CallStep | Unreadable, Answer | None]:
    """There is no answer if the call was put off for approval."""
    attributes = span.attributes
    name = first(attributes, *_NAME) or span.name.removeprefix("execute_tool").strip()
    arguments = first(attributes, *_ARGUMENTS)
    if first(attributes, "input.value", "traceloop.entity.input"):  # A decorator may have recorded the Python call.
        arguments = unwrap_arguments(arguments, attributes.get("tool.parameters"))
    call = read_call(first(attributes, *_CALL_ID), name, arguments)
    result = first(attributes, *_RESULT)
    if "gcp.vertex.agent.tool_response" in attributes:
        result = unwrap_gemini_answer(result)
    return call, None if "pydantic_ai.tool.deferral.name" in attributes else Answer("", result, span.failed)


def read_model_span(span: Span) -> tuple[list[Step], list[Step]]:
    """What the model was sent, and what it answered."""
    attributes = span.attributes
    for name, fields in span.events:
        if name == "gen_ai.client.inference.operation.details":
            attributes = fields | attributes
    sent = (
        as_list(decoded(attributes.get("gen_ai.input.messages")))
        or _numbered(attributes, "llm.input_messages.", "gen_ai.prompt.")
        or _inside(attributes.get("gcp.vertex.agent.llm_request"), "contents")
    )
    received = (
        as_list(decoded(attributes.get("gen_ai.output.messages")))
        or _numbered(attributes, "llm.output_messages.", "gen_ai.completion.")
        or _inside(attributes.get("gcp.vertex.agent.llm_response"), "content")
    )
    if not sent and not received:
        for name, fields in span.events:
            if name == "gen_ai.choice":
                message = decoded(fields.get("message"))
                received.append(message if isinstance(message, dict) else {"content": message})
            elif name in _EVENT_ROLES:
                message = {"role": _EVENT_ROLES[name], "tool_call_id": fields.get("id"), **fields}
                (received or sent).append(message | {"tool_calls": decoded(fields.get("tool_calls"))})
    return _steps(sent, "user"), _steps(received, "assistant")


def _steps(messages: list[Any], role: str) -> list[Step]:
    return [
        step
        for message in messages
        for step in read_message({"role": role} | message if isinstance(message, dict) else message)
    ]


def _inside(text: object, key: str) -> list[Any]:
    value = decoded(text)
    return as_list(value.get(key)) if isinstance(value, dict) else []


def _numbered(attributes: dict[str, Any], *prefixes: str) -> list[Any]:
    """Chat messages that were flattened into keys such as `gen_ai.prompt.2.tool_calls.0.name`."""
    messages: dict[str, dict[str, Any]] = {}
    for key, value in attributes.items():
        if not key.startswith(prefixes):
            continue
        # OpenInference names each level twice: `tool_calls.0.tool_call.id`.
        match [
            word for word in key.split(".")[2:] if word not in ("message", "tool_call", "message_content", "function")
        ]:
            case [number, field]:
                messages.setdefault(number, {})[field] = value
            case [number, "tool_calls" | "contents" as field, index, name]:
                messages.setdefault(number, {}).setdefault(f"{field}.", {}).setdefault(index, {})[name] = value
    for message in messages.values():
        if "contents." in message:
            message["content"] = _in_order(message["contents."])
        calls = _in_order(message.get("tool_calls.", {}))
        message["tool_calls"] = [{"arguments": None} | call for call in calls]
    return _in_order(messages)


def _in_order(numbered: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    return [numbered[number] for number in sorted(numbered, key=lambda number: (len(number), number))]
