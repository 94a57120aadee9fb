"""Tell what a person typed from text that a coding agent put in the user's place.

Only typed text is `input`, since rules trust what the user named. Hosts wrap their own text in tags and keep adding new
ones, so any tag of their style counts as theirs. A mistake on that side costs only a question.
"""

import re

MACHINE_SOURCE = "claude-code"
"""The `source` of untyped text in Claude Code, which is `context`."""

CODEX_REQUEST = re.compile(r"(?s)\s*(# .*\n## My request(?: for Codex)?:)\s*(.*)")
"""Codex's editor extension and app put the open file, a selection or a page before this heading."""

# How Claude Code records a slash command or a `!` command that the user typed.
_TYPED_TAGS = ("command-name", "command-message", "command-args", "bash-input")
_NOT_TYPED = rf"(?!(?:{'|'.join(_TYPED_TAGS)})>)"
# A prompt that opens with any tag, or has one in the hosts' style on a line of its own: `<channel>`, `<ide_selection>`.
_OPENS_WITH_TAG = re.compile(rf"\s*<{_NOT_TYPED}([a-zA-Z][\w:-]*)[\s>]")
_HOST_TAG = re.compile(rf"(?m)^[ \t]*<{_NOT_TYPED}(channel|[a-z][a-z0-9]*(?:[_-][a-z0-9]+)+)[\s>]")


def split_prompt(prompt: str) -> tuple[str, str]:
    """The typed part and the untyped part. Either may be empty.

    Wrapped text can hold a forged closing tag, so all from the first opening tag to the last closing one is untyped.
    Text around a message from a channel or another agent is the host's too. Only an editor adds to what was typed.
    """
    if found := CODEX_REQUEST.match(prompt):
        return ("", prompt) if _has_tag(found[2]) else (found[2], found[1])
    tag = _OPENS_WITH_TAG.match(prompt) or _HOST_TAG.search(prompt)
    if tag is None:
        return prompt, ""
    closings = [found.end() for found in re.finditer(r"</ide_\w+>", prompt)]
    if not tag[1].startswith("ide_") or not closings:
        return "", prompt
    typed = (prompt[: tag.start()] + prompt[closings[-1] :]).strip()
    return ("", prompt) if _has_tag(typed) else (typed, prompt[tag.start() : closings[-1]])


def _has_tag(text: str) -> bool:
    """A closing tag counts too, since the text before it may have been wrapped."""
    return bool(_OPENS_WITH_TAG.match(text) or _HOST_TAG.search(text.replace("</", "\n<")))
