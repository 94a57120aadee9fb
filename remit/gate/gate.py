"""The gate's operations. Each is one transaction: read the state, decide, apply the changes, record and audit.

An operation refuses before it writes anything, and whatever it raises, the call in question must not run. No lock is
held while a model is asked for a score.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from remit.gate import judging, permits, retention, runs
from remit.gate.approvals import answering, holds, waiting
from remit.gate.approvals.answering import PendingEvent
from remit.gate.approvals.provenance import Provenance, doubtful_values, provenance
from remit.gate.approvals.quorums import Approver
from remit.gate.audit import chain as audit
from remit.gate.current_state import current_state
from remit.gate.errors import (
    Conflict,
    Forbidden,
    GateError,
    Invalid,
    NotFound,
    Reason,
    Refused,
    StoreError,
    Unauthorized,
)
from remit.gate.records.content import copy_event, digests_of
from remit.gate.records.model import PERMIT_LIFE, Answer, Permit, Record
from remit.gate.records.query import Page, Query
from remit.gate.records.status import Status
from remit.gate.settings import (
    GateMode,
    Quota,
    Settings,
    check_agent,
    check_defaults,
    check_mode,
    check_name,
    masked_note,
)
from remit.gate.stores import DEFAULT_STORE, open_store
from remit.gate.stores.base import OWN, Store, Transaction
from remit_engine import (
    Changes,
    Decision,
    LastingEntry,
    LastingMemory,
    Mode,
    digest,
    merge_changes,
    readable,
    run_scope,
)

if TYPE_CHECKING:
    from remit.gate.scoring.scorer import Scorer
    from remit.gate.scoring.session import Scoring
    from remit.policy import Policy

RECEIPTS_SEEN = "receipts"
"""A cell that says whether the agent's executor has ever sent a receipt."""

_DEFAULT_QUOTA = Quota()
_OTHER_CONTENT = "this `event_id` was already used for an event with other content"
_ONLY_MASKED = "this `event_id` was used for an event that is now kept only masked, and this may be another"


class _Unscored(NamedTuple):
    """An event that a model should score before it is decided."""

    id: str
    event: dict[str, Any]
    decision: Decision


class Gate:
    """One agent's gate. It is safe to share between threads, and any number of processes may share its store."""

    _who = "host"  # In the audit chain.
    _key: str | None = None  # The digest of the credential that asks, where there is one.

    def __init__(
        self,
        policy: Policy,
        store: Store | str | os.PathLike[str] = DEFAULT_STORE,
        *,
        agent: str = "default",
        mode: str = "enforce",
        actor: Mapping[str, Any] | None = None,
        facts: Mapping[str, Any] | None = None,
        hold_asks: bool = False,
        scorer: Scorer | None = None,
        purpose: str = "",
        quota: Quota = _DEFAULT_QUOTA,
        retention_days: float | None = None,
    ) -> None:
        self.policy = policy
        self.agent = check_agent(agent)
        self.store = store if isinstance(store, Store) else open_store(store)
        self._scorer = scorer
        self._retention = retention.retention_of(retention_days)
        plan, mode = policy.plan, check_mode(mode)
        defaults = check_defaults(plan, actor, facts)
        self._given = Settings(plan, policy.evaluator, mode, defaults, purpose, quota, hold_asks, plan.needs_time)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def observes(self) -> bool:
        return self._given.mode is GateMode.OBSERVE

    # A server's gates override these six.

    def _settings(self, tx: Transaction) -> Settings:
        return self._given

    def _additions(self, tx: Transaction, settings: Settings, event: Mapping[str, Any]) -> Mapping[str, Any]:
        """The `actor` and `facts` for an event that has none."""
        return settings.defaults and {key: value for key, value in settings.defaults.items() if event.get(key) is None}

    def _admit(self, tx: Transaction, event: Mapping[str, Any]) -> None:
        """Raise `Forbidden` if the caller may not send this event."""

    def _approver(self, tx: Transaction, by: str, groups: Collection[str]) -> Approver:
        """Raise `Forbidden` unless this person may answer for the agent."""
        if isinstance(groups, str):
            raise Invalid("`groups` is a list of names")
        return Approver(check_name(by, "`by`"), by, [check_name(group, "a group") for group in groups])

    def _stands(self, tx: Transaction, answer: Answer) -> bool:
        """Whether the person who gave an approval could still give it."""
        return True

    def _is_live(self, tx: Transaction, key: str | None) -> bool:
        """Whether the credential that asked for a permit still works."""
        return True

    def decide(self, event: Mapping[str, Any]) -> Record:
        """Decide an event and record it. Sent again, it gives the same record, with its present status."""
        return self._decide(event, proposed=False)

    def propose(self, call: Mapping[str, Any]) -> Record:
        """Decide a call whose `event_id` is a model's call id, which may come again in a run.

        The same call gives the same record while it waits, or could still be consumed. After that, or with other
        content, it is a new call. Tell the gate when it `ran`.
        """
        return self._decide(call, proposed=True)

    def decide_together(self, events: Sequence[Mapping[str, Any]]) -> list[Record | GateError | None]:
        """Decide events in order, in one transaction, so that they share the wait for the disk.

        In an event's place stands its record, or what `decide` would have raised, or `None` if it needs a score and so
        must go through `decide`. If this raises, none of them may run.
        """
        answers: list[Record | GateError | None] = []
        try:
            with self.store.write(self.agent) as tx:
                settings = self._settings(tx)
                for event in events:
                    try:
                        step = self._step(tx, settings, event, False, None)
                        answers.append(step if isinstance(step, Record) else None)
                    except GateError as error:
                        answers.append(error)
                        if (run_id := _run_left_short(event, error)) is not None:
                            runs.lose_report(tx, run_scope(run_id))
        except BaseException as error:
            for event in events:
                self.note_failure(event, error)
            raise
        return answers

    def _decide(self, event: Mapping[str, Any], *, proposed: bool) -> Record:
        scoring = None
        try:
            while True:
                with self.store.write(self.agent) as tx:
                    settings = self._settings(tx)
                    step = self._step(tx, settings, event, proposed, scoring)
                    if isinstance(step, Record):
                        return step
                    from remit.gate.scoring.session import begin

                    assert self._scorer is not None
                    scoring = begin(tx, self.store, settings, self._scorer, *step)
                scoring.proceed()
        except BaseException as error:
            self.note_failure(event, error)
            raise

    def note_failure(self, event: object, error: BaseException) -> None:
        """The event was not recorded, for this reason. If it was a report, its run's marks are unknown from now on."""
        if (run_id := _run_left_short(event, error)) is not None:
            self.store.lose_run(self.agent, run_id, down=isinstance(error, StoreError))

    def _step(
        self, tx: Transaction, settings: Settings, given: Mapping[str, Any], proposed: bool, scoring: Scoring | None
    ) -> Record | _Unscored:
        _check_object(given)
        self._sweep_if_due(tx)
        self._admit(tx, given)
        check_name(given.get("event_id"), "an event needs an `event_id`, which")
        arrival = self._arrival(tx, settings, self._number_call(tx, settings, given) if proposed else given)
        id, event, _, added = arrival
        earlier = tx.find(id)
        if earlier is not None:
            if not judging.is_retry(tx, settings, arrival, earlier):
                raise Conflict(_OTHER_CONTENT if earlier.content.digests else _ONLY_MASKED)
            if settings.paused and earlier.status is Status.OBSERVED:
                raise Refused(Reason.PAUSED)  # It needs no permit, so this answer alone would let it run.
            return earlier.at(tx.now)
        if tx.has_dropped(id):
            raise Conflict("this `event_id` was used for a call whose record the memory store no longer has")
        if scoring is not None and scoring.scores:
            arrival = arrival._replace(added=(added := {**added, "scores": scoring.scores}))
        judgement = judging.judge(tx, settings, event, added)
        can_score = self._scorer is not None and settings.quota is not None and (scoring is None or not scoring.done)
        if can_score and judgement.decision.needs:
            return _Unscored(id, {**event, **added}, judgement.decision)
        notes = () if scoring is None else scoring.notes
        return judging.record_first(tx, settings, arrival, judgement, notes, self._who)

    def _arrival(self, tx: Transaction, settings: Settings, given: Mapping[str, Any]) -> judging.Arrival:
        event, sent = copy_event(given)
        return judging.Arrival(self.id_of(event["event_id"]), event, sent, self._additions(tx, settings, event))

    def _number_call(self, tx: Transaction, settings: Settings, call: Mapping[str, Any]) -> Mapping[str, Any]:
        """The call, under the event id of its present use of the model's call id."""
        if type(call.get("run_id")) is not str:
            raise Invalid("a proposed call needs a `run_id`")
        scope = run_scope(call["run_id"])
        event_id = runs.present_use(tx, scope, call["event_id"])
        while not self._can_stand_for(tx, settings, numbered := {**call, "event_id": event_id}):
            event_id = runs.next_use(tx, scope, call["event_id"])
        return numbered

    def _can_stand_for(self, tx: Transaction, settings: Settings, call: dict[str, Any]) -> bool:
        """Whether the call's event id is new, or is that of this very call while it has yet to run."""
        id = self.id_of(call["event_id"])
        earlier = tx.find(id)
        if earlier is None:
            return not tx.has_dropped(id)
        if not permits.still_stands(tx, earlier, settings):
            return False
        return judging.is_retry(tx, settings, self._arrival(tx, settings, call), earlier)

    def preview(self, event: Mapping[str, Any]) -> Decision:
        """What the engine would answer now. It saves nothing and calls no model."""
        _check_object(event)
        with self.store.read(self.agent) as tx:
            settings = self._settings(tx)
            added = self._additions(tx, settings, event)
            return judging.judge(tx, settings, dict(event), added).decision

    def approve(
        self, id: str, by: str, *, round: int | None = None, note: str = "", groups: Collection[str] = ()
    ) -> Record:
        """Gives it `approved`, `denied`, or `pending`: with new findings, or until more people have approved.

        `round` is that of the record that the approver saw. With it, nobody waives a finding that came later. `note` is
        for the agent, and `groups` are those that the host knows the person to be in.
        """
        note = masked_note(note, "note")
        with self.store.write(self.agent) as tx:
            settings = self._settings(tx)
            approver, record = self._approver(tx, by, groups), find_pending(tx, id)
            if round is not None and round != record.round:
                raise Conflict("it has asked anew since then; look at its findings again")
            if settings.paused:
                raise Refused(Reason.PAUSED)
            pending = self._pending_event(tx, settings, record)
            return answering.approve(pending, approver, note, saw_round=round is not None)

    def reject(self, id: str, by: str, *, note: str = "") -> Record:
        note = masked_note(note, "note")
        with self.store.write(self.agent) as tx:
            self._settings(tx)
            approver, record = self._approver(tx, by, ()), find_pending(tx, id)
            answers = (*record.answers, approver.answer(record, tx.now, False, note))
            return waiting.settle(tx, record.becomes(Status.REJECTED, tx.now, answers=answers), by, "reject")

    def _pending_event(self, tx: Transaction, settings: Settings, record: Record) -> PendingEvent:
        asked = waiting.find(tx, record.id)
        if asked is None:
            raise Conflict("its whole event is no longer in the store, so it can only be rejected")
        added = self._additions(tx, settings, asked.event)
        return PendingEvent(tx, settings, record, asked, added, lambda answer: self._stands(tx, answer))

    def permit(self, id: str) -> str:
        """A token that lets an allowed or approved call run once, within five minutes. It voids any earlier one."""
        with self.store.write(self.agent) as tx:
            settings = self._settings(tx)
            record = find_record(tx, id)
            reason = permits.why_no_permit(record, settings, tx.now)
            if reason is not None:
                raise Refused(reason)
            token = f"{id}.{permits.new_token()}"
            tx.update(record._replace(permit=Permit(permits.token_digest(token), tx.now + PERMIT_LIFE, self._key)))
            audit.log(tx, self._who, "permit", id)
            return token

    def consume(self, permit: str, event_id: str, run_id: str, tool: str, arguments: object = None) -> Record:
        """Spend a permit on exactly this call. Run the tool only if this returns."""
        binding = digests_of({"event_id": event_id, "run_id": run_id, "tool": tool, "arguments": arguments}).binding
        with self.store.write(self.agent) as tx:
            settings = self._settings(tx)
            record = tx.find(permit.partition(".")[0]) if isinstance(permit, str) else None
            if record is None:
                raise Refused(Reason.UNKNOWN_PERMIT)
            reason = permits.why_not_consumed(tx, record, settings, permit, binding)
            if reason is None and self._has_standing(tx, record):
                record = record.becomes(Status.CONSUMED, tx.now)
                tx.update(record)
                audit.log(tx, self._who, "consume", record.id)
                return record
            reason = reason or Reason.REVOKED
            audit.log(tx, self._who, "refuse", record.id, reason.value)
        raise Refused(reason)  # Out here, so that the attempt stays in the audit chain.

    def _has_standing(self, tx: Transaction, record: Record) -> bool:
        """Whether those who asked for the permit, and approved its call, still may."""
        assert record.permit is not None
        approvals = (answer for answer in record.answers if not answer.lapsed)
        return self._is_live(tx, record.permit.key) and all(self._stands(tx, answer) for answer in approvals)

    def receipt(self, id: str, status: str, result_digest: str = "", summary: str = "") -> Record:
        """Say what came of a consumed call. The same receipt may be sent again."""
        receipt = permits.read_receipt(status, result_digest, summary)
        with self.store.write(self.agent) as tx:
            settings = self._settings(tx)
            record = find_record(tx, id)
            if record.status is not Status.CONSUMED:
                raise Conflict(f"only a consumed call has a receipt, and its status is {record.at(tx.now).status}")
            if record.content.masked().hides_secrets or judging.redacts(settings.evaluator, "context"):
                receipt = receipt._replace(result_digest="")  # A masked value in the result could be guessed from it.
            if record.kept_receipt is None:
                record = record._replace(outcome=permits.check_outcome(status), kept_receipt=receipt)
                tx.update(record)
                tx.apply({OWN: {RECEIPTS_SEEN: True}})
                audit.log(tx, self._who, "receipt", id, receipt.status)
            elif record.kept_receipt != receipt:
                raise Conflict("the call already has another receipt")
            return record

    def ran(self, id: str, outcome: str = "unknown") -> Record:
        """For a host that runs tools itself, without permits: this call ran. Saying so again changes nothing.

        One that was not charged yet, such as an `ask` that the host put to its user, is charged now.
        """
        result = permits.check_outcome(outcome)
        with self.store.write(self.agent) as tx:
            settings = self._settings(tx)
            record = find_record(tx, id)
            if record.kind != "tool_call":
                raise Invalid("only a tool call can run")
            if record.status is Status.CONSUMED or record.outcome is not None:
                return record.at(tx.now)
            if not record:
                # Once a wait has ended, the masked event is all that is left to charge by.
                asked = waiting.find(tx, id)
                event = record.event if asked is None else asked.event
                added = self._additions(tx, settings, event)
                judging.apply_changes(tx, judging.judge(tx, settings, event, added, Mode(ran=True, again=True)))
            if record.status is not Status.OBSERVED:
                record = record.becomes(Status.CONSUMED, tx.now)
            return waiting.settle(tx, record._replace(outcome=result), self._who, "ran")

    def release(self, run_id: str) -> None:
        """With `hold_asks`: the run's asked calls were not let through, so end their waits and free what they held."""
        with self.store.write(self.agent) as tx:
            self._settings(tx)
            for record in map(tx.find, holds.take_listed(tx, run_scope(run_id))):
                if record is not None and record.status is Status.PENDING:
                    waiting.settle(tx, record.becomes(Status.EXPIRED, tx.now), self._who, "release")

    def entries(self, name: str | None = None, *, limit: int | None = None) -> list[LastingEntry]:
        """The marks and remembered values that outlast a run and have not lapsed, under one name or under all."""
        with self.store.read(self.agent) as tx:
            return list(islice(self._lasting(tx, name)[0].entries(name), limit))

    def forget(
        self, name: str | None = None, *, id: str | None = None, key: Any = None, only_unknown: bool = False
    ) -> None:
        """Drop such entries: all of them, or the one with this `id` or this `key`, or only those that are unknown."""
        with self.store.write(self.agent) as tx:
            memory, changes = self._lasting(tx, name)
            retention.commit(tx, merge_changes(changes, memory.clear(name, id=id, key=key, only_unknown=only_unknown)))
            audit.log(tx, self._who, "forget", name or "*", "unknown" if only_unknown else "")

    def _lasting(self, tx: Transaction, name: str | None) -> tuple[LastingMemory, Changes]:
        evaluator, _, changes = current_state(tx, self._settings(tx).evaluator)
        if name is not None and all(slot.name != name for slot in evaluator.slots.lasting):
            raise NotFound("the ruleset keeps nothing for a time under this name")
        return LastingMemory(evaluator.slots, tx, tx.now * 1_000, changes), changes

    def id_of(self, event_id: str) -> str:
        """The id that this event's record has, or would have."""
        return record_id(self.agent, event_id)

    def get(self, id: str) -> Record:
        with self.store.read(self.agent) as tx:
            self._settings(tx)
            return find_record(tx, id).at(tx.now)

    def provenance(self, id: str) -> list[Provenance]:
        """Where the agent saw each value of a call that came from no origin which the rules trust."""
        with self.store.read(self.agent) as tx:
            settings, record = self._settings(tx), find_record(tx, id)
            values = doubtful_values(tx, settings, record)
        return provenance(self.store, record, values)

    def proposed(self, run_id: str, call_id: str) -> Record | None:
        """The record of the latest call that was proposed under a model's call id."""
        check_name(call_id, "a call id")
        with self.store.read(self.agent) as tx:
            record = tx.find(self.id_of(runs.present_use(tx, run_scope(run_id), call_id)))
            return None if record is None else record.at(tx.now)

    def records(self, **filters: Any) -> Page:
        """A page of this agent's records. The filters are the fields of `Query`."""
        return self.store.page(Query(agents=(self.agent,), **filters))

    def export(self, **filters: Any) -> Iterator[dict[str, Any]]:
        """This agent's events, masked, oldest first, as `remit preview` reads them."""
        query = Query(agents=(self.agent,), oldest_first=True, **filters)
        return (record.event for record in self.store.records(query))

    def sweep(self) -> None:
        """Do all of the housekeeping that is due. Deciding does it too, so only an idle agent needs this."""
        done = False
        while not done:
            with self.store.write(self.agent) as tx:
                done = self._sweep(tx)

    def _sweep_if_due(self, tx: Transaction) -> None:
        if not 0 <= tx.now - self.store.last_sweep.get((self.agent, self._retention), 0) < retention.SWEEP_INTERVAL:
            self._sweep(tx)

    def _sweep(self, tx: Transaction) -> bool:
        done = retention.sweep(tx, self._retention)
        self.store.last_sweep[self.agent, self._retention] = tx.now if done else 0
        return done

    def close(self) -> None:
        """Close the store's idle connections. It connects again if it is used again."""
        self.store.close()


def _check_object(event: object) -> None:
    if type(event) is not dict and not isinstance(event, Mapping):
        raise Invalid("an event must be a JSON object")


def _run_left_short(event: object, error: BaseException) -> str | None:
    """The run that now lacks a report, if the event was one and its sender had the right to send it.

    A conflict counts too, or an agent could keep a report out by taking its `event_id` first.
    """
    if isinstance(error, Forbidden | NotFound | Refused | Unauthorized) or not isinstance(event, Mapping):
        return None
    run_id = event.get("run_id")
    return run_id if isinstance(run_id, str) and event.get("kind") != "tool_call" else None


def record_id(agent: str, event_id: str) -> str:
    return digest(f"{agent}\0{readable(event_id)}")


def find_pending(tx: Transaction, id: str) -> Record:
    record = find_record(tx, id).at(tx.now)
    if record.status is not Status.PENDING:
        by = f" by {record.answers[-1].name}" if record.status in (Status.APPROVED, Status.REJECTED) else ""
        raise Conflict(f"it is not waiting for approval: it is {record.status}{by}")
    return record


def find_record(tx: Transaction, id: str) -> Record:
    record = tx.find(id) if isinstance(id, str) else None
    if record is None:
        raise NotFound("there is no decision with this id")
    return record
