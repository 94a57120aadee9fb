"""Prometheus metrics. Counters are this process's own; gauges are read from the store when they are scraped."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from remit.gate.clock import SECOND
from remit.gate.errors import StoreError
from remit.gate.records.model import APPROVAL_WAIT
from remit.gate.records.query import Query
from remit.gate.records.status import Change, Incident, Status
from remit.gate.stores.sql import listing
from remit.gate.stores.sql.store import SqlStore
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts.access import OPERATOR
from remit.server.agents.model import all_agents

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    """A store's watcher. No label holds anything that an agent chooses, such as a tool's name."""

    def __init__(self, store: SqlStore) -> None:
        self._store, self._registry = store, CollectorRegistry(auto_describe=False)
        self._decisions = self._counter("decisions", "Events decided.", "agent", "kind", "verdict", "status")
        self._findings = self._counter("findings", "Findings on those events.", "agent", "rule", "action")
        self._settled = self._counter("waits_ended", "Waits that ended, by their new status.", "agent", "status")
        self._requests = self._counter("http_requests", "Requests answered.", "route", "code")
        self._seconds = Histogram(
            "remit_http_request_duration_seconds",
            "Time to answer.",
            ["route"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        self.dropped_lines = self._counter("log_lines_dropped", "Lines of --log json that nobody read in time.")
        self._registry.register(self)
        self._labelled = cache(lambda metric, *labels: metric.labels(*labels))  # `labels` is slow.

    def _counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"remit_{name}", description, labels, registry=self._registry)

    def before_commit(self, tx: SqlTransaction) -> None:
        """Only what was committed counts."""

    def after_commit(self, tx: SqlTransaction) -> None:
        for change, record in tx.changes:
            if change is Change.DECIDED:
                self._labelled(self._decisions, record.agent, record.kind or "", record.verdict, record.status).inc()
                for finding in record.findings:
                    self._labelled(self._findings, record.agent, finding.rule, finding.action).inc()
            elif change is Change.SETTLED:
                self._settled.labels(record.agent, record.status).inc()

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._labelled(self._requests, route, status).inc()
        self._labelled(self._seconds, route).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("remit_store_up", "Whether the store can be read.")
        try:
            with self._store.read() as tx:
                gauges = list(_gauges(tx))
        except StoreError:
            gauges = []
        up.add_metric([], bool(gauges))
        yield from (up, *gauges)

    def text(self) -> bytes:
        return generate_latest(self._registry)


def _gauges(tx: SqlTransaction) -> Iterator[Metric]:
    agents = [agent for agent in all_agents(tx, OPERATOR) if not agent.archived]
    info = GaugeMetricFamily("remit_agent_info", "Each agent's name and mode.", labels=["agent", "name", "mode"])
    for agent in agents:
        info.add_metric([agent.id, agent.profile.name, agent.profile.mode], 1)
    yield info
    oldest = "SELECT agent, min(time) FROM remit_waiting WHERE time > ? GROUP BY agent"
    waits = [(id, (tx.now - since) / SECOND) for id, since in tx.execute(oldest, (tx.now - APPROVAL_WAIT,))]
    staged = tx.execute("SELECT agent, 1 FROM remit_revisions WHERE status = 'staged'").fetchall()
    for name, description, rows in (
        ("agent_paused", "Whether it is paused.", [(agent.id, agent.paused) for agent in agents]),
        ("staged_revisions", "Revisions that wait for an admin.", staged),
        ("waiting_calls", "Events that wait for approval.", listing.count(tx, Query(status=Status.PENDING), "agent")),
        ("oldest_wait_seconds", "How long the oldest of them has waited.", waits),
        ("open_incidents", "Incidents not yet reviewed.", listing.count(tx, Query(incident=Incident.OPEN), "agent")),
    ):
        gauge = GaugeMetricFamily(f"remit_{name}", description, labels=["agent"])
        for agent in agents:
            gauge.add_metric([agent.id], sum(value for id, value in rows if id == agent.id))
        yield gauge
    (unsent,) = tx.execute("SELECT count(*) FROM remit_notices").fetchone()
    yield GaugeMetricFamily("remit_unsent_notices", "Notices that the receiver has not taken yet.", unsent)
