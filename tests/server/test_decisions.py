"""Overseeing decisions: lists, evidence, incidents and approval."""

import json
from hashlib import sha256

import pytest

import remit
from remit.gate.clock import HOUR
from remit.server.agents.registry import Agents
from tests.server.harness import ACTOR, SOURCES, call, event, plan_text, refund, web_page


def listed(person, bot, query=""):
    return person(f"GET /platform/decisions?agent={bot.id}&{query}")


@pytest.fixture(scope="module")
def busy(site):
    bot = site.deploy()
    events = [refund(1, "a"), refund(200, "a"), refund(900, "b"), web_page("b")]
    return bot, [bot.decide(each)["id"] for each in events]


@pytest.mark.parametrize(
    ("query", "positions"),
    [
        ("", [3, 2, 1, 0]),
        ("order=oldest&limit=2", [0, 1]),
        ("run_id=a", [1, 0]),
        ("run_id=%00", []),
        ("status=pending", [1]),
        ("verdict=allow", [3, 0]),
        ("kind=context", [3]),
        ("tool=refund.create&run_id=b", [2]),
        ("incident=open", [2]),
        ("since=2001-01-01T00:00:00Z&until=2002-01-01T00:00:00%2B01:00", []),
        ("since=2001-01-01T00:00:00Z", [3, 2, 1, 0]),
    ],
)
def test_filters(site, busy, query, positions):
    bot, ids = busy
    assert [each["id"] for each in listed(site.member, bot, query)["decisions"]] == [ids[n] for n in positions]


@pytest.mark.parametrize(
    "query",
    [
        "limit=0",
        "limit=201",
        "limit=x",
        "limit=1.0",
        "cursor=-1",
        "state=a",
        "status=x",
        "since=today",
        "tool=a&tool=b",
    ],
)
def test_a_filter_that_is_not_understood_is_refused(site, query):
    assert site.admin.send(f"GET /platform/decisions?{query}").refusal == (400, "invalid")


def test_pages_hold_a_hundred_and_at_most_two_hundred(site, bot):
    ids = [bot.decide(event("usage", reported_cost_usd=0))["id"] for _ in range(201)]
    assert len(listed(site.admin, bot)["decisions"]) == 100
    first = listed(site.admin, bot, "limit=200&brief=true")
    last = listed(site.admin, bot, f"limit=200&cursor={first['next']}")
    assert [each["id"] for each in first["decisions"] + last["decisions"]] == ids[::-1]
    assert last["next"] is None and "event" not in first["decisions"][0]


def test_a_member_lists_only_their_own_agents_decisions(site, busy):
    stranger = site.person("member")
    assert stranger("GET /platform/decisions")["decisions"] == []
    assert stranger.send(f"GET /platform/decisions?agent={busy[0].id}").status == 404
    own = site.deploy(stranger).decide(refund(1, "a"))
    assert [each["id"] for each in stranger("GET /platform/decisions?run_id=a")["decisions"]] == [own["id"]]


def test_evidence_has_a_checksum(site, busy):
    evidence = site.approver(f"GET /platform/decisions/{busy[1][0]}/evidence")
    text = json.dumps(evidence["record"], sort_keys=True, separators=(",", ":"))
    assert evidence["checksum"] == sha256(text.encode()).hexdigest()
    assert evidence["record"]["event"]["arguments"] == {"order": "A-1", "amount": 1}


def test_no_route_returns_a_waiting_calls_secrets_and_the_rest_is_whole(site, bot):
    bot.decide(web_page())
    sent = call("email.send", {"to": "x" * 50_000, "body": "Card 4111 1111 1111 1111", "password": "hunter2"})
    id = bot.decide(sent)["id"]
    path = f"/platform/decisions/{id}"
    for line in (
        f"GET {path}",
        f"GET {path}/evidence",
        f"GET /platform/decisions?agent={bot.id}",
        f"POST {path}/approve",
    ):
        shown = json.dumps(site.approver(line))
        assert "x" * 50_000 in shown and "4111 1111" not in shown and "hunter2" not in shown
    assert bot.consume(bot.permitted(sent)).status == 200


def test_an_incident_needs_a_note_and_changes_no_authority(site, bot):
    id = bot.decide(refund(900))["id"]
    line = f"PATCH /platform/decisions/{id}/incident"
    for body in ({"status": "resolved"}, {"status": "resolved", "note": " "}, {"status": "done", "note": "Why"}):
        assert site.member.send(line, body).status == 400
    record = site.member(line, {"status": "false_positive", "note": "It was agreed."})
    assert (record["incident"], record["status"], record["note"]["text"]) == (
        "false_positive",
        "denied",
        "It was agreed.",
    )
    assert record["names"][record["note"]["by"]] == "Member"
    assert bot.agent.send(f"POST /v1/runtime/decisions/{id}/permit").status == 409


@pytest.mark.parametrize(("verb", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_a_waiting_call_is_settled_once(site, bot, verb, status):
    sent = refund(200)
    path = f"/platform/decisions/{bot.decide(sent)['id']}"
    assert site.approver(f"POST {path}/{verb}")["status"] == bot.decide(sent)["status"] == status
    assert [site.approver.send(f"POST {path}/{again}").status for again in ("approve", "reject")] == [409, 409]


def test_approving_decides_again(site, bot):
    ids = [bot.decide(refund(400))["id"] for _ in range(3)]
    statuses = [site.approver(f"POST /platform/decisions/{id}/approve")["status"] for id in ids]
    assert statuses == ["approved", "approved", "denied"]


def test_an_approver_waives_only_what_they_saw(site):
    bot = site.deploy(plan=plan_text("rule care on email.send", "rule care on email.send, refund.create"))
    line = f"POST /platform/decisions/{bot.decide(refund(200))['id']}/approve"
    bot.decide(web_page())
    anew = site.approver(line, {"round": 0})
    assert (anew["status"], [finding["rule"] for finding in anew["findings"]]) == ("pending", ["care"])
    assert site.person("approver").send(line, {"round": 0}).status == 409
    assert site.approver(line, {"round": 1})["status"] == "approved"


def test_nobody_approves_their_own_agents_call(site):
    bot = site.deploy(site.person("member", "Owner A"))
    line = f"POST /platform/decisions/{bot.decide(refund(200))['id']}/approve"
    assert site.person("approver", "owner  a").send(line).refusal == (403, "forbidden")
    assert site.approver(line)["status"] == "approved"


def test_an_approval_ends_with_its_approver(site, bot):
    approver, sent = site.person("approver"), refund(200)
    approver(f"POST /platform/decisions/{bot.decide(sent)['id']}/approve")
    body = bot.permitted(sent)
    site.admin(f"DELETE /platform/people/{approver.id}")
    assert bot.consume(body).refusal == (403, "revoked")


def test_a_wait_ends_after_a_day(fresh_site):
    path = f"/platform/decisions/{fresh_site.deploy().decide(refund(200))['id']}"
    fresh_site.clock.ahead = 24 * HOUR
    assert fresh_site.approver.send(f"POST {path}/approve").status == 409
    assert fresh_site.approver(f"GET {path}")["status"] == "expired"


def test_a_server_erases_an_idle_agents_expired_event(fresh_site):
    id = fresh_site.deploy().decide(refund(200))["id"]
    fresh_site.clock.ahead = 24 * HOUR
    Agents(fresh_site.store).sweep()
    with fresh_site.store.read() as tx:
        assert tx.whole(id) is None


def test_an_incidents_notes_add_up_and_its_status_stays(site, bot):
    path = f"PATCH /platform/decisions/{bot.decide(refund(900))['id']}/incident"
    site.member(path, {"status": "resolved", "note": "First."})
    record = site.approver(path, {"note": "Second."})
    notes = [(record["names"][each["by"]], each["text"]) for each in record["notes"]]
    assert (record["incident"], notes) == ("resolved", [("Member", "First."), ("Approver", "Second.")])


def test_every_waiting_call_can_be_reached_and_searched(site, bot):
    ids = [bot.decide(call("refund.create", {"order": f"B-{number}", "amount": 200}))["id"] for number in range(25)]
    first = listed(site.approver, bot, "status=pending&order=oldest&limit=20")
    rest = listed(site.approver, bot, f"status=pending&order=oldest&cursor={first['next']}")
    assert (first["total"], [each["id"] for each in first["decisions"] + rest["decisions"]]) == (25, ids)
    assert [each["id"] for each in listed(site.approver, bot, "status=pending&search=b-23")["decisions"]] == [ids[23]]


def test_a_gist_is_masked_and_puts_short_values_first(site, bot):
    arguments = {"body": "Card 4111 1111 1111 1111. " + "x" * 500, "to": "ann@example.com"}
    bot.decide(call("email.send", arguments))
    (record,) = site.admin(f"GET /platform/decisions?agent={bot.id}&brief=true")["decisions"]
    to, (name, body) = record["gist"]
    assert (to, name, len(body)) == (["to", '"ann@example.com"'], "body", 60) and "4111" not in body


def test_a_call_that_waits_in_a_host_on_the_same_store_can_be_read_but_not_answered(fresh_site):
    gate = remit.Gate(remit.compile_sources(SOURCES), fresh_site.store, agent="laptop", actor=ACTOR)
    path = f"/platform/decisions/{gate.decide(refund(200)).id}"
    assert "another program" in fresh_site.approver(f"GET {path}")["cannot_answer"]
    assert (
        fresh_site.approver.send(f"POST {path}/approve").status == fresh_site.member.send(f"GET {path}").status == 404
    )
