"""What must hold for every ruleset and every run."""

import json
from importlib.resources import files

from hypothesis import given
from hypothesis import strategies as st
from jsonschema_rs import Draft202012Validator

from remit_engine import Engine, Plan
from remit_engine.decision import STRICTNESS
from remit_engine.plan.digest import digest_of
from tests.model.generate import CATALOGUE, compile_statements, randoms, rules, rulesets, runs
from tests.model.oracle import Oracle

PLAN_SCHEMA = Draft202012Validator(json.loads(files("remit_engine.plan").joinpath("plan.schema.json").read_text()))


def gist(decision):
    return decision.verdict, sorted((finding.rule, finding.action) for finding in decision.findings), decision.needs


@given(rulesets, runs)
def test_the_engine_agrees_with_the_oracle(statements, events):
    engine, oracle = compile_statements(statements).engine(), Oracle("\n".join(statements), CATALOGUE)
    for number, event in enumerate(events):
        assert gist(engine.decide(event)) == oracle.decide(event)[:3], (number, event)


@given(rulesets, runs, st.integers(0, 12))
def test_a_plan_and_a_state_read_back_from_json_decide_the_same(statements, events, midway):
    policy = compile_statements(statements)
    PLAN_SCHEMA.validate(json.loads(policy.to_json()))
    plan = Plan.from_json(policy.to_json())
    assert plan.to_json() == policy.to_json()
    assert digest_of(plan) == policy.digest
    original, copy = policy.engine(), Engine(plan)
    for number, event in enumerate(events):
        if number == midway:
            copy = Engine(plan, copy.save())
        assert copy.decide(event) == original.decide(event)
    assert copy.save() == original.save()


@given(rulesets, runs, randoms)
def test_the_order_of_statements_does_not_matter(statements, events, random):
    one, other = compile_statements(statements), compile_statements(random.sample(statements, len(statements)))
    assert one.digest == other.digest
    assert [*map(gist, map(one.engine().decide, events))] == [*map(gist, map(other.engine().decide, events))]


@given(rulesets, rules, runs)
def test_a_new_rule_never_loosens_a_verdict(statements, rule, events):
    engine, stricter = compile_statements(statements).engine(), compile_statements([*statements, f"rule new {rule}"])
    for event in events:
        with_rule = stricter.engine(engine.save()).preview(event)
        assert STRICTNESS[with_rule.verdict] >= STRICTNESS[engine.decide(event).verdict]


@given(rulesets, runs)
def test_preview_gives_the_same_answer_and_changes_nothing(statements, events):
    engine = compile_statements(statements).engine()
    for event in events:
        before, previewed = engine.save(), engine.preview(event)
        assert engine.save() == before
        assert engine.decide(event) == previewed


@given(rulesets, runs)
def test_reading_an_event_key_by_key_gives_the_same_decision(statements, events):
    """A null key counts as absent, but sends the event down the long way, past every short cut."""
    policy = compile_statements(statements)
    usual, long_way = policy.engine(), policy.engine()
    for event in events * 2:
        assert usual.decide(event) == long_way.decide({**event, "meta": None})


@given(rulesets, runs)
def test_expiring_idle_counters_changes_no_decision(statements, events):
    policy = compile_statements(statements)
    kept, expired = policy.engine(), policy.engine()
    for event in sorted(events, key=lambda event: event["time"]):
        expired.expire(event["time"])
        assert expired.decide(event) == kept.decide(event)
