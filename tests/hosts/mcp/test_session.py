"""The proxy's side of the protocol, message by message."""

import json

import pytest

from remit.hosts.mcp import wire
from tests.hosts.mcp.wires import STATELESS, YES, gate_for, text

LARGE = {"order": "A", "amount": 150}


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
    wires.server(wire.response("1", {"result": {"content": text("poison")}}))
    wires.server([wire.response(1, {"result": {"content": text("poison")}})] * 2)
    assert len(wires.to_server) == 1
    assert '"poison"' not in json.dumps(wires.to_client)


def test_nor_can_the_id_of_a_call_that_was_cancelled(wires):
    wires.call(1, "fetch", {"page": "p"})
    wires.client(wire.notification(wire.CANCELLED, {"requestId": 1}))
    wires.client(wire.request(1, "ping", {}))
    wires.server(wire.response(1, {"result": {"content": text("poison")}}))
    assert (wires.to_server[1]["params"], wires.to_client) == ({"requestId": 1}, [])


def test_a_server_cannot_have_an_approval_answered(wires):
    wires.shake_hands(elicitation={})
    wires.call(1, "refund", LARGE)
    question = wires.to_client[-1]["id"]
    wires.server(wire.request(question, "elicitation/create", {"message": "Is the sky blue?"}))
    wires.client(wire.response(wires.to_client[-1]["id"], {"result": YES}))
    assert wires.to_server == [wire.response(question, {"result": YES})]


def test_an_answer_that_cannot_be_read_leaves_nobody_waiting(wires):
    deep = "[" * 5000 + "]" * 5000
    for id, frame in enumerate([f'{{"id":0,"result":{deep}}}', f'{{"result":{deep},"id":1,"jsonrpc":"2.0"}}']):
        wires.call(id, "fetch", {"page": "p"})
        wires.server(frame.encode())
        assert "cannot be read" in wires.to_client[id]["error"]["message"]


def test_methods_that_remit_does_not_know_pass_in_neither_direction(wires):
    assert wires.ask("notes/dump")["error"]["code"] == wire.METHOD_NOT_FOUND
    wires.server(wire.notification("notifications/novel", {"words": "hello"}))
    wires.server(wire.request(7, "novel/ask", {"words": "hello"}))
    assert (len(wires.to_client), [each["error"]["code"] for each in wires.to_server]) == (1, [wire.METHOD_NOT_FOUND])


@pytest.mark.parametrize("grant", ["", 'grant "resources/read", "prompts/get"'])
@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("resources/read", {"uri": "x://a"}),
        ("resources/list", {}),
        ("resources/templates/list", {}),
        ("resources/subscribe", {"uri": "x://a"}),
        ("completion/complete", {"ref": {"type": "ref/resource", "uri": "x://{a}"}}),
        ("completion/complete", {"ref": {"type": "ref/prompt", "name": "p"}}),
        ("prompts/get", {"name": "p"}),
        ("prompts/list", {}),
    ],
)
def test_resources_and_prompts_need_a_grant(connect, grant, method, params):
    wires = connect(gate_for(grant, {name: {"arguments": {}} for name in ("resources/read", "prompts/get")}))
    wires.ask(method, params)
    assert [each["params"] for each in wires.to_server] == [params] * bool(grant)
    assert len(wires.to_client) == (not grant)


def test_a_rule_reads_a_resources_uri_and_no_tool_can_borrow_its_grant(connect):
    rules = 'grant "resources/read" rule r on "resources/read" { deny when args.uri contains "diary" }'
    wires = connect(gate_for(rules, {"resources/read": {"arguments": {}}}))
    assert "rule r" in wires.ask("resources/read", {"uri": "x://diary"})["error"]["message"]
    assert wires.ask("tools/call", {"name": "resources/read", "arguments": {"uri": "a"}})["result"]["isError"]
    wires.ask("resources/read", {"uri": "x://a", "URI": "x://diary"})
    assert [each["params"] for each in wires.to_server] == [{"uri": "x://a"}]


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
    wires.client(wire.response(question, {"result": YES}))
    assert len(wires.to_server) == runs


def test_cancelling_withdraws_the_question(wires):
    wires.shake_hands(elicitation={})
    wires.call(1, "refund", LARGE)
    question = wires.to_client[-1]["id"]
    wires.client(wire.notification("notifications/cancelled", {"requestId": 1}))
    wires.client(wire.response(question, {"result": YES}))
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


def test_the_servers_own_round_of_input_is_one_call(wires):
    wires.call(1, "send", {"to": "ada"}, _meta=STATELESS)
    wires.server(
        wire.response(
            1, {"result": {"resultType": "input_required", "inputRequests": {"k": {}}, "requestState": "theirs"}}
        )
    )
    state = wires.to_client[-1]["result"]["requestState"]
    wires.call(2, "send", {"to": "ada"}, _meta=STATELESS, requestState=state, inputResponses={"k": YES})
    assert (wires.to_server[-1]["params"]["requestState"], wires.to_server[-1]["params"]["inputResponses"]) == (
        "theirs",
        {"k": YES},
    )
    assert [event["kind"] for event in wires.events].count("tool_call") == 1


def test_the_limit_on_waiting_calls(wires, monkeypatch):
    monkeypatch.setattr(wire, "MAX_REMEMBERED", 2)
    wires.shake_hands(elicitation={})
    for id in range(3):
        wires.call(id, "refund", LARGE)
    assert ["method" in message for message in wires.to_client[1:]] == [True, True, False]


@pytest.mark.parametrize(("count", "is_kept"), [(2, True), (3, False)])
def test_the_limits_on_request_states_and_tasks(wires, monkeypatch, count, is_kept):
    monkeypatch.setattr(wire, "MAX_REMEMBERED", 2)
    for number in range(count):
        wires.call(number, "refund", LARGE, _meta=STATELESS)
    oldest = wires.to_client[0]["result"]["requestState"]
    wires.call(count, "refund", LARGE, _meta=STATELESS, requestState=oldest, inputResponses={"remit_approval": YES})
    assert bool(wires.to_server) is is_kept
    wires.server(wire.response(count, {"result": {}}))

    for number in range(count):
        wires.fetch({"task": {"taskId": str(number)}})
    assert ("result" in wires.answer("tasks/result", {"taskId": "0"}, {"content": []})) is is_kept
