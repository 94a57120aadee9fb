"""Holds `sql` to real queries: `python -m benchmarks.sql_queries DATA`.

DATA holds `spider.jsonl`, itself or in `sql/`: on each line a `query`, with the `tables` and `columns` that SQLite's
authorizer saw. The schemas are not there, so empty tables are made up for each query, and scratch SQLite and
PostgreSQL databases explain it. Nothing is run. Exits with 1 if an answer leaves something out, or under 95% are known.
"""

from __future__ import annotations

import argparse
import json
import re
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg

from remit_engine import Unknown
from tests.engine.functions.sql.databases import left_out, only_selects, read, sqlite_sees
from tests.postgres import Cluster


def schemas(case: dict[str, Any]) -> Iterator[list[str]]:
    """Guesses. Every table has each column, but one that the query leaves bare goes to a single table."""
    query, tables = case["query"], case["tables"]

    def declared(column: str) -> str:
        is_text = re.search(rf"""(?i)\b{column}\s*(?:!?=|LIKE)\s*['"]""", query)
        return f'"{column}" {"text" if is_text else "numeric"}'

    bare = [column for column in case["columns"] if re.search(rf"(?i)(?<![.\w]){column}\b", query)]
    for owner in (None, *tables):
        held = {name: [c for c in case["columns"] if owner in (None, name) or c not in bare] for name in tables}
        yield [f'CREATE TABLE "{name}" ({", ".join(["_ int", *map(declared, own)])})' for name, own in held.items()]


def seen_by_sqlite(case: dict[str, Any]) -> Any:
    for schema in schemas(case):
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(";".join(schema))
            if seen := sqlite_sees(database, case["query"]):
                return seen
    return None


def postgres_plan(connection: psycopg.Connection[Any], case: dict[str, Any]) -> str | None:
    for schema in schemas(case):
        with suppress(psycopg.Error), connection.transaction(force_rollback=True):
            connection.execute(";".join(schema).encode())
            connection.execute("SET TRANSACTION READ ONLY")
            return str(connection.execute(f"EXPLAIN (FORMAT JSON) {case['query']}".encode(), prepare=True).fetchall())
    return None


def outcomes(case: dict[str, Any], connection: psycopg.Connection[Any]) -> Iterator[str]:
    statements = read(case["query"], "sqlite")
    if statements is None or not only_selects(statements):
        return
    yield "known"
    if not any(isinstance(name, Unknown) for each in statements for name in each["columns"]):
        yield "known, with every column"
        if {str(name) for each in statements for name in each["columns"]} == {*case["columns"]}:
            yield "known, with just the authorizer's columns"
    if seen := seen_by_sqlite(case):
        yield "explained by SQLite"
    for tables, columns, *_ in filter(None, [(case["tables"], case["columns"]), seen]):
        if missing := left_out(statements, "tables", tables) | left_out(statements, "columns", columns):
            print(f"leaves out {missing}: {case['query']!a}", file=sys.stderr)
            yield "wrong"
    if plan := postgres_plan(connection, case):
        yield "explained by PostgreSQL"
        if re.search("ModifyTable|LockRows", plan) and only_selects(read(case["query"], "postgres") or [{"kind": ""}]):
            yield "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    file = (data / "sql" if (data / "sql").is_dir() else data) / "spider.jsonl"
    cases = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    counts = Counter({"wrong": 0})
    with Cluster() as cluster, psycopg.connect(cluster.new_url(), autocommit=True) as connection:
        counts.update(outcome for case in cases for outcome in outcomes(case, connection))
    start = time.process_time()
    for case in cases:
        read(case["query"], "sqlite")
    print(f"{len(cases)} queries, {(time.process_time() - start) / len(cases) * 1e3:.2f} ms of CPU for each")
    for name, count in counts.most_common():
        print(f"{count:5}  {name}")
    return 1 if counts["wrong"] or counts["known"] < 0.95 * len(cases) else 0


if __name__ == "__main__":
    sys.exit(main())
