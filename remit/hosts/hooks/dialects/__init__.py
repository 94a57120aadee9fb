"""One dialect for each coding agent."""

from collections.abc import Mapping
from typing import Any

from remit.hosts.hooks.dialects.base import Dialect
from remit.hosts.hooks.dialects.claude_code import ClaudeCode
from remit.hosts.hooks.dialects.codex import Codex
from remit.hosts.hooks.dialects.editors import Copilot, Cursor
from remit.hosts.hooks.dialects.gemini import Gemini

INSTALLABLE: dict[str, type[Dialect]] = {dialect.name: dialect for dialect in (ClaudeCode, Codex, Gemini)}
DIALECTS = (Cursor, Gemini, Codex, Copilot, ClaudeCode)
"""In the order in which a payload is tried."""


def dialect_of(payload: Mapping[str, Any], host: str | None) -> Dialect:
    """Claude Code's settings are read by other programs too, so there the payload decides who sent it."""
    if host is not None and host != ClaudeCode.name:
        return INSTALLABLE[host](payload)
    return next(dialect for dialect in DIALECTS if dialect.recognises(payload))(payload)
