"""`contains`, with strings and patterns on its right. Patterns bring their own search, so RE2 is not imported here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from remit_engine.functions.kinds import PATTERN, STRING
from remit_engine.functions.registry import define_test
from remit_engine.functions.text.literals import holds_any
from remit_engine.functions.text.unicode import caseless, squeeze
from remit_engine.unknown import Truth, Unknown

if TYPE_CHECKING:
    from remit_engine.functions.text.pattern import Pattern

MAX_SOUGHT = 2**20
"""Characters in all the strings of a list, if it has more than one. The index takes about 300 bytes for each."""

Search = Callable[[str], Truth]


def _read(item: str | Pattern) -> str | Pattern | Unknown:
    if not isinstance(item, str):
        return item.searchable()
    folded = caseless(item)
    return folded if isinstance(folded, Unknown) else squeeze(folded)


@define_test(
    "contains", STRING, STRING, PATTERN, read=_read,
    doc="Searches the normalised text. A string is found whatever its case and spacing.",
)  # fmt: skip
def _contains(items: Sequence[str | Pattern]) -> Search:
    strings = list(dict.fromkeys(item for item in items if isinstance(item, str)))
    patterns = [item for item in items if not isinstance(item, str)]
    if not patterns:
        return _for_strings(strings)
    for_patterns = patterns[0].search_for_any(patterns)
    if not strings:
        return for_patterns
    for_strings = _for_strings(strings)
    return lambda text: truth if (truth := for_patterns(text)) is not False else for_strings(text)


def _for_strings(needles: list[str]) -> Search:
    if len(needles) == 1:
        return _for_words(needles[0]) if " " in needles[0] else _for_word(needles[0])
    if sum(map(len, needles)) > MAX_SOUGHT:
        too_long = Unknown(f"the strings to look for hold more than {MAX_SOUGHT:,} characters")
        return lambda _: too_long
    holds, spaced = holds_any(needles), any(" " in needle for needle in needles)

    def search(text: str) -> Truth:
        folded = caseless(text)
        return folded if isinstance(folded, Unknown) else holds(squeeze(folded) if spaced else folded)

    return search


def _for_word(needle: str) -> Search:
    def search(text: str) -> Truth:
        if text.isascii():
            return needle in text.lower()
        folded = caseless(text)
        return folded if isinstance(folded, Unknown) else needle in folded

    return search


def _for_words(needle: str) -> Search:
    # Most texts lack even one of the words, and need not have their spacing evened out.
    word = max(needle.split(" "), key=len)

    def search(text: str) -> Truth:
        folded = text.lower() if text.isascii() else caseless(text)
        if isinstance(folded, Unknown):
            return folded
        return word in folded and needle in squeeze(folded)

    return search
