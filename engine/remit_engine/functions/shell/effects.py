"""What a command does that bears on the list of commands, as told by the tables of wrappers and builtins."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from remit_engine.functions.shell.command import Word


class Runs(NamedTuple):
    words: Sequence[Word]  # Never empty.
    assigns: bool = False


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

Effect: TypeAlias = Runs | Script | Sets | Binds | Hidden
Effects: TypeAlias = Iterator[Effect]
LookInto: TypeAlias = Callable[[Sequence[Word]], Effects]


def script_of(words: Sequence[Word]) -> Effect:
    """The words, joined by spaces, are read as commands."""
    known = [word for word in words if isinstance(word, str)]
    return Script(" ".join(known)) if len(known) == len(words) else HIDDEN


def hides(_: Sequence[Word]) -> Effects:
    yield HIDDEN
