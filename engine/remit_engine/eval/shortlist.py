"""Leaves out the clauses that only loop over empty lists.

Each clause about a shell line loops over a few of the lists that `effects` gives, and for most lines those are empty.
So a line pays for the clauses that concern it, and not for all of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, Generic, NamedTuple, TypeVar

from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.plan.model import Node

A = TypeVar("A")
B = TypeVar("B")

_MAX_KEPT = 512


class Needs(NamedTuple):
    """An expression is false, or an empty list, unless one of these lists of a call of `effects` has an item."""

    call: int
    lists: frozenset[str]


def needs_of(nodes: Sequence[Node], index: int) -> Needs | None:
    op, value, operands = nodes[index]
    if op == "field":
        return Needs(operands[0], frozenset({value})) if nodes[operands[0]].op == "effects" else None
    if op in ("for", "any"):
        return needs_of(nodes, operands[0])
    if op == "and":
        return next(filter(None, (needs_of(nodes, each) for each in operands)), None)
    return _together(needs_of(nodes, each) for each in operands) if op in ("or", "+") else None


def _together(parts: Iterable[Needs | None]) -> Needs | None:
    whole = None
    for part in parts:
        if part is None or (whole is not None and part.call != whole.call):
            return None
        whole = part if whole is None else Needs(part.call, whole.lists | part.lists)
    return whole


class Shortlist(Generic[A, B]):
    """Picks from a program's objections and writers. Each comes with the lists that it needs, if it needs any."""

    def __init__(
        self,
        effects: CompiledExpr,
        objections: Sequence[tuple[A, frozenset[str] | None]],
        writers: Sequence[tuple[B, frozenset[str] | None]],
    ) -> None:
        self._effects, self._objections, self._writers = effects, objections, writers
        self._all = [each for each, _ in objections], [each for each, _ in writers]
        self._kept: dict[tuple[str, ...], tuple[list[A], list[B]]] = {}

    def pick(self, ctx: EvalContext) -> tuple[list[A], list[B]]:
        lists: Any = self._effects(ctx)
        if type(lists) is not dict:
            return self._all
        filled = tuple(compress(lists, lists.values()))
        picked = self._kept.get(filled)
        if picked is None:
            empty = lists.keys() - filled
            picked = (
                [each for each, needed in self._objections if needed is None or not needed <= empty],
                [each for each, needed in self._writers if needed is None or not needed <= empty],
            )
            if len(self._kept) < _MAX_KEPT:
                self._kept[filled] = picked
        return picked
