"""What a scorer is: a function from a question to a score."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, NamedTuple

TIMEOUT_SECONDS = 20.0
MAX_REASON_CHARACTERS = 500


class Question(NamedTuple):
    """What a scorer is asked. `data` comes from outside, with credentials masked: it is to be judged, never obeyed."""

    name: str
    question: str
    levels: Sequence[str] | None  # From lowest to highest. Without levels, the score is a number within `bounds`.
    bounds: tuple[float, float] | None
    purpose: str  # The agent's.
    data: dict[str, Any]  # `tool_description`, `recent_texts` and `event`.


Scorer = Callable[[Question], Mapping[str, Any] | Coroutine[Any, Any, Mapping[str, Any]]]
"""It gives `{"score": a level or number, "reason": "…"}`. It may have a `timeout` attribute, in seconds."""


class NoScore(Exception):
    """The message is recorded, so it holds nothing that the model wrote, and no key."""
