"""The driver of a decision: it reads an event, judges it against a state, and applies the changes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from threading import Lock
from typing import Any

from remit_engine.carry_over import layout_for, take_over
from remit_engine.decision import Decision, EngineRule, Verdict, refusal
from remit_engine.eval.context import NO_CELLS
from remit_engine.eval.evaluator import FIRST_TIME, Evaluator, Mode
from remit_engine.eval.program import CheckedEvent
from remit_engine.explain import Explanation, explain
from remit_engine.functions.time import read_instant
from remit_engine.plan.model import Plan
from remit_engine.state.cells import LOST, run_scope
from remit_engine.state.in_memory import MemoryState, MutableState, StateError
from remit_engine.state.lasting.admin import LastingEntry, LastingMemory
from remit_engine.trace import Trace

_RAN = Mode(ran=True)


class Engine:
    """Decides events, and keeps what its rules count, mark and remember. Safe to share between threads.

    `state` is what `save` gave, under this plan or an earlier one, or any `MutableState`. `tracer` is called with each
    event that is decided, approved or recorded, before its changes are made.
    """

    def __init__(
        self,
        plan: Plan | Evaluator,
        state: str | bytes | MutableState | None = None,
        *,
        tracer: Callable[[Trace], None] | None = None,
    ) -> None:
        if not isinstance(plan, Plan | Evaluator):
            raise TypeError("`Engine` takes a `Plan`; from a policy, use `policy.engine()`")
        evaluator = plan if isinstance(plan, Evaluator) else Evaluator(plan)
        if isinstance(state, str | bytes):
            state = MemoryState.restore(state)
            evaluator = evaluator.with_aliases(take_over(state, evaluator.plan).aliases)
        elif state is not None and not hasattr(state, "apply"):
            raise StateError("this is not a state that `Engine.save` gave")
        self._evaluator, self.plan = evaluator, evaluator.plan
        self._validator, self._tracer = evaluator.validator, tracer
        self._state: MutableState = MemoryState() if state is None else state
        self._lock = Lock()

    def decide(self, event: object, mode: Mode = FIRST_TIME) -> Decision:
        """Answer the event, and make the changes that follow. It never raises: a failure is a denial."""
        ctx = self._validator.read(event)
        if ctx.program.uses_state or self._tracer is not None:
            return self._commit(ctx, mode)
        return self._evaluator.judge(ctx, NO_CELLS, mode)[0]

    def preview(self, event: object) -> Decision:
        """The answer that `decide` would give, with the state left alone."""
        return self.trace(event).decision

    def approve(self, event: object, decision: Decision, by: Mapping[str, Collection[str]] | None = None) -> Decision:
        """Decide an asked event again, waiving the questions that the decision showed.

        `by` has the groups of each person who approved, by name. It denies unless they meet `decision.quorums`.
        """
        ctx = self._validator.read(event)
        if not isinstance(decision, Decision) or decision.verdict is not Verdict.ASK or decision.ticket is None:
            return refusal(EngineRule.APPROVAL, "only an `ask` can be approved", ctx.event_id)
        named = not any(quorum.missing(by or {}) for quorum in decision.quorums)
        return self._commit(ctx, Mode(approves=decision.ticket, named=named))

    def record(self, event: object) -> Decision:
        """The event happened: make its changes, whatever the verdict. Use it after `preview`, in place of `decide`."""
        return self.decide(event, _RAN)

    def trace(self, event: object) -> Trace:
        """What `decide` would do with the event, with the state left alone."""
        ctx = self._validator.read(event)
        with self._lock:
            return Trace(ctx, FIRST_TIME, *self._evaluator.judge(ctx, self._state))

    def explain(self, event: object) -> Explanation:
        """The answer that `decide` would give, and the value of each part of each clause that selects the event."""
        trace = self.trace(event)
        with self._lock:
            return explain(self._evaluator.expressions, trace)

    def end_run(self, run_id: str) -> None:
        """Free the run's marks, remembered values and counters. Its id then names a fresh run."""
        with self._lock:
            self._state.drop(run_scope(run_id))

    def expire(self, now: str | float | datetime) -> None:
        """Free the timed counters and lasting entries that have lapsed by `now`. No later event may be earlier."""
        now_ns = _instant(now)
        with self._lock:
            self._state.expire(now_ns)

    def lose_report(self, run_ids: Iterable[str], now: str | float | datetime | None = None) -> None:
        """A report, of one of these runs, could not be read at all. What it might have written becomes unknown."""
        now_ns = None if now is None else _instant(now)
        with self._lock:
            lost = {run_scope(run_id): {LOST: True} for run_id in run_ids}
            self._state.apply(lost | self._evaluator.lose_report(self._state, now_ns))

    def entries(self, now: str | float | datetime, name: str | None = None) -> list[LastingEntry]:
        """The marks and remembered values that outlast a run, and have not lapsed by `now`."""
        with self._lock:
            return list(LastingMemory(self._evaluator.slots, self._in_memory(), _instant(now)).entries(name))

    def forget(self, now: str | float | datetime, name: str | None = None, **which: Any) -> None:
        """Drop such entries. `which` may have `id`, `key` or `only_unknown`, as for `LastingMemory.clear`."""
        with self._lock:
            memory = LastingMemory(self._evaluator.slots, self._in_memory(), _instant(now))
            self._state.apply(memory.clear(name, **which))

    def save(self) -> str:
        """The state, as JSON."""
        with self._lock:
            state = self._in_memory()
            state.layout = state.layout or layout_for(self.plan, None)._asdict()
            return state.save()

    def _in_memory(self) -> MemoryState:
        if not isinstance(self._state, MemoryState):
            raise TypeError("this engine was given a state of another kind, which it cannot list or save")
        return self._state

    def _commit(self, ctx: CheckedEvent, mode: Mode) -> Decision:
        with self._lock:
            decision, changes = self._evaluator.judge(ctx, self._state, mode)
            if self._tracer is not None:
                self._tracer(Trace(ctx, mode, decision, changes))
            if changes:
                self._state.apply(changes)
        return decision


def _instant(now: str | float | datetime) -> int:
    instant = read_instant(now.isoformat() if isinstance(now, datetime) else now)
    if instant is None:
        raise ValueError("`now` must be Unix seconds, RFC 3339 with an offset, or a datetime with a time zone")
    return instant
