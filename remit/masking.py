"""Masks credentials in what Remit stores or shows, whatever the ruleset says.

A hook runs this in a new process for every call, so a value with nothing to mask costs one pass of one set of patterns.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from remit_engine import (
    SEARCH,
    Pattern,
    Redaction,
    Span,
    compile_pattern,
    finder,
    mask,
    normalise,
    pointer,
    sieve,
    text_of,
)
from remit_std.credentials import ASSIGN, PASSWORD_OPTION, PATTERNS, QUOTED, UNQUOTED

# How the name of a field that holds a secret ends. A page token or a `token_count` is no secret.
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)s?|[_.-](?:pass|pwd)|secrets?|credentials?|authorization|cookie"
    r"|(?:api|access|secret|private|signing|encryption)[ _-]?key"
    r"|(?:api|access|auth|bearer|bot|refresh|session|security|github|gh|private)[ _-]?token|(?-i:_TOKEN)"
)
_SECRET_FIELD = rf"(?im)(?:{_SECRET_NAME}|^token)$"

# The same names in a query, a setting or an option. Unlike `std.secrets`, this also masks a value that is plain words.
_NAME = rf"(?i:{_SECRET_NAME}|\btoken)"
_OPTION = rf"--(?:[\w-]*-)?(?:password|passphrase|secret|token|api-key) +|{PASSWORD_OPTION}"
_SECRET_SETTING = (
    rf"""(?P<lookbehind>(?:{_NAME}{ASSIGN}|{_OPTION})\\?["'])"""
    rf"""(?:[^\s"'`$\\]{QUOTED}*\$*|\w[^\n"'`$;|&<>\\]*)(?P<lookahead>\\?["'])"""
    rf"""|(?P<lookbehind2>{_NAME}=["']?|{_OPTION})[\w.~+%!#@^*]{UNQUOTED}{{3,}}"""
    r"|(?P<lookbehind3>(?i:authorization: *bearer +))[\w.~+%/=-]{6,}"
)
_SOURCES = [*PATTERNS.values(), _SECRET_SETTING]


def mask_secrets(value: Any, redactions: Iterable[Redaction] = ()) -> tuple[Any, list[str]]:
    """A JSON value with its secrets and these redactions masked, and the JSON Pointers to the secrets.

    The value is never changed. What needs no masking is shared with it.
    """
    places = find_secrets(value)
    return mask(value, [*redactions, *places]), list(dict.fromkeys(place.path for place in places))


def find_secrets(value: Any) -> list[Redaction]:
    """Where a JSON value holds credentials, or fields such as `password`."""
    return [] if _surely_clean(value) else list(_places(value, ""))


@cache
def _screen() -> Callable[[bytes], list[int]] | None:
    return sieve([*_SOURCES, _SECRET_FIELD], SEARCH)


def _surely_clean(value: Any) -> bool:
    text, screen = text_of(value), _screen()
    if not isinstance(text, str) or screen is None:
        return False
    normal = normalise(text)
    return isinstance(normal, str) and all(len(screen(_encodable(each).encode())) == 1 for each in {text, normal})


def _encodable(text: str) -> str:
    """With a `?` for each lone surrogate, which leaves every place where it was."""
    return text if text.isascii() else text.encode(errors="replace").decode()


@cache
def _finder(*sources: str) -> Callable[[str], list[Span] | None]:
    find = finder([each for each in map(compile_pattern, sources) if isinstance(each, Pattern)], values=True)
    return lambda text: find(_encodable(text))


def _places(value: Any, path: str) -> Iterator[Redaction]:
    find = _finder(*_SOURCES)
    if type(value) is str:
        if (spans := find(value)) is None:
            yield Redaction(path)
        for start, end in spans or ():
            # Shell operators stay visible, so that an approver can tell if a command was passed off as a password.
            yield from (Redaction(path, *piece.span()) for piece in re.compile("[^;|&]+").finditer(value, start, end))
    elif type(value) is list:
        for position, item in enumerate(value):
            yield from _places(item, pointer(path, position))
        yield from (Redaction(pointer(path, position)) for position in _lines_of_private_keys(value))
    elif type(value) is dict and any(find(key) != [] for key in value):
        yield Redaction(path)  # A pointer to that key would itself hold the secret.
    elif type(value) is dict:
        label = value.get("name", value.get("key"))  # As in {"name": "DB_PASSWORD", "value": …}.
        for key, item in value.items():
            name = label if key == "value" and type(label) is str else key
            if item not in (None, "") and type(item) is not bool and re.search(_SECRET_FIELD, name):
                yield Redaction(pointer(path, key))
            else:
                yield from _places(item, pointer(path, key))


def _lines_of_private_keys(lines: list[Any]) -> Iterator[int]:
    """The positions of the items that lie within a private key, in a list of lines such as a patch."""
    if not all(type(line) is str for line in lines) or "PRIVATE KEY" not in (text := "\n".join(lines)):
        return
    spans = _finder(PATTERNS["private_key"])(text)
    pending = [(0, len(text))] if spans is None else spans[::-1]
    for position, start in enumerate(accumulate((len(line) + 1 for line in lines[:-1]), initial=0)):
        while pending and pending[-1][1] <= start:
            pending.pop()
        if pending and pending[-1][0] < start:
            yield position
