"""Reads the declarations of one imported file. In a catalogue, Remit's own format, every key must be a known one."""

from __future__ import annotations

import re

from remit_compiler.catalogue.model import Contents, ToolEntry
from remit_compiler.catalogue.tool_lists import find_list, read_tool_list
from remit_compiler.documents import FormatChecker, Located, one_of, read_document
from remit_engine.events.json import Bounds
from remit_engine.plan.model import EFFECTS
from remit_lang.diagnostics.model import Diagnostic, did_you_mean

_SECTIONS = ("tools", "actor", "facts", "data", "bounds")
_TOOL_KEYS = ("description", "effect", "permissions", "arguments", "result")
_GLOB_KEYS = ("effect", "permissions")
_BOUNDS = ("depth", "values", "bytes", "integer")
_OPENAPI_LINE = r"(?m)^(?:openapi|swagger):"


def read_file(file: str, text: str, problems: list[Diagnostic]) -> Contents:
    found: list[Diagnostic] = []
    document = read_document(text, file, found)
    root = None if document is None else Located(document.value, document)
    if advice := _as_openapi(root, text, found):
        problems.append(advice)
        return Contents(complete=False)
    problems += found
    if root is None:
        return Contents(complete=False)
    if (tools := find_list(root)) is None:
        return _CatalogueReader(problems).read(root)
    for section in _SECTIONS[1:]:
        if type(root.value) is dict and section in root.value:
            message = f"`{section}` cannot stand in a tool list"
            problems.append((root / section).problem("E110", message, "move it to a catalogue, and import both files"))
    return read_tool_list(tools, problems)


def _as_openapi(root: Located | None, text: str, found: list[Diagnostic]) -> Diagnostic | None:
    """The one message for an OpenAPI file, also if it holds YAML that a catalogue may not."""
    message = "this is an OpenAPI description of an HTTP API, not a list of tools"
    fix = "give the tools as the agent sees them: an MCP `tools/list` result, or an OpenAI or Anthropic `tools` list"
    if root is None:
        return Diagnostic("E110", found[0].span, message, fix) if re.search(_OPENAPI_LINE, text) else None
    keys = [key for key in ("openapi", "swagger") if type(root.value) is dict and key in root.value]
    return (root / keys[0]).problem("E110", message, fix) if keys else None


class _CatalogueReader(FormatChecker):
    def __init__(self, problems: list[Diagnostic]) -> None:
        super().__init__(problems)
        self._contents = Contents()

    def read(self, root: Located) -> Contents:
        before = len(self.problems)
        sections = self.known_keys(root, "a catalogue", _SECTIONS)
        keyed = {name: self.map(sections[name], f"`{name}`") for name in ("tools", "data") if name in sections}
        self._contents.complete = len(self.problems) == before
        settings = self._contents.settings
        settings.update({(name,): sections[name] for name in ("actor", "facts") if name in sections})
        settings.update({("data", name): value for name, value in keyed.get("data", {}).items()})
        if "bounds" in sections:
            for name, bound in self.known_keys(sections["bounds"], "`bounds`", _BOUNDS).items():
                self._read_bound(name, bound)
        for name, tool in keyed.get("tools", {}).items():
            self._read_tool(name, tool)
        return self._contents

    def _read_bound(self, name: str, bound: Located) -> None:
        loosest = getattr(Bounds(), name)
        if type(bound.value) is int and 0 < bound.value <= loosest:
            self._contents.settings["bounds", name] = bound
        else:
            message = f"`{name}` must be a whole number from 1 to {loosest}"
            self.wrong(bound, message, "a catalogue can only tighten a bound; leave it out to keep the default")

    def _read_tool(self, name: str, tool: Located) -> None:
        if not name:
            self.problems.append(tool.problem("E112", "this tool has no name", "give it the name that its calls use"))
            return
        what, known = ("the glob", _GLOB_KEYS) if "*" in name else ("the tool", _TOOL_KEYS)
        keys = self.known_keys(tool, f"{what} `{name}`", known)
        if "description" in keys and not isinstance(keys["description"].value, str | None):
            self.wrong(keys.pop("description"), "`description` must be a string", "put it in quotes")
        if "effect" in keys:
            keys["effect"] = self._effects(keys["effect"])
        if "permissions" in keys:
            names = {name.value for name in self.names(keys["permissions"], "a permission")}
            keys["permissions"] = keys["permissions"].with_value(tuple(sorted(names)))
        self._contents.entries.append(ToolEntry(tool.with_value(name), keys, from_list=False))

    def _effects(self, part: Located) -> Located:
        known = f"the effects are {one_of(EFFECTS)}"
        if part.value == []:
            self.wrong(part, "a tool must have an effect", known)
        names = self.names(part, "an effect")
        for name in names:
            if name.value not in EFFECTS:
                self.wrong(name, f"`{name.value}` is not an effect", did_you_mean(name.value, EFFECTS) or known)
        return part.with_value(tuple(effect for effect in EFFECTS if any(name.value == effect for name in names)))
