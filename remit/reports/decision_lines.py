"""A decision as a line of `remit run --format jsonl`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from remit.authoring.replay import is_malformed
from remit.logs import Entry
from remit.reports.markup import json_text
from remit_engine import Decision, Finding, Verdict

_ID = '{"event_id":'


def decision_line(entry: Entry, decision: Decision) -> str:
    if decision.findings and is_malformed(decision):
        fields = decision.to_dict()
        fields["findings"][0]["message"] = f"{entry.place}: {decision.findings[0].message}"
        return json_text(fields) + "\n"
    if decision.redactions:
        return json_text(decision.to_dict()) + "\n"
    event_id = "null" if decision.event_id is None else json_text(decision.event_id)
    return _ID + event_id + _after_id(decision.verdict, tuple(decision.findings), tuple(decision.needs))


@lru_cache(maxsize=1_024)
def _after_id(verdict: Verdict, findings: Sequence[Finding], needs: Sequence[str]) -> str:
    """Most of a line depends on the ruleset alone, and writing it anew would cost more than deciding."""
    decision = Decision(verdict, None, findings, needs)
    return json_text(decision.to_dict()).removeprefix(_ID + "null") + "\n"
