"""The audit chains, and `remit audit`."""

import json

import pytest

from remit.gate import Gate, open_database
from remit.gate.clock import DAY
from tests.gate.shop import call, consume, let_pass, pay, policy, problems, refusal


def test_the_chain_says_who_did_what_and_holds_no_payload_or_token(gate):
    record = gate.decide(sent := pay(200, memo="the-payload"))
    gate.decide(sent)
    gate.approve(record.id, "ann")
    permit = gate.permit(record.id)
    consume(gate, permit, sent)
    refusal(consume, gate, permit, sent)
    gate.receipt(record.id, "succeeded", summary="the-payload")
    entries = list(gate.store.entries(gate.agent))
    assert [(entry.who, entry.action, entry.detail.partition(" ")[0]) for entry in entries] == [
        ("host", "decide", "pending"),
        ("ann", "approve", "approved"),
        ("host", "permit", ""),
        ("host", "consume", ""),
        ("host", "refuse", "consumed"),
        ("host", "receipt", "succeeded"),
    ]
    assert {entry.subject for entry in entries} == {record.id}
    assert "the-payload" not in str(entries) and permit.partition(".")[2] not in str(entries)


def test_retention_cuts_only_the_start_and_leaves_a_checkpoint(gate, clock):
    heads = []
    for pause in (0, 0, 50 * DAY, 50 * DAY):
        if pause:
            let_pass(gate, clock, pause)
        gate.decide(call("look"))
        heads.append(gate.store.verify()[gate.agent].head)
    entries = [(entry.number, entry.action) for entry in gate.store.entries(gate.agent)]
    assert entries == [(3, "decide"), (4, "checkpoint"), (5, "decide")]
    assert gate.store.verify({gate.agent: heads[1:]})[gate.agent].problem is None
    assert "cannot be checked" in gate.store.verify({gate.agent: heads})[gate.agent].problem
    for _ in range(2):  # Even the checkpoints go in the end.
        let_pass(gate, clock, 91 * DAY)
        assert [entry.action for entry in gate.store.entries(gate.agent)] == ["checkpoint"]


@pytest.fixture
def url(tmp_path):
    """A store with five entries in the chain of `shop floor`."""
    with Gate(policy(), url := f"sqlite:///{tmp_path}/audit.db", agent="shop floor") as gate:
        gate.decide_together([pay(1), pay(200), pay(900), call("mail", "r2", pin="4711"), call("look")])
    return url


def edit(url, sql):
    with open_database(url) as store, store.write("shop floor") as tx:
        tx.execute(sql)


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        *(
            (f"UPDATE remit_audit SET {column} = '7' WHERE number = 3", "the entry after 2 was changed or removed")
            for column in ("number", "time", "who", "action", "subject", "detail", "hash")
        ),
        ("UPDATE remit_audit SET who = 'x' WHERE number = 1", "entry 1 was changed"),
        ("UPDATE remit_audit SET chain = 'other'", "the entry after 1 was changed"),
        ("DELETE FROM remit_audit WHERE number = 3", "the entry after 2 was changed or removed"),
        ("DELETE FROM remit_audit WHERE number < 3", "entries before it were removed"),
    ],
)
def test_a_changed_chain_is_found(command, url, sql, problem):
    edit(url, sql)
    done = command("audit", "verify", "--store", url)
    assert done.exit_code == 1 and problem in done.stderr
    assert done.stdout.count("\n") == 1  # A broken chain has no head to save.


@pytest.mark.parametrize(
    ("kept", "added", "problem"),
    [(5, 2, None), (4, 0, "it had 5 entries, and now ends at 4"), (0, 0, "now ends at 0"), (3, 4, "written anew")],
)
def test_saved_heads_show_a_chain_cut_short_or_written_anew(command, url, tmp_path, kept, added, problem):
    printed = command("audit", "verify", "--store", url).stdout
    assert printed.splitlines()[1].startswith("shop%20floor 5 ")
    (tmp_path / "heads").write_bytes(("\ufeff" + printed + "\n" + printed).replace("\n", "\r\n").encode())
    edit(url, f"DELETE FROM remit_audit WHERE number > {kept}")
    with Gate(policy(), url, agent="shop floor") as gate:
        gate.decide_together([pay(1) for _ in range(added)])
        assert problems(gate.store) == {}
    done = command("audit", "verify", "--store", url, "--heads", "heads")
    assert done.exit_code == (1 if problem else 0)
    assert (problem or "1 chain verified, with 1 saved head") in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "heads: it is empty"), (b"\nshop 5 abc\n", "heads:2: this is not"), (b"\xff\xfe#\0", "not UTF-8")],
)
def test_a_bad_file_of_heads_checks_nothing(command, url, tmp_path, content, message):
    (tmp_path / "heads").write_bytes(content)
    done = command("audit", "verify", "--store", url, "--heads", "heads")
    assert (done.exit_code, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.parametrize("action", ["verify", "entries", "export"])
def test_a_store_that_is_not_there_is_not_made(command, database_url, tmp_path, action):
    done = command("audit", action, "--store", database_url)
    assert done.exit_code == 2 and ("there is no store at" in done.stderr or "is not a Remit store" in done.stderr)
    assert list(tmp_path.iterdir()) == []


def test_entries_are_printed(command, url):
    lines = [json.loads(line) for line in command("audit", "entries", "--store", url).stdout.splitlines()]
    assert [(line["chain"], line["number"]) for line in lines] == [("shop floor", number) for number in range(1, 6)]


def test_an_export_is_what_preview_reads(command, url, tmp_path):
    (tmp_path / "events.jsonl").write_text(command("audit", "export", "--store", url).stdout)
    (tmp_path / "old.json").write_text(policy().to_json())
    (tmp_path / "new.json").write_text(policy("rule closed on look, mail { deny }").to_json())
    shown = command("preview", "old.json", "new.json", "events.jsonl", "--format", "json")
    changes = json.loads(shown.stdout)["changes"]
    assert [(change["tool"], change.get("masked", False)) for change in changes] == [("mail", True), ("look", False)]
    assert command("audit", "export", "--store", url, "--run", "r2").stdout.count("\n") == 1


def test_an_export_is_of_one_agent(command, url):
    with Gate(policy(), url, agent="other") as gate:
        gate.decide(pay(1))
    for words in ((), ("--agent", "othr")):
        assert 'one of "other", "shop floor"' in command("audit", "export", "--store", url, *words).stderr
    assert command("audit", "export", "--store", url, "--agent", "other").stdout.count("\n") == 1
