"""`Guard`: Remit inside a Python program, for its own functions or for a framework's tools."""

from __future__ import annotations

import math
import os
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from remit.gate import Gate
from remit.gate.stores import DEFAULT_STORE
from remit.gate.stores.memory import MemoryStore
from remit.hosts.conversation import Conversation
from remit.hosts.python.decorator import guarded
from remit.hosts.python.guard_base import GuardBase, new_run_id, passed
from remit.policy import Policy, add_baseline, load

if TYPE_CHECKING:
    from remit.gate.stores.base import Store

P = ParamSpec("P")
T = TypeVar("T")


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


class Guard(GuardBase):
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
        self.ask, self.wait, self.price = ask, wait, price
        if (ruleset is None) == (server is None):
            raise TypeError("give a guard either a ruleset or `server=`")
        if ruleset is not None:
            policy = load(ruleset) if isinstance(ruleset, str | os.PathLike) else ruleset
            gate = Gate(add_baseline(policy, baseline), store, **options)
            may_block = not isinstance(gate.store, MemoryStore) or options.get("scorer") is not None
            super().__init__(gate, may_block=may_block, hold_streams=hold_streams)
        else:
            from remit.hosts.gates.remote import RemoteGate

            local = {"store": store is not DEFAULT_STORE, "ask": ask is not None, "baseline": baseline is not None}
            local |= {name: name not in ("actor", "facts") for name in options}
            if given := [name for name, is_given in local.items() if is_given]:
                raise TypeError(f"`{given[0]}` cannot go with `server=`: the server's settings and approvers decide")
            super().__init__(RemoteGate(str(server), **options), may_block=True, hold_streams=hold_streams)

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
