"""A histogram of expiry times, of bounded size. It says whether any entry is still held without reading the entries.

The latest times are kept exactly, and earlier ones are merged into ranges. So the answer is only in doubt if all of
the latest entries were removed one by one, and the present then falls within a range.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import itemgetter

EXACT = 8
_RANGES = 8


class Deadlines:
    def __init__(self, buckets: Iterable[Sequence[int]] = ()) -> None:
        self.buckets = list(buckets)  # The earliest time, the latest and a count; sorted, and never overlapping.

    def add(self, time: int, now: int) -> None:
        buckets = self.buckets
        at = bisect_left(buckets, time, key=itemgetter(1))
        if at < len(buckets) and buckets[at][0] <= time:
            buckets[at] = (*buckets[at][:2], buckets[at][2] + 1)
            return
        buckets.insert(at, (time, time, 1))
        if len(buckets) > EXACT + _RANGES:
            spans = [buckets[at + 1][1] - buckets[at][0] for at in range(_RANGES)]
            at = 0 if buckets[1][1] <= now else spans.index(min(spans))
            first, second = buckets[at : at + 2]
            buckets[at : at + 2] = [(first[0], second[1], first[2] + second[2])]

    def remove(self, time: int) -> None:
        buckets = self.buckets
        at = bisect_left(buckets, time, key=itemgetter(1))
        if at < len(buckets) and buckets[at][0] <= time:
            earliest, latest, count = buckets[at]
            buckets[at : at + 1] = [(earliest, latest, count - 1)] if count > 1 else []


def surely_after(buckets: Sequence[Sequence[int]], now: int) -> bool:
    return bool(buckets) and buckets[-1][0] > now


def perhaps_after(buckets: Sequence[Sequence[int]], now: int) -> bool:
    return bool(buckets) and buckets[-1][1] > now
