"""Resolve the symbolic links in a call's paths, since the engine reads a path only as text."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

_PATH_KEYS = ("file_path", "notebook_path", "path")
_WORD = r"[\w./@+-]+"


def resolved(tool: str, arguments: Any, cwd: str | None) -> Any:
    """The arguments, with each path leading straight to the file that the tool will touch."""
    return _with_paths(tool, arguments, cwd, os.path.realpath)


def other_reading(tool: str, arguments: Any, cwd: str | None) -> Any:
    """The call as rules must also see it, for the stricter verdict to count.

    A file that is a link keeps its own name, since `.env` is a secret wherever it points. A shell command has the
    targets of its links in their place. Its words are only guessed at, which can cost no more than a needless question.
    """
    match tool, arguments:
        case "Bash" | "Monitor", {"command": str(command)} if cwd is not None:
            return arguments | {"command": re.sub(_WORD, lambda word: _target(word[0], cwd), command)}
    return _with_paths(tool, arguments, cwd, _resolve_folder)


def _target(word: str, cwd: str) -> str:
    path = os.path.join(cwd, word)
    if not path.startswith(cwd + os.sep) or not os.path.exists(path):
        return word
    target = os.path.realpath(path)
    # A program is known by its own name, and those in `.venv/bin` are links.
    is_program = os.path.isfile(target) and os.access(target, os.X_OK)
    return word if is_program or target == os.path.normpath(path) else re.sub(r"[^\w./-]", "_", target)


def _resolve_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def _with_paths(tool: str, arguments: Any, cwd: str | None, resolve: Callable[[str], str]) -> Any:
    if tool.startswith("mcp__") or not isinstance(arguments, dict):
        return arguments  # A server's paths need not be this machine's.
    paths = {}
    for key in _PATH_KEYS:
        if isinstance(path := arguments.get(key), str) and path and "\0" not in path:
            path = os.path.join(cwd or "", os.path.expanduser(path))
            if os.path.isabs(path):
                paths[key] = resolve(path)
    return arguments | paths
