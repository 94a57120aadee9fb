"""`Guard(server=…)` when things go wrong. No call may run twice, or unapproved."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest

import remit
from remit.hosts import conversation
from remit.server import running
from tests.hosts import shop
from tests.hosts.serving import Served
from tests.server.harness import threaded_site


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


def test_a_wait_outlives_a_restart(restartable):
    _, ran, refund, *_ = guarded_shop(restartable.url, wait=30)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(refund, "A", 150)
        [waiting] = until(partial(restartable.records, status="pending"))
        restartable.stop()
        time.sleep(0.3)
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
