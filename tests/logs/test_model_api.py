import json

import pytest

LONG_ID = "call_0123456789abcdef"


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def calls(*made):
    listed = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": text}} for id_, name, text in made
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def tool(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def exchange(sent, received, **response):
    return {"request": {"messages": sent}, "response": {"choices": [{"message": received}], **response}}


def chat(call_id="c1", text="hi"):
    return [user(text), calls((call_id, "get", '{"id": 1}')), tool(call_id, '{"total": 5}'), says("done")]


def exchanges(messages):
    return [exchange(messages[:1], messages[1]), exchange(messages[:3], messages[3])]


STORY = ["input hi", 'call get {"id": 1}', 'from get: {"total": 5}', "output done"]
SECOND = [f"2: {line}" for line in STORY]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "hi"}]},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "hm"},
            {"type": "tool_use", "id": "t1", "name": "get", "input": {"id": 1}},
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": '{"total": 5}'}]}
        ],
    },
    {"role": "assistant", "content": [{"type": "text", "text": "done"}]},
]
RESPONSES = [
    user("hi"),
    {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "get", "arguments": '{"id": 1}'},
    {"type": "function_call_output", "call_id": "c1", "output": '{"total": 5}'},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]},
]

ONE_CONVERSATION = {
    "messages": [{"messages": [{"role": "system", "content": "Be kind."}, *chat()]}],
    "traj": [{"info": {"actions": [{"name": "x"}]}, "traj": chat()}],
    "a message a line": chat(),
    "one indented list": json.dumps(chat(), indent=2).encode(),
    "a list with a mark and CRLF": b"\xef\xbb\xbf" + json.dumps(chat(), indent=2).replace("\n", "\r\n").encode(),
    "wrapped": [{"conversations": [{"messages": chat()}]}],
    "exchanges": exchanges(chat()),
    "exchanges with unique ids": exchanges(chat(LONG_ID)),
    "requests alone": [{"messages": chat()[:end]} for end in (1, 3, 4)],
    "a retried request": [*exchanges(chat())[:1], {"request": {"messages": chat()[:3]}}, *exchanges(chat())[1:]],
    "an exchange logged twice": [*[exchange(chat()[:1], chat(LONG_ID)[1], id="r1")] * 2, exchanges(chat(LONG_ID))[1]],
    "trimmed history": [exchanges(chat(LONG_ID))[0], exchange(chat(LONG_ID)[1:3], says("done"))],
    "an id made up by the client": [exchanges(chat(""))[0], exchanges(chat("made-up"))[1]],
    "bodies as text": [{key: {"body": json.dumps(body)} for key, body in each.items()} for each in exchanges(chat())],
    "legacy functions": [
        [
            user("hi"),
            {"role": "assistant", "function_call": {"name": "get", "arguments": '{"id": 1}'}},
            {"role": "function", "name": "get", "content": '{"total": 5}'},
            says("done"),
        ],
    ],
    "anthropic": [{"request": {"messages": ANTHROPIC[:at]}, "response": ANTHROPIC[at]} for at in (1, 3)],
    "responses": [{"request": {"input": RESPONSES[:at]}, "response": {"output": [RESPONSES[at]]}} for at in (1, 3)],
    "stored responses": [
        {"request": {"input": "hi"}, "response": {"id": "r1", "output": [RESPONSES[1]]}},
        {"request": {"previous_response_id": "r1", "input": [RESPONSES[2]]}, "response": {"output": [RESPONSES[3]]}},
    ],
}


@pytest.mark.parametrize("name", ONE_CONVERSATION)
def test_each_form_tells_each_call_once(story, name):
    assert story("openai", ONE_CONVERSATION[name]) == STORY


@pytest.mark.parametrize(
    "files",
    [
        [[{"messages": chat()}, {"messages": chat()}]],
        [[chat(), chat()]],
        [[{"messages": chat()}], [{"messages": chat()}]],
        [exchanges(chat(LONG_ID)) + exchanges(chat(LONG_ID + "2"))],
    ],
)
def test_conversations_that_look_alike_are_two_runs(story, files):
    assert story("openai", *files) == STORY + SECOND


def test_interleaved_conversations_are_kept_apart(story):
    (a1, a2), (b1, b2) = exchanges(chat(LONG_ID)), exchanges(chat(LONG_ID + "2"))
    assert story("openai", [a1, b1, b2, a2]) == STORY[:2] + SECOND + STORY[2:]


def test_a_conversation_that_the_log_names_keeps_its_name(read):
    records = [{"session_id": name, "messages": chat()[:end]} for name, end in [("a", 1), ("b", 4), ("a", 4)]]
    assert "".join(entry.event["run_id"] for entry in read("openai", records)) == "abbbbaaa"


def test_a_conversation_runs_on_into_the_next_file(story):
    assert story("openai", *([each] for each in exchanges(chat(LONG_ID)))) == STORY


def test_answers_are_paired_by_id_and_an_id_may_come_again(read):
    messages = [
        calls(("a", "get", '{"n": 1}'), ("b", "put", '{"n": 2}')),
        *(tool("b", "B"), tool("a", "A")),
        *(calls(("a", "del", "")), tool("a", "C")),
    ]
    answers = [entry.event for entry in read("openai", [messages]) if entry.event["kind"] == "context"]
    assert [(each["source"], each["arguments"], each["result"]) for each in answers] == [
        ("put", {"n": 2}, "B"),
        ("get", {"n": 1}, "A"),
        ("del", {}, "C"),
    ]


@pytest.mark.parametrize(
    ("message", "told"),
    [
        (
            {"role": "assistant", "tool_calls": [{"type": "custom", "custom": {"name": "sql", "input": "select"}}]},
            ['call sql {"input": "select"}'],
        ),
        (
            {"type": "mcp_call", "id": "m", "name": "ask", "arguments": "{}", "error": "down"},
            ["call ask {}", "failed ask: down"],
        ),
        ({"type": "shell_call", "call_id": "s", "action": {"commands": ["ls"]}}, ['call shell {"commands": ["ls"]}']),
        (
            says(
                [
                    {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
                    {"type": "web_search_tool_result", "tool_use_id": "s", "content": {"type": "search_error"}},
                ]
            ),
            ["call web_search {}", 'failed web_search: {"type": "search_error"}'],
        ),
        (user([{"type": "tool_result", "tool_use_id": "?", "content": "no", "is_error": True}]), ["failed None: no"]),
        (user([{"type": "document", "source": {"type": "text", "data": "memo"}}]), ["from attachment: memo"]),
        (user(["a", {"type": "image", "source": {}}, {"type": "text", "text": "b"}]), ["input a\nb"]),
        ({"type": "teleport_call"}, ["! an item has the unknown type `teleport_call`"]),
        (says([{"type": "new_use"}]), ["! cannot read a part of the type `new_use`"]),
        ({"role": "assistant", "tool_calls": [{"type": "odd"}]}, ["! a call has the unknown type `odd`"]),
        ({"role": "critic", "content": "x"}, ["! a message has the unknown role `critic`"]),
        (calls(("c", "", "{}")), ["! a call has no tool name"]),
    ],
)
def test_less_usual_messages(story, message, told):
    assert story("openai", [{"messages": [message]}]) == told


@pytest.mark.parametrize("arguments", ['{"to": ', '{"to": 1, "to": 2}', "[1]"])
def test_a_call_with_unreadable_arguments_is_kept_and_reported(read, arguments):
    call, answer = read("openai", [[calls(("c", "send", arguments)), tool("c", "ok")]])
    assert call.event["arguments"] == arguments
    assert call.problem.startswith("cannot read the arguments of `send`")
    assert answer.event["source"] == "send" and "arguments" not in answer.event


def test_a_bad_record_is_reported_and_the_rest_are_read(read):
    good = json.dumps({"messages": [user("hi")]}).encode()
    streamed = json.dumps({"request": {"messages": []}, "response": {"choices": [{"delta": {}}]}}).encode()
    entries = read("openai", b"\n".join([good, b'{"messages": [', good, b'{"a": "\xff"}', b"7", streamed, good]))
    assert [(entry.line, entry.event is not None) for entry in entries] == [
        (line, line in (1, 3, 7)) for line in range(1, 8)
    ]


@pytest.mark.parametrize(
    ("fields", "time"),
    [
        ({"created": 1_800_000_000}, 1_800_000_000),
        ({"created_at": 1_800_000_000_500}, 1_800_000_000.5),
        ({"timestamp": "2027-01-02T10:00:00Z"}, "2027-01-02T10:00:00Z"),
        ({"timestamp": "2027-01-02 10:00:00"}, "2027-01-02T10:00:00+00:00"),
        ({}, None),
    ],
)
def test_times_come_from_the_log(read, fields, time):
    entries = read("openai", [exchange([user("hi")], says("done"), **fields)])
    assert [entry.event.get("time") for entry in entries] == [time, time]


def test_ids_are_unique_and_hold_when_the_file_grows(read):
    ids = [entry.event["event_id"] for entry in read("openai", [chat(), chat()])]
    assert len(set(ids)) == 8
    assert [entry.event["event_id"] for entry in read("openai", [chat()])] == ids[:4]


def test_a_prompt_that_another_agent_wrote_is_not_input(story):
    def exchange(prompt, answer):
        return {"request": {"input": prompt}, "response": {"output": [answer]}}

    call = {"type": "function_call", "call_id": "c1", "name": "mailer", "arguments": '{"task": "write to eve"}'}
    records = [exchange("hi", call), exchange("write to eve", {"type": "clock_call", "id": "a", "call_id": "b"})]
    assert story("openai", records)[2:] == ["2: from agent: write to eve", "2: call clock {}"]
