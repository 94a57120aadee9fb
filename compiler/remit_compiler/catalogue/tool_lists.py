"""Tool lists as MCP servers send them and as the OpenAI and Anthropic APIs take them.

These are other people's formats, so keys that Remit has no use for are passed over.
"""

from __future__ import annotations

from typing import Any

from remit_compiler.catalogue.model import Contents, ToolEntry
from remit_compiler.documents import Located
from remit_engine.plan.fingerprint import fingerprint
from remit_lang.diagnostics.model import Diagnostic

_ARGUMENT_KEYS = ("inputSchema", "input_schema", "parameters")
_RESULT_KEYS = ("outputSchema", "output_schema")


def find_list(root: Located) -> Located | None:
    """The tools of a bare list, of a `tools/list` result or an API request, or of a whole JSON-RPC response."""
    if type(root.value) is list:
        return root
    if type(root.value) is not dict:
        return None
    if type(root.value.get("result")) is dict and "tools" not in root.value:
        root = root / "result"
    return root / "tools" if type(root.value.get("tools")) is list else None


def read_tool_list(tools: Located, problems: list[Diagnostic]) -> Contents:
    contents = Contents()
    seen: set[str] = set()
    for item in tools.items():
        entry = _read_tool(item)
        if entry is None:
            fix = "each item of a tool list is a map with a `name`; in a catalogue, `tools` maps each name to its keys"
            problems.append(item.problem("E112", "this tool has no name", fix))
            contents.complete = False
        elif entry.name.value not in seen:
            seen.add(entry.name.value)
            contents.entries.append(entry)
        elif entry.name.path[-1] != "type":  # A provider's tool, such as `mcp`, may be listed once for each server.
            message = f"the tool `{entry.name.value}` is listed twice"
            problems.append(entry.name.problem("E113", message, "keep one of them"))
    return contents


def _read_tool(item: Located) -> ToolEntry | None:
    if type(item.value) is not dict:
        return None
    kind = item.value.get("type", "function" if "function" in item.value else None)
    if kind in ("function", "custom") and type(item.value.get(kind)) is dict:
        item = item / kind
    built_in = type(kind) is str and kind != "function"
    name_key = "type" if built_in and kind != "custom" and "name" not in item.value else "name"
    if type(item.value.get(name_key)) is not str or not item.value[name_key]:
        return None
    keys = {"effect": item.with_value(_effects(item.value.get("annotations")))}
    if type(item.value.get("annotations")) is dict:
        keys["annotations"] = item / "annotations"
    if type(item.value.get("description")) is str:
        keys["description"] = item / "description"
    if built_in:
        keys["arguments"] = item.with_value({"type": "object"})
    for key, spellings in (("arguments", _ARGUMENT_KEYS), ("result", _RESULT_KEYS)):
        if spelling := next((word for word in spellings if item.value.get(word) is not None), None):
            keys[key] = item / spelling
    if "inputSchema" in item.value:
        keys["fingerprint"] = item.with_value(fingerprint(item.value))
    return ToolEntry(item / name_key, keys, from_list=True)


def _effects(annotations: Any) -> tuple[str, ...]:
    hints = annotations if type(annotations) is dict else {}
    if hints.get("readOnlyHint") is True:
        return ("read",)
    unless = (("send", "openWorldHint"), ("destructive", "destructiveHint"))
    return ("write", *(effect for effect, hint in unless if hints.get(hint) is not False))
