"""When a scope may be freed. Hosts ask here, so that none of them needs to know what a cell holds."""

from __future__ import annotations

from remit_engine.state.cells import TALLY, Cells


def expires_at(cells: Cells | None) -> int | None:
    """The time from which a scope holds nothing, in Unix nanoseconds. `None` for a run's scope, or an empty one."""
    tally = None if cells is None else cells.get(TALLY)
    return None if tally is None else int(tally[0])
