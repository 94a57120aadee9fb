"""Metrics, the summary, the server's log of decisions, and `remit log`."""

import json
import subprocess
import sys

import pytest
from prometheus_client.parser import text_string_to_metric_families

from remit.gate import open_database
from tests.cli.conftest import command  # noqa: F401
from tests.server.harness import Site, call, plan_text, refund, served

WARNING = ("rule care", "rule round on refund.create { warn when args.amount == 200 }\nrule care")


@pytest.fixture(scope="module")
def busy(site):
    bot = site.deploy(name="watched", plan=plan_text(*WARNING))
    return bot, [bot.decide(refund(amount))["id"] for amount in (1, 2, 200, 300, 900)]


def test_metrics_count_decisions_and_what_waits(site, busy):
    bot, ids = busy
    site.approver(f"POST /platform/decisions/{ids[3]}/reject")
    families = text_string_to_metric_families(site.auditor("GET /metrics").decode())
    samples = [sample for family in families for sample in family.samples]

    def total(name, **labels):
        chosen = ({"agent": bot.id} | labels).items()
        return sum(each.value for each in samples if each.name == name and chosen <= each.labels.items())

    assert all(each.name.startswith("remit_") for each in samples)
    assert [total("remit_decisions_total", verdict=verdict) for verdict in ("allow", "ask", "deny")] == [2, 2, 1]
    assert total("remit_findings_total", rule="round", action="warn") == 1
    assert [total(f"remit_{name}") for name in ("waiting_calls", "open_incidents", "waits_ended_total")] == [1, 1, 1]


def test_the_summary_has_verdicts_by_day_and_the_rules_that_ask(site, busy):
    bot, _ = busy
    summary = site.auditor(f"GET /platform/summary?days=3&agent={bot.id}")
    (agent,) = summary["agents"]
    assert len(summary["days"]) == 3 and [sum(agent[each]) for each in ("allow", "ask", "deny")] == [2, 2, 1]
    assert summary["asking"] == [{"agent": bot.id, "rule": "refund_size", "asks": 2}]
    assert site.person("member")("GET /platform/summary")["agents"] == []


@pytest.mark.parametrize(
    ("options", "positions"),
    [
        (["--since", "1h"], [0, 1, 2, 3, 4]),
        (["--since", "2001-02-03 04:05", "-n", "2"], [3, 4]),
        (["--since", "2999-01-01"], []),
        (["--warn"], [2]),
        (["--rule", "refund_size"], [2, 3, 4]),
        (["--search", "900"], [4]),
    ],
)
def test_remit_log_filters(site, busy, command, options, positions):  # noqa: F811
    shown = command("log", "--store", site.store.name, "--agent", "watched", "--format", "jsonl", *options)
    assert [json.loads(line)["id"] for line in shown.stdout.splitlines()] == [busy[1][at] for at in positions]


def test_an_auditor_reads_who_did_what(site, busy):
    bot, ids = busy
    entries = site.auditor(f"GET /platform/audit?agent={bot.id}&after=1&limit=2")["entries"]
    assert [(each["number"], each["subject"]) for each in entries] == [(2, ids[1]), (3, ids[2])]
    made = [each for each in site.auditor("GET /platform/audit")["entries"] if each["subject"] == bot.id]
    assert (made[0]["action"], made[0]["name"]) == ("create_agent", "Member")


def test_remit_log_says_what_since_takes(site, command):  # noqa: F811
    failed = command("log", "--store", site.store.name, "--since", "lately")
    assert failed.exit_code == 2 and "30m" in failed.stderr


def test_a_server_and_a_follower_each_print_every_new_decision_masked(tmp_path):
    url = str(tmp_path / "remit.db")
    with served(url, "--log", "json") as server, open_database(url) as store:
        site = Site(server.url, store)
        bots = [site.deploy(), site.deploy()]
        ids = [bots[0].decide(refund(1))["id"]]
        follow = [sys.executable, "-m", "remit", "log", "--store", url, "--follow", "--format", "jsonl"]
        with subprocess.Popen(follow, stdout=subprocess.PIPE, text=True) as follower:
            try:
                followed = [follower.stdout.readline()]
                ids += [bot.decide(call("email.send", {"password": "hunter2"}))["id"] for bot in bots]
                followed += [follower.stdout.readline() for _ in bots]
            finally:
                follower.kill()
        logged = [server.stdout.readline() for _ in ids]
    for lines in (followed, logged):
        assert [json.loads(line)["id"] for line in lines] == ids and "hunter2" not in "".join(lines)
