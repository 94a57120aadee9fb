"""The names that an expression reads from its event. Each gives `None` where it is absent."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from remit_engine import numbers
from remit_engine.eval.context import EvalContext
from remit_engine.events.model import EVENT_KEYS, TOOL_KEY, text_keys
from remit_engine.functions.kinds import KIND_OF, NUMBER
from remit_engine.functions.text.strings import text_of
from remit_engine.plan.model import Score
from remit_engine.unknown import Unknown, unknown_among

_IF_ABSENT: dict[str, Any] = {"actor": {}, "facts": {}, "failed": False, "cost": 0}
_NO_ARGUMENTS: dict[str, Any] = {}
_NOT_SENT = Unknown("the event does not have the call's arguments")


def _content(ctx: EvalContext) -> Any:
    if type(text := ctx.fields.get("content")) is str and "result" not in ctx.fields:
        return text
    fields = ctx.sent if ctx.fields.get("failed") is True else ctx.fields  # An error's text need fit no schema.
    first, second = map(fields.get, text_keys(fields["kind"]))
    if second is None:
        return _as_text(first)
    one, other = _as_text(first), _as_text(second)
    if isinstance(one, str) and isinstance(other, str):
        return f"{one}\n{other}" if one and other else one or other
    return unknown_among((one, other))


def _as_text(part: Any) -> str | Unknown:
    return part if type(part) is str or type(part) is Unknown else "" if part is None else text_of(part)


def reader_of(name: str) -> Callable[[EvalContext], Any]:
    if name == "content":
        return _content
    if name == "tool":
        return lambda ctx: ctx.fields.get(TOOL_KEY[ctx.fields["kind"]])
    if name == "args":
        return lambda ctx: ctx.fields.get(
            "arguments", _NO_ARGUMENTS if ctx.fields["kind"] == "tool_call" else _NOT_SENT
        )
    key, if_absent = EVENT_KEYS[name], _IF_ABSENT.get(name)
    return lambda ctx: ctx.fields.get(key, if_absent)


def score_reader(name: str, score: Score) -> Callable[[EvalContext], Any]:
    missing = Unknown("the event has no such score", name, score=True)
    lowest, highest = map(numbers.parse, score.bounds or ("0", "0"))

    def read(ctx: EvalContext) -> Any:
        scores = ctx.fields.get("scores")
        value: Any = scores.get(name) if type(scores) is dict else None
        if score.levels is not None:
            return value if type(value) is str and value in score.levels else missing
        return value if KIND_OF.get(type(value)) == NUMBER and lowest <= numbers.exact(value) <= highest else missing

    return read
