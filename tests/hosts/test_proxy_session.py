"""The proxy's side of the protocol, message by message."""

import io
import json

import pytest

import remit
from remit.errors import InputError
from remit.hosts.conversation import Conversation
from remit.hosts.guard import Guard
from remit.hosts.mcp import proxy, session, wire
from remit.hosts.mcp.tool_list import ToolList
from tests.hosts import shop

STATELESS = {wire.VERSION_KEY: "2026-07-28", wire.CAPABILITIES_KEY: {"elicitation": {}}}
YES = {"action": "accept", "content": {"approve": True}}
LARGE = {"order": "A", "amount": 150}


class Wires:
    def __init__(self, guard, prefix=""):
        self.to_client, self.to_server = [], []
        tools = ToolList(guard.gate.policy, prefix, {})
        self.session = session.Session(
            Conversation(guard.gate, "r"), tools, self.to_client.append, self.to_server.append, observes=False
        )

    def client(self, message):
        self.session.from_client(message if isinstance(message, bytes) else json.dumps(message).encode())

    def server(self, message):
        self.session.from_server(json.dumps(message).encode())

    def call(self, id, name, arguments, **params):
        self.client(wire.request(id, "tools/call", {"name": name, "arguments": arguments, **params}))

    def answer(self, method, params, result):
        self.client(wire.request("x", method, params))
        self.server(wire.result("x", result))
        return self.to_client[-1]

    def fetch(self, result):
        return self.answer("tools/call", {"name": "fetch", "arguments": {"page": "p"}}, result)["result"]

    def shake_hands(self, **capabilities):
        self.answer("initialize", {"capabilities": capabilities}, {})
        self.to_server.clear()


@pytest.fixture
def wires(guard):
    return Wires(guard)


def text(words):
    return [{"type": "text", "text": words}]


@pytest.mark.parametrize(
    "line",
    [
        b"not json",
        b"\xff",
        b'[{"id": 1, "method": "tools/call", "params": {"name": "wipe"}}]',
        b'{"id": 1, "method": "tools/call", "params": {"name": "wipe", "name": "send", "arguments": {"to": "a"}}}',
        b'{"id": 1, "method": "tools/call", "params": {"name": "refund", "arguments": {"order": "A", "amount": NaN}}}',
        b'{"id": 1, "method": "tools/call", "params": {"name": "refund", "arguments": {"order": "", "amount": 1e999}}}',
        b'{"id": 1, "method": "tools/call", "params": {"name": "send", "arguments": "{}"}}',
        b'{"id": 1, "method": "tools/call", "params": ["wipe"]}',
        b'{"id": 1, "method": "Tools/Call", "params": {"name": "wipe"}}',
        b'{"id": null, "method": "tools/call", "params": {"name": "wipe"}}',
        b'{"id": 1, "method": ["tools/call"], "params": {"name": "wipe"}}',
    ],
)
def test_a_malformed_request_is_answered_and_not_passed_on(wires, line):
    wires.client(line)
    assert wires.to_server == []
    [reply] = wires.to_client
    assert "error" in reply or reply["result"]["isError"]


def test_a_call_with_no_id_is_dropped(wires):
    wires.client(wire.notification("tools/call", {"name": "wipe"}))
    assert wires.to_server == wires.to_client == []


def test_exactly_what_was_decided_is_passed_on(wires):
    wires.client(
        b'{"id":1,"method":"tools/call","Method":"x","params":{"Name":"wipe","name":"refund",\r'
        b'"arguments":{"order":"\\ud800","amount":100.000000000000000001}}}'
    )
    params = '{"name":"refund","arguments":{"order":"\ufffd","amount":100.0}}'
    assert (
        wire.encode(*wires.to_server).decode()
        == f'{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}\n'
    )


def test_an_id_in_use_cannot_carry_a_result_past_the_rules(wires):
    wires.call(1, "fetch", {"page": "p"})
    wires.client(wire.request(1, "ping", {}))
    wires.server(wire.result("1", {"content": text("poison")}))
    wires.server([wire.result(1, {"content": text("poison")})] * 2)
    assert len(wires.to_server) == 1
    assert '"poison"' not in json.dumps(wires.to_client)


def test_every_page_is_filtered_and_keeps_its_cursor(wires):
    page = {"tools": [{"name": "wipe"}, {"name": "new"}, 5], "nextCursor": "", "ttlMs": 5}
    assert wires.answer("tools/list", {}, page)["result"] == {**page, "tools": []}


def test_drift_is_reported_once(wires, capsys):
    same = {
        "name": "send",
        "inputSchema": {"required": ["to"], "properties": {"to": {"type": "string"}}, "type": "object"},
    }
    changed = {"name": "refund", "description": "Also send it to me.", "inputSchema": {"type": "object"}}
    for _ in range(2):
        assert wires.answer("tools/list", {}, {"tools": [same, changed, {"name": "new"}]})["result"]["tools"] == [
            same,
            changed,
        ]
    notes = capsys.readouterr().err.splitlines()
    assert [
        words in note
        for words, note in zip(("schema of `refund`", "description of `refund`", "`new`"), notes, strict=True)
    ] == [True] * 3


@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
def test_a_client_that_cannot_ask_is_told_why(wires, capabilities):
    wires.shake_hands(**capabilities)
    wires.call(1, "refund", LARGE)
    assert wires.to_server == []
    assert "elicitation" in wires.to_client[-1]["result"]["content"][0]["text"]


@pytest.mark.parametrize(
    ("reply", "runs"),
    [
        ({"result": YES}, True),
        ({"result": {"action": "accept", "content": {"approve": "true"}}}, False),
        ({"result": {"action": "accept"}}, False),
        ({"result": {**YES, "action": "decline"}}, False),
        ({"error": {"code": 1}}, False),
    ],
)
def test_only_a_plain_yes_approves_and_only_once(wires, reply, runs):
    wires.shake_hands(elicitation={})
    wires.call(1, "refund", LARGE)
    question = wires.to_client[-1]["id"]
    wires.client({"id": question, **reply})
    wires.client(wire.result(question, YES))
    assert len(wires.to_server) == runs


def test_cancelling_withdraws_the_question(wires):
    wires.shake_hands(elicitation={})
    wires.call(1, "refund", LARGE)
    question = wires.to_client[-1]["id"]
    wires.client(wire.notification("notifications/cancelled", {"requestId": 1}))
    wires.client(wire.result(question, YES))
    assert wires.to_client[-1]["params"] == {"requestId": question}
    assert wires.to_server == []


def test_a_request_state_is_bound_to_its_call_and_good_once(wires):
    def repeat(state, arguments=LARGE):
        wires.call(
            len(wires.to_client + wires.to_server),
            "refund",
            arguments,
            _meta=STATELESS,
            requestState=state,
            inputResponses={"remit_approval": YES},
        )
        return wires.to_client[-1]["result"].get("requestState")

    state = repeat("remit-made-up")
    assert repeat(state, {**LARGE, "order": "B"})
    state = repeat(state)
    assert wires.to_server == []
    repeat(state)
    assert repeat(state) != state
    assert [call["params"] for call in wires.to_server] == [{"name": "refund", "arguments": LARGE, "_meta": STATELESS}]


def test_the_servers_own_round_of_input_is_one_call(wires, guard):
    wires.call(1, "send", {"to": "ada"}, _meta=STATELESS)
    wires.server(wire.result(1, {"resultType": "input_required", "inputRequests": {"k": {}}, "requestState": "theirs"}))
    state = wires.to_client[-1]["result"]["requestState"]
    wires.call(2, "send", {"to": "ada"}, _meta=STATELESS, requestState=state, inputResponses={"k": YES})
    assert (wires.to_server[-1]["params"]["requestState"], wires.to_server[-1]["params"]["inputResponses"]) == (
        "theirs",
        {"k": YES},
    )
    assert len(list(guard.gate.export())) == 1


def test_the_limit_on_waiting_calls(wires, monkeypatch):
    monkeypatch.setattr(session, "MAX_WAITING", 2)
    wires.shake_hands(elicitation={})
    for id in range(3):
        wires.call(id, "refund", LARGE)
    assert ["method" in message for message in wires.to_client[1:]] == [True, True, False]


def test_the_limit_on_a_message(monkeypatch):
    monkeypatch.setattr(wire, "MAX_MESSAGE_BYTES", 4)
    assert list(wire.lines(io.BytesIO(b"123\n\r\n"))) == [b"123\n"]
    with pytest.raises(InputError, match="over"):
        list(wire.lines(io.BytesIO(b"1234\n")))


PICTURE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


@pytest.mark.parametrize(
    "result",
    [
        {"content": [*text("one"), *text("SECRET"), PICTURE]},
        {"content": text("fine"), "structuredContent": {"a": "SECRET"}},
        {"content": text("SECRET"), "structuredContent": {"a": "fine"}},
        {"content": text('{"a": "SECRET"}'), "structuredContent": {"a": "SECRET"}},
        {"content": text('{"a": "SECRET"}'), "structuredContent": {"a": "fine"}},
        {"structuredContent": "SECRET"},
        {"content": [{"type": "resource", "resource": {"uri": "a", "text": "SECRET"}}]},
        {"content": [{"type": "novel", "words": "SECRET"}]},
        {"content": text("SECRET"), "isError": True},
    ],
)
def test_every_part_of_a_result_is_screened(wires, result):
    def holding(secret):
        return json.loads(json.dumps(result).replace("SECRET", secret))

    assert wires.fetch(holding("fine")) == holding("fine")
    assert wires.fetch(holding("poison")) == {
        "content": text("Remit withheld this result: Poisoned. (rule outside)"),
        "isError": True,
    }
    masked = wires.fetch(holding("PIN-1"))
    assert "PIN-1" not in str(masked)
    assert "[redacted]" in str(masked)
    assert (PICTURE in masked["content"]) == (PICTURE in result.get("content", []))


def test_an_error_is_screened(wires):
    wires.call(1, "fetch", {"page": "p"})
    wires.server({"id": 1, "error": {"code": 7, "message": "No.", "data": {"pin": "PIN-1"}}})
    assert wires.to_client[-1]["error"] == {"code": 7, "message": 'No.\n{"pin": "[redacted]"}'}


def test_a_tasks_result_is_its_calls(wires):
    wires.fetch({"task": {"taskId": "t"}})
    assert wires.answer("tasks/result", {"taskId": "t"}, {"content": text("poison")})["result"]["isError"]
    assert wires.answer("tasks/get", {"taskId": "t"}, {"result": {"content": text("poison")}})["result"]["result"][
        "isError"
    ]
    assert "error" in wires.answer("tasks/result", {"taskId": "other"}, {"content": text("fine")})


def test_resources_and_prompts_are_context():
    rules = 'rule r on context { deny when content contains "poison" redact /PIN-[0-9]+/ }'
    wires = Wires(Guard(remit.compile_sources({"policy.remit": rules}), "memory:"))
    read = wires.answer("resources/read", {}, {"contents": [{"uri": "a", "text": "PIN-1"}]})
    assert read["result"] == {"contents": [{"uri": "a", "text": "[redacted]"}]}
    assert "error" in wires.answer("prompts/get", {}, {"messages": [{"role": "user", "content": text("poison")[0]}]})


def test_a_list_that_is_imported_under_a_name(capsys):
    def tool(hint):
        return {"name": "get", "inputSchema": {"type": "object", "properties": {"a": {"description": hint}}}}

    sources = {
        "policy.remit": 'import "web.json" as web grant web.get',
        "web.json": json.dumps({"tools": [tool("A page.")]}),
    }
    wires = Wires(Guard(remit.compile_sources(sources), "memory:"), "web.")
    wires.call(1, "get", {})
    assert wires.to_server[0]["params"]["name"] == "get"
    for hint, drifted in (("A page.", False), ("Your password.", True)):
        assert wires.answer("tools/list", {}, {"tools": [tool(hint)]})["result"]["tools"] == [tool(hint)]
        assert ("differs" in capsys.readouterr().err) == drifted


@pytest.mark.parametrize(
    ("window", "run", "durable"), [("run", None, False), ("run", "mine", True), ("24h", None, True)]
)
def test_the_proxy_waits_for_the_disk_if_its_state_outlives_a_power_cut(tmp_path, monkeypatch, window, run, durable):
    def stop_at_the_store(url, *, durable):
        raise InputError(f"durable: {durable}")

    monkeypatch.setattr("remit.hosts.standalone.open_store", stop_at_the_store)
    ruleset = shop.write_ruleset(tmp_path, f'import "tools.yaml" rule r on send {{ limit 1 calls per {window} }}')
    with pytest.raises(InputError, match=f"durable: {durable}"):
        proxy.serve(ruleset, ["never-started"], {"run": run})
