"""A short cut for the commonest lines: literal words, joined by pipes and lists, with no expansion and no file.

It gives just what the parser would, in a third of the time.
"""

from __future__ import annotations

from remit_engine.functions.shell.builtins import DECLARERS
from remit_engine.functions.shell.regex import regex
from remit_engine.functions.shell.words import RESERVED

_BARE = r"(?:[A-Za-z0-9_./=:,@%+^!-]++|~(?![-+0-9]))"
_QUOTED = r"""(?:'[^'\0\x01\x7f]*+'|"[^"\\$`\0\x01\x7f]*+")"""
_SILENCERS = ("2>&1", "2>/dev/null", ">/dev/null")
_JOINERS = frozenset({"|", "||", "&&", ";"})

_PROGRAM = rf"(?!(?:{RESERVED}|{'|'.join(sorted(DECLARERS))})(?![\w./-]))[A-Za-z0-9_./-]++"
_ARGUMENT = rf"(?:{'|'.join(_SILENCERS)}|{_BARE}++{_QUOTED}?+|{_QUOTED}|\\[;()!]|\{{\}})"
_COMMAND = rf"{_PROGRAM}(?: ++{_ARGUMENT})*+ *+"

_LINE = regex(rf"(?:{_COMMAND}(?:(?:\|\|?+|&&|;) *+(?!\Z)|\Z))++")
_TOKEN = regex(r"""2>&1|[|&;]++|\\.|[^ '"|&;]++(?:'[^']*+'|"[^"]*+")?+|'[^']*+'|"[^"]*+\"""")


def plain_commands(line: str) -> list[list[str]] | None:
    """The words of each command, or None if the line needs the parser."""
    if not _LINE.fullmatch(line):
        return None
    words: list[str] = []
    commands = [words]
    for token in _TOKEN.findall(line):
        if (quote := token[-1]) in "'\"":
            words.append(token.replace(quote, ""))
        elif token in _JOINERS:
            commands.append(words := [])
        elif token not in _SILENCERS:
            words.append(token[1] if token[0] == "\\" else token)
    return commands
