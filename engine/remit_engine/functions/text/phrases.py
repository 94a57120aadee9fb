"""`phrase` and `phrases`. For any run of up to eight words in a text, `phrase(run)` is in `phrases(text)`."""

from __future__ import annotations

from functools import lru_cache

from unicodedata2 import category

from remit_engine.functions.kinds import STRING, list_of
from remit_engine.functions.registry import define
from remit_engine.functions.text.unicode import caseless
from remit_engine.unknown import Unknown

MAX_WORDS = 10_000
MAX_PHRASE_WORDS = 8
MAX_PHRASES_TEXT = 2**21
"""Characters, once normalised, in a text of several words. Each word is copied into as many as 36 phrases."""

# Unicode calls these symbols, but people put them around words as they do quotes and brackets.
_BRACKETS = "`<>"
_ASCII_PUNCTUATION = "".join(chr(point) for point in range(128) if category(chr(point))[0] == "P") + _BRACKETS


@lru_cache(maxsize=4096)
def _is_punctuation(character: str) -> bool:
    return character in _BRACKETS or category(character)[0] == "P"


def _bare(word: str) -> str:
    if word.isascii():
        return word.strip(_ASCII_PUNCTUATION)
    start, end = 0, len(word)
    while start < end and _is_punctuation(word[start]):
        start += 1
    while start < end and _is_punctuation(word[end - 1]):
        end -= 1
    return word[start:end]


@define("phrase", STRING, gives=STRING, doc="Normalised and folded, without the punctuation around each word.")
def _phrase(text: str) -> str | Unknown:
    read = caseless(text)
    return read if isinstance(read, Unknown) else " ".join(filter(None, map(_bare, read.split())))


@define("phrases", STRING, gives=list_of(STRING), costly=True, doc="Every run of one to eight words, as a phrase.")
def _phrases(text: str) -> list[str] | Unknown:
    read = caseless(text)
    if isinstance(read, Unknown):
        return read
    words = read.split(None, MAX_WORDS)
    if len(words) > MAX_WORDS:
        return Unknown(f"it has more than {MAX_WORDS:,} words")
    if len(words) > 1 and len(read) > MAX_PHRASES_TEXT:
        return Unknown(f"it has more than {MAX_PHRASES_TEXT:,} characters")
    runs = words = list(filter(None, map(_bare, words)))
    phrases = list(words)
    for more in range(1, min(MAX_PHRASE_WORDS, len(words))):
        runs = [f"{run} {word}" for run, word in zip(runs, words[more:], strict=False)]
        phrases += runs
    return phrases
