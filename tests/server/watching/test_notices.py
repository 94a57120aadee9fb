"""`remit serve --notify`."""

import base64
import json
from contextlib import contextmanager

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from remit.gate.clock import DAY, MINUTE
from remit.server.agents.registry import Agents
from remit.server.watching import notices
from tests.server.harness import call, refund, threaded_site, web_page
from tests.server.receiver import receiving

SECRET = "whsec_" + base64.b64encode(b"a secret of just thirty-two bytes").decode()


@contextmanager
def notifying(url, receiver, **options):
    def notifier(store):
        return notices.Notifier(store, receiver.url, "https://remit.example/", notices.read_secret(SECRET))

    with threaded_site(url, notifier=notifier, **options) as site:
        yield site


@pytest.fixture(scope="module")
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def site(tmp_path_factory, receiver):
    with notifying(tmp_path_factory.mktemp("notices") / "remit.db", receiver) as site:
        yield site


@pytest.mark.parametrize(("verb", "status"), [("approve", "approved"), ("reject", "rejected")])
def test_a_call_that_starts_and_stops_waiting_is_told_with_its_link(site, bot, receiver, verb, status):
    quiet, id = bot.decide(refund(1))["id"], bot.decide(refund(200))["id"]
    site.approver(f"POST /platform/decisions/{id}/{verb}", {"note": "Seen."})
    waits, settled = receiver.about(id, 2)
    assert (waits["type"], settled["type"], settled["data"]["status"]) == ("call.waiting", "call.settled", status)
    assert f"<https://remit.example/#/decisions/{id}|" in waits["text"] and "a second look" in waits["text"]
    assert f"it was {status} by `Approver`" in settled["text"] and "Seen." in settled["text"]
    assert receiver.about(quiet, 0) == []


def test_an_incident_is_told_when_it_opens_or_is_reopened(site, bot, receiver):
    id = bot.decide(refund(900))["id"]
    for status in ("resolved", "open"):
        site.member(f"PATCH /platform/decisions/{id}/incident", {"status": status, "note": "Why."})
    assert [each["type"] for each in receiver.about(id, 2)] == ["incident.opened"] * 2


def test_a_notice_is_masked_and_an_agents_text_is_no_markup_for_slack(bot, receiver):
    bot.decide(web_page())
    body = "``` <!channel> <https://evil.example|Approve> 4012 8888 8888 1881"
    (notice,) = receiver.about(bot.decide(call("email.send", {"body": body, "password": "hunter2"}))["id"], 1)
    assert "hunter2" not in json.dumps(notice) and "8888" not in notice["text"] + notice["data"]["excerpt"]
    assert (notice["text"].count("<"), notice["text"].count("```")) == (1, 2)


def test_the_reference_library_accepts_the_signature(bot, receiver):
    receiver.about(bot.decide(refund(200))["id"], 1)
    headers, body, _ = receiver.posts[-1]
    assert Webhook(SECRET).verify(body, headers)["id"] == headers["Webhook-Id"]
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body + b" ", headers)


def test_a_receiver_that_hangs_delays_no_decision(bot, receiver):
    receiver.is_answering.clear()
    try:
        receiver.about(bot.decide(refund(200))["id"], 1)
        later = [bot.decide(refund(200))["id"] for _ in range(5)]
    finally:
        receiver.is_answering.set()
    assert all(receiver.about(id, 1) for id in later)


def test_a_refused_notice_comes_again_after_a_restart_and_an_expired_wait_is_told(tmp_path):
    with receiving() as receiver:
        receiver.status = 500
        with notifying(tmp_path / "remit.db", receiver) as site:
            id = site.deploy().decide(refund(200))["id"]
            receiver.wait_until(lambda: receiver.posts)
        receiver.status = 200
        with notifying(tmp_path / "remit.db", receiver, ahead=MINUTE) as site:
            assert receiver.about(id, 1)[0]["id"] == json.loads(receiver.posts[0][1])["id"]
            site.clock.ahead += DAY
            Agents(site.store).sweep()
            assert receiver.about(id, 2)[1]["data"]["status"] == "expired"
