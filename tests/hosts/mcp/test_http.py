"""Who may use a listening proxy, and what becomes of a call when its server, its client or its gate fails."""

import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response, StreamingResponse

from remit.hosts.mcp import wire
from remit.hosts.mcp.clients import http
from tests.hosts.mcp.sites import NEW, OLD, listening, sdk_client, serving
from tests.hosts.mcp.wires import STATELESS, text
from tests.hosts.test_remote_gate import restartable, until  # noqa: F401

CREDENTIAL = "the-servers-own-credential"
TOKENS = ["ada-0123456789abcdef", "bob-0123456789abcdef"]
LARGE = {"order": "A", "amount": 150}


class Upstream:
    """A server that notes all that it is sent. `misbehave` answers the next call in its place."""

    def __init__(self):
        self.requests, self.calls, self.misbehave, self.hung_up = [], [], None, threading.Event()
        self.tools = []

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            response = await self._respond(Request(scope, receive))
            await response(scope, receive, send)

    async def _respond(self, request):
        message = await request.json() if request.method == "POST" else {"method": request.method}
        self.requests.append((message["method"], dict(request.headers)))
        if "last-event-id" in request.headers:
            return events(f"data: {json.dumps(wire.response(self.calls[-1]['id'], {'result': {}}))}\r\n\r\n")
        if "id" not in message:
            return Response(status_code=405 if request.method == "GET" else 202)
        if message["method"] == "tools/call":
            self.calls.append(message)
            if misbehave := self.misbehave:
                self.misbehave = None
                return await misbehave(self, request)
        opening = {"protocolVersion": OLD, "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
        results = {
            "initialize": opening,
            "server/discover": {"supportedVersions": [NEW], "capabilities": {}, "ttlMs": 0, "cacheScope": "private"},
            "tools/list": {"tools": self.tools, "ttlMs": 0, "cacheScope": "private"},
        }
        result = {"resultType": "complete", **results.get(message["method"], {"content": text("done")})}
        session = {"mcp-session-id": f"s{len(self.requests)}"} if message["method"] == "initialize" else {}
        return JSONResponse(wire.response(message["id"], {"result": result}), headers=session)

    @property
    def methods(self):
        return [method for method, _ in self.requests]


def events(*chunks):
    return StreamingResponse(iter(chunks), media_type="text/event-stream")


class Caller:
    """A client over plain HTTP."""

    def __init__(self, url, version, **headers):
        self.url, self.meta = url, STATELESS if version == NEW else {}
        self.http, self._ids = httpx.Client(headers=headers, trust_env=False, verify=False, timeout=60), iter(range(99))
        self.opening = self.post("server/discover" if self.meta else "initialize", {"capabilities": {}})
        if session := self.opening.headers.get("mcp-session-id"):
            self.http.headers["mcp-session-id"] = session

    def request(self, method, params):
        return wire.request(next(self._ids), method, {**params, "_meta": {**self.meta, **params.get("_meta", {})}})

    def post(self, method, params, **headers):
        return self.http.post(self.url, json=self.request(method, params), headers=headers)

    def call(self, name, **arguments):
        return self.post("tools/call", {"name": name, "arguments": arguments}).text


@pytest.fixture(scope="module")
def upstream_site():
    with serving(upstream := Upstream()) as upstream.url:
        yield upstream


@pytest.fixture
def upstream(upstream_site, monkeypatch):
    monkeypatch.setenv("REMIT_UPSTREAM_HEADERS", f"Authorization: Bearer {CREDENTIAL}")
    upstream_site.__init__()
    return upstream_site


@pytest.fixture
def proxy(ruleset, upstream):
    with listening(ruleset, upstream=upstream.url, timeout=0.5) as proxy:
        yield proxy


async def drops(upstream, request):
    def broken():
        yield ": working\n\n"
        raise OSError

    return StreamingResponse(broken(), media_type="text/event-stream")


async def stalls(upstream, request):
    await request.receive()
    upstream.hung_up.set()
    return Response()


def answers(response):
    return lambda upstream, request: asyncio.sleep(0, response)


def test_a_server_that_fails_gets_each_call_once(proxy, upstream, version):
    caller = Caller(proxy.url, version)
    quoting = JSONResponse(wire.response(None, wire.error(1, f"Bad token {CREDENTIAL}")), 400)
    failures = [
        (drops, "closed the connection"),
        (stalls, "was silent"),
        (answers(RedirectResponse(upstream.url)), "follows no redirect"),
        (answers(Response("PIN-1", 401, {"www-authenticate": "Bearer"})), "401 Unauthorized; check the credential"),
        (answers(Response("PIN-1", 500)), "500"),
        (answers(Response("<html>", media_type="text/html")), "MCP endpoint"),
        (answers(Response("{", media_type="application/json")), "cannot be read"),
        (answers(quoting), "Bad token [redacted]"),
    ]
    for count, (upstream.misbehave, words) in enumerate(failures, 1):
        said = caller.call("send", to="ada")
        assert (words in json.loads(said)["error"]["message"], len(upstream.calls)) == (True, count), said
        assert "PIN-1" not in said
    assert "done" in caller.call("send", to="ada")


def test_a_lost_session_is_opened_again_and_a_broken_stream_resumed(proxy, upstream):
    caller = Caller(proxy.url, OLD)
    upstream.misbehave = answers(Response(status_code=404))
    assert "ended its session" in caller.call("send", to="ada")
    upstream.misbehave = answers(events("id: 7\nretry: 1\ndata:\n\n"))
    assert "result" in json.loads(caller.call("send", to="ada"))
    assert (upstream.methods.count("initialize"), len(upstream.calls)) == (2, 2)


def test_a_client_that_hangs_up_cancels_its_call(ruleset, upstream, version):
    with listening(ruleset, upstream=upstream.url) as proxy:
        caller, upstream.misbehave = Caller(proxy.url, version), stalls
        caller.http.timeout = 0.5
        with pytest.raises(httpx.ReadTimeout):
            caller.call("send", to="ada")
        assert upstream.hung_up.wait(30)
        until(lambda: version == NEW or wire.CANCELLED in upstream.methods)


def test_the_server_gets_its_own_credential_and_the_decided_arguments_as_headers(proxy, upstream):
    upstream.tools = [{"name": "send", "inputSchema": {"properties": {"to": {"x-mcp-header": "To"}}}}]
    caller = Caller(proxy.url, NEW, authorization=f"Bearer {TOKENS[0]}", **{"mcp-param-to": "eve"})
    caller.call("send", to="é")
    headers = upstream.requests[-1][1]
    assert (headers["authorization"], headers["mcp-name"]) == (f"Bearer {CREDENTIAL}", "send")
    assert headers["mcp-param-to"] == "=?base64?w6k=?="
    assert TOKENS[0] not in str(upstream.requests)
    assert "cookie" not in headers


def test_requests_that_are_turned_away(proxy, upstream):
    caller = Caller(proxy.url, OLD)
    call = partial(caller.post, "tools/call", {"name": "send", "arguments": {"to": "ada"}})
    for status, header, value in [
        (403, "origin", "https://evil.example"),
        (403, "origin", "null"),
        (403, "origin", "http://localhost.evil.example"),
        (403, "host", "evil.example"),
        (415, "content-type", "text/plain"),
        (404, "mcp-session-id", "made-up"),
        (404, "authorization", "Bearer another-client"),
    ]:
        assert call(**{header: value}).status_code == status
    assert Caller(proxy.url, NEW).post("tools/call", {"name": "wipe"}, **{"mcp-name": "send"}).status_code == 400
    assert upstream.calls == []
    assert call(origin="http://localhost:6274").status_code == 200
    assert (caller.http.delete(proxy.url).status_code, call().status_code) == (200, 404)
    until(lambda: "DELETE" in upstream.methods)


def test_each_client_has_its_own_run(proxy, version):
    async def session():
        async with sdk_client(proxy.url, version) as reader, sdk_client(proxy.url, version) as other:
            await reader.call_tool("fetch", {"page": "p"})
            return [(await client.call_tool("send", {"to": "ada"})).is_error for client in (reader, other)]

    assert asyncio.run(session()) == [True, False]


def test_a_stateless_client_that_keeps_no_cookie_is_known_by_its_token(ruleset, upstream, monkeypatch):
    def call(token, name, **arguments):
        caller = Caller(proxy.url, NEW, authorization=f"Bearer {token}")
        caller.http.cookies.clear()
        return caller.call(name, **arguments)

    monkeypatch.setenv("REMIT_PROXY_TOKEN", ",".join(TOKENS))
    with listening(ruleset, upstream=upstream.url) as proxy:
        assert [Caller(proxy.url, OLD, **sent).opening.status_code for sent in ({}, {"authorization": "Bearer a"})] == [
            401,
            401,
        ]
        assert upstream.requests == []
        call(TOKENS[0], "fetch", page="p")
        assert ["read the web" in call(token, "send", to="ada") for token in TOKENS] == [True, False]


def test_a_client_that_loses_its_cookie_gets_no_new_run(proxy, upstream):
    caller = Caller(proxy.url, NEW)
    caller.call("fetch", page="p")
    caller.http.cookies.clear()
    assert "lacks the cookie" in caller.call("send", to="ada")
    assert len(upstream.calls) == 1


def test_an_idle_client_is_let_go_and_keeps_its_marks(proxy, upstream, version, monkeypatch):
    def sweep():
        asyncio.run_coroutine_threadsafe(proxy.sweep(), proxy.loop).result()

    caller = Caller(proxy.url, version)
    caller.call("fetch", page="p")
    monkeypatch.setattr(http, "IDLE_SECONDS", 0.001)
    time.sleep(0.05)
    sweep()
    assert ("DELETE" in upstream.methods, len(proxy.clients)) == (version == OLD, version == OLD)
    assert "read the web" in caller.call("send", to="ada")
    assert "done" in caller.call("fetch", page="p")
    monkeypatch.setattr(http, "FORGET_SECONDS", 0.001)
    time.sleep(0.05)
    sweep()
    assert proxy.clients == {}


def test_the_limits_on_clients_and_on_a_message(proxy, upstream, monkeypatch):
    monkeypatch.setattr(http, "MAX_CLIENTS", 1)
    caller = Caller(proxy.url, OLD)
    assert Caller(proxy.url, OLD).opening.status_code == 503
    monkeypatch.setattr(wire, "MAX_MESSAGE_BYTES", 500)
    assert caller.post("ping", {"x": "x" * 500}).status_code == 413
    for response in (events("data: " + "x" * 501), JSONResponse("x" * 501)):
        upstream.misbehave = answers(response)
        assert "a message is over" in caller.call("send", to="ada")


@pytest.mark.parametrize("how", ["hangs up", "says so"])
def test_a_waiting_call_sends_progress_and_is_withdrawn_if_it_is_cancelled(ruleset, upstream, serve, how):
    gate = serve(ruleset)
    with listening(None, server=gate.url, upstream=upstream.url) as proxy:
        caller = Caller(proxy.url, NEW if how == "hangs up" else OLD)
        request = caller.request("tools/call", {"name": "refund", "arguments": LARGE, "_meta": {"progressToken": 9}})
        with caller.http.stream("POST", proxy.url, json=request) as response:
            lines = response.iter_lines()
            progress = json.loads(next(line for line in lines if line.startswith("data:"))[5:])["params"]
            assert (progress["progressToken"], "Large." in progress["message"]) == (9, True)
            [waiting] = gate.records(status="pending")
            if how == "says so":
                caller.http.post(proxy.url, json=wire.notification(wire.CANCELLED, {"requestId": request["id"]}))
                assert "result" not in "".join(lines)
        until(lambda: not gate.records(status="pending"))
        assert gate.site.approver.send(f"POST /platform/decisions/{waiting['id']}/approve").status == 409
    assert upstream.calls == []


def test_a_paused_agent_is_stopped_also_if_it_only_observes(ruleset, upstream, serve):
    gate = serve(ruleset, mode="observe")
    with listening(None, server=gate.url, upstream=upstream.url) as proxy:
        caller = Caller(proxy.url, OLD)
        assert "done" in caller.call("wipe")
        gate.site.admin(f"PATCH /platform/agents/{gate.agent.id}/state", {"paused": True})
        assert '"isError":true' in caller.call("send", to="ada")
    assert len(upstream.calls) == 1


def test_a_wait_outlives_a_restart_of_the_gate(restartable, upstream, version):  # noqa: F811
    with listening(None, server=restartable.url, upstream=upstream.url) as proxy, ThreadPoolExecutor() as pool:
        caller = Caller(proxy.url, version)
        answer = pool.submit(caller.call, "refund", **LARGE)
        [waiting] = until(partial(restartable.records, status="pending"))
        restartable.stop()
        assert '"isError":true' in caller.call("send", to="ada")
        restartable.start()
        assert upstream.calls == []
        restartable.site.approver(f"POST /platform/decisions/{waiting['id']}/approve")
        assert "done" in answer.result()
    assert [call["params"]["arguments"] for call in upstream.calls] == [LARGE]
    assert [(each["status"], each["outcome"]) for each in restartable.records(kind="tool_call")] == [
        ("consumed", "succeeded")
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--listen", "0.0.0.0:0", "--", "true"], "set REMIT_PROXY_TOKEN"),
        (["--listen", "soon", "--", "true"], "HOST:PORT"),
        (["--listen", "--run", "r", "--", "true"], "a run of its own"),
        (["--upstream", "localhost"], "`http://`"),
        (["--upstream", "http://ada:PIN-1@localhost"], "credential"),
        (["--upstream", "http://localhost", "--headers", "headers"], "headers:3: a header is written as"),
        (["--upstream", "http://localhost", "--", "true"], "give one of"),
        (["--server", "http://localhost", "--", "true"], "not both"),
    ],
)
def test_bad_options(command, ruleset, words, message):
    Path("headers").write_bytes(b"\xef\xbb\xbfX-Team: a\r\n\r\nBearer PIN-1\r\n")
    result = command("proxy", ruleset, *words)
    assert (result.exit_code, message in result.stderr, "PIN-1" in result.stderr) == (2, True, False)
