"""The builtins that run text, or that evaluate the name or the value of a variable."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from remit_engine.functions.shell.command import DynamicWord, Word, start_of
from remit_engine.functions.shell.parsing.getopt import ParsedOptions, Reader, with_options
from remit_engine.functions.shell.parsing.nested import (
    HIDDEN,
    Action,
    Actions,
    Binds,
    Inspector,
    Runs,
    Sets,
    hides,
    script_of,
)
from remit_engine.functions.shell.parsing.words import NAME, is_constant_arithmetic
from remit_engine.functions.shell.regex import regex

DECLARERS = frozenset({"declare", "typeset", "local", "export", "readonly"})

_VARIABLE = regex(rf"({NAME})(?:\[(?:[0-9]+|[@*])\])?")
_DECLARATION = regex(rf"{_VARIABLE.pattern}(\+?=|\Z)")
_STORES_A_COUNT = regex(r"%[-+#' 0-9.*hjlLtz]*+n")
# After these, Bash reads later words as assignments or as references to earlier lines.
_REREADING = regex(r"-[^kH]*+[kH].*|keyword|history|histexpand")


def names_a_subscript(word: Word) -> bool:
    return not isinstance(word, str) or "[" in word


def changes_reading(option: Word) -> bool:
    return not isinstance(option, str) or _REREADING.fullmatch(option) is not None


def _binding(word: Word) -> Action:
    variable = _VARIABLE.fullmatch(word) if isinstance(word, str) else None
    return Binds(variable[1]) if variable else HIDDEN


def _binds(option: str = "", *, operands: bool = False) -> Reader:
    """The builtin sets the variables that this option names, and perhaps those that its operands name."""

    def read(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
        if option in given:
            yield _binding(given[option])
        if operands:
            yield from map(_binding, rest)

    return read


def _declarer(*, rereads_arrays: bool) -> Inspector:
    """`declare x=$y` reads a value such as `($(…))` as an array if x is one; `export` does so only with `-a`."""

    def inspect(words: Sequence[Word]) -> Actions:
        arrays = rereads_arrays
        for word in words:
            if isinstance(word, str) and word.startswith(("-", "+")):
                arrays = arrays or "a" in word.lower()
                # Later values are evaluated under -i and -n. Exporting a function rewrites it, not always faithfully.
                if "f" in word or (rereads_arrays and ("i" in word or "n" in word)):
                    yield HIDDEN
                continue
            declaration = _DECLARATION.match(start_of(word))
            if not declaration or (isinstance(word, DynamicWord) and not (word.single and declaration[2])):
                yield HIDDEN
                continue
            value = start_of(word)[declaration.end() :]
            if arrays and (value.startswith("(") or (isinstance(word, DynamicWord) and not value)):
                yield HIDDEN
            yield Sets(declaration[1])

    return inspect


def _eval(words: Sequence[Word]) -> Actions:
    yield script_of(words[1:] if words and words[0] == "--" else words)


def _trap(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    if not given and rest and rest[0] != "-" and (len(rest) > 1 or isinstance(rest[0], DynamicWord)):
        yield script_of(rest[:1])


def _let(words: Sequence[Word]) -> Actions:
    if not all(isinstance(word, str) and is_constant_arithmetic(word) for word in words):
        yield HIDDEN


def _test(words: Sequence[Word]) -> Actions:
    """`-v` evaluates a subscript, and an unknown word could be `-v`."""
    splits = any(isinstance(word, DynamicWord) and word.operator and not word.single for word in words)
    if splits or any(
        (word == "-v" or (isinstance(word, DynamicWord) and word.operator)) and names_a_subscript(following)
        for word, following in pairwise(words)
    ):
        yield HIDDEN


def _set(words: Sequence[Word]) -> Actions:
    for word in words:
        if word == "--":
            return
        if changes_reading(word):
            yield HIDDEN
            return


def _printf(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    """`%n` stores a count in the variable that its operand names."""
    if "v" in given:
        yield _binding(given["v"])
    if rest and isinstance(rest[0], str) and _STORES_A_COUNT.search(rest[0]):
        yield from map(_binding, rest[1:])


def _getopts(_: ParsedOptions, rest: Sequence[Word]) -> Actions:
    if rest and isinstance(rest[0], DynamicWord):
        yield HIDDEN
    yield from map(_binding, rest[1:2])


def _alias(words: Sequence[Word]) -> Actions:
    if any(not isinstance(word, str) or "=" in word for word in words):
        yield HIDDEN


def _jobs(given: ParsedOptions, rest: Sequence[Word]) -> Actions:
    if "x" in given and rest:
        yield Runs(rest)


def _nothing(_: ParsedOptions, __: Sequence[Word]) -> Actions:
    yield from ()


# An option that is left out here, such as `mapfile -C`, `hash -p` or `compgen -W`, hides a command.
BUILTINS: dict[str, Inspector] = {
    "eval": _eval,
    "trap": with_options("l p P", _trap),
    "let": _let,
    "set": _set,
    "shopt": _set,
    "alias": _alias,
    "jobs": with_options("l n p r s x", _jobs),
    "hash": with_options("d l r t", _nothing),
    "enable": with_options("a n p s", _nothing),
    "printf": with_options("v=", _printf),
    "read": with_options("e E r s a= d= i= n= N= p= t= u=", _binds("a", operands=True)),
    "unset": with_options("f n v", _binds(operands=True)),
    "getopts": with_options("", _getopts),
    "wait": with_options("f n p=", _binds("p")),
    **dict.fromkeys(("test", "["), _test),
    **dict.fromkeys(("declare", "typeset", "local"), _declarer(rereads_arrays=True)),
    **dict.fromkeys(("export", "readonly"), _declarer(rereads_arrays=False)),
    **dict.fromkeys(("mapfile", "readarray"), with_options("t d= n= O= s= u=", _binds(operands=True))),
    **dict.fromkeys(("compgen", "complete"), with_options("a b c d e f g j k p r s u v A=", _nothing)),
    **dict.fromkeys(("source", ".", "fc", "bind"), hides),
}
