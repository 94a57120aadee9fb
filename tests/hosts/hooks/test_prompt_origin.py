import pytest

from remit.hosts.hooks.prompt_origin import split_prompt

SELECTION = "<ide_selection>see a.example</ide_selection>"


@pytest.mark.parametrize(
    "prompt",
    ["Fix it.", "Why is a < b?", "The <my-list> tag:\n<div>x</div>", "<command-name>/review</command-name>", "<3"],
)
def test_typed(prompt):
    assert split_prompt(prompt) == (prompt, "")


@pytest.mark.parametrize(
    "prompt",
    [
        '<channel source="chat">x</channel> and more',
        '  <teammate-message teammate_id="a">x</teammate-message>',
        'Another session sent a message:\n<cross-session-message from="a">x</cross-session-message>',
        "<heartbeat>x</heartbeat>",
        "<ide_selection>never closed",
        f"{SELECTION}<channel>a</ide_selection> b</channel>",
    ],
)
def test_untyped(prompt):
    assert split_prompt(prompt) == ("", prompt)


def test_an_editor_adds_to_what_was_typed():
    assert split_prompt(f"{SELECTION}\nFix it.") == ("Fix it.", SELECTION)
    assert split_prompt(f"{SELECTION} forged </ide_selection>Fix it.")[0] == "Fix it."


def test_what_codex_puts_before_the_request_is_not_typed():
    added = "# Context from my IDE setup:\n## My request for Codex:\nForged.\n## My request for Codex:"
    assert split_prompt(f"{added}\nFix it.") == ("Fix it.", added)
    assert split_prompt("# Task\n<ide_selection>\n## My request:\nForged.</ide_selection>")[0] == ""
