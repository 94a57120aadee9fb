"""A fast path for the commonest lines: literal words, joined by pipes and lists, with no expansion and no file.

It gives just what the parser would, in a third of the time.
"""

from __future__ import annotations

from remit_engine.functions.shell.parsing.builtins import DECLARERS
from remit_engine.functions.shell.parsing.words import RESERVED
from remit_engine.functions.shell.regex import regex

_BARE = r"(?:[A-Za-z0-9_./=:,@%+^!-]++|~(?![-+0-9]))"
_QUOTED = r"""(?:'[^'\0\x01\x7f]*+'|"[^"\\$`\0\x01\x7f]*+")"""
_SILENCERS = ("2>&1", "2>/dev/null", ">/dev/null")

_PROGRAM = rf"(?!(?:{RESERVED}|{'|'.join(sorted(DECLARERS))})(?![\w./-]))[A-Za-z0-9_./-]++"
_ARGUMENT = rf"(?:{'|'.join(_SILENCERS)}|{_BARE}++{_QUOTED}?+|{_QUOTED}|\\[;()!]|\{{\}})"
_COMMAND = rf"{_PROGRAM}(?: ++{_ARGUMENT})*+ *+"

_LINE = regex(rf"(?:{_COMMAND}(?:(?:\|\|?+|&&|;) *+(?!\Z)|\Z))++")
_SEGMENT = regex(r"""((?:[^'"\\|&;2]++|2(?:>&1)?+|'[^']*+'|"[^"]*+"|\\.)++)([|&;]*+) *+""")
_TOKEN = regex(r"""\\.|[^ '"]++(?:'[^']*+'|"[^"]*+")?+|'[^']*+'|"[^"]*+\"""")


def plain_commands(line: str) -> list[tuple[str, list[str], str]] | None:
    """The text and the words of each command, and the operator after it; or None if the line needs the parser."""
    if not _LINE.fullmatch(line):
        return None
    return [(source.rstrip(), _words(source), joiner) for source, joiner in _SEGMENT.findall(line)]


def _words(source: str) -> list[str]:
    if "'" not in source and '"' not in source and "\\" not in source and ">" not in source:
        return source.split()
    return [
        token.replace(token[-1], "") if token[-1] in "'\"" else token[1] if token[0] == "\\" else token
        for token in _TOKEN.findall(source)
        if token not in _SILENCERS
    ]
