"""Read and write sets: which marks and remembered values an evaluation read, and which its changes write."""

from __future__ import annotations

from typing import Any, NamedTuple

from remit_engine.state.cells import COUNTER, LASTING, MEMORY_CELLS, Cells, Changes, State


class Address(NamedTuple):
    """A cell of memory: the head of a mark or a remembered name, or one of its entries."""

    scope: str
    cell: str

    @property
    def lasts(self) -> bool:
        return self.scope.startswith(LASTING)

    @property
    def name(self) -> str:
        return self._pieces[1]

    @property
    def is_entry(self) -> bool:
        return len(self._pieces) > 2

    @property
    def _pieces(self) -> list[str]:
        return (self.scope.removeprefix(LASTING) if self.lasts else self.cell).split(":")


def _is_memory(scope: str, cell: str) -> bool:
    return cell.startswith(MEMORY_CELLS) or scope.startswith(LASTING)


class ReadLog:
    """A view of a state that notes each cell of memory that is read through it."""

    __slots__ = ("_state", "read")

    def __init__(self, state: State) -> None:
        self._state = state
        self.read: dict[Address, None] = {}  # In order, each once.

    def get(self, scope: str, /) -> Cells | None:
        cells = self._state.get(scope)
        return cells if scope.startswith(COUNTER) else _LoggedCells(scope, cells, self.read)


class _LoggedCells:
    __slots__ = ("_cells", "_read", "_scope")

    def __init__(self, scope: str, cells: Cells | None, read: dict[Address, None]) -> None:
        self._scope, self._cells, self._read = scope, cells, read

    def get(self, cell: str, /) -> Any:
        if _is_memory(self._scope, cell):
            self._read[Address(self._scope, cell)] = None
        return None if self._cells is None else self._cells.get(cell)


def memory_written(changes: Changes) -> list[Address]:
    return [Address(scope, cell) for scope, cells in changes.items() for cell in cells if _is_memory(scope, cell)]
