"""Which clauses of a ruleset the tests have seen fire, and which they have seen stay quiet.

A clause is seen only on an event that it selects and that gets as far as the rules.
"""

from __future__ import annotations

from typing import NamedTuple

from remit_compiler.baseline.merging import PREFIX
from remit_engine import (
    TOOL_KEY,
    Clause,
    Effect,
    Evaluator,
    Limit,
    Mark,
    Plan,
    Redact,
    Remember,
    Rule,
    Trace,
    position_of,
    selects,
)


class Gap(NamedTuple):
    at: str
    rule: str
    text: str
    lack: str  # "never ran", "never fired" or "never stayed quiet".


def _counts(rule: Rule, plan: Plan) -> bool:
    """A baseline's rule may select none of this team's tools, and then no test of theirs could cover it."""
    if not rule.name.startswith(PREFIX) or any(target.by == "kind" for target in rule.targets):
        return True
    return any(selects(rule, kind, name, tool.effects) for kind in TOOL_KEY for name, tool in plan.tools.items())


class Coverage:
    def __init__(self, evaluator: Evaluator) -> None:
        self._clauses = [
            (rule.name, clause)
            for rule in evaluator.plan.rules
            if _counts(rule, evaluator.plan)
            for clause in rule.clauses
        ]
        self._traits = evaluator.expressions.traits
        self._seen: set[tuple[str, Effect]] = set()

    def note(self, trace: Trace) -> None:
        """An approval only adds the writes that it lets through: an `ask` that it waives has not stayed quiet."""
        if trace.event.fault is None:
            for each in trace.clauses():
                if trace.mode.approves is None or isinstance(each.clause, Mark | Remember):
                    self._seen.add((each.clause.at, Effect.FIRED if each.effect is Effect.WAIVED else each.effect))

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
        fired, quiet = (clause.at, Effect.FIRED) in self._seen, (clause.at, Effect.QUIET) in self._seen
        if not fired:
            return "never fired" if quiet else "never ran"
        return "never stayed quiet" if not quiet and self._can_stay_quiet(clause) else None

    def _can_stay_quiet(self, clause: Clause) -> bool:
        seeks_pattern = isinstance(clause, Redact) and self._traits[clause.what].constant
        return clause.when is not None or isinstance(clause, Limit) or seeks_pattern
