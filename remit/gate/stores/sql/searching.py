"""Finding records by their words, through an index that a server fills in the background.

The rarest word's records are looked through a stretch at a time, along with those that are not in the index yet. Words
that are each common and seldom meet could take long, so a page ends when its time is up, and the next goes on.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from remit.gate.records.query import Query, words_in
from remit.gate.stores.sql import listing, rows
from remit.gate.stores.sql.listing import Condition
from remit.gate.stores.sql.transaction import SqlTransaction

FEW = 2_000
"""So many records can be looked through in place of the index."""

STRETCH = 2_000
SECONDS = 0.05

_COMMON = 10_000  # A word's uses are not counted past this.


class _Source(NamedTuple):
    """Some of the records to look through, as `r`. No record is in two sources."""

    tables: str
    conditions: Sequence[Condition]
    position: str = "r.position"  # The column to order by.


def positions(tx: SqlTransaction, query: Query) -> tuple[list[int], int | None]:
    """Those of the page's records and of one more, in order. If time ran out first, also the cursor to go on from."""
    deadline, wanted = time.monotonic() + SECONDS, query.limit + 1
    if (few := _without_index(tx, query)) is not None:
        return list(islice(_matches(tx, query, [few], None), wanted)), None
    uses = "SELECT count(*) FROM (SELECT 1 FROM remit_words WHERE word = ? LIMIT ?) AS uses"
    rarest, *others = sorted(words_in(query.search), key=lambda word: tx.execute(uses, (word, _COMMON)).fetchone()[0])
    sources = [_indexed(rarest, others), *_not_indexed(tx, query)]
    found: list[int] = []
    while True:
        sql, values = listing.ordered_select("position", "remit_words", query, [("word = ?", rarest)])
        row = tx.execute(f"{sql} LIMIT 1 OFFSET ?", (*values, STRETCH)).fetchone()
        end = None if row is None else row[0]
        found += islice(_matches(tx, query, sources, end), wanted - len(found))
        if end is None or len(found) == wanted:
            return found, None
        if time.monotonic() > deadline:
            return found, end
        query = query._replace(cursor=end)


def unindexed(tx: SqlTransaction) -> list[tuple[str, int]]:
    """Each agent with records whose words are not in the index, and the position up to which they are."""
    indexed = dict(tx.execute("SELECT agent, position FROM remit_indexed").fetchall())
    newest = listing.newest(tx)
    return [(agent, indexed.get(agent, 0)) for agent in newest if newest[agent] > indexed.get(agent, 0)]


def _without_index(tx: SqlTransaction, query: Query) -> _Source | None:
    """The records that the other filters leave, if they are a run's or few."""
    if query.run_id is not None:
        return _Source("remit_records r", [])
    found: list[int] = []
    for part in listing.by_stored_status(query, tx.now):
        in_time = ("facet = f.id AND time >= ? AND time < ?", *listing.time_range(part))
        where, values = listing.joined([*listing.facet_conditions(part), in_time])
        sql = f"SELECT position FROM remit_facets f CROSS JOIN remit_records WHERE {where} LIMIT ?"
        found += [position for (position,) in tx.execute(sql, (*values, FEW + 1))]
    if len(found) > FEW:
        return None
    return _Source("remit_records r", [(f"r.position IN ({', '.join(map(str, found)) or 'NULL'})",)])


def _indexed(rarest: str, others: Sequence[str]) -> _Source:
    also = "EXISTS (SELECT 1 FROM remit_words WHERE word = ? AND position = w.position)"
    conditions = [("w.word = ? AND r.position = w.position", rarest), *((also, word) for word in others[:2])]
    return _Source("remit_words w CROSS JOIN remit_records r", conditions, "w.position")


def _not_indexed(tx: SqlTransaction, query: Query) -> Iterator[_Source]:
    for agent, indexed in unindexed(tx):
        if query.agents is None or agent in query.agents:
            yield _Source("remit_records r", [("agent = ? AND r.position > ?", agent, indexed)])


def _matches(tx: SqlTransaction, query: Query, sources: Sequence[_Source], end: int | None) -> Iterator[int]:
    """From the query's cursor through `end`. SQL narrows the candidates, and `Query.selects` has the last word."""
    common = list(listing.row_conditions(query, tx.now))
    common += [("lower(event) || lower(body) LIKE ?", f"%{word}%") for word in words_in(query.search) if word.isascii()]
    candidates = []
    for tables, conditions, column in sources:
        within = [] if end is None else [(f"{column} {'<=' if query.oldest_first else '>='} ?", end)]
        sql, values = listing.ordered_select("r.position", tables, query, [*conditions, *within, *common], column)
        candidates.append(_in_batches(tx, sql, values, query.limit + 1))
    for (position,) in merge(*candidates, reverse=not query.oldest_first):
        row = tx.execute(f"SELECT {rows.COLUMNS} FROM remit_records WHERE position = ?", (position,)).fetchone()
        if query.selects(rows.record_of(row).at(tx.now)):
            yield position


def _in_batches(tx: SqlTransaction, sql: str, values: list[Any], size: int) -> Iterator[tuple[int]]:
    """A statement's rows, of which the first batch is nearly always enough."""
    done = 0
    while True:
        batch = tx.execute(f"{sql} LIMIT ? OFFSET ?", (*values, size, done)).fetchall()
        yield from batch
        if len(batch) < size:
            return
        size, done = 2 * size, done + size
