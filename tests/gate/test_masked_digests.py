"""Whoever reads only the store cannot test guesses at a masked value once its event is settled."""

import pytest

from remit.gate import Conflict, Gate, open_database
from remit.gate.clock import DAY, MINUTE
from remit.gate.records.content import digests_of
from tests.gate.shop import call, consume, event, policy, refusal, rules

MORE = """
rule codes on input {
  redact /PIN \\d+/
  deny when content contains "PIN 666"
  mark untrusted when content contains "PIN 777"
}
rule results on result of look { redact result }
"""


@pytest.fixture
def gate(database_url, clock):
    with Gate(policy(MORE), open_database(database_url, clock=clock, durable=False)) as gate:
        yield gate


def holds_digest(gate, sent):
    with gate.store.read() as tx:
        kept = repr([tx.execute(f"SELECT * FROM remit_{table}").fetchall() for table in ("records", "waiting")])
    return any(digest in kept for digest in digests_of(sent))


def test_a_digest_is_kept_only_while_its_call_can_be_approved_or_consumed(gate, clock):
    consumed, ran, unused, denied = (call("mail", pin=pin) for pin in ("1", "2", "3", 4))
    rejected, approved, unanswered = (call("mail", to="bob", pin=pin) for pin in "567")
    every = [consumed, ran, unused, denied, rejected, approved, unanswered]
    records = gate.decide_together(every)
    assert [holds_digest(gate, sent) for sent in every] == [sent is not denied for sent in every]
    permit = gate.permit(records[0].id)
    consume(gate, permit, consumed)
    gate.ran(records[1].id)
    gate.reject(records[4].id, "ann")
    clock.now += 10 * MINUTE
    gate.approve(records[5].id, "ann")
    for wait, still_open in (
        (0, [unused, approved, unanswered]),
        (10 * MINUTE, [approved, unanswered]),
        (30 * DAY, []),
    ):
        clock.now += wait
        gate.sweep()
        assert [sent for sent in every if holds_digest(gate, sent)] == still_open
    assert refusal(consume, gate, permit, consumed) == "consumed"
    assert [gate.decide(sent).status for sent in (consumed, denied, rejected)] == ["consumed", "denied", "rejected"]
    with pytest.raises(Conflict, match="only masked"):  # Its record is true, so another PIN must not get it.
        gate.decide({**unused, "arguments": {"pin": "0"}})


@pytest.mark.parametrize("other", ["My PIN 666", "My PIN 777", "My PIN 1234", "Our PIN 123"])
def test_a_masked_report_can_be_retried_and_another_cannot_borrow_its_decision(gate, other):
    first = gate.decide(sent := event("input", content="My PIN 123"))
    assert not holds_digest(gate, sent) and gate.decide(sent).details() == first.details()
    with pytest.raises(Conflict):
        gate.decide({**sent, "content": other})
    assert rules(gate.decide(call("wipe"))) == ["care"]


def test_a_receipt_keeps_no_digest_of_a_result_that_may_be_masked(gate):
    id = consume(gate, gate.permit(gate.decide(sent := call("look")).id), sent).id
    for _ in range(2):
        assert gate.receipt(id, "succeeded", "a digest").receipt["result_digest"] == ""
