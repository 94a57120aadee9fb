"""What is particular to the databases: their formats, their files, and their failures."""

import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from remit.gate import Gate, StoreError, open_database
from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.stores.sql import schema
from remit.gate.stores.sql import store as sql
from tests.gate.shop import GITHUB_TOKEN, call, consume, event, page, pay, policy, problems, refusal, rules
from tests.postgres import shared_cluster


def test_everything_survives_a_restart(database_url):
    with Gate(policy(), database_url) as gate:
        gate.decide(call("once"))
        gate.decide(page("r2"))
        asked, permit = gate.decide(pay(200)), gate.permit(gate.decide(sent := pay(1)).id)
    with Gate(policy(), database_url) as gate:
        assert not gate.decide(call("once")) and not gate.decide(call("wipe", "r2"))
        assert gate.approve(asked.id, "ann") and consume(gate, permit, sent).status == "consumed"


def test_an_older_format_is_brought_up_to_date_and_a_newer_one_is_refused(database_url, monkeypatch):
    with Gate(policy(), database_url) as gate:
        first = gate.decide(call("once"))
    with monkeypatch.context() as later, open_database(database_url) as store:
        later.setattr(schema, "FORMATS", (*schema.FORMATS, ["CREATE TABLE remit_later (id {key})"]))
        assert Gate(policy(), store).get(first.id)
        with store.read() as tx:
            assert tx.execute("SELECT * FROM remit_later").fetchall() == []
    with Gate(policy(), database_url) as gate:
        for _ in range(2):
            with pytest.raises(StoreError, match=r"newer Remit.*upgrade Remit"):
                gate.decide(call("look"))


def test_a_failure_part_way_leaves_nothing_behind(database_url):
    with Gate(policy(), database_url) as gate:
        with gate.store.write(ADMINISTRATION) as tx:
            tx.execute("CREATE UNIQUE INDEX in_the_way ON remit_audit (who)")  # So the last write of the second fails.
        gate.decide(call("look"))
        with pytest.raises(StoreError):
            gate.decide(sent := call("once"))
        with gate.store.write(ADMINISTRATION) as tx:
            tx.execute("DROP INDEX in_the_way")
        assert len(gate.records().records) == 1
        assert gate.decide(sent) and problems(gate.store) == {}


def test_while_postgres_is_down_nothing_is_allowed_and_a_report_loses_its_run(postgres_url):
    with Gate(policy(), postgres_url) as gate:
        permit = gate.permit(gate.decide(wipe := call("wipe")).id)
        shared_cluster().crash()
        try:
            for action in (
                lambda: gate.decide(call("look", "r2")),
                lambda: gate.decide(page()),
                lambda: gate.decide_together([page("r3")]),
                lambda: consume(gate, permit, wipe),
            ):
                with pytest.raises(StoreError, match="cannot be used"):
                    action()
        finally:
            shared_cluster().start()
        assert refusal(consume, gate, permit, wipe) == "stale"
        assert [rules(gate.decide(call("wipe", run))) for run in ("r1", "r2", "r3")] == [["care"], [], ["care"]]


def test_once_postgres_is_back_other_hosts_hear_of_a_lost_report_from_one_that_is_idle(postgres_url):
    with Gate(policy(), postgres_url) as idle, Gate(policy(), postgres_url) as other:
        assert other.decide(call("wipe"))
        idle.note_failure(page(), StoreError("down"))
        for thread in threading.enumerate():
            if thread.name == "remit-lost":
                thread.join(60)
        assert not other.decide(call("wipe"))


def test_a_postgres_database_that_is_not_utf_8_is_refused(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(StoreError, match="the encoding LATIN1"):
        open_database(postgres_url.replace("/postgres?", "/latin?")).check()


def test_a_report_that_a_locked_file_kept_out_is_known_to_the_next_process(tmp_path, monkeypatch):
    path = tmp_path / "gate.db"
    monkeypatch.setattr(sql, "WAIT_SECONDS", 0)
    with Gate(policy(), path) as gate:
        gate.decide(call("look"))
        holder = sqlite3.connect(path, isolation_level=None)
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked"):
            gate.decide(page())
        holder.close()
    with Gate(policy(), path, agent="other") as other, Gate(policy(), path) as gate:
        assert other.decide(call("wipe"))
        assert not gate.decide(call("wipe")) and gate.decide(call("wipe", "r2"))
    assert os.listdir(tmp_path) == ["gate.db"]


def test_a_writer_does_not_wait_for_ever_behind_another_thread(database_url, monkeypatch):
    monkeypatch.setattr(sql, "WAIT_SECONDS", 0)
    with Gate(policy(), database_url) as gate, gate.store.write(gate.agent), pytest.raises(StoreError, match="busy"):
        gate.decide(call("look"))


@pytest.mark.parametrize("settle", ["approve", "reject"])
def test_the_files_hold_no_secret_once_a_call_is_settled(tmp_path, settle):
    def on_disk():
        return b"".join(subprocess.check_output(["cat", file]) for file in tmp_path.iterdir())  # Keeps SQLite's locks.

    with Gate(policy(), tmp_path / "gate.db") as gate:
        gate.decide(event("input", content=GITHUB_TOKEN))
        permit = gate.permit(gate.decide(call("look", password="hunter2")).id)
        asked = gate.decide(call("mail", to="bob", pin="the-pin"))
        assert b"the-pin" in on_disk()
        getattr(gate, settle)(asked.id, "ann")
        kept = on_disk()
        assert not [secret for secret in ("the-pin", "hunter2", GITHUB_TOKEN, permit[-64:]) if secret.encode() in kept]
        assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("mysql://ann:hunter2@db/remit", "a store is memory:"),
        ("sqlite://remit.db", "a store is memory:"),
        ("sqlite:remit.db", "a store is memory:"),
        ("", "a store is memory:"),
        ("postgresql://ann:hunter2@[/remit", "not like postgresql://"),
        ("postgresql://ann:hunter2@/remit?host={folder}", "cannot be used"),
        ("sqlite:///no/such/folder.db", "No such file"),
        ("{folder}", "cannot be used"),
        ("notes.txt", "not a database"),
    ],
)
def test_a_bad_store_gets_one_message_with_no_password(url, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "store").mkdir()
    (notes := tmp_path / "notes.txt").write_text("mine\n" * 100)
    with pytest.raises(StoreError, match=message) as caught:
        Gate(policy(), url.format(folder=tmp_path / "store")).decide(page())
    assert "hunter2" not in str(caught.value) and notes.read_text() == "mine\n" * 100
    assert not (tmp_path / "no").exists()


def test_deciding_on_sqlite_imports_nothing_heavy(tmp_path):
    (tmp_path / "plan.json").write_text(policy().to_json())
    script = (
        "import remit, sys\n"
        "assert remit.Gate(remit.load('plan.json')).decide({'event_id': 'e', 'run_id': 'r', 'kind': 'input'})\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"click", "dataclasses", "http", "lark", "logging", "psycopg", "yaml"}.intersection(loaded)


def test_two_stores_on_one_database_see_each_others_changes_at_once(database_url):
    """Each keeps cells between its transactions. Losing a run changes cells without an audit entry."""
    with Gate(policy(), database_url) as one, Gate(policy(), database_url) as other:
        for run, change in (
            ("r1", lambda: other.decide(page())),
            ("r2", lambda: other.store.lose_run("default", "r2")),
        ):
            assert one.decide(call("wipe", run)) and one.decide(call("wipe", run))
            change()
            assert not one.decide(call("wipe", run))


def test_a_reader_leaves_another_programs_database_as_it_is(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE theirs (x)")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="not a Remit store"):
        open_database(path, must_exist=True).check()
    assert path.read_bytes() == before


def test_a_page_of_long_events_ends_early(database_url, monkeypatch):
    monkeypatch.setattr(sql, "MAX_PAGE_CHARACTERS", 25_000)
    with Gate(policy(), database_url) as gate:
        ids = [gate.decide(pay(200, memo="x" * length)).id for length in (10_000, 10_000, 10_000, 30_000, 1)]
        pages = [gate.records(oldest_first=True)]
        while pages[-1].next is not None:
            pages.append(gate.records(oldest_first=True, cursor=pages[-1].next))
    assert [[record.id for record in each.records] for each in pages] == [ids[:2], ids[2:3], ids[3:4], ids[4:]]
