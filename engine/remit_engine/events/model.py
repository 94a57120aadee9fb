"""Step 1 of a decision: is this a well-formed event within bounds?

A malformed event is denied, but it may still change the state. So reading goes on past a fault, and leaves an `Unknown`
in place of each key that it could not read. No message here holds anything from the event, not even a key's name.
"""

from __future__ import annotations

import json
from typing import Any, NoReturn

from remit_engine.events.json import Bounds, NotPlain, plain
from remit_engine.functions.time import Time, read_instant
from remit_engine.plan.model import Plan
from remit_engine.unknown import Unknown

# The Python type of each key. `object` is any JSON value, or one that `read_key` converts.
_EVERY_KIND: dict[str, type] = {
    "run_id": str, "kind": str, "event_id": str, "time": object, "actor": dict, "facts": dict, "scores": dict,
    "reported_cost_usd": object, "meta": object,
}  # fmt: skip
KEYS: dict[str, dict[str, type]] = {
    "tool_call": {"tool": str, "arguments": dict, "purpose": str, **_EVERY_KIND},
    "input": {"content": str, **_EVERY_KIND},
    "context": {"content": str, "source": str, "arguments": dict, "result": object, "failed": bool, **_EVERY_KIND},
    "output": {"content": str, **_EVERY_KIND},
    "usage": _EVERY_KIND,
}
TOOL_KEY = {"tool_call": "tool", "context": "source"}
"""For the kinds of event that concern a tool, the key that names it."""

EVENT_KEYS = {
    "args": "arguments", "result": "result", "actor": "actor", "facts": "facts", "source": "source", "now": "time",
    "run_id": "run_id", "kind": "kind", "failed": "failed", "cost": "reported_cost_usd",
}  # fmt: skip
"""For each name that rules read, its key in the event."""

_TIGHTENED = ("arguments", "result", "content")
_TYPE_NAMES = {str: "a string", dict: "an object", bool: "true or false"}
_DEFAULT_BOUNDS = Bounds()


def text_keys(kind: str) -> tuple[str, ...]:
    """The keys of an event that make up its `content`, in order."""
    return ("arguments", "purpose") if kind == "tool_call" else ("content", "result")


def required_keys(plan: Plan) -> dict[str, dict[str, str]]:
    """By kind, the keys that an event must have besides `run_id` and `kind`, each with the reason."""
    required: dict[str, dict[str, str]] = {kind: {} for kind in KEYS}
    required["tool_call"]["tool"] = "a `tool_call` event needs `tool`"
    required["usage"]["reported_cost_usd"] = "a `usage` event needs `reported_cost_usd`"
    if plan.needs_source:
        required["context"]["source"] = "a `context` event needs `source`, since the ruleset has a `result of` target"
    for keys in required.values() if plan.needs_time else ():
        keys["time"] = "the event needs `time`, since the ruleset keeps something for a time or reads `now`"
    return required


class EventError(ValueError):
    """Something is not an event. The message says why."""


def read_key(kind: str, key: object, value: object, bounds: Bounds) -> Any:
    """What rules see of a key that is present and not null. `bounds` are the catalogue's. Raises `EventError`."""
    wanted = KEYS[kind].get(key) if isinstance(key, str) else None
    if wanted is None:
        raise EventError(f"the event has a key that `{kind}` does not take; it takes {', '.join(KEYS[kind])}")
    if key == "time":
        instant = read_instant(value)
        if instant is None:
            raise EventError("`time` must be RFC 3339 with an offset (2027-01-02T10:00:00Z), or Unix seconds")
        return Time(instant)
    if wanted is not object and type(value) is not wanted:
        raise EventError(f"`{key}` must be {_TYPE_NAMES[wanted]}")
    try:
        read = plain(value, bounds if key in _TIGHTENED else _DEFAULT_BOUNDS)
    except NotPlain as error:
        raise EventError(f"`{key}` {error}") from None
    if key == "reported_cost_usd" and not (type(read) in (int, float) and read >= 0):
        raise EventError("`reported_cost_usd` must be a number that is not negative")
    return read


UNREADABLE = Unknown("the event's value for it could not be read")


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    parsed = dict(pairs)
    if len(parsed) < len(pairs):
        raise EventError("an object has the same key twice, and the tool might read the other one")
    return parsed


def _refuse_constant(name: str) -> NoReturn:
    raise EventError(f"it is not JSON, which has no {name}")


_decode = json.JSONDecoder(object_pairs_hook=_refuse_repeats, parse_constant=_refuse_constant).decode


def parse_event(text: str | bytes) -> object:
    """Read JSON text strictly. Raises `EventError`."""
    try:
        return _decode(text if isinstance(text, str) else text.decode())
    except EventError:
        raise
    except json.JSONDecodeError as error:
        raise EventError(f"it is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
    except UnicodeDecodeError:
        raise EventError("it is not UTF-8") from None
    except RecursionError:
        raise EventError("it is nested too deeply") from None
    except ValueError:
        raise EventError("it holds a number with too many digits") from None
