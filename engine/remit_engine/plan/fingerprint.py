"""The fingerprint of an MCP tool: a digest of its description and schemas, to tell whether a server has changed them.

Titles, annotations, spacing, and the order of keys and of sets leave it as it is.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

_IGNORED = ("title", "$schema")
_SETS = ("required", "enum", "type", "allOf", "anyOf", "oneOf")
_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
_DATA = ("const", "default", "enum", "examples", "dependentRequired")
_MAY_BE_EMPTY = ("description", "required", "properties", "$defs", "definitions", "outputSchema")


def fingerprint(tool: Mapping[str, Any]) -> str:
    return sha256(_text(essentials(tool)).encode()).hexdigest()[:32]


def essentials(tool: Mapping[str, Any]) -> Any:
    """The parts of a `tools/list` entry that its fingerprint covers, in a normal form."""
    return _schema({key: tool.get(key) for key in ("description", "inputSchema", "outputSchema")})


def _schema(value: Any) -> Any:
    if not isinstance(value, dict):
        return [_schema(item) for item in value] if isinstance(value, list) else _data(value)
    normal = {key: _keyword(key, held) for key, held in value.items() if key not in _IGNORED or type(held) is not str}
    return {key: held for key, held in normal.items() if held or key not in _MAY_BE_EMPTY}


def _keyword(key: str, held: Any) -> Any:
    if key == "description" and isinstance(held, str):
        return " ".join(held.split())
    if key in _BY_NAME and isinstance(held, dict):
        return {name: _schema(inner) for name, inner in held.items()}
    normal = _data(held) if key in _DATA else _schema(held)
    if key in _SETS and isinstance(normal, list):
        return normal[0] if key == "type" and len(normal) == 1 else sorted(normal, key=_text)
    return normal


def _data(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_data(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
