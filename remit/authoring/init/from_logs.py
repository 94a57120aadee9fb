"""A tool list from recorded calls. A schema lists what was sent, and requires what always was."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from remit.errors import InputError
from remit.logs import Entry

_MAX_DEPTH = 6
_MAX_KEYS = 100  # An object with more is a table of data, and its keys are no part of its form.
_TYPES = {str: "string", bool: "boolean", list: "array", dict: "object", type(None): "null"}


class _Seen:
    """The values that stood at one place."""

    def __init__(self) -> None:
        self._types: Counter[str] = Counter()
        self._fields: defaultdict[str, _Seen] = defaultdict(_Seen)
        self._items: _Seen | None = None

    def add(self, value: Any, depth: int = 0) -> None:
        self._types[_TYPES.get(type(value), "number")] += 1
        if depth < _MAX_DEPTH and type(value) is dict and len(self._fields) <= _MAX_KEYS:
            for key, field in value.items():
                self._fields[key].add(field, depth + 1)
        elif depth < _MAX_DEPTH and type(value) is list:
            for item in value:
                self._items = self._items or _Seen()
                self._items.add(item, depth + 1)

    def schema(self, *, top: bool = False) -> dict[str, Any]:
        names = sorted(self._types)
        schema: dict[str, Any] = {} if names == ["null"] else {"type": names[0] if len(names) == 1 else names}
        if self._items:
            schema["items"] = self._items.schema()
        if top or 0 < len(self._fields) <= _MAX_KEYS:
            schema["properties"] = {key: field.schema() for key, field in sorted(self._fields.items())}
            # One call cannot show which of its arguments are needed.
            objects = self._types["object"]
            always = [
                key for key, field in self._fields.items() if field._types.total() - field._types["null"] == objects > 1
            ]
            schema |= {"required": sorted(always)} if always else {}
            schema |= {"additionalProperties": False} if top else {}
        return schema


def tools_of(entries: Iterable[Entry]) -> list[dict[str, Any]]:
    """As a tool list. Raises `InputError` at the first place that cannot be read."""
    seen: defaultdict[str, _Seen] = defaultdict(_Seen)
    for entry in entries:
        if entry.event is None:
            raise InputError(f"{entry.place}: {entry.problem}")
        tool, arguments = entry.event.get("tool"), entry.event.get("arguments") or {}
        if entry.event.get("kind") == "tool_call" and type(tool) is str and tool and type(arguments) is dict:
            seen[tool].add(arguments)
    if not seen:
        raise InputError("the logs hold no tool call, so there is nothing to write rules for")
    return [{"name": name, "inputSchema": seen[name].schema(top=True)} for name in sorted(seen)]
