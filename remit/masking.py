"""Masks credentials in what Remit stores or shows, whatever the ruleset says.

A hook runs this in a new process for every call. So the standard library's patterns are read without the parser, and
a value with nothing to mask, which is nearly every value, costs one pass of one set of patterns.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import remit_std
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

_PATTERN_LET = r"(?m)^let \w+ =\s*/((?:\\.|[^/\\\n])+)/(i?)"

# How the name of a field that holds a secret ends. A page token or a `token_count` is no secret.
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)s?|secrets?|credentials?|authorization|cookie"
    r"|(?:api|access|secret|private|signing|encryption)[ _-]?key"
    r"|(?:api|access|auth|bearer|bot|refresh|session|security|github|gh|private)[ _-]?token"
)
_SECRET_FIELD = rf"(?im)(?:{_SECRET_NAME}|^token)$"

# The same names in a query, an assignment or an option. The value is one plain word, so no command hides behind it.
_SECRET_SETTING = rf"""(?i)(?:(?:{_SECRET_NAME}|\btoken)=["']?|authorization: *bearer +)(?P<value>[\w.~+%-]{{6,}})"""


def credential_sources() -> list[str]:
    """The patterns of `secrets.credential`."""
    return [f"(?i){body}" if flag else body for body, flag in re.findall(_PATTERN_LET, remit_std.read("secrets"))]


def mask_secrets(value: Any) -> tuple[Any, list[str]]:
    """A JSON value with credentials and fields such as `password` masked, and the JSON Pointers to what was masked.

    The value is never changed. What needs no masking is shared with it.
    """
    if _surely_clean(value):
        return value, []
    places = list(_places(value, ""))
    return mask(value, places), list(dict.fromkeys(place.path for place in places))


@cache
def _screen() -> Callable[[bytes], list[int]] | None:
    return sieve([*credential_sources(), _SECRET_SETTING, _SECRET_FIELD], SEARCH)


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
def _finder() -> Callable[[str], list[Span] | None]:
    compiled = map(compile_pattern, [*credential_sources(), _SECRET_SETTING])
    patterns = [pattern for pattern in compiled if isinstance(pattern, Pattern)]
    find = finder(patterns, values=True)
    return lambda text: find(_encodable(text))


def _places(value: Any, path: str) -> Iterator[Redaction]:
    if type(value) is str:
        spans = _finder()(value)
        yield from [Redaction(path)] if spans is None else (Redaction(path, *span) for span in spans)
    elif type(value) is list:
        for position, item in enumerate(value):
            yield from _places(item, pointer(path, position))
    elif type(value) is dict and any(_finder()(key) != [] for key in value):
        yield Redaction(path)  # A pointer to that key would itself hold the secret.
    elif type(value) is dict:
        for key, item in value.items():
            if item not in (None, "") and type(item) is not bool and re.search(_SECRET_FIELD, key):
                yield Redaction(pointer(path, key))
            else:
                yield from _places(item, pointer(path, key))
