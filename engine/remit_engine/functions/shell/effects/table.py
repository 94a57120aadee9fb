"""The table that gives each command a kind. The first phrase that fits wins. `docs/shell.md` gives their syntax.

Phrases are indexed by program and first word, and those of a program are parsed when it is first seen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from remit_engine.functions.shell.effects.results import COMMAND_LISTS, FILE_LISTS
from remit_engine.functions.shell.options import WHOLE_WORD_FLAGS
from remit_engine.functions.shell.regex import regex
from remit_engine.functions.text.globs import like_any
from remit_engine.unknown import Unknown

_MAX_WORD = 300  # A longer word is prose or code, and fits no term.
_MAX_TABLES = 16

_NOT_A_TABLE = Unknown("a table is a list of `{KIND: PHRASES}`, and no kind has the name of a list of files")
_PARTS = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAMES_A_TEST = regex(r"(?i)^(?:test|check|lint|verify|repro|debug)|[._](?:test|spec)\.|/.*\.|\s")


class _Words:
    """A command's arguments, in the forms that terms are compared with. Each form is worked out on first use."""

    def __init__(self, program: str, args: list[str]) -> None:
        self._program, self._args = program, args
        self.plain: list[tuple[str, bool]] = []  # Each with whether it may be the value of the option before it.
        after_option = False
        for word in args:
            if word[:1] == "-" and word != "-":
                after_option = word != "--" and "=" not in word
            else:
                self.plain.append((word.lower() if len(word) < _MAX_WORD else "", after_option))
                after_option = False
        self._flags: set[str] | None = None
        self._parts: set[str] | None = None

    def flags(self) -> set[str]:
        """Each flag alone, and as `FLAG=value` with what may be its value."""
        if self._flags is None:
            found: set[str] = set()
            self._flags = found
            for word, following in zip(self._args, [*self._args[1:], ""], strict=False):
                if word[:1] != "-":
                    continue
                name, equals, value = word.partition("=")
                value = (value if equals else following)[:_MAX_WORD].lower()
                found.update((_flag(name), f"{_flag(name)}={value}"))
                if len(word) > 2 and word[1] != "-" and self._program not in WHOLE_WORD_FLAGS:
                    letters = word[1:] if word[1:].isalpha() else word[1]
                    found.update("-" + letter for letter in letters)
                    found.update((f"{word[:2]}={word[2:_MAX_WORD].lower()}", f"-{letters[-1]}={value}"))
        return self._flags

    def parts(self) -> set[str]:
        if self._parts is None:
            self._parts = {part for word in self._args if word[:1] != "-" for part in _parts_of(word)}
        return self._parts


def _flag(name: str) -> str:
    """One dash and two are the same before a whole word."""
    return name if len(name) <= 2 else "--" + name.lstrip("-").lower()


def _parts_of(word: str) -> Iterable[str]:
    """`db:dropAll` has `db`, `drop` and `all`. The name of a test, a file's path and prose have none."""
    return () if len(word) > _MAX_WORD or _NAMES_A_TEST.search(word) else map(str.lower, _PARTS.findall(word))


class _Term:
    """The alternatives for one word."""

    def __init__(self, text: str) -> None:
        self.negated = text.startswith("!")
        choices = text.removeprefix("!").split("|")
        flags = [
            _flag(name) + equals + value for name, equals, value in (c.partition("=") for c in choices if c[:1] == "-")
        ]
        words = [choice.lower() for choice in choices if choice[:1] not in "-~"]
        self.parts = frozenset(choice[1:] for choice in choices if choice[:1] == "~")
        self.words, self.word_globs = _split_globs(words)
        self.flags, self.flag_globs = _split_globs(flags)
        self.anywhere = bool(self.negated or flags or self.parts)

    def fits(self, word: str) -> bool:
        return word in self.words or (self.word_globs is not None and self.word_globs(word))

    def is_in(self, words: _Words) -> bool:
        if self.flags and not self.flags.isdisjoint(words.flags()):
            return True
        if self.flag_globs is not None and any(map(self.flag_globs, words.flags())):
            return True
        if self.words or self.word_globs:
            for word, _ in words.plain:
                if self.fits(word) and " " not in word:
                    return True
        return bool(self.parts) and not self.parts.isdisjoint(words.parts())


def _split_globs(choices: list[str]) -> tuple[frozenset[str], Callable[[str], bool] | None]:
    globs = [choice for choice in choices if "*" in choice or "?" in choice]
    return frozenset(choices).difference(globs), like_any(globs) if globs else None


class _Phrase(NamedTuple):
    rank: int
    kind: str
    leading: list[_Term]
    anywhere: list[_Term]
    ends: bool

    def fits(self, words: _Words) -> bool:
        plain = iter(words.plain)
        for term in self.leading:
            for word, may_be_value in plain:
                if term.fits(word):
                    break
                if not may_be_value:
                    return False
            else:
                return False
        if self.ends and not all(may_be_value for _, may_be_value in plain):
            return False
        for term in self.anywhere:  # noqa: SIM110 - a generator would cost more than the test
            if term.is_in(words) == term.negated:
                return False
        return True


def _read_phrase(rank: int, kind: str, text: str) -> _Phrase:
    before, _, after = f" {text} ".partition(" ... ")
    terms = [_Term(word) for word in before.split() if word != "$"]
    anywhere = [term for term in terms if term.anywhere] + [_Term(word) for word in after.split()]
    return _Phrase(rank, kind, [term for term in terms if not term.anywhere], anywhere, "$" in before.split())


class _Program:
    """The phrases of one program, by their first word."""

    def __init__(self, phrases: list[_Phrase]) -> None:
        self.only_kind = phrases[0].kind if phrases and not any(phrases[0][2:]) else None
        self._general = [phrase for phrase in phrases if not phrase.leading or phrase.leading[0].word_globs]
        self._phrases = phrases
        self._first_words = {word for phrase in phrases if phrase.leading for word in phrase.leading[0].words}
        self._by_word: dict[str, list[_Phrase]] = {}

    def _starting(self, word: str) -> list[_Phrase]:
        if word not in self._first_words:
            return self._general
        if word not in self._by_word:
            self._by_word[word] = [each for each in self._phrases if not each.leading or each.leading[0].fits(word)]
        return self._by_word[word]

    def kind_of(self, words: _Words) -> str | None:
        best = None
        for word, may_be_value in (*words.plain[:8], ("", False)):
            for phrase in self._starting(word):
                if best is not None and phrase.rank >= best.rank:
                    break
                if phrase.fits(words):
                    best = phrase
            if not may_be_value:
                break
        return None if best is None else best.kind


class Table:
    def __init__(self, kinds: list[tuple[str, list[str]]]) -> None:
        self.empty_result: dict[str, list[Any]] = {name: [] for name in (*dict(kinds), *FILE_LISTS, *COMMAND_LISTS)}
        self._texts: dict[str, list[tuple[int, str, str]]] = {}
        self._programs: dict[str, _Program] = {}
        self._unlisted: list[tuple[str, tuple[int, str, str]]] = []
        self._fallbacks: list[tuple[_Term, _Phrase]] | None = None
        phrases = ((kind, phrase) for kind, listed in kinds for phrase in listed)
        for rank, (kind, phrase) in enumerate(phrases):
            programs, _, rest = phrase.partition(" ")
            if "*" in programs or "~" in programs:
                self._unlisted.append((programs, (rank, kind, rest)))
            else:
                for program in programs.split("|"):
                    self._texts.setdefault(program, []).append((rank, kind, rest))

    def lists(self, program: str) -> bool:
        return program in self._texts

    def kind_of(self, program: str, args: list[str]) -> str | None:
        listed = self._programs.get(program)
        if listed is None and program in self._texts:
            listed = self._programs[program] = _Program([_read_phrase(*each) for each in self._texts[program]])
        if listed is not None and listed.only_kind is not None:
            return listed.only_kind
        words = _Words(program, args)
        if listed is not None and (kind := listed.kind_of(words)) is not None:
            return kind
        if self._fallbacks is None:
            self._fallbacks = [(_Term(programs), _read_phrase(*each)) for programs, each in self._unlisted]
        name = _Words("", [program])
        return next((phrase.kind for term, phrase in self._fallbacks if term.is_in(name) and phrase.fits(words)), None)


_tables: dict[int, tuple[list[Any], Table]] = {}


def table_of(rows: list[Any]) -> Table | Unknown:
    """A plan's constant is the same object for every event, so its index is built once."""
    if (kept := _tables.get(id(rows))) is not None:
        return kept[1]
    if not all(type(row) is dict and len(row) == 1 for row in rows):
        return _NOT_A_TABLE
    kinds = [entry for row in rows for entry in row.items()]
    if any(kind in FILE_LISTS or type(each) is not list or set(map(type, each)) - {str} for kind, each in kinds):
        return _NOT_A_TABLE
    if len(_tables) >= _MAX_TABLES:
        _tables.clear()
    table = Table(kinds)
    _tables[id(rows)] = rows, table
    return table
