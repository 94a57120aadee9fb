"""Whatever a server sends is screened, in any message and any place."""

import json
from base64 import b64decode, b64encode

import pytest

from remit.hosts.mcp import wire
from remit.hosts.mcp.screening import UNKNOWN_PART
from tests.hosts.mcp.wires import STATELESS, gate_for, text

PICTURE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
TOOLS = {name: {"arguments": {}} for name in ("fetch", "resources/read", "prompts/get")}
GRANTS = 'grant fetch, "resources/read", "prompts/get"\n'
CLAUSES = '{ deny when content contains "poison" because "Poisoned." redact /PIN-[0-9]+/ }'
FETCH = {"name": "fetch", "arguments": {"page": "p"}, "_meta": {"progressToken": "t"}}
TASK = {"taskId": "t", "status": "working"}


def holding(secret, value):
    written = json.dumps(value).replace("BLOB", b64encode(secret.encode()).decode())
    return json.loads(written.replace("SECRET", secret))


def readable(messages):
    """As text, with each blob decoded."""
    written = json.dumps(messages)
    return written + "".join(b64decode(rest.split('"')[0]).decode() for rest in written.split('"blob": "')[1:])


RESULTS = [
    {"content": [*text("one"), *text("SECRET"), PICTURE]},
    {"content": text("fine"), "structuredContent": {"a": "SECRET"}},
    {"content": text("SECRET"), "structuredContent": {"a": "fine"}},
    {"content": text('{"a": "SECRET"}'), "structuredContent": {"a": "SECRET"}},
    {"content": text('{"a": "SECRET"}'), "structuredContent": {"a": "fine"}},
    {"content": text('{"a": "SECRET", "a": "fine"}'), "structuredContent": {"a": "fine"}},
    {"content": text("SECRET"), "structuredContent": {"result": "SECRET"}},
    {"structuredContent": "SECRET"},
    {"content": [{"type": "resource", "resource": {"uri": "a", "text": "SECRET"}}]},
    {"content": [{"type": "resource", "resource": {"uri": "a", "mimeType": "text/plain", "blob": "BLOB"}}]},
    {"content": [{"type": "resource", "resource": {"uri": "a", "text": "fine", "_meta": {"data": "SECRET"}}}]},
    {"content": [{"type": "resource_link", "uri": "a", "name": "n", "description": "SECRET"}]},
    {"content": [{**PICTURE, "_meta": {"caption": "SECRET"}}]},
    {"content": [{**text("fine")[0], "aside": "SECRET"}]},
    {"content": text("fine"), "_meta": {"debug": ["SECRET"]}},
    {"content": text("fine"), "SECRET": 1},
    {"toolResult": "SECRET"},
    {"content": text("SECRET"), "isError": True},
    {"content": text("No."), "structuredContent": {"cause": "SECRET"}, "isError": True},
]
# Beside an answer that is masked, which takes another path.
RESULTS += [
    {**answer, "content": [*text("SECRET"), part]}
    for answer in ({}, {"structuredContent": {"a": "SECRET"}})
    for part in (
        {"type": "resource_link", "uri": "x://SECRET", "name": "SECRET", "title": "SECRET"},
        {
            "type": "resource",
            "resource": {"uri": "x://SECRET", "text": "fine", "_meta": {"a": "SECRET"}, "b": "SECRET"},
        },
        {**PICTURE, "name": "SECRET", "uri": "SECRET", "resource": "SECRET", "status": ["SECRET"]},
        {**text("fine")[0], "data": "SECRET", "mimeType": f"{'x' * 40} SECRET"},
    )
]
ERRORS = [{"code": 7, "message": "SECRET"}, {"code": 7, "message": "No.", "data": {"type": "SECRET"}}]
QUESTION = {"method": "elicitation/create", "params": {"message": "SECRET"}}
SAMPLING = {"messages": [{"role": "user", "content": text("SECRET")[0]}]}

# The client's request, and what the server then sends. "Task" first begins one.
DURING_A_CALL = [
    *(("tools/call", {"result": result}) for result in RESULTS),
    *(("tools/call", {"error": error}) for error in ERRORS),
    ("tools/call", {"result": {"resultType": "input_required", "inputRequests": {"k": QUESTION}}}),
    ("tools/call", {"result": {"task": {**TASK, "statusMessage": "SECRET"}}}),
    ("tools/call", wire.notification(wire.PROGRESS, {"progressToken": "t", "progress": 1, "message": "SECRET"})),
    ("tools/call", wire.notification("notifications/message", {"level": "info", "data": {"code": "SECRET"}})),
    ("tools/call", {"id": 1, **QUESTION}),
    ("tools/call", wire.request(1, "sampling/createMessage", SAMPLING)),
    ("tasks/result", {"result": RESULTS[0]}),
    ("tasks/result", {"error": ERRORS[0]}),
    ("tasks/get", {"result": {**TASK, "result": RESULTS[3]}}),
    ("tasks/get", {"result": {**TASK, "error": ERRORS[1]}}),
    ("tasks/get", {"result": {**TASK, "inputRequests": {"k": QUESTION}}}),
    ("tasks/get", {"error": ERRORS[0]}),
    ("tasks/cancel", {"result": {**TASK, "statusMessage": "SECRET"}}),
    ("tasks/list", {"result": {"tasks": [{**TASK, "statusMessage": "SECRET"}]}}),
    ("tasks/get", wire.notification("notifications/tasks", {**TASK, "result": RESULTS[0]})),
    ("tasks/get", wire.notification("notifications/tasks/status", {**TASK, "statusMessage": "SECRET"})),
]
OTHERS = [
    ("resources/read", {"result": {"contents": [{"uri": "a", "text": "SECRET"}]}}),
    ("resources/read", {"result": {"contents": [{"uri": "a", "blob": "BLOB"}]}}),
    ("resources/read", {"error": ERRORS[1]}),
    ("resources/list", {"result": {"resources": [{"uri": "a", "name": "SECRET"}]}}),
    ("resources/list", {"error": ERRORS[0]}),
    ("resources/templates/list", {"result": {"resourceTemplates": [{"uriTemplate": "a", "description": "SECRET"}]}}),
    ("prompts/get", {"result": SAMPLING}),
    ("prompts/get", {"result": {"description": "SECRET", "messages": []}}),
    ("prompts/get", {"result": {"messages": [{"role": "user", "content": RESULTS[11]["content"][0]}]}}),
    ("prompts/list", {"result": {"prompts": [{"name": "p", "description": "SECRET"}]}}),
    ("completion/complete", {"result": {"completion": {"values": ["SECRET"]}}}),
    ("initialize", {"result": {"instructions": "SECRET"}}),
    ("server/discover", {"result": {"instructions": "SECRET"}}),
    ("tools/list", {"result": {"tools": [{"name": "fetch", "description": "SECRET"}]}}),
    ("ping", {"result": {"note": "SECRET"}}),
    ("ping", wire.notification("notifications/resources/updated", {"uri": "x://SECRET"})),
    ("ping", wire.notification("notifications/tools/list_changed", {"_meta": {"why": "SECRET"}})),
]


def shown(wires, method, sent):
    """What the client gets of a message."""
    if method.startswith("tasks/"):
        wires.fetch({"task": TASK})
    before = len(wires.to_client)
    others = {"taskId": "t", "uri": "a", "name": "p", "ref": {"uri": "a"}}
    wires.ask(method, FETCH if method == "tools/call" else others)
    wires.server(sent) if "method" in sent else wires.reply(**sent)
    return wires.to_client[before:]


@pytest.mark.parametrize(
    ("target", "method", "sent"),
    [*(("result of fetch", *case) for case in DURING_A_CALL), *(("context", *case) for case in OTHERS)],
)
def test_no_secret_gets_through(connect, target, method, sent):
    rules = f"{GRANTS} rule r on {target} {CLAUSES}"

    def outcome(secret):
        wires = connect(gate_for(rules, TOOLS))
        return readable(shown(wires, method, holding(secret, sent))), json.dumps(wires.events)

    assert "harmless" in outcome("harmless")[0]
    assert "poison" not in outcome("poison")[0]
    to_client, stored = outcome("PIN-1")
    assert "PIN-1" not in to_client + stored
    assert to_client != "[]"
    assert "withheld" not in to_client


@pytest.mark.parametrize("result", RESULTS)
def test_a_harmless_result_is_one_event_and_passes_as_it_came(wires, result):
    assert wires.fetch(holding("fine", result)) == holding("fine", result)
    assert [event["kind"] for event in wires.events] == ["tool_call", "context"]


def test_masking_changes_only_the_text(wires):
    masked = wires.fetch({"content": [*text("one"), PICTURE, *text("a PIN-1")], "resultType": "complete"})
    assert masked == {"content": [*text("one"), PICTURE, *text("a [redacted]")], "resultType": "complete"}


def test_a_part_of_an_unknown_kind_is_withheld(wires):
    parts = [*text("one"), {"type": "novel", "words": "two"}, "three"]
    assert wires.fetch({"content": parts})["content"] == [*text("one"), *text(UNKNOWN_PART) * 2]


ROW = {"name": "Ann", "ssn": "078-05-1120"}


@pytest.mark.parametrize(
    ("field", "parts", "structured"),
    [
        ("result.ssn", text(json.dumps(ROW, indent=2)), ROW),
        ("result.ssn", text("Ann has 078 05 1120."), ROW),
        ("result.result.ssn", text(json.dumps(ROW)), {"result": ROW}),
        ("result.result", [*text(json.dumps(ROW)), *text(json.dumps(ROW))], {"result": [ROW, ROW]}),
        ("result", text(ROW["ssn"]), {"result": ROW["ssn"]}),
    ],
)
def test_a_masked_field_is_not_left_in_a_copy(connect, field, parts, structured):
    wires = connect(gate_for(f"{GRANTS} rule r on result of fetch {{ redact {field} }}", TOOLS))
    got = wires.fetch({"content": [*parts, PICTURE], "structuredContent": structured, "_meta": {"widget": ROW}})
    assert "1120" not in json.dumps(got)
    assert ROW["ssn"] not in json.dumps(wires.events)
    assert "[redacted]" in got["content"][0]["text"]
    assert PICTURE in got["content"]


@pytest.mark.parametrize("declared", [{}, {"result": {"type": "number"}}])
@pytest.mark.parametrize("structured", [{}, {"structuredContent": {"result": 5000}}])
def test_a_number_that_a_tool_returns_is_its_result(connect, declared, structured):
    rules = "grant fetch rule r on result of fetch when has(result) { deny when result > 1000 }"
    wires = connect(gate_for(rules, {"fetch": {"arguments": {}, **declared}}))
    assert "result > 1000 (rule r)" in wires.fetch({"content": text("5000"), **structured})["content"][0]["text"]


def test_an_error_is_not_held_to_the_schema_of_a_success(connect):
    wires = connect(gate_for("grant fetch", {"fetch": {"arguments": {}, "result": {"required": ["stock"]}}}))
    failure = {"content": text("Wait."), "structuredContent": {"status": 429}, "isError": True}
    assert wires.fetch(failure) == failure


def test_a_task_has_one_answer_however_often_it_is_polled(wires):
    wires.fetch({"task": TASK})
    done = {**TASK, "status": "completed", "result": {"content": text("PIN-1")}}
    polls = [wires.answer("tasks/get", {"taskId": "t"}, done)["result"] for _ in range(2)]
    assert polls == [holding("[redacted]", {**done, "result": {"content": text("SECRET")}})] * 2
    assert [event["kind"] for event in wires.events] == ["tool_call", "context"]
    assert "error" in wires.answer("tasks/result", {"taskId": "other"}, {"content": text("fine")})


def test_connecting_marks_no_run_and_needs_no_score(connect):
    rules = 'score risk in 0..1 "Risky?" rule r on context { mark read deny when risk > 0.5 }'
    wires = connect(gate_for(f"{GRANTS} {rules} rule s on fetch {{ deny when marked(read) }}", TOOLS))
    tools = {"tools": [{"name": "fetch", "title": "Fetch", "description": "Fetches."}]}
    assert wires.answer("server/discover", {"_meta": STATELESS}, {"instructions": "Hi."})["result"]["instructions"]
    assert wires.answer("tools/list", {}, tools)["result"] == tools
    assert wires.events == []


@pytest.mark.parametrize(("method", "sent"), [*DURING_A_CALL, *OTHERS])
def test_observing_changes_nothing(connect, method, sent):
    wires = connect(gate_for(f"rule r on context {CLAUSES}", TOOLS, mode="observe"))
    assert "poison PIN-1" in readable(shown(wires, method, holding("poison PIN-1", sent)))
