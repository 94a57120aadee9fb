"""Arguments and options shared by the commands that read events."""

from __future__ import annotations

import functools
import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import click

from remit.cli.progress import Bar
from remit.logs import FORMATS, Entry, files, read_events
from remit.logs.gaps import with_defaults, with_times
from remit_engine import Plan, parse_event


class Traffic(NamedTuple):
    paths: Sequence[str]
    log_format: str | None = None
    interval_s: int | None = None
    defaults: Mapping[str, dict[str, Any]] = {}

    def _stored_bytes(self) -> int | None:
        """The size of all the input, or None if some of it is a pipe or a terminal, and may keep us waiting."""
        try:
            names = (name for path in self.paths for name in files.expand(path))
            statuses = [os.stat(sys.stdin.fileno() if name == "-" else name) for name in names]
        except (OSError, ValueError):
            return None
        return sum(each.st_size for each in statuses) if all(stat.S_ISREG(each.st_mode) for each in statuses) else None

    @contextmanager
    def reading(self, plan: Plan | None = None, *, prints: bool = False) -> Iterator[Iterator[Entry]]:
        """With `prints`, results are written during the read, so no progress bar may share their terminal."""
        total_bytes = self._stored_bytes()
        # A program at the other end of our pipes, such as a co-process's host, may be using the terminal too.
        screen_is_busy = prints and (sys.stdout.isatty() or total_bytes is None)
        is_typed = "-" in self.paths and sys.stdin.isatty()
        bar = Bar(total_bytes) if sys.stderr.isatty() and not screen_is_busy and not is_typed else None
        entries = read_events(self.paths, self.log_format, bar.show if bar else None, plan)
        if self.interval_s is not None:
            entries = with_times(entries, self.interval_s)
        if self.defaults:
            entries = with_defaults(entries, self.defaults)
        try:
            yield _flushing(entries) if prints and total_bytes is None else entries
        finally:
            if bar:
                bar.close()


def _flushing(entries: Iterator[Entry]) -> Iterator[Entry]:
    """Flushes after each event, since the writer of a pipe may wait for each answer."""
    for entry in entries:
        yield entry
        sys.stdout.flush()


def _seconds(text: str) -> int:
    from remit_lang.parsing.literals import check_duration, read_duration

    if fault := check_duration(text):
        raise ValueError("; ".join(fault))
    return read_duration(text)


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := parse_event(text), dict):
        raise ValueError('it must be a JSON object, such as {"id": "a1"}')
    return value


def traffic_options(function: Callable[..., None], *, required: bool = True) -> Callable[..., None]:
    """Gives a command the argument EVENTS… and its options, together as `traffic`."""

    @click.argument("events", nargs=-1, required=required)
    @click.option("--from", "log_format", type=click.Choice(FORMATS), help="Read another program's logs.")
    @click.option(
        "--interval",
        type=_seconds,
        metavar="DURATION",
        help="Put each event that has no time this long after the one before, such as 1s.",
    )
    @click.option("--actor", type=json_object, metavar="JSON", help="Fields of `actor`, for events that lack them.")
    @click.option("--facts", type=json_object, metavar="JSON", help="Fields of `facts`, for events that lack them.")
    @functools.wraps(function)
    def command(events: Sequence[str], log_format: str | None, interval: int | None, **others: Any) -> None:
        defaults = {key: fields for key in ("actor", "facts") if (fields := others.pop(key)) is not None}
        function(traffic=Traffic(events, log_format, interval, defaults), **others)

    return command


optional_traffic_options = functools.partial(traffic_options, required=False)
