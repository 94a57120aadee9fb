"""Files, gzip files and standard input as numbered lines.

A line is handed on as soon as it has arrived, so that a pipe gets each answer before it writes its next event.
Whatever goes wrong with a file as a whole is one InputError that names it.
"""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from remit.errors import InputError

# An event has several keys, each of up to 16 MiB.
MAX_LINE_BYTES = 64 << 20
TOO_LONG = f"the line is longer than {MAX_LINE_BYTES >> 20} MiB"
_BUFFER_BYTES = 1 << 18
_GZIP_MAGIC = b"\x1f\x8b"

Stream = io.BufferedReader


class _Arrivals(io.RawIOBase):
    """Hands on what a stream has at hand, without waiting to fill a buffer, and says how much that was."""

    def __init__(self, stream: Any, count: Callable[[int], None] | None = None) -> None:
        self._stream = stream
        self._count = count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read1(len(buffer))
        buffer[: len(chunk)] = chunk
        if self._count:
            self._count(len(chunk))
        return len(chunk)


def name_of(path: str) -> str:
    return "<stdin>" if path == "-" else path


def require(path: str) -> None:
    """Refuses a path that is no file, without opening it: it may be a named pipe."""
    if path == "-":
        return
    if os.path.isdir(path):
        raise InputError(f"{path}: this is a folder; name the files in it")
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file")


@contextmanager
def opened(path: str, count: Callable[[int], None] | None) -> Iterator[Stream]:
    """The file's bytes, unpacked. `count` is told the size of each piece as it is stored."""
    name = name_of(path)
    try:
        with ExitStack() as stack:
            stored = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            stream: Stream = Stream(_Arrivals(stored, count), _BUFFER_BYTES)
            if stream.peek().startswith(_GZIP_MAGIC):
                stream = Stream(_Arrivals(gzip.GzipFile(fileobj=stream)), _BUFFER_BYTES)
            if stream.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise InputError(f"{name}: the file is UTF-16; save it as UTF-8")
            yield stream
    except EOFError:
        raise InputError(f"{name}: the gzip file is cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name}: the gzip file is damaged: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: cannot read it: {error.strerror or error}") from None


def lines_of(stream: Stream, limit: int) -> Iterator[tuple[int, bytes | Iterator[bytes]]]:
    """Each line that is not blank, with its number. One of over `limit` bytes comes in pieces, to be read at once."""
    readline = stream.readline
    number = 0
    while line := readline(limit + len(b"\r\n")):
        number += 1
        if len(line) > limit and len(line.removesuffix(b"\n").removesuffix(b"\r")) > limit:
            yield number, _pieces_of_line(stream, line)
            continue
        # On any line, since files that were joined with `cat` each bring their own mark.
        line = line.removeprefix(codecs.BOM_UTF8)
        if line and not line.isspace():
            yield number, line


def _pieces_of_line(stream: Stream, piece: bytes) -> Iterator[bytes]:
    yield piece
    while piece and not piece.endswith(b"\n"):
        yield (piece := stream.readline(_BUFFER_BYTES))
