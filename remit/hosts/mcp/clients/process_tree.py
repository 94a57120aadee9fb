"""A name for the client's process, so that all of its proxies share a run, and a restart of one forgets no mark."""

from __future__ import annotations

import os
import stat
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from remit_engine import digest

_LAUNCHERS = frozenset((
    "uv", "uvx", "pipx", "poetry", "pdm", "hatch", "pixi", "conda", "npx", "npm", "pnpm", "yarn", "bunx",
    "sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "env", "timeout", "sudo",
))  # fmt: skip
"""These stay between the client and the proxy, and start anew with it."""


class _Process(NamedTuple):
    name: str
    parent: int
    started: str  # A process id is used again, but not with the same start.


def client_run_id() -> str:
    pid = os.getppid()
    while (process := _describe(pid)).parent > 0 and _is_launcher(pid, process.name):
        pid = process.parent
    return f"client-{pid}-{digest(process.started)[:8]}"


def _is_launcher(pid: int, name: str) -> bool:
    """Any process that handed its own input pipe on to the proxy is one, whatever its name."""
    with suppress(OSError):
        theirs, ours = os.stat(f"/proc/{pid}/fd/0"), os.fstat(0)
        if os.path.samestat(theirs, ours) and (stat.S_ISFIFO(ours.st_mode) or stat.S_ISSOCK(ours.st_mode)):
            return True
    return name.partition(" ")[0] in _LAUNCHERS  # `npx` renames itself `npm exec …`.


def _describe(pid: int) -> _Process:
    with suppress(OSError):
        name, _, rest = Path(f"/proc/{pid}/stat").read_text(errors="replace").partition("(")[2].rpartition(")")
        fields = rest.split()
        return _Process(name, int(fields[1]), Path("/proc/sys/kernel/random/boot_id").read_text() + fields[19])
    with suppress(OSError, ValueError):
        command = ["ps", "-o", "ppid=", "-o", "lstart=", "-o", "comm=", "-p", str(pid)]
        listed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env={"LC_ALL": "C"})
        parent, *started, program = listed.stdout.split(maxsplit=6)
        return _Process(os.path.basename(program.strip()), int(parent), " ".join(started))
    return _Process("", 0, "")
