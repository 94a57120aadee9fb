"""Recorded events through a policy."""

from __future__ import annotations

from collections.abc import Callable

from remit.logs import Entry
from remit.replay.spilling import SpillingState
from remit_engine import (
    FIRST_TIME,
    Decision,
    Engine,
    EngineRule,
    Evaluator,
    Mode,
    Trace,
    Verdict,
    refusal,
)

MALFORMED = EngineRule.EVENT
REMEDIES = {"time": "--interval 1s", "actor": "--actor JSON", "facts": "--facts JSON"}


class Replay:
    """With `approve`, each `ask` goes ahead as if the right people had approved, and is still reported as one."""

    def __init__(
        self, evaluator: Evaluator, *, approve: bool = False, tracer: Callable[[Trace], None] | None = None
    ) -> None:
        self._approve = approve
        self.state = SpillingState()
        self.engine = Engine(evaluator, self.state, tracer=tracer)

    def decide(self, entry: Entry, mode: Mode = FIRST_TIME) -> Decision:
        if entry.event is None:
            if entry.lost_runs:
                self.engine.lose_report(entry.lost_runs)
            return refusal(MALFORMED, entry.problem or "it is not an event")
        decision = self.engine.decide(entry.event, mode)
        if self._approve and decision.verdict is Verdict.ASK:
            self.engine.decide(entry.event, Mode(approves=decision.ticket, named=True))
        if entry.problem:
            return refusal(MALFORMED, entry.problem, decision.event_id)
        return decision


def is_malformed(decision: Decision) -> bool:
    return decision.verdict is Verdict.DENY and decision.findings[0].rule == MALFORMED


def missing_key(decision: Decision) -> str | None:
    """`time`, `actor` or `facts`, if the event was denied for want of it. The command line can fill these in."""
    return decision.missing_key if decision.missing_key in REMEDIES else None


def remedy(key: str) -> tuple[str, str]:
    """A sentence, and the option that ends it."""
    return f"Some events have no {key}, which the ruleset needs. To fill it in, add", REMEDIES[key]
