"""The store in one SQLite file, which the processes of one machine share.

The file, and what SQLite keeps beside it, can be read only by their owner (on POSIX; on Windows they take the folder's
permissions). A run that loses a report while the file cannot be written is noted as an empty file in a folder beside
it, since the process that knows, such as a hook, may be about to end.
"""

from __future__ import annotations

import os
import sqlite3
import time
from contextlib import suppress

from remit.gate.errors import StoreError
from remit.gate.stores.base import Clock
from remit.gate.stores.sql.connection import Connection
from remit.gate.stores.sql.store import WAIT_SECONDS, SqlStore
from remit_engine import RUN, digest

IN_MEMORY = ":memory:"
_CONNECTIONS = 8
# A decision changes a little of about eight pages. So smaller pages, copied from the log less often, are quicker.
_PAGE_BYTES = 2_048
_LOG_PAGES = 10_000
_CACHE_KIB = 16_384  # Room for the inner pages of the indexes of millions of records.
_TURN_SECONDS = 0.05
"""How long SQLite itself waits for a lock. It looks ever less often, so a longer wait would lose to each newcomer."""

_SPELLINGS = {"serial": "INTEGER PRIMARY KEY", "key": "TEXT", "compact": "WITHOUT ROWID"}


class SqliteStore(SqlStore):
    spellings = _SPELLINGS
    failures = (sqlite3.Error, OSError)

    def __init__(self, path: str, clock: Clock, *, durable: bool, must_exist: bool) -> None:
        super().__init__(1 if path == IN_MEMORY else _CONNECTIONS, must_exist=must_exist)
        self.name = path
        self._path = path if path == IN_MEMORY else os.path.realpath(path)
        self._notes = None if path == IN_MEMORY else f"{self._path}-lost"
        self._clock, self._durable = clock, durable

    def _connect(self) -> Connection:
        if self._must_exist and not os.path.exists(self._path):
            raise StoreError(f"there is no store at {self.name}")
        if self._path != IN_MEMORY and not self._must_exist:
            _create_privately(self._path, make_folders=os.path.isabs(self.name))
        connection = sqlite3.connect(self._path, timeout=_TURN_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            if not self._must_exist:  # It would change a file that turns out to be another program's.
                self._insist(connection, f"PRAGMA page_size = {_PAGE_BYTES}")
                self._insist(connection, "PRAGMA journal_mode = WAL")
            self._insist(connection, f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            connection.execute("PRAGMA secure_delete = ON")  # A settled call's whole event must not linger.
        except BaseException:
            connection.close()
            raise
        return connection

    def _begin(self, connection: Connection, lock: str | None, wait_s: float) -> int:
        if lock is None:
            connection.execute("BEGIN")
            self._insist(connection, "PRAGMA schema_version")  # A reader's lock comes with its first read.
        else:
            self._insist(connection, "BEGIN IMMEDIATE", wait_s)
        return self._clock()

    def _insist(self, connection: Connection, sql: str, wait_s: float = WAIT_SECONDS) -> None:
        """Run a statement that takes a lock."""
        deadline = time.monotonic() + wait_s
        while True:
            try:
                connection.execute(sql).fetchall()
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            if time.monotonic() > deadline:
                raise self._too_busy()
            time.sleep(0.002)  # While processes race to set up a new file, SQLite fails at once.

    def _scrub(self, connection: Connection) -> None:
        # The write-ahead log still has the pages as they were. A reader in the way leaves them until the next time.
        with suppress(sqlite3.Error):
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _has_tables(self, connection: Connection) -> bool:
        return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'remit_formats'").fetchall())

    def turn_of(self, agent: str) -> str:
        return ""  # SQLite has one lock for all.

    def _note_lost(self, agent: str, scope: str) -> None:
        super()._note_lost(agent, scope)
        if self._notes is None:
            return
        for _ in range(3):  # Another process may remove the folder between the two steps.
            with suppress(OSError):
                os.mkdir(self._notes, 0o700)
            with suppress(OSError):
                os.close(os.open(self._note_path(agent, scope), os.O_CREAT, 0o600))
                return

    def _lost_scopes(self, agent: str) -> list[str]:
        scopes = super()._lost_scopes(agent)
        if self._notes is not None and os.access(self._notes, os.F_OK):
            with suppress(FileNotFoundError):
                notes = (name.partition(".") for name in os.listdir(self._notes))
                scopes += [RUN + run for owner, _, run in notes if owner == digest(agent)]
        return scopes

    def _forget_lost(self, agent: str, scope: str) -> None:
        super()._forget_lost(agent, scope)
        if self._notes is not None:
            with suppress(OSError):
                os.remove(self._note_path(agent, scope))
                os.rmdir(self._notes)

    def _note_path(self, agent: str, scope: str) -> str:
        return f"{self._notes}{os.sep}{digest(agent)}.{scope.removeprefix(RUN)}"


def _create_privately(path: str, *, make_folders: bool) -> None:
    if make_folders:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    try:
        # Never open one that exists: closing it would drop the locks that this process holds on it.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        if os.path.isfile(path) and os.path.getsize(path) == 0:
            os.chmod(path, 0o600)
