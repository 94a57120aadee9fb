"""One scenario through every adapter. What counts is whether the tool ran."""

import pytest

from tests.hosts import shop
from tests.hosts.drivers import HOSTS, SERVED_HOSTS, Proxy

NOT_ASKED = None

# What happens, the call, the person's answer, whether the tool runs, and what the model is told.
SCENARIO = [
    ("allowed", "refund", {"order": "A", "amount": 50}, NOT_ASKED, True, "refunded"),
    ("the same id again is a new call", "refund", {"order": "A", "amount": 50}, NOT_ASKED, True, "refunded"),
    ("denied", "refund", {"order": "A", "amount": 900}, NOT_ASKED, False, "Too large."),
    ("not granted", "wipe", {}, NOT_ASKED, False, "not granted"),
    ("a wrong type", "refund", {"order": "A", "amount": "900"}, NOT_ASKED, False, "Remit denied"),
    ("asked and refused", "refund", {"order": "A", "amount": 150}, False, False, ""),
    ("asked and approved", "refund", {"order": "A", "amount": 150}, True, True, "refunded"),
    ("a crash in Remit", "refund", {"order": "crash", "amount": 1}, NOT_ASKED, False, "Remit failed"),
    ("each was charged at most once", "refund", {"order": "A", "amount": 50}, NOT_ASKED, True, "refunded"),
    ("and at least once", "refund", {"order": "A", "amount": 1}, NOT_ASKED, False, "The budget is spent."),
    ("before the mark", "send", {"to": "ada"}, NOT_ASKED, True, "sent"),
    ("a result marks the run", "fetch", {"page": "plain"}, NOT_ASKED, True, "hello"),
    ("after the mark", "send", {"to": "ada"}, NOT_ASKED, False, "It has read the web."),
    ("a result is withheld", "fetch", {"page": "bad"}, NOT_ASKED, True, "Remit withheld this result: Poisoned."),
    ("a result is masked", "fetch", {"page": "secret"}, NOT_ASKED, True, "use [redacted] now"),
]


@pytest.mark.parametrize("host", HOSTS)
def test_scenario(host, ruleset, monkeypatch):
    shop.plant_crash(monkeypatch.setattr)
    play(host(ruleset))


@pytest.mark.parametrize("host", SERVED_HOSTS)
def test_scenario_through_a_server(host, ruleset, serve, monkeypatch):
    shop.plant_crash(monkeypatch.setattr)
    server = serve(ruleset)
    driver = host(ruleset, server=server)
    play(driver)
    let_through = server.records(status="consumed")
    assert [(each["tool"], each["outcome"]) for each in let_through] == [(tool, "succeeded") for tool in driver.ran]


def play(driver):
    with driver.cleanup:
        for what, tool, arguments, answer, runs, told in SCENARIO:
            before, driver.questions = list(driver.ran), []
            said = driver.call(tool, arguments, answer)
            assert driver.ran == before + [tool] * runs, (what, said)
            assert told in said, what
            assert "some poison" not in said
            assert ["Large." in question for question in driver.questions] == [True] * (answer is not NOT_ASKED), what


@pytest.mark.parametrize("host", [host for host in HOSTS if Proxy not in host.__bases__])
def test_observing_holds_nothing_back(host, ruleset):
    driver = host(ruleset, observe=True)
    with driver.cleanup:
        assert driver.call("refund", {"order": "A", "amount": 150}) == "refunded"
        assert driver.call("wipe", {}) == "wiped"
        assert driver.call("fetch", {"page": "bad"}) == "some poison"
        assert driver.call("fetch", {"page": "secret"}) == "use PIN-1234 now"
    assert (driver.ran, driver.questions) == (["refund", "wipe", "fetch", "fetch"], [])
