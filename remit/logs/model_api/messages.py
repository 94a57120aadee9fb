"""One message of a model's API as steps: OpenAI chat and Responses, Anthropic, and the parts that traces hold.

Gateways mix these formats, and their keys do not clash, so one reader takes them all.
Instructions, reasoning and media give no step. An unknown type is reported, since it may be a call.
"""

from collections.abc import Iterator
from typing import Any

from remit.answers import MEDIA, join_parts
from remit.logs.steps import Answer, CallStep, Step, Text, Unreadable, canonical, first, read_call, string
from remit.logs.wrappers import unwrap_gemini_answer

_KINDS = {"user": "input", "assistant": "output", "model": "output", "tool": "context"}
_TEXTS = frozenset({"text", "input_text", "output_text", "refusal"})
_DOCUMENTS = frozenset({"document", "search_result", "file", "input_file"})
_SILENT = MEDIA | {
    "thinking", "redacted_thinking", "reasoning", "compaction", "container_upload", "blob", "uri", "output_audio",
    "mcp_list_tools", "mcp_approval_response", "item_reference", "current_time_reminder", "reasoning_deadline",
    "additional_tools", "configuration_update", "compaction_trigger", "compaction_summary", "context_compaction",
    "ghost_snapshot",
}  # fmt: skip
# The Responses API's own tools: where each keeps its arguments, and its answer if the provider runs it.
_BUILT_IN = {
    "shell_call": ("action", None),
    "local_shell_call": ("action", None),
    "computer_call": ("action", None),
    "apply_patch_call": ("operation", None),
    "web_search_call": ("action", "results"),
    "file_search_call": ("queries", "results"),
    "code_interpreter_call": ("code", "outputs"),
    "image_generation_call": ("revised_prompt", "status"),
    "tool_search_call": ("arguments", None),
    "program": ("code", None),
}
# Those whose arguments are the item's own fields.
_FLAT_CALLS = ("clock_call", "video_metadata_call", "video_read_call")
_ITEM_KEYS = ("type", "id", "call_id", "status", "execution")
# Outputs that do not keep their value under `output`.
_OUTPUTS = {"tool_search_output": "tools", "program_output": "result"}


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    kind = string(value.get("type"))
    known = kind in _SILENT or kind in _BUILT_IN or kind in _OUTPUTS
    return "role" in value or known or kind.endswith(("_call", "_call_output", "_approval_request"))


def read_message(message: object) -> list[Step]:
    if not isinstance(message, dict):
        return [Unreadable("a message must be a JSON object")]
    role = string(message.get("role"))
    if not role or message.get("type") == "additional_tools":
        return list(_read_item(message))
    if role in ("system", "developer"):
        return []
    content = first(message, "content", "parts", "refusal")
    if role in ("tool", "function") and "parts" not in message:
        name = string(message.get("name")) or None
        return [Answer(string(message.get("tool_call_id")), join_parts(content), tool=name)]
    if role not in _KINDS:
        return [Unreadable(f"a message has the unknown role `{role}`")]
    steps = _read_content(content, _KINDS[role])
    steps += map(_read_chat_call, as_list(message.get("tool_calls")))
    if message.get("function_call"):
        steps.append(_read_chat_call({"function": message["function_call"]}))
    return steps


def as_list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def _read_content(content: object, kind: str) -> list[Step]:
    """Neighbouring texts are one step, so that a rule can find what spans them."""
    steps: list[Step] = []
    texts: list[str] = []

    def end_text() -> None:
        if (text := "\n".join(texts)).strip():
            steps.append(Text(kind, text))
        texts.clear()

    for part in as_list(content):
        if (text := _text_of(part)) is not None:
            texts.append(text)
        elif found := list(_read_part(part)):
            end_text()
            steps += found
    end_text()
    return steps


def _text_of(part: object) -> str | None:
    if isinstance(part, dict) and string(part.get("type", "text")) in _TEXTS and not part.get("thought"):
        part = first(part, "text", "content", "refusal")
    return part if isinstance(part, str) else None


def _read_part(part: object) -> Iterator[Step]:
    if not isinstance(part, dict):
        yield Unreadable("a part of a message must be text or a JSON object")
        return
    kind = string(part.get("type"))
    if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
        yield read_call(part.get("id"), part.get("name"), part.get("input"), part.get("server_name"))
    elif kind.endswith("tool_result"):
        content = part.get("content")
        failed = isinstance(content, dict) and string(content.get("type")).endswith("_error")
        yield Answer(string(part.get("tool_use_id")), join_parts(content), failed or part.get("is_error") is True)
    elif kind == "tool_call":
        yield read_call(part.get("id"), part.get("name"), part.get("arguments"))
    elif kind == "tool_call_response":
        yield Answer(string(part.get("id")), first(part, "response", "result"), tool=string(part.get("name")) or None)
    elif kind == "server_tool_call" and isinstance(given := part.get(kind), dict):
        yield read_call(part.get("id"), part.get("name"), {key: given[key] for key in given if key != "type"})
    elif kind == "server_tool_call_response":
        yield Answer(string(part.get("id")), part.get(kind))
    elif isinstance(call := part.get("function_call"), dict):
        yield read_call(call.get("id"), call.get("name"), call.get("args", {}))
    elif isinstance(answer := part.get("function_response"), dict):
        value = unwrap_gemini_answer(answer.get("response"))
        yield Answer(string(answer.get("id")), value, tool=string(answer.get("name")) or None)
    elif kind in _DOCUMENTS:
        # The user attached it, but someone else may have written it.
        yield Text("context", canonical(join_parts([part])), "attachment")
    elif kind not in _SILENT and part.keys().isdisjoint(("thought", "inline_data", "file_data")):
        yield Unreadable(f"cannot read a part of the type `{kind}`")


def _read_chat_call(call: Any) -> Step:
    match call:
        case {"function": {**function}}:
            return read_call(call.get("id"), function.get("name"), function.get("arguments", {}))
        case {"custom": {**custom}}:
            return read_call(call.get("id"), custom.get("name"), {"input": custom.get("input")})
        case {"name": name, "arguments": arguments}:
            return read_call(call.get("id"), name, arguments)
        case {"type": str(kind)}:
            return Unreadable(f"a call has the unknown type `{kind}`")
    return Unreadable("a call has no `function`")


def _read_item(item: dict[str, Any]) -> Iterator[Step]:
    """An item of the Responses API that is not a message."""
    kind = string(item.get("type"))
    call_id = string(first(item, "call_id", "approval_request_id", "id"))
    name = item.get("name")
    failed = item.get("status") == "failed" or bool(item.get("error"))
    if kind == "function_call":
        yield read_call(call_id, name, item.get("arguments"), item.get("namespace"))
    elif kind == "custom_tool_call":
        yield read_call(call_id, name, {"input": item.get("input")}, item.get("namespace"))
    elif kind in ("mcp_call", "mcp_approval_request"):
        call = read_call(call_id, name, item.get("arguments"), item.get("server_label"))
        yield call._replace(announced=bool(item.get("approval_request_id"))) if isinstance(call, CallStep) else call
        if kind == "mcp_call":
            yield Answer(call_id, first(item, "error", "output"), failed)
    elif kind in _BUILT_IN:
        given, answered = _BUILT_IN[kind]
        given = "actions" if item.get("actions") else given
        arguments = item.get(given)
        yield read_call(
            call_id, kind.removesuffix("_call"), arguments if isinstance(arguments, dict) else {given: arguments}
        )
        if answered:
            yield Answer(call_id, item.get(answered), failed)
    elif kind in _FLAT_CALLS:
        yield read_call(call_id, kind.removesuffix("_call"), {key: item[key] for key in item if key not in _ITEM_KEYS})
    elif kind in _OUTPUTS:
        yield Answer(string(item.get("call_id")), item.get(_OUTPUTS[kind]), failed)
    elif kind.endswith("_call_output"):
        # Only this one output names its call by `id`; the others' `id` is their own.
        call_id = call_id if kind == "local_shell_call_output" else string(item.get("call_id"))
        output = item.get("output")
        screenshot = kind == "computer_call_output"
        yield Answer(call_id, None if screenshot else join_parts(output), failed, string(name) or None)
    elif kind not in _SILENT:
        yield Unreadable(f"an item has the unknown type `{kind}`" if kind else "a message has no `role`")
