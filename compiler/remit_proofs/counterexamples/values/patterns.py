"""Makes text that an RE2 pattern is likely to match."""

from __future__ import annotations

import re
from collections.abc import Callable, Set
from functools import lru_cache

from remit_engine.functions.dispatch import Against
from remit_engine.functions.text.patterns import compile_pattern
from remit_proofs.counterexamples.rng import Rng
from remit_proofs.plans.patterns import Branch, Group, Part, Repeat, branches_in, parse

_CHARACTERS = "abx12 AB-_./:@09fzZ+=,;!?#$%&*'\"()[]{}<>|\\~^`\n\té中"
_CHOICES = 4
_REPEATS = {"*": (0, 2), "+": (1, 2)}
_TRIES = 6


def text_for(source: str, rng: Rng, preferred: Set[Branch] = frozenset(), value: str | None = None) -> str:
    """Where it can, the text takes one of the `preferred` alternatives, and has `value` for the group of that name."""
    texts = [_write(parse(source), rng, preferred if rng.usually() else frozenset(), value) for _ in range(_TRIES)]
    matching = [text for text in texts if text and _search(source)(text) is True] or texts
    return min(matching, key=len) if rng.half_the_time() else matching[0]


@lru_cache(maxsize=1_024)
def _search(source: str) -> Callable[[str], object]:
    return Against("matches", compile_pattern(f".*(?:{source}).*"))[str]


def _write(part: Part, rng: Rng, preferred: Set[Branch], value: str | None) -> str:
    if isinstance(part, Group):
        if value is not None and part.opening.endswith("<value>"):
            return value
        branches = [each for each in part.branches if each in preferred] or part.branches
        return "".join(_write(each, rng, preferred, value) for each in rng.choice(branches))
    if isinstance(part, Repeat):
        counts = [int(digits) for digits in re.findall(r"\d+", part.quantifier)]
        fewest, most = _REPEATS.get(part.quantifier[0]) or (counts[0], counts[-1])
        is_preferred = preferred and not preferred.isdisjoint(branches_in(part))
        times = max(fewest, 1) if is_preferred else rng.choice((fewest, fewest, most))
        return "".join(_write(part.part, rng, preferred, value) for _ in range(times))
    return rng.choice(_characters_in(part.text)) if part.kind == "atom" else ""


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
