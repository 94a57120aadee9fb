"""The commands in the expression of `find`.

An unknown word could itself be `-exec`, or the `;` that ends one. Where that would run something, a command is hidden.
"""

from __future__ import annotations

from collections.abc import Sequence

from remit_engine.functions.shell.command import DynamicWord, Word, quote, start_of
from remit_engine.functions.shell.parsing.nested import HIDDEN, Actions, Runs
from remit_engine.functions.shell.regex import regex

_ACTIONS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_TAKES_VALUE = regex(
    r"-(?:i?(?:l?name|path|regex|wholename)|[acmB]?(?:min|time|newer)|newer[a-zB]{2}|x?type|fstype|user|group|[ug]id"
    r"|perm|size|links|inum|samefile|used|m(?:ax|in)depth|regextype|f?printf|fprint0?|fls|context|files0-from|[Df])"
)

FOUND_FILE = "${_}"
"""Stands, in a word's `written` text, for a name that `find` or `xargs` supplies."""


def fill_in(words: Sequence[Word], mark: str, filled: DynamicWord) -> list[Word]:
    """The words, with each that may hold the mark made unknown."""

    def fill(word: Word) -> Word:
        if isinstance(word, DynamicWord):
            return (filled if word.single else DynamicWord())._replace(written=word.written.replace(mark, FOUND_FILE))
        if mark not in word:
            return word
        return filled._replace(written=FOUND_FILE.join(map(quote, word.split(mark))))

    return list(map(fill, words))


def find(words: Sequence[Word]) -> Actions:
    doubtful = {at: word for at, word in enumerate(words) if isinstance(word, DynamicWord) and word.operator}
    if not doubtful and _ACTIONS.isdisjoint(words):
        return
    hidden = any(not word.single for word in doubtful.values())
    last_end = max([0, *doubtful, *(at for at, word in enumerate(words) if word in (";", "+"))]) if doubtful else 0
    at = 0
    while at < len(words):
        word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
        at += 1
        if word in _ACTIONS:
            end = _end_of_action(words, at)
            command = words[at:end]
            hidden = hidden or _may_hold_another(command)
            if command:
                yield Runs(fill_in(command, "{}", DynamicWord(single=end == len(words) or words[end] == ";")))
            at = end + 1
        elif isinstance(word, str) and _TAKES_VALUE.fullmatch(word):
            values = words[at : at + (2 if word == "-fprintf" else 1)]
            hidden = hidden or any(value in _ACTIONS for value in values)
            at += len(values)
        elif at < last_end and _may_be_operator(word):
            hidden = hidden or not start_of(following).startswith("-") or _is_shifted(words[at : at + 3])
    if hidden:
        yield HIDDEN


def _may_be_operator(word: Word) -> bool:
    return isinstance(word, DynamicWord) and word.operator


def _is_shifted(following: Sequence[Word]) -> bool:
    """If the word before these takes a value, what seemed a value among them is an operator: `"$a" -name "$b" rm ;`."""
    return len(following) == 3 and _may_be_operator(following[1]) and not start_of(following[2]).startswith("-")


def _end_of_action(words: Sequence[Word], start: int) -> int:
    for at in range(start, len(words)):
        if words[at] == ";" or (words[at] == "+" and words[at - 1] == "{}"):
            return at
    return len(words)


def _may_hold_another(command: Sequence[Word]) -> bool:
    ended = False
    for word in command:
        if ended and (word in _ACTIONS or _may_be_operator(word)):
            return True
        ended = ended or _may_be_operator(word) or word == "+"
    return False
