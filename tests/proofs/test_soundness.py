"""What is called proved holds on generated runs, and every example replays."""

import os
from contextlib import suppress
from itertools import chain
from random import Random

import pytest
from hypothesis import given, settings

import remit
from benchmarks.diff_edits import examples_replay
from benchmarks.edits import HARMLESS, edits_of
from remit_engine import Mode, mask
from remit_engine.events.model import TOOL_KEY
from remit_proofs import compare, find_dead_clauses
from remit_proofs.results import VERDICTS, ObligationMove, VerdictMove
from tests.model.generate import CATALOGUE, compile_statements, randoms, rulesets
from tests.proofs import additions

FEWER = settings(max_examples=settings.default.max_examples // 4)
EDITS = int(os.environ.get("REMIT_EDITS", 60))
PEOPLE = [{"x": ["finance"]}, {"a": ["finance"]}, {"x": ["finance"], "b": ["finance"]}, {}]


def mutant_of(text, random):
    """Each kind of edit is as likely as any other."""
    edits = list(edits_of(text, "policy.remit", CATALOGUE["data"]))
    while True:
        kind = random.choice(sorted({edit.kind for edit in edits}))
        edit = random.choice([edit for edit in edits if edit.kind == kind])
        with suppress(remit.CompileError):
            return edit, compile_statements([edit.applied_to(text)])


def with_additions(random):
    while True:
        with suppress(remit.CompileError):
            return compile_statements([text := additions.ruleset(random)]), text


def runs(random):
    return [additions.run(random) for _ in range(12)]


def moves_between(event, old, new):
    if old.verdict != new.verdict:
        yield VerdictMove(VERDICTS.index(old.verdict), VERDICTS.index(new.verdict))
    for loosens, strict, lenient in ((True, old, new), (False, new, old)):
        is_met = lambda decision, people: not any(each.missing(people) for each in decision.quorums)  # noqa: E731
        if old.verdict == new.verdict == "ask" and any(is_met(lenient, by) > is_met(strict, by) for by in PEOPLE):
            yield ObligationMove("approvers", loosens)
        if strict.redactions and not lenient.redactions and mask(event, strict.redactions) != event:
            yield ObligationMove("redactions", loosens)


def moves_in(old, new, events, approves):
    """Up to the first call that goes ahead under only one plan, or the first denial by only one `events` limit."""
    engines = old.engine(), new.engine()
    for event in events:
        decisions = [engine.decide(event) for engine in engines]
        yield from ((event, move) for move in moves_between(event, *decisions))
        verdicts = {decision.verdict for decision in decisions}
        if len(verdicts) > 1:
            is_counted = any(" events per" in each.message for decision in decisions for each in decision.findings)
            if is_counted or (event["kind"] == "tool_call" and ("deny" in verdicts or not approves)):
                return
        for engine, decision in zip(engines, decisions, strict=True):
            if approves and decision.verdict == "ask":
                engine.decide(event, Mode(approves=decision.ticket, named=True))


def checked_result(old, text, random):
    """Of a random edit. Fails if the answer is wrong."""
    edit, new = mutant_of(text, random)
    diff, story = compare(old.plan, new.plan), f"{text}\n{edit}"
    assert examples_replay(diff, old, new), story
    assert not (diff.changes and edit.kind == HARMLESS), story
    reported = {(change.situation, change.move) for change in diff.changes}
    reported |= {(each.situation, move) for each in diff.undecided for move in each.moves}
    for events in runs(random):
        for event, move in moves_in(old, new, events, approves=random.random() < 0.5):
            tool = event.get(TOOL_KEY.get(event["kind"]))
            situation = (event["kind"], tool if tool in CATALOGUE["tools"] else None)
            assert {(situation, move), (None, move)} & reported, (event, move, story)
    return diff.result


@FEWER
@given(rulesets, randoms)
def test_no_run_shows_a_move_that_was_ruled_out(statements, random):
    checked_result(compile_statements(statements), "\n".join(statements), random)


def test_edits_that_use_the_additions_are_never_wrong_and_nearly_all_decided():
    results = [checked_result(*with_additions(random), random) for random in map(Random, range(EDITS))]
    assert results.count("undecided") <= 0.05 * EDITS


@pytest.mark.parametrize("seed", range(EDITS // 4))
def test_no_run_contradicts_a_warning(seed):
    policy, text = with_additions(random := Random(seed))
    warnings = find_dead_clauses(policy.compiled)
    dead, hidden = (
        {f"policy.remit:{each.line}:{each.column}" for each in warnings if each.code == code}
        for code in ("W101", "W103")
    )
    for decision in chain.from_iterable(map(policy.engine().decide, events) for events in runs(random)):
        fired = {finding.at for finding in decision.findings}
        assert not dead & fired, text
        assert decision.verdict == "deny" or not hidden & fired, text
