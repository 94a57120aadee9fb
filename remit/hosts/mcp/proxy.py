"""The proxy's process: two pipes, a thread that reads each, and the server's life."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

import remit
from remit.errors import InputError
from remit.hosts import standalone, wording
from remit.hosts.conversation import Conversation
from remit.hosts.mcp import wire
from remit.hosts.mcp.client_life import client_run_id
from remit.hosts.mcp.session import Session
from remit.hosts.mcp.tool_list import ToolList

KINDS = ("tool_call", "context")
LAST_ANSWERS_SECONDS = 30


class _Writer:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._lock = stream, Lock()

    def __call__(self, message: wire.Message) -> None:
        line = wire.encode(message)
        # If the other end has gone, whoever reads from it finds out and ends the proxy.
        with self._lock, suppress(OSError, ValueError):
            self._stream.write(line)
            self._stream.flush()

    def close(self) -> None:
        with suppress(OSError):
            self._stream.close()


def serve(ruleset: str, command: Sequence[str], options: Mapping[str, Any]) -> None:
    """Returns when the client has gone. Raises `InputError` if the server goes first."""
    policy = remit.load(ruleset)
    vouched = {name: standalone.json_option(options, name) for name in ("actor", "facts")}
    agent = standalone.agent_name(f"proxy {os.path.abspath(ruleset)}")
    # A power cut ends the client's own run, so only a named run or a timed limit is worth waiting for the disk.
    durable = bool(options["run"]) or policy.plan.needs_time
    gate = standalone.open_gate(policy, agent, options, durable=durable, facts=vouched["facts"])
    gate.store.check()
    for note in wording.blind_spots(policy.plan, KINDS, "in front of an MCP server"):
        wire.log(note)
    run = Conversation(gate, options["run"] or client_run_id())
    tools = ToolList(policy, f"{options['prefix']}." if options["prefix"] else "", vouched)

    server = wire.start_server(command)
    assert server.stdin is not None
    assert server.stdout is not None
    # Streams of our own: Python aborts at exit if a thread is still blocked on `sys.stdin` or `sys.stdout`.
    from_client, to_client = open(os.dup(0), "rb"), _Writer(open(os.dup(1), "wb"))  # noqa: SIM115
    sys.stdout = sys.stderr
    to_server = _Writer(server.stdin)
    session = Session(run, tools, to_client, to_server, observes=options["observe"])
    ended: SimpleQueue[tuple[str, str]] = SimpleQueue()
    signal.signal(signal.SIGTERM, lambda *_: ended.put(("signal", "")))
    side = "signal"
    try:
        Thread(target=_pump, args=("client", from_client, session.from_client, ended), daemon=True).start()
        Thread(target=_pump, args=("server", server.stdout, session.from_server, ended), daemon=True).start()
        side, problem = ended.get()
        if side == "client":
            to_server.close()
            with suppress(Empty):  # The server may still have answers to give.
                ended.get(timeout=LAST_ANSWERS_SECONDS if session.is_busy else wire.GRACE_SECONDS)
    finally:
        if side != "server":
            server.terminate()
        status = wire.stop_server(server)
    why = problem or f"the server ended, with status {status}"
    session.server_ended(why)
    gate.close()
    if problem or side == "server":
        raise InputError(why)


def _pump(side: str, stream: IO[bytes], handle: Callable[[bytes], None], ended: SimpleQueue[tuple[str, str]]) -> None:
    problem = ""
    try:
        for line in wire.lines(stream):
            handle(line)
    except Exception as error:
        problem = f"reading from the {side}: {wording.failure(error).message}"
    ended.put((side, problem))
