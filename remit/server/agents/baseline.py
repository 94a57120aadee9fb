"""The organisation's rules, which the server puts under every agent's own. Only an admin sets them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from remit import policy
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.agents import plans
from remit.server.agents.model import ENTRY
from remit_engine import Plan, digest

_SETTING = "FROM remit_settings WHERE name = 'baseline'"


class Baseline(NamedTuple):
    sources: Mapping[str, str] | None  # `None` while there is none.
    entry: str = ENTRY
    revision: int = 0
    author: str | None = None
    created: int | None = None
    file: str | None = (
        None  # The digest of the sources that `--baseline` last gave, even if an admin has replaced them.
    )

    @property
    def digest(self) -> str:
        return digest(json.dumps([self.sources, self.entry], sort_keys=True)) if self.sources else "none"

    def check(self) -> None:
        if self.sources is not None:
            with plans.compiling(self.sources, self.entry):
                policy.check_baseline(self.sources, self.entry)

    def under(self, plan: Plan) -> Plan:
        """The plan that an agent with these rules of its own runs."""
        if self.sources is None:
            return plan
        with plans.compiling(self.sources, self.entry):
            return policy.with_baseline(plan, self.sources, self.entry)


def stored_baseline(tx: SqlTransaction) -> Baseline:
    row = tx.execute(f"SELECT value {_SETTING}").fetchone()
    return Baseline(None) if row is None else Baseline(**json.loads(row[0]))


def store_baseline(tx: SqlTransaction, baseline: Baseline) -> None:
    tx.execute(f"DELETE {_SETTING}")
    tx.execute("INSERT INTO remit_settings VALUES ('baseline', ?)", (json.dumps(baseline._asdict()),))
