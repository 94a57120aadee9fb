"""Keep a model's tokens from `stream` and `astream_events` until its answer is screened, and then stream that."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables.config import RunnableConfig, var_child_runnable_config
from langchain_core.tracers._streaming import _StreamingCallbackHandler
from langgraph.config import get_config


@contextmanager
def held(holds_stream: bool) -> Iterator[RunnableConfig | None]:
    """Goes round a model's call. If a stream was kept from it, this gives the config to invoke a `Replay` with."""
    config = get_config()
    callbacks = config.get("callbacks")
    if not holds_stream or not isinstance(callbacks, BaseCallbackManager):
        yield None
        return
    streaming = _only(callbacks, streaming=True)
    token = var_child_runnable_config.set({**config, "callbacks": _only(callbacks, streaming=False)})
    try:
        yield {**config, "callbacks": streaming} if streaming.handlers else None
    finally:
        var_child_runnable_config.reset(token)


def _only(callbacks: BaseCallbackManager, *, streaming: bool) -> BaseCallbackManager:
    copy = callbacks.copy()
    for handler in callbacks.handlers:
        if isinstance(handler, _StreamingCallbackHandler) != streaming:
            copy.remove_handler(handler)
    return copy


class Replay(BaseChatModel):
    """Says a message again, in one piece."""

    message: AIMessage

    @property
    def _llm_type(self) -> str:
        return "remit"

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.message)])

    def _stream(self, *_: Any, **__: Any) -> Iterator[ChatGenerationChunk]:
        fields = self.message.model_dump(exclude={"type"})
        yield ChatGenerationChunk(message=AIMessageChunk(**fields, chunk_position="last"))
