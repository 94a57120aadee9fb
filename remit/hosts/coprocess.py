"""`remit run --control`: a co-process that gives exactly one line out for each line in, in order.

Control lines are obeyed only here. Anywhere else they are malformed events, so a log cannot approve its own calls.
A ticket is spent by its first use, so that one approval lets one call through.
"""

from __future__ import annotations

import os
from typing import Any

from remit.logs import Entry
from remit.replay import MALFORMED, Replay, is_malformed
from remit.replay.spilling import SpillingState
from remit.reports.decision_lines import decision_line
from remit.reports.markup import json_text
from remit_engine import Decision, Mode, Ticket, mask, read_instant, refusal, run_scope

_UNAPPROVED = "remit.approval"
_FORMS = {
    "approve": '{"approve": EVENT, "ticket": TICKET}, with the ticket of the event\'s `ask`',
    "end_run": '{"end_run": RUN_ID}',
    "expire": '{"expire": TIME}',
}


class Coprocess:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._tickets = SpillingState()  # By run, those that are not yet spent.

    def answer(self, entry: Entry) -> tuple[Decision | None, str]:
        """The decision, if the line called for one, and the line to print."""
        line = entry.event or {}
        if "kind" in line or line.keys().isdisjoint(_FORMS):
            return self._with_line(entry, self._replay.decide(entry))
        match line:
            case {"approve": {"run_id": str(run_id)} as event, "ticket": str(name)} if len(line) == 2:
                entry = entry._replace(event=dict(event))
                if (ticket := self._spend(run_scope(run_id), name)) is None:
                    why, event_id = "the ticket is spent, or is not one of this run's", event.get("event_id")
                    return self._with_line(
                        entry, refusal(_UNAPPROVED, why, event_id if type(event_id) is str else None)
                    )
                return self._with_line(entry, self._replay.decide(entry, Mode(approves=ticket)))
            case {"end_run": str(run_id)} if len(line) == 1:
                for state in (self._replay.state, self._tickets):
                    state.drop(run_scope(run_id))
                return None, json_text({"ended": run_id}) + "\n"
            case {"expire": time} if len(line) == 1 and (now_ns := read_instant(time)) is not None:
                self._replay.state.expire(now_ns)
                return None, json_text({"expired": time}) + "\n"
        form = next(form for key, form in _FORMS.items() if key in line)
        return self._with_line(entry, refusal(_UNAPPROVED if "approve" in line else MALFORMED, f"write {form}"))

    def _spend(self, scope: str, name: str) -> Ticket | None:
        ticket: Ticket | None = (self._tickets.get(scope) or {}).get(name)
        if ticket is not None:
            self._tickets.apply({scope: {name: None}})
        return ticket

    def _with_line(self, entry: Entry, decision: Decision) -> tuple[Decision, str]:
        more: dict[str, Any] = {}
        if decision.ticket is not None and entry.event is not None:
            more["ticket"] = name = os.urandom(12).hex()
            self._tickets.apply({run_scope(entry.event["run_id"]): {name: decision.ticket}})
        if decision.redactions and not is_malformed(decision):
            # Places count code points, where JavaScript and Java count UTF-16 units, so the host is spared the masking.
            more["masked"] = mask(entry.event, decision.redactions)
        return decision, json_text(decision.to_dict() | more) + "\n" if more else decision_line(entry, decision)
