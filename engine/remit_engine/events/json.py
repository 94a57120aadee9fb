"""Plain JSON within bounds: the only values that the rest of the engine ever sees.

Types are tested exactly, because a subclass could show the rules one value and the tool another. The one
exception is a key that is a `StrEnum`: the validator reads it as its string, so this does too.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from enum import Enum
from math import isfinite
from typing import Any, NamedTuple

from remit_engine.canonical import compact

_SURROGATE = re.compile("[\ud800-\udfff]")

# No character, and no number with its punctuation, takes more bytes than this in compact JSON.
_WIDEST = 32
_FEW = 32
_BARE = (bool, type(None))


class Bounds(NamedTuple):
    depth: int = 64
    values: int = 200_000
    bytes: int = 16 * 1024 * 1024
    integer: int = 2**64 - 1

    @property
    def room(self) -> int:
        """Up to this many values and characters, taken together, are sure to be within the bounds."""
        return min(self.values, self.bytes // _WIDEST) - 1


class NotPlain(ValueError):
    """The message goes on from the name of the key, and holds no value."""


def is_flat(event: dict[str, Any]) -> bool:
    """Whether each value is an ASCII string or an object of such simple values. `envelope.py` checks keys and sizes."""
    for value in event.values():
        if type(value) is str:
            if value.isascii():
                continue
        elif type(value) is dict:
            for item in value.values():
                if type(item) is str:
                    if item.isascii():
                        continue
                elif type(item) is int or type(item) is bool or (type(item) is float and isfinite(item)):
                    continue
                return False
            continue
        elif type(value) is int or (type(value) is float and isfinite(value)):
            continue
        return False
    return True


def is_surely_plain(event: dict[str, Any], depth: int, room: int, integer: int) -> bool:
    """True only if `plain` would change and refuse none of the event's values. It copies none of them.

    It takes one level at a time, and all strings and keys at once, since that costs Python the least.
    """
    texts: list[str] = []
    keys: list[str] = []
    level: Collection[Any] = event.values()
    while level:
        room -= len(level)
        below: list[Any] = []
        for value in level:
            kind = type(value)
            if kind is str:
                texts.append(value)
            elif kind is dict or kind is list:
                if depth < 1 or len(below) > room:
                    return False
                if kind is dict:
                    keys += value
                below += value.values() if kind is dict else value
            elif not (abs(value) <= integer if kind is int else isfinite(value) if kind is float else kind in _BARE):
                return False
        level, depth = below, depth - 1
    if not {str}.issuperset(map(type, keys)):
        return False
    texts += keys
    if len(texts) > _FEW and sum(map(len, texts)) > room:  # One long string may be there many times.
        return False
    text = "".join(texts)
    return len(text) <= room and (text.isascii() or readable(text) is text)


def plain(value: Any, bounds: Bounds) -> Any:
    """A copy of the value in which lone surrogates read as U+FFFD. Raises `NotPlain`."""
    if type(value) is str and value.isascii() and len(value) <= bounds.room:
        return value
    values = characters = 0

    def text(string: str) -> str:
        nonlocal characters
        characters += len(string)
        if characters > bounds.bytes:
            raise NotPlain(too_large)
        return readable(string)

    def copy(item: Any, depth: int) -> Any:
        nonlocal values
        values += 1
        if values > bounds.values:
            raise NotPlain(f"holds more than {bounds.values:,} values")
        kind = type(item)
        if kind is str:
            return text(item)
        if kind is list or kind is dict:
            if depth >= bounds.depth:
                raise NotPlain(f"is nested more than {bounds.depth} deep")
            return [copy(each, depth + 1) for each in item] if kind is list else copy_object(item, depth + 1)
        if kind is int and abs(item) > bounds.integer:
            raise NotPlain(f"holds an integer beyond ±{bounds.integer}")
        if kind is float and not isfinite(item):
            raise NotPlain("holds NaN or an infinity")
        if kind is int or kind is float or kind is bool or item is None:
            return item
        raise NotPlain("holds a Python value that is not plain JSON (dict, list, str, int, float, bool or None)")

    def copy_object(item: dict[Any, Any], depth: int) -> dict[str, Any]:
        if not all(type(key) is str or (isinstance(key, str) and isinstance(key, Enum)) for key in item):
            raise NotPlain("holds a key that is not a string")
        copied = {text(str.__str__(key)): copy(each, depth) for key, each in item.items()}
        if len(copied) < len(item):
            raise NotPlain("holds two keys that read the same")
        return copied

    too_large = f"takes more than {bounds.bytes:,} bytes as JSON"
    result = copy(value, 0)
    if 6 * characters + _WIDEST * values > bounds.bytes and len(compact(result).encode()) > bounds.bytes:
        raise NotPlain(too_large)
    return result


def readable(string: str) -> str:
    """The string, with U+FFFD for each lone surrogate."""
    try:
        if not string.isascii():
            string.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", string)
    return string
