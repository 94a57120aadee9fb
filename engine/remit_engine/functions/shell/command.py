"""Simple commands, and the list of them that grows while a line is read.

Whatever a line may run that its text does not spell out stands in the list as a command of which nothing is known.
Every rule about "any" or "all" commands is unknown for it, so once it is there the list cannot wrongly leave one out.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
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


class Gap(NamedTuple):
    """A word that is known only when the line runs."""

    start: str = ""  # What it surely starts with.
    single: bool = False  # It is exactly one word.
    operator: bool = True  # It could give a word such as `-exec`, `-v` or `;`.


Word: TypeAlias = str | Gap
Item: TypeAlias = str | Unknown


def items(words: Sequence[Word]) -> list[Item]:
    return [word if isinstance(word, str) else UNKNOWN_WORD for word in words]


def start_of(word: Word) -> str:
    return word if isinstance(word, str) else word.start


class Command(Value, kind=COMMAND):
    """`spelling` is the first word as written. It and `program` are empty for a bare assignment or redirection."""

    __slots__ = ("args", "assigns", "program", "reads", "spelling", "writes")

    def __init__(self, spelling: str, args: list[Item]) -> None:
        self.spelling = spelling
        self.program: Item = spelling.rpartition("/")[2]
        self.args = args
        self.reads: list[Item] = []
        self.writes: list[Item] = []
        self.assigns = False

    def parts(self) -> list[Item]:
        """What `text` lists."""
        return [self.program, *self.args, *self.reads, *self.writes]

    def __str__(self) -> str:
        words = [self.spelling or self.program, *self.args]
        return " ".join(word if isinstance(word, str) else "<unknown>" for word in words)


class Found:
    """The commands of one line so far, and how much of each limit it has used."""

    __slots__ = ("commands", "depth", "length")

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.depth = 0
        self.length = 0

    def add(self, command: Command) -> None:
        if len(self.commands) == MAX_COMMANDS:
            raise Unreadable(f"it has over {MAX_COMMANDS:,} commands")
        self.commands.append(command)

    def add_unknown(self, args: Sequence[Word] = (), why: Unknown = UNKNOWN_COMMAND) -> None:
        """It could be `eval`, so it may have any words and any redirections."""
        command = Command("", [why, *items(args)])
        command.program, command.reads, command.writes = why, [why], [why]
        self.add(command)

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
        read, written = items(reads), items(writes)
        for command in self.commands[first:]:
            command.reads += read
            command.writes += written
            if len(command.reads) + len(command.writes) > MAX_FILES:
                raise Unreadable(f"a command has over {MAX_FILES} redirections")

    def mark_assigned(self, first: int) -> None:
        for command in self.commands[first:]:
            command.assigns = True

    def charge(self, length: int) -> None:
        self.length += length
        if self.length > MAX_LENGTH:
            raise Unreadable(f"it is over {MAX_LENGTH:,} characters long")

    def __enter__(self) -> None:
        """Go one level deeper."""
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable(f"it is nested over {MAX_DEPTH} deep")

    def __exit__(self, *_: object) -> None:
        self.depth -= 1
