"""Recorded events through a policy."""

from __future__ import annotations

from remit.authoring.spilling import SpillingState
from remit.logs import Entry
from remit_engine import FIRST_TIME, LOST, Changes, Decision, EvalContext, Evaluator, Mode, Verdict, refusal, run_scope

MALFORMED = "remit.event"
REMEDIES = {"time": "--interval 1s", "actor": "--actor JSON", "facts": "--facts JSON"}


class Replay:
    """With `approve`, each `ask` goes ahead as if a person had approved it, and is still reported as an `ask`."""

    def __init__(self, evaluator: Evaluator, *, approve: bool = False) -> None:
        self._read, self._judge = evaluator.read, evaluator.judge
        self._approve = approve
        self.state = SpillingState()

    def decide(self, entry: Entry, mode: Mode = FIRST_TIME) -> Decision:
        if entry.event is None:
            self.state.apply({run_scope(run_id): {LOST: True} for run_id in entry.lost_runs})
            return refusal(MALFORMED, entry.problem or "it is not an event")
        ctx = self._read(entry.event)
        decision, changes = self._judge(ctx, self.state, mode)
        if changes:
            self.commit(ctx, changes)
        if self._approve and decision.verdict is Verdict.ASK and ctx.program.is_call and ctx.program.uses_state:
            self.commit(ctx, self._judge(ctx, self.state, Mode(approves=decision.ticket))[1])
        if entry.problem:
            return refusal(MALFORMED, entry.problem, decision.event_id)
        return decision

    def commit(self, ctx: EvalContext, changes: Changes) -> None:
        self.state.apply(changes)


def is_malformed(decision: Decision) -> bool:
    return decision.verdict is Verdict.DENY and decision.findings[0].rule == MALFORMED


def missing_key(entry: Entry, decision: Decision) -> str | None:
    """`time`, `actor` or `facts`, if the event was denied for want of it. The command line can fill these in."""
    if entry.event is None or not is_malformed(decision):
        return None
    message = decision.findings[0].message
    return next((key for key in REMEDIES if f"`{key}`" in message and entry.event.get(key) is None), None)


def remedy(key: str) -> tuple[str, str]:
    """A sentence, and the option that ends it."""
    return f"Some events have no {key}, which the ruleset needs. To fill it in, add", REMEDIES[key]
