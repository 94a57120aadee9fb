"""The values in the result of `effects`: commands whose words are resolved, and the files that they touch."""

from __future__ import annotations

from collections.abc import Iterator

from remit_engine.functions.kinds import COMMAND, PATH
from remit_engine.functions.paths.path import Path
from remit_engine.functions.shell.command import Command

FILE_LISTS = ("reads", "writes", "deletes", "wipes", "creates", "downloads", "executes")
"""`wipes` are whole folders and broad globs that are deleted, `creates` are new folders, `executes` are scripts."""

COMMAND_LISTS = ("other", "hidden", "unplaced", "interprets", "configured")
"""Commands that the table does not list, that run something unreadable, that change a file whose place is unknown,
that run a script or inline code, and that set variables."""


class Step(Command, kind=COMMAND):
    """A command in which every word is a string. A variable that the line does not set stays as `$NAME`."""

    folder: Path | None = None
    strings: list[str]
    own_words: int | None = None  # For an unfamiliar wrapper: how many of its words end with the wrapped program.

    def __init__(self, spelling: str, name: str, strings: list[str], source: str) -> None:
        self.spelling, self.source = spelling, source
        self.program = self.name = name
        self.strings = self.words = strings
        self.args = strings  # type: ignore[assignment]  # It is never changed, so it need not be copied.

    def input_text(self) -> str | None:
        """Its here-document, or what `echo` or `cat <<EOF` pipes to it."""
        stdin = self.stdin
        if isinstance(stdin, Step):
            if stdin.name in ("echo", "printf"):
                return " ".join(word for word in stdin.strings if word not in ("-e", "-n")).replace("\\n", "\n")
            stdin = stdin.stdin if stdin.name == "cat" and not stdin.strings else None
        return stdin if isinstance(stdin, str) else None


class TouchedFile(Path, kind=PATH):
    """A path that knows which command touches it. A glob, or a part that is not known, is a `*` in it."""

    __slots__ = ("command",)

    def __init__(self, path: Path, command: Command) -> None:
        self.root, self.rest, self.windows, self.command = path.root, path.rest, path.windows, command

    def excerpts(self) -> Iterator[str]:
        return self.command.excerpts()
