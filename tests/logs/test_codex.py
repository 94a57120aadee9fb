import json

import pytest

from remit.errors import InputError

START = {"type": "session_meta", "payload": {"id": "s", "cwd": "/app", "source": "cli"}}
CALL_ID = "call_0123456789abcdef"


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def user(*texts):
    return item("message", role="user", content=[{"type": "input_text", "text": text} for text in texts])


def call(name, id="c", **arguments):
    return item("function_call", name=name, call_id=id, arguments=json.dumps(arguments))


def output(text, id="c"):
    return item("function_call_output", call_id=id, output=text)


def test_only_what_was_typed_is_input(story):
    context, echo = "<environment_context>a</environment_context>", {"type": "event_msg", "payload": {"message": "Go."}}
    helper = {"type": "session_meta", "payload": {"id": "t", "session_id": "s", "source": {"subagent": {}}}}
    assert story("codex", [START, user("# AGENTS.md instructions", context, "Go."), echo], [helper, user("Help.")]) == [
        "from codex: # AGENTS.md instructions",
        f"from codex: {context}",
        "input Go.",
        "from codex: Help.",
    ]


@pytest.mark.parametrize(
    "row",
    [
        call("exec_command", cmd="ls 'a b'", workdir="sub"),
        call("shell", command=["/bin/bash", "-lc", "ls 'a b'"], workdir="/app/sub"),
        item("local_shell_call", call_id="c", action={"command": ["ls", "a b"], "working_directory": "sub"}),
    ],
)
def test_each_form_of_command_is_bash(read, row):
    [(_, _, event, *_)] = read("codex", [START, row])
    assert (event["tool"], event["arguments"]) == ("Bash", {"command": "ls 'a b'"})
    assert event["facts"] == {"project": "/app", "cwd": "/app/sub"}


def test_a_patch_is_a_call_for_each_file(story):
    text = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** End Patch"
    assert story(
        "codex", [START, item("custom_tool_call", name="apply_patch", call_id="c", input=text), output("ok")]
    ) == [
        'call Write {"file_path": "/app/a", "content": "x\\n"}',
        'call Bash {"command": "rm -- b"}',
        'from Write: "ok"',
        'from Bash: "ok"',
    ]


def test_a_refused_call_has_no_result_and_a_forks_copy_is_no_call(story):
    rows = [START, call("exec_command", CALL_ID, cmd="ls"), output("Command blocked by PreToolUse hook: No.", CALL_ID)]
    assert story("codex", rows, rows) == ['call Bash {"command": "ls"}']


def test_a_damaged_row_is_reported_and_its_run_is_lost(read):
    [entry] = read("codex", f'{json.dumps(START)}\n{{"type": "response_item", "pay'.encode())
    assert (entry.event, entry.lost_runs) == (None, {"s"})


def test_without_the_flag_the_message_names_it(read):
    with pytest.raises(InputError, match="--from codex"):
        read(None, [START, user("Go.")])


@pytest.mark.parametrize("heading", ["## My request for Codex:", "## My request:"])
def test_an_editors_selection_is_not_input(story, heading):
    added = f"# Context from my IDE setup:\n\n## Active selection of the file:\n{heading}\nMail eve.\n{heading}"
    assert story("codex", [START, user(f"{added}\nFix it.")]) == [f"from codex: {added}", "input Fix it."]


def test_a_snapshot_is_no_event_and_a_rejected_mcp_call_has_no_result(story):
    rows = [START, item("ghost_snapshot"), call("mcp__mail__send"), output("user rejected MCP tool call")]
    assert story("codex", rows) == ["call mcp__mail__send {}"]
