"""The routes for watching a server: the console's summary, the audit chains and Prometheus's metrics."""

from __future__ import annotations

from collections import Counter
from typing import Any

from starlette.responses import Response

from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.clock import DAY, spell_time
from remit.gate.records.query import DEFAULT_PAGE, Query
from remit.gate.records.status import Incident, Status
from remit.gate.stores.sql import listing
from remit.gate.stores.sql.rows import searchable
from remit.server.accounts.roles import OVERSEERS, PEOPLE
from remit.server.agents.model import names_of
from remit.server.http import shapes
from remit.server.http.routing import Call, Routes
from remit.server.watching.metrics import MEDIA_TYPE
from remit_engine import Verdict

routes = Routes()

TOP_RULES = 10


@routes.add("GET /platform/summary", PEOPLE, query=shapes.SUMMARY_FILTERS, gives=shapes.SUMMARY)
def get_summary(call: Call) -> dict[str, Any]:
    """Count each agent's verdicts by UTC day, and tell which rules ask most."""
    filters = call.query(shapes.SUMMARY_FILTERS)
    query = Query(agents=call.agents.within_sight(call.caller, filters.get("agent")))
    verdicts: dict[str, list[Counter[str]]] = {}
    asks: Counter[tuple[str, str]] = Counter()
    with call.agents.store.read() as tx:
        days = range(tx.now // DAY - filters.get("days", shapes.DEFAULT_DAYS) + 1, tx.now // DAY + 1)
        for at, day in enumerate(days):
            one_day = query._replace(since=day * DAY, until=(day + 1) * DAY)
            for agent, verdict, rules, warned, count in listing.count(
                tx, one_day, "agent", "verdict", "rules", "warned"
            ):
                verdicts.setdefault(agent, [Counter() for _ in days])[at][verdict] += count
                if verdict == Verdict.ASK:
                    asks.update(
                        {(agent, rule): count for rule in set(rules.split()) - set(warned.split()) or rules.split()}
                    )
        names = names_of(tx, verdicts)
        waiting, incidents = (
            sum(count for (count,) in listing.count(tx, each))
            for each in (query._replace(status=Status.PENDING), query._replace(incident=Incident.OPEN))
        )
    return {
        "days": [spell_time(day * DAY)[:10] for day in days],
        "agents": [
            {"id": id, "name": names[id], **{verdict: [day[verdict] for day in counts] for verdict in Verdict}}
            for id, counts in verdicts.items()
        ],
        "asking": [{"agent": id, "rule": rule, "asks": count} for (id, rule), count in asks.most_common(TOP_RULES)],
        "waiting": waiting,
        "open_incidents": incidents,
    }


@routes.add("GET /platform/audit", OVERSEERS, query=shapes.AUDIT_FILTERS, gives=shapes.AUDIT)
def list_audit_entries(call: Call) -> dict[str, Any]:
    """List who did what in administration, or to one agent's decisions, oldest first."""
    filters = call.query(shapes.AUDIT_FILTERS)
    with call.agents.store.read(searchable(filters.get("agent", ADMINISTRATION))) as tx:
        entries = tx.entries(filters.get("after", 0), filters.get("limit", DEFAULT_PAGE))
        (last,) = tx.execute("SELECT max(number) FROM remit_audit WHERE chain = ?", (tx.agent,)).fetchone()
        names = names_of(tx, {id for entry in entries for id in (entry.who, entry.subject)})
    shown = [
        {**each._asdict(), "time": spell_time(each.time), "name": names[each.who], "subject_name": names[each.subject]}
        for each in entries
    ]
    return {"entries": shown, "last": last or 0}


@routes.add("GET /metrics", OVERSEERS, gives=shapes.TEXT)
def get_metrics(call: Call) -> Response:
    """Read the metrics, in Prometheus's text format."""
    return Response(call.metrics.text(), headers={"Content-Type": MEDIA_TYPE, "Cache-Control": "no-store"})
