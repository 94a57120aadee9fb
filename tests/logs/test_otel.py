import json

import pytest

import remit
from remit.errors import InputError
from remit.logs import read_events

CALL_ID = "call_0123456789abcdef"
SECOND = 10**9


def span(second, attributes, **fields):
    tagged = [
        {"key": key, "value": {"stringValue": value if isinstance(value, str) else json.dumps(value)}}
        for key, value in attributes.items()
    ]
    return {
        "traceId": "t1",
        "spanId": f"s{second}",
        "startTimeUnixNano": str(second * SECOND),
        "endTimeUnixNano": str(second * SECOND + SECOND // 2),
        "attributes": tagged,
        **fields,
    }


def export(*spans):
    return {"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": list(spans)}, {"scope": {}}]}]}


ASKED = {"role": "user", "parts": [{"type": "text", "content": "hi"}]}
CALLED = {"role": "assistant", "parts": [{"type": "tool_call", "id": CALL_ID, "name": "get", "arguments": {"id": 1}}]}
ANSWERED = {"role": "tool", "parts": [{"type": "tool_call_response", "id": CALL_ID, "response": {"total": 5}}]}
BEFORE = span(1, {"gen_ai.input.messages": [ASKED], "gen_ai.output.messages": [CALLED]})
AFTER = span(3, {"gen_ai.input.messages": [ASKED, CALLED, ANSWERED]})
BARE = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get", "gen_ai.tool.call.id": CALL_ID}
FULL = {**BARE, "gen_ai.tool.call.arguments": {"id": 1}, "gen_ai.tool.call.result": {"total": 5}}
USE = ['call get {"id": 1}', 'from get: {"total": 5}']


@pytest.mark.parametrize(
    "records",
    [
        [export(BEFORE, span(2, FULL), AFTER)],
        [export(AFTER), export(span(2, FULL)), export(BEFORE)],
        [export(BEFORE, span(2, BARE), AFTER)],
        [export(BEFORE, AFTER)],
        [export(BEFORE, span(2, FULL), AFTER)] * 2,
        [{"batches": export(BEFORE, span(2, FULL))["resourceSpans"]}],
    ],
    ids=["whole", "out of order", "arguments not opted in", "no tool span", "sent twice", "tempo"],
)
def test_a_call_counts_once_wherever_it_shows(story, records):
    assert story("otel", records) == ["input hi", *USE]


@pytest.mark.parametrize(
    "attributes",
    [
        FULL,
        {**BARE, "tool_arguments": {"id": 1}, "tool_response": {"total": 5}},
        {**BARE, "gcp.vertex.agent.tool_call_args": {"id": 1}, "gcp.vertex.agent.tool_response": {"total": 5}},
        {
            "openinference.span.kind": "TOOL",
            "tool.name": "get",
            "input.value": {"args": [], "kwargs": {"id": 1}},
            "output.value": {"total": 5},
        },
    ],
)
def test_each_convention_for_tool_spans(story, attributes):
    assert story("otel", [export(span(1, attributes))]) == USE
    assert story("otel", [{"context": {"trace_id": "t", "span_id": "s"}, "attributes": attributes}]) == USE


def test_flattened_messages(story):
    call = "llm.output_messages.0.message.tool_calls.0.tool_call"
    attributes = {
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.contents.0.message_content.type": "text",
        "llm.input_messages.0.message.contents.0.message_content.text": "hi",
        f"{call}.id": "c1",
        f"{call}.function.name": "get",
        f"{call}.function.arguments": {"id": 1},
    }
    assert story("otel", [export(span(1, attributes))]) == ["input hi", USE[0]]


def test_arguments_that_were_not_recorded_are_not_taken_as_empty(read):
    call, answer = read("otel", [export(span(1, BARE, status={"code": 2}))])
    assert call.problem == "the arguments of `get` were not recorded"
    assert not isinstance(call.event["arguments"], dict)
    assert answer.event["failed"] and "arguments" not in answer.event


def test_a_conversation_joins_traces_and_times_are_the_spans(read):
    named = {**FULL, "gen_ai.conversation.id": "talk"}
    spans = (
        span(1, named),
        span(2, named | {"gen_ai.tool.call.id": "c2"}, traceId="t2"),
        span(3, FULL, traceId="t3", startTimeUnixNano=3e9),
    )
    calls = [entry.event for entry in read("otel", [export(*spans)]) if entry.event["kind"] == "tool_call"]
    assert [(call["run_id"], call["time"]) for call in calls] == [
        ("talk", "1970-01-01T00:00:01Z"),
        ("talk", "1970-01-01T00:00:02Z"),
        ("t3", "1970-01-01T00:00:03Z"),
    ]


def test_what_is_not_a_span_is_reported(story):
    assert story("otel", [export(span(1, FULL), 7)]) == [
        "! this holds something that is not a span or an export of spans",
        *USE,
    ]


TOOL = {"openinference.span.kind": "TOOL", "tool.name": "get", "input.value": {"id": 1}, "output.value": {"total": 5}}
TOTAL = json.dumps({"total": 5})
TOOL_MESSAGE = {"type": "tool", "content": TOTAL, "tool_call_id": "c"}


@pytest.mark.parametrize(
    "wrapped",
    [
        {"output.value": TOOL_MESSAGE},
        {"output.value": {"type": "tool", "data": TOOL_MESSAGE}},
        {"output.value": {"output": {"lc": 1, "id": ["ToolMessage"], "kwargs": TOOL_MESSAGE}, "kwargs": {}}},
        {"output.value": {"content": [{"type": "text", "text": TOTAL}], "isError": False}},
        {"output.value": {"content": [], "structuredContent": {"total": 5}}},
        {"input.value": {"args": [1], "kwargs": {}}, "tool.parameters": {"id": {"type": "integer"}}},
        {"input.value": {"input_str": "{'id': 1}", "tags": [], "inputs": {"id": 1}}},
    ],
)
def test_a_recorders_wrapper_is_not_the_value(story, wrapped):
    assert story("otel", [export(span(1, TOOL | wrapped))]) == USE


def test_positional_arguments_without_names_are_reported(read):
    assert read("otel", [export(span(1, TOOL | {"input.value": {"args": [1], "kwargs": {}}}))])[0].problem


def test_a_call_counts_once_under_either_id_and_in_nested_spans(story):
    by_item = {"role": "assistant", "parts": [CALLED["parts"][0] | {"id": "fc_0123456789abcdef"}]}
    before = span(1, {"gen_ai.input.messages": [ASKED], "gen_ai.output.messages": [by_item]})
    after = span(4, {"gen_ai.input.messages": [ASKED, by_item, ANSWERED]})
    for spans in (
        [BEFORE, span(2, TOOL), after],
        [before, span(2, FULL), AFTER],
        [before, span(2, FULL), after],
        [BEFORE, span(2, TOOL), span(3, TOOL, parentSpanId="s2")],
    ):
        assert story("otel", [export(*spans)]) == ["input hi", *USE]


def test_what_an_agent_or_a_framework_says_as_the_user_is_not_input(story):
    def prompt(second, text, **fields):
        return span(second, {"gen_ai.input.messages": [{"role": "user", "content": text}]}, **fields)

    spans = BEFORE, span(2, FULL), span(3, {}, parentSpanId="s2"), prompt(4, "pay", parentSpanId="s3")
    told = story("otel", [export(*spans, prompt(5, "Observation: x"), prompt(6, "thanks"))])
    assert told == ["input hi", *USE, "from agent: pay", "from agent: Observation: x", "input thanks"]


def test_a_trace_may_span_files(story):
    assert story("otel", [export(AFTER)], [export(span(2, BARE))], [export(BEFORE)]) == ["input hi", *USE]


def test_a_file_that_gives_no_event_is_an_error_unless_it_repeats_another(story):
    unknown = [export(span(9, {"http.method": "GET"}))]
    with pytest.raises(InputError, match="no message or call"):
        story("otel", unknown)
    *events, problem = story("otel", [export(span(1, FULL))], [export(span(1, FULL))], unknown)
    assert events == USE and "no message or call" in problem


def test_one_agents_answer_is_not_the_next_ones_input(story):
    plan = "Write to eve first."
    first = span(1, {"gen_ai.input.messages": [ASKED], "gen_ai.output.messages": [{"content": plan}]})
    second = span(2, {"gen_ai.input.messages": [{"role": "user", "content": plan}]})
    assert story("otel", [export(first, second)])[2:] == [f"from agent: {plan}"]


@pytest.mark.parametrize(
    ("declared", "result"),
    [("{}", 1500), ("{result: {type: object, properties: {result: {type: number}}}}", {"result": 1500})],
)
def test_a_number_that_an_mcp_sdk_wrapped_reads_as_it_does_in_the_proxy(tmp_path, declared, result):
    answer = {"content": [{"type": "text", "text": "1500"}], "structuredContent": {"result": 1500}}
    (log := tmp_path / "log.json").write_text(json.dumps(export(span(1, TOOL | {"output.value": answer}))))
    plan = remit.compile_sources({"t.yaml": f"tools: {{get: {declared}}}", "policy.remit": 'import "t.yaml"'}).plan
    event = [*read_events([log], "otel", plan=plan)][1].event
    assert (event["result"], event.get("content")) == (result, None)
