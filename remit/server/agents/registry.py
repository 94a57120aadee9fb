"""What a server does with its agents. Every change is made under administration's lock.

A change that bears on decisions raises the agent's epoch, which voids what was allowed before it.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from remit.errors import InputError
from remit.gate import retention
from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.clock import spell_time
from remit.gate.errors import Conflict, Forbidden, Invalid, NotFound
from remit.gate.gate import RECEIPTS_SEEN
from remit.gate.records.model import Record
from remit.gate.records.query import Query
from remit.gate.records.status import Status
from remit.gate.settings import Quota, Settings
from remit.gate.stores.base import OWN
from remit.gate.stores.sql import listing, searching
from remit.gate.stores.sql.store import SqlStore
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts import access
from remit.server.accounts.access import OPERATOR, Caller
from remit.server.accounts.roles import AGENT_KEYS, KeyKind, Role
from remit.server.agents import revisions
from remit.server.agents.agent_gate import AgentGate, settings_of
from remit.server.agents.baseline import Baseline, store_baseline, stored_baseline
from remit.server.agents.model import (
    Agent,
    Outdated,
    Profile,
    Rules,
    Warnings,
    all_agents,
    check_name_is_free,
    find_agent,
    may_see,
    names_of,
    stored_agent,
    visible,
)
from remit.server.agents.revisions import Draft, Revision
from remit.server.agents.risks import lacking_approvers, state_changes
from remit_engine import Plan

if TYPE_CHECKING:
    from remit.gate.scoring.scorer import Scorer

INDEX_BATCH = 100


class Activity(NamedTuple):
    last_event: int | None
    receipts_seen: bool
    keys: Mapping[str, int]  # When each of the `AGENT_KEYS` that it has was issued.
    staged: Revision | None
    revised: int | None  # When the live revision was made.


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

    def baseline(self) -> Baseline:
        with self.store.read() as tx:
            return stored_baseline(tx)

    def draft(self, profile: Profile, rules: Rules) -> Draft:
        return revisions.make_draft(profile, rules, self.baseline())

    def create(self, draft: Draft, by: Caller) -> Agent:
        with self.store.write(ADMINISTRATION) as tx:
            return revisions.add_agent(tx, draft, by.id, by)

    def revise(self, seen: Agent, draft: Draft, by: Caller, *, names_rules: bool = True) -> Agent:
        """Replace the revision that the caller saw, or stage a replacement. Sending what it has changes nothing."""
        with self.store.write(ADMINISTRATION) as tx:
            agent = find_agent(tx, seen.id, by)
            agent.check_revision(seen.revision)
            revisions.revise(tx, agent, draft, by, names_rules=names_rules)
        return self._after_change(agent)

    def promote(self, id: str, number: int, by: Caller) -> Agent:
        revision, rules = self.revision(id, number, by)
        draft = self.draft(revision.profile, rules)
        with self.store.write(ADMINISTRATION) as tx:
            agent = find_agent(tx, id, by)
            revisions.promote(tx, agent, number, draft, by)
        return self._after_change(agent)

    def withdraw(self, id: str, number: int, by: Caller) -> Agent:
        with self.store.write(ADMINISTRATION) as tx:
            agent = find_agent(tx, id, by)
            revisions.withdraw(tx, agent, revisions.find_staged(tx, agent, number), by)
            return agent

    def _after_change(self, before: Agent) -> Agent:
        with self.store.read() as tx:
            agent = find_agent(tx, before.id, OPERATOR)
        if agent.epoch != before.epoch:
            self.gate(agent.id, OPERATOR).reconsider_waiting()
        return agent

    def lapse_approvals(self) -> None:
        """After someone was removed or left a group. Approving and consuming check for themselves; this shows it."""
        with self.store.read() as tx:
            ids = {id for id, _ in listing.count(tx, Query(status=Status.PENDING), "agent") if stored_agent(tx, id)}
        for id in ids:
            self.gate(id, OPERATOR).reconsider_waiting(only_answered=True)

    def set_baseline(
        self, sources: Mapping[str, str] | None, entry: str, by: Caller, seen: int | None = None
    ) -> tuple[Baseline, list[str]]:
        """Put it under every agent's rules, or under none if it does not suit one. `None` takes the baseline away.

        It also gives the `state_changes`.
        """
        before = self.baseline()
        if seen not in (None, before.revision):
            raise Outdated(f"the baseline is now at revision {before.revision}; read it again")
        if (before.sources, before.entry if sources else entry) == (sources, entry):
            return before, []
        baseline = Baseline(sources, entry, before.revision + 1, by.id)
        baseline = baseline._replace(file=baseline.digest if by == OPERATOR else before.file)
        baseline.check()
        agents = [agent for agent in self.all(OPERATOR) if not agent.archived]
        drafts = [self._live_draft(agent, baseline) for agent in agents]
        plans = [self.gate(agent.id, OPERATOR).settings().plan for agent in agents]
        resets = [line for old, new in zip(plans, drafts, strict=True) for line in state_changes(old, new.plan)]
        with self.store.write(ADMINISTRATION) as tx:
            now = [(agent.id, agent.revision) for agent in all_agents(tx, OPERATOR) if not agent.archived]
            if stored_baseline(tx) != before or now != [(agent.id, agent.revision) for agent in agents]:
                raise Conflict("the baseline or an agent was changed meanwhile; send this again")
            detail = f"revision {baseline.revision} {baseline.digest}"
            access.log_administration(tx, by, "set_baseline", "baseline", detail)
            store_baseline(tx, baseline := baseline._replace(created=tx.now))
            for agent, draft in zip(agents, drafts, strict=True):
                _run_under_baseline(tx, agent, draft)
        for agent in agents:
            self._after_change(agent)
        return baseline, list(dict.fromkeys(resets))

    def _live_draft(self, agent: Agent, baseline: Baseline) -> Draft:
        try:
            return revisions.make_draft(agent.profile, self.revision(agent.id, agent.revision, OPERATOR)[1], baseline)
        except InputError as error:
            raise Invalid(f"the baseline does not suit the agent {agent.profile.name}: {error}") from None

    def pause(self, id: str, paused: bool, by: Caller) -> Agent:
        with self.store.write(ADMINISTRATION) as tx:
            _set_paused(tx, find_agent(tx, id, by), paused, by)
            return find_agent(tx, id, by)

    def archive(self, id: str, archived: bool, by: Caller) -> Agent:
        """An archived agent is paused, and gives up its keys, name and waiting calls. Its history stays."""
        seen = self.get(id, by)[0]
        draft = self._live_draft(seen, self.baseline()) if seen.archived and not archived else None
        with self.store.write(ADMINISTRATION) as tx:
            agent = find_agent(tx, id, by)
            if agent.archived == archived:
                return agent
            if archived:
                _set_paused(tx, agent, True, by)
                for kind in AGENT_KEYS:
                    access.revoke_keys(tx, kind, id, by)
                if staged := revisions.staged_revision(tx, id):
                    revisions.withdraw(tx, agent, staged, by)
            elif draft is None or (seen.revision, draft.baseline) != (agent.revision, stored_baseline(tx).revision):
                raise Conflict("the baseline or the agent was changed meanwhile; send this again")
            else:
                check_name_is_free(tx, agent.profile.name, id)
                _run_under_baseline(tx, agent, draft)
            access.log_administration(tx, by, "archive" if archived else "unarchive", id)
            tx.execute("UPDATE remit_agents SET archived = ? WHERE id = ?", (int(archived), id))
            agent = find_agent(tx, id, by)
        if archived:
            self.gate(id, by).withdraw_waiting()
        return agent

    def issue_key(
        self, id: str, kind: KeyKind, by: Caller, revision: int | None = None, replaces: str | None = None
    ) -> str:
        with self.store.write(ADMINISTRATION) as tx:
            agent = find_agent(tx, id, by)
            if revision is not None:
                agent.check_revision(revision)
            if agent.archived:
                raise Conflict("the agent is archived")
            _check_key_seen(tx, agent, kind, replaces)
            return access.issue_key(tx, kind, agent.id, by)

    def revoke_key(self, id: str, kind: KeyKind, by: Caller, replaces: str | None = None) -> None:
        with self.store.write(ADMINISTRATION) as tx:
            _check_key_seen(tx, agent := find_agent(tx, id, by), kind, replaces)
            access.revoke_keys(tx, kind, agent.id, by)

    def get(self, id: str, by: Caller) -> tuple[Agent, Rules]:
        with self.store.read() as tx:
            agent = find_agent(tx, id, by)
            return agent, revisions.find_revision(tx, agent.id, agent.revision)[1]

    def revision(self, id: str, number: int, by: Caller) -> tuple[Revision, Rules]:
        with self.store.read() as tx:
            return revisions.find_revision(tx, find_agent(tx, id, by).id, number)

    def all(self, by: Caller) -> list[Agent]:
        with self.store.read() as tx:
            return all_agents(tx, by)

    def within_sight(self, by: Caller, only: str | None = None) -> list[str] | None:
        """The ids of the agents whose records the caller may list, or `None` for all."""
        if only is not None:
            with self.store.read() as tx:
                return [find_agent(tx, only, by).id]
        return [agent.id for agent in self.all(by)] if by.role == Role.MEMBER else None

    def activity(self, agent: Agent) -> Activity:
        with self.store.read(agent.id) as tx:
            sql = "SELECT time FROM remit_records WHERE agent = ? ORDER BY position DESC LIMIT 1"
            last, receipts_seen = tx.execute(sql, (agent.id,)).fetchone(), bool(tx.get(OWN).get(RECEIPTS_SEEN))
            keys, staged = access.live_keys(tx, agent.id), revisions.staged_revision(tx, agent.id)
            sql = "SELECT created FROM remit_revisions WHERE agent = ? AND number = ?"
            (revised,) = tx.execute(sql, (agent.id, agent.revision)).fetchone()
            return Activity(last and last[0], receipts_seen, keys, staged, revised)

    def warnings(self, version: Agent | Revision | Draft, owner: str) -> Warnings:
        """Those that were stored with it, and those that depend on who is in which group now."""
        if not version.quorums and version.profile.approvers is None:
            return version.warnings
        with self.store.read() as tx:
            return [*lacking_approvers(tx, version.profile, version.quorums, owner), *version.warnings]

    def names(self, ids: Collection[str]) -> dict[str, str]:
        with self.store.read() as tx:
            return names_of(tx, ids)

    def gate(self, id: str, caller: Caller) -> AgentGate:
        """The agent's gate, for this caller. Making one reads nothing, so make one for each request."""
        return AgentGate(self.store, id, caller, self._load, self.scorer, self.retention)

    def record(self, id: str, by: Caller) -> Record:
        """A record of any agent that the caller may see."""
        record = self.store.record(id)
        with self.store.read() as tx:
            if record is None or not may_see(by, stored_agent(tx, record.agent)):
                raise NotFound("there is no decision with this id")
        return record

    def gate_of_record(self, id: str, caller: Caller) -> AgentGate:
        return self.gate(self.record(id, caller).agent, caller)

    def sweep(self) -> None:
        """Do the housekeeping of every agent, idle ones too. A new one gets the retention that the server was given."""
        self.gate(ADMINISTRATION, OPERATOR).sweep()
        with self.store.read() as tx:
            kept, agents = tx.get(OWN).get(retention.RETENTION), all_agents(tx, OPERATOR)
        for agent in agents:
            AgentGate(self.store, agent.id, OPERATOR, self._load, None, kept).sweep()

    def index_words(self) -> bool:
        """Add a batch of each agent's new records to the index that searches use. True if they are far behind."""
        with self.store.read() as tx:
            behind = searching.unindexed(tx)
        indexed = [0]
        for agent, _ in behind:
            with self.store.write(agent) as tx:
                indexed.append(tx.index_words(INDEX_BATCH))
        return max(indexed) == INDEX_BATCH

    def _load(self, tx: SqlTransaction, id: str, caller: Caller) -> tuple[Agent, Settings]:
        """The agent as this transaction sees it. Only its epoch is read, unless that has changed."""
        row = tx.execute("SELECT epoch, digest FROM remit_agents WHERE id = ?", (id,)).fetchone()
        loaded = self._loaded.get(id)
        if loaded is None or row != (loaded[0].epoch, loaded[0].digest):
            agent = find_agent(tx, id, caller)
            plan = Plan.from_json(tx.execute("SELECT plan FROM remit_agents WHERE id = ?", (id,)).fetchone()[0])
            loaded = self._loaded[id] = agent, settings_of(agent, plan, self.quota)
        return visible(loaded[0], caller), loaded[1]


def _check_key_seen(tx: SqlTransaction, agent: Agent, kind: KeyKind, seen: str | None) -> None:
    """`seen` is when the key that the caller knows of was issued, or "none". No other key is ended by surprise."""
    issued = access.live_keys(tx, agent.id).get(kind)
    if seen is not None and issued is not None and seen != spell_time(issued):
        raise Outdated(f"another {kind} key was issued meanwhile, at {spell_time(issued)}, and this would end it")


def _run_under_baseline(tx: SqlTransaction, agent: Agent, draft: Draft) -> None:
    review = json.dumps({"author": agent.author, "warnings": draft.warnings, "quorums": draft.quorums})
    sql = "UPDATE remit_agents SET plan = ?, review = ?, epoch = epoch + 1 WHERE id = ?"
    tx.execute(sql, (draft.plan.to_json(), review, agent.id))


def _set_paused(tx: SqlTransaction, agent: Agent, paused: bool, by: Caller) -> None:
    """Only an admin undoes an admin's pause, so an admin's pause takes the place of the owner's."""
    is_admins = agent.paused and agent.paused_by is not None and access.is_admin(tx, agent.paused_by)
    if not paused and agent.archived:
        raise Conflict("the agent is archived")
    if not paused and is_admins and by.role != Role.ADMIN:
        raise Forbidden("an admin paused this agent, so only an admin can resume it")
    if paused != agent.paused or (paused and by.role == Role.ADMIN and not is_admins):
        access.log_administration(tx, by, "pause" if paused else "resume", agent.id)
        sql = "UPDATE remit_agents SET paused = ?, paused_by = ?, epoch = epoch + 1 WHERE id = ?"
        tx.execute(sql, (int(paused), by.id if paused else None, agent.id))
