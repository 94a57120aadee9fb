"""The test `runs`: whether a command starts with a phrase's plain words and has its flags.

It knows no program's options, so any option between plain words may or may not take the next word as its value.
Phrases are indexed by their first two plain words: a command is compared only with those that could fit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from remit_engine.functions.shell.command import Command, Item
from remit_engine.unknown import Truth, Unknown, any_of

_SYSTEM_FOLDERS = frozenset({"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"})

_NO_PROGRAM = Unknown("a phrase for `runs` must start with a program")
_OPTIONS_BETWEEN = Unknown("other options stand between the words")
_AFTER_DASHES = Unknown("a flag stands only after `--`")
_OTHER_PATH = Unknown("the program is given by another path")
_ASSIGNS = Unknown("the command has a variable assignment")
_WRITES = Unknown("the command writes to a file")


class Phrase(NamedTuple):
    spelling: str
    program: str
    words: tuple[str, ...]  # The plain words after the program.
    flags: frozenset[str]


def read_phrase(text: str) -> Phrase | Unknown:
    spelling, *rest = text.split() or [""]
    program = spelling.rpartition("/")[2]
    if not program or spelling.startswith("-"):
        return _NO_PROGRAM
    if "-" not in text:  # Most have no flags, and a hook reads hundreds each time that it starts.
        return Phrase(spelling, program, tuple(rest), frozenset())
    flags = frozenset(flag for word in rest if _is_flag(word) for flag in _spelt(word, program))
    return Phrase(spelling, program, tuple(word for word in rest if not _is_flag(word)), flags)


def prepare(phrases: Sequence[Phrase]) -> Callable[[Command], Truth]:
    index: dict[str, dict[str | None, list[Phrase]]] = {}
    for phrase in phrases:
        index.setdefault(phrase.program, {}).setdefault(phrase.words[0] if phrase.words else None, []).append(phrase)
    # A phrase of one or two words alone, which is the usual kind, needs no comparing.
    simple = {(phrase.spelling, *phrase.words) for phrase in phrases if not phrase.flags}

    def test(command: Command) -> Truth:
        program, args = command.program, command.args
        if not isinstance(program, str):
            return program if phrases else False
        by_word = index.get(program)
        if by_word is None:
            return False
        if (command.spelling,) in simple or (args and (command.spelling, args[0]) in simple):
            return _doubt(command) if command.assigns or command.writes else True
        candidates = _candidates(by_word, args)
        return any_of(_fits(command, phrase) for phrase in candidates) if candidates else False

    return test


def _candidates(by_word: dict[str | None, list[Phrase]], args: list[Item]) -> list[Phrase]:
    if args and isinstance(args[0], str) and not args[0].startswith(("-", "+")):
        return by_word.get(None, []) + by_word.get(args[0], [])
    known = [word for word in args if isinstance(word, str)]
    keys: Iterable[str | None] = by_word if len(known) < len(args) else dict.fromkeys([None, *known])
    return [phrase for key in keys for phrase in by_word.get(key, ())]


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


def _spelt(word: str, program: str) -> Iterable[str]:
    """The flags in a word. Those of `find` are whole words: `-delete` is not `-depth` and `-ls`."""
    return (word,) if word.startswith("--") or program == "find" else ("-" + letter for letter in word[1:])


def _fits(command: Command, phrase: Phrase) -> Truth:
    flags = _has_flags(command.args, phrase) if phrase.flags else True
    if flags is False:
        return False
    words = _starts_with(command.args, phrase)
    if words is not True:
        return words
    if flags is not True:
        return flags
    if command.spelling != phrase.spelling and (
        phrase.spelling != phrase.program or command.spelling.rpartition("/")[0] not in _SYSTEM_FOLDERS
    ):
        return _OTHER_PATH
    return _doubt(command) if command.assigns or command.writes else True


def _doubt(command: Command) -> Unknown:
    return _ASSIGNS if command.assigns else _WRITES


def _has_flags(args: list[Item], phrase: Phrase) -> Truth:
    missing = set(phrase.flags)
    answer: Truth = True
    otherwise: Truth = False
    for word in args:
        if not isinstance(word, str):
            otherwise = word
        elif word == "--":
            answer = _AFTER_DASHES
        elif _is_flag(word):
            missing.difference_update(_spelt(word, phrase.program), (word.partition("=")[0],))
            if not missing:
                return answer
    return otherwise


def _starts_with(args: list[Item], phrase: Phrase) -> Truth:
    wanted = phrase.words
    counts = {0}  # How many of the plain words may have been seen.
    sure = True
    after_option = False
    for word in args:
        if not counts or len(wanted) in counts:
            break
        if not isinstance(word, str):
            return word
        advanced = {count + 1 for count in counts if wanted[count] == word}
        if word.startswith(("-", "+")) and word != "-" and not advanced:
            sure = sure and _is_flag(word) and phrase.flags.issuperset(_spelt(word, phrase.program))
            after_option = word != "--" and "=" not in word
        else:
            sure = sure and bool(advanced)
            counts = advanced | counts if after_option else advanced
            after_option = False
    if len(wanted) not in counts:
        return False
    return True if sure and _is_prefix(args, wanted) else _OPTIONS_BETWEEN


def _is_prefix(args: list[Item], wanted: tuple[str, ...]) -> bool:
    plain = [word for word in args if not isinstance(word, str) or not _is_flag(word)]
    return tuple(plain[: len(wanted)]) == wanted
