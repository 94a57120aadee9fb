"""`effects`: what a shell line, or a file that is written, would do to files, and which kinds of command it runs.

`shell` is exact and gives up on whatever it cannot prove. This is an estimate for catching accidents: it follows `cd`,
variables, runners and scripts as far as their usual forms go. It is never unknown. What it cannot follow is listed,
under `hidden` and `unplaced`.
"""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from remit_engine.functions.kinds import BOOL, COMMAND, MAP, PATH, STRING, list_of
from remit_engine.functions.paths.path import Path
from remit_engine.functions.registry import define
from remit_engine.functions.shell.command import Command
from remit_engine.functions.shell.effects.expansion import UNRESOLVED
from remit_engine.functions.shell.effects.reader import Effects, read_effects
from remit_engine.functions.shell.effects.results import Step, TouchedFile
from remit_engine.functions.shell.effects.table import table_of
from remit_engine.functions.shell.effects.uses import use_of
from remit_engine.unknown import Unknown

_ANY_FOLDER = Path("/", "*/")
_NOT_TOUCHED = Unknown("the path does not come from `effects`")


@define(
    "effects", STRING, STRING, list_of(MAP), gives=MAP, costly=True,
    doc="The files that a line touches when run in a folder, and its commands by their kind in a table.",
)  # fmt: skip
@define(
    "effects", STRING, STRING, list_of(MAP), STRING, gives=MAP, costly=True,
    doc="The same for a text that is written to a file. With no file, the text is a line that is run.",
)  # fmt: skip
def effects(text: str, folder: str, kinds: list[Any], file: str = "") -> Effects | Unknown:
    table = table_of(kinds)
    return table if isinstance(table, Unknown) else read_effects(text, folder, table, file)


@define(".folder", COMMAND, gives=PATH, doc="Where a command from `effects` runs, or `/*` if that is not known.")
def _folder(command: Command) -> Path:
    return command.folder if isinstance(command, Step) and command.folder is not None else _ANY_FOLDER


@define(
    ".input", COMMAND, gives=STRING, doc="The text that a command from `effects` is fed, or `$_` if that is unseen."
)
def _input(command: Command) -> str:
    text = command.input_text() if isinstance(command, Step) else None
    return text if text is not None else UNRESOLVED if command.stdin is not None or command.read_words else ""


@define(".outer", COMMAND, gives=COMMAND, doc="The outermost wrapper or runner that starts it, or else itself.")
def _outer(command: Command) -> Command:
    while command.parent is not None:
        command = command.parent
    return command


@define(".command", PATH, gives=COMMAND, doc="The command that touches a file from `effects`.")
def _command(file: Path) -> Command | Unknown:
    return file.command if isinstance(file, TouchedFile) else _NOT_TOUCHED


define(".use", COMMAND, gives=STRING, doc="Its program and subcommands, such as `mix ecto.migrate`.")(use_of)
define(".indirect", COMMAND, gives=BOOL, doc="It stands in source code or in a script that is only written.")(
    attrgetter("indirect")
)
