"""`shell`, the attributes of a command, and `runs`.

Every program that Bash would start for a line is in its list, or the list holds an unknown command, or the list is
unknown. Nothing is shared between two readings, and time is linear in the length of the line.
"""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from remit_engine.functions.kinds import COMMAND, STRING, list_of
from remit_engine.functions.registry import define, define_test
from remit_engine.functions.shell.command import Command, CommandList, Item, Unreadable, items
from remit_engine.functions.shell.options import option_values
from remit_engine.functions.shell.parsing.parser import read_script
from remit_engine.functions.shell.runs import prepare, read_phrase
from remit_engine.unknown import Unknown


@define("shell", STRING, gives=list_of(COMMAND), doc="Every simple command that a Bash line would run.", costly=True)
def shell(line: str) -> list[Command] | Unknown:
    found = CommandList()
    try:
        read_script(line, found)
    except Unreadable as refusal:
        return refusal.unknown
    return found.commands


define(".program", COMMAND, gives=STRING, doc="The base name of a command's program.")(attrgetter("program"))
define(".args", COMMAND, gives=list_of(STRING), doc="A command's words, after its program.")(attrgetter("args"))
define(".reads", COMMAND, gives=list_of(STRING), doc="The files that it is redirected from.")(attrgetter("reads"))
define(".writes", COMMAND, gives=list_of(STRING), doc="The files that it is redirected to.")(attrgetter("writes"))
define(".bare", COMMAND, gives=COMMAND, doc="It without assignments, and with globs as patterns.")(Command.bare)


@define(".assignments", COMMAND, gives=list_of(STRING), doc="The variables that are set for it, as `NAME=value`.")
def _assignments(command: Command) -> list[Item]:
    return items(command.assignments)


@define(".globs", COMMAND, gives=list_of(STRING), doc="The patterns of those of its words that are globs.")
def _globs(command: Command) -> list[str]:
    return [word.glob for word in command.words if not isinstance(word, str) and word.glob]


@define("option", COMMAND, STRING, gives=list_of(STRING), doc="The values that a command gives this option.")
@define("option", COMMAND, list_of(STRING), gives=list_of(STRING), doc="The values that it gives these options.")
def _option(command: Command, names: str | list[Any]) -> list[Item] | Unknown:
    names = [names] if isinstance(names, str) else names
    if not all(isinstance(name, str) and name.startswith("-") and name.strip("-") for name in names):
        return Unknown("an option's name starts with `-`")
    return option_values(command, names)


define_test("runs", COMMAND, STRING, doc="A command starts with these words.", read=read_phrase)(prepare)
