"""The dialects that no database checks here, the limits, and what `sql` needs in order to run."""

import logging
import sys

import pytest

import remit
from remit_engine import Engine, PlanError
from remit_engine.functions.sql.scanning import MAX_DEPTH, MAX_LENGTH, MAX_TOKENS
from remit_engine.unknown import Unknown
from tests.engine.functions.asking import call
from tests.engine.functions.sql.databases import read
from tests.engine.hotel import policy

READINGS = r"""
mysql     | SELECT `a``b`, "x", 'y\'; DROP TABLE z' FROM T LIMIT 9, 5  | select T a`b 5
mysql     | SELECT 1--a FROM t # ; DROP TABLE t                         | select t a
mysql     | WITH t AS (SELECT 1) SELECT (WITH u AS (TABLE t) SELECT 1)  | select t ?
mysql     | SELECT any 'x', year 'y', date '2027-01-04' FROM t          | select t any,year
mysql     | SELECT a AS 'All of it', b AS "x", c AS '' FROM t           | select t a,b,c
mysql     | UPDATE :t SET a = 1                                         |
mysql     | SELECT 1 FROM dual                                          | select
mysql     | SELECT a FROM t LOCK IN SHARE MODE                          | other t a
mysql     | SELECT a FROM t INTO OUTFILE 'x'                            | other ? ?
mysql     | SELECT sleep(9)                                             | ? ? ?
mysql     | REPLACE INTO t (a) VALUES (1)                               | insert t a; update t a
mysql     | SELECT 1 /*!50000 , email */ FROM t                         |
mysql     | SELECT @a := 1                                              |
mysql     | SELECT 1.e(email) FROM t                                    |
mysql     | ANALYZE DELETE FROM t                                       |
tsql      | SELECT TOP 5 [email ] FROM dbo.t WITH (NOLOCK)              | select dbo.t email 5
tsql      | SELECT a FROM t WITH (UPDLOCK)                              | other t a
tsql      | SELECT a FROM #t UNION SELECT TOP 5 a FROM u                | select #t,u a
tsql      | SELECT NEXT VALUE FOR s                                     | ? ? s,?
tsql      | SELECT 1 SHUTDOWN                                           |
tsql      | SET NOCOUNT ON DELETE FROM t                                |
tsql      | BEGIN DELETE FROM t; END                                    |
tsql      | SELECT a FROM db..t                                         |
bigquery  | SELECT c.address.city, r'\'' FROM `p.d.customers` c         | select p.d.customers address,city
bigquery  | SELECT to_json_string(c) FROM d.customers c                 | select d.customers c,?
bigquery  | SELECT a FROM `d.events_*`                                  |
snowflake | SELECT "EMAIL", "Name" FROM t // ; DROP TABLE t             | select t Name,email
snowflake | CREATE OR REPLACE TABLE t (a int)                           | create t a; drop t a
snowflake | SELECT s.nextval                                            | ? ? nextval,?
snowflake | SELECT $2 FROM t                                            |
snowflake | SELECT a FROM TABLE('customers')                            |
duckdb    | FROM t                                                      | select t ?
duckdb    | WITH RECURSIVE t AS (FROM t SELECT a UNION SELECT 1) FROM t | select t a,?
duckdb    | SELECT a FROM 'secrets.csv'                                 |
duckdb    | SELECT 1 FROM (SUMMARIZE t)                                 |
redshift  | SELECT e FROM s.customers c, c.emails e                     | select s.customers e,emails
postgres  | SELECT b FROM customers c(a, b)                             | select customers b,?
postgres  | SELECT t FROM (SELECT count(*) AS t FROM t) t               | select t t
postgres  | SELECT (SELECT c FROM u) FROM t c                           | select t,u c,?
postgres  | SELECT j, 1 AS j FROM (t JOIN u ON true) j                  | select t,u j,?
postgres  | INSERT INTO t AS c (a) VALUES (1) RETURNING c               | insert t a,c,?
postgres  | INSERT INTO t (a) VALUES (1) RETURNING t                    | insert t a,t,?
postgres  | UPDATE t SET a = u FROM u                                   | update t,u a,u,?
postgres  | DELETE FROM t USING u x RETURNING x                         | delete t,u x,?
postgres  | SELECT system('a'), key(1)                                  | ? ? ?
postgres  | SELECT a FROM t TABLESAMPLE system(1)                       | select t a
postgres  | EXPLAIN (ANALYZE) DELETE FROM t                             | delete t
postgres  | ALTER TABLE a RENAME TO b; DROP SCHEMA s                    | alter a,b; drop s,?
postgres  | CREATE EXTENSION x; ROLLBACK TO SAVEPOINT a                 | create ? ?; other
postgres  | COPY (DELETE FROM t RETURNING a) TO STDOUT                  |
postgres  | SELECT U&"em\0061il" FROM t                                 |
sqlite    | SELECT $a(') , email, $b(') FROM t                          |
sqlite    | SELECT a FROM table(SELECT 1)                               |
sqlite    | SELECT a FROM t lımıt 1                                     |
"""


def spelt(value):
    return ",".join(map(spelt, value)) if type(value) is list else "?" if isinstance(value, Unknown) else str(value)


@pytest.mark.parametrize("row", READINGS.strip().splitlines())
def test_reading(row):
    dialect, text, expected = map(str.strip, row.split("|"))
    parts = [
        [spelt(q.get(key, "")) for key in ("kind", "tables", "columns", "limit")] for q in read(text, dialect) or ()
    ]
    assert "; ".join(" ".join(filter(None, each)) for each in parts) == expected


@pytest.mark.parametrize(
    "text",
    ["SELECT 1 --\r, email FROM t", "SELECT\u00a0a FROM t", "SELECT 1\0; DROP TABLE t", "SELECT E'a'\n'\\', email --'"],
)
def test_text_on_which_readers_disagree_is_unknown(text):
    assert read(text, "postgres") is None


@pytest.mark.parametrize(
    ("write", "most", "cause"),
    [
        (lambda n: "SELECT '" + "a" * (n - 9) + "'", MAX_LENGTH, "longer than"),
        (lambda n: ";" * n, MAX_TOKENS, "tokens"),
        (lambda n: "SELECT " + "abs(" * n + "a" + ")" * n, MAX_DEPTH, "nested"),
        (lambda n: "SELECT " + "(SELECT " * n + "a" + ")" * n, MAX_DEPTH, "nested"),
        (lambda n: "SELECT " + "CASE WHEN a THEN " * n + "1" + " END" * n, MAX_DEPTH, "nested"),
    ],
)
def test_limit(write, most, cause):
    assert read(write(most), "postgres") is not None
    assert cause in str(call("sql", write(most + 1), "postgres"))


@pytest.mark.parametrize("text", ["SELECT 1 FROM a" + " JOIN b" * 60, "SELECT " + "NOT " * 5_000 + "a"])
def test_what_the_parser_cannot_finish_is_unknown_or_right(text):
    statements = read(text, "postgres")
    assert statements is None or spelt(statements[0]["tables"] + statements[0]["columns"]) in ("a,b", "a")


def test_a_long_chain_of_conditions_is_known():
    (statement,) = read("DELETE FROM t WHERE " + " OR ".join(["a = 1"] * 1_500), "mysql")
    assert spelt(statement["columns"]) == "a"


def test_no_part_of_a_statement_is_logged(caplog):
    with caplog.at_level(logging.DEBUG):
        assert read("CREATE ROLE secret_name; SELECT a -> 'b' FROM t", "sqlite")
        logging.getLogger("sqlglot").warning("the host's own")
    assert caplog.messages == ["the host's own"]


def test_without_the_extra_a_ruleset_and_a_plan_say_how_to_get_it(monkeypatch):
    rule = 'rule r on check { deny when len(sql(args.s, "mysql")) > 1 }'
    plan = policy(rule).plan
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    monkeypatch.delitem(sys.modules, "remit_engine.functions.sql.statements")
    with pytest.raises(remit.CompileError, match=r"remit\[sql\]"):
        policy(rule)
    with pytest.raises(PlanError, match=r"remit\[sql\]"):
        Engine(plan)
    assert policy("rule r on check { deny }").engine()
