"""A log as a series of JSON values, however it is laid out: one a line, indented, or the items of a list.

One record is held at a time. After one that is not JSON, reading goes on at the next line that opens another.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from remit.errors import InputError
from remit.logs.files import Stream
from remit.unreadable import lost_runs
from remit_engine import parse_event

MAX_RECORD_CHARACTERS = 256 << 20
_CHUNK = 1 << 16
_SPACE = re.compile(r"[ \t\n\ufeff]*")
_find_end = json.JSONDecoder(parse_int=len).raw_decode


class Record(NamedTuple):
    file: str
    line: int
    value: object
    problem: str | None = None
    opens_list: bool = False
    """Whether it is the first item of an outermost list."""
    lost_runs: frozenset[str] = frozenset()
    """As for an `Entry`, in case the record was one of Remit's own events."""


def read_records(stream: Stream, file: str) -> Iterator[Record]:
    text = _Text(stream, file)
    in_list = opens_list = False
    while character := text.next_character():
        if character in (",]" if in_list else "["):
            in_list, opens_list = character != "]", character == "["
            text.advance(text.at + 1)
            continue
        line, indent = text.line, text.indent
        try:
            source = text.take_value()
        except ValueError as error:
            yield Record(file, line, None, str(error), lost_runs=lost_runs(map(_stored, text.skip_record(indent))))
            in_list = in_list and indent > 0
            continue
        try:
            record = Record(file, line, parse_event(_stored(source)), None, opens_list)
        except ValueError as error:
            record = Record(file, line, None, str(error), opens_list, lost_runs([_stored(source)]))
        opens_list = False
        yield record
    if in_list:
        yield Record(file, text.line, None, "the file ends before its list does")


def _stored(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class _Text:
    """A sliding buffer over the file, with the current line number."""

    def __init__(self, stream: Stream, file: str) -> None:
        # A byte that is not UTF-8 spoils its own record only.
        self._reader = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
        self._file = file
        self._window = ""
        self.at = 0
        self.line = 1
        self.indent = 0

    def advance(self, to: int) -> str:
        """Gives the text that was passed."""
        passed, self.at = self._window[self.at : to], to
        self.line += passed.count("\n")
        return passed

    def next_character(self) -> str:
        """The first that is not a space; empty at the end of the file."""
        while True:
            space = _SPACE.match(self._window, self.at)
            assert space is not None
            _, line_break, indent = space[0].rpartition("\n")
            if line_break or self.at == 0:
                self.indent = len(indent)
            self.advance(space.end())
            if self.at < len(self._window) or not self._widen():
                return self._window[self.at : self.at + 1]

    def take_value(self) -> str:
        """The text of the JSON value that starts here. Raises ValueError, and then stays here."""
        while True:
            try:
                end = _find_end(self._window, self.at)[1]
            except RecursionError:
                raise ValueError("it is nested too deeply") from None
            except json.JSONDecodeError as error:
                line = self.line + self._window.count("\n", self.at, error.pos)
                fault = ValueError(f"it is not JSON: {error.msg.removesuffix(' at')} on line {line}")
                # No token spans lines, so only a fault on the window's last line can be mended by more text.
                if self._window.find("\n", error.pos) >= 0:
                    raise fault from None
                self._refuse_past_limit(len(self._window))
                if not self._widen():
                    raise fault from None
            else:
                self._refuse_past_limit(end)
                return self.advance(end)

    def skip_record(self, indent: int) -> Iterator[str]:
        """The text up to the next line that opens an object or list and is indented no further than this."""
        opening = re.compile(rf"\n[ \t]{{0,{min(indent, _CHUNK)}}}[{{\[]")
        while not (found := opening.search(self._window, self.at)):
            yield self.advance(max(self.at, len(self._window) - min(indent, _CHUNK) - 1))
            if not self._widen():
                yield self.advance(len(self._window))
                return
        yield self.advance(found.start())

    def _widen(self) -> bool:
        """Doubles the window, but stops at the end of a first line: on a pipe, the next may be long in coming."""
        rest = self._window[self.at :]
        size = max(len(rest), _CHUNK)
        more = self._reader.read(size) if "\n" in rest[:-1] else self._reader.readline(size)
        self._window, self.at = rest + more, 0
        return bool(more)

    def _refuse_past_limit(self, end: int) -> None:
        if end - self.at > MAX_RECORD_CHARACTERS:
            raise InputError(
                f"{self._file}:{self.line}: this JSON value has over {MAX_RECORD_CHARACTERS:,} characters; "
                "export the log in smaller pieces, one a line"
            )
