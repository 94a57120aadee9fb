"""`shell`, the attributes of a command, and `runs`.

Every program that Bash would start for a line is in its list, or the list holds an unknown command, or the list is
unknown. Nothing is shared between two readings, and time is linear in the length of the line.
"""

from __future__ import annotations

from operator import attrgetter

from remit_engine.functions.kinds import COMMAND, STRING, list_of
from remit_engine.functions.registry import define, define_test
from remit_engine.functions.shell.command import Command, Found, Unreadable
from remit_engine.functions.shell.parser import read_script
from remit_engine.functions.shell.runs import prepare, read_phrase
from remit_engine.unknown import Unknown


@define("shell", STRING, gives=list_of(COMMAND), doc="Every simple command that a Bash line would run.", costly=True)
def shell(line: str) -> list[Command] | Unknown:
    found = Found()
    try:
        read_script(line, found)
    except Unreadable as refusal:
        return refusal.unknown
    return found.commands


define(".program", COMMAND, gives=STRING, doc="The base name of a command's program.")(attrgetter("program"))
define(".args", COMMAND, gives=list_of(STRING), doc="A command's words, after its program.")(attrgetter("args"))
define(".reads", COMMAND, gives=list_of(STRING), doc="The files that it is redirected from.")(attrgetter("reads"))
define(".writes", COMMAND, gives=list_of(STRING), doc="The files that it is redirected to.")(attrgetter("writes"))
define_test("runs", COMMAND, STRING, doc="A command starts with these words.", read=read_phrase)(prepare)
