"""The HTTP headers that repeat parts of a stateless request, so that a load balancer can route it."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from remit.hosts.mcp import wire
from remit.hosts.mcp.wire import Message
from remit_engine import readable

SESSION = "mcp-session-id"
VERSION = "mcp-protocol-version"
NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")

Mirrored: TypeAlias = Mapping[str, tuple[str, ...]]
"""By a header's name, the path to the argument that it repeats."""

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


def routing(method: str, params: Message) -> dict[str, str]:
    headers = {VERSION: params["_meta"][wire.VERSION_KEY], "mcp-method": method}
    if (name := params.get(_NAMED_BY.get(method, "taskId"))) is not None:
        headers["mcp-name"] = name
    return {key: encode(value) for key, value in headers.items()}


def mirrored(schema: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The arguments that a tool's schema marks with `x-mcp-header`."""
    for key, inner in wire.part(schema, "properties").items():
        name = wire.part(inner).get("x-mcp-header")
        if isinstance(name, str) and NAME.fullmatch(name):
            yield f"mcp-param-{name}", (*path, key)
        yield from mirrored(inner, (*path, key))


def of_arguments(wanted: Mirrored, arguments: Any) -> dict[str, str]:
    values = {name: wire.part(arguments, *path[:-1]).get(path[-1]) for name, path in wanted.items()}
    return {name: encode(value) for name, value in values.items() if isinstance(value, str | int | float)}


def encode(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    looks_encoded = text.startswith("=?base64?") and text.endswith("?=")
    if text.isascii() and text.isprintable() and text == text.strip() and not looks_encoded:
        return text
    return f"=?base64?{b64encode(readable(text).encode()).decode()}?="
