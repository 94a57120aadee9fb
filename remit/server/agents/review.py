"""What an admin reads before promoting a revision: how its text, its proved effect and its verdicts differ."""

from __future__ import annotations

import difflib
import json
import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from click import unstyle

from remit.authoring.preview.comparison import Comparison, VerdictChange, direction_of
from remit.errors import InputError
from remit.extras import needs_extra
from remit.gate.records.model import Record
from remit.gate.records.query import MAX_PAGE, Query
from remit.gate.settings import GateMode
from remit.gate.stores.sql.store import SqlStore
from remit.logs import Entry
from remit.policy import Policy
from remit.replay import Replay
from remit.server.agents.model import Rules
from remit.server.agents.revisions import Draft
from remit.server.agents.risks import state_changes
from remit_compiler.baseline.relabelling import relabelled_tools
from remit_engine import Decision, Plan, Verdict, readable

RECENT_RECORDS = 2_000
RECENT_CHARACTERS = 32 << 20
SHOWN_CHANGES = 100
PROOF_SECONDS = 10

_solver = threading.Lock()  # Z3 serves one thread at a time.


def review(store: SqlStore, agent: str, live: Draft, new: Draft) -> dict[str, Any]:
    old_settings, new_settings = live.profile._asdict(), new.profile._asdict()
    return {
        "settings": [
            {"name": name, "old": old, "new": new_settings[name]}
            for name, old in old_settings.items()
            if json.dumps(old, sort_keys=True) != json.dumps(new_settings[name], sort_keys=True)
        ],
        "sources": _source_diffs(live.rules, new.rules),
        "tools": list(_tool_changes(live.plan, new.plan)),
        "state": state_changes(live.plan, new.plan),
        "proof": _proof(live.plan, new.plan),
        "traffic": _traffic(_recent_records(store, agent), live, new),
    }


def _source_diffs(old: Rules, new: Rules) -> list[dict[str, str]] | None:
    """`None` if the new rules came as a plan alone, so that no text can vouch for them."""
    if new.sources is None:
        return [] if old.plan.to_json() == new.plan.to_json() else None
    before, diffs = old.sources or {}, []
    if old.entry != new.entry:
        diffs.append({"file": new.entry, "diff": f"-The ruleset starts from {old.entry}\n+It starts from {new.entry}"})
    for name in sorted({*before, *new.sources}):
        texts = (each.get(name, "").split("\n") for each in (before, new.sources))
        if lines := list(difflib.unified_diff(next(texts), next(texts), name, name, lineterm="")):
            diffs.append({"file": name, "diff": readable("\n".join(lines))})
    return diffs


def _tool_changes(old: Plan, new: Plan) -> Iterator[str]:
    """The baseline believes an agent's catalogue, so a change of it can weaken the baseline too."""
    yield from relabelled_tools(old, new)
    for name in sorted({*old.tools, *new.tools}):
        before, after = old.tools.get(name), new.tools.get(name)
        if before is None or after is None:
            yield f"`{name}` is {'new' if before is None else 'removed'}."
        elif old.schemas[before.arguments].schema != new.schemas[after.arguments].schema:
            yield f"The schema of the arguments of `{name}` changes."


def _proof(old: Plan, new: Plan) -> dict[str, Any]:
    try:
        with needs_extra("proofs", "A proof"):
            from remit_proofs import compare
    except InputError as error:
        return {"result": "undecided", "may_loosen": True, "text": str(error), "changes": [], "undecided": []}
    from remit.reports import diff as diff_report

    with _solver:
        diff = compare(old, new, PROOF_SECONDS)
    return {**diff.to_dict(), "may_loosen": diff.may_loosen, "text": unstyle(diff_report.text(diff))}


def _recent_records(store: SqlStore, agent: str) -> list[Record]:
    """Oldest first."""
    records, size = [], 0
    for record in islice(store.records(Query(agents=[agent], limit=MAX_PAGE)), RECENT_RECORDS):
        if (size := size + len(record.content.masked().event)) > RECENT_CHARACTERS:
            break
        records.append(record)
    return records[::-1]


def _traffic(records: Sequence[Record], live: Draft, new: Draft) -> dict[str, Any]:
    """Both revisions replay the masked events from an empty state, with each `ask` taken as approved."""
    policies = Policy(live.plan), Policy(new.plan)
    comparison = Comparison(*policies, 0)
    old_replay, new_replay = (Replay(policy.evaluator, approve=True) for policy in policies)
    moved: dict[str, list[dict[str, Any]]] = {"loosened": [], "tightened": []}
    for number, record in enumerate(records, 1):
        event = record.event
        defaults = (key for key in ("actor", "facts") if event.get(key) == getattr(live.profile, key))
        entry = Entry(record.id, number, event)
        new_entry = entry._replace(event=event | {key: getattr(new.profile, key) for key in defaults})
        before, after = old_replay.decide(entry), new_replay.decide(new_entry)
        if live.profile.mode != new.profile.mode:
            before, after = _as_enforced(before, live), _as_enforced(after, new)
        if change := comparison.add(entry, before, after):
            moved[direction_of(change.old, change.new)].append({"id": record.id, **change.to_dict()})
        elif unmatched := (dropped := before.unmatched_quorums(after)) or after.unmatched_quorums(before):
            rules = sorted({quorum.rule for quorum in unmatched})
            change = VerdictChange(record.event_id, event["run_id"], record.tool, "ask", "ask", rules, False)
            approval = {"id": record.id, **change.to_dict(), "approval": "easier" if dropped else "harder"}
            moved["loosened" if dropped else "tightened"].append(approval)
    return {
        "events": len(records),
        "masked": comparison.masked,
        **{direction: len(changes) for direction, changes in moved.items()},
        "changes": [*moved["loosened"], *moved["tightened"]][:SHOWN_CHANGES],
    }


def _as_enforced(decision: Decision, revision: Draft) -> Decision:
    """In observe mode everything runs, whatever its verdict."""
    return Decision(Verdict.ALLOW, decision.event_id) if revision.profile.mode == GateMode.OBSERVE else decision
