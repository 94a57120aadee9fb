"""JSON-RPC messages, one a line, and the server process that they go to."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, TypeAlias

from remit.errors import InputError
from remit.reports.terminal import safe
from remit_engine import readable

Message: TypeAlias = dict[str, Any]
Id: TypeAlias = str | int

MAX_MESSAGE_BYTES = 128 << 20
GRACE_SECONDS = 2

# From 2026-07-28 on there is no handshake, and each request has these in its `_meta`.
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

_dump = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode


def encode(message: Message) -> bytes:
    """A lone surrogate goes out as U+FFFD, which is how the rules read it."""
    return readable(_dump(message)).encode() + b"\n"


def lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Raises `InputError` at one that is too long."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        if len(line) > MAX_MESSAGE_BYTES:
            raise InputError(f"a message is over {MAX_MESSAGE_BYTES >> 20} MiB")
        if not line.isspace():
            yield line


def server_messages(line: bytes) -> list[Message]:
    try:
        parsed = json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        log("the server wrote a line that is not JSON; it was dropped")
        return []
    return [message for message in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(message, dict)]


def request(id: Id, method: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def result(id: Id, value: Message) -> Message:
    return {"jsonrpc": "2.0", "id": id, "result": value}


def error(id: Id | None, code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def part(value: object, *keys: str) -> Message:
    """The object at these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def log(note: str) -> None:
    print(f"remit: {safe(note)}", file=sys.stderr, flush=True)


def start_server(command: Sequence[str]) -> subprocess.Popen[bytes]:
    program = shutil.which(command[0])  # On Windows this also finds `npx.cmd`.
    if program is None:
        raise InputError(f"the server cannot start, since there is no program `{command[0]}`")
    environment = {name: value for name, value in os.environ.items() if name != "REMIT_SCORER_KEY"}
    return subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def stop_server(server: subprocess.Popen[bytes]) -> int:
    """Give it time to end by itself, as it should once its input is closed; then insist."""
    for insist in (server.terminate, server.kill):
        with suppress(subprocess.TimeoutExpired):
            return server.wait(GRACE_SECONDS)
        insist()
    return server.wait()
