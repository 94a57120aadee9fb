"""Trying an event on rules that have not been saved, as if the agent's key had sent it. It writes nothing."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from remit.gate.settings import check_defaults
from remit.gate.stores.sql.store import SqlStore
from remit.server.accounts.access import Caller, new_id
from remit.server.accounts.roles import Role
from remit.server.agents.agent_gate import AgentGate, settings_of
from remit.server.agents.model import Agent
from remit.server.agents.revisions import Draft
from remit_engine import Decision, Engine


class Trial(NamedTuple):
    decision: Decision
    refused: str | None  # Why the key's request would not have reached the rules.


def try_event(store: SqlStore, draft: Draft, agent: Agent | None, by: Caller, event: Mapping[str, Any]) -> Trial:
    """With an agent, the event meets its pause and its present state. Without one, the state is empty."""
    profile = draft.profile
    known = agent or Agent(new_id(), by.id, 0, 0, False, None, False, 0, draft.plan.digest, profile, by.id, ())
    revised = known._replace(profile=profile)
    loaded = revised, settings_of(revised, draft.plan, None)
    gate = AgentGate(store, known.id, by._replace(role=Role.AGENT), lambda *_: loaded, None, None)
    if agent is not None:
        return Trial(gate.preview(event), gate.why_refused(event))
    defaults = check_defaults(draft.plan, profile.actor, profile.facts)
    return Trial(Engine(draft.plan).decide({**defaults, "time": time.time(), **event}), gate.why_refused(event))
