"""Dependency analysis of expressions. It tells which are constants, and which can be cached for an event."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from remit_engine.plan.model import Node


class Traits(NamedTuple):
    event: bool  # It reads the event.
    state: bool  # It reads a mark or a remembered value.
    loops: bool
    variables: frozenset[int]  # The depths of the enclosing loops whose variables it reads.

    @property
    def constant(self) -> bool:
        return not (self.event or self.state or self.variables)

    @property
    def fixed_by_event(self) -> bool:
        """One result serves the whole event. A loop's never does, since each clause must count its own steps."""
        return not (self.state or self.loops or self.variables)


class TraitsOf(dict[int, Traits]):
    """By a node's position. They are worked out on demand, so loading a plan does not pay for unused rules."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes

    def __missing__(self, index: int) -> Traits:
        op, value, operands = self._nodes[index]
        event, state, loops = op in ("name", "score"), op in ("marked", "remembered", "from"), op == "for"
        variables = frozenset(value[:1] if op == "variable" else ())
        for operand in operands:
            inner = self[operand]
            event, state, loops = event or inner.event, state or inner.state, loops or inner.loops
            variables |= inner.variables
        if op == "for":
            variables -= {value[0]}
        traits = self[index] = Traits(event, state, loops and bool(event or state or variables), variables)
        return traits
