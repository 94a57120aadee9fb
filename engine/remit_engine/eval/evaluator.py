"""Step 5 of a decision, and the verdict. Evaluation is pure: it reads the state and gives back the changes to make.

Nothing here raises. Whatever goes wrong is a denial.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from remit_engine.canonical import compact
from remit_engine.decision import Decision, EngineRule, Redaction, Ticket, Verdict, Waived, plain_decision, refusal
from remit_engine.eval.clauses.asks import apply_waivers
from remit_engine.eval.clauses.findings import Fired, with_place
from remit_engine.eval.clauses.limits import name_of
from remit_engine.eval.clauses.masked import masked_context, without_masked
from remit_engine.eval.clauses.redact import answered_call_redactions, redactions
from remit_engine.eval.clauses.writes import (
    Write,
    Writer,
    parts_of,
    plan_writes,
    unknown_write,
    write_lasting,
    write_to_run,
    writer_of,
)
from remit_engine.eval.context import EvalContext
from remit_engine.eval.program import CheckedEvent, Programs
from remit_engine.eval.validate import HISTORY_LOST, EventValidator
from remit_engine.events.model import TOOL_KEY
from remit_engine.functions.registry import load_extras, load_operators
from remit_engine.functions.time import Time
from remit_engine.numbers import Exact
from remit_engine.plan.file import PlanError
from remit_engine.plan.model import FORMS, KINDS, Mark, Plan, Remember
from remit_engine.plan.selection import may_select
from remit_engine.state.cells import LOST, Changes, Draft, State, digest
from remit_engine.state.slots import Slots
from remit_engine.unknown import Unknown, any_of

_VERDICTS = _DENY, _ASK, _ALLOW = Verdict.DENY, Verdict.ASK, Verdict.ALLOW  # By a finding's leniency.
_finding_of = attrgetter("finding")
_UNBOUND = ("time", "scores", "facts", "meta")


class Mode(NamedTuple):
    """Why an event is being judged, where that is not simply to decide it."""

    approves: Ticket | None = None
    """A person approved this `ask`: waive what they were shown."""

    ran: bool = False
    """It happened, whatever the verdict: make its changes."""

    again: bool = False
    """It was decided once already: `events` limits are neither checked nor counted, and a report is not applied."""

    held: Mapping[str, Exact] = {}
    """Amounts, from `Evaluator.amounts`, that count against limits although they are not charged yet."""

    named: bool = False
    """With `approves`: the host has seen that the people who approved meet each of the ticket's quorums."""

    def applies(self, is_call: bool, verdict: Verdict) -> bool:
        """Whether an event with this verdict makes its changes: a call if it goes ahead, a report the first time."""
        return verdict is _ALLOW or self.ran if is_call else not self.again and self.approves is None


FIRST_TIME = Mode()


class Evaluator:
    """Safe to share between threads: it holds only what it has built from the plan."""

    def __init__(self, plan: Plan, aliases: Mapping[str, str] | None = None) -> None:
        if lacking := load_operators({node.op for node in plan.nodes}, built_in=FORMS):
            raise PlanError(f"the plan uses {min(lacking)!r}, which this release does not have; upgrade Remit")
        if advice := load_extras({node.op for node in plan.nodes}):
            raise PlanError(advice)
        self.plan = plan
        self.slots = Slots(plan, aliases)
        self._programs = Programs(plan, self.slots)
        self.validator = EventValidator(plan, self._programs)
        self.read = self.validator.read
        self.expressions = self._programs.expressions
        self._aliased: Evaluator | None = None

    def with_aliases(self, aliases: Mapping[str, str]) -> Evaluator:
        """The evaluator for a state with this `Layout.aliases`."""
        if aliases == self.slots.aliases:
            return self
        aliased = self._aliased
        if aliased is None or aliased.slots.aliases != aliases:
            aliased = self._aliased = Evaluator(self.plan, aliases)
        return aliased

    def judge(self, ctx: CheckedEvent, state: State, mode: Mode = FIRST_TIME) -> tuple[Decision, Changes]:
        """The decision on an event that `read` has read, and the changes that follow from it."""
        program = ctx.program
        try:
            ctx.state = state
            fired: list[Fired] = []
            writers = program.writers
            if ctx.fault is None:
                objections = program.objections
                if program.shortlist is not None:
                    objections, writers = program.shortlist.pick(ctx)
                for condition, check in objections:
                    if (truth := condition(ctx)) is not False:
                        found = check.fired if truth is True else check.in_doubt(truth)
                        fired.append(with_place(found, ctx) if check.loops and ctx.deciding_item is not None else found)
            if program.is_simple and mode is FIRST_TIME and not (ctx.undated or (fired and program.qualifies_asks)):
                return self._conclude(ctx, fired, ()), {}
            return self._judge_further(ctx, fired, writers, mode)
        except Exception as error:
            decision = refusal(EngineRule.ERROR, f"the engine failed ({type(error).__name__})", ctx.event_id)
            return decision, {} if program.is_simple else self._lose_event(ctx, mode)

    def _judge_further(
        self, ctx: CheckedEvent, fired: list[Fired], writers: Sequence[Writer], mode: Mode
    ) -> tuple[Decision, Changes]:
        program, (ticket, _, again, held, _) = ctx.program, mode
        if ticket is not None:
            if ticket.binding != self._binding(ctx):
                return refusal(EngineRule.APPROVAL, "the approval is for another event or plan", ctx.event_id), {}
            if ticket.quorums and not mode.named:
                return refusal(EngineRule.APPROVAL, _needs_names(ticket), ctx.event_id), {}
            again = True
        if program is HISTORY_LOST:
            return self._conclude(ctx, fired, ()), self._lose_event(ctx, mode)
        applied = again and not program.is_call
        places, doubts = _find_masked(ctx) if program.redactors or program.call_redactors else ((), ())
        charges = []
        for counter in program.counters:
            if not (again and counter.counts_events) and (charge := counter.check(ctx, fired, held, applied)):
                charges.append(charge)
        if program.unlisted is not None:
            fired.append(program.unlisted)
        waived: Sequence[Waived] = ()
        approved: Sequence[str] = ()
        if fired:
            fired, waived, approved = _settle_asks(ctx, fired, ticket)
        writes = plan_writes(writers, ctx) if writers and not applied else ()

        decision = self._conclude(ctx, fired, approved)
        if waived and decision.verdict is not _DENY:
            decision = decision.replace(waived=waived)
        if places:
            decision = decision.replace(redactions=places)
        if (writes or doubts) and self.plan.scores and decision.verdict is not _DENY:
            decision = _needing_scores(decision, [*parts_of(writes), *doubts])
        happens = mode.applies(program.is_call, decision.verdict)
        changes: Changes = {}
        for counter, (scope, cell), amount, reading in charges:
            if (happens or counter.counts_events) and (charged := counter.window.charge(reading, cell, amount)):
                changes[scope] = changes[scope] | charged if scope in changes else charged
        if writes or ctx.undated:
            _write(ctx, writes if happens else (), changes)
        if program.indexer and happens:
            program.indexer.note(ctx, changes)
        return decision, changes

    def _conclude(self, ctx: CheckedEvent, fired: list[Fired], approved: Sequence[str]) -> Decision:
        event_id = ctx.sent.get("event_id")
        if type(event_id) is not str:
            event_id = None
        if (fault := ctx.fault) is not None:
            return Decision(_DENY, event_id, (fault.finding,), missing_key=fault.missing_key)
        if not fired:
            return plain_decision(_ALLOW, event_id, ())
        fired.sort()
        verdict, findings = _VERDICTS[fired[0].leniency], tuple(map(_finding_of, fired))
        if verdict is _DENY:
            return plain_decision(verdict, event_id, findings)
        needs, ticket = sorted({score for each in fired for score in each.needs}), None
        if verdict is _ASK:
            asked = {each.id for each in fired if each.finding.action == "ask" and each.quorum is None}
            quorums = tuple(each.quorum for each in fired if each.quorum is not None)
            ticket = Ticket(self._binding(ctx), tuple(sorted(asked.union(approved))), quorums)
        return Decision(verdict, event_id, findings, needs, ticket=ticket)

    def _binding(self, ctx: CheckedEvent) -> str:
        bound = {key: value for key, value in ctx.sent.items() if key not in _UNBOUND}
        return "" if Unknown in map(type, bound.values()) else digest(self.plan.digest + compact(bound))

    def lose_report(self, state: State, now_ns: int | None) -> Changes:
        """A report could not be read at all, so each lasting entry that a report can write becomes unknown.

        The host marks the report's run as lost, if it knows the run.
        """
        ctx = EvalContext()
        ctx.state, ctx.fields = state, {} if now_ns is None else {"time": Time(now_ns)}
        return self._doubt_lasting(ctx, [kind for kind in KINDS if kind != "tool_call"], None)

    def _lose_event(self, ctx: CheckedEvent, mode: Mode) -> Changes:
        """What the event should have written is lost, and that must not read as "nothing happened"."""
        kind = ctx.fields["kind"]
        if not mode.applies(kind == "tool_call", _DENY):
            return {}
        changes: Changes = {ctx.scope: {LOST: True}} if "run_id" in ctx.fields else {}
        name = ctx.fields.get(TOOL_KEY.get(kind, ""))
        with suppress(Exception):  # If the state cannot be read, the host learns that as it applies the changes.
            changes |= self._doubt_lasting(ctx, [kind], name if type(name) is str else None)
        return changes

    def _doubt_lasting(self, ctx: EvalContext, kinds: Sequence[str], tool: str | None) -> Changes:
        rules = (rule for rule in self.plan.rules if any(may_select(self.plan, rule, kind, tool) for kind in kinds))
        clauses = (clause for rule in rules for clause in rule.clauses if isinstance(clause, Mark | Remember))
        return write_lasting([unknown_write(writer_of(clause, self.slots)) for clause in clauses], ctx)

    def amounts(self, ctx: CheckedEvent, state: State) -> dict[str, Exact]:
        """What a call would charge if it went ahead."""
        ctx.state = state
        if ctx.program.redactors:
            _find_masked(ctx)
        charges = [counter.check(ctx, [], {}, False) for counter in ctx.program.counters]
        return {
            name_of(place): amount for counter, place, amount, _ in filter(None, charges) if not counter.counts_events
        }

    def granted(self, tool: str, actor: Any = None, facts: Any = None) -> bool | None:
        """Whether a call of the tool gets past steps 2 and 3; `None` if that depends on what is not given here."""
        ctx = self.read({"run_id": "", "kind": "tool_call", "tool": tool, "actor": actor, "facts": facts})
        if tool not in self.plan.tools:
            return self.plan.default_ask
        truths = [any_of(condition(ctx) for condition in each.conditions) for each in ctx.program.permissions]
        if any(truth is False for truth in truths):
            return False
        return True if all(truth is True for truth in truths) else None


def _find_masked(ctx: CheckedEvent) -> tuple[Sequence[Redaction], Sequence[Any]]:
    """Sets `ctx.masked`. Gives the places that the event's `redact` clauses name, and their conditions' values."""
    program = ctx.program
    truths, places = redactions(program.redactors, ctx)
    hidden = [*places, *answered_call_redactions(program.call_redactors, ctx)]
    ctx.masked = masked_context(ctx, hidden) if hidden and program.uses_state else None
    return places, truths


def _settle_asks(
    ctx: CheckedEvent, fired: list[Fired], ticket: Ticket | None
) -> tuple[list[Fired], Sequence[Waived], Sequence[str]]:
    """The findings that are left after waivers and an approval, those waivers, and the ids of what was approved."""
    named, waivers = ctx.program.named_approvals, ctx.program.waivers
    if named:
        fired = [named[each.id].complete(ctx, each) if each.id in named else each for each in fired]
    fired, waived = apply_waivers(ctx, fired, waivers) if waivers else (fired, [])
    if ticket is None:
        return fired, waived, ()
    approved = (*ticket.shown, *(quorum.id for quorum in ticket.quorums))
    return [each for each in fired if each.finding.action != "ask" or each.id not in approved], waived, approved


def _needing_scores(decision: Decision, values: Sequence[Any]) -> Decision:
    wanted = (score for value in values if type(value) is Unknown for score in value.scores)
    return decision.replace(needs=sorted({*decision.needs, *wanted}))


def _needs_names(ticket: Ticket) -> str:
    return f"it needs the approval of {' and '.join(dict.fromkeys(map(str, ticket.quorums)))}, by name"


def _write(ctx: CheckedEvent, writes: Sequence[Write], changes: Changes) -> None:
    """Adds what the clauses mark and remember to the changes."""
    if ctx.masked is not None:
        writes = [without_masked(write, ctx.masked) for write in writes]
    scope = ctx.scope
    draft = Draft(ctx.cells(scope), changes.get(scope, {}))
    write_to_run(writes, draft)
    if draft.changes:
        changes[scope] = draft.changes
    if ctx.undated or (ctx.program.writes_lasting and any(each.writer.lasts and each.value != [] for each in writes)):
        changes |= write_lasting(writes, ctx)
