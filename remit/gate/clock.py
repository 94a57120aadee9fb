"""Times in the gate are whole microseconds of Unix time, by the store's clock."""

import time
from functools import lru_cache

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def system_clock() -> int:
    return time.time_ns() // 1000


def spell_time(instant: int) -> str:
    """As RFC 3339."""
    return f"{_spell_second(instant // SECOND)}.{instant % SECOND:06}Z"


@lru_cache(maxsize=1)
def _spell_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
