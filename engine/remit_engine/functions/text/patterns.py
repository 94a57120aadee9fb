"""The operators that take patterns, and the places that `redact` lists. It is loaded only if a plan has a pattern.

With a list, each pattern has the matches that it would have alone, so the order of the list never matters.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import Any

from remit_engine.functions.basic import MAX_JOINED
from remit_engine.functions.kinds import PATTERN, STRING, list_of
from remit_engine.functions.registry import define, define_test
from remit_engine.functions.text.pattern import MAX_PASSES, Pattern, TooCostly, compile_pattern, sifter
from remit_engine.functions.text.programs import SEARCH, WHOLE, Span
from remit_engine.functions.text.strings import TOO_LONG
from remit_engine.functions.text.unicode import normalise
from remit_engine.unknown import WRONG_TYPE, Unknown, unknown_among

__all__ = ["Pattern", "compile_pattern", "finder", "searchable"]

MAX_MATCHES = 10_000
"""For `find`, which is unknown past it, and for `redact`, which then lists the whole string."""

MAX_REPLACED = 1_000_000

_TOO_COSTLY = Unknown(f"the pattern would have to read the text more than {MAX_PASSES} times")

searchable = Pattern.searchable


@define_test("matches", STRING, PATTERN, doc="The whole string, as it is, fits a pattern.")
def _matches(patterns: Sequence[Pattern]) -> Callable[[str], bool]:
    fitting = sifter(tuple(patterns), WHOLE)
    if not any(pattern.looks_around for pattern in patterns):
        return lambda text: bool(fitting(text.encode()))

    def fits(text: str) -> bool:
        data = text.encode()
        whole = (0, len(data))
        return any(each.without_context(each.match(WHOLE, data, *whole)) == whole for each in fitting(data))

    return fits


def _as_patterns(wanted: Pattern | list[Any]) -> tuple[Pattern, ...] | Unknown:
    if isinstance(wanted, Pattern):
        return (wanted,)
    if set(map(type, wanted)) <= {Pattern}:
        return tuple(wanted)
    doubt = unknown_among(wanted)
    return WRONG_TYPE if doubt is None else doubt


def _worth_searching(patterns: tuple[Pattern, ...], data: bytes) -> Sequence[Pattern]:
    """One pass over the text tells which of several patterns match."""
    return patterns if len(patterns) == 1 else sifter(patterns, SEARCH)(data)


def _spans(patterns: Iterable[Pattern], data: bytes, most: int, *, values: bool = False) -> list[Span] | Unknown:
    """Where the patterns match, in order. With `values`, where their `value` groups do."""
    found: set[Span] = set()
    try:
        for pattern in patterns:
            group = pattern.value_group if values else 0
            for groups in pattern.matches_in(data):
                if groups[group][0] >= 0:
                    found.add(groups[group])
                    if len(found) > most:
                        return Unknown(f"it has more than {most:,} matches")
    except TooCostly:
        return _TOO_COSTLY
    return sorted(found)


def _merge(spans: Iterable[Span]) -> list[Span]:
    """Sorted spans, with those that overlap made one."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and (start < merged[-1][1] or start == merged[-1][0]):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _cut(data: bytes, spans: Sequence[Span]) -> Iterator[str]:
    """The text before the first span, the span, the text up to the next, and so on."""
    edges = (0, *(edge for span in spans for edge in span), len(data))
    return (data[start:end].decode() for start, end in pairwise(edges))


def _span_lengths(lengths: Iterable[int]) -> list[Span]:
    """The spans that `_cut` was given, if its pieces were of these lengths."""
    edges = list(accumulate(lengths))
    return list(zip(edges[::2], edges[1::2], strict=False))


_FIND = "Each match in the normalised text; only the group `(?P<value>…)`, if there is one."


@define("find", STRING, PATTERN, gives=list_of(STRING), costly=True, doc=_FIND)
@define("find", STRING, list_of(PATTERN), gives=list_of(STRING), costly=True, doc=_FIND)
def _find(text: str, wanted: Pattern | list[Any]) -> list[str] | Unknown:
    patterns, normal = _as_patterns(wanted), text if text.isascii() else normalise(text)
    if isinstance(patterns, Unknown):
        return patterns
    if isinstance(normal, Unknown):
        return normal
    data = normal.encode()
    spans = _spans(_worth_searching(patterns, data), data, MAX_MATCHES, values=True)
    if isinstance(spans, Unknown):
        return spans
    return [data[start:end].decode() for start, end in spans]


_REPLACE = "The string, as it is, with plain text in place of each match."


@define("replace", STRING, PATTERN, STRING, gives=STRING, costly=True, doc=_REPLACE)
@define("replace", STRING, list_of(PATTERN), STRING, gives=STRING, costly=True, doc=_REPLACE)
def _replace(text: str, wanted: Pattern | list[Any], replacement: str) -> str | Unknown:
    patterns = _as_patterns(wanted)
    if isinstance(patterns, Unknown):
        return patterns
    data = text.encode()
    spans = _spans(_worth_searching(patterns, data), data, MAX_REPLACED)
    if isinstance(spans, Unknown):
        return spans
    if not spans:
        return text
    kept = list(islice(_cut(data, _merge(spans)), 0, None, 2))
    if sum(map(len, kept)) + (len(kept) - 1) * len(replacement) > MAX_JOINED:
        return TOO_LONG
    return replacement.join(kept)


def finder(patterns: Sequence[Pattern], *, values: bool = False) -> Callable[[str], list[Span] | None]:
    """A function that gives the places to mask in a string, in code points, or None for all of it.

    A place is a whole match, or with `values` its `value` group. When in doubt, the answer is None.
    """
    present = sifter(tuple(patterns), SEARCH)

    def spans_in(data: bytes) -> list[Span] | None:
        found = present(data)
        if not found:
            return []
        spans = _spans(found, data, MAX_MATCHES, values=values)
        return None if isinstance(spans, Unknown) else _merge(span for span in spans if span[0] < span[1])

    def find(text: str) -> list[Span] | None:
        data = text.encode()
        spans = spans_in(data)
        if spans is None or text.isascii():
            return spans
        normal = normalise(text)
        if isinstance(normal, Unknown):
            return None
        pieces = list(_cut(data, spans)) if spans else [text]
        if normal != text and not _covered(spans_in(normal.encode()), normal, pieces):
            return None
        return _span_lengths(map(len, pieces))

    return find


def _covered(spans: list[Span] | None, normal: str, pieces: list[str]) -> bool:
    """Whether each match in the normalised text lies within one that the text had before, which was cut into pieces."""
    if not spans:
        return spans is not None
    read = [piece for piece in map(normalise, pieces) if isinstance(piece, str)]
    if len(pieces) == 1 or len(read) < len(pieces) or "".join(read) != normal:
        return False
    known = _span_lengths(len(piece.encode()) for piece in read)
    starts = [start for start, _ in known]
    return all(start >= starts[0] and end <= known[bisect_right(starts, start) - 1][1] for start, end in spans)
