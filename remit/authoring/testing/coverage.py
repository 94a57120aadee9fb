"""Which clauses of a ruleset the tests have seen fire, and which they have seen stay quiet.

A clause is seen only on an event that it selects and that gets as far as the rules.
"""

from __future__ import annotations

from typing import NamedTuple

from remit_engine import (
    Clause,
    Decision,
    EvalContext,
    Expressions,
    Limit,
    Objection,
    Plan,
    Redact,
    Redactor,
    Verdict,
    position_of,
    redactor,
)


class Gap(NamedTuple):
    at: str
    rule: str
    text: str
    lack: str  # "never ran", "never fired" or "never stayed quiet".


class Coverage:
    def __init__(self, plan: Plan) -> None:
        self._clauses = [(rule.name, clause) for rule in plan.rules for clause in rule.clauses]
        self._expressions = Expressions(plan.nodes, plan.scores)
        self._redactors: dict[int, Redactor] = {}
        self._seen: set[tuple[str, bool]] = set()

    def note(self, ctx: EvalContext, decision: Decision) -> None:
        """Call it after the event is judged, and before its changes are made."""
        if ctx.fault is not None:
            return
        objected = {finding.at for finding in decision.findings}
        is_call = ctx.program.is_call
        for rule in ctx.program.rules:
            for clause in rule.clauses:
                if isinstance(clause, Objection | Limit):
                    if is_call or isinstance(clause, Objection) or clause.measure != "calls":
                        self._seen.add((clause.at, clause.at in objected))
                elif clause.when is not None and self._expressions.whole(clause.when)(ctx) is False:
                    self._seen.add((clause.at, False))
                elif isinstance(clause, Redact):
                    self._seen.add((clause.at, self._finds(clause, ctx)))
                elif not (is_call and decision.verdict is Verdict.DENY):  # A denied call marks nothing.
                    self._seen.add((clause.at, True))

    def _finds(self, clause: Redact, ctx: EvalContext) -> bool:
        if clause.what not in self._redactors:
            self._redactors[clause.what] = redactor(self._expressions, clause.what)
        return any(self._redactors[clause.what](ctx))

    @property
    def clauses(self) -> int:
        return len(self._clauses)

    @property
    def percent(self) -> float:
        return 100 * (self.clauses - len(self.gaps())) / self.clauses if self.clauses else 100

    def gaps(self) -> list[Gap]:
        """The clauses that are not covered, in the order of the sources."""
        gaps = [
            Gap(clause.at, rule, clause.text, lack) for rule, clause in self._clauses if (lack := self._lack(clause))
        ]
        return sorted(gaps, key=lambda gap: position_of(gap.at))

    def _lack(self, clause: Clause) -> str | None:
        fired, quiet = (clause.at, True) in self._seen, (clause.at, False) in self._seen
        if not fired:
            return "never fired" if quiet else "never ran"
        return "never stayed quiet" if not quiet and self._can_stay_quiet(clause) else None

    def _can_stay_quiet(self, clause: Clause) -> bool:
        seeks_pattern = isinstance(clause, Redact) and self._expressions.traits[clause.what].constant
        return clause.when is not None or isinstance(clause, Limit) or seeks_pattern
