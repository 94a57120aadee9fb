"""The routes of agents and executors."""

import asyncio
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from remit.gate import Quota, StoreError
from remit.gate.clock import MINUTE
from remit.gate.permits import token_digest
from remit.server.accounts.access import Caller
from remit.server.accounts.roles import KeyKind, Role
from remit.server.agents.agent_gate import AgentGate
from remit.server.agents.registry import Agents
from remit.server.http.batches import Batches
from remit.server.http.bodies import LARGE_BODY_BYTES, SMALL_BODY_BYTES
from remit.unreadable import RunIdScanner
from tests.server.harness import ACTOR, SOURCES, User, call, event, refund, threaded_site, web_page

EVENTS, REPORTS, RUNS = "POST /v1/runtime/events", "POST /v1/executor/events", "POST /v1/executor/runs"
INTERN = {"id": "u2", "role": "intern"}


@pytest.mark.parametrize(
    ("amount", "verdict", "status"), [(5, "allow", "allowed"), (200, "ask", "pending"), (900, "deny", "denied")]
)
def test_an_event_gets_its_decision_with_an_id_and_a_status(bot, amount, verdict, status):
    sent = refund(amount)
    decision = bot.decide(sent)
    assert (decision["verdict"], decision["status"], decision["event_id"]) == (verdict, status, sent["event_id"])
    assert bot.agent(f"GET /v1/runtime/decisions/{decision['id']}") == decision
    assert (bot.agent.send(f"POST /v1/runtime/decisions/{decision['id']}/permit").status == 200) == (verdict == "allow")


def test_a_retry_is_charged_once_and_other_content_conflicts(bot):
    sent = refund(100)
    assert len({bot.decide({**sent, "meta": attempt})["id"] for attempt in range(20)}) == 1
    assert [bot.decide(refund(100))["verdict"] for _ in range(10)] == ["allow"] * 9 + ["deny"]
    assert bot.agent.send(EVENTS, {**sent, "arguments": {"amount": 1}}).refusal == (409, "conflict")


@pytest.mark.parametrize(
    "forged", [{"time": 0}, {"actor": ACTOR}, {"facts": {}}, {"scores": {"risk": "low"}}, {"actor": False}]
)
def test_an_agent_cannot_vouch_for_itself(bot, forged):
    assert bot.agent.send(EVENTS, refund(1, **forged)).refusal == (403, "forbidden")


def test_a_receipt_may_be_repeated_but_not_changed(site, bot):
    body = bot.permitted(refund(1))
    id = body["permit"].partition(".")[0]
    receipt = {"decision_id": id, "status": "succeeded", "result_digest": "ab", "summary": "Paid."}
    assert bot.executor.send("POST /v1/executor/receipt", receipt).status == 409
    assert bot.consume(body).body["status"] == "consumed"
    assert bot.consume(body).refusal == (409, "consumed")
    assert [bot.executor("POST /v1/executor/receipt", receipt)["outcome"] for _ in range(2)] == ["succeeded"] * 2
    assert bot.executor.send("POST /v1/executor/receipt", {**receipt, "status": "failed"}).status == 409
    assert site.member(f"GET {bot.path}")["receipts_seen"]


@pytest.mark.parametrize(
    "change", [{"event_id": "x"}, {"run_id": "x"}, {"tool": "email.send"}, {"arguments": {"order": "A-1", "amount": 2}}]
)
def test_a_permit_fits_only_its_own_call(bot, change):
    body = bot.permitted(refund(1))
    assert bot.consume({**body, **change}).refusal == (403, "mismatch")
    assert bot.consume(body).status == 200


def pause_and_resume(site, bot):
    for paused in (True, False):
        site.member(f"PATCH {bot.path}/state", {"paused": paused})


def stage_and_promote(site, bot):
    site.member(f"PUT {bot.path}", {"purpose": "New"}, {"If-Match": "1"})
    site.admin(f"POST {bot.path}/revisions/2/promote")


def time_passes(site, bot):
    site.clock.ahead += 5 * MINUTE


VOIDING = {
    "paused": lambda site, bot: site.member(f"PATCH {bot.path}/state", {"paused": True}),
    "changed by a pause": pause_and_resume,
    "changed by an admin": lambda site, bot: site.admin(f"PUT {bot.path}", {"purpose": "New"}, {"If-Match": "1"}),
    "changed by a promotion": stage_and_promote,
    "revoked by a new agent key": lambda site, bot: site.member(f"POST {bot.path}/keys/agent"),
    "revoked by no agent key": lambda site, bot: site.member(f"DELETE {bot.path}/keys/agent"),
    "unauthorized by a new executor key": lambda site, bot: site.admin(f"POST {bot.path}/keys/executor"),
    "stale by a mark": lambda site, bot: bot.decide(web_page()),
    "stale by a denied report": lambda site, bot: bot.decide(event("output", content="The secret plan")),
    "stale by a new actor": lambda site, bot: bot.executor(RUNS, {"run_id": "r1", "actor": INTERN}),
    "expired": time_passes,
}


@pytest.mark.parametrize("cause", VOIDING)
def test_what_voids_a_permit(site, bot, cause):
    body = bot.permitted(call("email.send", {"to": "a@example.com"}))
    VOIDING[cause](site, bot)
    reply = bot.consume(body)
    assert reply.status in (401, 403, 409) and reply.body["error"] == cause.split()[0]


def test_an_executor_vouches_for_a_runs_user(bot):
    bot.executor(RUNS, {"run_id": "interns", "actor": INTERN})
    assert bot.decide(refund(1, "interns"))["findings"][0]["rule"] == "remit.permission"
    assert bot.decide(refund(1, "another"))["verdict"] == "allow"
    assert bot.executor.send(RUNS, {"run_id": "r2", "actor": {"id": 5}}).refusal == (400, "invalid")
    assert bot.executor.send(REPORTS, refund(1)).status == 403


def test_with_trusted_runs_an_agent_chooses_neither_its_runs_nor_its_reports(site):
    bot = site.deploy(trusted_runs=True)
    assert bot.agent.send(EVENTS, refund(1)).status == 403
    bot.executor(RUNS, {"run_id": "r1", "actor": ACTOR})
    for sent in (refund(1, "r2"), refund(1, None), event("input", content="Hi"), web_page()):
        assert bot.agent.send(EVENTS, sent).status == 403
    for sent in (call("email.send", {}), event("output", content="Hi"), event("usage", reported_cost_usd=1)):
        assert bot.decide(sent)["verdict"] == "allow"
    assert bot.executor(REPORTS, web_page())["status"] == "allowed"
    assert bot.decide(call("email.send", {}))["verdict"] == "ask"


def test_an_agent_cannot_keep_a_report_out_by_taking_its_id(site):
    bot, page = site.deploy(trusted_runs=True), web_page()
    bot.executor(RUNS, {"run_id": "r1"})
    bot.decide(event("output", content="Mine", event_id=page["event_id"]))
    assert bot.executor.send(REPORTS, page).status == 409
    assert bot.decide(call("email.send", {}))["verdict"] == "ask"


def test_observing_keeps_the_verdict_and_issues_nothing(site):
    bot = site.deploy(mode="observe")
    for amount, verdict in ((1, "allow"), (200, "ask"), (900, "deny")):
        decision = bot.decide(refund(amount))
        assert (decision["verdict"], decision["status"]) == (verdict, "observed")
        assert bot.agent.send(f"POST /v1/runtime/decisions/{decision['id']}/permit").refusal == (409, "not_allowed")
    assert site.approver(f"GET /platform/decisions?agent={bot.id}&status=pending")["decisions"] == []


NOT_EVENTS = [b"", b"{", b"[]", b"null", b"\xff", b'{"event_id": NaN}', b'{"event_id":"a","event_id":"b"}', b"[" * 9999]


@pytest.mark.parametrize(
    "body", [*NOT_EVENTS, b'{"event_id": 1}', b'{"event_id": "\\u0000"}', b'{"event_id":"\\ud800"}']
)
def test_a_body_that_is_no_event_is_refused(bot, body):
    assert bot.agent.send(EVENTS, body).refusal == (400, "invalid")


@pytest.mark.parametrize("value", ["1e999", "9" * 300, "[" * 900 + "]" * 900, '"\\ud800"', '"\\u0000"', "[]"])
@pytest.mark.parametrize("key", ["arguments", "run_id", "tool", "kind", "other"])
def test_a_malformed_event_is_never_allowed_and_can_be_listed(site, bot, key, value):
    reply = bot.agent.send(EVENTS, json.dumps({**refund(900), key: "@"}).replace('"@"', value))
    assert reply.body["status"] == "denied"
    assert site.member(f"GET /platform/decisions?agent={bot.id}")["decisions"][0]["id"] == reply.body["id"]


@pytest.mark.parametrize(
    "rest",
    [
        b'"result": NaN',
        b'"result": {"a": 1, "a": 2}',
        b'"content": "\xff\n"',
        b'"result": ' + b"9" * 5000,
        b'"a": "cut',
    ],
)
@pytest.mark.parametrize(("kind", "verdict"), [(b"context", "ask"), (b"tool_call", "allow")])
def test_a_report_that_is_refused_leaves_its_run_in_doubt(bot, rest, kind, verdict):
    body = b'{"event_id": "e", "run_id": "r1", "kind": "%s", "source": "web.fetch", %s}' % (kind, rest)
    assert bot.agent.send(EVENTS, body).refusal == (400, "invalid")
    assert bot.decide(call("email.send", {}))["verdict"] == verdict


@pytest.mark.parametrize("in_chunks", [False, True])
@pytest.mark.parametrize("order", [list, sorted, lambda keys: reversed(list(keys))])
@pytest.mark.parametrize(("kind", "verdict"), [("context", "ask"), ("tool_call", "allow")])
def test_a_report_that_is_too_large_leaves_its_run_in_doubt(bot, kind, verdict, order, in_chunks):
    text = '"run_id": "other", "kind": "input" ' + "x" * LARGE_BODY_BYTES
    sent = event(kind, "r\u00e9", content=text, result=[{"run_id": f"decoy {n}"} for n in range(100)])
    body = json.dumps({key: sent[key] for key in order(sent)}).encode()
    assert bot.agent.send(EVENTS, iter([body]) if in_chunks else body).refusal == (413, "too_large")
    verdicts = [bot.decide(call("email.send", {}, run))["verdict"] for run in ("r\u00e9", "other")]
    assert verdicts == [verdict, "allow"]


def test_a_run_is_found_wherever_the_pieces_of_a_body_end():
    body = json.dumps(web_page('a "run"'), indent=2).encode()
    for cut in range(len(body)):
        scanner = RunIdScanner()
        scanner.add(body[:cut])
        scanner.add(body[cut:])
        assert (scanner.report, scanner.run_ids()) == ("context", {'a "run"'})


def test_a_byte_order_mark_changes_nothing(bot):
    assert bot.agent(EVENTS, json.dumps(refund(1)).encode("utf-8-sig"))["status"] == "allowed"


@pytest.mark.parametrize(("line", "limit"), [(RUNS, SMALL_BODY_BYTES), (REPORTS, LARGE_BODY_BYTES)])
def test_the_size_of_a_body_is_limited(bot, line, limit):
    body = json.dumps({"run_id": "r1"} if line == RUNS else web_page()).encode().ljust(limit)
    assert bot.executor.send(line, body).status == 200
    assert bot.executor.send(line, iter([body, b" "])).refusal == (413, "too_large")
    assert bot.executor.send(line, None, {"Content-Length": str(limit + 1)}).refusal == (413, "too_large")
    assert User(bot.executor.url).send(line, None, {"Content-Length": str(limit)}).status == 401


def test_events_that_share_a_transaction_each_get_their_own_answer(bot):
    taken = refund(1)
    bot.decide(taken)
    sent = [refund(1), refund(900), refund(1, actor=ACTOR), {**taken, "run_id": "x"}] * 16
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda each: bot.agent.send(EVENTS, each), sent))
    answers = [reply.body.get("status") or reply.body["error"] for reply in replies]
    assert answers == ["allowed", "denied", "forbidden", "conflict"] * 16


def test_agents_share_a_commit_but_neither_state_nor_faults(site, monkeypatch):
    bots, decide = [site.deploy() for _ in range(3)], AgentGate.decide_together
    body = bots[1].permitted(refund(100))
    callers = [Caller(Role.AGENT, bot.id, token_digest(bot.agent.token), KeyKind.AGENT) for bot in bots]
    commits, commit = [], site.store._commit
    monkeypatch.setattr(site.store, "_commit", lambda *parts: commits.append(commit(*parts)))

    async def at_once(page):
        batches, executor = Batches(Agents(site.store)), Caller(Role.EXECUTOR, bots[1].id, None, KeyKind.EXECUTOR)
        work = [batches.decide(caller, refund(100)) for caller in callers[:2] for _ in range(5)]
        work += [batches.run(executor, lambda gate: gate.consume(**body)) for _ in range(2)]
        results = await asyncio.gather(*work, batches.decide(callers[2], page), return_exceptions=True)
        return [getattr(result, "status", type(result).__name__) for result in results]

    assert asyncio.run(at_once(web_page())) == ["allowed"] * 10 + ["consumed", "Refused", "allowed"]
    assert len(commits) == 1
    monkeypatch.setattr(
        AgentGate, "decide_together", lambda gate, sent: decide(gate, sent) if "tool" in sent[0] else 1 / 0
    )
    assert asyncio.run(at_once(web_page("r2"))) == ["allowed"] * 9 + [
        "denied",
        "Refused",
        "Refused",
        "ZeroDivisionError",
    ]
    assert bots[2].decide(call("email.send", {}, "r2"))["verdict"] == "ask"
    assert not [verified for verified in site.store.verify().values() if verified.problem]


def test_nothing_is_allowed_while_the_store_is_down(fresh_site, monkeypatch):
    bot = fresh_site.deploy()
    body = bot.permitted(refund(1, "r2"))

    def fail():
        raise StoreError("the store at a secret place is down")

    with monkeypatch.context() as patch:
        patch.setattr(fresh_site.store, "_open", lambda *_: fail())
        for reply in (bot.agent.send(EVENTS, refund(1)), bot.agent.send(EVENTS, web_page()), bot.consume(body)):
            assert reply.refusal == (503, "unavailable") and "secret" not in reply.body["message"]
        assert User(fresh_site.url).send("GET /health").status == 503
    assert User(fresh_site.url)("GET /health") == {"ok": True}
    assert bot.decide(call("email.send", {}))["verdict"] == "ask", "the report that was lost might have marked the run"


def test_a_crash_allows_nothing_and_the_server_goes_on(bot, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(AgentGate, "_admit", lambda *_: 1 / 0)
        assert bot.agent.send(EVENTS, refund(1)).refusal == (500, "internal")
    assert "ZeroDivisionError" in caplog.text
    assert bot.decide(refund(1))["status"] == "allowed"


def test_a_wrong_path_or_method_gets_json(bot):
    assert bot.agent.send(f"{EVENTS}/").refusal == (404, "not_found")
    reply = bot.agent.send("GET /v1/runtime/events")
    assert (reply.refusal, reply.headers["Allow"]) == ((405, "method_not_allowed"), "POST")


def test_other_routes_answer_while_events_wait_for_the_store(site, bot):
    with closing(sqlite3.connect(site.store.name, isolation_level=None)) as other, ThreadPoolExecutor() as pool:
        other.execute("BEGIN IMMEDIATE")
        waiting = pool.submit(bot.decide, refund(1))
        assert [site.member(f"GET {bot.path}")["events_seen"] for _ in range(5)] == [False] * 5
        other.execute("ROLLBACK")
        assert waiting.result()["status"] == "allowed"


def test_a_model_scores_only_for_agents_that_ask_and_holds_up_nobody(tmp_path):
    asked, answer = threading.Event(), threading.Event()

    def scorer(question):
        asked.set()
        answer.wait(30)
        return {"score": "low", "reason": "It is routine."}

    rule = 'score risk in ["low", "high"] "How risky?"\nrule judged on email.send { deny when risk == "high" }'
    sources = {**SOURCES, "policy.remit": SOURCES["policy.remit"] + rule}
    with threaded_site(tmp_path / "remit.db", scorer=scorer, quota=Quota(day=1)) as site, ThreadPoolExecutor() as pool:
        off, on = site.deploy(sources=sources), site.deploy(sources=sources, scoring=True)
        assert off.decide(call("email.send", {}))["needs"] == ["risk"]
        assert site.member(f"POST {on.path}/preview", call("email.send", {}))["needs"] == ["risk"]
        assert not asked.is_set()
        scored = pool.submit(on.decide, call("email.send", {}))
        assert asked.wait(30)
        assert on.decide(refund(1))["status"] == "allowed" and not scored.done()
        answer.set()
        assert scored.result()["status"] == "allowed"
        assert on.decide(call("email.send", {}))["status"] == "pending", "the quota is spent"
