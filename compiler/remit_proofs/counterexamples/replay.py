"""Judges an example with the engine itself. Only an example that passes here is reported."""

from __future__ import annotations

from collections.abc import Sequence

from remit_engine import Decision, Engine, Finding, Redaction
from remit_engine.plan.model import Redact
from remit_proofs.counterexamples.trial import Step, Trial, approve
from remit_proofs.plans.pair import Pair
from remit_proofs.results import VERDICTS, Change, Move, Situation, VerdictMove


def confirm(pair: Pair, situation: Situation, move: Move, steps: Sequence[Step]) -> Change | None:
    """Replays the steps on two fresh engines, as a user would.

    If only one plan asks about an earlier call, and the example does not say that it is approved, the example must hold
    either way.
    """
    run = [step for step in steps for _ in range(step.repeat)]
    for approves in (True, False):
        decisions = _replay(pair, run, approves=approves)
        if decisions is None or not shows(move, *decisions):
            return None
    assert decisions is not None
    old, new = decisions
    events, approved = [step.event for step in run], [at for at, step in enumerate(run[:-1]) if step.is_approved]
    verdicts = old.verdict.value, new.verdict.value
    return Change(situation, move, _causes(pair, run, move, decisions), events, verdicts, approved)


def is_shown(trial: Trial, move: Move) -> bool:
    """Quicker than `confirm`, since a trial keeps its decisions."""
    *earlier, last = trial.steps
    if not shows(move, *trial.decisions(last)):
        return False
    is_first_difference = all(old.verdict == new.verdict for old, new in map(trial.decisions, earlier))
    return is_first_difference or confirm(trial.pair, last.situation, move, trial.steps) is not None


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


def _replay(pair: Pair, run: Sequence[Step], *, approves: bool) -> tuple[Decision, Decision] | None:
    """The two decisions on the last event, or `None` if the plans fall out of step before it."""
    engines = old, new = Engine(pair.old.evaluator), Engine(pair.new.evaluator)
    for step in run[:-1]:
        decisions = old.decide(step.event), new.decide(step.event)
        if not are_in_step(step.situation.kind, *decisions):
            return None
        if step.is_approved or (approves and decisions[0].verdict != decisions[1].verdict):
            for engine, decision in zip(engines, decisions, strict=True):
                approve(engine, step.event, decision)
    return old.decide(run[-1].event), new.decide(run[-1].event)


def _causes(pair: Pair, run: Sequence[Step], move: Move, decisions: tuple[Decision, Decision]) -> list[Finding]:
    strict, lenient = decisions if move.loosens else decisions[::-1]
    if move.what == "approvers":
        rules = {quorum.rule for quorum in strict.unmatched_quorums(lenient)}
        return [each for each in strict.findings if each.rule in rules]
    if move.what == "verdict":
        return [each for each in strict.findings if each.action == strict.verdict]
    side = pair.strict(move)
    engine = Engine(side.evaluator)
    for step in run[:-1]:
        decision = engine.decide(step.event)
        if step.is_approved:
            approve(engine, step.event, decision)
    fired = (each for each in engine.trace(run[-1].event).clauses() if each.effect.name == "FIRED")
    masking = [(each.rule, each.clause) for each in fired if isinstance(each.clause, Redact)]
    changed = [each for each in masking if pair.is_new_clause(side, side.by_place[each[1].at])]
    return [Finding(rule, clause.action, clause.at, clause.text) for rule, clause in changed or masking]


def _is_masked(place: Redaction, masks: Sequence[Redaction]) -> bool:
    if any(each.start is None and f"{place.path}/".startswith(f"{each.path}/") for each in masks):
        return True
    spans = (range(each.start or 0, each.end or 0) for each in masks if each.path == place.path)
    return place.start is not None and set(range(place.start, place.end or 0)) <= set[int]().union(*spans)
