"""What crosses the transport: a closed envelope, and plain JSON within tight bounds."""

from __future__ import annotations

from typing import Any, NamedTuple

from remit.dispatcher.errors import Refusal
from remit_engine import Bounds, EventError, NotPlain, parse_event, plain

PROTOCOL_VERSION = 1
BOUNDS = Bounds(depth=32, values=2_048, bytes=64 * 1024, integer=2**53 - 1)
MAX_NAME_CHARACTERS = 128
"""Of a session id, a tool's name, a request id or a token."""

MAX_TEXT_LENGTH = 8 * BOUNDS.bytes
"""Of an envelope that comes as JSON text, where an escape may take six characters for one byte."""


class Envelope(NamedTuple):
    protocol_version: int
    session_id: str
    tool: str
    request_id: str
    payload: object  # Not looked at yet.


_KEYS = frozenset(Envelope._fields)


def is_name(value: object) -> bool:
    return type(value) is str and 0 < len(value) <= MAX_NAME_CHARACTERS and value.isprintable()


def read_envelope(sent: object) -> Envelope | None:
    if isinstance(sent, str | bytes) and len(sent) <= MAX_TEXT_LENGTH:
        try:
            sent = parse_event(sent)
        except EventError:
            return None
    if type(sent) is not dict or sent.keys() != _KEYS:
        return None
    envelope = Envelope(**sent)
    is_known = type(envelope.protocol_version) is int and envelope.protocol_version == PROTOCOL_VERSION
    is_named = is_name(envelope.session_id) and is_name(envelope.tool) and is_name(envelope.request_id)
    return envelope if is_known and is_named else None


def bounded(value: object, reason: str) -> Any:
    """A copy, so that whoever made the value cannot change it once it is checked."""
    try:
        return plain(value, BOUNDS)
    except NotPlain:
        raise Refusal(reason) from None
