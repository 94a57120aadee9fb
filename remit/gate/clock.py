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


def retry_after(header: str | None) -> float | None:
    """The seconds that an HTTP `Retry-After` header asks for, as a number or a date, if it can be read."""
    from email.utils import parsedate_to_datetime

    text = (header or "").strip()
    try:
        return float(text) if text[:1].isdigit() else max(parsedate_to_datetime(text).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None
