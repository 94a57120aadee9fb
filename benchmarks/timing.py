"""What the speed benchmarks share. A figure is a ratio within one run, so that it says little of the machine."""

from __future__ import annotations

import gc
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from statistics import median
from typing import Any, NamedTuple


class Figure(NamedTuple):
    """`value` is measured against `reference`, in the same unit: "s", "B" or "/s"."""

    what: str
    value: float
    against: str
    reference: float
    unit: str = "s"
    at_most: float | None = None  # The target for the ratio, if it has one.
    at_least: float | None = None

    @property
    def ratio(self) -> float:
        return self.value / self.reference

    @property
    def met(self) -> bool:
        too_high = self.at_most is not None and self.ratio > self.at_most
        return not too_high and (self.at_least is None or self.ratio >= self.at_least)


def seconds(job: Callable[[], object], rounds: int = 5) -> float:
    """The median time of a job."""
    return side_by_side([job], rounds)[0]


def timed(call: Callable[[Any], Any], item: Any) -> tuple[float, Any]:
    """The time of one call, and its result."""
    start = time.perf_counter()
    result = call(item)
    return time.perf_counter() - start, result


def side_by_side(jobs: Sequence[Callable[[], object]], rounds: int = 5) -> list[float]:
    """The median time of each job. They take turns, so that a busy moment falls on all of them."""
    taken: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, times in zip(jobs, taken, strict=True):
            gc.collect()
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [median(times) for times in taken]


def each(call: Callable[[Any], object], items: Iterable[Any]) -> Callable[[], None]:
    """The job of making one call for each item."""
    listed = list(items)

    def job() -> None:
        for item in listed:
            call(item)

    return job


def process(*command: object, feed: bytes = b"", **options: Any) -> Callable[[], object]:
    """The job of running a program to its end, which must be a success."""
    words = [str(word) for word in command]
    return lambda: subprocess.run(words, input=feed, stdout=subprocess.DEVNULL, check=True, **options)
