"""What each clause did with one event. Coverage, `explain` and the proofs read it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple, assert_never

from remit_engine.decision import Decision, Finding
from remit_engine.eval.clauses.findings import Fired
from remit_engine.eval.evaluator import Mode
from remit_engine.eval.program import CheckedEvent, SelectedClause
from remit_engine.numbers import Exact
from remit_engine.plan.model import Clause, Limit, Mark, Objection, Redact, Remember, Waiver
from remit_engine.plan.selection import is_waivable
from remit_engine.state.cells import Changes
from remit_engine.unknown import Unknown


class Effect(Enum):
    FIRED = auto()  # It made a finding, wrote to memory, found a place to mask, or lifted an `ask`.
    QUIET = auto()
    WAIVED = auto()  # It would have asked, but for a waiver.
    NOT_REACHED = auto()  # One of the engine's own checks denied the event first.
    NOT_APPLIED = auto()  # It would have written, but the call did not go ahead, or the report was applied before.
    # Also a waiver that holds, but had nothing to lift.


class ClauseTrace(NamedTuple):
    rule: str
    clause: Clause
    applies: Any  # Its condition: true, false or an `Unknown`.
    effect: Effect
    finding: Finding | None


class Trace(NamedTuple):
    """One judged event. It reads the state as it was judged in, so use it before that changes."""

    event: CheckedEvent
    mode: Mode
    decision: Decision
    changes: Changes

    def clauses(self) -> Iterator[ClauseTrace]:
        """Each clause that selects the event. Conditions are evaluated again, so deciding pays nothing for this."""
        findings = {finding.at: finding for finding in self.decision.findings}
        for selected in self.event.program.clauses:
            applies, finding = selected.when(self.event), findings.get(selected.clause.at)
            yield ClauseTrace(
                selected.rule, selected.clause, applies, self._effect(selected, applies, finding), finding
            )

    def spent(self) -> dict[str, Exact]:
        """What the counter of each limit held before the event, by the limit's `at`."""
        return {
            check.clause.at: counter.spent(self.event, place)
            for counter in self.event.program.counters
            if not isinstance(place := counter.place(self.event), Unknown)
            for check, _ in counter.limits
        }

    def _was_waived(self, selected: SelectedClause, applies: Any) -> bool:
        if applies is False or not is_waivable(selected.clause) or selected.rule not in self.event.program.waivers:
            return False
        if isinstance(selected.clause, Objection):  # A denial does not name its waivers, but the `ask` did fire.
            return True
        fired: list[Fired] = []
        for counter in self.event.program.counters:
            counter.check(self.event, fired, self.mode.held, False)
        return any(each.finding.at == selected.clause.at for each in fired)

    def _effect(self, selected: SelectedClause, applies: Any, finding: Finding | None) -> Effect:
        match selected.clause:
            case Objection() | Limit():
                if self.event.fault is not None:
                    return Effect.NOT_REACHED
                if finding is None:
                    return Effect.WAIVED if self._was_waived(selected, applies) else Effect.QUIET
                return Effect.FIRED
            case Mark() | Remember():
                if applies is False:
                    return Effect.QUIET
                is_applied = self.mode.applies(self.event.program.is_call, self.decision.verdict)
                return Effect.FIRED if is_applied else Effect.NOT_APPLIED
            case Redact(what=what):
                finds = applies is not False and any(self.event.program.redactor_of[what](self.event))
                return Effect.FIRED if finds else Effect.QUIET
            case Waiver(at=at):
                if self.event.fault is not None:
                    return Effect.NOT_REACHED
                if any(waived.at == at for waived in self.decision.waived):
                    return Effect.FIRED
                return Effect.NOT_APPLIED if applies is True else Effect.QUIET
            case _:
                assert_never(selected.clause)
