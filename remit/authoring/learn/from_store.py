"""The events of a gate's store, where a call counts only if a person approved it or vouches for its run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING

from remit.errors import InputError
from remit.gate import Query, Record
from remit.gate.records.status import Status
from remit.logs import Entry, not_approved
from remit_engine import Verdict

if TYPE_CHECKING:
    from remit.gate.stores.sql.store import SqlStore


def stored_events(
    database: SqlStore, agent: str, named_runs: Collection[str], confirm: Callable[[list[Record]], bool]
) -> Iterator[Entry]:
    """If no run is named, `confirm` is given the observed questions of each run, and says whether the run was good."""
    query = Query(agents=[agent], oldest_first=True)
    for run_id in named_runs:
        if not any(True for _ in database.records(query._replace(run_id=run_id, limit=1))):
            raise InputError(f"the store has no run `{run_id}` of this agent; `remit log` lists them")
    observed: dict[str | None, list[Record]] = {}
    for record in () if named_runs else database.records(query._replace(status=Status.OBSERVED, verdict=Verdict.ASK)):
        observed.setdefault(record.run_id, []).append(record)
    good_runs = {*named_runs, *(run_id for run_id, questions in observed.items() if confirm(questions))}

    def entries() -> Iterator[Entry]:
        for number, record in enumerate(database.records(query), 1):
            counts = record.was_approved or (record.run_id in good_runs and not record.was_stopped)
            is_report = record.kind != "tool_call"
            event = record.event if counts or is_report else not_approved(record.event, rejected=record.was_rejected)
            yield Entry("the store", number, event)

    return entries()
