"""What the SDK tells no hook about a turn: which model runs, and where its events are streamed to.

Both are found among the variables of the SDK's run loop, while it waits for the agent's tools.
"""

from __future__ import annotations

import inspect
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    ModelResponse,
    RawResponsesStreamEvent,
    RunConfig,
    RunContextWrapper,
    RunItemStreamEvent,
    RunResultStreaming,
)
from agents.models import get_default_model
from openai.types.responses import ResponseOutputMessage, ResponseOutputText, ResponseTextDeltaEvent


@dataclass
class Turn:
    config: RunConfig | None = None
    queue: Any = None  # Of a streamed run's events.
    given: list[Any] | None = None  # The run's input, once it has been reported.
    handed_off: bool = False  # Just now. A handoff's filter may put its own words in the run's input.
    _held: list[Any] = field(default_factory=list)

    @property
    def is_streamed(self) -> bool:
        return self.queue is not None

    def take_input(self, context: RunContextWrapper[Any]) -> list[Any]:
        """A copy of what the caller gave the run, the first time. No filter has changed that yet."""
        is_new = context.turn_input != self.given and not self.handed_off
        self.given, self.handed_off = context.turn_input, False
        return deepcopy(self.given) if is_new else []

    def model_name(self, agent: Agent[Any]) -> str:
        model = (self.config and self.config.model) or agent.model or get_default_model()
        return model if isinstance(model, str) else str(getattr(model, "model", ""))

    def hold_events(self) -> None:
        """Keep the model's events from the stream until `release_events`."""

        def put_nowait(event: object) -> None:
            if isinstance(event, RawResponsesStreamEvent | RunItemStreamEvent):
                self._held.append(event)
            else:
                type(self.queue).put_nowait(self.queue, event)

        self._held.clear()
        self.queue.put_nowait = put_nowait

    def release_events(self, changed: ModelResponse | None) -> None:
        """If the response was `changed`, its raw events give way to one delta for each of its texts."""
        if self.queue is None or vars(self.queue).pop("put_nowait", None) is None:
            return
        events, self._held = self._held, []
        if changed is not None:
            events = [*_deltas(changed), *(event for event in events if isinstance(event, RunItemStreamEvent))]
        for event in events:
            self.queue.put_nowait(event)


_turns: WeakKeyDictionary[RunContextWrapper[Any], Turn] = WeakKeyDictionary()


def note_turn(context: RunContextWrapper[Any]) -> Turn:
    """Call this from a coroutine that the run loop awaits."""
    turn, frame = turn_of(context), inspect.currentframe()
    while frame := frame and frame.f_back:
        variables = frame.f_locals if frame.f_globals.get("__name__", "").startswith("agents.") else {}
        if variables.get("context_wrapper") is context:
            for value in variables.values():
                if isinstance(value, RunConfig):
                    turn.config = value
                elif isinstance(value, RunResultStreaming):
                    turn.queue = value._event_queue
    return turn


def turn_of(context: RunContextWrapper[Any]) -> Turn:
    return _turns.setdefault(context, Turn())


def _deltas(response: ModelResponse) -> list[RawResponsesStreamEvent]:
    return [
        RawResponsesStreamEvent(
            ResponseTextDeltaEvent(
                type="response.output_text.delta",
                item_id=item.id,
                output_index=output_index,
                content_index=content_index,
                delta=part.text,
                logprobs=[],
                sequence_number=0,
            )
        )
        for output_index, item in enumerate(response.output)
        if isinstance(item, ResponseOutputMessage)
        for content_index, part in enumerate(item.content)
        if isinstance(part, ResponseOutputText)
    ]
