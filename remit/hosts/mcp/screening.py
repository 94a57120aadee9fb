"""Screens all that a server sends, whatever its shape. Each method gives what the client may have.

Every string, number and key counts as text, except the few that the protocol itself needs and the bytes of pictures,
sound and binary files. So a field that Remit has never heard of is screened too.
"""

from __future__ import annotations

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from remit.answers import as_text, is_parts, text_slots
from remit.errors import InputError
from remit.hosts import wording
from remit.hosts.conversation import Conversation, DecidedCall
from remit.hosts.mcp import wire
from remit.hosts.mcp.tool_list import RulesView
from remit.hosts.mcp.wire import Message
from remit.hosts.screening import Screened, screen, withhold
from remit_engine import MASK, readable

UNKNOWN_PART = "Remit withheld a part of a kind that it does not know."

_PART_KEYS = {  # The kinds of part, and what each must have.
    "text": ("text",),
    "image": ("data",),
    "audio": ("data",),
    "resource": ("resource",),
    "resource_link": ("uri", "name"),
}
_ANSWER_KEYS = ("content", "structuredContent", "isError")

# Under these keys, a short single value is the protocol's own: a kind, a count, a time or a flag.
_SETTINGS = frozenset((
    "type", "role", "mimeType", "level", "resultType", "status", "mode", "method", "cacheScope", "protocolVersion",
    "ttl", "ttlMs", "pollInterval", "pollIntervalMs", "createdAt", "lastUpdatedAt", "lastModified", "priority", "size",
    "progress", "total", "maxTokens", "temperature", "code",
))  # fmt: skip
_MAX_SETTING_CHARACTERS = 40
# These go back to the server as they are, or say what it is and supports. No client shows them to a model.
_HANDLES = frozenset((
    "nextCursor", "requestState", "progressToken", "taskId", "elicitationId", "capabilities", "serverInfo",
    "supportedVersions", "audience", wire.SERVER_KEY, wire.SUBSCRIPTION_KEY,
))  # fmt: skip
# These keys are the protocol's own words, so only what they hold is text.
_STRUCTURE = frozenset((
    "_meta", "annotations", "arguments", "completion", "content", "contents", "data", "description", "hasMore", "icons",
    "inputRequests", "instructions", "isError", "logger", "message", "messages", "name", "params", "prompts",
    "required", "resource", "resources", "resourceTemplates", "statusMessage", "task", "text", "title", "uri",
    "uriTemplate", "values",
))  # fmt: skip
# What these hold is the server's own data, where the protocol's words have no special meaning.
_FREE_FORM = ("data", "structuredContent", "input", "metadata")
_LABELS = ("description", "title")


class WithheldError(wire.RpcError):
    """The rules hold a whole message back."""


class _Slot(NamedTuple):
    """Where a text is: a dict and a key, or a list and an index."""

    holder: Any
    key: Any
    is_key: bool = False

    @property
    def text(self) -> str:
        return as_text(self.key if self.is_key else self.holder[self.key])


class Screener:
    """The methods change the message that they are given."""

    def __init__(self, conversation: Conversation, rules: RulesView) -> None:
        self._conversation, self._rules = conversation, rules

    def answer(self, call: DecidedCall, outcome: Message) -> Message:
        """A tool's result or error, which is one report."""
        if "error" in outcome:
            return {"error": self._error(call, outcome["error"])}
        result = outcome["result"]
        content = result.get("content") or []
        parts = content if isinstance(content, list) else [content]
        if not self._rules.observes:
            parts = [part if _is_known(part) else _text_part(UNKNOWN_PART) for part in parts]
            result |= {"content": parts} if content else {}
        known = [part for part in parts if _is_known(part)]
        try:
            with _blobs_as_text(known):
                slots = [_Slot(*slot) for slot in text_slots(known)]
                changed = self._answer_text(call, result, slots)
                self._extras(call, result, slots, drop=changed)
        except WithheldError as withheld:
            kind = {"resultType": result["resultType"]} if "resultType" in result else {}
            return {"result": {**kind, **refusal(str(withheld))}}
        if changed:
            result["content"] = [part for part in result.get("content") or [] if part.get("text") != ""]
        return {"result": result}

    def _answer_text(self, call: DecidedCall, result: Message, slots: list[_Slot]) -> bool:
        """Report the text and `structuredContent`, and mask them. Gives whether they changed."""
        texts, structured = [slot.text for slot in slots], result.get("structuredContent")
        failed = bool(result.get("isError"))
        if structured is None:
            fields = self._conversation.answer_fields(call.tool, "\n".join(texts), failed=failed)
            screened = self._report(call, fields).field("result" if "result" in fields else "content")
            _write(slots, screened.split(texts))
            return screened.changed

        value = self._returned(call.tool, structured)
        fields = {"result": value}
        if failed:
            fields = self._conversation.answer_fields(call.tool, value, failed=True, typed=True)
        key = "result" if "result" in fields else "content"
        # A copy stays out of the report, since a rule that masks a field would not reach it there.
        copied = _copied_path(texts, value, structured)
        if copied is None:
            fields["content"] = "\n".join([*texts, *([fields["content"]] if key == "content" else [])])
        screened = self._report(call, fields)
        if not screened.changed:
            return False

        masked = screened.value[key]
        shown = masked if value is structured else {"result": masked}
        in_text = [place for place in screened.places if place.path == "/content"]
        hides_a_field = any(place.path != "/content" and place.start is None for place in screened.places)
        if copied is None and key == "result" and not hides_a_field:
            _write(slots, screened._replace(value=screened.value["content"], places=in_text).split(texts))
        else:
            # The text may spell the hidden value in any way, so it is written anew, with none of the old.
            inner = masked.get(copied, masked) if copied and isinstance(masked, dict) else masked
            media = [part for part in result.get("content") or [] if part.get("type") in ("image", "audio")]
            result["content"] = [_text_part(as_text(inner)), *media]
        result["structuredContent"] = shown
        if (
            key == "content"
            or type(masked) is not type(value)
            or not self._conversation.fits_result(
                call.tool, shown if self._conversation.fits_result(call.tool, structured) else masked
            )
        ):
            # A client may refuse a success that breaks the tool's schema. The text still says it all.
            del result["structuredContent"]
            result["isError"] = True
        return True

    def _returned(self, tool: str, structured: Any) -> Any:
        """SDKs wrap what is no object as `{"result": …}`. The catalogue's schema says which of the two is meant."""
        if not (isinstance(structured, dict) and list(structured) == ["result"]):
            return structured
        inner = structured["result"]
        fits_inner, fits_whole = (self._conversation.fits_result(tool, each) for each in (inner, structured))
        is_single = isinstance(inner, str | int | float)
        return inner if fits_inner and (is_single or not fits_whole) else structured

    def _extras(self, call: DecidedCall, result: Message, reported: list[_Slot], *, drop: bool) -> None:
        """What stands beside an answer, such as `_meta`. If the answer was masked, this may hold a copy, so it goes."""
        seen = {(id(slot.holder), slot.key) for slot in reported}
        if drop:
            parts = wire.items(result, "content", "type")
            for holder, kept in ((result, _ANSWER_KEYS), *((part, _PART_KEYS[part["type"]]) for part in parts)):
                for key, item in list(holder.items()):
                    is_needed = key in kept or (key in _SETTINGS and _is_plumbing(key, item))
                    if not is_needed and ((id(holder), key) not in seen or key == "_meta"):
                        del holder[key]
            seen |= {(id(part), "text") for part in parts if part["type"] == "text"}  # It may have been written anew.
        found = _slots(result, without="structuredContent")
        extras = [slot for slot in found if slot.is_key or (id(slot.holder), slot.key) not in seen]
        self._as_answers_to([call], [slot for slot in extras if slot.text != UNKNOWN_PART])

    def _error(self, call: DecidedCall, error: Message) -> Message:
        code = error["code"] if type(error.get("code")) is int else wire.INTERNAL_ERROR
        said: Message = {key: error[key] for key in ("message", "data") if key in error}
        texts = [slot.text for slot in _slots(said)]
        try:
            screened = self._report(call, {"content": "\n".join(texts), "failed": True})
        except WithheldError as withheld:
            return {"code": code, "message": str(withheld)}
        _apply(list(_slots(said)), screened.field("content"))
        return {"code": code, "message": "", **said}

    def _report(self, call: DecidedCall, fields: dict[str, Any]) -> Screened:
        return _passed(self._conversation.report("context", {**fields, **_answering(call)}))

    def message(self, source: str, value: Message, about: Sequence[DecidedCall] = (), **fields: Any) -> Message:
        """Any other message. Its texts are one report from `source`. Raises `WithheldError`.

        If it came in the course of some calls, it is also masked and withheld as their answers would be.
        """
        with _blobs_as_text(value):
            self._drop_unknown_parts(value)
            if about:
                self._as_answers_to(about, list(_slots(value)))
            if slots := list(_slots(value)):
                report = {"source": source, "result": [slot.text for slot in slots], **fields}
                _apply(slots, _passed(self._conversation.report("context", report)).field("result"))
        return value

    def self_description(self, source: str, value: Message) -> Message:
        """What a server says of itself. It is screened but not recorded, so that merely connecting marks no run."""
        self._preview(source, list(_slots(value)))
        return value

    def tool_labels(self, source: str, tools: list[Message], reviewed: Sequence[bool]) -> list[Message]:
        """The same for tools' titles and descriptions, but for descriptions that were reviewed in a saved list."""
        for tool, is_reviewed in zip(tools, reviewed, strict=True):
            labels = list(_labels(tool, ("title",) if is_reviewed else _LABELS))
            try:
                self._preview(source, labels)
            except WithheldError as withheld:
                wire.log(f"the titles and descriptions of `{tool['name']}` are left out. {withheld}")
                _write(labels, [""] * len(labels))
        return tools

    def _preview(self, source: str, slots: list[_Slot]) -> None:
        if slots and not self._rules.observes:
            report = {"source": source, "result": [slot.text for slot in slots]}
            _apply(slots, self._preview_report(report).field("result"))

    def _preview_report(self, fields: dict[str, Any]) -> Screened:
        """No model is asked for a score here, and the want of one withholds nothing."""
        try:
            decision = self._conversation.gate.preview({"run_id": self._conversation.id, "kind": "context", **fields})
        except InputError as error:
            return _passed(withhold("context", [wording.failure(error)]))
        lacks_only_scores = decision.needs and all(each.unknown or each.action == "warn" for each in decision.findings)
        return _passed(screen("context", fields, "allowed" if decision or lacks_only_scores else "denied", decision))

    def _as_answers_to(self, calls: Sequence[DecidedCall], slots: list[_Slot]) -> None:
        """Nothing is recorded, since each call has one answer, and rules may count it or mark on it."""
        for call in calls if not self._rules.observes else ():
            if slots := [slot for slot in slots if not isinstance(slot.holder, dict) or slot.key in slot.holder]:
                report = {"content": "\n".join(slot.text for slot in slots), **_answering(call)}
                _apply(slots, self._preview_report(report).field("content"))

    def _drop_unknown_parts(self, value: Message) -> None:
        """In the messages of a prompt or of a request for sampling."""
        for message in wire.items(value, "messages", "role") if not self._rules.observes else ():
            content = message.get("content")
            parts = [
                part if _is_known(part) or wire.part(part).get("type") in _SAMPLING_KINDS else _text_part(UNKNOWN_PART)
                for part in (content if isinstance(content, list) else [content])
            ]
            message["content"] = parts if isinstance(content, list) else parts[0]


_SAMPLING_KINDS = ("tool_use", "tool_result")


def refusal(reason: str) -> Message:
    """A result, which the model reads, and not an error, which only the client does."""
    return {"content": [_text_part(reason)], "isError": True}


def _passed(screened: Screened) -> Screened:
    if screened.withheld:
        raise WithheldError(screened.value)
    return screened


def _answering(call: DecidedCall) -> dict[str, Any]:
    return {"source": call.tool, "arguments": call.arguments}


def _is_known(part: object) -> bool:
    return str(wire.part(part).get("type")) in _PART_KEYS and is_parts([part])


def _text_part(text: str) -> Message:
    return {"type": "text", "text": text}


def _copied_path(texts: list[str], value: Any, structured: Any) -> str | None:
    """If the texts only repeat the value, "", or its one key if they repeat what that holds. Otherwise `None`."""
    if not texts or _spell(texts, value) or _spell(texts, structured):
        return ""
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        return key if _spell(texts, inner) else None
    return None


def _spell(texts: list[str], value: Any) -> bool:
    """Whether the texts are the value, or one each of its items."""
    if len(texts) == 1 and _is_copy(texts[0], value):
        return True
    return isinstance(value, list) and len(value) == len(texts) and all(map(_is_copy, texts, value))


def _is_copy(text: str, value: Any) -> bool:
    """Only spacing and escapes may differ. Whatever else a parser forgives, such as a repeated key, could hide text."""
    if text == value:
        return True
    try:
        return bool(json.loads(text, object_pairs_hook=_without_repeats) == value)
    except (ValueError, RecursionError):
        return False


def _without_repeats(pairs: list[tuple[str, Any]]) -> Message:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError
    return found


def _slots(value: Any, free: bool = False, without: str | None = None) -> Iterator[_Slot]:
    is_media = isinstance(value, dict) and not free and value.get("type") in ("image", "audio")
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        inside_is_free = free
        if isinstance(key, str):
            if key == without or (not free and (_is_plumbing(key, item) or (key == "data" and is_media))):
                continue
            if free or key not in _STRUCTURE:
                yield _Slot(value, key, is_key=True)
            inside_is_free = free or key in _FREE_FORM
        if isinstance(item, dict | list):
            yield from _slots(item, inside_is_free)
        elif item not in (None, "") and not isinstance(item, bool):
            yield _Slot(value, key)


def _is_plumbing(key: str, item: Any) -> bool:
    if key in _SETTINGS:
        return not isinstance(item, dict | list) and len(str(item)) <= _MAX_SETTING_CHARACTERS
    return key in _HANDLES or (key == "blob" and isinstance(item, str))


def _labels(value: Any, keys: Sequence[str]) -> Iterator[_Slot]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _labels(item, keys)
        elif key in keys and isinstance(item, str) and item:
            yield _Slot(value, key)


def _apply(slots: list[_Slot], screened: Screened) -> None:
    """`screened` is of the slots' texts, either as a list or one a line."""
    if not screened.changed:
        return
    if isinstance(screened.value, list):
        _write(slots, screened.value)
    elif any(place.start is None for place in screened.places):
        _write(slots, [MASK] * len(slots))
    else:
        _write(slots, screened.split([slot.text for slot in slots]))


def _write(slots: list[_Slot], texts: Sequence[str]) -> None:
    """A key that was masked takes its value with it."""
    changes = [(slot, text) for slot, text in zip(slots, texts, strict=True) if text != slot.text]
    for slot, text in reversed(changes):
        if slot.is_key:
            del slot.holder[slot.key]
        else:
            slot.holder[slot.key] = text


@contextmanager
def _blobs_as_text(value: Any) -> Iterator[None]:
    """Within the block, a resource that is text sent as base64 has that `text` in place of its `blob`."""
    decoded = [(holder, holder["blob"], text) for holder in _blob_holders(value) if (text := _text_in(holder))]
    for holder, _, text in decoded:
        del holder["blob"]
        holder["text"] = text
    yield
    for holder, blob, text in decoded:
        masked = holder.pop("text", "")
        holder["blob"] = blob if masked == text else b64encode(readable(masked).encode()).decode()


def _blob_holders(value: Any) -> Iterator[Message]:
    if isinstance(value, dict) and isinstance(value.get("blob"), str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _blob_holders(item)


def _text_in(holder: Message) -> str | None:
    """Bytes are text if they are said to be, or are UTF-8. A `blob` that is no base64 is text itself."""
    try:
        data = b64decode("".join(holder["blob"].split()), validate=True)
    except ValueError:
        text = str(holder["blob"])
    else:
        try:
            text = data.decode(errors="replace" if str(holder.get("mimeType")).startswith("text/") else "strict")
        except UnicodeDecodeError:
            return None
    return f"{as_text(holder['text'])}\n{text}" if "text" in holder else text
