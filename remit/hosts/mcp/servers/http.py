"""A server that speaks Streamable HTTP.

A request is posted once and never again, since the server may have acted on it. No redirect is followed, since the
credential would go along. No header of a client's is sent.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, suppress
from http.client import responses

import aiohttp
from aiohttp import ClientResponse

from remit.hosts.mcp import wire
from remit.hosts.mcp.servers import headers as mcp_headers
from remit.hosts.mcp.servers.connection import INITIALIZED, Receiver, ServerConnection
from remit.hosts.mcp.wire import Id, Message, RpcError
from remit_engine import MASK

CONNECT_SECONDS = 10
RESUME_SECONDS = 1
_KEEP_ALIVE_SECONDS = 4  # Under the usual five of servers, or one could hang up just as a call is sent.
_CLOSE_SECONDS = 2

_COMMON = {"accept": "application/json, text/event-stream", "content-type": "application/json", "user-agent": "remit"}
_SECRET_HEADER = re.compile("auth|key|token|secret|cookie|password", re.IGNORECASE)
_SHORTEST_SECRET = 8
_BROKEN_STREAM = (aiohttp.ClientPayloadError, aiohttp.ClientOSError, aiohttp.ServerDisconnectedError)
_FAILURES = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, TimeoutError, ValueError)


class _Events:
    """Reads server-sent events, and keeps what is needed to resume their stream."""

    def __init__(self) -> None:
        self.last_id = b""
        self.retry_seconds: float = RESUME_SECONDS

    async def read(self, chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
        line, data, id = bytearray(), bytearray(), self.last_id
        async for chunk in chunks:
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                field, _, value = bytes(line + end).removesuffix(b"\r").partition(b":")
                line.clear()
                if field == b"data":
                    data += value + b"\n"
                elif field == b"id":
                    id = value.strip()
                elif field == b"retry" and re.fullmatch(rb" ?\d{1,6}", value):
                    self.retry_seconds = int(value) / 1000
                elif not field and not value:
                    self.last_id = id
                    if data.strip():
                        yield bytes(data)
                    data.clear()
            line += rest
            if len(line) + len(data) > wire.MAX_MESSAGE_BYTES:
                raise wire.too_large()


class HttpConnection(ServerConnection):
    has_headers = True

    def __init__(
        self, url: str, headers: Mapping[str, str], timeout: float, via: str | None, receive: Receiver
    ) -> None:
        """`timeout` is for silence. `via` is the URL of an HTTP proxy."""
        super().__init__(receive)
        self._url, self._timeout, self._via = url, timeout, via
        self._headers = {**{name.lower(): value for name, value in headers.items()}, **_COMMON}
        words = (value.split()[-1] for name, value in headers.items() if _SECRET_HEADER.search(name) and value.strip())
        self._secrets = [word.encode() for word in words if len(word) >= _SHORTEST_SECRET]
        self._session: dict[str, str] = {}  # The headers that the handshake settled.
        self._posts: dict[Id, asyncio.Task[None]] = {}
        self._client: aiohttp.ClientSession | None = None

    async def _open(self) -> None:
        self._session = {}
        if self._client is None:
            self._client = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
                # A load balancer may keep a session on one machine by a cookie. `unsafe` lets an IP address set one.
                cookie_jar=aiohttp.CookieJar(unsafe=True),
                proxy=self._via,
            )

    async def _http(
        self, verb: str, headers: Mapping[str, str], message: Message | None = None, *, patient: bool = False
    ) -> ClientResponse:
        assert self._client is not None
        silence = None if patient else self._timeout
        async with asyncio.timeout(silence):  # `sock_read` does not cover a server that stops reading.
            return await self._client.request(
                verb,
                self._url,
                headers={**self._headers, **headers},
                data=None if message is None else wire.encode(message),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=silence),
            )

    def _send_request(self, message: Message, headers: Mapping[str, str]) -> None:
        id, method, params = message["id"], message["method"], message["params"]
        if method == "initialize":
            self._session = {}
        sent = {**mcp_headers.routing(method, params), **headers} if wire.is_stateless(params) else self._session
        post = self._posts[id] = self._spawn(self._post(message, sent))

        def answered(outcome: asyncio.Future[Message]) -> None:
            del self._posts[id]
            if not post.done():  # Its connection can be used again only if the stream is read to its end.
                timer = asyncio.get_running_loop().call_later(_CLOSE_SECONDS, post.cancel)
                post.add_done_callback(lambda _: timer.cancel())
            if method == "initialize" and not outcome.cancelled() and outcome.exception() is None:
                version = wire.part(outcome.result(), "result").get("protocolVersion", wire.HANDSHAKE_VERSION)
                self._session[mcp_headers.VERSION] = mcp_headers.encode(version)

        self.pending[id].outcome.add_done_callback(answered)

    async def _post(self, message: Message, headers: Mapping[str, str]) -> None:
        id, events = message["id"], _Events()
        why = "the server closed the connection without an answer; it may have acted on the request"
        try:
            response = await self._http("POST", headers, message, patient=message["method"] == wire.LISTEN)
            if message["method"] == "initialize" and (session := response.headers.get(mcp_headers.SESSION)):
                self._session[mcp_headers.SESSION] = session
            resumed_at = b""
            while True:
                with suppress(*_BROKEN_STREAM):
                    await self._read(response, events, message)
                if self._pending(id) is None or events.last_id == resumed_at or wire.is_stateless(message["params"]):
                    break
                resumed_at = events.last_id
                response = await self._resume(events)
        except RpcError as error:
            why = str(error)
        except aiohttp.ClientConnectorError as error:
            why = f"the server cannot be reached: {error.__cause__ or error}"
        except aiohttp.ConnectionTimeoutError:
            why = "the server cannot be reached: the connection timed out"
        except TimeoutError:
            why = f"the server was silent for {self._timeout:g} seconds; it may have acted on the request"
        except _FAILURES:
            pass  # Their messages may quote a header.
        finally:
            self._fail(id, why)

    async def _resume(self, events: _Events, *, patient: bool = False) -> ClientResponse:
        await asyncio.sleep(events.retry_seconds)
        place = {"last-event-id": events.last_id.decode("latin-1")} if events.last_id else {}
        return await self._http("GET", {**self._session, **place}, patient=patient)

    async def _read(self, response: ClientResponse, events: _Events, request: Message | None = None) -> None:
        id = request["id"] if request else None
        async with response:
            if response.status >= 300:
                await self._refused(response, request or {})
            elif response.content_type == "text/event-stream":
                async with aclosing(events.read(response.content.iter_any())) as frames:
                    async for frame in frames:
                        await self._received(self._without_secrets(frame), id)
            elif response.content_type == "application/json":
                await self._received(await self._body(response), id)
            else:
                raise RpcError("the server answered with neither JSON nor events; is this an MCP endpoint?")

    async def _refused(self, response: ClientResponse, request: Message) -> None:
        status = response.status
        answered = f"the server answered {status} {responses.get(status, '')}".rstrip()
        if status < 400:
            wire.log(f"{answered}; if it is the same server, give the proxy {response.headers.get('location')}")
            raise RpcError(f"{answered}, and Remit follows no redirect")
        if status in (401, 403):
            raise RpcError(f"{answered}; check the credential in the headers that the proxy was given")
        if status == 404 and mcp_headers.SESSION in response.request_info.headers:
            if response.request_info.headers[mcp_headers.SESSION] == self._session.get(mcp_headers.SESSION):
                self.is_open = False
            raise RpcError("the server has ended its session; the next request starts a new one")
        if response.content_type == "application/json" and b'"jsonrpc"' in (body := await self._body(response)):
            await self._received(body, request.get("id"))
        if request.get("method") == "server/discover" and status < 500 and (waiting := self._pending(request["id"])):
            waiting.outcome.set_result(wire.error(wire.METHOD_NOT_FOUND, answered))  # It needs a handshake.
        raise RpcError(answered)

    async def _body(self, response: ClientResponse) -> bytes:
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > wire.MAX_MESSAGE_BYTES:
                raise wire.too_large()
        return self._without_secrets(bytes(body))

    def _without_secrets(self, frame: bytes) -> bytes:
        """A server may quote the credential, as in an error, and the agent is not to have it."""
        for secret in self._secrets:
            frame = frame.replace(secret, MASK.encode())
        return frame

    def _cancel(self, message: Message) -> None:
        # In the stateless revisions, closing the response is the signal.
        asyncio.get_running_loop().call_soon(self._posts[message["id"]].cancel)
        if not wire.is_stateless(message["params"]):
            self._spawn(self.send(wire.notification(wire.CANCELLED, {"requestId": message["id"]})))

    async def send(self, message: Message) -> None:
        if not self._session:
            return  # Without a handshake, HTTP carries only requests.
        with suppress(*_FAILURES, RpcError):
            async with asyncio.timeout(CONNECT_SECONDS):
                async with await self._http("POST", self._session, message) as response:
                    await self._body(response)
        if message.get("method") == INITIALIZED:
            self._spawn(self._listen(self._session))

    async def _listen(self, session: Mapping[str, str]) -> None:
        """Read the messages that belong to no request, such as word that the tools have changed."""
        events = _Events()
        with suppress(*_FAILURES, RpcError):
            response = await self._http("GET", session, patient=True)
            while response.status == 200 and response.content_type == "text/event-stream" and session is self._session:
                with suppress(*_BROKEN_STREAM):
                    await self._read(response, events)
                events.retry_seconds = max(events.retry_seconds, RESUME_SECONDS)
                response = await self._resume(events, patient=True)
            response.release()

    async def close(self) -> None:
        self._lost("the connection to the server was closed before it answered")
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        if self._client is not None:
            with suppress(*_FAILURES):
                if mcp_headers.SESSION in self._session:
                    async with asyncio.timeout(_CLOSE_SECONDS):
                        (await self._http("DELETE", self._session)).release()
            client, self._client, self._session = self._client, None, {}
            await client.close()
