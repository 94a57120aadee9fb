"""Many clients over Streamable HTTP, each with its own run and its own connections to the servers.

A client is known by its bearer token together with its session id or, in the stateless revisions, which have none,
with the cookie that `server/discover` set. Its run's id is a digest of those, so nobody else can name it.

A stateless client that keeps no cookies has only its token. So a token that all clients share goes to one such client,
and those that come later are sent to the handshake, where each gets a session.
"""

from __future__ import annotations

import asyncio
import hmac
import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from urllib.parse import urlsplit

import uvicorn
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.types import Receive, Scope
from starlette.types import Send as AsgiSend

from remit.hosts.mcp import wire
from remit.hosts.mcp.servers import headers as mcp_headers
from remit.hosts.mcp.servers.config import is_loopback
from remit.hosts.mcp.session import ProxySession, Setup
from remit.hosts.mcp.wire import Message, RpcError

PATH = "/mcp"
MAX_CLIENTS = 10_000
IDLE_SECONDS = 300
"""After this long without a request, a client's servers are let go. Its next request connects again."""
FORGET_SECONDS = 24 * 3600
HEARTBEAT_SECONDS = 15

_STATUSES = {
    wire.METHOD_NOT_FOUND: 404,
    wire.HEADER_MISMATCH: 400,
    wire.MISSING_CAPABILITY: 400,
    wire.UNSUPPORTED_VERSION: 400,
}
"""Of errors in the stateless revisions."""

_OWN_TOKEN = "give this client a bearer token of its own"


class _RejectedError(RpcError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message, wire.INVALID_REQUEST)
        self.status = status


class _Reply:
    """One HTTP response. It is plain JSON if its first message is its last, and otherwise a stream of events."""

    def __init__(self, send: AsgiSend) -> None:
        self.headers: dict[str, str] = {}
        self.is_stateless = self.is_streaming = self.is_over = False
        self._send = send

    async def message(self, message: Message) -> None:
        body, is_last = wire.encode(message), "method" not in message
        if is_last and not self.is_streaming:
            code = wire.part(message, "error").get("code")
            await self.whole(_STATUSES.get(code, 200) if self.is_stateless and type(code) is int else 200, body)
        else:
            await self.event(b"event: message\ndata: %b\n" % body, is_last=is_last)

    async def whole(self, status: int, body: bytes = b"") -> None:
        if not self.is_over:
            self.is_over = True
            kind = {"content-type": "application/json"} if body else {}
            await self._start(status, {**kind, "content-length": str(len(body))})
            await self._send({"type": "http.response.body", "body": body})

    async def event(self, chunk: bytes = b":\n\n", *, is_last: bool = False) -> None:
        """The default is a comment, which keeps the connection from being taken for dead."""
        if self.is_over:
            return
        self.is_over = is_last
        if not self.is_streaming:
            self.is_streaming = True
            await self._start(200, {"content-type": "text/event-stream", "x-accel-buffering": "no"})
        await self._send({"type": "http.response.body", "body": chunk, "more_body": not is_last})

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        every = {**self.headers, **headers, "cache-control": "no-store"}
        encoded = [(name.encode(), value.encode()) for name, value in every.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})


class _HttpClient:
    def __init__(self, setup: Setup, run_id: str, *, is_stateless: bool) -> None:
        self.session = ProxySession(setup, run_id, self._send)
        self.is_stateless = is_stateless
        self.stream: _Reply | None = None  # The answer to its GET.
        self.closed = asyncio.Event()
        self.last_seen = time.monotonic()

    @property
    def is_busy(self) -> bool:
        return bool(self.session.requests) or self.stream is not None

    async def _send(self, message: Message) -> None:
        """A message of no known request goes with the latest, if it may well belong to that, or else on the stream."""
        requests = self.session.requests
        if self.is_stateless and len(requests) > 1:
            return  # Several clients may share a stateless session, and it could be any one's.
        latest = next(reversed(requests), None)
        if self.stream is not None and (latest is None or message["method"].endswith(("list_changed", "updated"))):
            await self.stream.message(message)
        elif latest is not None:
            await latest.send(message)
        elif "id" in message:
            raise RpcError("the client has no stream open")

    async def close(self) -> None:
        self.closed.set()
        await self.session.close()


class Listener:
    """The ASGI application."""

    def __init__(self, setup: Setup, tokens: Sequence[str], port: int) -> None:
        self.clients: dict[str, _HttpClient] = {}  # By their runs' ids.
        self._setup, self._tokens = setup, [token.encode() for token in tokens]
        self._cookie = f"remit-{port}"  # Cookies do not tell ports apart.
        self._salt = f"{socket.gethostname()}:{port}"
        self._keep_cookies: dict[str, None] = {}  # The programs that have sent the cookie back, each with its token.
        self._shared_token_user: str | None = None  # The program that has, or may come to have, that token's run.

    async def __call__(self, scope: Scope, receive: Receive, send: AsgiSend) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        request, reply = HttpRequest(scope, receive), _Reply(send)
        try:
            token = self._admit(request, reply)
            if request.method == "POST":
                await self._post(request, reply, token)
            elif request.method in ("GET", "DELETE") and mcp_headers.SESSION in request.headers:
                await self._get_or_delete(request, reply, token)
            else:
                reply.headers["allow"] = "POST"
                raise _RejectedError(405, "without a session, this endpoint takes only POST")
        except RpcError as error:
            await reply.whole(getattr(error, "status", 400), wire.encode(error.response))
        except ClientDisconnect:
            pass
        return None

    def _admit(self, request: HttpRequest, reply: _Reply) -> str:
        """Gives the client's token. A web page can make a browser send requests, and can give loopback a name."""
        origin = request.headers.get("origin")
        if origin is not None and not _names_loopback(origin):
            raise _RejectedError(403, "requests from a web page are refused, unless it is on this machine")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if not self._tokens:
            if not _names_loopback(f"//{request.headers.get('host', '')}"):
                raise _RejectedError(403, "without a token, the proxy answers only as localhost")
        elif not any(hmac.compare_digest(token.encode("latin-1"), known) for known in self._tokens):
            reply.headers["www-authenticate"] = "Bearer"
            raise _RejectedError(401, "send the proxy's token as `Authorization: Bearer TOKEN`")
        if request.scope["path"].rstrip("/") not in (PATH, ""):
            raise _RejectedError(404, f"the endpoint is {PATH}")
        return token

    def _run_id(self, kind: str, token: str, secret: str) -> str:
        return "client-" + sha256(ascii((self._salt, kind, token, secret)).encode()).hexdigest()[:32]

    def _known(self, request: HttpRequest, token: str) -> str:
        if mcp_headers.SESSION not in request.headers:
            raise _RejectedError(400, "the request needs the `Mcp-Session-Id` that `initialize` gave")
        run_id = self._run_id("session", token, request.headers[mcp_headers.SESSION])
        if run_id not in self.clients:
            raise _RejectedError(404, "there is no such session")
        return run_id

    def _stateless(self, request: HttpRequest, reply: _Reply, token: str, message: Message) -> str:
        """The id of a stateless request's run. A client that has lost its cookie is never given another run for it."""
        cookie, discovers = request.cookies.get(self._cookie, ""), message.get("method") == "server/discover"
        program = self._run_id(
            "program", token, str(wire.part(message, "params", "_meta", wire.CLIENT_KEY).get("name"))
        )
        if cookie:
            wire.remember(self._keep_cookies, program, None)
            if self._shared_token_user == program:
                self._shared_token_user = None
        elif program in self._keep_cookies:
            if not discovers:
                raise _RejectedError(400, f"the request lacks the cookie that names its run; send it, or {_OWN_TOKEN}")
        elif not token or len(self._tokens) == 1:
            if discovers and self._shared_token_user is not None:
                why = f"another client has the stateless run; begin with `initialize`, or {_OWN_TOKEN}"
                raise RpcError(why, wire.METHOD_NOT_FOUND, message.get("id"))
            self._shared_token_user = program
        if discovers and not cookie:
            reply.headers["set-cookie"] = f"{self._cookie}={os.urandom(24).hex()}; HttpOnly; SameSite=Strict"
        return self._run_id("cookie", token, cookie)

    async def _client(self, run_id: str, *, is_stateless: bool) -> _HttpClient:
        if run_id not in self.clients:
            if len(self.clients) >= MAX_CLIENTS:
                raise _RejectedError(503, f"the proxy already has {MAX_CLIENTS:,} clients")
            self.clients[run_id] = _HttpClient(self._setup, run_id, is_stateless=is_stateless)
        return self.clients[run_id]

    async def _post(self, request: HttpRequest, reply: _Reply, token: str) -> None:
        message = wire.read_client_message(await _body(request))
        method, params = message.get("method", ""), wire.part(message, "params")
        opens = method == "initialize" and "id" in message
        reply.is_stateless = wire.is_stateless(params) and not opens
        if opens:
            secret = reply.headers[mcp_headers.SESSION] = os.urandom(24).hex()
            run_id = self._run_id("session", token, secret)
        elif reply.is_stateless and mcp_headers.SESSION not in request.headers:
            _check_routing(request, message)
            run_id = self._stateless(request, reply, token, message)
        elif "id" not in message and request.headers.get(mcp_headers.VERSION, "") >= wire.STATELESS_VERSION:
            return await reply.whole(202)  # These revisions define no notification over HTTP.
        else:
            run_id = self._known(request, token)
        client = await self._client(run_id, is_stateless=reply.is_stateless)
        has_opened = False

        async def send(sent: Message) -> None:
            nonlocal has_opened
            has_opened |= "result" in sent
            await reply.message(sent)

        try:
            task = client.session.receive(message, send, shares_ids=not client.is_stateless)
            if task is not None and "id" in message:
                await _until_done(task, request, reply)
            else:
                await asyncio.wait([task]) if task else None
                await reply.whole(202)
        finally:
            client.last_seen = time.monotonic()
            if opens and not has_opened:
                await self.clients.pop(run_id).close()
        return None

    async def _get_or_delete(self, request: HttpRequest, reply: _Reply, token: str) -> None:
        run_id = self._known(request, token)
        if request.method == "DELETE":
            client = self.clients.pop(run_id)
            await reply.whole(200)
            return await client.close()
        client = self.clients[run_id]
        client.stream = reply
        try:
            await reply.event()
            await _until_done(asyncio.create_task(client.closed.wait()), request, reply)
        finally:
            client.last_seen = time.monotonic()
            if client.stream is reply:
                client.stream = None
        return None

    async def sweep(self) -> None:
        """Memory and processes follow the clients that are live. A run's marks are in the store, and stay there."""
        now, jobs = time.monotonic(), []
        for run_id, client in list(self.clients.items()):
            idle = 0 if client.is_busy else now - client.last_seen
            if idle > FORGET_SECONDS or (idle > IDLE_SECONDS and client.is_stateless):
                jobs.append(self.clients.pop(run_id).close())
            elif idle > IDLE_SECONDS:
                jobs.append(client.session.disconnect())
        await asyncio.gather(*jobs)

    async def _live(self, receive: Receive, send: AsgiSend) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        shutdown = asyncio.ensure_future(receive())
        while not (await asyncio.wait([shutdown], timeout=IDLE_SECONDS / 10))[0]:
            await self.sweep()
        await self.close()
        await send({"type": "lifespan.shutdown.complete"})

    async def close(self) -> None:
        clients, self.clients = self.clients, {}
        await asyncio.gather(*(client.close() for client in clients.values()))


async def _until_done(task: asyncio.Task[None] | asyncio.Task[bool], request: HttpRequest, reply: _Reply) -> None:
    """A client that hangs up cancels its request, so a call that waits does not run with nobody to hear of it."""
    hung_up = asyncio.ensure_future(request.receive())
    try:
        while not (await asyncio.wait([task, hung_up], timeout=HEARTBEAT_SECONDS, return_when="FIRST_COMPLETED"))[0]:
            await reply.event()
        await reply.event(b"", is_last=True)
    finally:
        hung_up.cancel()
        task.cancel()


async def _body(request: HttpRequest) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise _RejectedError(415, "the body must be `application/json`")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > wire.MAX_MESSAGE_BYTES:
            raise _RejectedError(413, str(wire.too_large()))
    return bytes(body)


def _check_routing(request: HttpRequest, message: Message) -> None:
    """Whatever stands before the proxy may have gone by these headers, so they must agree with the body."""
    for name, value in mcp_headers.routing(message.get("method", ""), message["params"]).items():
        sent = request.headers.get(name, value)
        if sent != value and not sent.startswith("=?base64?"):
            raise RpcError(f"the header `{name}` differs from the body", wire.HEADER_MISMATCH, message.get("id"))


def _names_loopback(url: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(url).hostname or "")
    return False


class _HttpServer(uvicorn.Server):
    """Clients hold streams open, so their sessions must end before the wait for open responses."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self.config.app.close()  # type: ignore[union-attr]
        await super().shutdown(sockets)


def server_for(listener: Listener) -> uvicorn.Server:
    config = uvicorn.Config(
        listener,
        interface="asgi3",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    return _HttpServer(config)
