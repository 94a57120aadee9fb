"""Finds which arguments a plan's conditions guard and test. Nodes are shared, so each answer is cached."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from remit_engine.plan.model import Clause, Limit, Node, Objection, expressions_of

Field = tuple[str, ...]  # The steps from `args`.
WHOLE: Field = ()


def objects(clause: Clause) -> bool:
    """Whether the clause can change a verdict."""
    return isinstance(clause, Objection | Limit) and clause.action != "warn"


class Conditions:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._guards = cache(self._find_guards)
        self._tested = cache(self._find_tested)
        self.without = cache(self._without)
        self.reads_state_or_tool = cache(self._reads_state_or_tool)

    def guards(self, clause: Clause) -> frozenset[Field]:
        """The arguments that the clause's condition tests with `has`."""
        return frozenset() if clause.when is None else self._guards(clause.when)

    def tested(self, clause: Clause) -> frozenset[Field]:
        """The arguments whose value the clause tests, other than by searching their text."""
        return frozenset().union(*(self._tested(index) for _, index in expressions_of(clause)))

    def _field(self, index: int) -> Field | None:
        op, value, operands = self._nodes[index]
        if op == "hidden":
            return self._field(operands[0])
        if op == "index":
            op, value = ("field", key.value) if (key := self._nodes[operands[1]]).op == "constant" else ("", None)
        if op == "field" and isinstance(value, str):
            owner = self._field(operands[0])
            return None if owner is None else (*owner, value)
        return WHOLE if (op, value) == ("name", "args") else None

    def _find_guards(self, index: int) -> frozenset[Field]:
        op, _, operands = self._nodes[index]
        if op == "has" and (field := self._field(operands[0])):
            return frozenset({field})
        return frozenset().union(*map(self._guards, operands if op in ("and", "or", "not") else ()))

    def _find_tested(self, index: int) -> frozenset[Field]:
        op, _, operands = self._nodes[index]
        if (field := self._field(index)) is not None:
            return frozenset({field})
        if op == "not" and self._nodes[operands[0]].op == "contains":  # `not contains` demands content, so it counts.
            operands = self._nodes[operands[0]].operands
        return frozenset().union(*map(self._tested, () if op in ("has", "contains") else operands))

    def _without(self, index: int, absent: Field) -> bool | None:
        """The condition's truth when this argument is left out, or `None` if that does not settle it."""
        op, _, operands = self._nodes[index]
        if op == "has":
            return False if (self._field(operands[0]) or WHOLE)[: len(absent)] == absent else None
        if op == "not":
            truth = self.without(operands[0], absent)
            return None if truth is None else not truth
        if op not in ("and", "or"):
            return None
        truths, decisive = {self.without(operand, absent) for operand in operands}, op == "or"
        return decisive if decisive in truths else None if None in truths else not decisive

    def _reads_state_or_tool(self, index: int) -> bool:
        """Whether it reads a mark, a remembered value, a score or the tool's name."""
        op, value, operands = self._nodes[index]
        if op in ("marked", "remembered", "from", "score") or (op, value) == ("name", "tool"):
            return True
        return any(map(self.reads_state_or_tool, operands[:1] if op == "hidden" else operands))
