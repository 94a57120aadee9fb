"""The test `runs`: whether a command starts with a phrase's plain words and has its flags.

Apart from those in `options.PLACE_OPTIONS`, an option between plain words may or may not take the next word as its
value, which makes the answer unknown. Phrases are indexed by their first two plain words.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from remit_engine.functions.shell.command import Command, Item
from remit_engine.functions.shell.options import PLACE_OPTIONS, after_place_options, flags_in, is_flag, option_values
from remit_engine.functions.text.globs import like_any
from remit_engine.unknown import Truth, Unknown, all_of, any_of

SYSTEM_FOLDERS = frozenset({"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin"})

_NO_PROGRAM = Unknown("a phrase for `runs` must start with a program")
_OPTIONS_BETWEEN = Unknown("other options stand between the words")
_AFTER_DASHES = Unknown("a flag stands only after `--`")
_OTHER_DASHES = Unknown("a flag has another number of dashes")
_OTHER_PATH = Unknown("the program is given by another path")
_ASSIGNS = Unknown("the command has a variable assignment")
_WRITES = Unknown("the command writes to a file")
_TWO_VALUES = Unknown("an option is given more than one value")
_MAYBE_A_VALUE = Unknown("a word of the phrase may be an option's value")


class Phrase(NamedTuple):
    spelling: str
    program: str
    words: tuple[str, ...]  # The plain words after the program.
    flags: tuple[str, ...] = ()  # As written.
    values: tuple[tuple[Sequence[str], str], ...] = ()  # The spellings of an option, and the value that it must have.
    other_reading: Phrase | None = None  # With each plain word that follows a flag taken as that flag's value.


def read_phrase(text: str) -> Phrase | Unknown:
    spelling, *rest = text.split() or [""]
    program = spelling.rpartition("/")[2]
    if not program or spelling.startswith("-"):
        return _NO_PROGRAM
    if rest[-1:] == ["*"]:  # Any words may follow a phrase anyway.
        rest.pop()
    if "-" not in text:  # Most have no flags, and a hook reads hundreds each time that it starts.
        return Phrase(spelling, program, tuple(rest))
    phrase, other = (_with_options(spelling, program, rest, guess) for guess in (False, True))
    return phrase if other == phrase else phrase._replace(other_reading=other)


def _with_options(spelling: str, program: str, rest: list[str], guess_values: bool) -> Phrase:
    known = PLACE_OPTIONS.get(program, {})
    words, flags, values = [], [], []
    at = 0
    while at < len(rest):
        word, at = rest[at], at + 1
        name, equals, value = word.partition("=")
        if not is_flag(word):
            words.append(word)
        elif equals:
            values.append((known.get(name) or (name,), value))
        elif at < len(rest) and not is_flag(rest[at]) and (known.get(word) or guess_values):
            values.append((known.get(word) or (word,), rest[at]))
            at += 1
        else:
            flags.append(word)
    return Phrase(spelling, program, tuple(words), tuple(flags), tuple(values))


def prepare(phrases: Sequence[Phrase]) -> Callable[[Command], Truth]:
    index: dict[str, dict[str | None, list[Phrase]]] = {}
    globbed = [phrase for phrase in phrases if "*" in phrase.program]
    for phrase in phrases:
        indexed = phrase.words and "*" not in phrase.words[0] and phrase.other_reading is None
        index.setdefault(phrase.program, {}).setdefault(phrase.words[0] if indexed else None, []).append(phrase)
    # A phrase of one or two words alone, which is the usual kind, needs no comparing.
    simple = {(phrase.spelling, *phrase.words) for phrase in phrases if not phrase.flags and not phrase.values}

    def test(command: Command) -> Truth:
        program, args = command.program, command.args
        if not isinstance(program, str):
            return program if phrases else False
        by_word = index.get(program)
        if by_word is None and not globbed:
            return False
        if (command.spelling,) in simple or (args and (command.spelling, args[0]) in simple):
            return _unless_altered(command)
        candidates = _candidates(by_word or {}, args) + [each for each in globbed if _fits(program, each.program)]
        return any_of(_runs(command, program, phrase) for phrase in candidates) if candidates else False

    return test


def _candidates(by_word: dict[str | None, list[Phrase]], args: list[Item]) -> list[Phrase]:
    if args and isinstance(args[0], str) and not args[0].startswith(("-", "+")):
        return by_word.get(None, []) + by_word.get(args[0], [])
    known = [word for word in args if isinstance(word, str)]
    keys: Iterable[str | None] = by_word if len(known) < len(args) else dict.fromkeys([None, *known])
    return [phrase for key in keys for phrase in by_word.get(key, ())]


def _fits(word: str, wanted: str) -> bool:
    """A word with a `*` is a glob."""
    return word == wanted or ("*" in wanted and like_any([wanted])(word))


def _runs(command: Command, program: str, phrase: Phrase) -> Truth:
    truth = all_of(_has_flag(command.args, program, flag) for flag in phrase.flags) if phrase.flags else True
    if truth is not False:
        values = (_has_value(command, *each) for each in phrase.values)
        truth = all_of((_starts_with(after_place_options(program, command.args), program, phrase), truth, *values))
    if truth is False and phrase.other_reading is not None:
        return False if _runs(command, program, phrase.other_reading) is False else _MAYBE_A_VALUE
    if truth is not True:
        return truth
    folder, own_folder = command.spelling.removesuffix(program), phrase.spelling.removesuffix(phrase.program)
    if not _fits(folder, own_folder) and (own_folder or folder[:-1] not in SYSTEM_FOLDERS):
        return _OTHER_PATH
    return _unless_altered(command)


def _unless_altered(command: Command) -> Truth:
    return _ASSIGNS if command.assignments else _WRITES if command.write_words else True


def _has_flag(args: list[Item], program: str, flag: str) -> Truth:
    missing = set(flags_in(flag, program))
    answer: Truth = True
    otherwise: Truth = False
    for word in args:
        if not isinstance(word, str):
            otherwise = word
        elif word == "--":
            answer = _AFTER_DASHES
        elif is_flag(word):
            name = word.partition("=")[0]
            missing.difference_update(flags_in(word, program), flags_in(name, program))
            if not missing or _fits(name, flag):
                return answer
            if len(flag.lstrip("-")) > 1 and name.lstrip("-") == flag.lstrip("-"):
                otherwise = _OTHER_DASHES
    return otherwise


def _has_value(command: Command, names: Sequence[str], wanted: str) -> Truth:
    truths = [_fits(value, wanted) if isinstance(value, str) else value for value in option_values(command, names)]
    some, every = any_of(truths), all_of(truths)
    return some if some is not True else _TWO_VALUES if every is False else every


def _starts_with(args: list[Item], program: str, phrase: Phrase) -> Truth:
    wanted = phrase.words
    own_flags = {each for flag in phrase.flags for each in flags_in(flag, program)}
    counts = {0}  # How many of the plain words may have been seen.
    sure = True
    after_option = False
    for word in args:
        if not counts or len(wanted) in counts:
            break
        if not isinstance(word, str):
            return word
        advanced = set() if is_flag(word) else {count + 1 for count in counts if _fits(word, wanted[count])}
        if word.startswith(("-", "+")) and word != "-" and not advanced:
            sure = sure and is_flag(word) and own_flags.issuperset(flags_in(word, program))
            after_option = word != "--" and "=" not in word
        else:
            sure = sure and bool(advanced)
            counts = advanced | counts if after_option else advanced
            after_option = False
    if len(wanted) not in counts:
        return False
    return True if sure and _is_prefix(args, wanted) else _OPTIONS_BETWEEN


def _is_prefix(args: list[Item], wanted: tuple[str, ...]) -> bool:
    plain = [word for word in args if not isinstance(word, str) or not is_flag(word)]
    return all(isinstance(word, str) and _fits(word, each) for word, each in zip(plain, wanted, strict=False))
