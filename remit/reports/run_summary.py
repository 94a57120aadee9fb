"""What `remit run` tells a person: counts by verdict and rule, and the first event that each clause objected to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from remit.replay import missing_key, remedy
from remit.reports import colours as paint
from remit.reports.excerpts import heading_of
from remit.reports.terminal import count, safe
from remit_engine import STRICTNESS, Decision, Finding, Verdict, shorten

if TYPE_CHECKING:
    from remit.logs import Entry
    from remit.policy import Policy

SHOWN_FINDINGS = 6
_SOURCE_WIDTH = 160


class Summary:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._by_rule: Counter[tuple[str, str]] = Counter()
        self._first: dict[str, dict[object, tuple[Finding, Entry]]] = {"deny": {}, "ask": {}, "warn": {}}
        self._missing: set[str | None] = set()

    def add(self, entry: Entry, decision: Decision) -> None:
        """Only a decision with findings need be added."""
        for key in {finding[:2] for finding in decision.findings}:
            self._by_rule[key] += 1
        for finding in decision.findings:
            first = self._first[finding.action]
            if len(first) < SHOWN_FINDINGS:
                first.setdefault(finding.at or finding.message, (finding, entry))
        self._missing.add(missing_key(decision))

    def lines(self, verdicts: dict[Verdict, int]) -> Iterator[str]:
        first = [each for by_clause in self._first.values() for each in by_clause.values()]
        for finding, entry in first[:SHOWN_FINDINGS]:
            yield from finding_lines(self._policy, finding)
            yield f"  first on {safe(heading_of(entry))}"
            yield ""
        if self._by_rule:
            rows = sorted(self._by_rule.items(), key=lambda row: (-STRICTNESS[row[0][1]], row[0][1], -row[1], row[0]))
            cells = [(paint.verdict(action), safe(rule), events) for (rule, action), events in rows]
            yield from paint.table(("Finding", "Rule", "Events"), cells)
            yield ""
        totals = ", ".join(f"{events:,} {paint.verdict(verdict)}" for verdict, events in verdicts.items())
        yield f"{paint.bold(count(sum(verdicts.values()), 'event'))}: {totals}"
        yield from (" ".join(remedy(key)) for key in sorted(filter(None, self._missing)))


def finding_lines(policy: Policy, finding: Finding) -> Iterator[str]:
    yield f"{paint.verdict(finding.action)} by {paint.bold(finding.rule)}: {safe(finding.message)}"
    if finding.at is not None:
        source = shorten((policy.source_line(finding.at) or "").strip(), _SOURCE_WIDTH)
        yield f"  {paint.dim(finding.at)}  {safe(source)}".rstrip()
    if finding.unknown is not None:
        yield f"  unknown: {safe(finding.unknown)}"
