"""An evaluator with a state of its own, in memory."""

from __future__ import annotations

from _thread import allocate_lock
from datetime import datetime
from typing import Any

from remit_engine.decision import Decision, Verdict, refusal
from remit_engine.eval.context import NO_CELLS, EvalContext
from remit_engine.eval.evaluator import FIRST_TIME, Evaluator, Mode
from remit_engine.eval.outcomes import Decider
from remit_engine.functions.time import read_instant
from remit_engine.plan.model import Plan
from remit_engine.state import cells as cells

STATE_FORMAT = 1

_RAN = Mode(ran=True)


class StateError(ValueError):
    """A saved state that cannot be restored."""


class Engine(Decider):
    """Decides events, and remembers what its rules count, mark and remember. Safe to share between threads.

    `state` is what `save` gave, under this plan or an earlier one.
    """

    def __init__(self, plan: Plan | Evaluator, state: str | bytes | None = None) -> None:
        if not isinstance(plan, Plan | Evaluator):
            raise TypeError("`Engine` takes a `Plan`; from a policy, use `policy.engine()`")
        evaluator = plan if isinstance(plan, Evaluator) else Evaluator(plan)
        self.plan = evaluator.plan
        self._read, self._judge = evaluator.read, evaluator.judge
        self._outcomes, self._unlisted = evaluator.outcomes, evaluator.unlisted_outcomes
        self._state: dict[str, dict[str, Any]] = {} if state is None else _restore(state)
        self._lock = allocate_lock()

    def _decide_in_full(self, event: object) -> Decision:
        ctx = self._read(event)
        if ctx.program.uses_state:
            return self._commit(ctx, FIRST_TIME)
        return self._judge(ctx, NO_CELLS)[0]

    def preview(self, event: object) -> Decision:
        """The answer that `decide` would give, with the state left alone."""
        ctx = self._read(event)
        with self._lock:
            return self._judge(ctx, self._state)[0]

    def approve(self, event: object, decision: Decision) -> Decision:
        """Decide an asked event again, waiving the questions that the decision showed."""
        ctx = self._read(event)
        if not isinstance(decision, Decision) or decision.verdict is not Verdict.ASK or decision.ticket is None:
            return refusal("remit.approval", "only an `ask` can be approved", ctx.event_id)
        return self._commit(ctx, Mode(approves=decision.ticket))

    def record(self, event: object) -> Decision:
        """The event happened: make its changes, whatever the verdict. Use it after `preview`, in place of `decide`."""
        return self._commit(self._read(event), _RAN)

    def end_run(self, run_id: str) -> None:
        """Free the run's marks, remembered values and counters. Its id then names a fresh run."""
        with self._lock:
            self._state.pop(cells.run_scope(run_id), None)

    def expire(self, now: str | float | datetime) -> None:
        """Free the timed counters that hold nothing as of `now`. No later event may have an earlier time."""
        instant = read_instant(now.isoformat() if isinstance(now, datetime) else now)
        if instant is None:
            raise ValueError("`now` must be Unix seconds, RFC 3339 with an offset, or a datetime with a time zone")
        with self._lock:
            self._state = {
                scope: held
                for scope, held in self._state.items()
                if scope.startswith(cells.RUN) or held[cells.TALLY][0] > instant
            }

    def save(self) -> str:
        """The state, as JSON."""
        with self._lock:
            scopes = cells.to_json(self._state)
        return f'{{"remit_state":{STATE_FORMAT},"checksum":"{cells.digest(scopes)}","scopes":{scopes}}}'

    def _commit(self, ctx: EvalContext, mode: Mode) -> Decision:
        with self._lock:
            decision, changes = self._judge(ctx, self._state, mode)
            if changes:
                cells.apply(self._state, changes)
        return decision


def _restore(text: str | bytes) -> dict[str, dict[str, Any]]:
    try:
        saved = cells.from_json(text.decode("utf-8-sig") if isinstance(text, bytes) else text.removeprefix("\ufeff"))
        version, scopes = saved["remit_state"], saved["scopes"]
        intact = saved["checksum"] == cells.digest(cells.to_json(scopes))
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise StateError("this is not a state that `Engine.save` gave, or it is damaged") from None
    if version != STATE_FORMAT:
        raise StateError(f"the state's format is not {STATE_FORMAT}, the one that this release reads; upgrade Remit")
    if not intact:
        raise StateError("the state is damaged or was edited, since it does not match its checksum")
    return dict(scopes)
