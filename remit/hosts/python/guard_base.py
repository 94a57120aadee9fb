"""The part of a `Guard` that the decorator and the frameworks' adapters use."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from remit.answers import as_text
from remit.errors import InputError
from remit.gate import Gate
from remit.hosts import wording
from remit.hosts.conversation import HOST, Conversation, DecidedCall, poll_intervals
from remit.hosts.errors import blocked
from remit.hosts.python.json_values import answer_json
from remit.hosts.python.transcript import IN_TOOL, SeenTexts, Transcript, may_change
from remit.hosts.screening import Screened

if TYPE_CHECKING:
    from remit.hosts.gates import HostGate

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("remit")


class GuardBase:
    ask: Callable[[str], bool | Awaitable[bool]] | None
    wait: float
    price: Callable[[str, int, int], float] | None

    def __init__(self, gate: HostGate, *, may_block: bool, hold_streams: bool) -> None:
        """A gate that `may_block` waits for a disk, a database, a server or a model."""
        self.gate: Any = gate  # A `Gate`, or a server's `RemoteGate`.
        self._may_block, self._hold_streams, self._seen = may_block, hold_streams, SeenTexts()
        self._current: ContextVar[Conversation | None] = ContextVar("remit_run", default=None)
        self._running: ContextVar[list[DecidedCall] | None] = ContextVar("remit_running", default=None)
        self._default = Conversation(self.gate, new_run_id())
        self._open: set[Conversation] = set()
        self._in_hand: dict[tuple[str, str], object] = {}
        self._announced: set[str] = set()

    def enclosing(self) -> Conversation | None:
        return self._current.get()

    def current(self, host_id: str | None = None, *, reports: bool = True) -> Conversation:
        """The run of the enclosing `guard.run`; else the host's conversation; else the guard's own."""
        run = self._current.get()
        if run is not None:
            return run
        if host_id is not None:
            return Conversation(self.gate, host_id)
        if self._open:
            # A new thread starts with no run, and in any other the call would escape that run's marks.
            raise blocked(
                "Remit cannot tell which run this belongs to. Enter `guard.run(id)` in this thread too, "
                "or start the thread with `asyncio.to_thread` or `contextvars.copy_context().run`."
            )
        if not reports:
            self.announce(("tool_call", "context"), "outside `guard.run`")
        return self._default

    def announce(self, kinds: Collection[str], host: str) -> None:
        """Name, once, the rules that can never fire in a host."""
        if host not in self._announced:
            self._announced.add(host)
            with suppress(InputError):  # A server that cannot be reached is reported with the first call.
                for note in wording.blind_spots(self.gate.policy.plan, kinds, host):
                    log.warning("%s", note)

    def announce_framework(self, name: str) -> None:
        if self.price is None:
            self.announce(("tool_call", "context", "input", "output"), f"in {name} without `price`")

    def spent(self, run: Conversation, model: str, input_tokens: int, output_tokens: int) -> Screened:
        return Screened(None) if self.price is None else run.usage(self.price(model, input_tokens, output_tokens))

    def transcript(self, run: Conversation) -> Transcript:
        return Transcript(run, self._seen)

    def holds_streams(self) -> bool:
        """Whether a streamed answer must be whole, and screened, before any of it is passed on."""
        return self._hold_streams and may_change(self.gate, ("output",))

    @contextmanager
    def handling(self, run: Conversation, call_id: str) -> Iterator[str]:
        """Goes round a framework's tool call, and gives the id to propose it under.

        That is the model's own, unless another call has it right now: sharing it would share one charge.
        """
        claim = object()
        keys = ((run.id, f"{call_id}#{number}" if number else call_id) for number in count())
        key = next(key for key in keys if self._in_hand.setdefault(key, claim) is claim)
        outer_run, outer_tool = self._current.set(run), IN_TOOL.set(True)
        outer_call = self._running.set([])
        try:
            yield key[1]
        finally:
            self._running.reset(outer_call)
            IN_TOOL.reset(outer_tool)
            self._current.reset(outer_run)
            del self._in_hand[key]

    def note_running(self, call: DecidedCall) -> None:
        """Within `handling`: the framework runs this call now."""
        if (running := self._running.get()) is not None:
            running.append(call)

    def take_running(self, tool: str) -> DecidedCall | None:
        """The call of this tool that a framework is running, once. Its function may have the decorator too."""
        running = self._running.get()
        return running.pop() if running and running[-1].tool == tool else None

    async def proposing(self, run: Conversation, job: Callable[[], T], call_of: Callable[[T], DecidedCall]) -> T:
        """`off_loop` for a job that may queue a call on a server. Cancelling it withdraws that call."""
        if isinstance(self.gate, Gate):
            return await self.off_loop(job)
        outcome: Future[T] = Future()

        def propose() -> T:
            try:
                outcome.set_result(job())
            except BaseException as error:
                outcome.set_exception(error)
            return outcome.result()

        def withdraw() -> None:
            if (call := call_of(outcome.result())).queued:
                run.reject(call, HOST)

        try:
            return await _to_the_end(propose)
        except asyncio.CancelledError:
            await _to_the_end(withdraw)
            raise

    async def decided(self, run: Conversation, job: Callable[[], DecidedCall]) -> DecidedCall:
        return await self.proposing(run, job, lambda call: call)

    async def waited(self, run: Conversation, call: DecidedCall) -> DecidedCall:
        """`Conversation.wait` for a task, which holds no thread meanwhile. Cancelling it withdraws the call."""
        deadline = time.monotonic() + self.wait
        try:
            for pause in poll_intervals():
                if not call.queued or time.monotonic() >= deadline:
                    break
                await asyncio.sleep(pause)
                call = await self.off_loop(run.refresh, call)
        finally:
            if call.queued:
                call = await _to_the_end(partial(run.reject, call, HOST))
        return call

    async def off_loop(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Use the gate without holding up the event loop for a disk, a database or a model."""
        return await asyncio.to_thread(job, *args, **kwargs) if self._may_block else job(*args, **kwargs)


def _to_the_end(job: Callable[[], T]) -> Awaitable[T]:
    """Run a job in a thread. It is no task, so it also outlives `asyncio.run`, which cancels every task."""
    return asyncio.shield(asyncio.get_running_loop().run_in_executor(None, copy_context().run, job))


def passed(screened: Screened) -> Any:
    if screened.withheld:
        raise blocked(screened.value, findings=screened.findings)
    return screened.value


def passed_answer(run: Conversation, answer: T) -> T:
    """Report a final answer of any type. Only text has room for a reason, so any other raises `Blocked` instead."""
    screened = run.text("output", as_text(answer_json(answer)))
    if not screened.changed:
        return answer
    if isinstance(answer, str):
        return cast(T, screened.value)
    from pydantic import TypeAdapter  # Every framework depends on it.

    masked = passed(screened)
    try:
        return TypeAdapter(type(answer)).validate_json(masked)
    except Exception:
        raise blocked("Remit withheld this answer, since it no longer fits its type once it is masked.") from None


def new_run_id() -> str:
    return f"run-{os.urandom(8).hex()}"
