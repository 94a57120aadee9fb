"""Recognises a file that was given the wrong `--from`, or none.

This only ever chooses an error message: no format is read without its flag.
"""

import re

# In order: a transcript holds Anthropic messages, and a trace may hold anything.
_SIGNS = (
    ("otel", "an OpenTelemetry trace", rb'"(resourceSpans|resource_spans|scopeSpans|batches|spanId|span_id)"\s*:'),
    ("codex", "a Codex session log", rb'"type"\s*:\s*"(session_meta|response_item)"'),
    ("claude-code", "a Claude Code transcript", rb'"(parentUuid|leafUuid|sessionId|parent_tool_use_id)"\s*:'),
    ("openai", "an OpenAI log", rb'"(tool_calls|tool_call_id|choices|call_id|function_call)"\s*:'),
    (
        "anthropic",
        "an Anthropic log",
        rb'"(\w*tool_use|\w*tool_result|input_schema|stop_reason)"|"model"\s*:\s*"claude',
    ),
    ("openai", "an OpenAI log", rb'"role"\s*:\s*"(user|assistant|system|developer)"|"object"\s*:\s*"response"'),
)
_EVENT = rb'"kind"\s*:\s*"(tool_call|input|context|output|usage)"'
# A list of objects, an object over several lines, or lines that end with CR alone.
_LAID_OUT = rb'(\xef\xbb\xbf)?\s*+(\[\s*+\{|\{[ \t]*+[\r\n]\s*+"|\{[^\r\n]*+\r++\{)'


def holds_laid_out_events(head: bytes) -> bool:
    return bool(re.match(_LAID_OUT, head) and re.search(_EVENT, head))


def other_format(head: bytes, log_format: str | None) -> str | None:
    """What to tell the user, if the start of a file looks like another format than `log_format`."""
    if re.search(_EVENT, head):
        return "these are events already; leave out `--from`" if log_format else None
    for other, what, sign in _SIGNS:
        if re.search(sign, head):
            fits = other == log_format or {other, log_format} == {"openai", "anthropic"}
            return None if fits else f"this looks like {what}; read it with `--from {other}`"
    return None
