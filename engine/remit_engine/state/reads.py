"""Which marks and remembered values an evaluation read, and which ones its changes write."""

from __future__ import annotations

from typing import Any, TypeAlias

from remit_engine.state.cells import MEMORY_CELLS, Cells, Changes, State

Address: TypeAlias = tuple[str, str]
"""A scope, and a cell in it."""


class ReadLog:
    """A view of a state that notes each cell of memory that is read through it."""

    __slots__ = ("_state", "read")

    def __init__(self, state: State) -> None:
        self._state = state
        self.read: dict[Address, None] = {}  # In order, each once.

    def get(self, scope: str, /) -> Cells:
        return _LoggedCells(scope, self._state.get(scope), self.read)


class _LoggedCells:
    __slots__ = ("_cells", "_read", "_scope")

    def __init__(self, scope: str, cells: Cells | None, read: dict[Address, None]) -> None:
        self._scope, self._cells, self._read = scope, cells, read

    def get(self, cell: str, /) -> Any:
        if cell.startswith(MEMORY_CELLS):
            self._read[self._scope, cell] = None
        return None if self._cells is None else self._cells.get(cell)


def memory_written(changes: Changes) -> list[Address]:
    return [(scope, cell) for scope, cells in changes.items() for cell in cells if cell.startswith(MEMORY_CELLS)]
