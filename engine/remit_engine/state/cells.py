"""The state's data model, which any key-value store can hold.

The state is a set of scopes, and a scope is a set of small named cells. There is one scope for each run, for each key
of each timed counter, and for each lasting entry. Evaluation only reads cells, and gives back the changes to make. A
store needs no knowledge of what the cells mean, so marks and windows are written once, here in the engine.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from hashlib import blake2b
from typing import Any, Protocol, TypeAlias

from remit_engine import numbers
from remit_engine.events.json import readable


class Cells(Protocol):
    def get(self, cell: str, /) -> Any:
        """The cell's value, or `None`."""


class State(Protocol):
    def get(self, scope: str, /) -> Cells | None:
        """The scope's cells. One that holds nothing may be given as `None`. A dict of dicts is a `State`."""


Changes: TypeAlias = dict[str, dict[str, Any]]
"""New values by scope and cell. `None` deletes a cell."""

RUN = "run:"
COUNTER = "counter:"
LASTING = "lasting:"

LOST = "lost"
"""A cell of a run. Once it is set, the run's marks and remembered values are unknown."""

TALLY = "tally"
"""The cell that every scope but a run's has. Its first item is when the scope may be dropped, in Unix nanoseconds."""

MEMORY_CELLS = ("mark:", "value:")
"""How the cells of a run's marks and remembered values start. They are written only when they change."""

ORIGIN_CELLS = "origin:"
"""How the cells start that tell where a run's values came from."""

_DIGEST_BYTES = 16
_RECENT_RUNS = 4_096
_SHORT_TEXT = 128


def digester(size: int) -> Callable[[str], str]:
    """What gives a text's BLAKE2 digest of so many bytes, in hexadecimal."""
    new_hash = blake2b(digest_size=size).copy  # Copying takes half the time of setting one up.

    def digest_of(text: str) -> str:
        hashed = new_hash()
        hashed.update(text.encode())
        return hashed.hexdigest()

    return digest_of


digest = digester(_DIGEST_BYTES)
"""What is stored in place of a value from an event."""


def locate(prefix: str, identity: tuple[str, str, str]) -> tuple[str, str]:
    """The cell that is about a value, and what is kept of the value's spelling."""
    kind, value, spelling = identity
    return f"{prefix}:{digest(f'{kind}:{value}')}", spelling and digest(spelling)


class Recent(dict[str, str]):
    """A bounded cache of the digests of short texts."""

    def __init__(self, compute: Callable[[str], str], size: int) -> None:
        self._compute, self._size = compute, size

    def __missing__(self, text: str) -> str:
        computed = self._compute(text)
        if len(self) >= self._size:
            self.clear()
        if len(text) <= _SHORT_TEXT:
            self[text] = computed
        return computed


run_scope = Recent(lambda run_id: RUN + digest(readable(run_id)), _RECENT_RUNS).__getitem__


class Draft:
    """A scope with some changes made, though not yet applied."""

    __slots__ = ("_cells", "changes")

    def __init__(self, cells: Cells, changes: dict[str, Any]) -> None:
        self._cells = cells
        self.changes = changes

    def get(self, cell: str, /) -> Any:
        return self.changes[cell] if cell in self.changes else self._cells.get(cell)

    def set(self, cell: str, value: Any) -> None:
        if value is not None or self.get(cell) is not None:
            self.changes[cell] = value


class Overlay:
    """A state with some changes made, though not yet applied."""

    def __init__(self, state: State, changes: Changes) -> None:
        self._state, self._changes = state, changes

    def get(self, scope: str, /) -> Cells | None:
        cells = self._state.get(scope)
        return Draft({} if cells is None else cells, self._changes[scope]) if scope in self._changes else cells


def merge_changes(first: Changes, then: Changes) -> Changes:
    return first | {scope: first[scope] | cells if scope in first else cells for scope, cells in then.items()}


def apply(state: dict[str, dict[str, Any]], changes: Mapping[str, Mapping[str, Any]]) -> None:
    """Make the changes in a state that is held in memory."""
    for scope, changed in changes.items():
        cells = state.get(scope)
        if cells is None:
            cells = state[scope] = {}
        for cell, value in changed.items():
            if value is None:
                cells.pop(cell, None)
            else:
                cells[cell] = value
        if not cells:
            del state[scope]


def _write_decimal(number: Decimal) -> dict[str, str]:
    return {"decimal": numbers.spell(number)}


def _read_decimal(value: dict[str, Any]) -> Any:
    return Decimal(value["decimal"]) if value.keys() == {"decimal"} else value


to_json = json.JSONEncoder(separators=(",", ":"), sort_keys=True, default=_write_decimal).encode
"""A cell's value, or a whole state, as JSON text."""

from_json = json.JSONDecoder(object_hook=_read_decimal).decode
