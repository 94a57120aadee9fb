"""A simple command, and the list of commands that the parser fills.

If a line may run something that its text does not show, the list gets a command whose every part is unknown.
A rule about "any" or "all" commands is then unknown, and never wrongly true or false.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from remit_engine.functions.kinds import COMMAND, Value
from remit_engine.functions.shell.regex import regex
from remit_engine.unknown import Unknown

MAX_LENGTH = 1_000_000  # Characters in the line, plus what is read again: scripts, here-documents, wrapped words.
MAX_DEPTH = 32  # Groups, expansions, wrappers and scripts inside one another.
MAX_COMMANDS = 10_000
MAX_FILES = 64  # Redirections to or from files that apply to one command.

UNKNOWN_WORD = Unknown("a word holds a variable, a substitution, a glob or a brace expansion")
UNKNOWN_COMMAND = Unknown("the line may run a command that it does not spell out")

# Bash evaluates what these hold, as commands, as a prompt or as arithmetic, or finds its commands by them.
# HOME is here so that `~` and `$HOME` can be trusted to give a folder.
_EVALUATED = regex(
    r"BASH.*|ENV|PS[0-4]|PROMPT_COMMAND|SHELL|SHELLOPTS|POSIXLY_CORRECT|TEXTDOMAIN.*|MAILPATH|MAILCHECK|S?RANDOM"
    r"|SECONDS|OPTIND|HISTCMD|HOME",
    re.DOTALL,
)


class Unreadable(Exception):
    """The line is not Bash, is past a limit, or is written in a way that this reader does not follow."""

    def __init__(self, why: str = "it does not parse as Bash, or a part of it cannot be accounted for") -> None:
        self.unknown = Unknown(why)


class OverLimit(Unreadable):
    """The line is too long, too deep or has too many commands."""


class DynamicWord(NamedTuple):
    """A word that is known only when the line runs."""

    start: str = ""  # What it surely starts with.
    single: bool = False  # It is exactly one word.
    operator: bool = True  # It could give a word such as `-exec`, `-v` or `;`.
    written: str = ""  # Its text in the line, quotes included.
    glob: str = ""  # Its pattern, if only a glob makes it unknown.


Word: TypeAlias = str | DynamicWord
Item: TypeAlias = str | Unknown


def items(words: Sequence[Word]) -> list[Item]:
    return [word if isinstance(word, str) else UNKNOWN_WORD for word in words]


def quote(text: str) -> str:
    """The text as one word of a line."""
    return "'" + text.replace("'", "'\\''") + "'"


def start_of(word: Word) -> str:
    return word if isinstance(word, str) else word.start


class Command(Value, kind=COMMAND):
    """`spelling` is the first word as written. It and `program` are empty for a bare assignment or redirection."""

    # Most commands keep these defaults, which cost nothing to make.
    assignments: Sequence[Word] = ()  # Each is `NAME=value`.
    read_words: Sequence[Word] = ()  # The files of its redirections.
    write_words: Sequence[Word] = ()
    stdin: Word | Command | None = None  # A here-document or here-string, or the command before it in a pipeline.
    parent: Command | None = None  # The wrapper or shell that runs it.
    subshell: tuple[int, ...] = ()  # The subshells that it is in, outermost first.
    indirect = False  # It stands in source code, or in a script that is only written.

    def __init__(self, spelling: str, words: Sequence[Word], source: str = "") -> None:
        self.spelling = spelling
        self.program: Item = spelling.rpartition("/")[2]
        self.words = words
        self.args = items(words)
        self.source = source  # Its own text in the line.

    @property
    def reads(self) -> list[Item]:
        return items(self.read_words) if type(self.program) is str else [self.program]

    @property
    def writes(self) -> list[Item]:
        return items(self.write_words) if type(self.program) is str else [self.program]

    def bare(self) -> Command:
        """The command without its assignments, and with each glob as its pattern. For the unknown command that
        stands for what `source FILE` runs, it is `source FILE`."""
        if type(self.program) is not str:
            return self.parent.bare() if self.parent and self.parent.spelling in ("source", ".") else self
        words = [word if isinstance(word, str) else word.glob or word for word in self.words]
        command = Command(self.spelling, words, self.source)
        command.read_words, command.write_words, command.parent = self.read_words, self.write_words, self.parent
        return command

    def excerpts(self) -> Iterator[str]:
        command: Command | None = self
        while command is not None:
            yield command.source
            command = command.parent

    def parts(self) -> list[Item]:
        """What `text` lists."""
        return [self.program, *self.args, *self.reads, *self.writes]

    def __str__(self) -> str:
        words = [self.spelling or self.program, *self.args]
        return " ".join(word if isinstance(word, str) else "<unknown>" for word in words)


class CommandList:
    """The commands of one line so far, and how much of each limit it has used."""

    __slots__ = ("commands", "depth", "functions", "length", "loops", "parent", "subshell", "subshell_count")

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.depth = 0
        self.length = 0
        self.parent: Command | None = None
        self.subshell: tuple[int, ...] = ()
        self.subshell_count = 0
        self.functions: set[str] = set()  # The names of those that the line defines.
        self.loops: dict[str, list[Word]] = {}  # The words that each variable of a `for` loop ranges over.

    def add(self, command: Command) -> None:
        if len(self.commands) == MAX_COMMANDS:
            raise OverLimit(f"it has over {MAX_COMMANDS:,} commands")
        if self.depth:
            command.parent, command.subshell = self.parent, self.subshell
        self.commands.append(command)

    def add_unknown(self, words: Sequence[Word] = (), source: str = "") -> None:
        """It could be `eval`, so it may have any words and any redirections. `words` start with its program."""
        why = UNKNOWN_WORD if words else UNKNOWN_COMMAND
        command = Command("", words, source)
        command.program, command.args = why, [why, *command.args[1:]]
        self.add(command)

    def enter_subshell(self) -> tuple[int, ...]:
        """Gives what to set `subshell` back to."""
        outer = self.subshell
        self.subshell_count += 1
        self.subshell = (*outer, self.subshell_count)
        return outer

    def note_assignment(self, name: str) -> None:
        if _EVALUATED.fullmatch(name):
            self.add_unknown()

    def note_binding(self, name: str) -> None:
        """A variable is set without `=`. `for PATH in …` must count as the bare assignment that it amounts to."""
        self.note_assignment(name)
        if (len(name) > 1 and name.isupper()) or name.endswith("_proxy"):
            self.add(Command("", []))

    def redirect(self, first: int, reads: Sequence[Word], writes: Sequence[Word]) -> None:
        """Give these files to every command from the `first` on."""
        if first == len(self.commands):
            self.add(Command("", []))
        for command in self.commands[first:]:
            command.read_words = (*command.read_words, *reads)
            command.write_words = (*command.write_words, *writes)
            if len(command.read_words) + len(command.write_words) > MAX_FILES:
                raise OverLimit(f"a command has over {MAX_FILES} redirections")

    def assign(self, first: int, assignments: Sequence[Word]) -> None:
        """Give these assignments to every command from the `first` on."""
        for command in self.commands[first:]:
            command.assignments = (*assignments, *command.assignments)
            self.charge(len(command.assignments))

    def feed(self, first: int, stdin: Word | Command) -> None:
        """Give this standard input to those of the commands that have none yet."""
        for command in self.commands[first:]:
            if command.stdin is None:
                command.stdin = stdin

    def charge(self, length: int) -> None:
        self.length += length
        if self.length > MAX_LENGTH:
            raise OverLimit(f"it is over {MAX_LENGTH:,} characters long")

    def __enter__(self) -> None:
        """Go one level deeper."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise OverLimit(f"it is nested over {MAX_DEPTH} deep")

    def __exit__(self, *_: object) -> None:
        self.depth -= 1
