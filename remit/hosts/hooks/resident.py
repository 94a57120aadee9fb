"""The resident process, which keeps Remit loaded between a hook's events and answers them one at a time.

All state is in the store, and each event brings its own options, folder and environment. The process ends when it is
idle, when its socket is deleted, and when Remit's own files change.
"""

from __future__ import annotations

import marshal
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from remit.hosts import state_folder
from remit.hosts.hooks import client
from remit.hosts.hooks.plans import stamp

IDLE_SECONDS = 600
IDLE_SECONDS_PER_EVENT = 10
"""So one that has hardly been used ends soon."""

_POLL_SECONDS = 0.5
_REQUEST_SECONDS = 2

_Answer = Callable[[list[str], bytes, str], tuple[int, str, str] | None]


def start() -> None:
    """Start one, unless one is running. The socket is made here, so that the new process creates no file unasked."""
    import fcntl

    path = client.socket_path()
    with suppress(OSError):  # Without it the hook is only slower.
        for folder in state_folder(), os.path.dirname(path):
            os.makedirs(folder, 0o700, exist_ok=True)
        is_first_event = not os.path.exists(f"{path}.lock")
        with open(f"{path}.lock", "wb") as lock, socket.socket(socket.AF_UNIX) as listener:
            if is_first_event:  # It may be the only one, as when a person tries the hook by hand.
                return
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # The new process inherits it, and holds it until it ends.
            with suppress(FileNotFoundError):
                os.remove(path)
            client.at_socket(listener.bind, path)
            listener.listen()
            subprocess.Popen(
                [sys.executable, "-P", "-m", "remit", "hook", "resident"],
                stdin=listener.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )


def serve(listener: socket.socket, answer: _Answer) -> None:
    """Answer on the socket that `start` made. A process that loaded another copy of Remit finds none, and ends."""
    path = client.socket_path()
    listener.settimeout(_POLL_SECONDS)
    with suppress(OSError):
        stamps, last_used, idle_seconds = {path: stamp(path)}, time.monotonic(), IDLE_SECONDS_PER_EVENT
        while time.monotonic() - last_used < idle_seconds and stamp(path) == stamps[path]:
            os.chdir("/")
            stamps |= {file: stamp(file) for file in _loaded_files() - stamps.keys()}
            with suppress(TimeoutError), listener.accept()[0] as connection:
                if any(stamp(file) != known for file, known in stamps.items()):
                    return
                _serve_one(connection, answer)
                last_used, idle_seconds = time.monotonic(), min(idle_seconds + IDLE_SECONDS_PER_EVENT, IDLE_SECONDS)


def _serve_one(connection: socket.socket, answer: _Answer) -> None:
    with suppress(OSError, EOFError):  # The client has gone, or tired of waiting.
        connection.settimeout(_REQUEST_SECONDS)
        connection.sendall(client.READY)
        argv, payload, request_id, cwd, environment = marshal.loads(client.receive(connection))
        os.chdir(cwd)
        if environment != dict(os.environ):
            os.environ.clear()
            os.environ.update(environment)
        connection.sendall(marshal.dumps(answer(argv, payload, request_id)))


def _loaded_files() -> set[str]:
    return {module.__file__ for name, module in list(sys.modules.items()) if name[:5] == "remit" and module.__file__}
