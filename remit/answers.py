"""A tool's answer as the fields of a `context` event.

Every log reader and host adapter goes through here, so that a rule sees the same event live and in a replay.
An answer that is wholly a JSON object or list becomes `result`, and any other becomes `content`, never both.
"""

import json
from typing import Any

from remit_engine import parse_event

# Parts whose payload is encoded bytes, which no rule on text can use and which may be megabytes long.
MEDIA = frozenset({"image", "image_url", "input_image", "audio", "input_audio", "computer_screenshot"})
_BYTES = frozenset({"data", "blob", "file_data"})


def answer_fields(answer: object, *, failed: bool = False) -> dict[str, Any]:
    """`result` or `content`, and `failed` for an error. `answer` is text or plain JSON; None is no answer."""
    value = _json_or_text(answer) if isinstance(answer, str) else answer
    fields: dict[str, Any]
    if isinstance(value, dict | list):
        fields = {"result": value}
    elif value is None:
        fields = {"content": ""}
    else:
        fields = {"content": value if isinstance(value, str) else json.dumps(value)}
    if failed:
        fields["failed"] = True
    return fields


def join_parts(content: object) -> object:
    """The text of a list of content parts (MCP, OpenAI or Anthropic), one a line. Anything else stays as it is."""
    if not isinstance(content, list) or not content or not all(map(_is_part, content)):
        return content
    return "\n".join(_part_text(part) for part in content if part["type"] not in MEDIA)


def _json_or_text(text: str) -> object:
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return parse_event(text)
    except ValueError:
        # This includes JSON with a repeated key: as text, neither of its values is hidden from the rules.
        return text


def _is_part(part: object) -> bool:
    """Whether this is a content part, and not a row of the tool's own data that happens to have a `type`."""
    if not isinstance(part, dict):
        return False
    match part.get("type"):
        case "text" | "input_text" | "output_text":
            return isinstance(part.get("text"), str)
        case "refusal" | "resource" as kind:
            return kind in part
        case "resource_link":
            return "uri" in part
        case "document" | "search_result":
            return "source" in part
        case "input_file" | "file":
            return not part.keys().isdisjoint(("file", "file_id", "file_data", "file_url"))
        case "tool_reference":
            return "tool_name" in part
        case str(kind) if kind in MEDIA:
            return not part.keys().isdisjoint(("source", "data", "image_url", "input_audio", "file_id"))
    return False


def _part_text(part: dict[str, Any]) -> str:
    if part["type"] in ("text", "input_text", "output_text"):
        return str(part["text"])
    found: list[str] = []
    pending: list[object] = [{key: value for key, value in part.items() if key != "type"}]
    while pending:
        match pending.pop():
            case str(text):
                found.append(text)
            case list(items):
                pending += reversed(items)
            case dict(fields):
                # A plain-text document keeps its text under `data` too.
                skipped = () if fields.get("type") == "text" else _BYTES
                pending += reversed([value for key, value in fields.items() if key != "type" and key not in skipped])
    return "\n".join(found)
