"""Step 5 of a decision, and the verdict. Evaluation is pure: it reads the state and gives back the changes to make.

Nothing here raises. Whatever goes wrong is a denial.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from remit_engine.decision import Decision, Ticket, Verdict, refusal
from remit_engine.eval.context import EvalContext
from remit_engine.eval.findings import Fired
from remit_engine.eval.program import Programs
from remit_engine.events.json import compact
from remit_engine.events.validate import HISTORY_LOST, EventValidator
from remit_engine.functions import registry as operators
from remit_engine.numbers import Exact
from remit_engine.plan.file import PlanError
from remit_engine.plan.model import FORMS, Plan
from remit_engine.redaction import in_order
from remit_engine.state.cells import LOST, Changes, Draft, State, digest
from remit_engine.state.counters import Charge, name_of
from remit_engine.state.writes import Write, make_writes, parts_of, plan_writes
from remit_engine.unknown import Unknown, any_of

if TYPE_CHECKING:
    from remit_engine.eval.explain import Explanation

_VERDICTS = _DENY, _ASK, _ALLOW = Verdict.DENY, Verdict.ASK, Verdict.ALLOW  # By a finding's leniency.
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


FIRST_TIME = Mode()


class Evaluator:
    """Safe to share between threads: it holds only what it has built from the plan."""

    def __init__(self, plan: Plan) -> None:
        used = {node.op for node in plan.nodes}
        operators.load_operators(used)
        if lacking := used.difference(FORMS, operators.FUNCTIONS, operators.TESTS):
            raise PlanError(f"the plan uses {min(lacking)!r}, which this release does not have; upgrade Remit")
        self.plan = plan
        self._programs = Programs(plan)
        self.read = EventValidator(plan, self._programs).read
        self.outcomes, self.unlisted_outcomes = self._programs.outcomes, self._programs.unlisted_outcomes

    def judge(self, ctx: EvalContext, state: State, mode: Mode = FIRST_TIME) -> tuple[Decision, Changes]:
        """The decision on an event that `read` has read, and the changes that follow from it."""
        program = ctx.program
        try:
            ctx.state = state
            fired: list[Fired] = []
            if ctx.fault is None:
                for condition, check in program.objections:
                    truth = condition(ctx)
                    if truth is not False:
                        fired.append(check.fired if truth is True else check.in_doubt(truth))
            if program.is_simple and mode is FIRST_TIME:
                return self._conclude(ctx, fired, ()), {}
            return self._judge_further(ctx, fired, mode)
        except Exception as error:
            decision = refusal("remit.error", f"the engine failed ({type(error).__name__})", ctx.event_id)
            return decision, _lost(ctx) if program.writers and not program.is_call else {}

    def _judge_further(self, ctx: EvalContext, fired: list[Fired], mode: Mode) -> tuple[Decision, Changes]:
        program, (ticket, ran, again, held) = ctx.program, mode
        if ticket is not None:
            if ticket.binding != self._binding(ctx):
                return refusal("remit.approval", "the approval is for another event or plan", ctx.event_id), {}
            again = True
        if program is HISTORY_LOST:
            return self._conclude(ctx, fired, ()), _lost(ctx)
        applied = again and not program.is_call
        charges = []
        for counter in program.counters:
            if not (again and counter.counts_events) and (charge := counter.check(ctx, fired, held, applied)):
                charges.append(charge)
        if program.unlisted is not None:
            fired.append(program.unlisted)
        waived = () if ticket is None else ticket.shown
        if waived:
            fired = [each for each in fired if each.finding.action != "ask" or each.id not in waived]
        writes = plan_writes(program.writers, ctx) if program.writers and not applied else ()

        decision = self._conclude(ctx, fired, waived)
        masking = [(when(ctx), find) for when, find in program.redactors] if program.redactors else ()
        if masking:
            decision.redactions = in_order(at for truth, find in masking if truth is not False for at in find(ctx))
        if (writes or masking) and self.plan.scores and decision.verdict is not _DENY:
            parts = [*parts_of(writes), *(truth for truth, _ in masking)]
            wanted = (score for part in parts if type(part) is Unknown for score in part.scores)
            decision.needs = sorted({*decision.needs, *wanted})
        return decision, _changes(ctx, charges, writes, decision.verdict is _ALLOW or ran or not program.is_call)

    def _conclude(self, ctx: EvalContext, fired: list[Fired], waived: Sequence[str]) -> Decision:
        decision = Decision()
        event_id = ctx.sent.get("event_id")
        if type(event_id) is str:
            decision.event_id = event_id
        if ctx.fault is not None:
            decision.findings = [ctx.fault.finding]
        elif not fired:
            decision.verdict = _ALLOW
        else:
            fired.sort()
            decision.findings = [each.finding for each in fired]
            decision.verdict = verdict = _VERDICTS[fired[0].leniency]
            if verdict is not _DENY:
                decision.needs = sorted({score for each in fired for score in each.needs})
            if verdict is _ASK:
                asked = {each.id for each in fired if each.finding.action == "ask"}
                decision.ticket = Ticket(self._binding(ctx), sorted(asked.union(waived)))
        return decision

    def _binding(self, ctx: EvalContext) -> str:
        bound = {key: value for key, value in ctx.sent.items() if key not in _UNBOUND}
        return "" if Unknown in map(type, bound.values()) else digest(self.plan.digest + compact(bound))

    def scopes(self, ctx: EvalContext) -> list[str]:
        """Every scope that judging the event may read or write, sorted, so that a store can lock them first."""
        if not ctx.program.uses_state:
            return []
        try:
            places = [counter.place(ctx) for counter in ctx.program.counters if counter.is_timed]
        except Exception:  # `judge` meets the same failure, and denies.
            places = []
        return sorted({ctx.scope, *(place[0] for place in places if not isinstance(place, Unknown))})

    def amounts(self, ctx: EvalContext, state: State) -> dict[str, Exact]:
        """What a call would charge if it went ahead."""
        ctx.state = state
        charges = [counter.check(ctx, [], {}, False) for counter in ctx.program.counters]
        return {name_of(place): amount for counter, place, amount in filter(None, charges) if not counter.counts_events}

    def granted(self, tool: str, actor: Any = None, facts: Any = None) -> bool | None:
        """Whether a call of the tool gets past steps 2 and 3; `None` if that depends on what is not given here."""
        ctx = self.read({"run_id": "", "kind": "tool_call", "tool": tool, "actor": actor, "facts": facts})
        if tool not in self.plan.tools:
            return self.plan.default_ask
        truths = [any_of(condition(ctx) for condition in each.conditions) for each in ctx.program.permissions]
        if any(truth is False for truth in truths):
            return False
        return True if all(truth is True for truth in truths) else None

    def explain(self, event: object, state: State) -> Explanation:
        """The decision, and each clause that selected the event with the value of each of its parts."""
        from remit_engine.eval.explain import explain  # A process that only decides need not load it.

        ctx = self.read(event)
        decision, _ = self.judge(ctx, state)
        return explain(self._programs.expressions, ctx, decision)


def _lost(ctx: EvalContext) -> Changes:
    """What a report should have marked is lost, and that must not read as "nothing happened"."""
    return {ctx.scope: {LOST: True}}


def _changes(ctx: EvalContext, charges: Sequence[Charge], writes: Sequence[Write], happens: bool) -> Changes:
    changes: Changes = {}
    for counter, place, amount in charges:
        if (happens or counter.counts_events) and (charged := counter.charge(ctx, place, amount)):
            changes[place[0]] = changes[place[0]] | charged if place[0] in changes else charged
    if writes and happens:
        scope = ctx.scope
        draft = Draft(ctx.cells(scope), changes.get(scope, {}))
        make_writes(writes, draft)
        if draft.changes:
            changes[scope] = draft.changes
    return changes
