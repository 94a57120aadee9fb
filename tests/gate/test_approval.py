"""Calls that wait for a person, and hosts that run tools without permits."""

import pytest

from remit.gate import Conflict, Gate, Invalid
from remit.gate.clock import HOUR
from tests.gate.shop import (
    GITHUB_TOKEN,
    budget_left,
    call,
    consume,
    event,
    page,
    pay,
    policy,
    refusal,
    rules,
    spend_down_to,
)


def is_kept_whole(gate, record):
    with gate.store.read(gate.agent) as tx:
        return tx.whole(record.id) is not None


def test_a_call_is_charged_when_it_is_approved_and_only_once(gate):
    spend_down_to(gate, 500)
    asked = gate.decide(pay(200))
    assert budget_left(gate) == 500 and is_kept_whole(gate, asked)
    approved = gate.approve(asked.id, "ann")
    assert (approved.status, list(approved.approvers), rules(approved)) == ("approved", ["ann"], ["size"])
    for again in (gate.approve, gate.reject):
        with pytest.raises(Conflict, match="approved"):
            again(asked.id, "bob")
    assert budget_left(gate) == 300 and not is_kept_whole(gate, asked)


def test_a_rejected_call_is_free_and_final(gate):
    spend_down_to(gate, 500)
    asked = gate.decide(pay(200))
    rejected = gate.reject(asked.id, "ann")
    assert (rejected.status, rejected.rejected_by, bool(rejected)) == ("rejected", "ann", False)
    with pytest.raises(Conflict):
        gate.approve(asked.id, "bob")
    assert budget_left(gate) == 500 and not is_kept_whole(gate, asked)


def test_approving_decides_again_at_the_present_time(gate, clock):
    asked = gate.decide(pay(200))
    spend_down_to(gate, 100)
    denied = gate.approve(asked.id, "ann")
    assert (denied.status, rules(denied), is_kept_whole(gate, asked)) == ("denied", ["budget"], False)


def test_a_call_that_asks_anew_waits_with_the_new_findings(gate):
    asked = gate.decide(pay(200))
    gate.decide(page())
    again = gate.approve(asked.id, "ann", round=0)
    assert (again.status, [finding.message for finding in again.findings]) == ("pending", ["marked(untrusted)"])
    assert refusal(gate.permit, asked.id) == "not_allowed"
    with pytest.raises(Conflict, match="asked anew"):
        gate.approve(asked.id, "bob", round=0)
    approved = gate.approve(asked.id, "bob", round=1)
    assert (approved.status, list(approved.approvers)) == ("approved", ["ann", "bob"])


@pytest.mark.parametrize(
    ("more", "statuses"),
    [
        ("rule more on look { warn }", ["pending", "approved"]),
        ("rule more on pay { ask }", ["pending", "approved"]),
        ("rule more on pay { deny }", ["denied"]),
    ],
)
def test_under_other_rules_a_waiting_call_is_decided_anew_and_shown_again(gate, more, statuses):
    asked = gate.decide(sent := pay(200))
    changed = Gate(policy(more), gate.store)
    answers = [changed.approve(asked.id, "ann", round=round) for round in range(len(statuses))]
    assert [each.status for each in answers] == statuses and ("more" in rules(answers[0])) == ("pay" in more)
    if answers[-1]:
        assert answers[-1].approvers == ["ann"] and consume(changed, changed.permit(asked.id), sent)[0] == asked.id


@pytest.mark.parametrize("answer", ["approve", "reject"])
def test_the_agent_is_told_the_approvers_note_and_the_record_says_who_and_when(gate, answer):
    getattr(gate, answer)(gate.decide(sent := pay(200)).id, "ann", note=f"Use {GITHUB_TOKEN}")
    record = gate.decide(sent)
    assert record.note == record.to_dict()["note"] == "Use [redacted]"
    (given,) = record.evidence()["record"]["answers"]
    assert (given["name"], given["time"]) == ("ann", "2027-01-02T10:00:00.000000Z")


def test_a_held_amount_is_freed_when_its_wait_runs_out(store, clock):
    gate = Gate(policy(), store, hold_asks=True)
    gate.decide_together([pay(400), pay(400.5, "r2")])
    assert budget_left(gate) == 199
    clock.now += 24 * HOUR
    assert [gate.decide(pay(500)).status for _ in range(3)] == ["pending", "pending", "denied"]


def test_a_call_waits_for_24_hours(gate, clock):
    early, late = gate.decide(pay(200)), gate.decide(pay(200))
    clock.now += 24 * HOUR - 1
    assert gate.approve(early.id, "ann")
    clock.now += 1
    assert gate.get(late.id).status == "expired"
    assert [record.id for record in gate.records(status="expired").records] == [late.id]
    assert gate.records(status="pending").records == []
    with pytest.raises(Conflict, match="expired"):
        gate.approve(late.id, "ann")
    gate.decide(call("look"))
    assert gate.get(late.id).status == "expired" and not is_kept_whole(gate, late)


def test_the_whole_event_is_approved_though_only_the_masked_one_is_shown(gate):
    asked = gate.decide(call("mail", to="bob\ud800", pin="4711"))
    assert "4711" not in str(gate.get(asked.id).details())
    assert gate.approve(asked.id, "ann")


def test_a_report_can_wait_too(gate):
    asked = gate.decide(event("output", content="doubtful"))
    assert asked.status == "pending"
    assert gate.approve(asked.id, "ann")
    assert refusal(gate.permit, asked.id) == "not_allowed"


@pytest.mark.parametrize("by", [None, "", "a\0b"])
def test_an_approver_has_a_name(memory_gate, by):
    with pytest.raises(Invalid, match="`by`"):
        memory_gate.approve(memory_gate.decide(pay(200)).id, by)


def test_a_models_call_id_names_a_new_call_once_its_call_has_run(gate):
    spend_down_to(gate, 100)
    sent = {**pay(10), "event_id": "call_1"}
    assert gate.proposed("r1", "call_1") is None
    first = gate.propose(sent)
    assert gate.propose(sent).id == gate.proposed("r1", "call_1").id == first.id
    assert gate.ran(first.id, "succeeded").outcome == gate.ran(first.id, "failed").outcome == "succeeded"
    later = [
        gate.propose(sent),
        gate.propose({**sent, "arguments": {"amount": 20}}),
        gate.propose({**sent, "run_id": "r2"}),
    ]
    assert len({record.id for record in (first, *later)}) == 4
    assert budget_left(gate) == 50


def test_a_held_ask_counts_against_other_calls_until_it_runs_or_is_released(store):
    gate = Gate(policy(), store, hold_asks=True)
    spend_down_to(gate, 500)
    runs, refused, elsewhere = gate.decide(pay(150)), gate.decide(pay(120)), gate.decide(pay(110, "r2"))
    assert budget_left(gate) == 120
    assert gate.ran(runs.id).status == "consumed"
    assert budget_left(gate) == 120
    gate.release("r1")
    assert (gate.get(refused.id).status, budget_left(gate)) == ("expired", 240)
    assert gate.approve(elsewhere.id, "ann")
    assert budget_left(gate) == 240
    gate.ran(refused.id)  # The host let it through after all.
    assert budget_left(gate) == 120


@pytest.mark.parametrize("change", ["time", "stale", "plan"])
def test_a_proposed_call_that_never_ran_is_not_waved_through_later(memory_gate, clock, change):
    gate, sent = memory_gate, call("wipe")
    first = gate.propose(sent)
    clock.now += HOUR // 4 - 1
    assert gate.propose(sent).id == first.id
    if change == "time":
        clock.now += 1
    elif change == "stale":
        gate.decide(page())
    else:
        gate = Gate(policy("rule more on look { warn }"), gate.store)
    assert gate.propose(sent).id != first.id
