"""Copies a shipped ruleset, and writes a new project's files: all or none, and never over another."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import remit_std
from remit.authoring.inputs import find_files, read_input
from remit.errors import InputError
from remit_lang.diagnostics.model import did_you_mean

Files: TypeAlias = dict[str, str]
"""By path within the folder."""


def shipped_files(name: str) -> Files:
    shipped = remit_std.rulesets()
    if name not in shipped:
        hint = did_you_mean(name, shipped)
        raise InputError(f"no ruleset `{name}` is shipped; {hint or 'there are ' + ', '.join(sorted(shipped))}")
    folder = shipped[name]
    # Not its README, which is part of Remit's manual. The user's repository has one of its own.
    files = find_files([str(folder)], ".remit", ".yaml", ".json", ".jsonl")
    return {Path(file).relative_to(folder).as_posix(): read_input(file) for file in files}


def write_new(folder: Path, files: Files) -> None:
    if taken := [str(folder / name) for name in files if os.path.lexists(folder / name)]:
        verb = "exists" if len(taken) == 1 else "exist"
        raise InputError(f"{', '.join(taken)} already {verb}, so nothing was written; choose another folder with -o")
    with ExitStack() as undo:
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content.encode(errors="backslashreplace"))  # JSON reads a lone surrogate back so.
        undo.pop_all()
