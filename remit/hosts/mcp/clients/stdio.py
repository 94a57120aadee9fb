"""The one client that started the proxy, over standard input and output.

A thread reads and another writes, so that a client which stops doing either cannot keep the proxy from ending.
"""

from __future__ import annotations

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from remit.errors import InputError
from remit.hosts.mcp import wire
from remit.hosts.mcp.servers.process import GRACE_SECONDS, ProcessConnection
from remit.hosts.mcp.session import ProxySession, Setup
from remit.hosts.mcp.wire import Message, RpcError

LAST_ANSWERS_SECONDS = 30


class _Output:
    def __init__(self, stream: IO[bytes]) -> None:
        self._lines: SimpleQueue[tuple[bytes, asyncio.Future[None] | None]] = SimpleQueue()
        self._loop = asyncio.get_running_loop()
        Thread(target=self._write, args=(stream,), daemon=True).start()

    def put(self, message: Message) -> None:
        self._lines.put((wire.encode(message), None))

    async def send(self, message: Message) -> None:
        """If the client is slow to read, this waits, and so does the server."""
        self.put(message)
        if self._lines.qsize() > wire.MAX_REMEMBERED:
            await self.flush()

    async def flush(self) -> None:
        self._lines.put((b"", written := self._loop.create_future()))
        await written

    def _write(self, stream: IO[bytes]) -> None:
        while True:
            line, written = self._lines.get()
            with suppress(OSError):  # If the client has gone, the end of its input ends the proxy.
                stream.write(line)
                stream.flush()
            if written is not None:
                _call_in(self._loop, _settle, written, None)


async def serve(setup: Setup, run_id: str) -> None:
    """Returns when the client has gone. Raises `InputError` if a lone server process goes first."""
    loop = asyncio.get_running_loop()
    # Streams of our own: Python aborts at exit if a thread is still blocked on `sys.stdin` or `sys.stdout`.
    source, output = open(os.dup(0), "rb"), _Output(open(os.dup(1), "wb"))  # noqa: SIM115
    sys.stdout = sys.stderr
    session = ProxySession(setup, run_id, output.send)
    client_gone: asyncio.Future[str] = loop.create_future()
    stopped: asyncio.Future[str] = loop.create_future()
    with suppress(NotImplementedError):  # Windows has no such signal.
        loop.add_signal_handler(signal.SIGTERM, _settle, stopped, "")

    def receive(line: bytes) -> None:
        try:
            session.receive(wire.read_client_message(line), output.send)
        except RpcError as error:
            output.put(error.response)

    def read() -> None:
        problem = ""
        with suppress(OSError):
            while line := source.readline(wire.MAX_MESSAGE_BYTES + 1):
                if len(line) > wire.MAX_MESSAGE_BYTES:
                    problem = f"reading from the client: {wire.too_large()}"
                    break
                if not line.isspace():
                    _call_in(loop, receive, line)
        _call_in(loop, _settle, client_gone, problem)

    ends = [client_gone, stopped]
    try:
        if not setup.merges and isinstance(lone := session.router.servers[0].connection, ProcessConnection):
            await lone.open()
            ends.append(lone.ended)
        Thread(target=read, daemon=True).start()
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        problem = next(end.result() for end in ends if end.done())
        if client_gone.done() and not problem:
            last_answers = asyncio.create_task(_last_answers(session))
            stopped.add_done_callback(lambda _: last_answers.cancel())
            await asyncio.wait([last_answers], timeout=LAST_ANSWERS_SECONDS)
            last_answers.cancel()
    finally:
        for request in session.requests:
            if not request.is_forwarded:
                output.put(RpcError("the proxy ended before it passed this on", id=request.id).response)
        await session.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(output.flush(), GRACE_SECONDS)
    if problem:
        raise InputError(problem)


async def _last_answers(session: ProxySession) -> None:
    """A server may drop its work when its input ends, or answer only then. So it gets some time for either."""
    while busy := {r: task for r, task in session.requests.items() if r.method != wire.LISTEN and not r.waits}:
        await asyncio.wait(busy.values(), timeout=GRACE_SECONDS)
        if all(request.is_forwarded or task.done() for request, task in busy.items()):
            for server in session.router.servers:
                server.connection.end_input()


def _settle(future: asyncio.Future[Any], value: object) -> None:
    if not future.done():
        future.set_result(value)


def _call_in(loop: asyncio.AbstractEventLoop, job: Callable[..., None], *args: object) -> None:
    with suppress(RuntimeError):  # The proxy has ended.
        loop.call_soon_threadsafe(job, *args)
