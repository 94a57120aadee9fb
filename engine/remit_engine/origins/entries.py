"""Both sides of a `from` test in the form that an index holds: what an event adds, and what a value looks up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from unicodedata2 import category

from remit_engine import numbers
from remit_engine.functions import kinds
from remit_engine.functions.equality import identify
from remit_engine.origins import mentions
from remit_engine.origins.index import MAX_RUN_WORDS, WORD, encode
from remit_engine.origins.sources import Taken
from remit_engine.origins.words import UNSPACED, words
from remit_engine.unknown import WRONG_TYPE, Unknown

MAX_UNSPACED_WORDS = 64

_HAS_ASCII_ALNUM = re.compile("[A-Za-z0-9]").search
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]").search
_PERCENT_ESCAPE = re.compile("%([2-7][0-9A-Fa-f])")
_URL_PUNCTUATION = re.compile("[?&=#]")
_ANY_PUNCTUATION = re.compile(r"[?&=#/+\\:,;\"'<>()\[\]{}]")


class Lookup(NamedTuple):
    kind: str
    runs: tuple[str, ...]
    """The value is held if each of these is. If there are none, it is never held."""

    whole_field: str = ""
    """It is held, too, if this is."""

    other_spelling: str = ""
    """If only this is held, the answer depends on whether case matters."""


def lookup_of(value: Any) -> Lookup | Unknown:
    if type(value) is str:
        return _string_lookup(value)
    identity = identify(value)
    if isinstance(identity, Unknown):
        return identity
    kind = identity[0]
    if kind in kinds.DECAYS:
        return _string_lookup(str(value))
    if kind not in mentions.KINDS:
        return WRONG_TYPE
    if kind == kinds.PATH and not _has_letter_or_digit(identity[1]):
        return Lookup(kind, ())
    *loose, exact = _of_identity(identity)
    return Lookup(kind, (exact,), other_spelling=loose[0] if loose else "")


def _has_letter_or_digit(text: str) -> bool:
    return bool(_HAS_ASCII_ALNUM(text)) or any(category(character)[0] in "LN" for character in set(text))


def _string_lookup(text: str) -> Lookup | Unknown:
    found = words(text)
    if isinstance(found, Unknown):
        return found
    if not _has_letter_or_digit(text):
        return Lookup(kinds.STRING, ())
    if len(found) <= MAX_RUN_WORDS:
        return Lookup(kinds.STRING, (encode(found),))
    runs: tuple[str, ...] = ()
    if len(found) <= MAX_UNSPACED_WORDS and len(text.split()) <= MAX_RUN_WORDS and (_HAS_UNSPACED(text) or "?" in text):
        encoded, length = encode(found), MAX_RUN_WORDS * WORD
        runs = tuple(encoded[at : at + length] for at in range(0, len(encoded) - length + 1, WORD))
    return Lookup(kinds.STRING, runs, _whole_field(found))


def _whole_field(found: list[str]) -> str:
    return encode((" ".join(found),))


def _of_identity(identity: tuple[str, str, str]) -> tuple[str, ...]:
    kind, value, spelling = identity
    if kind == kinds.HOST and value.startswith("www.") and "." in value[4:]:
        value = value[4:]
    return (encode((value,)), encode((f" {spelling}",))) if spelling else (encode((value,)),)


def entries_of(kind: str, taken: Taken) -> tuple[list[str], bool]:
    """What an event adds to an index of values of one kind, and whether all of it could be read."""
    if kind == kinds.STRING:
        return _string_entries(taken)
    found = [identity for identity in map(identify, _values(kind, taken)) if not isinstance(identity, Unknown)]
    return [entry for identity in dict.fromkeys(found) for entry in _of_identity(identity)], True


def _string_entries(taken: Taken) -> tuple[list[str], bool]:
    entries, whole = [encode((numbers.spell(number),)) for number in taken.numbers], True
    for text in dict.fromkeys((*taken.texts, *taken.fields)):
        found = words(text)
        if isinstance(found, Unknown):
            whole = False
        elif found:
            entries.append(encode(found))
            if len(found) > MAX_RUN_WORDS:
                entries.append(_whole_field(found))
    return entries, whole


def _values(kind: str, taken: Taken) -> Iterator[Any]:
    if kind == kinds.NUMBER:
        yield from taken.numbers
    for text in dict.fromkeys(taken.texts):
        yield from mentions.in_text(kind, text)
    for field in dict.fromkeys((*taken.texts, *taken.fields, *(() if kind == kinds.NUMBER else taken.keys))):
        if len(field) <= mentions.MAX_MENTION_CHARACTERS:
            yield from mentions.as_field(kind, field)


def sent_in(arguments: Any) -> Taken:
    """All that a tool could give back of a call's arguments, such as the parts of a URL's query."""
    taken = Taken.empty()
    for value in arguments.values() if type(arguments) is dict else [arguments]:
        taken.add(value)
    taken.texts.extend(taken.keys)
    for text in list(taken.texts):
        decoded = _PERCENT_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text) if "%" in text else text
        if _ANY_PUNCTUATION.search(decoded):
            taken.texts.extend((_URL_PUNCTUATION.sub(" ", decoded), _ANY_PUNCTUATION.sub(" ", decoded)))
        elif decoded is not text:
            taken.texts.append(decoded)
    return taken


def mentions_value(value: Any, part: Any) -> bool:
    """Whether a part of one event holds a value, by the same rules as `from`."""
    lookup, taken = lookup_of(value), Taken.empty()
    if isinstance(lookup, Unknown):
        return False
    taken.add(part)
    held = " ".join(entries_of(lookup.kind, taken)[0])
    return bool(lookup.runs and all(run in held for run in lookup.runs)) or (lookup.whole_field or "-") in held
