"""Turn what a tool returned into the fields of a `context` event.

Every log reader and host adapter goes through here, so that a rule sees the same event live and in a replay. What a
tool returns is its `result`, whatever its type. An error's text is `content`, since a schema describes successes only.
"""

from __future__ import annotations

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from remit_engine import parse_event

if TYPE_CHECKING:
    from remit_engine import Plan, Schema

# Parts whose payload is encoded bytes, which no rule on text can use and which may be megabytes long.
MEDIA = frozenset({"image", "image_url", "input_image", "audio", "input_audio", "computer_screenshot"})
TEXTS = frozenset({"text", "input_text", "output_text"})

SHORTEST_ECHO = 12
"""A prompt that is an agent's earlier answer was passed on by a program, unless it is as short as "Thank you."."""

Slot: TypeAlias = tuple[Any, Any]
"""Where a string is: a container and its key or index, so that it can be read and replaced."""

_BYTES = frozenset({"data", "blob", "file_data", "base64"})
_TYPE_KEYS = ("mime_type", "mimeType", "media_type")
_LABELS = frozenset({
    *_TYPE_KEYS, "type", "source_type", "cache_control", "file_id", "signature", "encrypted_content", "encrypted_index",
})  # fmt: skip
_TEXT_TYPE = re.compile(
    r"(?i)text/|message/rfc822|application/([\w.-]+\+|x-|x-nd)?(json|xml|yaml|toml|javascript|sql)\b"
)
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)[\w;=-]*,(?=\S*\Z)")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{100}")
_BINARY = re.compile("[\0-\b\ufffd]")
_SNIFFED = 512
_SCALAR = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,2})?|true|false|True|False")


def answer_fields(
    answer: object, *, failed: bool = False, typed: bool = False, schema: Schema | None = None
) -> dict[str, Any]:
    """`result`, or `content` if there is none, and `failed` for an error. `answer` is text or plain JSON.

    Most hosts carry only text, so text that is wholly a JSON object, list, number or boolean is read as one. With
    `typed`, `answer` is the tool's own value, and "5" stays a string. `schema` is that of the tool's result, where it
    is known, and has the last word on which reading is meant.
    """
    readings = _readings(answer, typed) if isinstance(answer, str) else [answer]
    value = readings[0]
    if failed:
        if isinstance(value, dict | list) and fits(schema, value):
            return {"result": value, "failed": True}
        return {"content": "" if answer is None else as_text(answer), "failed": True}
    if len(readings) > 1:
        value = next((reading for reading in readings if fits(schema, reading)), value)
    if isinstance(value, str) and _is_structured(schema):
        return {"content": value}  # Many hosts have no flag for an error such as "No such order".
    return {"content": ""} if value is None else {"result": value}


def as_declared(event: dict[str, Any], plan: Plan) -> dict[str, Any]:
    """An event that was read from a host's log without a ruleset, as it would have been live under this one."""
    schema = result_schema(plan, event.get("source")) if "result" in event and "content" not in event else None
    if schema is None:
        return event
    rest = {key: value for key, value in event.items() if key != "result"}
    failed, wrapped = event.get("failed") is True, {"result": event["result"]}
    if not failed and _is_wrapper(schema) and not fits(schema, event["result"]) and fits(schema, wrapped):
        return rest | {"result": wrapped}
    return rest | answer_fields(as_text(event["result"]), failed=failed, schema=schema)


def _is_wrapper(schema: Schema) -> bool:
    """MCP's SDKs declare a result that is no object as `{"result": …}`."""
    return isinstance(schema.schema, dict) and list(schema.schema.get("properties", ())) == ["result"]


def result_schema(plan: Plan, tool: str | None) -> Schema | None:
    index = plan.tools[tool].result if tool is not None and tool in plan.tools else None
    return None if index is None else plan.schemas[index]


def fits(schema: Schema | None, value: Any) -> bool:
    """Any value fits where there is no schema."""
    if schema is None:
        return True
    from remit_engine import Checker

    try:
        return Checker(schema).fits(value)
    except (ValueError, TypeError):  # It is not plain JSON.
        return False


def _is_structured(schema: Schema | None) -> bool:
    return schema is not None and isinstance(schema.schema, dict) and schema.schema.get("type") in ("object", "array")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _readings(text: str, typed: bool) -> list[object]:
    """The values that a text may stand for, the likeliest first."""
    if text.lstrip().startswith(("{", "[")):
        try:
            return [parse_event(text), text]
        except ValueError:
            # This includes JSON with a repeated key: as text, neither of its values is hidden from the rules.
            return [text]
    if _SCALAR.fullmatch(text):
        scalar = json.loads(text.lower())
        # As a number, "1.10" would lose a digit that a pattern may look for.
        return [text, scalar] if typed or json.dumps(scalar) != text.lower() else [scalar, text]
    return [None, text] if text in ("", "null") and not typed else [text]


def is_parts(content: object) -> bool:
    """Whether this is a list of content parts, as MCP, OpenAI and Anthropic have them."""
    return isinstance(content, list) and bool(content) and all(map(_is_part, content))


def join_parts(content: Any) -> Any:
    """The text of a list of content parts, one a line. Anything else stays as it is."""
    return "\n".join(holder[key] for holder, key in text_slots(content)) if is_parts(content) else content


def text_slots(parts: list[dict[str, Any]]) -> Iterator[Slot]:
    """Where the text of content parts is, in order. A text file that is sent as base64 counts too."""
    for part in parts:
        if part["type"] in TEXTS and isinstance(part.get("text"), str):
            yield part, "text"
        elif part["type"] not in MEDIA:
            yield from string_slots(part)


def string_slots(value: object) -> Iterator[Slot]:
    """Where the strings within a part are, but for bytes and those that only name or describe it."""
    pending = _inner_slots(value)
    while pending:
        holder, key = pending.pop()
        if isinstance(holder[key], str):
            yield holder, key
        else:
            pending += _inner_slots(holder[key])


def is_text_file(media_type: object, start: bytes) -> bool:
    """It is said to be one, or is no picture, sound or PDF and starts as text does. Scripts go by many types."""
    if _TEXT_TYPE.match(str(media_type)):
        return True
    is_media = str(media_type).startswith(("image/", "audio/", "video/")) or start.startswith(b"%PDF")
    text = start[:_SNIFFED].decode(errors="replace")[:-1]  # The last character may have been cut.
    return not is_media and bool(text) and _BINARY.search(text) is None


def _inner_slots(value: object) -> list[Slot]:
    """The last comes first."""
    if isinstance(value, list):
        return [(value, at) for at in reversed(range(len(value)))]
    if not isinstance(value, dict):
        return []
    slots: list[Slot] = []
    # A plain-text document may have its text, as it is, under `data`.
    is_plain = "text" in (value.get("type"), value.get("source_type"))
    declared = next((value[key] for key in _TYPE_KEYS if key in value), None)
    for key, item in reversed(value.items()):
        url = _DATA_URL.match(item) if isinstance(item, str) else None
        # Outside a file, `data` is as likely to be an argument's or a field's name.
        holds_bytes = key in _BYTES and isinstance(item, str) and (key != "data" or declared or _BASE64.match(item))
        if (url or holds_bytes) and not is_plain:
            if is_text_file(url[1] if url else declared, _first_bytes(item)):
                slots.append((_Encoded(value), key))
        elif key not in _LABELS:
            slots.append((value, key))
    return slots


def _first_bytes(encoded: str) -> bytes:
    try:
        return b64decode(encoded[:_SNIFFED].rpartition(",")[2][: _SNIFFED // 2])
    except ValueError:
        return b""


class _Encoded:
    """A view of a dict that reads and writes the text in its base64 strings and `data:` URLs."""

    def __init__(self, holder: dict[str, Any]) -> None:
        self._holder = holder

    def __getitem__(self, key: str) -> str:
        header, payload = self._split(key)
        if header and not header.endswith(";base64,"):
            from urllib.parse import unquote

            return unquote(payload)
        try:
            return b64decode(payload).decode(errors="replace")
        except ValueError:
            return payload

    def __setitem__(self, key: str, text: str) -> None:
        if text != self[key]:
            header = self._split(key)[0]
            header = header and f"{header.removesuffix(',').removesuffix(';base64')};base64,"
            self._holder[key] = header + b64encode(text.encode(errors="replace")).decode()

    def _split(self, key: str) -> tuple[str, str]:
        encoded: str = self._holder[key]
        start = encoded.find(",") + 1 if encoded.startswith("data:") else 0
        return encoded[:start], encoded[start:]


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
