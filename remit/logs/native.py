"""Remit's own events. Whether an object is a well-formed event is for the engine to say."""

from collections.abc import Iterator

from remit.logs import files
from remit.logs.detect_format import holds_laid_out_events
from remit.logs.entry import Entry
from remit.logs.records import read_records
from remit.unreadable import lost_runs
from remit_engine import parse_event

_NOT_AN_OBJECT = "an event must be a JSON object"


def read(stream: files.Stream, file: str) -> Iterator[Entry]:
    return (_read_laid_out if holds_laid_out_events(stream.peek()) else read_lines)(stream, file)


def read_lines(stream: files.Stream, file: str) -> Iterator[Entry]:
    for number, line in files.lines_of(stream, files.MAX_LINE_BYTES):
        if not isinstance(line, bytes):
            yield Entry(file, number, None, files.TOO_LONG, lost_runs(line))
            continue
        try:
            event = parse_event(line)
        except ValueError as error:
            yield Entry(file, number, None, str(error), lost_runs([line]))
        else:
            yield Entry(file, number, event) if type(event) is dict else Entry(file, number, None, _NOT_AN_OBJECT)


def _read_laid_out(stream: files.Stream, file: str) -> Iterator[Entry]:
    """Events that do not stand one on each line, as in a JSON list or the output of `jq`."""
    for record in read_records(stream, file):
        if type(record.value) is dict:
            yield Entry(file, record.line, record.value)
        else:
            yield Entry(file, record.line, None, record.problem or _NOT_AN_OBJECT, record.lost_runs)
