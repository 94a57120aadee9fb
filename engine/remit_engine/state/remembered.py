"""Remembered values: the only thing from an event that the state holds in the clear.

Each key has a cell, named by its digest. A name also has a head cell, which counts the times that a value was
remembered under an unknown key: every key that was not written since then is unknown.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from remit_engine import numbers
from remit_engine.functions.equality import identify, spelt_alike
from remit_engine.functions.kinds import BOOL, DECAYS, KIND_OF, NUMBER, STRING, TIME
from remit_engine.functions.time import Time
from remit_engine.state.cells import LOST, Cells, Draft, locate
from remit_engine.state.marks import PERHAPS, RUN_LOST
from remit_engine.unknown import Unknown

MAX_CHARACTERS = 256
KINDS = (NUMBER, BOOL, TIME, STRING)

_NOT_KEPT = Unknown("what was remembered there was unknown, too long, or one of two values")
NOT_ENCODED = (None, None)


Note: TypeAlias = tuple[object, object, bool]
"""What one `remember` clause makes of an event: the key, the value, and whether its condition is surely true."""


def encode(value: Any) -> tuple[str | None, Any]:
    kind = KIND_OF.get(type(value), "")
    if DECAYS.get(kind, kind) == STRING:
        return (STRING, str(value)) if len(str(value)) <= MAX_CHARACTERS else NOT_ENCODED
    if kind == NUMBER:
        return NUMBER, numbers.exact(value)
    if kind == TIME:
        return TIME, value.ns
    return (BOOL, value) if kind == BOOL else NOT_ENCODED


def decode(kind: str | None, value: Any) -> Any:
    return _NOT_KEPT if kind is None else Time(value) if kind == TIME else value


def recall(cells: Cells, name: str, key: object) -> Any:
    """The value, `None` if there is none, or unknown."""
    if cells.get(LOST):
        return RUN_LOST
    identity = identify(key)
    if isinstance(identity, Unknown):
        return identity
    cell, asked = locate(f"value:{name}", identity)
    epoch, stored = cells.get(f"value:{name}") or 0, cells.get(cell)
    if stored is None:
        return PERHAPS if epoch else None
    written, spelling, kind, value = stored
    if written < epoch:
        return PERHAPS
    if (alike := spelt_alike(asked, [spelling])) is not True:
        return alike
    return decode(kind, value)


def remember(draft: Draft, name: str, notes: Sequence[Note]) -> None:
    """Keep all that one event has to say under a name."""
    epoch = draft.get(f"value:{name}") or 0
    said: dict[str, set[tuple[Any, ...]]] = {}
    surely_written = set()
    for key, value, sure in notes:
        identity = identify(key)
        if isinstance(identity, Unknown):
            draft.set(f"value:{name}", epoch + 1)
            return
        cell, spelling = locate(f"value:{name}", identity)
        said.setdefault(cell, set()).add((epoch, spelling, *encode(value)))
        if sure:
            surely_written.add(cell)
    for cell, outcomes in said.items():
        before = tuple(draft.get(cell) or ())
        if cell not in surely_written:
            outcomes.add(before)
        after = outcomes.pop() if len(outcomes) == 1 else (epoch, "", *NOT_ENCODED)
        if after != before:
            draft.set(cell, after)
