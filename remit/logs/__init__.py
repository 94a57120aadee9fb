"""Recorded traffic as events: Remit's own JSON Lines, or the logs that other tools write.

What cannot be read is never dropped: it is an Entry with a problem, and the rest of the file is still read.
"""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from remit.answers import as_declared
from remit.errors import InputError
from remit.logs import files, native
from remit.logs.detect_format import other_format
from remit.logs.entry import NOT_APPROVED, REJECTED, Entry, not_approved
from remit.logs.merging import by_time
from remit.logs.records import Record, read_records
from remit_engine import Plan, read_instant

__all__ = ["FORMATS", "LINES", "NOT_APPROVED", "REJECTED", "Entry", "not_approved", "read_events"]

FORMATS = ("openai", "anthropic", "claude-code", "codex", "otel")
LINES = "lines"
"""Events, strictly one a line. No other layout or format is looked for, so each line gives one entry."""

_SESSION_FORMATS = ("claude-code", "codex")
_NO_EVENTS = "it holds no message or call in a layout that Remit knows"


def read_events(
    paths: Iterable[str | os.PathLike[str]],
    log_format: str | None = None,
    on_progress: Callable[[int], None] | None = None,
    plan: Plan | None = None,
) -> Iterator[Entry]:
    """The events of these files and folders, merged by time. `-` is standard input, and a gzip file is unpacked.

    `on_progress` is given the bytes read so far, of all the files together and as they are stored.
    With `plan`, a tool's answer in another program's log is read as its result schema says, as it would be live.
    A file that is missing, damaged or of another format raises InputError; a missing one, before any event.
    """
    given = [os.fspath(path) for path in paths]
    names = [name for path in given for name in files.expand(path, lines_only=log_format in _SESSION_FORMATS)]
    total = 0

    def count(size: int) -> None:
        nonlocal total
        total += size
        if on_progress:
            on_progress(total)

    if log_format in (None, LINES):
        read = partial(_read_native, strict=log_format == LINES)
        yield from by_time(names, partial(read, count=count), read, _time_of_entry)
        return
    for entry in _read_foreign(names, given, log_format, count):
        yield entry._replace(event=as_declared(entry.event, plan)) if plan and entry.event else entry


def _read_native(path: str, count: Callable[[int], None] | None = None, *, strict: bool) -> Iterator[Entry]:
    with files.opened(path, count) as stream:
        file, head = files.name_of(path), stream.peek()
        entries = (native.read_lines if strict else native.read)(stream, file)
        for first in entries:
            is_event = (first.event or {}).keys() >= {"run_id", "kind"}
            if not strict and not is_event and (advice := other_format(head, None)):
                raise InputError(f"{file}: {advice}")
            yield first
            yield from entries


def _time_of_entry(entry: Entry) -> int | None:
    return read_instant(entry.event.get("time")) if entry.event else None


def _read_foreign(names: list[str], given: list[str], log_format: str, count: Callable[[int], None]) -> Iterator[Entry]:
    from remit.logs.steps import time_of_record

    silent: dict[str, str] = {}  # The paths of the files that are not empty and have given no entry, by name.

    def records(path: str, count: Callable[[int], None] | None = None) -> Iterator[Record]:
        with files.opened(path, count) as stream:
            file, head = files.name_of(path), stream.peek()
            rest = read_records(stream, file)
            first = [*islice(rest, 1)]
            advice = other_format(head, log_format)
            if advice and not any(entry.event for entry in _reader(log_format)(first)):
                raise InputError(f"{file}: {advice}")
            if count and head.removeprefix(codecs.BOM_UTF8).strip():
                silent[file] = path
            yield from chain(first, rest)

    heard: set[str] = set()
    for entry in _reader(log_format)(by_time(names, partial(records, count=count), records, time_of_record)):
        heard.add(entry.file)
        yield entry
    for file, path in silent.items():
        if not heard:
            raise InputError(f"{file}: read as `--from {log_format}`, {_NO_EVENTS}")
        # A coding agent keeps files of titles or settings alone beside its logs, and a file may only repeat another.
        expected = file in heard or (log_format in _SESSION_FORMATS and path not in given)
        if not expected and not (os.path.isfile(path) and any(_reader(log_format)(records(path)))):
            yield Entry(file, 1, None, _NO_EVENTS)


def _reader(log_format: str) -> Callable[[Iterable[Record]], Iterator[Entry]]:
    """One reader takes the records of all the files, since a conversation may span several."""
    from remit.logs.claude_code import ClaudeCodeReader
    from remit.logs.codex import CodexReader
    from remit.logs.model_api.reader import ModelApiReader
    from remit.logs.otel.reader import read_traces

    match log_format:
        case "openai" | "anthropic":
            return ModelApiReader().read
        case "claude-code":
            return ClaudeCodeReader().read
        case "codex":
            return CodexReader().read
        case "otel":
            return read_traces
    raise InputError(f"unknown log format `{log_format}`; use one of {', '.join(FORMATS)}")
