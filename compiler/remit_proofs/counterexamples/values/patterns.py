"""Some text that an RE2 pattern is likely to match."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from remit_engine.functions.dispatch import Against
from remit_engine.functions.text.pattern_text import Token, tokens
from remit_engine.functions.text.patterns import compile_pattern
from remit_proofs.counterexamples.rng import Rng

_CHARACTERS = "abx12 AB-_./:@09fzZ+=,;!?#$%&*'\"()[]{}<>|\\~^`\n\té中"
_CHOICES = 4
_REPEATS = {"*": (0, 2), "+": (1, 2), "?": (0, 1)}
_TRIES = 6

_Writer = Callable[[Rng], str]


def text_for(source: str, rng: Rng) -> str:
    write, is_found = _writer(source)
    texts = [write(rng) for _ in range(_TRIES)]
    return next((text for text in texts if text and is_found(text) is True), texts[0])


@lru_cache(maxsize=1_024)
def _writer(source: str) -> tuple[_Writer, Callable[[str], object]]:
    return _alternatives(tokens(source)), Against("matches", compile_pattern(f".*(?:{source}).*"))[str]


def _alternatives(stream: Iterator[Token]) -> _Writer:
    """Reads up to the end of the present group."""
    branches: list[list[_Writer]] = [[]]
    for kind, text in stream:
        if kind == "close":
            break
        if kind == "bar":
            branches.append([])
        elif kind == "repeat" and branches[-1]:
            branches[-1].append(_repeated(branches[-1].pop(), text))
        elif kind in ("open", "atom"):
            branches[-1].append(_alternatives(stream) if kind == "open" else _one_of(text))
    return lambda rng: "".join(write(rng) for write in rng.choice(branches))


def _repeated(write: _Writer, repeat: str) -> _Writer:
    counts = [int(digits) for digits in re.findall(r"\d+", repeat)]
    fewest, most = _REPEATS.get(repeat[0]) or (counts[0], counts[-1])
    return lambda rng: "".join(write(rng) for _ in range(rng.choice((fewest, fewest, most))))


def _one_of(atom: str) -> _Writer:
    return lambda rng: rng.choice(_characters_in(atom))


@lru_cache(maxsize=4_096)
def _characters_in(atom: str) -> str:
    if len(atom) == 1 and atom != ".":
        return atom
    fits = Against("matches", compile_pattern(atom))[str]
    named = "".join(chr(int(digits, 16)) for digits in re.findall(r"\\x\{([0-9a-fA-F]{1,5})\}", atom))
    ordered = " " + _CHARACTERS if atom == r"\s" else _CHARACTERS
    fitting = "".join(
        each for each in dict.fromkeys(ordered + atom + named) if each.isprintable() and fits(each) is True
    )
    return fitting[: 1 if atom == r"\s" else _CHOICES] or "\n"
