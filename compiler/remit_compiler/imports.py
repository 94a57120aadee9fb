"""Follows a ruleset's imports. Every file comes through the function that the compiler was handed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from remit_compiler.catalogue import CatalogueSource
from remit_compiler.problems import Problems
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.parsing.parser import parse

MAX_FILES = 1_000
MAX_IMPORT_DEPTH = 64

SHIPPED = "remit:"
"""Starts the path of a file that comes with Remit, as in `remit:coding-agent/policy.remit`."""

Read = Callable[[str], str]
"""Gives a file's text, by a path with forward slashes. It raises `OSError` or `UnicodeDecodeError`."""

Parse = Callable[[str, str], tuple[syntax.Module, list[Diagnostic]]]
"""`parse`, perhaps behind a cache."""

_DEFINITION = re.compile(r"\b(?:let|group|score|origin|rule|mark|remember)\s+(\w+)")
_IMPORT = re.compile(r"^\s*import\b", re.MULTILINE)


class Sources:
    def __init__(
        self, entry: str, text: str, read: Read, problems: Problems, folder: str, parse: Parse = parse
    ) -> None:
        self.modules: list[syntax.Module] = []
        self.catalogues: list[CatalogueSource] = []
        self.texts = {entry: text}
        self.names = {entry: posixpath.basename(entry)}
        """What the plan calls each file: its path from the entry's folder, wherever that folder is."""
        self.imported: dict[Span, str] = {}  # The file that each import names, by the place of its path.
        self.complete = True  # Every import was read.
        self.parse = parse
        self._unparsed_names: set[str] = set()
        self._read, self._problems = read, problems
        self._folder = folder
        self._by_full_path = {self._full_path(entry): entry}
        self._add_module(entry, ())

    def may_define(self, name: str) -> bool:
        """Whether text that could not be read might define the name, so that calling it unknown would mislead."""
        return not self.complete or name in self._unparsed_names

    def _full_path(self, path: str) -> str:
        """Tells that `tools.yaml` and `../here/tools.yaml` are one file."""
        return path if path.startswith(SHIPPED) else posixpath.normpath(posixpath.join(self._folder, path))

    def _add_module(self, file: str, importers: tuple[str, ...]) -> None:
        text = self.texts[file]
        module, errors = self.parse(text, file)
        self.modules.append(module)
        if errors:
            self._problems.add(errors)
            self._unparsed_names.update(_DEFINITION.findall(text))
            imports = sum(isinstance(each, syntax.Import | syntax.ImportStd) for each in module.statements)
            self.complete &= imports >= len(_IMPORT.findall(text))
        for statement in module.statements:
            if isinstance(statement, syntax.Import) and (error := self._follow(statement, (*importers, file))):
                self._problems.add([error])
                self.complete &= error.code == "E202"

    def _follow(self, statement: syntax.Import, importers: tuple[str, ...]) -> Diagnostic | None:
        written, span = statement.path.value.replace("\\", "/"), statement.path.span
        if written.startswith(SHIPPED) and not posixpath.splitext(written)[1]:
            written += "/policy.remit"
        if objection := _objection_to(written, statement.prefix):
            return Diagnostic("E201", span, *objection)
        path = _beside(importers[-1], written)
        file = self._by_full_path.setdefault(self._full_path(path), path)
        if file == importers[-1]:
            return Diagnostic("E202", span, "this file imports itself", "remove the import")
        if file in importers:
            cycle = " → ".join(self.names[each] for each in (*importers[importers.index(file) :], file))
            return Diagnostic("E202", span, f"these files import each other: {cycle}", "remove one of the imports")
        if file not in self.texts:
            if len(self.texts) >= MAX_FILES or len(importers) > MAX_IMPORT_DEPTH:
                message = f"a ruleset may have {MAX_FILES:,} files, imported at most {MAX_IMPORT_DEPTH} deep"
                return Diagnostic("E201", span, message, "join some of them")
            try:
                self.texts[file] = self._read(file)
            except (OSError, UnicodeDecodeError) as error:
                cause, fix = why_unreadable(error)
                return Diagnostic("E201", span, f"`{file}` cannot be imported: {cause}", fix)
            self.names[file] = _beside(self.names[importers[-1]], written)
            if not is_catalogue(written):
                self._add_module(file, importers)
        self.imported[span] = file
        if is_catalogue(written):
            prefix = statement.prefix.text if statement.prefix else None
            self.catalogues.append(CatalogueSource(file, self.texts[file], prefix))
        return None


def is_catalogue(file: str) -> bool:
    return file.lower().endswith((".yaml", ".yml", ".json"))


def why_unreadable(error: OSError | UnicodeDecodeError) -> tuple[str, str | None]:
    """The cause, and the fix."""
    if isinstance(error, UnicodeDecodeError):
        line = error.object.count(b"\n", 0, error.start) + 1
        return f"line {line} is not UTF-8", "save the file as UTF-8"
    if isinstance(error, FileNotFoundError):
        usual = "the path starts at the folder of the file that imports it"
        return "there is no such file", next(iter(getattr(error, "__notes__", ())), usual)
    return (error.strerror or str(error)).lower(), None


def _beside(file: str, written: str) -> str:
    if written.startswith(SHIPPED):
        return SHIPPED + posixpath.normpath(written.removeprefix(SHIPPED))
    if file.startswith(SHIPPED):
        return SHIPPED + _beside(file.removeprefix(SHIPPED), written)
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), written))


def _objection_to(written: str, prefix: syntax.Name | None) -> tuple[str, str] | None:
    if re.match(r"/|\w+:", written.removeprefix(SHIPPED)) or "\0" in written:
        return "an import must be a relative path", "keep the file beside the ruleset, and give the path from there"
    if not is_catalogue(written) and not written.lower().endswith(".remit"):
        return "this is neither a ruleset nor a catalogue", "the name must end in .remit, .yaml, .yml or .json"
    if prefix is not None and not is_catalogue(written):
        return "only a catalogue can be imported `as` a name", f"remove `as {prefix.text}`"
    if prefix is not None and "*" in prefix.text:
        return "the name after `as` cannot hold `*`", "it goes before the name of each tool, as in `github.get_me`"
    return None
