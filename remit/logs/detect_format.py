"""Tells a file whose first record is bad, which is read, from one that was given the wrong `--from`, or none.

Another format's signs only ever choose a message: its records are never taken for events without the flag.
"""

import re

from remit.errors import InputError

# In order: a transcript holds Anthropic messages, and a trace may hold anything.
_SIGNS = (
    ("otel", "an OpenTelemetry trace", rb'"(resourceSpans|resource_spans|scopeSpans|batches|spanId|span_id)"\s*:'),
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


def refuse_other_formats(file: str, head: bytes, log_format: str | None) -> None:
    """`head` is the start of a file whose first record could not be read as `log_format`."""
    if re.search(_EVENT, head):
        if log_format:
            raise InputError(f"{file}: these are events already; leave out `--from`")
        return
    for other, what, sign in _SIGNS:
        if re.search(sign, head):
            if other == log_format or {other, log_format} == {"openai", "anthropic"}:
                return
            raise InputError(f"{file}: this looks like {what}; read it with `--from {other}`")
