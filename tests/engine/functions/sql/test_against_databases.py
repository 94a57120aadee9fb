"""`sql` never names less than a real database sees, and never calls a write a select."""

import os
import random
import sqlite3
from contextlib import closing

import psycopg
import pytest
import sqlglot

from remit_engine.functions.sql import vocabulary
from tests.engine.functions.sql import databases
from tests.engine.functions.sql.databases import left_out, only_selects, read
from tests.engine.functions.sql.generate import COLUMNS, SCHEMA, TABLES, Writer
from tests.postgres import postgres_url  # noqa: F401

COUNT = int(os.environ.get("SQL_STATEMENTS", 400))
PLACES = (
    "SELECT {0} FROM t", "SELECT {0} x, 1 FROM t", "SELECT {0} 'x' FROM t", "SELECT 1 FROM t WHERE {0} - a IN (1)",
    "SELECT max({0}) FROM t ORDER BY 1", "SELECT 1 FROM t ORDER BY {0}", "SELECT t.{0} FROM t", "SELECT a FROM {0}",
    "SELECT x.a FROM t, {0} x", "SELECT a, {0} FROM t", "SELECT 1 FROM t WHERE a = 1 AND {0} = 1", "SELECT -{0} FROM t",
    "SELECT 1 FROM t GROUP BY a, {0}", "SELECT 1 FROM t JOIN {0} ON 1 = 1", "SELECT coalesce(a, {0}) + {0} FROM t",
)  # fmt: skip


@pytest.fixture
def postgres(postgres_url):  # noqa: F811
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("SET statement_timeout = '2s'")
        yield connection


def keywords(dialect):
    """Each word that sqlglot or Remit gives a meaning, and that someone may still name a column or a table."""
    grammar = sqlglot.Dialect.get_or_raise(dialect)
    known = [*grammar.tokenizer_class.KEYWORDS, *grammar.parser_class.NO_PAREN_FUNCTION_PARSERS, *vocabulary.SYNTAX]
    words = sorted(
        {word.lower() for phrase in known for word in phrase.split() if word.isidentifier()} - {"true", "false"}
    )
    return words if COUNT > 400 else random.Random(1).sample(words, 40)


def compare(texts, dialect, sees):
    """The share of the texts that the database takes which `sql` knows."""
    taken, known, wrong = 0, 0, []
    for text in texts:
        if (seen := sees(text)) is None:
            continue
        taken += 1
        if (statements := read(text, dialect)) is None:
            continue
        known += 1
        kinds = {statement["kind"] for statement in statements}
        missing = left_out(statements, "tables", seen[0]) | left_out(statements, "columns", seen[1])
        if missing := missing.union(*(writes - kinds for writes in seen[2:])):
            wrong.append(f"{text!r} lacks {missing}")
    assert not wrong, "\n".join(sorted(wrong, key=len)[:40])
    assert taken > len(texts) / 4
    return known / taken


def test_generated_statements_against_sqlites_authorizer():
    writer = Writer(random.Random(1), "sqlite")
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(";".join(SCHEMA))
        texts = [writer["statement"] for _ in range(COUNT)]
        assert compare(texts, "sqlite", lambda text: databases.sqlite_sees(database, text)) > 0.9


def test_keywords_as_names_against_sqlites_authorizer():
    words = keywords("sqlite")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t (a, {', '.join(f'[{word}]' for word in words)})")
        database.executescript(";".join(f"CREATE TABLE [{word}] (a)" for word in words))
        texts = [place.format(word) for word in words for place in PLACES]
        assert compare(texts, "sqlite", lambda text: databases.sqlite_sees(database, text)) > 0.9


def test_generated_queries_against_what_a_postgres_view_depends_on(postgres):
    writer = Writer(random.Random(2), "postgres")
    postgres.execute(";".join(SCHEMA))
    texts = [writer["query"] for _ in range(COUNT // 2)]
    assert compare(texts, "postgres", lambda text: databases.postgres_sees(postgres, text)) > 0.9


def test_keywords_as_names_against_postgres(postgres):
    words = [f'"{word}"' for word in keywords("postgres")]
    postgres.execute(f"CREATE TABLE t (a int, {', '.join(f'{word} int' for word in words)})")
    postgres.execute(";".join(f"CREATE TABLE {word} (a int)" for word in words))
    texts = [place.format(word.strip('"')) for word in words for place in PLACES]
    assert compare(texts, "postgres", lambda text: databases.postgres_sees(postgres, text)) > 0.9


def test_what_postgres_refuses_in_a_read_only_transaction_is_no_select(postgres):
    writer = Writer(random.Random(3), "postgres", "postgres writes")
    postgres.execute(";".join([*SCHEMA, "CREATE SEQUENCE serial"]))
    postgres.execute("CREATE FUNCTION bump(int) RETURNS bigint AS $$ SELECT nextval('serial') $$ LANGUAGE sql")
    postgres.execute(";".join(f"INSERT INTO {table} VALUES ({', '.join('1' * len(COLUMNS))})" for table in TABLES))
    called_select = {True: [], False: [], None: []}
    for text in (writer["statement"] for _ in range(COUNT)):
        statements = read(text, "postgres")
        refused = databases.postgres_refuses_to_write(postgres, text)
        called_select[refused].append(text if statements and only_selects(statements) else None)
    assert not any(called_select[True]), "\n".join(sorted(filter(None, called_select[True]), key=len)[:40])
    assert len(called_select[True]) > COUNT / 3
    assert len([*filter(None, called_select[False])]) > len(called_select[False]) / 2


def test_no_harmless_function_is_volatile_in_postgres_but_for_the_clock_and_chance(postgres):
    names = sorted(vocabulary.HARMLESS | vocabulary.BEFORE_BRACKETS)
    rows = postgres.execute("SELECT proname FROM pg_proc WHERE provolatile = 'v' AND proname = ANY (%s)", [names])
    assert {name for (name,) in rows} == {"clock_timestamp", "gen_random_uuid", "random"}
