"""Others' text on a terminal or in a CI log, where it must not move the cursor, reorder a line or give a command."""

import re

# Controls, line separators, invisible and direction-changing characters, lone surrogates and tag characters.
_HIDDEN = (
    r"\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff"
    r"\ufff9-\ufffb\U000e0000-\U000e007f"
)
# GitHub's runner obeys `::` at the start of a line, and `##[` anywhere in one. Azure's obeys `##vso[`.
_COMMAND = r"(?<=#)#(?=(?:vso)?\[)"
_IN_A_LINE = rf"[\t\n{_HIDDEN}]|{_COMMAND}"
_IN_LINES = rf"[{_HIDDEN}]|{_COMMAND}"
_LEADING_COLONS = r"(?m)^([^\S\n]*):(?=:)"
_SHORT = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}


def safe(text: str) -> str:
    """The text as one line, with whatever would not show as itself written as an escape."""
    return _defuse(_IN_A_LINE, text)


def safe_lines(text: str) -> str:
    """The same, but line breaks and tabs stay."""
    return _defuse(_IN_LINES, text)


def visible(text: str) -> str:
    """As `safe`, for a page or a file, where nothing is a command."""
    return re.sub(rf"[\t\n{_HIDDEN}]", _escape, text)


def count(number: int, noun: str) -> str:
    """`1 event`, `1,200 events`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _defuse(pattern: str, text: str) -> str:
    return re.sub(_LEADING_COLONS, r"\1\\x3a", re.sub(pattern, _escape, text))


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    spelt = f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"
    return _SHORT.get(found[0], spelt)
