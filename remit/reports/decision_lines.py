"""A decision as a line of `remit run --format jsonl`."""

from remit.logs import Entry
from remit.replay import is_malformed
from remit.reports.markup import json_text
from remit_engine import Decision


def decision_line(entry: Entry, decision: Decision) -> str:
    fields = decision.to_dict()
    if is_malformed(decision):
        fields["findings"][0]["message"] = f"{entry.place}: {decision.findings[0].message}"
    return json_text(fields) + "\n"
