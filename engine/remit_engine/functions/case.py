"""Lower-casing, limited to the letters on which all systems agree.

Full case folding also joins `ß` with `ss` and the Kelvin sign with `k`, which Windows and mail servers keep apart.
Names that are equal after `lower_surely` are the same there; names that are equal only when folded may or may not be.
"""

from __future__ import annotations

_AFTER_CYRILLIC = 0x530  # Below this, the pairs are the same in the Unicode data of every supported Python.
_PAIRS = {
    ord(upper): lower
    for upper in map(chr, range(_AFTER_CYRILLIC))
    if len(lower := upper.lower()) == 1 and lower != upper and lower.upper() == upper
}


def lower_surely(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_PAIRS)
