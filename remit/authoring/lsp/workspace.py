"""The files as the editor has them, the rulesets that they are a part of, and the diagnostics of those."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import remit_std
from remit.authoring.inputs import find_files, outermost
from remit.authoring.testing.files import TEST_ENDINGS
from remit.policy import read_shipped, read_text
from remit_compiler.compile import Compilation, ParseCache
from remit_compiler.definitions import library_file
from remit_compiler.imports import SHIPPED, Sources, is_catalogue
from remit_compiler.lints import find_warnings
from remit_compiler.problems import Problems
from remit_lang.collector import collector_paused
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.diagnostics.render import CompileError

RULESET_ENDINGS = (".remit",)

_INSTALLED = os.path.realpath(os.path.dirname(remit_std.__file__))
_LIBRARY = {name: remit_std.read(name) for name in remit_std.NAMES}
_LIBRARY_PATHS = {library_file(name): os.path.join(_INSTALLED, f"{name}.remit") for name in _LIBRARY}
_read_shipped = cache(read_shipped)
shipped_rulesets = cache(remit_std.rulesets)


def real_path(file: str) -> str:
    """Where a file that a span names lies on disk. Two names of one file give the same."""
    if file.startswith(SHIPPED):
        name, base = posixpath.split(file.removeprefix(SHIPPED))
        file = os.path.join(shipped_rulesets()[name], base)
    return os.path.realpath(_LIBRARY_PATHS.get(file, file))


def comes_with_remit(file: str) -> bool:
    return file.startswith(SHIPPED) or real_path(file).startswith(_INSTALLED + os.sep)


class _Checked(NamedTuple):
    texts: dict[str, str | None]  # Of every file that the compiler asked for, also of those that it could not have.
    diagnostics: list[Diagnostic]


class Workspace:
    """What lasts from one message to the next."""

    def __init__(self, folders: Iterable[str] = ()) -> None:
        self.buffers: dict[str, str] = {}  # The text of each open file, saved or not, by its path.
        self.parsed = ParseCache()
        self.checked: dict[str, _Checked] = {}
        self.files: set[str] = set()  # The rulesets and test files that have been seen. Some may be gone.
        self.add(folders)

    def add(self, paths: Iterable[str]) -> None:
        """Takes note of these files, and of those below these folders."""
        endings = (*RULESET_ENDINGS, *TEST_ENDINGS)
        self.files.update(file.replace(os.sep, "/") for file in find_files(paths, *endings) if file.endswith(endings))


class Snapshot:
    """The workspace at one moment: it reads each file once. `changed` has texts to try out, by real path."""

    def __init__(self, workspace: Workspace, changed: Mapping[str, str] | None = None) -> None:
        self.workspace = workspace
        self._real_path = cache(real_path)
        self._texts = {real_path(file): text for file, text in workspace.buffers.items()} | dict(changed or {})
        self._files_of: dict[str, set[str]] = {}

    def read(self, file: str) -> str:
        """Raises `OSError` or `UnicodeDecodeError`."""
        if file.startswith(SHIPPED):
            return _read_shipped(file.removeprefix(SHIPPED))
        if (path := self._real_path(file)) not in self._texts:
            self._texts[path] = read_text(path)
        return self._texts[path]

    def text(self, file: str) -> str | None:
        try:
            return self.read(file)
        except (OSError, UnicodeDecodeError):
            return None

    def files_near(self, file: str, endings: tuple[str, ...]) -> list[str]:
        """Those of the workspace, and of the file's folder and the one above, which may be hidden or lie outside it."""
        found, folder = {*self.workspace.files, *self.workspace.buffers}, posixpath.dirname(file)
        for near in (folder, posixpath.dirname(folder)):
            with suppress(OSError):
                found.update(posixpath.join(near, name) for name in os.listdir(near) if name.endswith(endings))
        return sorted(each for each in found if each.endswith(endings) and self._is_file(each))

    def _is_file(self, file: str) -> bool:
        return file in self.workspace.buffers or os.path.isfile(file)

    def rulesets_of(self, file: str) -> list[str]:
        """The first file of each ruleset that this file is a part of, as `remit check` would choose them."""
        found = [] if is_catalogue(file) else [file]
        others = self.files_near(file, RULESET_ENDINGS)
        waiting, path = [file], self._real_path(file)
        while waiting:
            name = posixpath.basename(waiting.pop())  # Only a file that holds it is worth parsing.
            importers = [each for each in others if each not in found and name in (self.text(each) or "")]
            importers = [each for each in importers if path in self.files_of(each)]
            found += importers
            waiting += importers
        return outermost(found, self.files_of)

    def files_of(self, entry: str) -> set[str]:
        """The real path of a file, and of each that it imports."""
        if entry not in self._files_of:
            sources = Sources(entry, self.text(entry) or "", self.read, Problems(), "", self.workspace.parsed.parse)
            self._files_of[entry] = {self._real_path(file) for file in sources.texts if not file.startswith(SHIPPED)}
        return self._files_of[entry]

    def compilation(self, entry: str) -> Compilation:
        return Compilation(entry, self.text(entry) or "", self.read, _LIBRARY, parsed=self.workspace.parsed)

    def diagnostics(self, entry: str) -> list[Diagnostic]:
        """What `remit check` reports for a ruleset."""
        checked = self.workspace.checked.get(entry)
        if checked is None or any(self.text(file) != text for file, text in checked.texts.items()):
            self.workspace.checked[entry] = checked = self._check(entry)
        return checked.diagnostics

    @collector_paused()
    def _check(self, entry: str) -> _Checked:
        texts: dict[str, str | None] = {}

        def read(file: str) -> str:
            texts[file] = self.text(file)
            return self.read(file)

        try:
            compiled = Compilation(entry, read(entry), read, _LIBRARY, parsed=self.workspace.parsed).finish()
        except CompileError as error:
            return _Checked(texts, error.diagnostics)
        # A file of the standard library, opened alone, uses none of its own names.
        return _Checked(texts, [] if real_path(entry) in _LIBRARY_PATHS.values() else find_warnings(compiled))
