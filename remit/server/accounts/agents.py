"""A server's agents, whose plans and settings live in the store.

To a caller who may not see an agent, it does not exist. Every change is made under administration's lock, and raises
the agent's epoch, which voids what was allowed before it.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from remit.gate import retention
from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.errors import Conflict, NotFound
from remit.gate.gate import RECEIPTS_SEEN
from remit.gate.records.model import Record
from remit.gate.settings import GateMode, Quota, Settings, check_defaults, check_mode, check_name
from remit.gate.stores.base import OWN
from remit.gate.stores.sql.rows import marks, searchable
from remit.gate.stores.sql.store import SqlStore
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts import access
from remit.server.accounts.access import AGENT_KEYS, OPERATOR, Caller
from remit.server.accounts.agent_gate import AgentGate
from remit_engine import Evaluator, Plan

if TYPE_CHECKING:
    from remit.gate.scoring.scorer import Scorer

_AGENTS = "SELECT id, owner, revision, epoch, paused, created, digest, profile, review FROM remit_agents"

Warnings = Sequence[Mapping[str, str]]


class Outdated(Conflict):
    """The agent is no longer at the revision that the caller saw."""


class Profile(NamedTuple):
    """What an agent's owner says about it, beside its rules."""

    name: str
    mode: str = "enforce"
    purpose: str = ""
    model: str = ""
    framework: str = ""
    scoring: bool = False
    trusted_runs: bool = False
    actor: Mapping[str, Any] | None = None
    facts: Mapping[str, Any] | None = None


class Rules(NamedTuple):
    plan: Plan
    sources: Mapping[str, str] | None  # By file name, if the server compiled the plan.


class Agent(NamedTuple):
    id: str
    owner: str  # A person's id.
    revision: int
    epoch: int
    paused: bool
    created: int
    digest: str  # Its plan's.
    profile: Profile
    author: str  # Who made this revision.
    warnings: Warnings

    def check_revision(self, seen: int) -> None:
        if seen != self.revision:
            raise Outdated(f"the agent is now at revision {self.revision}; read it again")


class Activity(NamedTuple):
    last_event: int | None
    receipts_seen: bool
    keys: set[str]  # Which of `AGENT_KEYS` it has.


class Agents:
    """Safe to share between threads. Several servers may share the store."""

    def __init__(
        self,
        store: SqlStore,
        *,
        scorer: Scorer | None = None,
        quota: Quota | None = None,
        retention_days: float | None = None,
    ) -> None:
        self.store, self.scorer, self.quota = store, scorer, quota or Quota()
        self.retention = retention.retention_of(retention_days)
        self._loaded: dict[str, tuple[Agent, Settings]] = {}

    def create(self, profile: Profile, rules: Rules, warnings: Warnings, by: Caller) -> Agent:
        with self.store.write(ADMINISTRATION) as tx:
            return add_agent(tx, profile, rules, warnings, by.id, by)

    def revise(self, seen: Agent, profile: Profile, rules: Rules, warnings: Warnings, by: Caller) -> Agent:
        """Replace the revision that the caller saw. Sending what it already has changes nothing."""
        content = _content(profile, rules)
        with self.store.write(ADMINISTRATION) as tx:
            agent = _find(tx, seen.id, by)
            agent.check_revision(seen.revision)
            sql = "SELECT profile, digest, plan, sources FROM remit_agents WHERE id = ?"
            if tx.execute(sql, (agent.id,)).fetchone() == content:
                return agent
            detail = f"revision {agent.revision + 1} {rules.plan.digest}"
            access.log_administration(tx, by, "revise_agent", agent.id, detail)
            tx.execute(
                "UPDATE remit_agents SET revision = revision + 1, epoch = epoch + 1, "
                "profile = ?, digest = ?, plan = ?, sources = ?, review = ? WHERE id = ?",
                (*content, _review(warnings, by), agent.id),
            )
            if by.role != "admin":
                access.revoke_keys(tx, "executor", agent.id, by)  # Or an owner could quietly weaken the rules.
            return _find(tx, agent.id, by)

    def pause(self, id: str, paused: bool, by: Caller) -> Agent:
        with self.store.write(ADMINISTRATION) as tx:
            if _find(tx, id, by).paused != paused:
                access.log_administration(tx, by, "pause" if paused else "resume", id)
                tx.execute("UPDATE remit_agents SET paused = ?, epoch = epoch + 1 WHERE id = ?", (int(paused), id))
            return _find(tx, id, by)

    def issue_key(self, id: str, kind: str, by: Caller, revision: int | None = None) -> str:
        with self.store.write(ADMINISTRATION) as tx:
            agent = _find(tx, id, by)
            if revision is not None:
                agent.check_revision(revision)
            return access.issue_key(tx, kind, agent.id, by)

    def revoke_key(self, id: str, kind: str, by: Caller) -> None:
        with self.store.write(ADMINISTRATION) as tx:
            access.revoke_keys(tx, kind, _find(tx, id, by).id, by)

    def get(self, id: str, by: Caller) -> tuple[Agent, Rules]:
        with self.store.read() as tx:
            agent, settings = self.load(tx, id, by)
            (sources,) = tx.execute("SELECT sources FROM remit_agents WHERE id = ?", (id,)).fetchone()
        return agent, Rules(settings.plan, sources and json.loads(sources))

    def all(self, by: Caller) -> list[Agent]:
        """Those that the caller may see, oldest first."""
        with self.store.read() as tx:
            return all_agents(tx, by)

    def within_sight(self, by: Caller, only: str | None = None) -> list[str] | None:
        """The ids of the agents whose records the caller may list, or `None` for all."""
        if only is not None:
            with self.store.read() as tx:
                return [_find(tx, only, by).id]
        return [agent.id for agent in self.all(by)] if by.role == "member" else None

    def activity(self, agent: Agent) -> Activity:
        with self.store.read(agent.id) as tx:
            sql = "SELECT time FROM remit_records WHERE agent = ? ORDER BY position DESC LIMIT 1"
            last = tx.execute(sql, (agent.id,)).fetchone()
            return Activity(last and last[0], bool(tx.get(OWN).get(RECEIPTS_SEEN)), access.kinds_of_key(tx, agent.id))

    def names(self, ids: Collection[str]) -> dict[str, str]:
        """Of agents and people, even those who were removed. Any other id stands for itself."""
        names = {id: id for id in ids}
        among = f"WHERE id IN ({marks(names) or 'NULL'})"
        with self.store.read() as tx:
            names.update(tx.execute(f"SELECT id, name FROM remit_people {among}", list(names)))
            for agent in map(_agent_of, tx.execute(f"{_AGENTS} {among}", list(names))):
                names[agent.id] = agent.profile.name
        return names

    def gate(self, id: str, caller: Caller) -> AgentGate:
        """The agent's gate, for this caller. Making one reads nothing, so make one for each request."""
        return AgentGate(self, id, caller)

    def record(self, id: str, by: Caller) -> Record:
        """A record of any agent that the caller may see."""
        record = self.store.record(id)
        with self.store.read() as tx:
            if record is None or not _may_see(by, _stored(tx, record.agent)):
                raise NotFound("there is no decision with this id")
        return record

    def gate_of_record(self, id: str, caller: Caller) -> AgentGate:
        return self.gate(self.record(id, caller).agent, caller)

    def sweep(self) -> None:
        """Do the housekeeping of every agent, idle ones too, and of the administration chain."""
        for id in (ADMINISTRATION, *(agent.id for agent in self.all(OPERATOR))):
            self.gate(id, OPERATOR).sweep()

    def load(self, tx: SqlTransaction, id: str, caller: Caller) -> tuple[Agent, Settings]:
        """The agent as this transaction sees it. Only its epoch is read, unless that has changed."""
        row = tx.execute("SELECT epoch, digest FROM remit_agents WHERE id = ?", (searchable(id),)).fetchone()
        loaded = self._loaded.get(id)
        if loaded is None or row != (loaded[0].epoch, loaded[0].digest):
            agent = _find(tx, id, caller)
            plan = Plan.from_json(tx.execute("SELECT plan FROM remit_agents WHERE id = ?", (id,)).fetchone()[0])
            profile = agent.profile
            defaults = check_defaults(plan, profile.actor, profile.facts)
            quota = self.quota if profile.scoring else None
            settings = Settings(plan, Evaluator(plan), GateMode(profile.mode), defaults, profile.purpose, quota)
            loaded = self._loaded[id] = (
                agent,
                settings._replace(needs_time=plan.needs_time, paused=agent.paused, epoch=agent.epoch),
            )
        return _visible(loaded[0], caller), loaded[1]


def add_agent(tx: SqlTransaction, profile: Profile, rules: Rules, warnings: Warnings, owner: str, by: Caller) -> Agent:
    id, content = access.new_id(), _content(profile, rules)
    access.log_administration(tx, by, "create_agent", id, f"revision 1 {rules.plan.digest}")
    tx.execute(
        "INSERT INTO remit_agents (id, owner, revision, epoch, paused, created, profile, digest, plan, sources, review)"
        " VALUES (?, ?, 1, 1, 0, ?, ?, ?, ?, ?, ?)",
        (id, owner, tx.now, *content, _review(warnings, by)),
    )
    return _find(tx, id, by)


def all_agents(tx: SqlTransaction, by: Caller) -> list[Agent]:
    where, values = ("WHERE owner = ?", [by.id]) if by.role == "member" else ("", [])
    return [_agent_of(row) for row in tx.execute(f"{_AGENTS} {where} ORDER BY created, id", values)]


def _content(profile: Profile, rules: Rules) -> tuple[str, str, str, str | None]:
    """A revision's `profile`, `digest`, `plan` and `sources` columns, once the profile is known to suit the plan."""
    check_name(profile.name, "`name`")
    check_mode(profile.mode)
    fields = {**profile._asdict(), **check_defaults(rules.plan, profile.actor, profile.facts)}
    sources = None if rules.sources is None else json.dumps(rules.sources)
    return json.dumps(fields, sort_keys=True), rules.plan.digest, rules.plan.to_json(), sources


def _review(warnings: Warnings, by: Caller) -> str:
    return json.dumps({"author": by.id, "warnings": warnings})


def _agent_of(row: Any) -> Agent:
    id, owner, revision, epoch, paused, created, digest, profile, review = row
    settings = Profile(**json.loads(profile))
    return Agent(id, owner, revision, epoch, bool(paused), created, digest, settings, **json.loads(review))


def _stored(tx: SqlTransaction, id: str) -> Agent | None:
    row = tx.execute(f"{_AGENTS} WHERE id = ?", (searchable(id),)).fetchone()
    return None if row is None else _agent_of(row)


def _may_see(caller: Caller, agent: Agent | None) -> bool:
    """Admins and approvers see everything, even the records of a gate in a host that shares the store."""
    if caller.role in ("admin", "approver"):
        return True
    return agent is not None and caller.id == (agent.id if caller.role in AGENT_KEYS else agent.owner)


def _visible(agent: Agent | None, caller: Caller) -> Agent:
    if agent is None or not _may_see(caller, agent):
        raise NotFound("there is no agent with this id")
    return agent


def _find(tx: SqlTransaction, id: str, caller: Caller) -> Agent:
    return _visible(_stored(tx, id), caller)
