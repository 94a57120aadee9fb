"""The name of one use of a program, which a ruleset can remember: the program and its subcommands, with no operands."""

from __future__ import annotations

from remit_engine.functions.shell.command import Command
from remit_engine.functions.shell.effects.results import Step
from remit_engine.functions.shell.regex import regex
from remit_engine.unknown import Unknown

MAX_LENGTH = 200

_SUBCOMMAND = regex(r"@?[a-z][a-zA-Z0-9:_-]{0,39}")
# For these the first word is a task, a package or a host, and may hold dots and slashes.
_DOTTED = regex(r"[@\w][\w.:@/-]{0,79}")
_NAMES_FIRST = frozenset({"mix", "ssh", "npx", "bunx", "uvx", "unittest", "mosh"})
_SERVER = regex(r"[a-z][a-z0-9+]*://(?:[^/]*@)?([\w.-]+)")
# What follows one of these is an operand: `build web` and `build api` are one use.
_LAST_WORDS = frozenset({"build", "test", "check", "lint", "list", "show", "get", "search", "view", "describe", "push"})


def use_of(command: Command) -> str | Unknown:
    if not isinstance(command.program, str):
        return command.program
    words, counted, after_option = [command.program], 0, False
    for word in command.args[: command.own_words if isinstance(command, Step) else None]:
        if not isinstance(word, str):
            return word
        if word.startswith("-"):
            if counted:
                break
            after_option = "=" not in word
            continue
        if server := _SERVER.match(word):
            words.append(server[1])
            break
        if (_DOTTED if not counted and command.program in _NAMES_FIRST else _SUBCOMMAND).fullmatch(word):
            words.append(word)  # After an option it may be a value or a subcommand, so it is kept but not counted.
            counted += not after_option
        elif not after_option:
            break
        if counted == 2 or word in _LAST_WORDS:
            break
        after_option = False
    return " ".join(words)[:MAX_LENGTH]
