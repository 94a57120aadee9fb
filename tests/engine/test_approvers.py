"""`ask N of "GROUP"`, and what a decision says of its waivers."""

import json

import pytest

import remit
from remit_engine import Effect, Mode, Ticket

TOOLS = """
facts: {properties: {owners: {}}}
tools: {pay: {arguments: {properties: {amount: {type: number}}, required: [amount]}}}
"""
RULES = """
rule large on pay {
  ask 2 of "finance" except facts.owners ?? [] when args.amount > 100
  ask 1 of "legal" when args.amount > 1000
}
rule small on pay { ask when args.amount < 10 }
waive small when args.amount > 5 because "Near enough."
"""
FINANCE = ["finance"]


@pytest.fixture
def engine():
    return remit.compile_sources({"t.yaml": TOOLS, "policy.remit": f'import "t.yaml" grant pay {RULES}'}).engine()


def pay(amount, owners="Ann"):
    facts = {"owners": owners}
    return {"run_id": "r", "kind": "tool_call", "tool": "pay", "arguments": {"amount": amount}, "facts": facts}


@pytest.mark.parametrize(
    ("amount", "by", "verdict"),
    [
        (200, None, "deny"),
        (200, {"bob": FINANCE}, "deny"),
        (200, {"bob": FINANCE, "BOB": FINANCE}, "deny"),
        (200, {"bob": FINANCE, "aNN": FINANCE}, "deny"),
        (200, {"bob": FINANCE, "": FINANCE}, "deny"),
        (200, {"bob": FINANCE, "cy": ["legal"]}, "deny"),
        (200, {"bob": FINANCE, "cy": FINANCE, "ann": FINANCE}, "allow"),
        (2000, {"bob": FINANCE, "cy": FINANCE}, "deny"),
        (2000, {"bob": FINANCE, "cy": FINANCE, "ann": ["legal"]}, "allow"),
        (1, None, "allow"),
    ],
)
def test_each_quorum_must_be_met(engine, amount, by, verdict):
    asked = engine.decide(pay(amount))
    assert asked.verdict == "ask"
    decision = engine.approve(pay(amount), asked, by)
    assert decision.verdict == verdict
    assert [finding.rule for finding in decision.findings] == ["remit.approval"] * (verdict == "deny")


@pytest.mark.parametrize("owners", [5, ["ann", 5], {"ann": 1}])
def test_it_denies_if_it_cannot_tell_who_may_not_approve(engine, owners):
    (finding,) = engine.decide(pay(200, owners)).findings
    assert (finding.rule, finding.action) == ("large", "deny")
    assert finding.unknown
    assert engine.decide(pay(50, owners))


def test_it_asks_again_if_other_people_come_to_be_excluded(engine):
    again = engine.approve(pay(200, ["Bob"]), engine.decide(pay(200)), {"bob": FINANCE, "cy": FINANCE})
    assert [(str(quorum), quorum.excluded) for quorum in again.quorums] == [("2 of finance", ("bob",))]


def test_a_stored_ticket_keeps_its_quorums_and_is_no_approval_without_them(engine):
    stored = json.loads(json.dumps(engine.decide(pay(200)).ticket))
    assert engine.decide(pay(200), Mode(approves=Ticket.load(stored))).verdict == "deny"
    assert engine.decide(pay(200), Mode(approves=Ticket.load(stored[:2]), named=True)).verdict == "ask"
    assert engine.decide(pay(200), Mode(approves=Ticket.load(stored), named=True)).verdict == "allow"


def test_a_decision_names_the_waiver_that_lifted_an_ask(engine):
    waived = [{"rule": "small", "at": "policy.remit:7:1", "because": "Near enough."}]
    assert engine.decide(pay(6)).to_dict()["waived"] == waived
    assert "waived" not in engine.decide(pay(50)).to_dict()


@pytest.mark.parametrize(
    ("amount", "ask", "waiver"),
    [(6, Effect.WAIVED, Effect.FIRED), (1, Effect.FIRED, Effect.QUIET), (50, Effect.QUIET, Effect.NOT_APPLIED)],
)
def test_the_trace_tells_a_waived_ask_from_a_quiet_one(engine, amount, ask, waiver):
    effects = {each.clause.action: each.effect for each in engine.trace(pay(amount)).clauses() if each.rule == "small"}
    assert effects == {"ask": ask, "waive": waiver}
