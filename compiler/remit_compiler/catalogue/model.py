"""The merged catalogue, and the declarations of one file from which it is built."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from remit_compiler.documents import Located
from remit_compiler.types import Type
from remit_engine.plan.model import Schema
from remit_lang.diagnostics.model import Diagnostic, Span


class CatalogueSource(NamedTuple):
    file: str
    text: str
    prefix: str | None = None  # The name after `as`, without the dot.


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """A schema for the engine and its type for the checker. Equal schemas share one shape."""

    schema: Schema
    type: Type


@dataclass(frozen=True, slots=True)
class ListedTool:
    effects: tuple[str, ...]  # In the order of `plan.EFFECTS`.
    permissions: tuple[str, ...]  # Sorted.
    description: str
    arguments: Shape
    result: Shape | None
    span: Span
    fingerprint: str | None = None  # If it was saved from an MCP server,
    saved_in: str | None = None  # and in which file.
    written: Mapping[str, Any] = field(default_factory=dict)
    """Its `arguments` as they were written, and its `effect` if a catalogue states one, or else any `annotations`."""
    prefix: str = ""  # That of `import … as`, with its dot.
    states_effects: bool = True
    declared: Mapping[str, Located] = field(default_factory=dict, compare=False)  # Each key, where it is written.


@dataclass(slots=True)
class Catalogue:
    tools: dict[str, ListedTool] = field(default_factory=dict)
    actor: Shape | None = None
    facts: Shape | None = None
    data: dict[str, Any] = field(default_factory=dict)
    bounds: dict[str, int] = field(default_factory=dict)
    warnings: list[Diagnostic] = field(default_factory=list)
    declared: Mapping[tuple[str, ...], Located] = field(default_factory=dict)  # As `Contents.settings`.
    effect_globs: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)  # Also those that fit no tool.
    complete: bool = True  # False if a file or a tool could not be read, so an unknown name may not be a mistake.


class ToolEntry(NamedTuple):
    """What one file says of one tool, or of a glob."""

    name: Located
    keys: dict[str, Located]
    from_list: bool


@dataclass(slots=True)
class Contents:
    """What one file says."""

    entries: list[ToolEntry] = field(default_factory=list)
    settings: dict[tuple[str, ...], Located] = field(default_factory=dict)  # ("actor",), ("data", "vendors"), ...
    complete: bool = True
