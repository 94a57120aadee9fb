"""Servers as real processes: the trust boundary, races between two of them, and crashes."""

import itertools
import json
import shutil
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http.client import HTTPException

import pytest

from remit.gate import Query, open_database
from remit.server import first_agent
from remit.server.accounts.access import OPERATOR
from remit.server.agents.registry import Agents
from tests.postgres import programs, shared_cluster
from tests.programs import lacking
from tests.server.harness import (
    ACTOR,
    QUORUM,
    Site,
    User,
    call,
    edited,
    plan_text,
    refund,
    served,
    threaded_site,
    write_ruleset,
)
from tests.server.receiver import receiving

CLIENTS = 64

AGENT = """
import json, os, sys
from remit.client import ApprovalRequired, Client

client = Client(os.environ["REMIT_URL"], os.environ["REMIT_TOKEN"])
try:
    client.authorize("r1", "refund.create", {"order": "A-1", "amount": 200})
except ApprovalRequired as asked:
    print(json.dumps({**asked.event, "permit": asked.decision["id"] + ".guess"}), flush=True)
    sys.stdin.readline()
    print(json.dumps(client.resume(asked)), flush=True)
"""
EXECUTOR = """
import json, os, sys
from remit.client import Blocked, Executor

def pay(order, amount):
    with open(sys.argv[1], "a") as ledger:
        print(order, amount, file=ledger)

executor = Executor(os.environ["REMIT_URL"], os.environ["REMIT_TOKEN"], {"refund.create": pay})
for line in sys.stdin:
    try:
        executor.execute(json.loads(line))
        print("ran", flush=True)
    except Blocked as blocked:
        print(blocked.code, flush=True)
"""


def test_three_processes_write_once_and_only_after_approval(tmp_path):
    ledger, ruleset = tmp_path / "ledger", write_ruleset(tmp_path / "shop")
    ledger.touch()
    with ExitStack() as stack:
        server = stack.enter_context(served(str(tmp_path / "remit.db"), str(ruleset), "--actor", json.dumps(ACTOR)))

        def start(script, role):
            only = {"REMIT_URL": server.url, "REMIT_TOKEN": server.printed[f"REMIT_{role}_TOKEN"]}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            return stack.enter_context(subprocess.Popen([sys.executable, "-c", script, ledger], env=only, **pipes))

        def tell(process, line):
            print(line.strip(), file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        agent, executor = start(AGENT, "AGENT"), start(EXECUTOR, "EXECUTOR")
        assert (tell(executor, agent.stdout.readline()), ledger.read_text()) == ("unknown_permit", "")

        approver = User(server.url, server.printed["REMIT_APPROVER_TOKEN"])
        (waiting,) = approver("GET /platform/decisions?status=pending")["decisions"]
        approver(f"POST /platform/decisions/{waiting['id']}/approve")
        permitted = tell(agent, "approved")
        assert ledger.read_text() == ""
        assert (tell(executor, permitted), ledger.read_text()) == ("ran", "A-1 200\n")
        assert (tell(executor, permitted), ledger.read_text()) == ("consumed", "A-1 200\n")
        assert approver(f"GET /platform/decisions/{waiting['id']}")["outcome"] == "succeeded"


@pytest.fixture(scope="module")
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="module", params=["postgresql", "sqlite"])
def pair(request, tmp_path_factory):
    """The URL of a store, its people, and two servers on it."""
    is_sqlite = request.param == "sqlite"
    url = str(tmp_path_factory.mktemp("pair") / "remit.db") if is_sqlite else shared_cluster().new_url()
    with served(url) as one, served(url) as other, open_database(url) as store:
        yield url, Site(one.url, store), (one.url, other.url)


def race(bot, urls, job):
    """What the job gives for each of many clients that start at once, half on each server."""
    barrier = threading.Barrier(CLIENTS)

    def run(number):
        barrier.wait()
        return job(bot.at(urls[number % 2]))

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(run, range(CLIENTS)))


def test_many_clients_never_overspend_a_budget(pair):
    _, site, urls = pair
    verdicts = race(site.deploy(), urls, lambda bot: [bot.decide(refund(7))["verdict"] for _ in range(4)])
    assert Counter(itertools.chain(*verdicts)) == {"allow": 1000 // 7, "deny": 4 * CLIENTS - 1000 // 7}


def test_a_raced_permit_is_consumed_once(pair):
    _, site, urls = pair
    bot = site.deploy()
    body = bot.permitted(refund(1))
    assert Counter(race(bot, urls, lambda bot: bot.consume(body).refusal)) == {(200, None): 1, (409, "consumed"): 63}


def test_a_raced_approval_and_a_raced_retry_are_charged_once(pair):
    _, site, urls = pair
    bot, sent = site.deploy(), refund(450)
    (id,) = set(race(bot, urls, lambda bot: bot.decide(sent)["id"]))
    approvals = race(
        bot, urls, lambda bot: site.approver._replace(url=bot.agent.url).send(f"POST /platform/decisions/{id}/approve")
    )
    assert Counter(reply.status for reply in approvals) == {200: 1, 409: 63}
    assert [bot.decide(refund(100))["verdict"] for _ in range(6)] == ["allow"] * 5 + ["deny"]


def test_approvers_who_answer_at_once_are_each_counted_once_and_the_call_is_charged_once(pair):
    _, site, urls = pair
    bot = site.deploy(plan=plan_text(*QUORUM))
    id, people = bot.decide(refund(450))["id"], [site.person("approver", groups=["finance"]) for _ in range(3)]
    turns = itertools.cycle(people)
    replies = race(
        bot, urls, lambda bot: next(turns)._replace(url=bot.agent.url).send(f"POST /platform/decisions/{id}/approve")
    )
    assert Counter(reply.body.get("status", reply.status) for reply in replies) == {
        "pending": 1,
        "approved": 1,
        409: 62,
    }
    assert len(set(site.auditor(f"GET /platform/decisions/{id}")["approvers"])) == 2
    assert [bot.decide(refund(100))["verdict"] for _ in range(6)] == ["allow"] * 5 + ["deny"]


def test_of_an_approval_and_a_rejection_at_once_just_one_counts(pair):
    _, site, urls = pair
    bot, verbs = site.deploy(), itertools.cycle(["approve", "reject", "reject", "approve"])
    path = f"/platform/decisions/{bot.decide(refund(450))['id']}"
    replies = race(bot, urls, lambda bot: site.approver._replace(url=bot.agent.url).send(f"POST {path}/{next(verbs)}"))
    (winner,) = [reply.body for reply in replies if reply.status == 200]
    assert site.auditor(f"GET {path}")["answers"] == winner["answers"] and len(winner["answers"]) == 1


def test_servers_that_start_together_all_apply_one_baseline_and_ruleset(tmp_path):
    ruleset, baseline = write_ruleset(tmp_path / "shop"), tmp_path / "org.remit"
    with open_database(tmp_path / "remit.db") as store, ThreadPoolExecutor(4) as pool:

        def start(_):
            first_agent.start_baseline(Agents(store), str(baseline))
            first_agent.start(Agents(store), str(ruleset), {"actor": ACTOR})

        for revision in (1, 2, 3):
            baseline.write_text(f"rule cap on tool_call {{ limit {revision} calls per run }}")
            ruleset.write_text(edited("> 100", f"> {revision}")["policy.remit"])
            list(pool.map(start, range(4)))
            (agent,) = Agents(store).all(OPERATOR)
            assert agent.revision == Agents(store).baseline().revision == revision


def test_a_change_through_one_server_binds_the_other_at_once(pair):
    _, site, (_, other) = pair
    bot = site.deploy().at(other)
    assert bot.decide(refund(1))["status"] == "allowed"
    site.admin(f"PATCH {bot.path}/state", {"paused": True})
    assert bot.decide(refund(1))["status"] == "denied"
    site.admin(f"DELETE {bot.path}/keys/agent")
    assert bot.agent.send("POST /v1/runtime/events", refund(1)).status == 401


@contextmanager
def under_load(bots, new_event=lambda: call("web.fetch", {})):
    """Clients send events until the block ends. It gives their acknowledged ids, and a way to wait for more of them."""
    acknowledged, arrivals, stop = [], threading.Semaphore(0), threading.Event()

    def send(bot):
        while not stop.is_set():
            try:
                reply = bot.agent.send("POST /v1/runtime/events", new_event())
            except (OSError, HTTPException):
                return
            assert reply.status in (200, 503)
            if reply.status == 200:
                acknowledged.append(reply.body["id"])
                arrivals.release()
            else:
                stop.wait(0.2)

    def wait_for(number):
        target = len(acknowledged) + number
        while len(acknowledged) < target:
            assert arrivals.acquire(timeout=60)

    with ThreadPoolExecutor(16) as pool:
        senders = [pool.submit(send, bots[number % len(bots)]) for number in range(16)]
        try:
            yield acknowledged, wait_for
        finally:
            stop.set()
    for sender in senders:
        sender.result()


def assert_all_kept(site, acknowledged):
    assert [id for id in acknowledged if site.store.record(id) is None] == []
    assert [chain for chain, verified in site.store.verify().items() if verified.problem] == []


def test_nothing_acknowledged_is_lost_when_a_server_is_killed(pair):
    url, site, urls = pair
    bot = site.deploy()
    with served(url) as doomed, under_load([bot.at(doomed.url), bot.at(urls[1])]) as (acknowledged, wait_for):
        bot.at(doomed.url).decide(refund(1))
        wait_for(150)
        doomed.kill()
        wait_for(50)
    assert_all_kept(site, acknowledged)


def test_a_promotion_under_load_switches_every_server_at_one_point_even_if_its_own_is_killed(pair):
    url, site, urls = pair
    bot = site.deploy()
    site.member(f"PUT {bot.path}", {"plan": plan_text("> 500", "> 0")}, {"If-Match": "1"})
    with served(url) as doomed, under_load([*map(bot.at, urls)], lambda: refund(0.01)) as (acknowledged, wait_for):
        wait_for(50)
        site.admin._replace(url=doomed.url)(f"POST {bot.path}/revisions/2/promote")
        doomed.kill()
        assert [bot.at(each).decide(refund(1))["verdict"] for each in urls] == ["deny"] * 2
        wait_for(50)
    assert_all_kept(site, acknowledged)
    decided = site.store.records(Query([bot.id], oldest_first=True))
    assert [verdict for verdict, _ in itertools.groupby(each.verdict for each in decided)] == ["allow", "deny"]


def test_no_notice_is_lost_when_its_sender_is_killed_and_a_repeat_has_the_same_id(pair, receiver):
    url, site, _ = pair
    bot = site.deploy()
    receiver.posts.clear()
    receiver.is_answering.clear()  # So the server dies with a notice that was received and not acknowledged.
    with served(url, "--notify", receiver.url) as doomed:
        with under_load([bot.at(doomed.url)], lambda: refund(200)) as (acknowledged, wait_for):
            wait_for(40)
            receiver.wait_until(lambda: receiver.posts)
            doomed.kill()
        doomed.wait()
    first = receiver.notices[0]
    receiver.is_answering.set()
    with site.store.write("@notices") as tx:
        tx.execute("UPDATE remit_notices SET due = 0")  # Rather than wait for the dead server's lease to end.
    with served(url, "--notify", receiver.url), served(url, "--notify", receiver.url):
        receiver.about(first["data"]["id"], 2)
        ids = [{notice["id"] for notice in receiver.about(id, 1)} for id in {first["data"]["id"], *acknowledged}]
    assert all(len(each) == 1 for each in ids)


def test_a_backup_that_was_taken_under_load_is_restored(pair, tmp_path):
    url, site, urls = pair
    bot = site.deploy()
    waiting = bot.decide(refund(450))["id"]
    with under_load([*map(bot.at, urls)]) as (acknowledged, wait_for):
        wait_for(50)
        before = list(acknowledged)
        restored_url = copy_by_backup(url, tmp_path)
    with threaded_site(restored_url) as restored:
        assert_all_kept(restored, before)
        approver = site.approver._replace(url=restored.url)
        assert approver(f"POST /platform/decisions/{waiting}/approve")["status"] == "approved"
        assert [bot.at(restored.url).decide(refund(100))["verdict"] for _ in range(6)] == ["allow"] * 5 + ["deny"]


def copy_by_backup(url, folder):
    """With the commands of docs/deployment.md."""
    if not url.startswith("postgresql:"):
        if shutil.which("sqlite3") is None:
            lacking("sqlite3")
        subprocess.run(["sqlite3", url, ".backup backup.db"], cwd=folder, check=True)
        return str(folder / "backup.db")
    copy = url.replace("/postgres?", "/restored?")
    for program, *arguments in [
        ("pg_dump", "--format=custom", "--file=backup.dump", url),
        ("psql", "--command=CREATE DATABASE restored", url),
        ("pg_restore", "--single-transaction", f"--dbname={copy}", "backup.dump"),
    ]:
        subprocess.run([programs() / program, *arguments], cwd=folder, check=True, capture_output=True)
    return copy


@pytest.mark.parametrize("pair", ["postgresql"], indirect=True)
def test_nothing_acknowledged_is_lost_when_the_database_restarts(pair):
    _, site, urls = pair
    bot = site.deploy()
    with under_load([bot.at(url) for url in urls]) as (acknowledged, wait_for):
        wait_for(150)
        shared_cluster().crash()
        try:
            assert bot.agent.send("POST /v1/runtime/events", refund(1)).status == 503
        finally:
            shared_cluster().start()
        wait_for(50)
    assert_all_kept(site, acknowledged)
    assert [bot.at(url).decide(refund(1))["status"] for url in urls] == ["allowed"] * 2
