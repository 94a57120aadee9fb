"""Calls that a server runs as tasks. A task's answer may come by several ways, and often, but is reported once."""

from __future__ import annotations

from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING

from remit.hosts.mcp import wire
from remit.hosts.mcp.wire import Message, RpcError
from remit_engine import digest

if TYPE_CHECKING:
    from collections.abc import Callable

    from remit.hosts.conversation import DecidedCall
    from remit.hosts.mcp.routing import Upstream
    from remit.hosts.mcp.screening import Screener


@dataclass(slots=True)
class Task:
    server: Upstream
    call: DecidedCall
    answer: str = ""  # The digest of the one that was reported.
    shown: Message | None = None  # What the client got in its place, if that differs.


class Tasks:
    def __init__(self, screener: Screener, finish: Callable[[DecidedCall, Message], Message]) -> None:
        """`finish` reports a call's outcome, and gives what the client may have."""
        self._screener, self._finish = screener, finish
        self._tasks: dict[str, Task] = {}
        self._reporting = Lock()

    def begin(self, id: str, server: Upstream, call: DecidedCall) -> None:
        if id in self._tasks and self._tasks[id].server is not server:
            raise RpcError("the server gave this call the id of another server's task")
        wire.remember(self._tasks, id, Task(server, call))

    def find(self, state: Message, server: Upstream | None = None) -> Task:
        task = self._tasks.get(str(state.get("taskId")))
        if task is None or server not in (None, task.server):
            raise RpcError("Remit does not know which call began this task", wire.INVALID_PARAMS)
        return task

    def screen_state(self, task: Task, source: str, state: Message) -> Message:
        """A task's status, with its result or error if it has one."""
        outcomes = [{key: wire.part(state, key)} for key in ("result", "error") if state.get(key) is not None]
        status = {key: value for key, value in state.items() if key not in ("result", "error")}
        screened = self._screener.message(task.server.prefix + source, status, [task.call])
        for outcome in outcomes:
            screened |= self.screen_answer(task, outcome)
        return screened

    def screen_answer(self, task: Task, outcome: Message) -> Message:
        with self._reporting:
            answer = _digest(outcome)
            if answer != task.answer:
                outcome = self._finish(task.call, outcome)
                task.answer, task.shown = answer, None if _digest(outcome) == answer else outcome
            return task.shown or outcome


def _digest(outcome: Message) -> str:
    return digest(wire.encode(outcome).decode())
