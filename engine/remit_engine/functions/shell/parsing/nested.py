"""What a wrapper or a builtin can do that adds to the list of commands: run a command, run a script, set a variable."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from remit_engine.functions.shell.command import Word


class Runs(NamedTuple):
    words: Sequence[Word]  # Never empty.
    assignments: Sequence[Word] = ()


class Script(NamedTuple):
    text: str


class Sets(NamedTuple):
    """It assigns to a variable, in plain sight."""

    name: str


class Binds(NamedTuple):
    """It changes a variable without an `=`, as `read` does."""

    name: str


class Hidden:
    """It may run commands that its words do not spell out."""


HIDDEN = Hidden()

Action: TypeAlias = Runs | Script | Sets | Binds | Hidden
Actions: TypeAlias = Iterator[Action]
Inspector: TypeAlias = Callable[[Sequence[Word]], Actions]


def script_of(words: Sequence[Word]) -> Action:
    """The words, joined by spaces, are read as commands."""
    known = [word for word in words if isinstance(word, str)]
    return Script(" ".join(known)) if len(known) == len(words) else HIDDEN


def hides(_: Sequence[Word]) -> Actions:
    yield HIDDEN
