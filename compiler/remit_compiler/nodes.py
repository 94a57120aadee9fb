"""Builds the plan's table of expressions. Equal expressions are interned, so their positions can be compared."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from remit_engine.canonical import compact
from remit_engine.eval.expressions import Expressions
from remit_engine.plan.model import Node

_CHARACTERS_IN_A_PART = 256
_NO_GUARDS: frozenset[int] = frozenset()


class ExprSize(NamedTuple):
    """How large an expression is when it is written out in full, with nothing shared."""

    parts: int
    depth: int


class Nodes:
    def __init__(self) -> None:
        self.table: list[Node] = []
        self.sizes: list[ExprSize] = []
        self.checked_literals: set[tuple[int, Hashable]] = set()  # Each position, with a check that it passed.
        self._by_identity: dict[int, tuple[int, Any]] = {}
        self._positions: dict[tuple[Any, ...], int] = {}
        self._expressions = Expressions(self.table, {})
        self.traits = self._expressions.traits

    def add(self, op: str, value: Any = None, operands: Sequence[int] = ()) -> int:
        if op == "constant" and id(value) in self._by_identity:  # A long list in `data` may be used by every rule.
            return self._by_identity[id(value)][0]
        spelt = "" if value is None else compact(value)
        position = self._positions.setdefault((op, spelt, *operands), len(self.table))
        if position == len(self.table):
            inner = [self.sizes[operand] for operand in operands]
            parts = 1 + len(spelt) // _CHARACTERS_IN_A_PART + sum(extent.parts for extent in inner)
            self.table.append(Node(op, value, list(operands)))
            self.sizes.append(ExprSize(parts, 1 + max((extent.depth for extent in inner), default=0)))
        if op == "constant" and len(spelt) > _CHARACTERS_IN_A_PART:
            self._by_identity[id(value)] = position, value
        return position

    def add_apart(self, constant: Any) -> int:
        """Adds a constant that is not merged with an equal one, so that the plan shows which list a rule reads."""
        if id(constant) not in self._by_identity:
            self._by_identity[id(constant)] = len(self.table), constant
            self.table.append(Node("constant", constant, []))
            self.sizes.append(ExprSize(1 + len(compact(constant)) // _CHARACTERS_IN_A_PART, 1))
        return self._by_identity[id(constant)][0]

    def is_constant(self, position: int) -> bool:
        return self.traits[position].constant

    def constant(self, position: int) -> Any:
        """The value of a constant expression, by the engine's own evaluator."""
        return self._expressions.constant(position)

    def reads(self, position: int, op: str) -> bool:
        """Whether any part of the expression has this form."""
        seen, waiting = {position}, [position]
        while waiting:
            node = self.table[waiting.pop()]
            if node.op == op:
                return True
            waiting += set(node.operands) - seen
            seen.update(node.operands)
        return False

    def hiding(self, hidden: Mapping[int, Sequence[str]]) -> Callable[[int], int]:
        """What rewrites an expression so that each of these fields is absent for its tools."""

        @cache
        def rewrite(old: int) -> int:
            op, value, operands = self.table[old]
            new = self.add(op, value, [*map(rewrite, operands)]) if operands else old
            return (
                self.add("hidden", sorted(set(hidden[old])), [new, self.add("name", "tool")]) if old in hidden else new
            )

        return rewrite

    def guarded_if(self, condition: int, truth: bool) -> frozenset[int]:
        """The places that are sure to be present where the condition has this truth."""
        op, _, operands = self.table[condition]
        if op == "not":
            return self.guarded_if(operands[0], not truth)
        if op in ("and", "or"):
            each = [self.guarded_if(operand, truth) for operand in operands]
            return frozenset.union(*each) if truth == (op == "and") else frozenset.intersection(*each)
        if op != "has" or not truth:
            return _NO_GUARDS
        places = [operands[0]]
        while self.table[places[-1]].op in ("field", "index"):
            places.append(self.table[places[-1]].operands[0])
        return frozenset(places)
