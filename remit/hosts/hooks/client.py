"""The hook's thin client: hand the event to the resident process.

A host waits for this before and after every tool call, so it imports only what is built into Python. The resident
process is only a cache of loaded code. If it is absent, busy, out of date or dies, the caller decides by itself.
"""

import _socket
import marshal
import os
import sys

from remit.hosts import state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

READY = b"+"
DEADLINE_SECONDS = 45
MAX_FORWARDED_BYTES = 8 << 20

_READY_SECONDS = 0.25


def socket_path() -> str:
    """One for each installation of Remit, and for each container that shares the state folder."""
    root = os.stat("/")
    installation = (sys.executable, sys.version, __file__, os.environ.get("PYTHONPATH"), root.st_dev, root.st_ino)
    return os.path.join(state_folder(), "run", f"{int.from_bytes(ascii(installation).encode()) % (2**61 - 1):x}")


def at_socket(use: "Callable[[str], None]", path: str) -> None:
    """Bind or connect, in a folder that no other user can enter. A socket's whole path may be too long to pass."""
    folder, name = os.path.split(path)
    status = os.stat(folder)
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    here = os.getcwd()
    os.chdir(folder)
    try:
        use(name)
    finally:
        os.chdir(here)


def receive(connection: _socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def is_wanted() -> bool:
    return os.name == "posix" and os.environ.get("REMIT_HOOK_RESIDENT") != "0"


def forward(argv: list[str], payload: bytes, request_id: str) -> tuple[int, str, str] | None:
    """The exit status, standard output and standard error, or `None` if the caller must decide by itself."""
    if not is_wanted() or len(payload) >= MAX_FORWARDED_BYTES:
        return None
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(_READY_SECONDS)
        at_socket(connection.connect, socket_path())
        if connection.recv(1) != READY:
            return None
        connection.settimeout(DEADLINE_SECONDS + 2)
        connection.sendall(marshal.dumps((argv, payload, request_id, os.getcwd(), dict(os.environ))))
        connection.shutdown(_socket.SHUT_WR)
        reply: tuple[int, str, str] | None = marshal.loads(receive(connection))
        return reply
    except (OSError, EOFError, ValueError):
        return None
    finally:
        connection.close()
