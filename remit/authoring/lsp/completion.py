"""What may be written at the cursor: the grammar says which keywords, and the position which names and values."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from lsprotocol.types import CompletionItemKind as ItemKind

from remit.authoring.lsp.cursor import CursorContext
from remit.authoring.lsp.descriptions import Describer, Description, describe_field
from remit.authoring.lsp.inference import Inferred
from remit.authoring.lsp.positions import TextEdit
from remit.authoring.lsp.symbols import Branch, Symbol, SymbolKind, locals_at
from remit.authoring.lsp.workspace import shipped_rulesets
from remit.authoring.source_text import field_of, tool_name
from remit.authoring.testing.files import TEST_ENDINGS
from remit_compiler.checking.origins import NARROWINGS
from remit_compiler.definitions import built_in_functions
from remit_compiler.imports import SHIPPED, is_catalogue
from remit_engine import EFFECTS, compact
from remit_lang import syntax
from remit_lang.parsing.grammar import terminals
from remit_lang.parsing.literals import write_string

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in")
_PHRASES = {"starts": "starts with", "ends": "ends with", "strictly": "strictly under"}
_ITEM_KINDS = {
    SymbolKind.TOOL: ItemKind.Method, SymbolKind.GROUP: ItemKind.Class, SymbolKind.FUNCTION: ItemKind.Function,
    SymbolKind.LIBRARY: ItemKind.Module, SymbolKind.EFFECT: ItemKind.EnumMember, SymbolKind.MARK: ItemKind.Event,
    SymbolKind.ORIGIN: ItemKind.Reference, SymbolKind.PERMISSION: ItemKind.Constant,
}  # fmt: skip


class Completion(NamedTuple):
    label: str
    kind: ItemKind
    edit: TextEdit
    description: Description | None = None
    match: str | None = None  # What the editor compares with the replaced text, if that is not the edit's own.


class Completer:
    def __init__(self, describer: Describer, cursor: CursorContext) -> None:
        self._describer, self._cursor, self._branch = describer, cursor, cursor.branch
        self._compilation = describer.resolver.compilation
        self._definitions = self._compilation.definitions

    def complete(self) -> list[Completion]:
        """The likeliest come first."""
        found: dict[str, Completion] = {}
        for each in (*(self._for_position() if self._branch else ()), *self._keywords()):
            found.setdefault(each.label, each)
        return list(found.values())

    def _item(self, text: str, kind: ItemKind, description: Description | None = None) -> Completion:
        return Completion(text, kind, TextEdit(self._cursor.span, text), description)

    def _keywords(self) -> Iterator[Completion]:
        for word, terminal in () if self._cursor.in_string else sorted(terminals().items()):
            if terminal in self._cursor.expected and word.isidentifier():
                yield self._item(_PHRASES.get(word, word), ItemKind.Keyword)

    def _symbols(self, kind: SymbolKind, names: Iterable[str], prefix: str = "") -> Iterator[Completion]:
        for name in names:
            written = tool_name(name) if kind in (SymbolKind.TOOL, SymbolKind.PERMISSION) else name
            item = self._item(
                write_string(name) if self._cursor.in_string else written,
                _ITEM_KINDS.get(kind, ItemKind.Variable),
                self._describer.describe(Symbol(kind, prefix + name)),
            )
            yield item._replace(match=None if self._cursor.in_string else name)

    def _for_position(self) -> Iterator[Completion]:
        definitions, tools = self._definitions, self._compilation.catalogue.tools
        parent, word = self._branch[-2:]
        if (symbol := self._describer.resolver.symbol(self._branch)) is None:
            yield from self._enum_values(self._branch)
            return
        if symbol.declared_at or (
            symbol.kind in (SymbolKind.VALUE, SymbolKind.GROUP, SymbolKind.RULE) and _is_name_of(parent, word)
        ):
            remembered = (name for name, each in definitions.own.names.items() if isinstance(each, syntax.Remember))
            yield from self._symbols(SymbolKind.VALUE, remembered if isinstance(parent, syntax.Remember) else ())
            return  # The author is making up a name.
        match symbol.kind:
            case SymbolKind.TOOL:
                yield from self._symbols(SymbolKind.TOOL, tools)
                yield from self._symbols(SymbolKind.GROUP, () if self._cursor.in_string else definitions.groups)
            case SymbolKind.PERMISSION:
                needed = {name for tool in tools.values() for name in tool.permissions}
                yield from self._symbols(symbol.kind, sorted(needed))
            case SymbolKind.EFFECT:
                yield from self._symbols(symbol.kind, EFFECTS)
            case SymbolKind.MARK:
                yield from self._symbols(symbol.kind, sorted(definitions.marks))
            case SymbolKind.ORIGIN | SymbolKind.PART:
                is_source = isinstance(parent, syntax.Origin | syntax.ResultSource) and not _is_name_of(parent, word)
                yield from self._symbols(
                    SymbolKind.ORIGIN, [*definitions.origins, *["input"] * (len(self._branch) > 2)]
                )
                yield from (self._item(f"{part} in result", ItemKind.Keyword) for part in NARROWINGS if is_source)
            case SymbolKind.RULE:
                yield from self._symbols(symbol.kind, definitions.rules_by_name)
            case SymbolKind.LIBRARY:
                yield from self._symbols(symbol.kind, definitions.library)
            case SymbolKind.MEMBER:
                library = symbol.name.partition(".")[0]
                yield from self._symbols(symbol.kind, definitions.open_library(library).public(), f"{library}.")
            case SymbolKind.FIELD:
                yield from self._fields()
            case SymbolKind.FILE:
                yield from self._files()
            case _:
                yield from self._values()

    def _values(self) -> Iterator[Completion]:
        branch, definitions = self._branch, self._definitions
        yield from self._enum_values(branch)
        if isinstance(branch[-2], syntax.Index) and branch[-1] is branch[-2].key:
            owners = self._describer.inference.owners(branch)
            yield from (self._item(write_string(key), ItemKind.Field) for each in owners for key in each.fields())
        if isinstance(branch[-2], syntax.Binary) and branch[-2].operator == "in" and branch[-1] is branch[-2].right:
            yield from self._symbols(SymbolKind.GROUP, definitions.groups)
        yield from (self._item(name, ItemKind.Variable) for name in locals_at(branch))
        at_hand = {name for env in self._describer.inference.envs(branch[0]) for name in env.names}
        yield from self._symbols(SymbolKind.BUILT_IN, sorted({*at_hand, "data"}))
        for name, definition in definitions.own.names.items():
            yield from self._symbols(
                SymbolKind.LIBRARY if isinstance(definition, syntax.ImportStd) else SymbolKind.VALUE, [name]
            )
        yield from self._symbols(SymbolKind.FUNCTION, sorted(built_in_functions()))

    def _fields(self) -> Iterator[Completion]:
        by_name: dict[str, list[Inferred]] = {}
        for owner in self._describer.inference.owners(self._branch):
            for name, field in owner.fields().items():
                by_name.setdefault(name, []).append(field)
        span = self._cursor.span
        for name, found in by_name.items():
            description, step = describe_field(name, found), field_of("", name)
            if isinstance(self._branch[-1], syntax.String):
                yield self._item(write_string(name), ItemKind.Field, description)
            elif step.startswith("."):
                yield self._item(name, ItemKind.Field, description)
            elif self._cursor.after_dot:  # A key that is no word goes in brackets, in place of the dot.
                edit = TextEdit(span._replace(column=span.column - 1), step)
                yield Completion(name, ItemKind.Field, edit, description, f".{name}")

    def _enum_values(self, branch: Branch) -> Iterator[Completion]:
        """Those of what the cursor is compared with, or is the default of."""
        if len(branch) > 2 and isinstance(branch[-2], syntax.List):
            branch = branch[:-1]
        match branch[-2]:
            case syntax.Binary(left=left, right=right, operator=operator) if operator in _COMPARISONS:
                other = left if branch[-1] is right else right
            case syntax.Chain(operator="??", operands=operands):
                other = operands[0]
            case _:
                return
        for found in self._describer.inference.of(branch, other):
            for value in found.item().type.enum or ():
                if type(value) is str:
                    item = self._item(write_string(value), ItemKind.EnumMember)
                    yield item._replace(match=None if self._cursor.in_string else value)
                elif type(value) is int and not self._cursor.in_string:
                    yield self._item(compact(value), ItemKind.EnumMember)

    def _files(self) -> Iterator[Completion]:
        here, own = posixpath.split(self._cursor.span.file)
        folder = posixpath.dirname(self._cursor.typed.removeprefix('"'))
        paths = [f"{SHIPPED}{name}" for name in shipped_rulesets()]
        with suppress(OSError, ValueError):
            names = (name for name in sorted(os.listdir(posixpath.join(here, folder))) if _is_importable(name))
            paths[:0] = [posixpath.join(folder, name) for name in names]
        yield from (self._item(write_string(path), ItemKind.File) for path in paths if path != own)


def _is_importable(name: str) -> bool:
    return name.endswith(".remit") or (is_catalogue(name) and not name.endswith(TEST_ENDINGS))


def _is_name_of(parent: syntax.Node, word: syntax.Node) -> bool:
    return word is getattr(parent, "name", None)
