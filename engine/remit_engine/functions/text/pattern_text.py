"""Static analysis of a pattern's source, for what RE2 does not report."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from remit_engine.functions.text.programs import SEARCH, program
from remit_engine.functions.text.unicode import normalise, read_character

_TOKEN = r"""(?sx)
    (?P<quoted>  \\Q .*? (?: \\E | \Z ) )
  | (?P<flags>   \(\? [a-zA-Z-]* \) )
  | (?P<open>    \( (?: \?P?<[^>]*> | \?[a-zA-Z-]*: )? )
  | (?P<close>   \) )
  | (?P<bar>     \| )
  | (?P<repeat>  (?: [*+?] | \{ (?:0|[1-9][0-9]*) (?:,(?:0|[1-9][0-9]*)?)? \} ) \?? )
  | (?P<anchor>  [$^] | \\[AbBz] )
  | (?P<atom>    \[ \^?+ \]?+ (?: \[:\^?[a-z]+:\] | \\. | [^\]] )*+ \]
               | \\[pPx] \{ [^}]* \} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\. | . )
"""
_BLOCK = 0x800  # The surrogates, which UTF-8 cannot hold, are then one whole block.


class PatternToken(NamedTuple):
    kind: str  # A group of `_TOKEN`. An atom takes one character.
    text: str


def tokens(source: str) -> Iterator[PatternToken]:
    for found in re.finditer(_TOKEN, source):
        if found.lastgroup == "quoted":
            yield from (PatternToken("atom", re.escape(character)) for character in found[0][2:].removesuffix("\\E"))
        else:
            yield PatternToken(found.lastgroup or "", found[0])


def unfinished(source: str) -> str:
    """A pattern that goes as this one does, but also matches wherever the text ends while it is still going."""
    return "".join(
        rf"(?:{text}|\z)" if kind in ("atom", "anchor") else "(?:" if kind == "open" and text[-1] != ":" else text
        for kind, text in tokens(source)
    )


class _Group:
    """A group that is being read. A loss is a piece of pattern that no normalised text holds."""

    def __init__(self, ignores_case: bool) -> None:
        self.ignores_case = ignores_case
        self.branches: list[list[str | None]] = [[]]  # For each part of each branch, its loss.

    def loss(self) -> str | None:
        losses = [next(filter(None, parts), None) for parts in self.branches]
        return losses[0] if all(losses) else None


def lost_to_normalising(source: str) -> str | None:
    """If no normalised text can match, a piece of the pattern that is to blame."""
    if source.isascii() and not re.search(r"\\[xpP0-7]", source):
        return None
    groups = [_Group(ignores_case=False)]
    previous = ""  # The literal just before, which a following mark may join.
    for kind, text in tokens(source):
        group, literal = groups[-1], ""
        if kind == "atom":
            literal = chr(int(text[2:].strip("{}"), 16)) if text.startswith("\\x") else text
            literal = literal if len(literal) == 1 and text != "." else ""
            group.branches[-1].append(_loss(text, literal, previous, group.ignores_case))
        elif kind == "anchor":
            group.branches[-1].append(None)
        elif kind == "repeat" and text.startswith(("*", "?", "{0")):
            group.branches[-1][-1:] = [None]
        elif kind == "bar":
            group.branches.append([])
        elif kind == "flags":
            group.ignores_case = _ignores_case(text, group.ignores_case)
        elif kind == "open":
            groups.append(_Group(_ignores_case(text, group.ignores_case) if text[-1] == ":" else group.ignores_case))
        elif kind == "close":
            groups.pop()
            groups[-1].branches[-1].append(group.loss())
        previous = literal
    return groups[0].loss()


def _ignores_case(flags: str, otherwise: bool) -> bool:
    on, _, off = flags.partition("-")
    return "i" not in off and ("i" in on or otherwise)


def _loss(atom: str, literal: str, previous: str, ignores_case: bool) -> str | None:
    if literal and read_character(literal) == literal:
        pair = previous + literal
        return pair if previous and read_character(previous) == previous and normalise(pair) != pair else None
    return None if _takes_a_kept_character(f"(?i){atom}" if ignores_case else atom) else literal or atom


@lru_cache(maxsize=256)
def _takes_a_kept_character(atom: str) -> bool:
    match = program(atom).Match
    for first in range(0, 0x110000, _BLOCK):
        data, end = _block(first), 0
        while (span := match(SEARCH, data, end, len(data))[0])[0] >= 0:
            end = span[1]
            character = data[span[0] : end].decode()
            if read_character(character) == character:
                return True
    return False


@lru_cache(maxsize=32)
def _block(first: int) -> bytes:
    return "".join(map(chr, range(first, first + _BLOCK))).encode(errors="ignore")
