"""Normalises line breaks in source text, and measures its width in a terminal."""

import unicodedata


def clean(text: str) -> str:
    """The text that spans count in: no byte-order mark, and a line feed for every line break."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def with_line_breaks_of(original: str, text: str) -> str:
    """A file's kind of line break is its own, as git may have chosen it."""
    return text.replace("\n", "\r\n") if original.partition("\n")[0].endswith("\r") else text


def display_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(letter: str) -> int:
    if unicodedata.category(letter) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1
