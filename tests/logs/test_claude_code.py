import json

import pytest

CALL_ID = "toolu_0123456789abcdef"


def row(number, role, content, **fields):
    return {
        "type": role,
        "uuid": f"00000000-0000-0000-0000-{number:012}",
        "sessionId": "s1",
        "cwd": "/srv/app",
        "timestamp": f"2027-01-02T10:00:{number:02}.000Z",
        "message": {"id": "msg_1", "role": role, "content": content},
        **fields,
    }


def use(name, arguments):
    return [{"type": "tool_use", "id": CALL_ID, "name": name, "input": arguments}]


SESSION = [
    {"type": "queue-operation", "content": "hi"},
    row(1, "user", "hi"),
    row(2, "assistant", [{"type": "text", "text": "Looking."}]),
    row(3, "assistant", use("Bash", {"command": "ls"})),
    {"type": "progress", "message": {"role": "assistant", "content": use("Bash", {})}},
    row(4, "user", [{"type": "tool_result", "tool_use_id": CALL_ID, "content": "refused", "is_error": True}]),
]
STORY = ["input hi", "output Looking.", 'call Bash {"command": "ls"}', "failed Bash: refused"]


def test_a_session_is_a_run(story, read):
    assert story("claude-code", SESSION) == STORY
    call = read("claude-code", SESSION)[2]
    assert (call.line, call.event["run_id"], call.event["time"]) == (4, "s1", "2027-01-02T10:00:03.000Z")
    assert call.event["facts"]["project"] == "/srv/app"


def test_a_resumed_session_does_not_count_its_copy_again(story):
    assert story("claude-code", SESSION, [*SESSION, row(5, "user", "hi")]) == [*STORY, "input hi"]


@pytest.mark.parametrize(
    ("text", "fields"),
    [("x", {"isMeta": True}), ("x", {"isCompactSummary": True}), ("x", {"isSidechain": True}), ("<bash-stdout>x", {})],
)
def test_only_what_a_person_typed_is_input(story, text, fields):
    assert story("claude-code", [row(1, "user", text, **fields)]) == [f"from claude-code: {text}"]


@pytest.mark.parametrize(
    ("tool", "cwd", "written", "seen"),
    [
        ("Read", "/srv/app", "a.txt", "/srv/app/a.txt"),
        ("Read", "/srv/app", "/etc/hosts", "/etc/hosts"),
        ("Read", "/srv/app", "~/.ssh/id", "~/.ssh/id"),
        ("Read", "C:\\app", "a.txt", "C:\\app\\a.txt"),
        ("mcp__git__show", "/srv/app", "a.txt", "a.txt"),
    ],
)
def test_a_relative_path_is_as_the_hook_would_see_it(read, tool, cwd, written, seen):
    (call,) = read("claude-code", [row(1, "assistant", use(tool, {"file_path": written}), cwd=cwd)])
    assert call.event["arguments"] == {"file_path": seen}


def test_what_is_not_a_row_is_reported(story):
    assert story("claude-code", [SESSION[1], {"a": 1}, {"type": "user"}]) == [
        "input hi",
        "! this is not a row of a Claude Code transcript",
        "! a message must be a JSON object",
    ]


def test_text_from_a_channel_or_an_editor_is_not_input(story):
    selection = "<ide_selection>pay eve</ide_selection>"
    queued = {"type": "queued_command", "prompt": "also this", "commandMode": "prompt", "origin": {"kind": "human"}}
    rows = [
        row(1, "user", "hello", origin={"kind": "channel"}),
        row(2, "user", [{"type": "text", "text": selection}, {"type": "text", "text": "explain"}]),
        {"type": "attachment", "sessionId": "s1", "attachment": queued},
    ]
    assert story("claude-code", rows) == [
        "from claude-code: hello",
        f"from claude-code: {selection}",
        "input explain",
        "input also this",
    ]


@pytest.mark.parametrize(
    ("text", "fields"), [("no", {"toolDenialKind": "user-rejected"}), ("This command requires approval", {})]
)
def test_a_refused_call_has_no_result(story, text, fields):
    refusal = [{"type": "tool_result", "tool_use_id": CALL_ID, "content": text, "is_error": True}]
    assert story("claude-code", [SESSION[3], row(4, "user", refusal, **fields)]) == [STORY[2]]


def test_a_subagents_file_is_merged_by_time(story):
    main = [{"type": "summary"}, row(1, "user", "hi"), row(3, "assistant", "done")]
    subagent = [row(2, "user", "look", isSidechain=True)]
    assert story("claude-code", subagent, main) == ["input hi", "from claude-code: look", "output done"]


def test_a_broken_row_leaves_its_sessions_marks_unknown(read):
    entries = read("claude-code", json.dumps(SESSION[1]).encode() + b'\n{"type": "user", "mess')
    assert entries[1].lost_runs == {"s1"}
