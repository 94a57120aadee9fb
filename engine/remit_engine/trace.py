"""What each clause did with one event. Coverage, `explain` and the proofs read it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple, assert_never

from remit_engine.decision import Decision, Finding
from remit_engine.eval.evaluator import Mode
from remit_engine.eval.program import CheckedEvent, SelectedClause
from remit_engine.plan.model import Clause, Limit, Mark, Objection, Redact, Remember
from remit_engine.state.cells import Changes


class Effect(Enum):
    FIRED = auto()  # It made a finding, wrote to memory, or found a place to mask.
    QUIET = auto()
    NOT_REACHED = auto()  # One of the engine's own checks denied the event first.
    NOT_APPLIED = auto()  # It would have written, but the call did not go ahead, or the report was applied before.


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

    def _effect(self, selected: SelectedClause, applies: Any, finding: Finding | None) -> Effect:
        match selected.clause:
            case Objection() | Limit():
                if self.event.fault is not None:
                    return Effect.NOT_REACHED
                return Effect.QUIET if finding is None else Effect.FIRED
            case Mark() | Remember():
                if applies is False:
                    return Effect.QUIET
                is_applied = self.mode.applies(self.event.program.is_call, self.decision.verdict)
                return Effect.FIRED if is_applied else Effect.NOT_APPLIED
            case Redact(what=what):
                finds = applies is not False and any(self.event.program.redactor_of[what](self.event))
                return Effect.FIRED if finds else Effect.QUIET
            case _:
                assert_never(selected.clause)
