"""format_1.sql is a SQLite store, as the first release wrote it. Each token in it is one letter, 64 times."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from remit.gate import open_database
from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.clock import MINUTE, system_clock
from remit.gate.stores.sql import schema
from remit.gate.stores.sql.rows import marks
from tests.server.harness import SOURCES, Deployed, User, call, refund, threaded_site

WRITTEN = 1_798_884_000_000_000


@pytest.fixture
def path(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))
    return tmp_path / "old.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, path, monkeypatch):
    if request.param == "sqlite":
        return path
    url = request.getfixturevalue("postgres_url")
    with monkeypatch.context() as patch, closing(sqlite3.connect(path)) as old:
        patch.setattr(schema, "FORMATS", schema.FORMATS[:1])
        with open_database(url) as store, store.write(ADMINISTRATION) as tx:
            for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                for row in old.execute(f"SELECT * FROM {table}") if table != "remit_formats" else ():
                    values = row[1:] if table == "remit_records" else row
                    default = "DEFAULT, " if table == "remit_records" else ""
                    tx.execute(f"INSERT INTO {table} VALUES ({default}{marks(values)})", values)
    return url


def test_it_gets_the_tables_of_a_new_store(path):
    def tables(url):
        with open_database(url) as store, store.read() as tx:
            return tx.execute("SELECT name, sql FROM sqlite_master ORDER BY name").fetchall()

    assert tables(path) == tables("memory:"), "a released format was edited; add a new one instead"


def test_a_server_goes_on_where_it_stopped(url):
    with threaded_site(url, ahead=WRITTEN + MINUTE - system_clock()) as site:
        admin, approver, member, *keys = (User(site.url, letter * 64) for letter in "abcde")
        bot = Deployed("shop", *keys)
        people = admin("GET /platform/people")["people"]
        assert [person["name"] for person in people] == ["Admin", "Approver", "Member", "Auditor"]
        agent = member(f"GET {bot.path}")
        assert (agent["name"], agent["sources"], agent["receipts_seen"]) == ("Shop", SOURCES, True)

        records = {each["event_id"]: each for each in member("GET /platform/decisions?order=oldest")["decisions"]}
        statuses = ["allowed", "consumed", "allowed", "pending", "rejected", "denied", "allowed"]
        assert [record["status"] for record in records.values()] == statuses
        assert (records["paid"]["approvers"], records["paid"]["receipt"]["summary"]) == (["approver"], "Paid.")
        assert (records["large"]["incident"], records["large"]["note"]["text"]) == ("resolved", "Sent to finance.")
        assert records["masked"]["event"]["arguments"] == {"password": "[redacted]"}
        retry = call("email.send", {"password": "hunter2"}, "r2", event_id="masked")
        assert bot.decide(retry)["id"] == records["masked"]["id"]

        bound = {"event_id": "permitted", "run_id": "r1", "tool": "refund.create", "arguments": {"amount": 100}}
        assert bot.consume({"permit": f"{records['permitted']['id']}.{'1' * 64}", **bound}).status == 200
        assert approver(f"POST /platform/decisions/{records['waiting']['id']}/approve")["status"] == "approved"
        assert [bot.decide(refund(amount))["verdict"] for amount in (49.51, 49.5)] == ["deny", "allow"]
        verdicts = [bot.decide(call("email.send", {}, run))["verdict"] for run in ("r1", "r2", "lost")]
        assert verdicts == ["ask", "allow", "ask"]
        assert bot.decide(refund(0, "intern"))["findings"][0]["rule"] == "remit.permission"
        problems = {chain: verified.problem for chain, verified in site.store.verify().items()}
        assert problems == {"@administration": None, "shop": None}
