"""Screen Pydantic AI's messages, part by part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import takewhile
from operator import is_
from typing import Any, cast

from pydantic_ai import RunContext
from pydantic_ai import messages as m
from pydantic_ai.models import ModelRequestParameters
from pydantic_core import PydanticSerializationError

from remit.answers import Slot, as_text, is_text_file, string_slots
from remit.hosts.python.guard_base import passed
from remit.hosts.python.transcript import UNKNOWN_PART, Transcript, may_change
from remit.hosts.screening import Screened

# These hold what the model itself wrote, bytes, or the framework's own records.
_WITHOUT_TEXT = (
    m.BaseToolCallPart,
    m.ThinkingPart,
    m.FilePart,
    m.ToolAvailabilityDeltaPart,
    m.CapabilityLoadDeltaPart,
    m.ModelSettingsDeltaPart,
    m.InstructionBaselinePart,
    m.LoadCapabilityReturnPart,
    m.ToolSearchReturnPart,
    m.NativeToolSearchReturnPart,
)

# The causes of a retry, and the outcomes, of a call that reached no tool.
_NEVER_RAN = ("validation_error", "unknown_tool", "unavailable_tool", "denied", "skipped")


class Items:
    """A prompt's or a result's content, as texts that can be masked in place. `value` puts it together again."""

    def __init__(self, content: Any, *, as_data: bool = False) -> None:
        """With `as_data`, content that has no file in it is one JSON value, even if it is a list."""
        self._content = content
        self._is_list = isinstance(content, list | tuple) and not (as_data and is_data(content))
        self._items = list(content) if self._is_list else [content]
        self._originals = [_text_of(item) for item in self._items]
        self._texts = self._originals.copy()
        self.prose: list[Slot] = []
        self.attachments: list[list[Slot]] = []
        self.unknown: list[int] = []  # Whatever is no file is sent as text.
        for at, item in enumerate(self._items):
            if isinstance(item, m.BinaryContent) and self._texts[at]:
                self.attachments.append([(self._texts, at)])
            elif self._texts[at]:
                self.prose.append((self._texts, at))

    @property
    def slots(self) -> list[Slot]:
        return [*self.prose, *(slot for slots in self.attachments for slot in slots)]

    def withhold_unknown(self, notice: str) -> None:
        """There are none."""

    @property
    def value(self) -> Any:
        if self._texts == self._originals:
            return self._content
        changes = zip(self._items, self._originals, self._texts, strict=True)
        items = [item if text == was else _with_text(item, text) for item, was, text in changes if text or not was]
        return items if self._is_list else items[0]


def _text_of(item: Any) -> str:
    """The text that a model is sent for an item."""
    if isinstance(item, str):
        return item
    if isinstance(item, m.TextContent):
        return item.content
    if isinstance(item, m.BinaryContent):
        return item.data.decode(errors="replace") if is_text_file(item.media_type, item.data) else ""
    if item is None or isinstance(item, m.CachePoint) or m.is_multi_modal_content(item):
        return ""
    return as_text(_dumped(item))


def _with_text(item: Any, text: str) -> Any:
    if isinstance(item, m.BinaryContent):
        return m.BinaryContent(text.encode(errors="replace"), media_type=item.media_type, identifier=item._identifier)
    return m.TextContent(text, metadata=item.metadata) if isinstance(item, m.TextContent) else text


def _dumped(value: Any) -> Any:
    try:
        return m.tool_return_ta.dump_python(value, mode="json", by_alias=True)
    except PydanticSerializationError:
        return str(value)


def is_data(value: Any) -> bool:
    """Whether a result is one value, and not a list of texts and files."""
    items = value if isinstance(value, list | tuple) else [value]
    return not any(isinstance(item, m.TextContent) or m.is_multi_modal_content(item) for item in items)


def settled(value: Any) -> Any:
    """The value or, if it reads differently a second time, as an iterator does, its JSON as it first read."""
    if isinstance(value, str) or not is_data(value):
        return value
    first = _dumped(value)
    return value if as_text(_dumped(value)) == as_text(first) else first


def screen_instructions(transcript: Transcript, parameters: ModelRequestParameters) -> ModelRequestParameters:
    old = parameters.instruction_parts or []
    new = [_with_content(part, partial(transcript.system, leading=True))[0] for part in old]
    return parameters if new == old else replace(parameters, instruction_parts=new)


def screen_history(
    transcript: Transcript, ctx: RunContext[Any], messages: Sequence[m.ModelMessage], *, starts_turn: bool = False
) -> list[m.ModelMessage]:
    """Gives the messages to send. If it `starts_turn`, it raises `Blocked` at a new prompt that is refused."""
    newest = _newest_prompt(ctx, messages) if starts_turn else None
    calls: dict[str, m.ToolCallPart] = {}
    latest_calls: list[m.ToolCallPart] = []  # Those that a request answers.
    sent: list[m.ModelMessage] = []

    def screen_prompt(part: m.UserPromptPart) -> m.UserPromptPart:
        # Beside a call's answer or the prompt, such a part may hold what a tool or a capability added.
        is_doubtful = latest_calls or (ctx.prompt is not None and message.run_id == ctx.run_id)
        is_users = starts_turn and (not is_doubtful or _is_within(part.content, ctx.prompt))
        is_new, after = is_users and part is newest, [(call.tool_name, call.args_as_dict()) for call in latest_calls]
        masked, screened = _with_content(part, partial(transcript.user, new=is_new, added=not is_users, after=after))
        if is_new:
            passed(screened)
        return replace(part, content=screened.value) if screened.withheld else masked

    def screen_request_part(part: Any) -> Any:
        if isinstance(part, m.UserPromptPart):
            return screen_prompt(part)
        if isinstance(part, m.SystemPromptPart):
            return _with_content(part, partial(transcript.system, leading=not sent))[0]
        if _is_result(part):
            return _screen_result(transcript, ctx, part, calls)
        return _screen_other(transcript, part, m.UserPromptPart)

    for message in messages:
        if isinstance(message, m.ModelResponse):
            latest_calls = message.tool_calls
            calls |= {call.tool_call_id: call for call in latest_calls}
            said, _ = screen_said(message.parts, transcript.assistant)
            parts = [
                part if isinstance(part, m.TextPart) else _screen_other(transcript, part, m.TextPart) for part in said
            ]
        else:
            parts = [*map(screen_request_part, message.parts)]
            latest_calls = latest_calls if any(map(_is_result, message.parts)) else []
        is_same = len(parts) == len(message.parts) and all(map(is_, parts, message.parts))
        sent.append(message if is_same else replace(cast(Any, message), parts=parts))
    return sent


def _newest_prompt(ctx: RunContext[Any], messages: Sequence[m.ModelMessage]) -> m.UserPromptPart | None:
    """What the user has just said. An earlier prompt that was refused, and so has no answer, stops nothing."""
    unanswered = takewhile(lambda message: isinstance(message, m.ModelRequest), reversed(messages))
    prompts = (part for each in unanswered for part in reversed(each.parts) if isinstance(part, m.UserPromptPart))
    return next((part for part in prompts if ctx.prompt is None or _is_within(part.content, ctx.prompt)), None)


def _is_within(content: Any, prompt: Any) -> bool:
    """A run that starts from a history has the contents of that history's last request, joined, as its prompt."""
    items, whole = ([each] if isinstance(each, str) else each or () for each in (content, prompt))
    return all(item in whole for item in items)


def report_providers_results(transcript: Transcript, response: m.ModelResponse) -> None:
    for part in response.parts:
        if isinstance(part, m.NativeToolReturnPart) and not isinstance(part, _WITHOUT_TEXT):
            transcript.unguarded_result(part.tool_name, _dumped(part.content))


def screen_said(parts: Sequence[Any], screen: Callable[[Items], Screened]) -> tuple[list[Any], Screened]:
    """A response's parts with their text screened. One that is masked loses its citations, which quote and point."""
    at_text = [at for at, part in enumerate(parts) if isinstance(part, m.TextPart)]
    items = Items([parts[at].content for at in at_text])
    screened, new = screen(items), list(parts)
    for at, (holder, key) in ((at_text[slot[1]], slot) for slot in items.prose):
        if holder[key] != parts[at].content:
            new[at] = m.TextPart(holder[key]) if holder[key] else None
    return [part for part in new if part is not None], screened


def _is_result(part: object) -> bool:
    if isinstance(part, m.RetryPromptPart):
        return part.tool_name is not None
    return isinstance(part, m.ToolReturnPart) and not isinstance(part, _WITHOUT_TEXT)


def _screen_result(transcript: Transcript, ctx: RunContext[Any], part: Any, calls: dict[str, m.ToolCallPart]) -> Any:
    """The program itself gives the answer to a call that was deferred, or whose tool is external."""
    asked_for, call = ctx.model_request_parameters, calls.get(part.tool_call_id)
    if asked_for and any(tool.name == part.tool_name for tool in asked_for.output_tools):
        return _with_content(part, lambda items: transcript.history(items.slots))[0]
    failed, arguments = getattr(part, "outcome", "failed") != "success", call and call.args_as_dict()
    why = retry.cause if (retry := getattr(part, "retry", None)) else getattr(part, "outcome", None)

    def screen(items: Items) -> Screened:
        reply = transcript.frameworks_reply(items, part.tool_call_id) if why in _NEVER_RAN else None
        return reply or transcript.result(items, part.tool_call_id, part.tool_name, arguments, failed=failed)

    masked, screened = _with_content(part, screen, as_data=True)
    if not screened.withheld:
        return masked
    return m.ToolReturnPart(part.tool_name, screened.value, part.tool_call_id, outcome="failed")


def _screen_other(transcript: Transcript, part: Any, stand_in: Callable[[str], Any]) -> Any:
    def history(items: Items) -> Screened:
        return transcript.history(items.slots)

    if isinstance(part, m.ToolCallPart):
        masked = transcript.arguments(part.tool_call_id, given := part.args_as_dict())
        return part if masked is given else replace(part, args=masked)
    if isinstance(part, _WITHOUT_TEXT):
        return part
    if isinstance(part, m.InstructionDeltaPart | m.InstructionCapabilityPart):
        return _with_content(part, partial(transcript.system, leading=True))[0]
    if isinstance(part, m.NativeToolReturnPart):  # Its provider expects it back in the same shape.
        content = [_dumped(part.content)]
        transcript.unguarded_result(part.tool_name, content)
        changed = transcript.history_apart([[slot] for slot in string_slots(content)])
        return replace(part, content=content[0]) if changed else part
    if isinstance(part, m.SpeechPart):
        masked, screened = _with_content(
            part, partial(transcript.user, added=True) if part.speaker == "user" else history, "transcript"
        )
        return replace(masked, audio=None, timestamps=None) if screened.changed else part
    if isinstance(part, m.CompactionPart | m.RetryPromptPart | m.RetryFeedbackPart):
        return _with_content(part, history, as_data=True)[0]
    if isinstance(part, m.CapabilityPart) and hasattr(part, "content"):
        masked = _with_content(part, partial(transcript.user, added=True))[0]
        return _with_content(masked, history, "change")[0] if isinstance(part, m.StatePart) else masked
    return stand_in(UNKNOWN_PART) if may_change(transcript.run.gate, ("input", "context", "output")) else part


def _with_content(
    part: Any, screen: Callable[[Items], Screened], name: str = "content", *, as_data: bool = False
) -> tuple[Any, Screened]:
    """The part itself, or a copy with one field screened."""
    given = getattr(part, name)
    items = Items(settled(given), as_data=as_data)
    screened = screen(items)
    if (value := items.value) is not given:
        part = copy(part)
        object.__setattr__(part, name, value)
    return part, screened
