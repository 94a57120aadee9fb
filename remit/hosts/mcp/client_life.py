"""A name for the client's process, so that a proxy that the client restarts goes on with the same run."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from remit_engine import digest

_LAUNCHERS = ("uv", "uvx", "pipx")
"""These stay between the client and the proxy, and start anew with it."""


class _Process(NamedTuple):
    name: str
    parent: int
    started: str  # A process id is used again, but not with the same start.


def client_run_id() -> str:
    pid = os.getppid()
    while (process := _describe(pid)).name in _LAUNCHERS:
        pid = process.parent
    return f"client-{pid}-{digest(process.started)[:8]}"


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
