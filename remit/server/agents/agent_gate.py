"""The gate through which one of a server's callers reaches one agent.

Which role may use which route is the server's business. These checks must share a transaction with what they
guard: the credential is still live, the agent is the caller's own, and an approver may answer for the agent.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, cast

from remit.gate import retention, runs
from remit.gate.approvals import answering, waiting
from remit.gate.approvals.quorums import Approver
from remit.gate.audit import chain as audit
from remit.gate.clock import spell_time
from remit.gate.errors import Conflict, Forbidden, Invalid, NotFound
from remit.gate.gate import Gate, find_pending, find_record
from remit.gate.records.model import Answer, IncidentNote, Record
from remit.gate.records.query import Query
from remit.gate.records.status import Change, Incident, Status
from remit.gate.scoring.scorer import Scorer
from remit.gate.settings import GateMode, Quota, Settings, check_defaults, check_name, masked_note
from remit.gate.stores.base import Transaction
from remit.gate.stores.sql.rows import searchable
from remit.gate.stores.sql.store import SqlStore
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts import access
from remit.server.accounts.access import Caller, Person
from remit.server.accounts.roles import Role
from remit.server.agents.model import Agent, Profile
from remit_engine import Evaluator, Plan, run_scope

MAX_INCIDENT_NOTES = 100
_RECONSIDERED_TOGETHER = 50
_NOT_THE_AGENTS = {"time", "actor", "facts", "scores"}


class AgentGate(Gate):
    """Each of its transactions reads the agent anew, and checks the caller's credential. It is for one thread."""

    _checked_in: Transaction | None = None

    def __init__(
        self,
        store: SqlStore,
        id: str,
        caller: Caller,
        load: Callable[[SqlTransaction, str, Caller], tuple[Agent, Settings]],
        scorer: Scorer | None,
        retention: int | None,
    ) -> None:
        self.agent, self.store, self._scorer, self._retention = searchable(id), store, scorer, retention
        self._load, self._caller, self._who, self._key = load, caller, caller.who, caller.key

    def _settings(self, tx: Transaction) -> Settings:
        # Operations that share a transaction also share its lock, so nothing has changed between them.
        if tx is not self._checked_in:
            access.confirm(_sql(tx), self._caller)
            self._stored, self._given = self._load(_sql(tx), self.agent, self._caller)
            self._checked_in = tx
        return self._given

    def _additions(self, tx: Transaction, settings: Settings, event: Mapping[str, Any]) -> Mapping[str, Any]:
        vouched = _vouched(tx, event)
        if vouched is not None:
            settings = settings._replace(defaults={**settings.defaults, **json.loads(vouched)})
        return super()._additions(tx, settings, event)

    def _admit(self, tx: Transaction, event: Mapping[str, Any]) -> None:
        is_agent = self._caller.role == Role.AGENT
        if is_agent and [key for key in event.keys() & _NOT_THE_AGENTS if event[key] is not None]:
            raise Forbidden("an agent may not send `time`, `actor`, `facts` or `scores`")
        if not is_agent and event.get("kind") == "tool_call":
            raise Forbidden("an executor sends reports; only the agent proposes calls")
        if self._stored.profile.trusted_runs:
            if _vouched(tx, event) is None:
                raise Forbidden("this agent has `trusted_runs`, and its executor has not opened this run")
            if is_agent and event.get("kind") in ("input", "context"):
                raise Forbidden("this agent has `trusted_runs`, so only its executor reports `input` and `context`")

    def _approver(self, tx: Transaction, by: str, groups: Collection[str]) -> Approver:
        assert by == self._caller.id
        return approver_for(_sql(tx), self._stored, by)

    def _stands(self, tx: Transaction, answer: Answer) -> bool:
        try:
            return all(map(approver_for(_sql(tx), self._stored, answer.by).is_in, answer.groups))
        except Forbidden:
            return False

    def _is_live(self, tx: Transaction, key: str | None) -> bool:
        return key is not None and access.is_live(_sql(tx), key)

    def why_refused(self, event: Mapping[str, Any]) -> str | None:
        """Why the caller may not send this event, if they may not."""
        with self.store.read(self.agent) as tx:
            self._settings(tx)
            try:
                self._admit(tx, event)
            except Forbidden as error:
                return str(error)
        return None

    def reconsider_waiting(self, *, only_answered: bool = False) -> None:
        """After a change of rules, settings or people, bring the waiting events' findings and approvals up to date."""
        pending = self.store.records(Query([self.agent], status=Status.PENDING))
        waiting_ids = [record.id for record in pending if record.answers or not only_answered]
        for start in range(0, len(waiting_ids), _RECONSIDERED_TOGETHER):
            with self.store.write(self.agent) as tx:
                settings = self._settings(tx)
                for id in waiting_ids[start : start + _RECONSIDERED_TOGETHER]:
                    with suppress(Conflict, NotFound):  # It was settled meanwhile.
                        answering.reconsider(self._pending_event(tx, settings, find_pending(tx, id)))

    def vouch(self, run_id: str, actor: object = None, facts: object = None) -> None:
        """Open a run, with its user. Vouching again for another `actor` or other `facts` makes its calls stale."""
        scope = run_scope(check_name(run_id, "`run_id`"))
        with self.store.write(self.agent) as tx:
            text = json.dumps(check_defaults(self._settings(tx).plan, actor, facts), sort_keys=True)
            if tx.get(scope).get(runs.VOUCHED) != text:
                runs.invalidate_run(tx, scope, {runs.VOUCHED: text})
                audit.log(tx, self._who, "vouch", scope)
            retention.touch(tx, scope)

    def settings(self) -> Settings:
        with self.store.read(self.agent) as tx:
            return self._settings(tx)

    def withdraw(self, id: str) -> Record:
        """End a wait that the agent has given up on."""
        with self.store.write(self.agent) as tx:
            self._settings(tx)
            return waiting.settle(tx, find_pending(tx, id).becomes(Status.EXPIRED, tx.now), self._who, "withdraw")

    def withdraw_waiting(self) -> None:
        for id in [record.id for record in self.store.records(Query([self.agent], status=Status.PENDING))]:
            with suppress(Conflict, NotFound):  # It was settled meanwhile.
                self.withdraw(id)

    def lose(self, run_id: str) -> None:
        """One of the run's reports could not be sent, so its marks are unknown from now on."""
        scope = run_scope(check_name(run_id, "`run_id`"))
        with self.store.write(self.agent) as tx:
            self._settings(tx)
            runs.lose_report(tx, scope)
            retention.touch(tx, scope)
            audit.log(tx, self._who, "lose", scope)

    def set_incident(self, id: str, note: str, status: str | None = None) -> Record:
        """Add a note on what people made of a decision, and perhaps change its incident's status."""
        text = masked_note(note, "note")
        if not text.strip():
            raise Invalid("`note` must say why")
        with self.store.write(self.agent) as tx:
            self._settings(tx)
            before = find_record(tx, id)
            if len(before.incident_notes) >= MAX_INCIDENT_NOTES:
                raise Conflict(f"an incident holds at most {MAX_INCIDENT_NOTES} notes")
            incident = Incident(status or before.incident or Incident.OPEN)
            noted = IncidentNote(text, self._who, spell_time(tx.now), incident.value)
            record = before._replace(incident=incident, incident_notes=(*before.incident_notes, noted))
            tx.update(record)
            if incident is Incident.OPEN and before.incident is not Incident.OPEN:
                tx.announce(Change.REOPENED, record)
            audit.log(tx, self._who, "incident", id, incident.value)
            return record.at(tx.now)


def settings_of(agent: Agent, plan: Plan, quota: Quota | None) -> Settings:
    """`quota` is the server's, for an agent that has scoring on."""
    profile = agent.profile
    defaults, quota = check_defaults(plan, profile.actor, profile.facts), quota if profile.scoring else None
    settings = Settings(plan, Evaluator(plan), GateMode(profile.mode), defaults, profile.purpose, quota)
    return settings._replace(needs_time=plan.needs_time, paused=agent.paused, epoch=agent.epoch)


def approver_for(tx: SqlTransaction, agent: Agent, id: str) -> Approver:
    """Raises `Forbidden` unless this person may answer for the agent."""
    return approver_of(access.find_person(tx, id), access.find_person(tx, agent.owner), agent.profile)


def approver_of(person: Person | None, owner: Person | None, profile: Profile) -> Approver:
    """The same, for an agent with this owner and these settings."""
    if person is None or person.removed is not None or person.role is not Role.APPROVER:
        raise Forbidden("only an approver can approve or reject")
    if owner is not None and access.same_name(person.name, owner.name):
        raise Forbidden("nobody approves their own agent's call")
    approver, group = Approver(person.id, person.name, person.groups), profile.approvers
    if group is not None and not approver.is_in(group):
        raise Forbidden(f"only the approvers of {group} answer for this agent")
    return approver


def _sql(tx: Transaction) -> SqlTransaction:
    return cast(SqlTransaction, tx)  # A server's store is always SQL.


def _vouched(tx: Transaction, event: Mapping[str, Any]) -> str | None:
    run_id = event.get("run_id")
    return tx.get(run_scope(run_id)).get(runs.VOUCHED) if isinstance(run_id, str) else None
