"""Finding a page of records through an index, whatever the filters.

A run's records, and an agent's unfiltered ones, are read in the order in which they came. Other filters choose facets
(see `rows.Facet`), and each facet's records are read by time and merged. So a page costs the same however rare its
records are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from remit.gate.records.model import APPROVAL_WAIT
from remit.gate.records.query import DEFAULT_PAGE, Query
from remit.gate.records.status import Status
from remit.gate.stores.sql import rows
from remit.gate.stores.sql.transaction import SqlTransaction
from remit_engine import run_scope

_NEVER = 1 << 62

Condition = tuple[Any, ...]  # SQL, and then its parameters.
Place = tuple[int, int]  # A record's time and position.


def positions(tx: SqlTransaction, query: Query) -> list[int]:
    """Those of the page's records and of one more, in order. The query has no `search`."""
    by_order = query._replace(agents=None, oldest_first=False, cursor=None, limit=DEFAULT_PAGE) == Query()
    if query.run_id is not None or (by_order and (query.agents is None or len(query.agents) == 1)):
        sql, values = ordered_select("position", "remit_records", query, row_conditions(query, tx.now))
        return [position for (position,) in tx.execute(f"{sql} LIMIT ?", (*values, query.limit + 1))]
    places = (place for part in by_stored_status(query, tx.now) for place in _found_by_facets(tx, part))
    return [position for _, position in sorted(places, reverse=not query.oldest_first)[: query.limit + 1]]


def count(tx: SqlTransaction, query: Query, *by: str) -> list[tuple[Any, ...]]:
    """How many records a query selects, after these columns of their facets. It has no `run_id` or `search`."""
    counts = []
    for part in by_stored_status(query, tx.now):
        where, values = joined(facet_conditions(part))
        inner = "SELECT count(*) FROM remit_records WHERE facet = f.id AND time >= ? AND time < ?"
        sql = f"SELECT {', '.join([*by, f'({inner})'])} FROM remit_facets f WHERE {where}"
        counts += [row for row in tx.execute(sql, (*time_range(part), *values)) if row[-1]]
    return counts


def by_stored_status(query: Query, now: int) -> list[Query]:
    """A row stays `pending` for a while after its wait has run out."""
    (since, until), overdue = time_range(query), now - APPROVAL_WAIT + 1
    if query.status == Status.PENDING:
        return [query._replace(since=max(since, overdue))]
    if query.status == Status.EXPIRED:
        return [query, query._replace(status=Status.PENDING, until=min(until, overdue))]
    return [query]


def time_range(query: Query) -> tuple[int, int]:
    return -_NEVER if query.since is None else query.since, _NEVER if query.until is None else query.until


def facet_conditions(query: Query) -> Iterator[Condition]:
    for column, values in (("agent", query.agents), ("kind", query.kinds)):
        if values is not None:
            yield (f"f.{column} IN ({rows.marks(values)})" if values else "1 = 0", *values)
    for column in ("status", "verdict", "tool", "incident"):
        if getattr(query, column) is not None:
            yield f"f.{column} = ?", getattr(query, column)
    if query.rule is not None:
        yield "replace(rules, ?, '') <> rules", f" {query.rule} "
        if query.warn is not None:
            yield f"replace(warned, ?, '') {'<>' if query.warn else '='} warned", f" {query.rule} "
    elif query.warn is not None:
        yield (f"warned {'<>' if query.warn else '='} ''",)


def row_conditions(query: Query, now: int) -> Iterator[Condition]:
    """Every filter but `search`, for a statement that reads rows in the order of their positions."""
    if query.run_id is not None:
        yield "run = ?", run_scope(query.run_id)
    elif query.search is None and query.agents is not None:
        yield "agent = ?", *query.agents
    choices, values = [], []
    for part in by_stored_status(query, now):
        where, some = joined(facet_conditions(part))
        # `+ 0` keeps the database from reading by facet instead, and then having to sort.
        choices.append(
            f"time >= ? AND time < ? AND EXISTS (SELECT 1 FROM remit_facets f WHERE f.id = facet + 0 AND {where})"
        )
        values += [*time_range(part), *some]
    yield f"({' OR '.join(choices)})", *values


def joined(conditions: Iterable[Condition]) -> tuple[str, list[Any]]:
    parts = list(conditions)
    values = [rows.searchable(str(value)) if isinstance(value, str) else value for _, *some in parts for value in some]
    return " AND ".join(sql for sql, *_ in parts) or "1 = 1", values


def ordered_select(
    columns: str, tables: str, query: Query, conditions: Iterable[Condition], position: str = "position"
) -> tuple[str, list[Any]]:
    past_cursor = [] if query.cursor is None else [(f"{position} {'>' if query.oldest_first else '<'} ?", query.cursor)]
    where, values = joined([*conditions, *past_cursor])
    return f"SELECT {columns} FROM {tables} WHERE {where} ORDER BY {position} {_direction(query)}", values


def _direction(query: Query) -> str:
    return "ASC" if query.oldest_first else "DESC"


def _found_by_facets(tx: SqlTransaction, query: Query) -> list[Place]:
    wanted, (since, until), way = query.limit + 1, time_range(query), _direction(query)
    after, before = (since, -1), (until, -1)
    if query.cursor is not None:
        row = tx.execute("SELECT time FROM remit_records WHERE position = ?", (query.cursor,)).fetchone()
        cursor = (-_NEVER if row is None else row[0], query.cursor)  # Only the oldest records are ever deleted.
        after, before = (max(after, cursor), before) if query.oldest_first else (after, min(before, cursor))
    within = f"(time, position) > (?, ?) AND (time, position) < (?, ?) ORDER BY time {way}, position {way}"
    where, values = joined(facet_conditions(query))
    first = f"SELECT position FROM remit_records WHERE facet = f.id AND {within} LIMIT 1"
    firsts = (
        f"SELECT f.id, r.time, r.position FROM remit_facets f JOIN remit_records r ON r.position = ({first}) "
        f"WHERE {where} ORDER BY r.time {way}, r.position {way} LIMIT ?"
    )
    found: list[Place] = []
    for facet, *place in tx.execute(firsts, (*after, *before, *values, wanted)).fetchall():
        if not after < tuple(place) < before:
            break
        sql = f"SELECT time, position FROM remit_records WHERE facet = ? AND {within} LIMIT ?"
        found += tx.execute(sql, (facet, *after, *before, wanted))
        found = sorted(found, reverse=not query.oldest_first)[:wanted]
        if len(found) == wanted:
            after, before = (after, found[-1]) if query.oldest_first else (found[-1], before)
    return found


def newest(tx: SqlTransaction) -> dict[str, int]:
    """The position of each agent's latest record."""
    latest = "SELECT position FROM remit_records WHERE agent = a.agent ORDER BY position DESC LIMIT 1"
    found = tx.execute(f"SELECT agent, ({latest}) FROM (SELECT DISTINCT agent FROM remit_facets) AS a")
    return {agent: position for agent, position in found if position is not None}
