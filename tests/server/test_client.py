"""`remit.client`, against a real server."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import remit.client
from remit.client import ApprovalRequired, Blocked, Client, Executor, RemitError
from remit.server.http.bodies import LARGE_BODY_BYTES
from tests.server.harness import SOURCES, plan_text


@pytest.fixture
def ledger():
    return []


@pytest.fixture
def client(bot):
    with Client(bot.agent.url, bot.agent.token) as client:
        yield client


@pytest.fixture
def executor(bot, ledger):
    def pay(amount):
        ledger.append(amount)
        return {"paid": amount}

    with Executor(bot.executor.url, bot.executor.token, {"refund.create": pay}) as executor:
        yield executor


def latest(site, bot):
    return site.admin(f"GET /platform/decisions?agent={bot.id}&limit=1")["decisions"][0]


def test_an_allowed_call_runs_once_and_gets_a_receipt(site, bot, client, executor, ledger):
    call = json.loads(json.dumps(client.authorize("r1", "refund.create", {"amount": 5})))
    assert executor.execute(call) == {"paid": 5}
    with pytest.raises(Blocked) as again:
        executor.execute(call)
    assert (again.value.code, ledger) == ("consumed", [5])
    assert latest(site, bot)["receipt"]["result_digest"] == sha256(b'{"paid":5}').hexdigest()


@pytest.mark.parametrize("change", [{"arguments": {"amount": 500}}, {"permit": None}, {"permit": "a.b"}, {"tool": "x"}])
def test_a_call_that_was_tampered_with_does_not_run(client, executor, ledger, change):
    with pytest.raises(Blocked):
        executor.execute({**client.authorize("r1", "refund.create", {"amount": 5}), **change})
    assert ledger == []


def test_a_denied_call_says_why(client):
    with pytest.raises(Blocked, match="go through finance") as blocked:
        client.authorize("r1", "refund.create", {"amount": 900})
    assert (blocked.value.code, blocked.value.decision["verdict"]) == ("denied", "deny")


def test_a_call_that_asks_resumes_as_it_was_proposed(site, client, executor, ledger, monkeypatch):
    arguments = {"amount": 200}
    with pytest.raises(ApprovalRequired, match="second look") as asked:
        client.authorize("r1", "refund.create", arguments)
    arguments["amount"] = 499
    with pytest.raises(ApprovalRequired):
        client.resume(asked.value)
    monkeypatch.setattr(remit.client, "POLL_SECONDS", 0.02)
    threading.Timer(0.05, site.approver, [f"POST /platform/decisions/{asked.value.decision['id']}/approve"]).start()
    executor.execute(client.resume(asked.value.event, wait=60))
    assert ledger == [200]


@pytest.mark.parametrize("side", ["client", "executor"])
def test_reports_raise_and_resume_too(site, side, request):
    sender = request.getfixturevalue(side)
    assert sender.report("r1", "output", content="Hello \ud800")["status"] == "allowed"
    with pytest.raises(Blocked):
        sender.report("r1", "output", content="The secret plan")
    with pytest.raises(ApprovalRequired) as asked:
        sender.report("r1", "output", content="An apology")
    site.approver(f"POST /platform/decisions/{asked.value.decision['id']}/reject")
    with pytest.raises(Blocked, match="rejected"):
        sender.resume(asked.value)


def test_a_page_that_is_too_large_to_send_still_marks_the_run(client):
    with pytest.raises(Blocked):
        client.report("r1", "context", source="web.fetch", content="x" * LARGE_BODY_BYTES)
    with pytest.raises(ApprovalRequired):
        client.authorize("r1", "email.send")


@pytest.mark.parametrize(
    ("error", "outcome"), [(KeyError, "failed"), (TimeoutError, "unknown"), (SystemExit, "unknown")]
)
def test_a_tool_that_raises_gets_a_receipt_without_its_message(site, bot, client, error, outcome):
    def fail():
        raise error("private")

    with Executor(bot.executor.url, bot.executor.token, {"web.fetch": fail}) as executor, pytest.raises(error):
        executor.execute(client.authorize("r1", "web.fetch"))
    assert (latest(site, bot)["outcome"], latest(site, bot)["receipt"]["summary"]) == (outcome, error.__name__)


def test_a_receipt_that_cannot_be_sent_does_not_lose_the_result(site, bot, client, caplog):
    tools = {"web.fetch": lambda: site.admin(f"DELETE {bot.path}/keys/executor")}
    with Executor(bot.executor.url, bot.executor.token, tools) as executor:
        assert executor.execute(client.authorize("r1", "web.fetch")) == {"ok": True}
    assert "was not sent" in caplog.text


def test_only_an_executor_that_observes_runs_a_call_without_a_permit(site):
    bot, tools = site.deploy(mode="observe"), {"refund.create": lambda amount: amount}
    with Client(site.url, bot.agent.token) as client:
        call = client.authorize("r1", "refund.create", {"amount": 900})
    assert Executor(site.url, bot.executor.token, tools, observe=True).execute(call) == 900
    with pytest.raises(Blocked):
        Executor(site.url, bot.executor.token, tools).execute(call)


def test_an_executor_opens_runs(client, executor):
    executor.open_run("r1", {"id": "u2", "role": "intern"})
    with pytest.raises(Blocked, match=r"remit\.permission"):
        client.authorize("r1", "refund.create", {"amount": 1})


@contextmanager
def impostor(status, body):
    """A server that answers one request, and hangs up without saying that it will."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(
                b"HTTP/1.1 %d X\r\nLocation: /\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)
            )
            self.close_connection = True

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer = lambda: (thread := threading.Thread(target=server.handle_request), thread.start())[0]
        yield server, f"http://127.0.0.1:{server.server_port}"


@pytest.mark.parametrize(("status", "body"), [(200, b"<html>"), (200, b"{}"), (200, b"[]"), (307, b""), (502, b"{}")])
def test_an_answer_that_is_not_remits_lets_nothing_through(status, body, ledger):
    with impostor(status, body) as (server, url), Client(url, "t") as client:
        server.answer()
        with pytest.raises(RemitError):
            client.authorize("r1", "t")
        server.answer()
        with Executor(url, "t", {"t": lambda: ledger.append(1)}) as executor, pytest.raises(RemitError):
            executor.execute({"tool": "t", "permit": "p"})
    assert ledger == []


def test_a_connection_that_the_server_closed_is_replaced():
    with impostor(200, b'{"status": "allowed"}') as (server, url), Client(url, "t") as client:
        for _ in range(2):
            answering = server.answer()
            assert client.report("r1", "input")["status"] == "allowed"
            answering.join()


def test_a_server_that_is_down_is_an_error():
    with socket.socket() as unheard, pytest.raises(RemitError) as error:
        unheard.bind(("127.0.0.1", 0))
        Client(f"http://127.0.0.1:{unheard.getsockname()[1]}", "t").authorize("r1", "t")
    assert error.value.code == "unreachable"


def test_the_file_needs_only_the_standard_library():
    subprocess.run([sys.executable, "-I", "-S", remit.client.__file__], check=True)


def test_a_report_comes_back_with_what_redact_names_masked(site):
    rule = "rule cards on context { redact pii.card }"
    bot = site.deploy(sources={**SOURCES, "policy.remit": SOURCES["policy.remit"] + rule})
    card = "4111 1111 1111 1111"
    result = {"a/b~": [1, f"é😀 {card} or {card}."], "keyed": {card: 1}, "number": 4111111111111111, "clean": {"n": []}}
    with Executor(site.url, bot.executor.token) as executor:
        shown = executor.report("r1", "context", source="web.fetch", content=f"Use {card}", result=result)["event"]
        assert executor.report("r1", "input", content="Hello")["event"]["content"] == "Hello"
    assert shown["content"] == "Use [redacted]"
    masked = {"a/b~": [1, "é😀 [redacted] or [redacted]."], "keyed": "[redacted]", "number": "[redacted]"}
    assert shown["result"] == result | masked


def test_an_approved_report_is_masked_by_the_rules_that_hold_when_it_is_approved(site, bot):
    client = Client(site.url, bot.agent.token)
    with pytest.raises(ApprovalRequired) as asked:
        client.report("r1", "output", content="An apology, and 4111 1111 1111 1111.")
    site.admin(
        f"PUT {bot.path}",
        {"plan": plan_text('ask when content contains "apology"', "redact pii.card")},
        {"If-Match": "1"},
    )
    site.approver(f"POST /platform/decisions/{asked.value.decision['id']}/approve")
    assert client.resume(asked.value)["event"]["content"] == "An apology, and [redacted]."
