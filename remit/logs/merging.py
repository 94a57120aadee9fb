"""Merges the records of several files by time, keeping each file's own order.

A file is open only while its period is being read, so a folder of thousands costs little memory.
"""

import heapq
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_SEARCHED_RECORDS = 100
"""A file with no time in this many records is taken to have none."""


def by_time(
    paths: Sequence[str],
    read: Callable[[str], Iterator[T]],
    peek: Callable[[str], Iterator[T]],
    time_of: Callable[[T], int | None],
) -> Iterator[T]:
    """`peek` reads like `read`, without counting as progress.

    A record with no time follows the one before it, and so does a file. A pipe cannot be read twice, so with one among
    them the files are read in the order given.
    """
    if len(paths) == 1 or not all(map(os.path.isfile, paths)):
        for path in paths:
            yield from read(path)
        return

    # Each file's time so far, its position, and its next record unless it has yet to be opened.
    heap: list[tuple[int, int, list[T], Iterator[T]]] = []
    start = 0
    for position, path in enumerate(paths):
        times = map(time_of, islice(peek(path), _SEARCHED_RECORDS))
        start = next((time for time in times if time is not None), start)
        heapq.heappush(heap, (start, position, [], read(path)))
    while heap:
        time, position, due, rest = heapq.heappop(heap)
        yield from due
        for record in islice(rest, 1):
            heapq.heappush(heap, (time_of(record) or time, position, [record], rest))
