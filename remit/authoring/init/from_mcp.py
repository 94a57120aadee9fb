"""A live server's tool list, for `remit init -- COMMAND…`."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from itertools import count
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any

from remit.errors import InputError
from remit.hosts.mcp import wire
from remit.hosts.mcp.wire import Message

WAIT_SECONDS = 120  # `npx` may have to download the server first.
MAX_PAGES = 1_000

_HANDSHAKE_VERSION = "2025-11-25"
_STATELESS_VERSION = "2026-07-28"


def list_tools(command: Sequence[str]) -> dict[str, Any]:
    """Start the server, and give every page of its tools as one `tools/list` result."""
    if not command:
        raise InputError("give the command that starts the server after `--`")
    server = wire.start_server(command)
    assert server.stdin is not None
    try:
        return {"tools": _all_pages(_Client(server))}
    except InputError as error:
        raise InputError(f"`{command[0]}`: {error}") from None
    finally:
        with suppress(OSError):
            server.stdin.close()
        wire.stop_server(server)


def _all_pages(client: _Client) -> list[Any]:
    me = {"name": "remit", "version": version("remit")}
    params: Message = {}
    if "result" in client.ask(
        "initialize", {"protocolVersion": _HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": me}
    ):
        client.send(wire.notification("notifications/initialized", {}))
    else:
        stateless = {wire.VERSION_KEY: _STATELESS_VERSION, wire.CAPABILITIES_KEY: {}}
        params["_meta"] = {**stateless, "io.modelcontextprotocol/clientInfo": me}
    tools: list[Any] = []
    for _ in range(MAX_PAGES):
        response = client.ask("tools/list", params)
        page = wire.part(response, "result")
        if not isinstance(page.get("tools"), list):
            raise InputError(
                f"the server gave no tool list: {wire.part(response, 'error').get('message', 'no reason')}"
            )
        tools += page["tools"]
        if page.get("nextCursor") is None:
            return tools
        params["cursor"] = page["nextCursor"]
    raise InputError(f"the server's tool list has over {MAX_PAGES:,} pages")


class _Client:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin is not None
        self._input, self._ids = server.stdin, count(1)
        self._deadline = time.monotonic() + WAIT_SECONDS
        self._messages: SimpleQueue[Message | InputError] = SimpleQueue()
        Thread(target=self._listen, args=(server.stdout,), daemon=True).start()

    def _listen(self, output: IO[bytes]) -> None:
        try:
            with output:
                for line in wire.lines(output):
                    for message in wire.server_messages(line):
                        self._messages.put(message)
            raise InputError("it ended without listing its tools; is it an MCP server on standard input and output?")
        except InputError as error:
            self._messages.put(error)

    def send(self, message: Message) -> None:
        with suppress(OSError):  # If the server has ended, `_listen` says so.
            self._input.write(wire.encode(message))
            self._input.flush()

    def ask(self, method: str, params: Message) -> Message:
        id = next(self._ids)
        self.send(wire.request(id, method, params))
        while True:
            message = self._next()
            if "method" not in message and message.get("id") == id:
                return message
            if message.get("method") == "ping" and "id" in message:
                self.send(wire.result(message["id"], {}))
            elif "method" in message and "id" in message:
                self.send(wire.error(message["id"], wire.METHOD_NOT_FOUND, "this client only lists tools"))

    def _next(self) -> Message:
        left = self._deadline - time.monotonic()
        with suppress(Empty):
            if left > 0:
                message = self._messages.get(timeout=left)
                if isinstance(message, InputError):
                    raise message
                return message
        raise InputError(f"it did not list its tools within {WAIT_SECONDS} seconds")
