"""Turns an event into entries of an origin's index, and a value into a lookup in it."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from unicodedata2 import category

from remit_engine import numbers
from remit_engine.functions import kinds
from remit_engine.functions.equality import identify
from remit_engine.origins import mentions
from remit_engine.origins.index import MAX_RUN_WORDS, WORD, digest_word, encode_word
from remit_engine.origins.sources import Taken
from remit_engine.origins.words import UNSPACED, encode_words
from remit_engine.unknown import WRONG_TYPE, Unknown

MAX_UNSPACED_WORDS = 64
_LONGEST_RUN = MAX_RUN_WORDS * WORD

_HAS_ASCII_ALNUM = re.compile("[A-Za-z0-9]").search
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]").search
_PERCENT_ESCAPE = re.compile("%([2-7][0-9A-Fa-f])")
_URL_PUNCTUATION = re.compile("[?&=#]")
_ANY_PUNCTUATION = re.compile(r"[?&=#/+\\:,;\"'<>()\[\]{}]")
_MAY_SPLIT = re.compile(f"{_ANY_PUNCTUATION.pattern[:-1]}%]").search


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
    encoded = encode_words(text)
    if isinstance(encoded, Unknown):
        return encoded
    if not _has_letter_or_digit(text):
        return Lookup(kinds.STRING, ())
    if len(encoded) <= _LONGEST_RUN:
        return Lookup(kinds.STRING, (encoded,))
    runs: tuple[str, ...] = ()
    is_short = len(encoded) <= MAX_UNSPACED_WORDS * WORD and len(text.split()) <= MAX_RUN_WORDS
    if is_short and (_HAS_UNSPACED(text) or "?" in text):
        runs = tuple(encoded[at : at + _LONGEST_RUN] for at in range(0, len(encoded) - _LONGEST_RUN + 1, WORD))
    return Lookup(kinds.STRING, runs, digest_word(encoded))


def _of_identity(identity: tuple[str, str, str]) -> tuple[str, ...]:
    kind, value, spelling = identity
    if kind == kinds.HOST and value.startswith("www.") and "." in value[4:]:
        value = value[4:]
    return (encode_word(value), encode_word(f" {spelling}")) if spelling else (encode_word(value),)


def entries_of(kind: str, taken: Taken) -> tuple[list[str], bool]:
    """What an event adds to an index of values of one kind, and whether all of it could be read."""
    if kind == kinds.STRING:
        return _string_entries(taken)
    entries: list[str] = []
    for identity in dict.fromkeys(map(identify, _values(kind, taken))):
        if not isinstance(identity, Unknown):
            entries += _of_identity(identity)
    return entries, True


def _string_entries(taken: Taken) -> tuple[list[str], bool]:
    entries, whole = [encode_word(numbers.spell(number)) for number in taken.numbers], True
    for text in dict.fromkeys((*taken.texts, *taken.fields)):
        encoded = encode_words(text)
        if isinstance(encoded, Unknown):
            whole = False
        elif encoded:
            entries.append(encoded)
            if len(encoded) > _LONGEST_RUN:  # It is then held only as a whole field.
                entries.append(digest_word(encoded))
    return entries, whole


def _values(kind: str, taken: Taken) -> list[Any]:
    texts, fields, keys, found = taken if kind == kinds.NUMBER else (*taken[:3], [])
    values, searched = [*found], dict.fromkeys(texts)
    for text in searched | dict.fromkeys(fields if kind == kinds.NUMBER else (*fields, *keys)):
        if mentions.MAY_HOLD[kind](text):
            if text in searched:
                values += mentions.in_text(kind, text)
            if len(text) <= mentions.MAX_MENTION_CHARACTERS:
                values += mentions.as_field(kind, text, is_searched=text in searched)
    return values


def sent_in(arguments: Any) -> Taken:
    """All that a tool could give back of a call's arguments, such as the parts of a URL's query."""
    taken = Taken.empty()
    taken.add([*arguments.values()] if type(arguments) is dict else arguments)
    taken.texts.extend(taken.keys)
    for text in list(filter(_MAY_SPLIT, taken.texts)):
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
