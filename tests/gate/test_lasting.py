"""Marks that outlast a run, as a gate keeps them."""

import pytest

import remit
from remit.gate.errors import NotFound, Refused
from tests.engine.hotel import call, charge, policy, report

RULES = """
    rule change on result of review { mark changed with content for 48h }
    rule fresh on charge { deny when marked(changed, args.guest) if unknown ask }
    rule once on book { deny when marked(booked, args.guest) mark booked with args.guest for 1h }
"""
KEYS = ("event_id", "run_id", "tool", "arguments")


@pytest.fixture
def gate(store):
    return remit.Gate(policy(RULES), store)


def change(guest, id):
    return report("context", source="review", content=guest, event_id=id, run_id="other")


def test_entries_are_listed_and_forgotten(gate):
    assert gate.decide(change("ann", "1")) and gate.decide(change("bo", "2"))
    assert gate.decide(call("book", {"nights": 1}, event_id="3"))
    assert [entry.name for entry in gate.entries()] == ["booked", "changed", "changed"]
    assert not gate.decide(charge(1, event_id="4"))
    gate.forget("changed", key="ann")
    assert gate.decide(charge(1, event_id="5"))
    (left,) = gate.entries("changed")
    gate.forget(id=left.id)
    assert [entry.name for entry in gate.entries()] == ["booked"]
    with pytest.raises(NotFound):
        gate.forget("chnaged")


def test_a_lost_report_is_unknown_in_every_run_until_it_is_forgotten(gate):
    gate.store.lose_run(gate.agent, "other")
    assert [(entry.name, entry.id, entry.is_known) for entry in gate.entries()] == [("changed", "*", False)]
    assert gate.decide(charge(1, event_id="1")).verdict == "ask"
    gate.forget(only_unknown=True)
    assert gate.decide(charge(1, event_id="2"))


def test_a_call_goes_stale_when_another_run_changes_the_entry_that_it_read(gate):
    def consume(event):
        return gate.consume(gate.permit(gate.id_of(event["event_id"])), *map(event.get, KEYS))

    calls = [charge(1, event_id="a"), charge(1, event_id="b"), call("book", {"nights": 1}, event_id="c")]
    assert gate.decide(change("bo", "1")) and all(map(gate.decide, calls))
    assert gate.decide(change("cy", "2"))
    assert consume(calls[0]).status == consume(calls[2]).status == "consumed"
    assert gate.decide(change("ann", "3"))
    with pytest.raises(Refused) as refused:
        consume(calls[1])
    assert refused.value.reason == "stale"
