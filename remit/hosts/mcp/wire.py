"""JSON-RPC messages, and the names that MCP gives to their parts.

Nothing is passed on as it came. Each message is parsed and written again, so the other side cannot read it otherwise
than Remit did.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from remit.errors import InputError
from remit.reports.terminal import safe
from remit_engine import EventError, parse_event, readable

Message: TypeAlias = dict[str, Any]
Id: TypeAlias = str | int
Send: TypeAlias = Callable[[Message], Awaitable[None]]

MAX_MESSAGE_BYTES = 128 << 20
MAX_REMEMBERED = 1_024
"""For one client: of calls that wait for a person, of those that wait for another round, and of tasks."""

HANDSHAKE_VERSION = "2025-11-25"
STATELESS_VERSION = "2026-07-28"

# In the stateless revisions there is no handshake, and these keys of `_meta` take its place.
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"

TASKS_EXTENSION = "io.modelcontextprotocol/tasks"

CANCELLED = "notifications/cancelled"
PROGRESS = "notifications/progress"
LISTEN = "subscriptions/listen"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022

TOKEN_PREFIX = "remit-"

# Some servers match keys whatever their case, so a `Method` could stand in for the `method` that Remit read.
_MESSAGE_KEYS = ("jsonrpc", "id", "method", "params", "result", "error")

_dump = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


class RpcError(InputError):
    """A request fails. The message is Remit's own, so the client may read it."""

    def __init__(self, message: str, code: int = INTERNAL_ERROR, id: Id | None = None) -> None:
        super().__init__(message)
        self.code, self.id = code, id

    @property
    def response(self) -> Message:
        return response(self.id, error(self.code, str(self)))


def too_large() -> RpcError:
    return RpcError(f"a message is over {MAX_MESSAGE_BYTES >> 20} MiB", INVALID_REQUEST)


def encode(message: Message) -> bytes:
    """A lone surrogate goes out as U+FFFD, which is how the rules read it."""
    return readable(_dump(message)).encode() + b"\n"


def read_client_message(frame: bytes) -> Message:
    """A request, a notification or a response. Raises `RpcError` for anything else."""
    try:
        parsed = parse_event(frame)
    except EventError as problem:
        raise RpcError(f"Remit refused the message: {problem}", PARSE_ERROR, _id_in(frame)) from None
    if not isinstance(parsed, dict):
        raise RpcError("Remit takes one message at a time, and no batch", INVALID_REQUEST)
    if not isinstance(parsed.get("method", ""), str) or not is_id(parsed.get("id", 0)):
        raise RpcError("a method is a string, and an id is a string or an integer", INVALID_REQUEST)
    return {key: parsed[key] for key in _MESSAGE_KEYS if key in parsed}


def _id_in(frame: bytes) -> Id | None:
    """The id of a message that only a lenient parser reads, so that its sender is not left waiting."""
    try:
        id = json.loads(frame.decode(errors="replace"))["id"]
    except (ValueError, RecursionError, KeyError, TypeError):
        return None
    return id if is_id(id) else None


def request(id: Id, method: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def response(id: Id | None, outcome: Message) -> Message:
    """An outcome is a response without its envelope: it has one key, `result` or `error`."""
    return {"jsonrpc": "2.0", "id": id, **outcome}


def outcome_of(message: Message) -> Message:
    failed = "result" not in message or message.get("error") is not None
    return {"error": part(message, "error")} if failed else {"result": part(message, "result")}


def error(code: int, message: str) -> Message:
    return {"error": {"code": code, "message": message}}


def result(params: Message, value: Message) -> Message:
    """The proxy's own result, in the revision of the request that has these parameters."""
    return {"result": {"resultType": "complete", **value} if is_stateless(params) else value}


def listing(params: Message, value: Message) -> Message:
    """The same for a result that a client could cache."""
    return result(params, {**value, "ttlMs": 0, "cacheScope": "private"} if is_stateless(params) else value)


def is_stateless(params: Message) -> bool:
    return VERSION_KEY in part(params, "_meta")


def envelope(params: Message) -> Message:
    """The parameters for a request of the proxy's own, in the same revision."""
    meta = part(params, "_meta")
    kept = {key: meta[key] for key in (VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY) if key in meta}
    return {"_meta": kept} if kept else {}


def identity() -> Message:
    from importlib.metadata import version

    return {"name": "remit", "version": version("remit")}


def new_token() -> str:
    """For an id or a state of the proxy's own. Neither side can guess it."""
    return TOKEN_PREFIX + os.urandom(16).hex()


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def part(value: object, *keys: str) -> Message:
    """The object at these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: Message, key: str, name: str = "name") -> list[Message]:
    """The objects in the list at `key` that have a string under `name`."""
    listed = value.get(key)
    found = listed if isinstance(listed, list) else ()
    return [item for item in found if isinstance(item, dict) and isinstance(item.get(name), str)]


def remember(table: dict[str, Any], key: str, value: object) -> None:
    """A full table forgets its oldest entry."""
    table[key] = value
    if len(table) > MAX_REMEMBERED:
        del table[next(iter(table))]


def log(note: str) -> None:
    print(f"remit: {safe(note)}", file=sys.stderr, flush=True)
