"""A prefix index, which answers `under` for paths, domains, networks and URLs.

A folder, domain, network or URL is spelt as a key, such that one lies within another exactly when the other's key is
a prefix of its own.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from remit_engine.functions.kinds import STRING
from remit_engine.functions.registry import define_test
from remit_engine.unknown import Truth

Prepare = TypeVar("Prepare", bound=Callable[[bool, Sequence[Any]], Callable[[Any], Truth]])


class Prefixes:
    """Holds only the outermost keys, so the one that sorts just before a key is the only one that can cover it."""

    __slots__ = ("_keys", "_strictly")

    def __init__(self, keys: Iterable[str], strictly: bool) -> None:
        self._strictly = strictly
        self._keys = outermost = list[str]()
        for key in sorted(keys):
            if not outermost or not key.startswith(outermost[-1]):
                outermost.append(key)

    def cover(self, key: str) -> str | None:
        """The outermost key that this one lies within."""
        place = bisect_right(self._keys, key)
        if place and key.startswith(outer := self._keys[place - 1]) and not (self._strictly and key == outer):
            return outer
        return None


def define_under(kind: str, what: str, read: Callable[[Any], Any]) -> Callable[[Prepare], Prepare]:
    """Define `under` and `strictly under` for a kind, from a `prepare` that is first told which one it is."""

    def register(prepare: Prepare) -> Prepare:
        for name, strictly, doc in (
            ("under", False, f"Is {what}, or lies within it."),
            ("strictly under", True, f"Lies within {what}, and is not the thing itself."),
        ):
            define_test(name, kind, STRING, kind, doc=doc, read=read)(partial(prepare, strictly))
        return prepare

    return register
