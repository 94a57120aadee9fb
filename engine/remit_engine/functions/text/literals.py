"""Tests of a text against many strings at once, at a cost that barely depends on how many there are."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Collection, Iterable

_FEW = 24  # Up to here, trying each string in C beats any index in Python.

# In units of the time that `in` takes for one character.
_COST_OF_A_CALL = 60
_COST_OF_A_STEP = 120
_COST_OF_A_STATE = 2_000


def starts_with_any(prefixes: Collection[str]) -> Callable[[str], bool]:
    if len(prefixes) <= _FEW:
        few = tuple(prefixes)
        return lambda text: text.startswith(few)
    # With only the shortest prefixes kept, the one that sorts just before a text is the only one that can start it.
    shortest: list[str] = []
    for prefix in sorted(prefixes):
        if not shortest or not prefix.startswith(shortest[-1]):
            shortest.append(prefix)
    return lambda text: text.startswith(shortest[bisect_right(shortest, text) - 1])


def ends_with_any(suffixes: Collection[str]) -> Callable[[str], bool]:
    if len(suffixes) <= _FEW:
        few = tuple(suffixes)
        return lambda text: text.endswith(few)
    starts = starts_with_any([suffix[::-1] for suffix in suffixes])
    stop = -1 - max(map(len, suffixes))
    return lambda text: starts(text[:stop:-1])


def holds_any(needles: Collection[str]) -> Callable[[str], bool]:
    def try_each(text: str) -> bool:
        for needle in needles:  # noqa: SIM110  (twice as fast as `any`)
            if needle in text:
                return True
        return False

    if len(needles) <= _FEW or "" in needles:
        return (lambda _: True) if "" in needles else try_each

    # The automaton is built once it would have paid for itself, so a list that serves one short text never pays.
    unpaid = _COST_OF_A_STATE * sum(map(len, needles))
    scan: Callable[[str], bool] | None = None

    def holds(text: str) -> bool:
        nonlocal unpaid, scan
        saving = len(needles) * (len(text) + _COST_OF_A_CALL) - _COST_OF_A_STEP * len(text)
        if scan is None and saving > 0:
            unpaid -= saving
            if unpaid < 0:
                scan = automaton(needles)
        return try_each(text) if scan is None or saving <= 0 else scan(text)

    return holds


def automaton(needles: Iterable[str]) -> Callable[[str], bool]:
    """Aho and Corasick's search, for needles that are not empty."""
    moves: list[dict[str, int]] = [{}]
    ends = set()
    for needle in needles:
        state = 0
        for character in needle:
            state = moves[state].setdefault(character, len(moves))
            if state == len(moves):
                moves.append({})
        ends.add(state)

    fallback = [0] * len(moves)
    waiting = deque(moves[0].values())
    while waiting:
        parent = waiting.popleft()
        for character, child in moves[parent].items():
            state = fallback[parent]
            while state and character not in moves[state]:
                state = fallback[state]
            fallback[child] = moves[state].get(character, 0)
            if fallback[child] in ends:
                ends.add(child)
            waiting.append(child)

    def scan(text: str) -> bool:
        state = 0
        for character in text:
            while state and character not in moves[state]:
                state = fallback[state]
            state = moves[state].get(character, 0)
            if state in ends:
                return True
        return False

    return scan
