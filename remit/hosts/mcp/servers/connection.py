"""A connection to one server, over any transport: requests are matched with their responses, and sent at most once.

It opens on first use. If it is lost, the open requests fail, and the next one opens it again with the same handshake.
"""

from __future__ import annotations

import asyncio
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import Any, NamedTuple, TypeAlias

from remit.hosts.mcp import wire
from remit.hosts.mcp.wire import Id, Message, RpcError

MAX_PAGES = 1_000
INITIALIZED = "notifications/initialized"

Receiver: TypeAlias = Callable[[Message, Any], Awaitable[None]]
"""Takes a server's request or notification, with the `origin` of the request that it belongs to, if that is known."""

_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{1,200}")'
_ID_AT_EDGE = re.compile(rb'\A\s*\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?%b|%b[^\[\]{}]*\}\s*\Z' % (_ID, _ID))
_EDGE_BYTES = 300


class Pending(NamedTuple):
    """A request that the server has yet to answer."""

    outcome: asyncio.Future[Message]
    origin: Any


class ServerConnection(ABC):
    has_headers = False

    def __init__(self, receive: Receiver) -> None:
        self.is_open = False
        self.pending: dict[Id, Pending] = {}
        self._receive = receive
        self._handshake: Message | None = None
        self._in_order = asyncio.Lock()  # Held while connecting, so that no request overtakes the handshake.
        self._highest_id = -1
        self._progress: dict[Id, Id] = {}  # The open requests, by their progress tokens.
        self._jobs: set[asyncio.Task[None]] = set()

    @abstractmethod
    async def _open(self) -> None: ...

    @abstractmethod
    def _send_request(self, message: Message, headers: Mapping[str, str]) -> None:
        """Start sending. The transport then calls `_received` or `_fail`."""

    @abstractmethod
    def _cancel(self, message: Message) -> None:
        """Tell the server that nobody waits for this request any more."""

    @abstractmethod
    async def send(self, message: Message) -> None:
        """Send a response or a notification. This never raises: a loss shows in the requests."""

    @abstractmethod
    async def close(self) -> None: ...

    def end_input(self) -> None:  # noqa: B027
        """No more will be sent."""

    async def open(self) -> None:
        if self.is_open:
            return
        await self._open()
        self.is_open = True
        if self._handshake is not None:
            try:
                if "error" in await self._start("initialize", self._handshake):
                    raise RpcError("the server refused a new handshake")
                await self.send(wire.notification(INITIALIZED, {}))
            except BaseException:
                await self.close()
                raise

    async def request(
        self,
        method: str,
        params: Message,
        *,
        id: Id | None = None,
        origin: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> Message:
        """The outcome, or else `RpcError`. `id` is the client's, which is kept where it safely can be."""
        async with self._in_order:
            if method == "initialize":
                self._handshake = None
                await self.open()
                self._handshake = params
                return await self._start(method, params, id, origin)
            await self.open()
            outcome = self._start(method, params, id, origin, headers)
        return await outcome

    async def notify(self, method: str, params: Message) -> None:
        async with self._in_order:
            if self.is_open:
                await self.send(wire.notification(method, params))

    async def pages(self, method: str, key: str, params: Message) -> Message:
        """The outcome of a paged request, with the items of every page in one list."""
        found: list[Any] = []
        for _ in range(MAX_PAGES):
            outcome = await self.request(method, params)
            page = wire.part(outcome, "result")
            if not isinstance(page.get(key), list):
                return outcome
            found += page[key]
            if page.get("nextCursor") is None:
                return {"result": {key: found}}
            params = {**params, "cursor": page["nextCursor"]}
        raise RpcError(f"the server's answer to `{method}` has over {MAX_PAGES:,} pages")

    def _start(
        self,
        method: str,
        params: Message,
        id: Id | None = None,
        origin: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> asyncio.Future[Message]:
        # An id is never used twice, or the late answer to a cancelled call could pass as that of another request.
        if type(id) is int and id > self._highest_id:
            self._highest_id = id
        else:
            id = wire.new_token()
        token: Any = wire.part(params, "_meta").get("progressToken")
        if wire.is_id(token):
            if token in self._progress:
                token = wire.new_token()
                params = {**params, "_meta": {**params["_meta"], "progressToken": token}}
            self._progress[token] = id
        message = wire.request(id, method, params)

        def ended(outcome: asyncio.Future[Message]) -> None:
            del self.pending[message["id"]]
            if wire.is_id(token):
                del self._progress[token]
            if outcome.cancelled() and self.is_open:
                self._cancel(message)

        outcome = asyncio.get_running_loop().create_future()
        outcome.add_done_callback(ended)
        self.pending[id] = Pending(outcome, origin)
        self._send_request(message, headers or {})
        return outcome

    async def _received(self, frame: bytes, within: Id | None = None) -> None:
        """`within` is the request whose HTTP response holds the frame."""
        try:
            parsed = json.loads(frame.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            return self._unreadable(frame, within)
        for message in parsed if isinstance(parsed, list) else [parsed]:
            if not isinstance(message, dict):
                continue
            if isinstance(message.get("method"), str):
                related = self._pending(self._related(message)) or self._pending(within)
                await self._receive(message, related and related.origin)
            elif "method" not in message:
                # Any other response is late or unasked for. Nobody reads it, so it is no report.
                waiting = self._pending(within if message.get("id") is None else message["id"])
                if waiting is not None:
                    waiting.outcome.set_result(wire.outcome_of(message))
        return None

    def _related(self, message: Message) -> object:
        params = wire.part(message, "params")
        token: Any = params.get("progressToken")
        return self._progress.get(token) if wire.is_id(token) else wire.part(params, "_meta").get(wire.SUBSCRIPTION_KEY)

    def _pending(self, id: Any) -> Pending | None:
        waiting = self.pending.get(id) if wire.is_id(id) else None
        return None if waiting is None or waiting.outcome.done() else waiting

    def _unreadable(self, frame: bytes, within: Id | None) -> None:
        """If it was meant as a response, such as one that is nested too deep, its request must not wait for ever."""
        wire.log("the server sent something that cannot be read as JSON; it was dropped")
        found = _ID_AT_EDGE.search(frame[:_EDGE_BYTES] + frame[_EDGE_BYTES:][-_EDGE_BYTES:])
        id = json.loads(found[1] or found[2]) if found else within
        self._fail(id, "the server's answer cannot be read as JSON")

    def _fail(self, id: Id | None, why: str) -> None:
        if (waiting := self._pending(id)) is not None:
            waiting.outcome.set_exception(RpcError(why))

    def _lost(self, why: str) -> None:
        self.is_open = False
        for id in list(self.pending):
            self._fail(id, why)

    def _spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(job)
        self._jobs.add(task)
        task.add_done_callback(self._jobs.discard)
        return task
