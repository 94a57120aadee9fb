import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit.errors import InputError
from remit.logs import FORMATS, Entry, files, read_events, records
from remit.logs.gaps import with_defaults, with_times

EVENTS = [{"run_id": "r1", "kind": "input", "content": text} for text in ("é", "a\u2028b")]
LINES = [json.dumps(event, ensure_ascii=False).encode() for event in EVENTS]
PLAIN = b"\n".join(LINES) + b"\n"
BOM = b"\xef\xbb\xbf"

SAVED = {
    "plain": PLAIN,
    "no last line break": PLAIN.rstrip(),
    "CRLF": PLAIN.replace(b"\n", b"\r\n"),
    "CR": PLAIN.replace(b"\n", b"\r"),
    "blank lines": b"\n \t\n" + PLAIN.replace(b"\n", b"\n\n"),
    "joined, each with a mark": b"".join(BOM + line + b"\n" for line in LINES),
    "gzip": gzip.compress(PLAIN),
    "gzip, joined": b"".join(gzip.compress(line + b"\n") for line in LINES),
    "a list": json.dumps(EVENTS).encode(),
    "an indented list": BOM + json.dumps(EVENTS, indent=2).encode(),
    "as jq prints them": "\n".join(json.dumps(event, indent=2) for event in EVENTS).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_events_read_the_same_however_they_were_saved(read, name):
    assert [entry.event for entry in read(None, SAVED[name])] == EVENTS


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"nonsense", "it is not JSON"),
        (b'{"run_id": ', "it is not JSON"),
        (b"[1]", "must be a JSON object"),
        (b'{"a": {"b": 1, "b": 2}}', "the same key twice"),
        (b'{"a": NaN}', "no NaN"),
        (b'{"a": "\xe9"}', "not UTF-8"),
        (b'{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_reported_in_its_place(read, line, problem):
    entries = read(None, b"\n".join([line, LINES[0], b"", line, LINES[1]]))
    assert [(entry.line, entry.event) for entry in entries] == [(1, None), (2, EVENTS[0]), (4, None), (5, EVENTS[1])]
    assert problem in entries[0].problem


@pytest.mark.parametrize(
    ("log_format", "content", "message"),
    [
        (None, gzip.compress(PLAIN)[:-9], "cut short"),
        (None, gzip.compress(PLAIN)[:10] + b"\xff" * 20, "damaged"),
        (None, PLAIN.decode().encode("utf-16"), "save it as UTF-8"),
        (None, [{"messages": [{"role": "user", "content": "hi"}]}], "--from openai"),
        (None, [{"role": "assistant", "content": [{"type": "tool_use"}]}], "--from anthropic"),
        (None, [{"type": "user", "sessionId": "s", "message": {"role": "user"}}], "--from claude-code"),
        (None, json.dumps({"resourceSpans": []}, indent=1).encode(), "--from otel"),
        ("openai", [{"resourceSpans": []}], "--from otel"),
        ("claude-code", [{"type": "function_call", "call_id": "c"}], "--from openai"),
        ("otel", PLAIN, "leave out `--from`"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_gets_one_message(read, log_format, content, message):
    with pytest.raises(InputError, match=rf"log0\.jsonl: .*{message}"):
        read(log_format, content)


@pytest.mark.parametrize(("name", "message"), [("absent", "no such file"), ("empty", "this folder holds no")])
def test_every_path_is_checked_before_the_first_event(tmp_path, name, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "good").write_bytes(PLAIN)
    with pytest.raises(InputError, match=message):
        next(read_events([tmp_path / "good", tmp_path / name]))


def test_a_folder_is_read_and_its_files_are_merged_by_time(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "notes.txt").write_text("no log")
    for name, times in {"a.jsonl": (2, 4), "inner/b.jsonl": (1, 3, None)}.items():
        lines = (json.dumps({"run_id": "r", "kind": "input", "time": time}) for time in times)
        (tmp_path / name).write_text("\n".join(lines))
    assert [entry.event["time"] for entry in read_events([tmp_path])] == [1, 2, 3, None, 4]


def test_the_limit_on_a_line(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", len(LINES[1]))
    entries = read(None, b"\r\n".join([LINES[1], LINES[1] + b" ", LINES[1] * 9, LINES[0]]))
    assert [entry.event or entry.problem for entry in entries] == [EVENTS[1], *[files.TOO_LONG] * 2, EVENTS[0]]


def test_the_limit_on_a_record(read, monkeypatch):
    record = {"role": "user", "content": "x" * 200_000}
    monkeypatch.setattr(records, "MAX_RECORD_CHARACTERS", len(json.dumps(record)))
    assert read("openai", [record])[0].event["content"] == record["content"]
    with pytest.raises(InputError, match="smaller pieces"):
        read("openai", [record | {"role": "assistant"}])


KEYS = """
    type role content messages request response choices message tool_calls function name arguments id input output
    tool_use tool_result user assistant tool function_call call_id attributes spans key value stringValue parts
    gen_ai.tool.name gen_ai.input.messages llm.input_messages.0.role events timestamp cwd startTimeUnixNano status text
""".split()  # noqa: SIM905
WORDS = st.sampled_from(KEYS)
LOG_LIKE = st.recursive(
    WORDS | st.sampled_from([None, True, -1, 1e300, 10**30, "", "{}", "[1]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
    max_leaves=20,
)


@given(st.lists(LOG_LIKE, max_size=3))
def test_no_record_makes_a_reader_crash(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_text("\n".join(map(json.dumps, values)))
    for log_format in FORMATS:
        try:
            assert all(entry.event or entry.problem for entry in read_events([path], log_format))
        except InputError as error:
            assert "--from" in str(error)


def entries_of(*events):
    return [Entry("f", 1, event) for event in events]


def test_missing_times_follow_the_event_before():
    entries = entries_of({}, None, {}, {"time": "1970-01-01T00:10:00.5Z"}, {"time": None}, {})
    times = [entry.event["time"] for entry in with_times(entries, 60) if entry.event]
    assert times == [0, 60, "1970-01-01T00:10:00.5Z", 661, 721]


def test_an_events_own_fields_win_over_defaults():
    entries = entries_of({}, {"actor": {"id": "own"}}, {"actor": "wrong"})
    actors = [entry.event["actor"] for entry in with_defaults(entries, {"actor": {"id": "a", "role": "b"}})]
    assert actors == [{"id": "a", "role": "b"}, {"id": "own", "role": "b"}, "wrong"]
