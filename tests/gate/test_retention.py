"""What is dropped with time, and runs whose history is no longer whole."""

import pytest

from remit.gate import Conflict, Gate, Invalid, NotFound, retention
from remit.gate.clock import DAY, HOUR
from remit.gate.stores import memory
from tests.gate.shop import (
    budget_left,
    call,
    consume,
    event,
    let_pass,
    order,
    page,
    pay,
    policy,
    problems,
    refusal,
    spend_down_to,
)


def is_lost(gate, run="r1"):
    findings = gate.decide(call("wipe", run)).findings
    return any("history is lost" in (finding.unknown or "") for finding in findings)


@pytest.mark.parametrize(("options", "days"), [({}, 90), ({"retention_days": 2}, 2)])
def test_records_are_kept_for_so_many_days(store, clock, options, days):
    gate = Gate(policy(), store, **options)
    allowed, asked = gate.decide(pay(1)), gate.decide(pay(200))
    other = Gate(policy(), store, agent="other", retention_days=36_500)
    kept = other.decide(pay(1))
    let_pass(gate, clock, days * DAY)
    assert [gate.get(record.id).status for record in (allowed, asked)] == ["allowed", "expired"]
    clock.now += HOUR
    gate.decide(call("look"))  # Deciding is enough.
    for record in (allowed, asked):
        with pytest.raises(NotFound):
            gate.get(record.id)
    assert other.get(kept.id)


def test_an_expired_runs_marks_are_unknown_for_good_and_its_budget_stays_spent(gate, clock):
    for sent in (call("once"), order("A", 10), call("look", "busy")):
        gate.decide(sent)
    let_pass(gate, clock, 89 * DAY)
    gate.decide(call("look", "busy"))
    let_pass(gate, clock, 2 * DAY)
    assert is_lost(gate) and not is_lost(gate, "busy") and not is_lost(gate, "new")
    assert not gate.decide(call("refund", order="A"))
    assert not gate.decide(call("once"))
    let_pass(gate, clock, 91 * DAY)
    assert is_lost(gate) and is_lost(gate, "busy")


def test_a_counter_is_freed_only_once_it_has_run_down(gate, clock):
    evaluator = policy().evaluator
    (scope,) = evaluator.judge(evaluator.read({**pay(1), "time": 0}), {})[1]

    def is_kept_after(hours):
        for _ in range(hours):
            clock.now += HOUR
            gate.sweep()
        with gate.store.read(gate.agent) as tx:
            return tx.get(scope).get("tally") is not None

    gate.decide(pay(1))
    assert is_kept_after(23)
    spend_down_to(gate, 1)
    assert is_kept_after(2) and budget_left(gate) == 1
    assert not is_kept_after(22)
    spend_down_to(gate, 0)


def test_retention_is_stored_with_the_agent_and_only_a_gate_that_gives_one_changes_it(store, clock):
    Gate(policy(), store).decide(call("look"))
    first = Gate(policy(), store, retention_days=3650).decide(call("look"))
    let_pass(silent := Gate(policy(), store), clock, 200 * DAY)
    assert silent.get(first.id)
    Gate(policy(), store, retention_days=100).sweep()
    assert silent.records().records == []


@pytest.mark.parametrize("leap", [8 * DAY, 365 * DAY, -365 * DAY])
@pytest.mark.parametrize("idle", [0, 10 * HOUR])
def test_one_leap_of_the_clock_deletes_nothing(store, clock, leap, idle):
    gate = Gate(policy(), store, retention_days=1)
    spend_down_to(gate, 300)
    asked = gate.decide(pay(200))
    clock.now += idle
    gate.decide(order("A", 10))
    kept, back = len(gate.records().records), clock.now
    for minutes in (0, 5, 600):
        clock.now = back + leap + minutes * HOUR // 60
        gate.sweep()
    clock.now = back
    assert len(gate.records().records) == kept and gate.decide(call("refund", order="A"))
    assert gate.approve(asked.id, "ann") and budget_left(gate) == 100


def test_an_agent_that_is_seldom_used_still_sheds_old_records(gate, clock):
    for _ in range(20):
        gate.decide(call("look"))
        clock.now += 7 * DAY
    assert len(gate.records().records) == 14


def test_a_backlog_is_swept_a_batch_at_a_time(gate, clock, monkeypatch):
    monkeypatch.setattr(retention, "SWEEP_BATCH", 3)
    asked = gate.decide_together([pay(200, f"run{number}") for number in range(10)])
    for days in (91, 1):
        clock.now += days * DAY
        gate.decide(call("look"))
    assert len(gate.records().records) > 5
    gate.sweep()
    assert len(gate.records().records) == 2
    with gate.store.read(gate.agent) as tx:
        assert [tx.whole(record.id) for record in asked] == [None] * 10
    assert all(is_lost(gate, record.run_id) for record in asked)


def test_a_report_that_cannot_be_recorded_loses_its_run(gate):
    wipe = call("wipe")
    permit = gate.permit(gate.decide(wipe).id)
    with pytest.raises(Conflict):
        gate.decide({**page(), "event_id": wipe["event_id"]})
    with pytest.raises(Invalid):
        gate.decide({**page("r2"), "event_id": None})
    with pytest.raises(Conflict):
        gate.decide({**call("look", "r3"), "event_id": wipe["event_id"]})
    assert [is_lost(gate, run) for run in ("r1", "r2", "r3")] == [True, True, False]
    assert refusal(consume, gate, permit, wipe) == "stale"


def test_the_memory_store_sheds_history_but_no_state_and_no_waiting_call(memory_gate, monkeypatch):
    monkeypatch.setattr(memory, "MAX_HISTORY_BYTES", 100_000)
    gate = memory_gate
    gate.decide(page("marked"))
    asked = [gate.decide(pay(200)) for _ in range(20)]
    for _ in range(500):
        gate.decide(event("input", content="hello"))
    assert 30 < len(list(gate.export())) < 70
    assert len(list(gate.store.entries(gate.agent))) < 200 and problems(gate.store) == {}
    assert not gate.decide(call("wipe", "marked"))
    assert all(gate.reject(record.id, "ann").status == "rejected" for record in asked)


def test_a_call_that_the_memory_store_has_shed_never_runs_again(memory_gate, monkeypatch):
    monkeypatch.setattr(memory, "MAX_HISTORY_BYTES", 20_000)
    gate, sent, proposal = memory_gate, pay(1), pay(2)
    consume(gate, gate.permit(gate.decide(sent).id), sent)
    first = gate.ran(gate.propose(proposal).id)
    assert all(gate.decide(call("look")) for _ in range(50))
    with pytest.raises(Conflict, match="no longer has"):
        gate.decide(sent)
    again = gate.propose(proposal)
    assert again and again.id != first.id
