"""A server that is a child process, and speaks one message a line over its standard input and output."""

from __future__ import annotations

import asyncio
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from remit.hosts.mcp import wire
from remit.hosts.mcp.servers.connection import Receiver, ServerConnection
from remit.hosts.mcp.wire import Message, RpcError

GRACE_SECONDS = 2

# With these, a server or an agent that runs commands through it could decide its own calls.
_PRIVATE_VARIABLES = (
    "REMIT_AGENT_TOKEN",
    "REMIT_EXECUTOR_TOKEN",
    "REMIT_PROXY_TOKEN",
    "REMIT_SCORER_KEY",
    "REMIT_STORE",
    "REMIT_UPSTREAM_HEADERS",
)


class Command(NamedTuple):
    words: Sequence[str]
    variables: Mapping[str, str] = {}
    folder: str | None = None

    def connect(self, receive: Receiver) -> ProcessConnection:
        return ProcessConnection(self, receive)

    def program(self) -> str:
        """Raises `RpcError` if there is none."""
        name = self.words[0]
        where = os.path.join(self.folder, name) if self.folder and os.path.dirname(name) else name
        found = shutil.which(where, path=self.variables.get("PATH"))  # On Windows this also finds `npx.cmd`.
        if found is None:
            raise RpcError(f"the server cannot start, since there is no program `{name}`")
        return os.path.abspath(found)


class _Child(asyncio.subprocess.SubprocessStreamProtocol):
    """`Process.wait` also waits for the pipes, which a server's own children may hold open long after it has ended."""

    def __init__(self) -> None:
        super().__init__(wire.MAX_MESSAGE_BYTES, asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class ProcessConnection(ServerConnection):
    def __init__(self, command: Command, receive: Receiver) -> None:
        super().__init__(receive)
        self._command = command
        self._running: tuple[asyncio.SubprocessTransport, _Child] | None = None
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Why the server first ended, unless it was closed."""

    async def _open(self) -> None:
        command = self._command
        variables = {name: value for name, value in os.environ.items() if name not in _PRIVATE_VARIABLES}
        try:
            self._running = await asyncio.get_running_loop().subprocess_exec(
                _Child,
                command.program(),
                *command.words[1:],
                stderr=None,
                env={**variables, **command.variables},
                cwd=command.folder,
            )
        except (OSError, ValueError) as error:
            raise RpcError(f"the server cannot start: {getattr(error, 'strerror', error)}") from None
        self._spawn(self._read(*self._running))

    async def _read(self, process: asyncio.SubprocessTransport, child: _Child) -> None:
        assert child.stdout is not None
        problem = None
        while True:
            try:
                line = await child.stdout.readline()
            except ValueError:
                line, problem = b"", f"reading from the server: {wire.too_large()}"
            if not line:
                break
            if not line.isspace():
                await self._received(line)
        await _stop(process, child)
        if self._running == (process, child):
            self._running = None
            why = problem or f"the server ended, with status {process.get_returncode()}"
            self._lost(why)
            if not self.ended.done():
                self.ended.set_result(why)

    def _write(self, message: Message) -> None:
        """This only buffers, so a server that has stopped reading holds nothing else up."""
        if (stdin := self._running and self._running[1].stdin) and not stdin.is_closing():
            stdin.write(wire.encode(message))

    def _send_request(self, message: Message, headers: Mapping[str, str]) -> None:
        self._write(message)

    def _cancel(self, message: Message) -> None:
        self._write(wire.notification(wire.CANCELLED, {"requestId": message["id"]}))

    async def send(self, message: Message) -> None:
        self._write(message)

    def end_input(self) -> None:
        if stdin := self._running and self._running[1].stdin:
            stdin.close()

    async def close(self) -> None:
        running, self._running = self._running, None
        self._lost("the server was stopped before it answered")
        if running is not None:
            await _stop(*running)


async def _stop(process: asyncio.SubprocessTransport, child: _Child) -> None:
    """Give it time to end by itself, as it should once its input is closed; then insist."""
    assert child.stdin is not None
    child.stdin.close()
    try:
        for insist in (process.terminate, process.kill):
            with suppress(TimeoutError):
                await asyncio.wait_for(child.exited.wait(), GRACE_SECONDS)
                return
            with suppress(ProcessLookupError):
                insist()
        await child.exited.wait()
    finally:
        process.close()
