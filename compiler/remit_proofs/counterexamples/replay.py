"""Judges an example with the engine itself. Only an example that passes here is reported."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from remit_engine import Decision, Engine, Finding, Mode, Redaction
from remit_engine.plan.model import Redact
from remit_proofs.counterexamples.trial import Step
from remit_proofs.plans.pair import Pair
from remit_proofs.results import VERDICTS, Change, Move, Situation, VerdictMove


def confirm(pair: Pair, situation: Situation, move: Move, steps: Sequence[Step]) -> Change | None:
    """Replays the steps on two fresh engines, as a user would.

    If only one plan asks about an earlier call, the example must hold whether or not that call is approved.
    """
    events = [step.event for step in steps for _ in range(step.repeat)]
    for approves in (True, False):
        decisions = _replay(pair, events, approves=approves)
        if decisions is None or not shows(move, *decisions):
            return None
    assert decisions is not None
    old, new = decisions
    return Change(
        situation, move, _causes(pair, events, move, decisions), events, (old.verdict.value, new.verdict.value)
    )


def shows(move: Move, old: Decision, new: Decision) -> bool:
    if isinstance(move, VerdictMove):
        return (old.verdict, new.verdict) == (VERDICTS[move.old], VERDICTS[move.new])
    strict, lenient = (old, new) if move.loosens else (new, old)
    if move.what == "approvers":
        return old.verdict == new.verdict == "ask" and any(strict.unmatched_quorums(lenient))
    return any(not _is_masked(place, lenient.redactions) for place in strict.redactions)


def are_in_step(kind: str, old: Decision, new: Decision) -> bool:
    """Whether an event gets one verdict, or can happen under both plans. If not, a later move only echoes this one."""
    return old.verdict == new.verdict or kind != "tool_call" or "deny" not in (old.verdict, new.verdict)


def _replay(pair: Pair, events: Sequence[dict[str, Any]], *, approves: bool) -> tuple[Decision, Decision] | None:
    """The two decisions on the last event, or `None` if the plans fall out of step before it."""
    engines = old, new = Engine(pair.old.evaluator), Engine(pair.new.evaluator)
    for event in events[:-1]:
        decisions = old.decide(event), new.decide(event)
        if not are_in_step(event["kind"], *decisions):
            return None
        if approves and decisions[0].verdict != decisions[1].verdict:
            for engine, decision in zip(engines, decisions, strict=True):
                if decision.ticket is not None:
                    engine.decide(event, Mode(approves=decision.ticket, named=True))
    return old.decide(events[-1]), new.decide(events[-1])


def _causes(
    pair: Pair, events: Sequence[dict[str, Any]], move: Move, decisions: tuple[Decision, Decision]
) -> list[Finding]:
    strict, lenient = decisions if move.loosens else decisions[::-1]
    if move.what == "approvers":
        rules = {quorum.rule for quorum in strict.unmatched_quorums(lenient)}
        return [each for each in strict.findings if each.rule in rules]
    if move.what == "verdict":
        return [each for each in strict.findings if each.action == strict.verdict]
    side = pair.strict(move)
    engine = Engine(side.evaluator)
    for event in events[:-1]:
        engine.decide(event)
    fired = (each for each in engine.trace(events[-1]).clauses() if each.effect.name == "FIRED")
    masking = [(each.rule, each.clause) for each in fired if isinstance(each.clause, Redact)]
    changed = [each for each in masking if pair.is_new_clause(side, side.by_place[each[1].at])]
    return [Finding(rule, clause.action, clause.at, clause.text) for rule, clause in changed or masking]


def _is_masked(place: Redaction, masks: Sequence[Redaction]) -> bool:
    if any(each.start is None and f"{place.path}/".startswith(f"{each.path}/") for each in masks):
        return True
    spans = (range(each.start or 0, each.end or 0) for each in masks if each.path == place.path)
    return place.start is not None and set(range(place.start, place.end or 0)) <= set[int]().union(*spans)
