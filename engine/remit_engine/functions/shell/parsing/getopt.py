"""Finding where a program's own options end.

An option that is not in the program's table might take a value, and an unknown word might be any option. Either way
the place of the wrapped command is lost, and the answer is that it is hidden.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from remit_engine.functions.shell.command import DynamicWord, Word, start_of
from remit_engine.functions.shell.parsing.nested import HIDDEN, Actions, Inspector
from remit_engine.functions.shell.regex import regex

ParsedOptions: TypeAlias = dict[str, Word]
Reader: TypeAlias = Callable[[ParsedOptions, Sequence[Word]], Actions]

_LONG_OPTION = regex(r"--([^=]+)(=?)")


class _UnknownOption(Exception):
    pass


def with_options(table: str, read: Reader, *, anywhere: bool = False) -> Inspector:
    """Call `read` with the options given, each under its first name, and the other words.

    The table is such as `"v,verbose u,user= i,replace?"`: `=` takes a value, and `?` takes one only in the same word.
    With `anywhere`, options may also follow other words.
    """
    options = _Options(table)

    def inspect(words: Sequence[Word]) -> Actions:
        try:
            given, rest = options.split(words, anywhere=anywhere)
        except _UnknownOption:
            yield HIDDEN
        else:
            if "help" not in given and "version" not in given:
                yield from read(given, rest)

    return inspect


class _Options:
    def __init__(self, table: str) -> None:
        self._known: dict[str, tuple[str, str]] = {}
        for entry in ("help", "version", *table.split()):
            names = entry.rstrip("=?").split(",")
            self._known |= dict.fromkeys(names, (names[0], entry[-1] if entry[-1] in "=?" else ""))

    def split(self, words: Sequence[Word], *, anywhere: bool) -> tuple[ParsedOptions, list[Word]]:
        given: ParsedOptions = {}
        rest: list[Word] = []
        remaining = iter(words)
        for word in remaining:
            if word == "--":
                break
            if isinstance(word, DynamicWord) and (not word.start or (anywhere and not word.single)):
                raise _UnknownOption
            if word == "-" or not start_of(word).startswith("-"):
                rest.append(word)
                if not anywhere:
                    break
            elif wanting := self._read(word, given):
                given[wanting] = _one(next(remaining, DynamicWord()))
        return given, [*rest, *remaining]

    def _read(self, word: Word, given: ParsedOptions) -> str | None:
        """Note the options in one word, and give the one that wants the next word as its value."""
        text = start_of(_one(word))
        long = _LONG_OPTION.match(text)
        spellings = [(long[1], long.end())] if long else [(letter, end) for end, letter in enumerate(text[1:], 2)]
        for spelling, end in spellings:
            if spelling not in self._known or (long and len(spelling) == 1):
                raise _UnknownOption
            name, takes = self._known[spelling]
            attached = bool(long[2]) if long else end < len(text)
            if takes and attached:
                given[name] = text[end:] if isinstance(word, str) else DynamicWord(text[end:], single=True)
                return None
            if takes == "=" and isinstance(word, str):
                return name
            given[name] = ""
        if not isinstance(word, str):
            raise _UnknownOption
        return None


def _one(word: Word) -> Word:
    if isinstance(word, DynamicWord) and not word.single:
        raise _UnknownOption
    return word
