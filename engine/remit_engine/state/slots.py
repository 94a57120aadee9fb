"""The names under which a plan's marks, remembered values and counters are stored."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from remit_engine.plan.model import Limit, Mark, Plan, Remember
from remit_engine.state.cells import LASTING


class SlotKind(StrEnum):
    MARK = "mark"
    VALUE = "value"
    COUNTER = "counter"
    ORIGIN = "origin"


class Slot(NamedTuple):
    """One thing that a plan keeps in the state."""

    kind: SlotKind
    name: str  # For a counter, its identity.
    lasts: bool = False  # It is a mark or a remembered value that all runs share.

    @property
    def key(self) -> str:
        return f"{LASTING * self.lasts}{self.kind}:{self.name}"

    @staticmethod
    def of(key: str) -> Slot:
        kind, _, name = key.removeprefix(LASTING).partition(":")
        return Slot(SlotKind(kind), name, key.startswith(LASTING))


class Slots:
    """`aliases` gives, by a slot's `key`, the name that it has in a state which an earlier plan wrote."""

    def __init__(self, plan: Plan | None = None, aliases: Mapping[str, str] | None = None) -> None:
        clauses = (clause for rule in (plan.rules if plan else ()) for clause in rule.clauses)
        self.lasting = {
            Slot(_kind_of(clause), clause.name, True)
            for clause in clauses
            if isinstance(clause, Mark | Remember) and clause.lifetime_seconds
        }
        self.aliases = aliases or {}

    def named(self, kind: SlotKind, name: str) -> Slot:
        return Slot(kind, name, (kind, name, True) in self.lasting)

    def written_by(self, clause: Mark | Remember | Limit) -> Slot:
        if isinstance(clause, Limit):
            return Slot(SlotKind.COUNTER, clause.counter)
        return self.named(_kind_of(clause), clause.name)

    def stored(self, slot: Slot) -> str:
        """The slot's name in the state. For one that lasts, it is the scope of its head."""
        name = self.aliases.get(slot.key, slot.name)
        return f"{LASTING}{slot.kind}:{name}" if slot.lasts else name


def _kind_of(clause: Mark | Remember) -> SlotKind:
    return SlotKind.MARK if isinstance(clause, Mark) else SlotKind.VALUE
