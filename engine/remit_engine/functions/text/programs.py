"""RE2, called through its native binding, since its Python wrapper triples the cost of a short search.

Text is UTF-8, and places count bytes. RE2 logs nothing, and no failure of it reads as "no match".
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from re2 import _re2

SEARCH = _re2.RE2.Anchor.UNANCHORED
WHOLE = _re2.RE2.Anchor.ANCHOR_BOTH

PATTERN_MEMORY = 8 << 20
SET_MEMORY = 64 << 20
"""Bytes that RE2 may take for a program and the states that it caches. It takes them only as a text calls for them."""

Span = tuple[int, int]


def _options(memory: int) -> Any:
    options = _re2.RE2.Options()
    options.max_mem, options.dot_nl, options.log_errors = memory, True, False
    return options


def program(source: str, memory: int = PATTERN_MEMORY) -> Any:
    """RE2's own object: ask `.ok()` before `.Match(anchor, data, start, end)`, which gives each group's span."""
    return _re2.RE2(source.encode(), _options(memory))


def sieve(sources: Sequence[str], anchor: Any) -> Callable[[bytes], list[int]] | None:
    """One pass over a text for many patterns, or None if they are too much for one set.

    It gives the positions of those that match, with one more for a pattern that matches anything. RE2 gives an empty
    list both when nothing matches and when it gives up; with that pattern, an empty list can only mean the second.
    """
    patterns = _re2.Set(anchor, _options(SET_MEMORY))
    for source in (*sources, "^" if anchor == SEARCH else ".*"):
        if patterns.Add(source.encode()) < 0:
            return None
    return patterns.Match if patterns.Compile() else None
