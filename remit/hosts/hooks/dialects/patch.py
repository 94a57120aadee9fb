"""Read a patch in the format of Codex's `apply_patch` as one call for each file."""

from __future__ import annotations

import re

from remit.errors import InputError
from remit.hosts.hooks.dialects.base import HostCall, deletion

# Codex trims a line before it looks for a header, so an indented one counts too. A removed or added line never does.
_HEADER = re.compile(r"(?m)^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to): (.*)$")
_HERE_DOCUMENT = re.compile(r"\s*apply_?patch <<(['\"]?)(\w+)\1\n(.*)\n\2\s*", re.DOTALL)


def patch_calls(patch: str) -> list[HostCall]:
    """A moved file is deleted, and edited under its new name."""
    _, *parts = _HEADER.split(patch)
    calls: list[HostCall] = []
    for action, path, body in zip(parts[::3], map(str.strip, parts[1::3]), parts[2::3], strict=True):
        if action == "Add File":
            calls.append(HostCall("Write", {"file_path": path, "content": _side(body, "+")}))
        elif action == "Delete File":
            calls.append(deletion(path))
        else:
            if action == "Move to" and calls and calls[-1].tool == "Edit":
                calls.append(deletion(calls[-1].arguments["file_path"]))
            change = {"old_string": _side(body, "- "), "new_string": _side(body, "+ ")}
            calls.append(HostCall("Edit", {"file_path": path, **change}))
    if not calls:
        raise InputError("this patch names no file; start each with `*** Add File: `, `*** Update File: ` or the like")
    return calls


def patch_in(command: str) -> str | None:
    """The patch, if a shell command is nothing but `apply_patch` with a here-document that expands nothing."""
    found = _HERE_DOCUMENT.fullmatch(command)
    if found is None or found[2] in found[3].split("\n") or (not found[1] and re.search(r"[$`\\]", found[3])):
        return None
    return found[3]


def _side(hunks: str, signs: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunks.split("\n") if line and line[0] in signs)
