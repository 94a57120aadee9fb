"""The state: shared by threads, freed when it expires, saved, and restored under another plan."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from remit_engine import StateError
from tests.engine.hotel import call, charge, policy, report, rules_of

WINDOWS = ["run", "1h", "fixed 1h", "day", "month"]


def cells(engine):
    return sum(map(len, json.loads(engine.save())["scopes"].values()))


@pytest.fixture
def restless_threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.usefixtures("restless_threads")
@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("question", ["", "ask"])
def test_eight_threads_get_no_call_past_a_limit(window, question):
    engine = policy(f"rule r on charge {{ {question} limit 30 of args.sum per {window} }}").engine()

    def spend(_):
        events = [charge(0.1, time=number) for number in range(60)]
        decided = [(event, engine.decide(event)) for event in events]
        return sum(bool(engine.approve(event, decision) if question else decision) for event, decision in decided)

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(spend, range(8))) == 300


@pytest.mark.parametrize("window", WINDOWS)
def test_a_changed_plan_keeps_what_was_spent(window):
    engine = policy(f"rule r on charge {{ limit 10 of args.sum per {window} by args.guest }}").engine()
    assert engine.decide(charge(9.9, time=0))

    def allows(rule, amount):
        return bool(policy(f"rule a on any {{ warn }} {rule}").engine(engine.save()).decide(charge(amount, time=1)))

    raised = f"rule r on charge when true {{ limit 20 of args . sum per {window} by (args.guest) else ask }}"
    assert allows(raised, 10.1)
    assert not allows(raised, 10.2)
    assert allows(raised.replace("rule r", "rule renamed"), 20)


def test_a_changed_plan_keeps_marks_and_values_and_refuses_old_approvals():
    note = "rule note on input { mark said with content remember last[1] = content } rule q on evict { ask }"
    engine = policy(note).engine()
    engine.decide(report("input", content="a"))
    asked = engine.decide(call("evict"))
    changed = policy(note + 'rule r on review { deny when marked(said, "a") and last[1] == "a" if unknown ask }')
    assert changed.engine(engine.save()).decide(call("review")).verdict == "deny"
    assert rules_of(changed.engine().approve(call("evict"), asked)) == ["remit.approval"]
    assert policy(f"# The same meaning.\n{note}").engine().approve(call("evict"), asked)


def test_marks_keys_and_runs_are_kept_as_digests():
    rules = "mark m with content remember n[content] = 1 limit 9 events per 1h by content"
    engine = policy(f"rule r on input {{ {rules} }}").engine()
    assert engine.decide(report("input", content="hush", run_id="hush", time=0))
    assert "hush" not in engine.save()


def test_a_sliding_window_holds_only_its_live_entries():
    engine = policy("rule r on evict { limit 99 calls per 10s }").engine()
    assert all(engine.decide(call("evict", time=time)) for time in range(500))
    assert cells(engine) == 10 + 1


@pytest.mark.parametrize(
    ("window", "closes"), [("1h", 3_605), ("fixed 1h", 3_605), ("day", 86_400), ("month", 2_678_400)]
)
def test_expire_frees_idle_counters_and_end_run_the_rest(window, closes):
    engine = policy(f"rule r on evict {{ limit 1 calls per {window} by run_id mark m }}").engine()
    assert engine.decide(call("evict", time=5))
    held = cells(engine)
    engine.expire(closes - 0.001)
    assert cells(engine) == held
    engine.expire(datetime.fromtimestamp(closes, UTC))
    assert cells(engine) == 1
    engine.end_run("one")
    assert cells(engine) == 0


def test_expire_needs_a_time_with_an_offset():
    with pytest.raises(ValueError, match="time zone"):
        policy("").engine().expire(datetime(2027, 1, 2))


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda saved: saved[:-9], "damaged"),
        (lambda saved: "[]", "not a state"),
        (lambda saved: saved.replace('"7.5"', '"1.5"'), "edited"),
        (lambda saved: saved.replace('"7.5"', '"much"'), "damaged"),
        (lambda saved: saved.replace('"remit_state":2', '"remit_state":3'), "upgrade"),
    ],
)
def test_a_damaged_state_is_refused(damage, says):
    compiled = policy("rule r on charge { limit 8 of args.sum per run }")
    engine = compiled.engine()
    engine.decide(charge(7.5))
    assert not compiled.engine("\ufeff" + json.dumps(json.loads(engine.save()), indent=2)).decide(charge(1))
    with pytest.raises(StateError, match=says):
        compiled.engine(damage(engine.save()))
