"""The store on PostgreSQL, which many hosts share. The database's clock is the one that counts.

An agent's lock is an advisory lock, so it needs no row. Each writer also shares one lock that administration takes for
itself, so once a revocation or a pause is acknowledged, no transaction that missed it is still running.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.errors import StoreError
from remit.gate.stores.base import Clock
from remit.gate.stores.sql.connection import Connection, Cursor
from remit.gate.stores.sql.store import WAIT_SECONDS, SqlStore
from remit_engine import digest

MAX_CONNECTIONS = 10
_RETRY_SECONDS = 0.1
_SPELLINGS = {"serial": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "key": 'TEXT COLLATE "C"', "compact": ""}
_NOW = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
_SESSION = (
    f"SET lock_timeout = '{WAIT_SECONDS}s';"
    # A host that hangs, or drops off the network, must not keep its agent's lock.
    f"SET idle_in_transaction_session_timeout = '{4 * WAIT_SECONDS}s';"
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
)


@lru_cache(maxsize=512)
def _translate(sql: str) -> bytes:
    return sql.replace("%", "%%").replace("?", "%s").encode()


def _lock_key(name: str) -> int:
    return int(digest(f"remit:{name}")[:15], 16)


class _Connection:
    def __init__(self, raw: psycopg.Connection[Any]) -> None:
        self.raw = raw

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Cursor:
        if sql == "COMMIT" and self.raw.info.transaction_status == psycopg.pq.TransactionStatus.INERROR:
            raise psycopg.OperationalError("a statement failed")  # PostgreSQL would roll back, and report no error.
        return self.raw.execute(_translate(sql), parameters)

    def executemany(self, sql: str, rows: Sequence[Sequence[Any]], /) -> None:
        if len(rows) == 1:  # The driver's pipeline costs more than it saves.
            self.execute(sql, rows[0])
        elif rows:
            self.raw.cursor().executemany(_translate(sql), rows)

    def close(self) -> None:
        self.raw.close()


class PostgresStore(SqlStore):
    spellings = _SPELLINGS
    failures = (psycopg.Error,)

    def __init__(self, url: str, clock: Clock | None, *, must_exist: bool) -> None:
        super().__init__(MAX_CONNECTIONS, must_exist=must_exist)
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            # Its message would quote the URL, password and all.
            raise StoreError("the store's URL is not like postgresql://user:password@host:port/database") from None
        self._options: dict[str, Any] = {"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": 4000 * WAIT_SECONDS}
        self._options |= {**given, "client_encoding": "utf8"}
        self._clock = clock
        self._retrying: set[str] = set()  # Agents.
        self._retrying_lock = threading.Lock()
        self.name = f"postgresql://{given.get('host', '')}/{given.get('dbname', '')}"

    def _connect(self) -> Connection:
        raw = psycopg.connect(autocommit=True, **self._options)
        encoding = raw.info.parameter_status("server_encoding")
        if encoding != "UTF8":  # It would refuse some events' text, or keep it unchecked.
            raw.close()
            raise StoreError(
                f"the store {self.name} has the encoding {encoding}; create the database with ENCODING 'UTF8'"
            )
        raw.execute(_SESSION)
        return _Connection(raw)

    def _begin(self, connection: Connection, lock: str | None, wait_s: float) -> int:
        """The wait is always the session's `lock_timeout`."""
        assert isinstance(connection, _Connection)
        if lock is None:
            # The best plan for a list depends on how common its filters' values are.
            steps = ["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "SET LOCAL plan_cache_mode = force_custom_plan"]
        else:
            # A snapshot taken before the lock would miss what the writer before this one did.
            steps = ["BEGIN ISOLATION LEVEL READ COMMITTED", f"SELECT pg_advisory_xact_lock({_lock_key(lock)})"]
            if lock != ADMINISTRATION:
                steps.insert(1, f"SELECT pg_advisory_xact_lock_shared({_lock_key(ADMINISTRATION)})")
        cursor = connection.raw.execute(";".join([*steps, _NOW]).encode(), prepare=False)
        while cursor.nextset():
            pass
        return int(cursor.fetchall()[0][0]) if self._clock is None else self._clock()

    def _has_tables(self, connection: Connection) -> bool:
        # `to_regclass` answers from a cache, which may not have heard of tables made during the wait for the lock.
        sql = "SELECT 1 FROM pg_tables WHERE tablename = 'remit_formats' AND schemaname = ANY (current_schemas(false))"
        return bool(connection.execute(sql).fetchall())

    def _is_broken(self, connection: Connection) -> bool:
        assert isinstance(connection, _Connection)
        return connection.raw.closed

    def _note_lost(self, agent: str, scope: str) -> None:
        """Other hosts go on deciding for the run, so its loss must not wait until this one next has work."""
        with self._retrying_lock:
            super()._note_lost(agent, scope)
            if agent not in self._retrying:
                self._retrying.add(agent)
                threading.Thread(target=self._record_losses, args=[agent], name="remit-lost", daemon=True).start()

    def _record_losses(self, agent: str) -> None:
        while True:
            time.sleep(_RETRY_SECONDS)
            with self._retrying_lock:
                if not self._lost_scopes(agent):
                    return self._retrying.remove(agent)
            with suppress(StoreError), self.write(agent):
                pass
