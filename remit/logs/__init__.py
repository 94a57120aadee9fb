"""Recorded traffic as events: Remit's own JSON Lines, or the logs that other tools write.

What cannot be read is never dropped: it is an Entry with a problem, and the rest of the file is still read.
"""

import os
from collections.abc import Callable, Iterable, Iterator

from remit.errors import InputError
from remit.logs import files, native
from remit.logs.detect_format import refuse_other_formats
from remit.logs.entry import Entry

__all__ = ["FORMATS", "LINES", "Entry", "read_events"]

FORMATS = ("openai", "anthropic", "claude-code", "otel")
LINES = "lines"
"""Events, strictly one a line. No other layout or format is looked for, so each line gives one entry."""


def read_events(
    paths: Iterable[str | os.PathLike[str]],
    log_format: str | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Entry]:
    """The events of each file in turn; `-` is standard input, and a gzip file is unpacked.

    `on_progress` is given the bytes read so far, of all the files together and as they are stored.
    A file that is missing, damaged or of another format raises InputError; a missing one, before any event.
    """
    names = [os.fspath(path) for path in paths]
    for path in names:
        files.require(path)
    total = 0

    def count(size: int) -> None:
        nonlocal total
        total += size
        if on_progress:
            on_progress(total)

    read = _reader(log_format)
    for path in names:
        with files.opened(path, count) as stream:
            file, head = files.name_of(path), stream.peek()
            entries = read(stream, file)
            first = next(entries, None)
            is_event = first is not None and first.event is not None and first.event.keys() >= {"run_id", "kind"}
            if not is_event and log_format != LINES:
                refuse_other_formats(file, head, log_format)
            if first is not None:
                yield first
                yield from entries


def _reader(log_format: str | None) -> Callable[[files.Stream, str], Iterator[Entry]]:
    """One reader serves all the files, since a conversation may run on from one into the next."""
    if log_format in (None, LINES):
        return native.read_lines if log_format else native.read

    from remit.logs.claude_code import ClaudeCodeReader
    from remit.logs.model_api.reader import ModelApiReader
    from remit.logs.otel.reader import OtelReader
    from remit.logs.records import read_records

    reader: ModelApiReader | ClaudeCodeReader | OtelReader
    match log_format:
        case "openai" | "anthropic":
            reader = ModelApiReader()
        case "claude-code":
            reader = ClaudeCodeReader()
        case "otel":
            reader = OtelReader()
        case _:
            raise InputError(f"unknown log format `{log_format}`; use one of {', '.join(FORMATS)}")
    return lambda stream, file: reader.read(read_records(stream, file), file)
