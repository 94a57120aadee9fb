"""An agent as it is stored, and who may see it. To a caller who may not, it does not exist."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from remit.gate.errors import Conflict, NotFound
from remit.gate.settings import GateMode, name_key
from remit.gate.stores.sql.rows import marks, searchable
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts.access import OPERATOR, Caller
from remit.server.accounts.roles import OVERSEERS, Role
from remit_engine import Plan

ENTRY = "policy.remit"
LABELS = ("name", "model", "framework")
"""The settings that have no bearing on any decision."""

_AGENTS = (
    "SELECT id, owner, revision, epoch, paused, paused_by, archived, created, digest, profile, review FROM remit_agents"
)

Warnings = Sequence[Mapping[str, str]]


class Outdated(Conflict):
    """What the caller saw of an agent, a key or the baseline has been changed since."""


class Profile(NamedTuple):
    """An agent's settings."""

    name: str
    mode: str = GateMode.ENFORCE.value
    purpose: str = ""
    model: str = ""
    framework: str = ""
    scoring: bool = False
    trusted_runs: bool = False
    actor: Mapping[str, Any] | None = None
    facts: Mapping[str, Any] | None = None
    approvers: str | None = None  # The group whose approvers alone may answer for it.

    def with_labels_of(self, other: Profile) -> Profile:
        return self._replace(**{name: getattr(other, name) for name in LABELS})

    def to_json(self) -> str:
        return json.dumps(self._asdict(), sort_keys=True)


class Rules(NamedTuple):
    """An agent's own rules, without the baseline."""

    plan: Plan
    sources: Mapping[str, str] | None = None  # By file name, if the server compiled the plan.
    entry: str = ENTRY


class Agent(NamedTuple):
    id: str
    owner: str  # A person's id.
    revision: int  # The live one.
    epoch: int
    paused: bool
    paused_by: str | None
    archived: bool
    created: int
    digest: str  # Of its own rules.
    profile: Profile
    author: str  # Who made the live revision.
    warnings: Warnings
    quorums: Mapping[str, int] = {}  # As `quorums_of` gives them.

    def check_revision(self, seen: int) -> None:
        if seen != self.revision:
            raise Outdated(f"the agent is now at revision {self.revision}; read it again")


def stored_agent(tx: SqlTransaction, id: str) -> Agent | None:
    row = tx.execute(f"{_AGENTS} WHERE id = ?", (searchable(id),)).fetchone()
    return None if row is None else _agent_of(row)


def find_agent(tx: SqlTransaction, id: str, caller: Caller) -> Agent:
    return visible(stored_agent(tx, id), caller)


def all_agents(tx: SqlTransaction, by: Caller) -> list[Agent]:
    """Those that the caller may see, archived ones too, oldest first."""
    where, values = ("WHERE owner = ?", [by.id]) if by.role == Role.MEMBER else ("", [])
    return [_agent_of(row) for row in tx.execute(f"{_AGENTS} {where} ORDER BY created, id", values)]


def _agent_of(row: Any) -> Agent:
    id, owner, revision, epoch, paused, paused_by, archived, created, digest, profile, review = row
    state, review = (bool(paused), paused_by, bool(archived)), json.loads(review)
    settings, reviewed = (
        Profile(**json.loads(profile)),
        (review["author"], review["warnings"], review.get("quorums", {})),
    )
    return Agent(id, owner, revision, epoch, *state, created, digest, settings, *reviewed)


def may_see(caller: Caller, agent: Agent | None) -> bool:
    """All but members and agents see everything, even the records of a gate in a host that shares the store."""
    if caller.role in (*OVERSEERS, Role.APPROVER):
        return True
    return agent is not None and caller.id == (agent.id if caller.is_an_agents else agent.owner)


def visible(agent: Agent | None, caller: Caller) -> Agent:
    if agent is None or not may_see(caller, agent):
        raise NotFound("there is no agent with this id")
    return agent


def check_name_is_free(tx: SqlTransaction, name: str, own_id: str | None) -> None:
    others = (agent for agent in all_agents(tx, OPERATOR) if agent.id != own_id and not agent.archived)
    if any(name_key(agent.profile.name) == name_key(name) for agent in others):
        raise Conflict("another agent already has this name")


def names_of(tx: SqlTransaction, ids: Collection[str]) -> dict[str, str]:
    """Of agents and people, even those who were removed. Any other id stands for itself."""
    names = {id: id for id in ids}
    among = f"WHERE id IN ({marks(names) or 'NULL'})"
    names.update(tx.execute(f"SELECT id, name FROM remit_people {among}", list(names)))
    for id, profile in tx.execute(f"SELECT id, profile FROM remit_agents {among}", list(names)):
        names[id] = json.loads(profile)["name"]
    return names
