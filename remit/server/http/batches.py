"""Group commit: the agents' and executors' requests that have arrived share a transaction, and one wait for the disk.

No request waits on a timer for others, and none is answered before its transaction is durable. On SQLite all agents
share a batch, and on PostgreSQL each has its own.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple, TypeVar

from starlette.concurrency import run_in_threadpool

from remit.gate.errors import GateError, StoreError
from remit.gate.records.model import Record
from remit.gate.stores.sql.sqlite import SqliteStore
from remit.server.accounts.access import Caller
from remit.server.agents.agent_gate import AgentGate
from remit.server.agents.registry import Agents

MAX_BATCH = 128
"""It bounds how long one batch holds the store's lock."""

_THREADS = 16
_BUSY_BATCH, _BUSY_SECONDS = 4, 1

T = TypeVar("T")


class _Job(NamedTuple):
    caller: Caller
    work: Callable[[AgentGate], object]
    event: Mapping[str, Any] | None  # The one that it decides.
    answer: asyncio.Future[Any]


class Batches:
    """Used only on the event loop."""

    def __init__(self, agents: Agents) -> None:
        self._agents, self._store = agents, agents.store
        # A transaction on SQLite is nearly all Python. Beside the loop, the two would pass the GIL back and forth at
        # every statement and socket call. So it runs on the loop, unless it has to wait for the lock.
        self._runs_on_loop = isinstance(agents.store, SqliteStore)
        # Threads of its own, so that slow requests of other kinds hold up no decision.
        self._threads = ThreadPoolExecutor(_THREADS, "remit-batch")
        self._is_crowded = False
        self._crowded_at = -inf
        self._queues: dict[str, tuple[list[_Job], asyncio.Task[None]]] = {}

    @property
    def is_busy(self) -> bool:
        """Whether requests have lately come faster than they could be committed one at a time."""
        return time.monotonic() - self._crowded_at < _BUSY_SECONDS

    async def decide(self, caller: Caller, event: Mapping[str, Any]) -> Record:
        record = await self.run(caller, lambda gate: gate.decide_together([event])[0], event)
        if isinstance(record, Record):
            return record
        # It needs a score, and must not keep the others waiting for the model.
        return await run_in_threadpool(self._agents.gate(caller.id, caller).decide, event)

    def run(
        self, caller: Caller, work: Callable[[AgentGate], T], event: Mapping[str, Any] | None = None
    ) -> asyncio.Future[T]:
        """Do one writing operation on the caller's own gate."""
        turn, loop = self._store.turn_of(caller.id), asyncio.get_running_loop()
        if turn not in self._queues:
            self._queues[turn] = [], loop.create_task(self._drain(turn))
        answer = loop.create_future()
        self._queues[turn][0].append(_Job(caller, work, event, answer))
        return answer

    async def _drain(self, turn: str) -> None:
        waiting = self._queues[turn][0]
        while waiting:
            seen = 0 if self._is_crowded else 1  # A lone client does not wait for others.
            while seen < len(waiting) < MAX_BATCH:
                # A request that is on a socket already takes two turns of the loop to get here.
                seen = len(waiting)
                await asyncio.sleep(0)
                await asyncio.sleep(0)
            jobs, waiting[:] = waiting[:MAX_BATCH], waiting[MAX_BATCH:]
            self._is_crowded = len(jobs) > 1
            if len(jobs) >= _BUSY_BATCH:
                self._crowded_at = time.monotonic()
            for job, result in zip(jobs, await self._results(jobs), strict=True):
                if job.answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    job.answer.set_exception(result)
                else:
                    job.answer.set_result(result)
            if waiting:
                await asyncio.sleep(0)  # So that the answers go out before the next batch.
        del self._queues[turn]

    async def _results(self, jobs: Sequence[_Job]) -> Sequence[object]:
        """Each job's result, or its exception."""
        if self._runs_on_loop:
            with suppress(Exception):  # Nothing was committed, and the thread deals with whatever it was.
                return self._commit(jobs, waits=False)
        return await asyncio.wrap_future(self._threads.submit(self._commit_or_fail, jobs))

    def _commit(self, jobs: Sequence[_Job], *, waits: bool) -> Sequence[object]:
        gates = {caller: self._agents.gate(caller.id, caller) for caller in {job.caller for job in jobs}}
        with self._store.together(jobs[0].caller.id, waits=waits):
            return [_result_of(job, gates[job.caller]) for job in jobs]

    def _commit_or_fail(self, jobs: Sequence[_Job]) -> Sequence[object]:
        try:
            return self._commit(jobs, waits=True)
        except Exception as error:
            if len(jobs) > 1 and not isinstance(error, StoreError):  # A fault in one job must not fail the others.
                return [result for job in jobs for result in self._commit_or_fail([job])]
            for job in jobs:
                self._agents.gate(job.caller.id, job.caller).note_failure(job.event, error)
            return [error] * len(jobs)


def _result_of(job: _Job, gate: AgentGate) -> object:
    try:
        return job.work(gate)
    except GateError as refusal:
        return refusal
