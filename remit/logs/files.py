"""Files, gzip files and standard input as numbered lines.

A line is handed on as soon as it has arrived, so that a pipe gets each answer before it writes its next event.
Whatever goes wrong with a file as a whole is one InputError that names it.
"""

import codecs
import gzip
import io
import os
import re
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


class _UnbufferedReader(io.RawIOBase):
    """Returns whatever bytes are available, without waiting to fill a buffer, and reports their number."""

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


def expand(path: str, *, lines_only: bool = False) -> list[str]:
    """The file itself, or the logs anywhere below a folder. Nothing is opened: it may be a named pipe."""
    if path != "-" and not os.path.exists(path):
        raise InputError(f"{path}: no such file")
    if path == "-" or not os.path.isdir(path):
        return [path]

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}")

    suffixes = (".jsonl", ".ndjson") if lines_only else (".jsonl", ".ndjson", ".json")
    found = []
    for folder, folders, names in os.walk(path, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        logs = (name for name in names if name.lower().removesuffix(".gz").endswith(suffixes) and name[0] != ".")
        found += [os.path.join(folder, name) for name in logs]
    if not found:
        raise InputError(f"{path}: this folder holds no {' or '.join(suffixes)} file")
    # `log2` comes before `log10`.
    return sorted(found, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


@contextmanager
def opened(path: str, count: Callable[[int], None] | None) -> Iterator[Stream]:
    """The file's bytes, unpacked. `count` is told the size of each piece as it is stored."""
    name = name_of(path)
    try:
        with ExitStack() as stack:
            stored = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            stream: Stream = Stream(_UnbufferedReader(stored, count), _BUFFER_BYTES)
            if stream.peek().startswith(_GZIP_MAGIC):
                stream = Stream(_UnbufferedReader(gzip.GzipFile(fileobj=stream)), _BUFFER_BYTES)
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
