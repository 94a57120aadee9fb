"""`like` on strings, without backtracking: each piece between stars is taken at the first place where it fits."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from remit_engine.functions.kinds import STRING
from remit_engine.functions.registry import define_test
from remit_engine.functions.text.literals import ends_with_any, starts_with_any
from remit_engine.unknown import Unknown

MAX_LOOSE_PIECE = 256
"""Characters between two stars, if one of them is a `?`. Such a piece is tried at every place in the text."""

_KEY_LENGTH = 4
_FEW = 8

Fits = Callable[[str], bool]


def _read(glob: str) -> str | Unknown:
    if "?" in glob and any("?" in piece and len(piece) > MAX_LOOSE_PIECE for piece in glob.split("*")[1:-1]):
        return Unknown(f"the glob has a `?` among more than {MAX_LOOSE_PIECE} characters between two `*`")
    return glob


@define_test(
    "like", STRING, STRING, read=_read, doc="The whole string fits a glob: `*` is any text, `?` one character."
)
def like_any(globs: Sequence[str]) -> Fits:
    exact, prefixes, suffixes, others = set(), [], [], []
    for glob in globs:
        if "?" in glob or "*" in glob[1:-1] or (glob[:1] == glob[-1:] == "*"):
            others.append(glob)
        elif glob.endswith("*"):
            prefixes.append(glob[:-1])
        elif glob.startswith("*"):
            suffixes.append(glob[1:])
        else:
            exact.add(glob)
    tests: list[Fits] = [_indexed(others)] if len(others) > _FEW else list(map(_fitter, others))
    if exact:
        tests.append(exact.__contains__)
    if prefixes:
        tests.append(starts_with_any(prefixes))
    if suffixes:
        tests.append(ends_with_any(suffixes))
    return tests[0] if len(tests) == 1 else lambda text: any(fits(text) for fits in tests)


def _indexed(globs: Sequence[str]) -> Fits:
    """Files each glob under a few characters that it needs, and tries only those whose characters the text holds."""
    filed: dict[str, list[Fits]] = {}
    for glob in globs:
        needed = [key for word in glob.replace("?", "*").split("*") for key in _keys(word)]
        filed.setdefault(min(needed, key=lambda key: len(filed.get(key, ())), default=""), []).append(_fitter(glob))

    def fits(text: str) -> bool:
        keys = filed.keys() & {"", *_keys(text)} if len(text) < len(filed) else (key for key in filed if key in text)
        return any(fitter(text) for key in keys for fitter in filed[key])

    return fits


def _keys(text: str) -> list[str]:
    return [text[at : at + _KEY_LENGTH] for at in range(len(text) - _KEY_LENGTH + 1)]


def _fitter(glob: str) -> Fits:
    first, *rest = glob.split("*")
    if not rest:
        return lambda text: len(text) == len(first) and _fits_at(first, text, 0)
    last = rest.pop()
    middle = [(_seeker(piece), len(piece)) for piece in rest if piece]

    def fits(text: str) -> bool:
        start, end = len(first), len(text) - len(last)
        if start > end or not _fits_at(first, text, 0) or not _fits_at(last, text, end):
            return False
        for seek, length in middle:
            found = seek(text, start, end)
            if found < 0:
                return False
            start = found + length
        return True

    return fits


def _fits_at(piece: str, text: str, at: int) -> bool:
    if "?" not in piece:
        return text.startswith(piece, at)
    return all(wanted in ("?", found) for wanted, found in zip(piece, text[at : at + len(piece)], strict=True))


def _seeker(piece: str) -> Callable[[str, int, int], int]:
    if "?" not in piece:
        return lambda text, start, end: text.find(piece, start, end)
    search = re.compile(".".join(map(re.escape, piece.split("?"))), re.DOTALL).search
    return lambda text, start, end: found.start() if (found := search(text, start, end)) else -1
