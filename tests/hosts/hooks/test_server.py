"""`remit hook --server`, beyond the scenario that all hosts share."""

import json

from remit.cli.commands.hook import _answer
from remit.client import RemitError
from remit.hosts.hooks.gates import Gates
from tests.hosts.drivers import hook
from tests.hosts.hooks.test_claude_code import SILENT, after, before, refund, verdict


def test_a_report_that_the_server_missed_leaves_the_marks_unknown(ruleset, serve, monkeypatch):
    argv = ["--server", serve(ruleset).url]

    def unreachable(*_, **__):
        raise RemitError(0, "unreachable", "the server cannot be reached")

    assert hook(before("send", "a", to="ada"), *argv) == SILENT
    with monkeypatch.context() as patch:
        patch.setattr("remit.client.Executor.request", unreachable)
        assert verdict(hook(before("send", "b", to="ada"), *argv)) == "deny"
        assert "hello" not in str(hook(after(before("fetch", "c", page="x"), "hello"), *argv)[1])
    assert verdict(hook(before("send", "d", to="ada"), *argv)) == "deny"
    assert hook({**before("send", "d", to="ada"), "session_id": "s2"}, *argv) == SILENT


def test_the_resident_process_leaves_the_wait_to_the_hook(ruleset, serve):
    server, call = serve(ruleset), {"session_id": "s1", **refund(150, "a")}
    gates = Gates(may_wait=False)
    assert _answer(["--server", server.url], [json.dumps(call).encode()], "r", gates) is None
    gates.close()
    server.approver = lambda _: True
    assert hook(call, "--server", server.url) == SILENT
    assert [record["status"] for record in server.records()] == ["consumed"]


def test_a_call_that_nobody_approves_in_time_is_withdrawn(ruleset, serve, monkeypatch):
    monkeypatch.setattr("remit.hosts.hooks.session.SERVER_WAIT_SECONDS", 0)
    server = serve(ruleset)
    assert verdict(hook(refund(150, "a"), "--server", server.url)) == "deny"
    assert server.records(status="pending") == []


def test_a_server_takes_the_place_of_a_ruleset(ruleset, serve):
    assert "the server's" in hook(refund(1, "a"), ruleset, "--server", serve(ruleset).url)[2]


def test_a_paused_agent_is_stopped_also_if_it_only_observes(ruleset, serve):
    server = serve(ruleset, mode="observe")
    assert hook(refund(900, "a"), "--server", server.url) == SILENT
    server.site.admin(f"PATCH /platform/agents/{server.agent.id}/state", {"paused": True})
    assert verdict(hook(refund(1, "b"), "--server", server.url)) == "deny"
