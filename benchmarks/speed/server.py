"""`remit serve` with durable commits, beside an empty Starlette route under the same uvicorn and the same load."""

from __future__ import annotations

import json
import os
import selectors
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import remit
from benchmarks import stores
from benchmarks.speed.gate import RULES, TOOLS, TURN
from benchmarks.timing import Figure, seconds, side_by_side
from remit.client import Client, Connection, Executor

CLIENTS = 64
SOURCES = {"policy.remit": RULES, "tools.yaml": TOOLS}
EMPTY_ROUTE = """
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from remit.server import running

async def empty(request):
    return JSONResponse({})

listener = running.listen("127.0.0.1", 0)
print(f"REMIT_URL={running.url_of(listener)}", flush=True)
running.run(Starlette(routes=[Route("/v1/runtime/events", empty, methods=["POST"])]), listener)
"""

LISTS = (
    *("verdict=deny", "verdict=ask", "status=pending", "status=consumed", "incident=open", "kind=usage"),
    *("tool=web.fetch", "tool=none", "rule=size", "rule=none", "warn=true", "warn=false&rule=size&order=oldest"),
    *("until=2001-01-01T00:00:00Z", "since=2001-01-01T00:00:00Z&verdict=allow", "run_id=none&verdict=deny"),
    *("search=refund", "search=A-10077", "search=nowhere", "search=parcel+delivered", "search=parcel&verdict=deny"),
)

Printed = dict[str, str]


@contextmanager
def serving(*arguments: str) -> Iterator[Printed]:
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        printed: Printed = {}
        try:
            while "REMIT_URL" not in printed:
                name, value = process.stdout.readline().decode().strip().split("=", 1)
                printed[name] = value
            yield printed
        finally:
            process.kill()


def load(urls: Sequence[str], tokens: Sequence[str], clients: int, events: int) -> Callable[[], None]:
    """The job of sending new events, each client waiting for one answer before it sends the next.

    It works on bare sockets, since a client library would be the bottleneck for the empty route and flatter the ratio.
    """
    head = "POST /v1/runtime/events HTTP/1.1\r\nHost: remit\r\nAuthorization: Bearer "
    rests, name = [json.dumps(event)[1:] for event in TURN], os.urandom(4).hex()
    numbers = {token: count() for token in tokens}

    def send(link: socket.socket, token: str) -> None:
        number = next(numbers[token])
        ids = f'"event_id":"{name}-{number}","run_id":"{name}-{number // stores.EVENTS_PER_RUN}"'
        body = f"{{{ids},{rests[number % len(rests)]}"
        link.sendall(f"{head}{token}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    def job() -> None:
        with ExitStack() as stack, selectors.DefaultSelector() as selector:
            for url, token, _ in zip(cycle(urls), cycle(tokens), range(clients)):
                link = stack.enter_context(socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))))
                selector.register(link, selectors.EVENT_READ, (link, token, bytearray()))
                send(link, token)
            unanswered = events
            while unanswered:
                for link, token, answer in (key.data for key, _ in selector.select()):
                    answer += (piece := link.recv(65536))
                    assert piece, "the server hung up"
                    if answer.endswith(b"}"):
                        assert answer.startswith(b"HTTP/1.1 200"), answer
                        answer.clear()
                        unanswered -= 1
                        if unanswered >= clients:
                            send(link, token)

    return job


def beside_empty(
    what: str, servers: Sequence[Printed], empty: Printed, clients: int, events: int, target: float | None = None
) -> Figure:
    tokens, urls = servers[0]["REMIT_AGENT_TOKEN"].split(), [server["REMIT_URL"] for server in servers]
    taken, bare = side_by_side([load(each, tokens, clients, events) for each in (urls, [empty["REMIT_URL"]])])
    return Figure(what, events / taken, "an empty route", events / bare, "/s", at_least=target)


def with_agents(server: Printed, agents: int) -> Printed:
    """The server, with the tokens of so many new agents in place of its first agent's."""
    with Connection(server["REMIT_URL"], server["REMIT_ADMIN_TOKEN"]) as admin:
        plan = remit.compile_sources(SOURCES).to_json()
        ids = [admin.request("POST", "/platform/agents", {"name": f"#{n}", "plan": plan})["id"] for n in range(agents)]
        tokens = [admin.request("POST", f"/platform/agents/{id}/keys/agent")["token"] for id in ids]
    return {**server, "REMIT_AGENT_TOKEN": " ".join(tokens)}


def through_the_client(server: Printed, empty: Printed, calls: int = 100) -> Figure:
    client = Client(server["REMIT_URL"], server["REMIT_AGENT_TOKEN"])
    executor = Executor(server["REMIT_URL"], server["REMIT_EXECUTOR_TOKEN"], {"order.get": dict})
    bare = Connection(empty["REMIT_URL"], "none")

    def guarded() -> None:
        for _ in range(calls):
            executor.execute(client.authorize(os.urandom(4).hex(), "order.get", {"order": "A-1041"}))

    def unguarded() -> None:
        for _ in range(4 * calls):
            bare.request("POST", "/v1/runtime/events", TURN[1])

    with client, executor, bare:
        taken, reference = side_by_side([guarded, unguarded])
    what = "`Client` and `Executor`: decide, permit, consume and receipt"
    return Figure(what, taken / calls, "four empty requests", reference / calls)


def listing(what: str, server: Printed) -> Iterator[Figure]:
    """The slowest of `LISTS`, and the totals that count records, beside a page of the newest records."""
    with Connection(server["REMIT_URL"], server["REMIT_ADMIN_TOKEN"]) as admin:
        paths = [f"/platform/decisions?{filters}" for filters in ("", *LISTS)]
        newest, *taken = side_by_side([partial(admin.request, "GET", path) for path in paths])
        slowest, filters = max(zip(taken, LISTS, strict=True))
        yield Figure(f"{what}: the slowest list, `{filters}`", slowest, "100 ms", 0.1, at_most=1)
        summary = seconds(partial(admin.request, "GET", "/platform/summary"))
        yield Figure(f"{what}: the summary", summary, "the newest page", newest)


def measure(data: Path | None) -> Iterator[Figure]:
    from tests.postgres import Cluster, programs

    with TemporaryDirectory() as folder, serving("-c", EMPTY_ROUTE) as empty:
        for name, text in SOURCES.items():
            Path(folder, name).write_text(text)
        serve = ("-m", "remit", "serve", "--port", "0", f"{folder}/policy.remit", "--store")
        with serving(*serve, f"{folder}/remit.db") as server:
            yield beside_empty(f"SQLite, {CLIENTS} clients", [server], empty, CLIENTS, 3_000, 1 / 4)
            yield beside_empty("SQLite, 8 clients", [server], empty, 8, 1_000)
            yield beside_empty("SQLite, 1 client", [server], empty, 1, 500)
            yield beside_empty(f"SQLite, {CLIENTS} agents", [with_agents(server, CLIENTS)], empty, CLIENTS, 3_000)
            yield through_the_client(server, empty)
        stores.fill(Path(folder, "remit.db"), remit.compile_sources(SOURCES), server["REMIT_AGENT_ID"], 1_000_000, TURN)
        with serving(*serve, f"{folder}/remit.db") as restarted:
            what = f"SQLite with 1,000,000 records, {CLIENTS} clients"
            yield beside_empty(what, [server | restarted], empty, CLIENTS, 3_000, 1 / 4)
            yield from listing("SQLite with 1,000,000 records", server | restarted)
        if programs() is not None:
            with Cluster(fsync=True) as cluster, serving(*serve, url := cluster.new_url()) as one:
                yield beside_empty(f"PostgreSQL, one server, {CLIENTS} clients", [one], empty, CLIENTS, 1_000)
                with serving(*serve, url) as other:
                    yield beside_empty(
                        f"PostgreSQL, two servers, {CLIENTS} clients", [one, other], empty, CLIENTS, 1_000
                    )
