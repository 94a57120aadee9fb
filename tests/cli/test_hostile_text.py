"""Whatever an event holds is shown as text. The page is tried in a browser, in test_preview.py."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from remit.reports.markup import code, code_block, json_text, workflow_command
from remit.reports.terminal import safe, safe_lines
from tests.cli.shop import log, refund, ruleset

HOSTILE = "\x1b[2J\x9b\x07\r\n::error::x ##[error]\u202e\ud800```\n</details><b>@all</b> | [a](b)"
PIECES = st.lists(st.sampled_from([*"`|\\ \n\r\t:#[<>*_%,a\x1b\u2028", "```", "::", "##["])).map("".join)
MARKDOWN = MarkdownIt("commonmark").enable("table")


def assert_inert(text):
    assert all(line.isprintable() for line in text.split("\n"))
    assert not re.search(r"(?m)^\s*::|##\[", text)


@pytest.fixture
def hostile_log(command):
    ruleset("default ask", "old.remit")
    ruleset('rule r on refund { deny when args.note != "" }')
    named = {"run_id": HOSTILE, "event_id": HOSTILE}
    events = refund(1, HOSTILE, **named), refund(1, tool=HOSTILE), {"run_id": "r", "kind": HOSTILE, HOSTILE: 1}
    return log(*events, name="::x\x1b##[.jsonl")


@pytest.mark.parametrize(
    "words",
    [
        ["run", "policy.remit"],
        ["run", "policy.remit", "--format", "jsonl"],
        ["run", "policy.remit", "--from", "otel"],
        ["explain", "policy.remit", "--event", HOSTILE],
        ["events"],
        *(["preview", "old.remit", "policy.remit", "--format", form] for form in ("text", "markdown", "json")),
    ],
    ids=range(8),
)
def test_nothing_moves_a_terminal_or_commands_a_runner(command, hostile_log, words):
    result = command(*words, hostile_log, color=True)
    assert re.search(r"\\x1b|\\u001b", result.output)
    assert_inert(re.sub(r"\x1b\[[0-9]+m", "", result.output))


def test_a_comment_holds_it_only_as_code(command, hostile_log):
    report = command("preview", "old.remit", "policy.remit", hostile_log, "--format", "markdown").stdout
    outside_code = re.sub(r"(?s)<code[^>]*>.*?</code>", "", MARKDOWN.render(report))
    assert "@all" in report and "@all" not in outside_code and "::x" not in outside_code


@given(PIECES)
def test_terminal_text(text):
    assert_inert(safe_lines(text).replace("\t", " "))
    assert_inert(safe(text))
    assert "\n" not in safe(text)


@given(PIECES)
def test_markdown_spans_blocks_and_cells(text):
    (span,) = MARKDOWN.parseInline(code(text))[0].children
    assert (span.type, span.content) == ("code_inline", safe(text) or " ")
    (block,) = MARKDOWN.parse(code_block([text]))
    assert block.content == safe(text) + "\n"
    cells = [each for each in MARKDOWN.parse(f"|a|b|\n|-|-|\n| {code(text, in_table=True)} | end |") if each.children]
    assert [[child.type for child in cell.children] for cell in cells[2:]] == [["code_inline"], ["text"]]


@given(PIECES)
def test_json_and_workflow_commands(text):
    assert json.loads(json_text(text)) == text and "##[" not in json_text(text)
    assert re.fullmatch(r"::error file=[^:,\r\n]*,line=1::[^\r\n]*", workflow_command("error", text, file=text, line=1))
