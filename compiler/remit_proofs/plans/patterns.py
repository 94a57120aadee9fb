"""An RE2 pattern as a tree of alternatives, and whether one pattern matches all that another does."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from remit_engine.functions.text.pattern_text import PatternToken, tokens

_PLAIN = "(?:"


class Group(NamedTuple):
    opening: str  # With any flags that it sets.
    branches: tuple[Branch, ...]

    @property
    def sets_flags(self) -> bool:
        """Part of the way through, so that its branches are not independent."""
        return any(
            isinstance(part, PatternToken) and part.kind == "flags" for branch in self.branches for part in branch
        )

    @property
    def is_plain(self) -> bool:
        return self.opening == _PLAIN and not self.sets_flags


class Repeat(NamedTuple):
    part: Part
    quantifier: str


Part: TypeAlias = PatternToken | Group | Repeat
Branch: TypeAlias = tuple[Part, ...]


@lru_cache(maxsize=1_024)
def parse(source: str) -> Group:
    stream, flags = list(tokens(source)), ""
    while stream and stream[0].kind == "flags":
        flags += stream.pop(0).text
    return _group(_PLAIN + flags, iter(stream))


def _group(opening: str, stream: Iterator[PatternToken]) -> Group:
    """Reads up to the end of the group."""
    branches: list[list[Part]] = [[]]
    for token in stream:
        kind, text = token
        if kind == "close":
            break
        if kind == "bar":
            branches.append([])
        elif kind == "open":
            branches[-1].append(_group(_PLAIN if text == "(" else text, stream))
        elif kind == "repeat" and branches[-1]:
            last = branches[-1].pop()
            branches[-1].append(Group(_PLAIN, ((), (last,))) if text[0] == "?" else Repeat(last, text))
        else:
            branches[-1].append(token)
    return Group(opening, tuple(map(tuple, branches)))


def branches_in(part: Part) -> Iterator[Branch]:
    """At any depth."""
    if isinstance(part, Repeat):
        yield from branches_in(part.part)
    elif isinstance(part, Group):
        for branch in part.branches:
            yield branch
            for inner in branch:
                yield from branches_in(inner)


def includes(wide: str, narrow: str) -> bool:
    """True only if the wide pattern matches wherever the narrow one does. It is told from their form alone."""
    try:
        return _includes_part(parse(wide), parse(narrow))
    except RecursionError:
        return False


def _includes_part(wide: Part, narrow: Part) -> bool:
    if isinstance(wide, Repeat) and isinstance(narrow, Repeat):
        return wide.quantifier == narrow.quantifier and _includes((wide.part,), (narrow.part,))
    if isinstance(wide, Group) and isinstance(narrow, Group) and not (wide.sets_flags or narrow.sets_flags):
        return wide.opening == narrow.opening and all(
            branch in wide.branches or any(_includes(other, branch) for other in wide.branches)
            for branch in narrow.branches
        )
    return wide == narrow


@lru_cache(maxsize=16_384)
def _includes(wide: Branch, narrow: Branch) -> bool:
    while wide and narrow and (wide[0] == narrow[0] or _includes_part(wide[0], narrow[0])):
        wide, narrow = wide[1:], narrow[1:]
    if narrow and isinstance(narrow[0], Group) and narrow[0].is_plain:
        return all(_includes(wide, branch + narrow[1:]) for branch in narrow[0].branches)
    if wide and isinstance(wide[0], Group) and wide[0].is_plain:
        return any(_includes(branch + wide[1:], narrow) for branch in wide[0].branches)
    return not wide and not narrow
