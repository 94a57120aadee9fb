"""A compiled pattern, and searches for several at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from remit_engine.functions.kinds import PATTERN, Value
from remit_engine.functions.text import programs
from remit_engine.functions.text.pattern_text import PatternToken, lost_to_normalising, tokens, unfinished
from remit_engine.functions.text.programs import SEARCH, Span
from remit_engine.functions.text.unicode import normalise
from remit_engine.unknown import Truth, Unknown

MAX_PASSES = 32
FREE_BYTES = 2**24
"""Listing a pattern's matches may read a text `MAX_PASSES` times over, and this many bytes besides.

Each search is linear, but `/a.*b|a/` reads to the end of "aaa…" before it settles for each "a".
"""

_FIRST_WINDOW = 256


class TooCostly(Exception):
    pass


class Pattern(Value, kind=PATTERN):
    def __init__(self, source: str, program: Any) -> None:
        self.source = source
        self.match: Callable[[Any, bytes, int, int], list[Span]] = program.Match
        names: dict[bytes, int] = dict(program.NamedCapturingGroups())
        self.value_group = names.get(b"value", 0)
        # RE2 has no look-around, so groups with these names stand in: they must match, but are no part of the match.
        self._behind = [group for name, group in names.items() if name.startswith(b"lookbehind")]
        self._ahead = [group for name, group in names.items() if name.startswith(b"lookahead")]
        self.looks_around = bool(self._behind or self._ahead)

    def __str__(self) -> str:
        return f"/{self.source[4:]}/i" if self.source.startswith("(?i)") else f"/{self.source}/"

    def ignoring_case(self) -> Pattern | Unknown:
        return compile_pattern(f"(?i){self.source}")

    def searchable(self) -> Pattern | Unknown:
        """The pattern, unless searching normalised text for it must be a mistake."""
        return self if self._flaw is None else Unknown(self._flaw)

    @cached_property
    def _flaw(self) -> str | None:
        if self.match(SEARCH, b"", 0, 0)[0][0] == 0:
            return "the pattern is found even in the empty string; make it need a character, as with `+` for `*`"
        lost = lost_to_normalising(self.source)
        return None if lost is None else f"the pattern can never be found, because {_explain_loss(lost)}"

    @staticmethod
    def search_for_any(patterns: Sequence[Pattern]) -> Callable[[str], Truth]:
        present = sifter(tuple(patterns), SEARCH)

        def search(text: str) -> Truth:
            normal = text if text.isascii() else normalise(text)
            return normal if isinstance(normal, Unknown) else bool(present(normal.encode()))

        def search_for_one(text: str) -> Truth:
            return match(SEARCH, text.encode(), 0, len(text))[0][0] >= 0 if text.isascii() else search(text)

        match = patterns[0].match
        return search_for_one if len(patterns) == 1 else search

    def matches_in(self, data: bytes) -> Iterator[list[Span]]:
        """The spans of the groups of each match, from left to right. Raises `TooCostly`."""
        size, at, last_end = len(data), 0, -1
        free, allowance = FREE_BYTES, MAX_PASSES * size + FREE_BYTES
        while at <= size:
            # While even the worst case is affordable, there is no need to learn how far a search really reads.
            free -= size - at
            if free < 0:
                allowance -= self._reach(data, at)
                if allowance < 0:
                    raise TooCostly
            groups = self.match(SEARCH, data, at, size)
            if groups[0][0] < 0:
                return
            if self.looks_around:
                groups[0] = self.without_context(groups)
            start, end = groups[0]
            if start < end or (end != last_end and end == _whole_character(data, end)):
                yield groups
            at, last_end = (end if start < end else _whole_character(data, end + 1)), end

    def without_context(self, groups: list[Span]) -> Span:
        """A match's span, less its `lookbehind` and `lookahead` groups."""
        start = max([groups[0][0], *(groups[group][1] for group in self._behind)])
        end = min([groups[0][1], *(groups[group][0] for group in self._ahead if groups[group][0] >= start)])
        return start, end

    def _reach(self, data: bytes, at: int) -> int:
        """About how many bytes a search from here reads: the first of some growing windows that it ends in."""
        window = _FIRST_WINDOW
        while at + window < len(data) and self._unfinished.ok():
            end = _whole_character(data, at + window)
            if 0 <= self._unfinished.Match(SEARCH, memoryview(data)[:end], at, end)[0][1] < end:
                return window - _FIRST_WINDOW
            window *= 4
        return len(data) - at

    @cached_property
    def _unfinished(self) -> Any:
        return programs.program(unfinished(self.source), programs.SET_MEMORY)


def _whole_character(data: bytes, at: int) -> int:
    """The first place from here on that is not inside a character."""
    while at < len(data) and data[at] & 0xC0 == 0x80:
        at += 1
    return at


def _explain_loss(lost: str) -> str:
    if lost[0] in "[\\" and len(lost) > 1:
        return f"normalising changes or drops every character of `{lost}`; to look for those, use `matches`"
    points = " ".join(f"U+{ord(character):04X}" for character in lost)
    normal = normalise(lost)
    if isinstance(normal, Unknown) or not normal:
        return f"normalising drops {points}; leave it out, or use `matches`, which reads the text as it is"
    return f"normalising turns `{lost}` ({points}) into `{normal}`; write that instead"


@lru_cache(maxsize=4096)
def compile_pattern(source: str) -> Pattern | Unknown:
    """`source` is as written between the slashes, after `(?i)` if the pattern ignores case."""
    program = programs.program(source)
    if not program.ok():
        return Unknown(_explain_refusal(program.error().decode(errors="replace"), source))
    if "\\C" in source and PatternToken("atom", "\\C") in tokens(source):
        return Unknown("`\\C` takes one byte, and could cut a character in two; use `.`")
    return Pattern(source, program)


def _explain_refusal(error: str, source: str) -> str:
    if any(f": {look}" in error for look in ("(?=", "(?!", "(?<=", "(?<!")):
        advice = "join two tests with `and` or `and not`, or in `find` name the part `(?P<value>…)`"
        return f"RE2 has no look-ahead or look-behind; {advice}"
    if error.startswith("invalid escape") and error[-1] in "123456789":
        return "RE2 has no back-references; spell out what may repeat"
    if error.startswith("invalid escape") and "\\u" in error:
        return "RE2 has no `\\u`; write a code point as `\\x{20AC}`"
    return f"RE2 refuses the pattern: {error.removesuffix(f': {source}')}"


@lru_cache(maxsize=256)  # Lists that are put together for each event, or used by several clauses, share one.
def sifter(patterns: tuple[Pattern, ...], anchor: Any) -> Callable[[bytes], Sequence[Pattern]]:
    """A function that gives those of the patterns that match a text."""

    def try_each(data: bytes) -> Sequence[Pattern]:
        return [pattern for pattern in patterns if pattern.match(anchor, data, 0, len(data))[0][0] >= 0]

    if len(patterns) == 1:
        match = patterns[0].match
        return lambda data: patterns if match(anchor, data, 0, len(data))[0][0] >= 0 else ()
    if not patterns:
        return try_each
    sieve = programs.sieve([pattern.source for pattern in patterns], anchor)
    if sieve is None:
        half = len(patterns) // 2
        first, second = sifter(patterns[:half], anchor), sifter(patterns[half:], anchor)
        return lambda data: [*first(data), *second(data)]
    nothing = [len(patterns)]

    def sift(data: bytes) -> Sequence[Pattern]:
        found = sieve(data)
        if found == nothing:
            return ()
        return [patterns[index] for index in sorted(found) if index < len(patterns)] if found else try_each(data)

    return sift
