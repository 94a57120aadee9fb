"""What is called proved holds on generated runs, and every example replays."""

from itertools import chain

from hypothesis import given, settings

import remit
from benchmarks.edits import edits_of
from remit_engine.events.model import TOOL_KEY
from remit_proofs import compare, find_dead_clauses
from remit_proofs.results import VERDICTS, VerdictMove
from tests.model.generate import CATALOGUE, compile_statements, randoms, rulesets, some_events

FEWER = settings(max_examples=settings.default.max_examples // 2)


def mutant_of(text, random):
    edits = list(edits_of(text, "policy.remit"))
    for edit in random.sample(edits, len(edits)):
        try:
            return compile_statements([edit.applied_to(text)])
        except remit.CompileError:
            continue
    raise AssertionError("renaming a rule always compiles")


def runs(random):
    return [sorted(some_events(random, 25), key=lambda event: event["time"]) for _ in range(20)]


def first_difference(old, new, events, approves):
    engines = old.engine(), new.engine()
    for event in events:
        decisions = [engine.decide(event) for engine in engines]
        if decisions[0].verdict != decisions[1].verdict:
            return event, VerdictMove(*(VERDICTS.index(decision.verdict) for decision in decisions))
        if approves and decisions[0].verdict == "ask":
            for engine, decision in zip(engines, decisions, strict=True):
                engine.approve(event, decision)
    return None


@FEWER
@given(rulesets, randoms)
def test_no_run_shows_a_move_that_was_ruled_out(statements, random):
    text = "\n".join(statements)
    old, new = compile_statements([text]), mutant_of(text, random)
    diff = compare(old.plan, new.plan)
    for change in diff.to_dict()["changes"]:
        assert [[*map(each.engine().decide, change["events"])][-1].verdict for each in (old, new)] == [
            change["old"],
            change["new"],
        ]
    left_open = {(change.situation, change.move) for change in diff.changes}
    left_open |= {(each.situation, move) for each in diff.undecided for move in each.moves}
    for events in runs(random):
        if found := first_difference(old, new, events, approves=random.random() < 0.5):
            event, move = found
            tool = event.get(TOOL_KEY.get(event["kind"]))
            situation = (event["kind"], tool if tool in CATALOGUE["tools"] else None)
            assert diff.result != "same"
            assert {(situation, move), (None, move)} & left_open, (event, move, new.compiled.sources["policy.remit"])


@FEWER
@given(rulesets, randoms)
def test_a_clause_that_can_never_fire_does_not(statements, random):
    policy = compile_statements(statements)
    dead = {
        f"policy.remit:{each.line}:{each.column}" for each in find_dead_clauses(policy.compiled) if each.code == "W101"
    }
    decisions = chain.from_iterable(map(policy.engine().decide, events) for events in runs(random)[:5])
    assert not dead & {finding.at for decision in decisions for finding in decision.findings}
