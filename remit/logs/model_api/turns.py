"""What a record of a model API's log holds: a whole conversation, a request with its response, or one message."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from remit.logs.model_api.messages import as_list, is_message, read_message
from remit.logs.steps import Step, Text, Time, Unreadable, first, read_time, string
from remit.logs.wrappers import decoded

_MESSAGE_KEYS = ("messages", "input", "traj", "trajectory", "conversation", "history", "items", "data")
_STORED_KEYS = ("previous_response_id", "conversation")
_RUN_KEYS = ("run_id", "conversation_id", "session_id", "thread_id")

Timed: TypeAlias = tuple[Step, Time]


class Turn(NamedTuple):
    sent: list[Timed]
    """A request, which may repeat earlier records."""
    received: list[Timed]
    """A response or a single message, which is always new."""
    exchange: bool = False
    name: str = ""
    """What the log calls its conversation."""
    follows: str = ""
    """The response or conversation that it continues, where the provider keeps the history."""
    response_id: str = ""


_UNKNOWN = Turn([], [(Unreadable("this is not a message, a list of them, a request or a response"), None)])


def read_turns(value: object) -> Iterator[Turn]:
    if isinstance(value, list) and (not value or any(map(is_message, value))):
        yield Turn(_read_messages(value, None), [])
    elif not isinstance(value, dict):
        yield _UNKNOWN
    elif turn := _turn(value):
        yield turn
    else:
        yield from [_turn(record) or _UNKNOWN for record in _wrapped_records(value)] or [_UNKNOWN]


def _wrapped_records(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of an export such as `{"conversations": [...]}`, if it has one such list."""
    lists = [
        item for item in record.values() if isinstance(item, list) and item and all(isinstance(x, dict) for x in item)
    ]
    return lists[0] if len(lists) == 1 and _turn(lists[0][0]) else []


def _turn(record: dict[str, Any]) -> Turn | None:
    time = read_time(record)
    name = string(first(record, *_RUN_KEYS))
    message = record if is_message(record) else record.get("message")
    if is_message(message) and "parentUuid" not in record:
        return Turn([], _read_messages([message], time), name=name)
    request = _body(first(record, "request", "request_body", "params", "body")) or record
    response = _body(first(record, "response", "response_body", "completion", "result")) or record
    time = time if time is not None else read_time(response)
    sent = _read_request(request, time)
    received = _read_response(response, time)
    if sent is None and received is None:
        return None
    exchange = "response" in record or "request" in record or (sent is not None and received is not None)
    stored = first(request, *_STORED_KEYS) or first(response, *_STORED_KEYS)
    follows = string(stored.get("id") if isinstance(stored, dict) else stored)
    return Turn(sent or [], received or [], exchange, name, follows, string(response.get("id")) if received else "")


def _body(value: object) -> dict[str, Any] | None:
    """A request or response, out of what HTTP logs and batch files put around it."""
    value = decoded(value)
    if isinstance(value, str | list):
        # A stream of chunks, or text: handed on to be reported.
        return {"choices": [value]}
    if not isinstance(value, dict):
        return None
    inner = decoded(first(value, "body", "json", "message"))
    return inner if isinstance(inner, dict) else value


def _read_request(request: dict[str, Any], time: Time) -> list[Timed] | None:
    for key in _MESSAGE_KEYS:
        messages = request.get(key)
        if isinstance(messages, list) and (key == "messages" or any(map(is_message, messages))):
            return _read_messages(messages, time)
    if isinstance(text := request.get("input"), str):
        return [(Text("input", text), time)]
    return None


def _read_response(response: dict[str, Any], time: Time) -> list[Timed] | None:
    if is_message(response):
        return _read_messages([response], time)
    if isinstance(response.get("output"), list):
        return _read_messages(response["output"], time)
    if "choices" not in response:
        return None
    choices = as_list(response["choices"])
    if not all(isinstance(choice, dict) and "message" in choice for choice in choices):
        return [(Unreadable("the response holds no whole message; if it was streamed, log the assembled one"), time)]
    return _read_messages([choice["message"] for choice in choices], time)


def _read_messages(messages: list[Any], time: Time) -> list[Timed]:
    steps: list[Timed] = []
    for message in messages:
        own = read_time(message) if isinstance(message, dict) else None
        steps += [(step, time if own is None else own) for step in read_message(message)]
    return steps
