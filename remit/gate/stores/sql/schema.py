"""The tables, written once for SQLite and PostgreSQL.

Each format is listed as the steps that lead to it from the one before: statements, or functions that rewrite rows. A
released format is never edited: a change is a new one at the end. `{serial}`, `{key}` and `{compact}` stand for what
the two databases spell differently.
"""

from collections.abc import Callable, Sequence

from remit.gate.stores.sql import format_1
from remit.gate.stores.sql.connection import Connection

_FIRST = (
    "CREATE TABLE remit_formats (format INTEGER PRIMARY KEY)",
    """CREATE TABLE remit_cells (
        agent {key} NOT NULL, scope {key} NOT NULL, cell {key} NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (agent, scope, cell)) {compact}""",
    """CREATE TABLE remit_queues (
        agent {key} NOT NULL, queue {key} NOT NULL, time BIGINT NOT NULL, scope {key} NOT NULL,
        PRIMARY KEY (agent, queue, time, scope)) {compact}""",
    """CREATE TABLE remit_records (
        position {serial}, id {key} NOT NULL UNIQUE, agent {key} NOT NULL, run {key}, time BIGINT NOT NULL, kind TEXT,
        tool TEXT, status TEXT NOT NULL, verdict TEXT NOT NULL, incident TEXT, size INTEGER NOT NULL,
        body TEXT NOT NULL, event TEXT NOT NULL)""",
    "CREATE INDEX remit_records_by_agent ON remit_records (agent, position)",
    "CREATE INDEX remit_records_by_run ON remit_records (run, position)",
    "CREATE INDEX remit_records_objected ON remit_records (verdict, position) WHERE verdict <> 'allow'",
    "CREATE INDEX remit_records_pending ON remit_records (position) WHERE status = 'pending'",
    "CREATE INDEX remit_records_incidents ON remit_records (incident, position) WHERE incident IS NOT NULL",
    """CREATE TABLE remit_waiting (
        id {key} PRIMARY KEY, agent {key} NOT NULL, time BIGINT NOT NULL, whole TEXT NOT NULL)""",
    "CREATE INDEX remit_waiting_by_time ON remit_waiting (agent, time)",
    """CREATE TABLE remit_audit (
        chain {key} NOT NULL, number BIGINT NOT NULL, time BIGINT NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
        subject TEXT NOT NULL, detail TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (chain, number)) {compact}""",
    """CREATE TABLE remit_agents (
        id {key} PRIMARY KEY, owner TEXT NOT NULL, revision BIGINT NOT NULL, epoch BIGINT NOT NULL,
        paused INTEGER NOT NULL, created BIGINT NOT NULL, profile TEXT NOT NULL, digest TEXT NOT NULL,
        plan TEXT NOT NULL, sources TEXT, review TEXT NOT NULL)""",
    """CREATE TABLE remit_people (
        id {key} PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, created BIGINT NOT NULL, removed BIGINT)""",
    """CREATE TABLE remit_keys (
        digest {key} PRIMARY KEY, kind TEXT NOT NULL, holder {key} NOT NULL, created BIGINT NOT NULL, until BIGINT)""",
    "CREATE INDEX remit_keys_by_holder ON remit_keys (holder)",
)

_SECOND = (
    """CREATE TABLE remit_facets (
        id BIGINT PRIMARY KEY, agent {key} NOT NULL, kind TEXT, tool TEXT, status TEXT NOT NULL, verdict TEXT NOT NULL,
        incident TEXT, rules TEXT NOT NULL, warned TEXT NOT NULL) {compact}""",
    "CREATE INDEX remit_facets_by_agent ON remit_facets (agent)",
    "ALTER TABLE remit_records ADD COLUMN facet BIGINT",
    "DROP INDEX remit_records_objected",
    "DROP INDEX remit_records_pending",
    "DROP INDEX remit_records_incidents",
    format_1.rewrite_records,
    "CREATE INDEX remit_records_by_facet ON remit_records (facet, time, position)",
    format_1.rewrite_waiting,
    format_1.rewrite_cells,
    "CREATE TABLE remit_words (word {key} NOT NULL, position BIGINT NOT NULL, PRIMARY KEY (word, position)) {compact}",
    "CREATE TABLE remit_indexed (agent {key} PRIMARY KEY, position BIGINT NOT NULL)",
    format_1.index_words,
    # The rest is the server's.
    "ALTER TABLE remit_people ADD COLUMN group_names TEXT NOT NULL DEFAULT '[]'",
    """CREATE TABLE remit_revisions (
        agent {key} NOT NULL, number BIGINT NOT NULL, status TEXT NOT NULL, created BIGINT, profile TEXT NOT NULL,
        digest TEXT NOT NULL, review TEXT NOT NULL, plan TEXT NOT NULL, sources TEXT, PRIMARY KEY (agent, number))""",
    """INSERT INTO remit_revisions SELECT id, revision, 'live', CASE WHEN revision = 1 THEN created END, profile,
        digest, review, plan, sources FROM remit_agents""",
    # An agent's `plan` is the one that runs, with the baseline under it.
    "ALTER TABLE remit_agents RENAME TO remit_old_agents",
    """CREATE TABLE remit_agents (
        id {key} PRIMARY KEY, owner TEXT NOT NULL, revision BIGINT NOT NULL, epoch BIGINT NOT NULL,
        paused INTEGER NOT NULL, paused_by TEXT, archived INTEGER NOT NULL, created BIGINT NOT NULL,
        profile TEXT NOT NULL, digest TEXT NOT NULL, review TEXT NOT NULL, plan TEXT NOT NULL)""",
    """INSERT INTO remit_agents SELECT id, owner, revision, epoch, paused, (
            SELECT who FROM remit_audit WHERE chain = '@administration' AND action = 'pause' AND subject = id
            AND paused = 1 ORDER BY number DESC LIMIT 1
        ), 0, created, profile, digest, review, plan FROM remit_old_agents""",
    "DROP TABLE remit_old_agents",
    "CREATE TABLE remit_settings (name {key} PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE remit_notices (
        position {serial}, id {key} NOT NULL, created BIGINT NOT NULL, due BIGINT NOT NULL, attempts INTEGER NOT NULL,
        body TEXT NOT NULL)""",
    "CREATE INDEX remit_notices_by_due ON remit_notices (due, position)",
)

FORMATS: Sequence[Sequence[str | Callable[[Connection, int], None]]] = (_FIRST, _SECOND)
