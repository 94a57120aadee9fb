"""Stores, by URL. Each is imported only if it is asked for."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from remit.gate.clock import system_clock
from remit.gate.errors import StoreError

if TYPE_CHECKING:
    from remit.gate.stores.base import Clock, Store
    from remit.gate.stores.sql.store import SqlStore

DEFAULT_STORE = "sqlite:///remit.db"
_MEMORY = ("memory", "memory:", "memory://", ":memory:")


def open_store(url: str | os.PathLike[str], *, clock: Clock | None = None, durable: bool = True) -> Store:
    """`memory:`, `postgresql://…`, `sqlite:///relative.db`, `sqlite:////absolute.db`, or a SQLite file's path.

    It connects on first use. `clock` replaces the store's own, for tests. A SQLite store that is not `durable` still
    survives its process being killed, but may lose its last transactions if the machine loses power.
    """
    if url in _MEMORY:
        from remit.gate.stores.memory import MemoryStore

        return MemoryStore(clock or system_clock)
    return open_database(url, clock=clock, durable=durable)


def open_database(
    url: str | os.PathLike[str], *, clock: Clock | None = None, durable: bool = True, must_exist: bool = False
) -> SqlStore:
    """Like `open_store`, for a host that needs SQL: here `memory:` is a SQLite database in memory.

    A command that only reads says that the store `must_exist`, so that a typo in the URL makes no empty one.
    """
    url = os.fspath(url)
    if url.startswith(("postgresql://", "postgres://")):
        from remit.extras import needs_extra

        with needs_extra("postgres", "a PostgreSQL store"):
            from remit.gate.stores.sql.postgres import PostgresStore
        return PostgresStore(url, clock, must_exist=must_exist)
    from remit.gate.stores.sql.sqlite import IN_MEMORY, SqliteStore

    path = IN_MEMORY if url in _MEMORY else sqlite_path(url)
    return SqliteStore(path, clock or system_clock, durable=durable, must_exist=must_exist)


def sqlite_path(url: str) -> str:
    path = url.removeprefix("sqlite:///")
    if not path or "://" in path or "\0" in path or path.startswith("sqlite:"):
        # The URL is not quoted, since it may hold a password.
        raise StoreError("a store is memory:, sqlite:///relative.db, sqlite:////absolute.db, postgresql://… or a path")
    return os.path.expanduser(path)
