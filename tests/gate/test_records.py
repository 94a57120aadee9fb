"""What is kept of an event, and how records are listed and exported."""

import hashlib
import json

import pytest

from remit.gate import Gate, Invalid, Query
from remit.gate.clock import HOUR
from remit.gate.records.content import MAX_STORED_CHARACTERS, NOT_JSON, TOO_LONG
from tests.gate.shop import GITHUB_TOKEN, call, event, order, page, pay, policy

MASKED = {  # The event, what is kept under some of its keys, and the paths in `meta.masked`.
    "what redact names": (call("mail", pin="4711"), {"arguments": {"pin": "[redacted]"}}, ["/arguments/pin"]),
    "its answer repeats it": (
        event("context", source="mail", arguments={"pin": "4711"}, content="sent"),
        {"arguments": {"pin": "[redacted]"}},
        ["/arguments/pin"],
    ),
    "even if it does not fit": (call("mail", pin=4711), {"arguments": {"pin": "[redacted]"}}, ["/arguments/pin"]),
    "a credential": (
        event("input", content=f"use {GITHUB_TOKEN} now"),
        {"content": "use [redacted] now"},
        ["/content"],
    ),
    "a password": (
        call("look", login=[{"Password": "hunter2", "user": "ann"}]),
        {"arguments": {"login": [{"Password": "[redacted]", "user": "ann"}]}},
        ["/arguments/login/0/Password"],
    ),
    "a key that redact cannot see": (
        event("tool_call", tool="mail", args={"pin": "1"}),
        {"args": "[redacted]"},
        ["/args"],
    ),
    "an event that no rule saw": (
        {**call("mail", pin="4711"), "kind": "call"},
        {"arguments": "[redacted]", "kind": "call"},
        ["/arguments", "/tool"],
    ),
    "what is not JSON": (call("look", x=float("inf")), {"arguments": NOT_JSON}, ["/arguments"]),
    "what is too long": (
        event("context", source="look", content="a" * MAX_STORED_CHARACTERS),
        {"content": TOO_LONG, "source": "look"},
        ["/content"],
    ),
}


@pytest.mark.parametrize(("sent", "kept", "paths"), MASKED.values(), ids=MASKED)
def test_secrets_are_masked(memory_gate, sent, kept, paths):
    stored = memory_gate.decide(sent).event
    assert {key: stored[key] for key in kept} == kept
    assert stored["meta"] == {"masked": paths}


def test_the_hosts_own_meta_is_kept_and_masked(memory_gate):
    stored = memory_gate.decide({**pay(1), "meta": {"trace": 7, "api_key": "k"}}).event
    assert stored["meta"] == {"trace": 7, "api_key": "[redacted]", "masked": ["/meta/api_key"]}


def test_the_rest_is_kept_in_full(gate):
    longest = event("input", content="é" * (MAX_STORED_CHARACTERS - 100))
    for_an_approver = pay(200, memo="a" * (MAX_STORED_CHARACTERS + 100))
    for sent in (pay(1.5, memo="token_count"), longest, for_an_approver):
        assert gate.get(gate.decide(sent).id).event == {**sent, "time": "2027-01-02T10:00:00.000000Z"}


def test_evidence_has_a_checksum(gate):
    evidence = gate.get(gate.decide(pay(900, memo="é")).id).evidence()
    text = json.dumps(json.loads(json.dumps(evidence["record"])), sort_keys=True, separators=(",", ":"))
    assert evidence["checksum"] == hashlib.sha256(text.encode()).hexdigest()
    assert evidence["record"]["incident"] == "open"


def test_filters(store, clock):
    gate = Gate(policy("rule round on pay { warn when args.amount == 200 }"), store)
    start, sent = clock.now, [pay(1), pay(200), pay(900, "r2"), page("r2"), pay(300, "r3")]
    for each in sent:
        gate.decide(each)
        clock.now += HOUR
    gate.reject(gate.decide(sent[4]).id, "ann")
    Gate(policy(), gate.store, agent="other").decide(pay(1))
    for filters, expected in [
        ({}, [4, 3, 2, 1, 0]),
        ({"oldest_first": True}, [0, 1, 2, 3, 4]),
        ({"run_id": "r2"}, [3, 2]),
        ({"status": "allowed"}, [3, 0]),
        ({"status": "pending"}, [1]),
        ({"status": "rejected"}, [4]),
        ({"verdict": "ask"}, [4, 1]),
        ({"verdict": "allow", "status": "denied"}, []),
        ({"tool": "fetch"}, [3]),
        ({"kinds": ["tool_call"], "run_id": "r2"}, [2]),
        ({"kinds": []}, []),
        ({"incident": "open"}, [2]),
        ({"rule": "size"}, [4, 2, 1]),
        ({"rule": "siz"}, []),
        ({"warn": True}, [1]),
        ({"warn": False, "rule": "size", "oldest_first": True}, [1, 2, 4]),
        ({"warn": True, "rule": "size"}, []),
        ({"search": "PAY 200"}, [1]),
        ({"search": "20"}, []),
        ({"search": "page", "run_id": "r2"}, [3]),
        ({"search": "pay", "status": "pending"}, [1]),
        ({"since": start + HOUR, "until": start + 3 * HOUR}, [2, 1]),
    ]:
        found = [record.event_id for record in gate.records(**filters).records]
        assert found == [sent[index]["event_id"] for index in expected], filters
    assert len(gate.store.page(Query()).records) == 6


def test_pages(gate):
    ids = [record.id for record in gate.decide_together([call("look") for _ in range(201)])]
    assert len(gate.records().records) == 100
    first = gate.records(limit=200)
    gate.decide(call("look"))  # A new record shifts no page.
    last = gate.records(cursor=first.next)
    assert ([record.id for record in first.records + last.records], last.next) == (ids[::-1], None)
    assert len(list(gate.export())) == 202
    for limit in (0, 201):
        with pytest.raises(Invalid, match="1 to 200"):
            gate.records(limit=limit)


def test_an_export_replays_to_the_same_decisions(gate, clock):
    records = []
    for sent in (*(pay(99) for _ in range(12)), order("A", 90), call("refund", order="A"), page(), pay(5)):
        clock.now += 2 * HOUR + 1
        records.append(gate.decide(sent))
    engine = policy().engine()
    assert [engine.decide(kept) for kept in gate.export()] == [record.decision for record in records]
    assert {record.verdict for record in records} == {"allow", "ask", "deny"}
