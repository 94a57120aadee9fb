"""Case folding, and the normalisation that `contains` uses. Each gives the same result on every supported Python.

Normalising goes by the pinned `unicodedata2`. That has no case tables, so case goes by Unicode 14, which is what the
oldest supported Python knows: letters added since are kept out of sight of `str.casefold` and `str.lower`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile

from unicodedata2 import category, normalize

from remit_engine.unknown import Unknown

MAX_MARKS = 64
"""Combining marks in a row. NFKC sorts such a run in quadratic time."""

_TOO_MANY_MARKS = Unknown(f"it has a run of over {MAX_MARKS} combining marks")

_NEWER_CAPITALS = re.compile(
    "([\u1c89\ua7cb-\ua7cf\ua7d2\ua7d4\ua7da-\ua7e2\uab6c\uab6d"
    "\U00010d50-\U00010d65\U00016ea0-\U00016eb8\U0001df1f-\U0001dfff]+)"
)
_CASED = ("Lu", "Ll", "Lt")

# Unicode's default ignorable code points, less those that are format characters (Cf), which are all dropped anyway.
_IGNORABLE = (
    (0x034F, 0x034F), (0x115F, 0x1160), (0x17B4, 0x17B5), (0x180B, 0x180F), (0x2065, 0x2065), (0x3164, 0x3164),
    (0xFE00, 0xFE0F), (0xFFA0, 0xFFA0), (0xFFF0, 0xFFF8), (0xE0000, 0xE0FFF),
)  # fmt: skip

_ASCII = bytes(range(128))
_FEW_CHANGES = 64  # Up to here, a `str.replace` for each is faster than one `str.translate`.
_REMEMBERED = 20_000
_plain: set[str] = set()  # Characters already seen to be no mark and to stay as they are.


def _but_for_newer_letters(change: Callable[[str], str], text: str) -> str:
    parts = _NEWER_CAPITALS.split(text)
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


def fold(text: str) -> str:
    """Full case folding."""
    return text.lower() if text.isascii() else _but_for_newer_letters(str.casefold, text)


def lower(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Python chooses a sigma's form by what its own Unicode data says of the neighbours.
    return _but_for_newer_letters(str.lower, re.sub("Σ", _small_sigma, text))


def _small_sigma(found: re.Match[str]) -> str:
    text, at = found.string, found.start()
    after_letter = at > 0 and category(text[at - 1]) in (*_CASED, "Mn")
    before_letter = at + 1 < len(text) and category(text[at + 1]) in _CASED
    return "ς" if after_letter and not before_letter else "σ"


@lru_cache(maxsize=4096)
def read_character(character: str) -> str:
    """What normalising makes of one character that stands alone."""
    kind, point = category(character), ord(character)
    if kind == "Cf" or (kind in ("Mn", "Lo", "Cn") and any(first <= point <= last for first, last in _IGNORABLE)):
        return ""
    return " " if kind[0] == "Z" or character == "\x85" else str(normalize("NFKC", character))


def normalise(text: str) -> str | Unknown:
    """NFKC, without invisible characters, and with every Unicode space as a space.

    What is invisible goes first, so that it cannot keep an accent from its letter or hide a long run of marks.
    """
    return text if text.isascii() else _normalise(text)


@lru_cache(maxsize=2)  # Several clauses often search one text.
def _normalise(text: str) -> str | Unknown:
    # Most texts are mostly ASCII, and this drops that ten times faster than a set passes over it.
    beyond_ascii = text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    if not _plain.issuperset(beyond_ascii):
        changes, marks = _survey(beyond_ascii)
        if marks:
            text = _replace(text, {old: new for old, new in changes.items() if not new})
            if _has_long_run(text, marks):
                return _TOO_MANY_MARKS
        # With these out of the way, most texts pass NFKC's quick check, which is fifty times faster than its work.
        text = _replace(text, changes)
    return str(normalize("NFKC", text))


def _survey(text: str) -> tuple[dict[str, str], set[str]]:
    """The characters of the text that change, with what they become, and those that are or become marks."""
    changes, marks = {}, set()
    for character in set(text) - _plain:
        read = read_character(character)
        if read != character:
            changes[character] = read
        if read and category(read[0])[0] == "M":
            marks.add(character)
        elif read == character and len(_plain) < _REMEMBERED:
            _plain.add(character)
    return changes, marks


def _replace(text: str, changes: dict[str, str]) -> str:
    if len(changes) > _FEW_CHANGES:
        return text.translate({ord(old): new for old, new in changes.items()})
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


def _has_long_run(text: str, marks: set[str]) -> bool:
    def run(characters: str) -> int:
        return len(list(takewhile(marks.__contains__, characters)))

    # A run that is too long covers one of these places.
    return any(
        text[at] in marks and run(text[at - MAX_MARKS : at][::-1]) + run(text[at : at + MAX_MARKS + 1]) > MAX_MARKS
        for at in range(MAX_MARKS, len(text), MAX_MARKS)
    )


def caseless(text: str) -> str | Unknown:
    """Normalised, then folded."""
    return text.lower() if text.isascii() else _caseless(text)


@lru_cache(maxsize=2)
def _caseless(text: str) -> str | Unknown:
    normal = _normalise(text)
    return normal if isinstance(normal, Unknown) else fold(normal)


def squeeze(normal: str) -> str:
    """A normalised text with each run of white space as one space."""
    for space in "\t\n\v\f\r\x1c\x1d\x1e\x1f":
        if space in normal:
            normal = normal.replace(space, " ")
    while "  " in normal:
        normal = normal.replace("  ", " ")
    return normal
