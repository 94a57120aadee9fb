"""`Guard`: Remit inside a Python program, for its own functions or for a framework's tools."""

from __future__ import annotations

import asyncio
import logging
import math
import os
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast, overload

from remit.answers import as_text
from remit.errors import InputError
from remit.gate import Gate
from remit.gate.stores import DEFAULT_STORE
from remit.gate.stores.memory import MemoryStore
from remit.hosts import wording
from remit.hosts.conversation import HOST, Conversation, DecidedCall, poll_intervals
from remit.hosts.errors import blocked
from remit.hosts.python.decorator import guarded
from remit.hosts.python.json_values import answer_json
from remit.hosts.python.transcript import IN_TOOL, SeenTexts, Transcript, may_change
from remit.hosts.screening import Screened
from remit.policy import Policy, add_baseline, load

if TYPE_CHECKING:
    from remit.gate.stores.base import Store

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("remit")


class RunReporter:
    """What `guard.run` gives. Each method raises `Blocked` if the rules do not allow what it reports."""

    def __init__(self, run: Conversation) -> None:
        self.id, self._run = run.id, run
        self.notes = run.notes  # What a server's approvers wrote as they approved calls, for the model.

    def input(self, text: str) -> str:
        """Report the user's message. Give the model what this returns, which is masked."""
        return str(passed(self._run.text("input", text)))

    def context(self, text: str, source: str) -> str:
        """Report text that the agent reads and that no guarded function returned."""
        return str(passed(self._run.text("context", text, source)))

    def output(self, text: str) -> str:
        """Report the agent's answer. Show the user what this returns."""
        return str(passed(self._run.text("output", text)))

    def usage(self, cost_usd: float) -> None:
        passed(self._run.usage(cost_usd))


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


class Guard:
    """Decides by a ruleset, or asks the `remit serve` at the URL `server`. Safe to share between threads and tasks.

    `baseline` is an organisation's ruleset, to put under this one.
    `ask` puts a guarded function's question to a person, and returns `True` to approve. With a server, a call waits in
    its queue instead, for up to `wait` seconds. `price` gives the dollars for a model's name, input tokens and output
    tokens. Without `hold_streams`, a streamed answer is passed on before rules have seen it. Other options, such as
    `mode`, `actor` and `facts`, are the gate's.
    """

    def __init__(
        self,
        ruleset: Policy | str | os.PathLike[str] | None = None,
        store: Store | str | os.PathLike[str] = DEFAULT_STORE,
        *,
        server: str | None = None,
        baseline: str | os.PathLike[str] | None = None,
        ask: Callable[[str], bool | Awaitable[bool]] | None = None,
        wait: float = math.inf,
        price: Callable[[str, int, int], float] | None = None,
        hold_streams: bool = True,
        **options: Any,
    ) -> None:
        self._hold_streams, self._seen = hold_streams, SeenTexts()
        self.ask, self.wait, self.price = ask, wait, price
        self.gate: Any  # A `Gate`, or with `server` a `RemoteGate`.
        if (ruleset is None) == (server is None):
            raise TypeError("give a guard either a ruleset or `server=`")
        if ruleset is not None:
            policy = load(ruleset) if isinstance(ruleset, str | os.PathLike) else ruleset
            self.gate = Gate(add_baseline(policy, baseline), store, **options)
            self._may_block = not isinstance(self.gate.store, MemoryStore) or options.get("scorer") is not None
        else:
            from remit.hosts.gates.remote import RemoteGate

            local = {"store": store is not DEFAULT_STORE, "ask": ask is not None, "baseline": baseline is not None}
            local |= {name: name not in ("actor", "facts") for name in options}
            if given := [name for name, is_given in local.items() if is_given]:
                raise TypeError(f"`{given[0]}` cannot go with `server=`: the server's settings and approvers decide")
            self.gate, self._may_block = RemoteGate(str(server), **options), True
        self._current: ContextVar[Conversation | None] = ContextVar("remit_run", default=None)
        self._default = Conversation(self.gate, new_run_id())
        self._open: set[Conversation] = set()
        self._in_hand: dict[tuple[str, str], object] = {}
        self._announced: set[str] = set()

    @overload
    def tool(self, function: Callable[P, T], /) -> Callable[P, T]: ...
    @overload
    def tool(
        self, name: str | None = None, /, *, ignore: Collection[str] = ()
    ) -> Callable[[Callable[P, T]], Callable[P, T]]: ...
    def tool(self, given: Any = None, /, *, ignore: Collection[str] = ()) -> Any:
        """Guard a function, under its own name or another. Rules do not see the parameters in `ignore`."""
        return guarded(self, None, ignore, given) if callable(given) else partial(guarded, self, given, ignore)

    @contextmanager
    def run(
        self, id: str | None = None, *, actor: Mapping[str, Any] | None = None, facts: Mapping[str, Any] | None = None
    ) -> Iterator[RunReporter]:
        """What happens in the block belongs to one run. The same id goes on with that run, with its marks."""
        vouched = {key: dict(value) for key, value in (("actor", actor), ("facts", facts)) if value is not None}
        run = Conversation(self.gate, new_run_id() if id is None else str(id), vouched)
        token = self._current.set(run)
        self._open.add(run)
        try:
            yield RunReporter(run)
        finally:
            self._open.discard(run)
            self._current.reset(token)

    # The rest is for adapters.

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
        try:
            yield key[1]
        finally:
            IN_TOOL.reset(outer_tool)
            self._current.reset(outer_run)
            del self._in_hand[key]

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
                call = await asyncio.shield(self.off_loop(run.reject, call, HOST))
        return call

    async def off_loop(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Use the gate without holding up the event loop for a disk, a database or a model."""
        return await asyncio.to_thread(job, *args, **kwargs) if self._may_block else job(*args, **kwargs)


def new_run_id() -> str:
    return f"run-{os.urandom(8).hex()}"
