"""`Guard(server=…)` when things go wrong. No call may run twice, or unapproved."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from functools import partial
from threading import Event

import pytest

import remit
from remit.hosts import conversation
from remit.hosts.conversation import Conversation
from remit.server import running
from tests.hosts import shop
from tests.hosts.drivers import FRAMEWORKS, AsyncDecorator, Decorator
from tests.hosts.serving import Served
from tests.server.harness import threaded_site

LARGE = {"order": "A", "amount": 150}


def guarded_shop(url, **options):
    """A guard, the names of the tools that ran, then `refund`, `fetch` and `send`."""
    guard, ran = remit.Guard(server=url, **options), []
    return guard, ran, *map(guard.tool, shop.tools(ran.append)[:3])


def until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@pytest.fixture
def restartable(tmp_path, ruleset, monkeypatch):
    """An agent on a server of its own, with `stop()` and `start()`."""
    with ExitStack() as stack:
        served = Served(stack.enter_context(threaded_site(tmp_path / "remit.db")), ruleset)
        served.stop()
        for name, token in served.environment.items():
            monkeypatch.setenv(name, token)
        listen, port = running.listen, int(served.url.rpartition(":")[2])
        monkeypatch.setattr(running, "listen", lambda host, _: listen(host, port))
        served.stop, served.start = stack.close, lambda: stack.enter_context(threaded_site(tmp_path / "remit.db"))
        yield served


@pytest.mark.parametrize("host", [Decorator, *FRAMEWORKS])
def test_a_wait_outlives_a_restart(restartable, host):
    driver = host(None, server=restartable, wait=30)
    ran = driver.ran
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(driver.call, "refund", LARGE)
        [waiting] = until(partial(restartable.records, status="pending"))
        restartable.stop()
        time.sleep(0.2)
        restartable.start()
        assert ran == []
        restartable.site.approver(f"POST /platform/decisions/{waiting['id']}/approve")
        assert (answer.result(), ran) == ("refunded", ["refund"])
    assert [(each["status"], each["outcome"]) for each in restartable.records(kind="tool_call")] == [
        ("consumed", "succeeded")
    ]


def test_a_server_that_is_gone_refuses_new_and_waiting_calls(restartable, monkeypatch):
    monkeypatch.setattr(conversation, "MAX_SILENCE_SECONDS", 0.1)
    _, ran, refund, *_ = guarded_shop(restartable.url, wait=30)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(refund, "A", 150)
        until(partial(restartable.records, status="pending"))
        restartable.stop()
        for attempt in (answer.result, partial(refund, "A", 1), partial(guarded_shop(restartable.url)[2], "A", 1)):
            with pytest.raises(remit.Blocked, match="did not answer"):
                attempt()
    assert ran == []


def test_a_result_that_the_server_missed_is_withheld_and_leaves_the_marks_unknown(restartable):
    guard, ran, _, _, send = guarded_shop(restartable.url)

    @guard.tool
    def fetch(page):
        restartable.stop()
        return "hello"

    with pytest.raises(remit.Blocked, match="withheld"):
        fetch("plain")
    restartable.start()
    with pytest.raises(remit.Blocked, match="It has read the web"):
        send("ada")
    assert ran == []


def test_a_call_that_times_out_or_is_cancelled_leaves_the_queue(ruleset, serve):
    server = serve(ruleset)
    guard, ran, refund, *_ = guarded_shop(server.url, wait=0.05)
    with pytest.raises(remit.Blocked, match="not approved in time"):
        refund("A", 150)

    @guard.tool("refund")
    async def refund_async(order, amount):
        ran.append("refund")

    async def cancel():
        task = asyncio.create_task(refund_async("A", 150))
        await asyncio.to_thread(until, partial(server.records, status="pending"))
        await asyncio.sleep(0.05)
        task.cancel()
        await asyncio.wait([task])

    guard.wait = 30
    asyncio.run(cancel())
    assert ([each["status"] for each in server.records()], ran) == (["expired", "expired"], [])


@pytest.mark.parametrize("step", ["_routed", "refresh"], ids=["before the server's answer is read", "later"])
@pytest.mark.parametrize("host", [AsyncDecorator, *FRAMEWORKS[1:]])
def test_an_agent_that_is_cancelled_as_it_waits_runs_nothing(ruleset, serve, host, step, monkeypatch):
    server, run = serve(ruleset), asyncio.run
    driver, reached, was_cancelled = host(ruleset, server=server), Event(), Event()
    go_on = getattr(Conversation, step)

    def held(conversation, call):
        reached.set()
        was_cancelled.wait(30)
        return go_on(conversation, call)

    monkeypatch.setattr(Conversation, step, held)

    async def cancelled(job):
        task = asyncio.create_task(job)
        await asyncio.to_thread(reached.wait, 30)
        task.cancel()
        was_cancelled.set()
        await task

    monkeypatch.setattr(asyncio, "run", lambda job: run(cancelled(job)))
    with pytest.raises(asyncio.CancelledError):
        driver.call("refund", LARGE)
    assert ([each["status"] for each in server.records(kind="tool_call")], driver.ran) == (["expired"], [])


@pytest.mark.parametrize("host", FRAMEWORKS)
def test_an_agent_whose_server_is_gone_sends_and_runs_nothing(restartable, host):
    driver = host(None, server=restartable)
    restartable.stop()
    try:
        answer = driver.turn("My words.", [("c", "send", {"to": "ada"})])
    except remit.Blocked as blocked:
        answer = str(blocked)
    assert ("did not answer" in answer, driver.seen, driver.ran) == (True, None, [])


@pytest.mark.parametrize("host", [Decorator, *FRAMEWORKS])
def test_an_approvers_note_reaches_the_model(ruleset, serve, host):
    server = serve(ruleset)
    driver, server.note = host(ruleset, server=server), "Offer a voucher."
    with driver.guard.run() as run:
        assert "Offer a voucher." in driver.call("refund", LARGE, answer=False)
        server.note = "Only this once."
        told = driver.call("refund", LARGE, answer=True)
    assert run.notes == ["The approver's note: Only this once."]
    assert told == ("refunded" if host is Decorator else f"refunded\n{run.notes[0]}")


@pytest.mark.parametrize(("tool", "arguments", "runs"), [("refund", ("A", 1), True), ("send", ("ada",), False)])
def test_a_call_that_a_siblings_result_made_stale_is_decided_anew(ruleset, serve, tool, arguments, runs):
    guard, ran, refund, fetch, send = guarded_shop(serve(ruleset).url)

    def claim(*given):
        del guard.gate.claim
        with pytest.raises(remit.Blocked, match="Poisoned"):
            fetch("bad")
        return guard.gate.claim(*given)

    guard.gate.claim = claim
    with nullcontext() if runs else pytest.raises(remit.Blocked, match="It has read the web"):
        {"refund": refund, "send": send}[tool](*arguments)
    assert ran == ["fetch", *[tool] * runs]


def test_the_executor_key_vouches_for_the_user(tmp_path, serve):
    rules = 'import "tools.yaml"\ngrant refund when (actor.role ?? "") == "agent"\n'
    ruleset = shop.write_ruleset(tmp_path, rules)
    (tmp_path / "tools.yaml").write_text(shop.CATALOGUE + "actor: {type: object, properties: {role: {type: string}}}")
    server = serve(ruleset, trusted_runs=True, actor={"role": "guest"})
    guard, ran, refund, *_ = guarded_shop(server.url)
    with guard.run("one", actor={"role": "agent"}):
        refund("A", 1)
    with guard.run("two"), pytest.raises(remit.Blocked, match="not granted"):
        refund("A", 1)
    assert ran == ["refund"]


def test_an_agent_in_observe_mode_is_not_held_back(ruleset, serve):
    _, _, refund, fetch, _ = guarded_shop(serve(ruleset, mode="observe").url)
    assert (refund("A", 900), fetch("secret")) == ("refunded", "use PIN-1234 now")


def test_mistakes_are_named(ruleset, monkeypatch):
    monkeypatch.delenv("REMIT_EXECUTOR_TOKEN", raising=False)
    with pytest.raises(remit.InputError, match="REMIT_EXECUTOR_TOKEN"):
        remit.Guard(server="http://127.0.0.1:1")
    with pytest.raises(TypeError, match="`mode` cannot go with `server=`"):
        remit.Guard(server="http://127.0.0.1:1", mode="observe")
    with pytest.raises(TypeError, match="either a ruleset or"):
        remit.Guard(ruleset, server="http://127.0.0.1:1")
