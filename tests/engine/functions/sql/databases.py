"""What real databases make of a statement, and what `sql` leaves out of that."""

import re
import sqlite3
from contextlib import closing

import psycopg

from remit_engine.functions import registry
from remit_engine.unknown import Unknown
from tests.engine.functions.asking import call

registry.load_operators(["sql"])

_WRITES = {sqlite3.SQLITE_INSERT: "insert", sqlite3.SQLITE_UPDATE: "update", sqlite3.SQLITE_DELETE: "delete"}
_DEPENDENCIES = """
    SELECT DISTINCT c.relname, a.attname FROM pg_rewrite r
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
    JOIN pg_class c ON d.refclassid = 'pg_class'::regclass AND c.oid = d.refobjid AND c.oid <> r.ev_class
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = d.refobjsubid
    WHERE r.ev_class = 'probe'::regclass
"""


def sqlite_sees(database, statement):
    """The tables, the columns and the kinds of write that the authorizer is asked about, or None if it is refused."""
    tables, columns, writes = set(), set(), set()

    def authorize(action, table, column, *_):
        if action in _WRITES:
            tables.add(table), writes.add(_WRITES[action])
        elif action == sqlite3.SQLITE_READ and column:
            tables.add(table), columns.add(column)
        elif action == sqlite3.SQLITE_READ and not re.search(rf"(?i)\b{table}(\(\w+\))? AS \(", statement):
            tables.add(table)  # Where no column is read, it gives `WITH` names too.
        return sqlite3.SQLITE_OK

    database.set_authorizer(authorize)
    try:
        with closing(database.execute(f"EXPLAIN {statement}")):
            return tables, columns, writes
    except (sqlite3.Error, ValueError):
        return None
    finally:
        database.set_authorizer(None)


def postgres_sees(connection, query):
    """The tables and the columns that a view of the query depends on, or None if it is refused."""
    try:
        with connection.transaction(force_rollback=True):
            connection.execute(f"CREATE TEMP VIEW probe AS SELECT 1 FROM (\n{query}\n) q".encode(), prepare=True)
            rows = connection.execute(_DEPENDENCIES).fetchall()
    except psycopg.Error:
        return None
    return {table for table, _ in rows}, {column for _, column in rows if column}


def postgres_refuses_to_write(connection, statement):
    """Runs the statement in a read-only transaction. None if it fails for another reason."""
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("SET TRANSACTION READ ONLY")
            connection.execute(statement.encode(), prepare=False)
    except psycopg.errors.ReadOnlySqlTransaction:
        return True
    except psycopg.Error:
        return None
    return False


def read(text, dialect):
    """The statements, or None if the text is unknown."""
    statements = call("sql", text, dialect)
    return None if isinstance(statements, Unknown) else statements


def left_out(statements, part, names):
    """Those of the names that are surely not among the statements' `tables` or `columns`."""
    listed = [name for statement in statements for name in statement[part]]
    if any(isinstance(name, Unknown) for name in listed):
        return set()
    return {name for name in names if name.lower() not in {each.parts[-1].text.lower() for each in listed}}


def only_selects(statements):
    return all(statement["kind"] == "select" for statement in statements)
