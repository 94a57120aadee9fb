"""A database's indexes find what a plain scan finds."""

import random

import pytest

from remit.gate import Gate, Query, open_database
from remit.gate.clock import DAY, HOUR
from remit.gate.stores.sql import searching
from tests.gate.shop import call, let_pass, page, pay, policy


@pytest.mark.parametrize("few", [0, searching.FEW])
def test_any_filters_give_the_records_that_they_select_page_by_page(database_url, clock, few, monkeypatch):
    for name, value in {"FEW": few, "STRETCH": 5, "SECONDS": 0}.items():
        monkeypatch.setattr(searching, name, value)
    rng, start, warning = random.Random(few), clock.now, policy("rule round on pay { warn when args.amount == 200 }")
    with open_database(database_url, clock=clock, durable=False) as store:
        gates = [Gate(warning, store, agent=agent) for agent in "ab"]
        for number in range(80):
            run, gate = rng.choice(["r1", "r2"]), rng.choice(gates)
            gate.decide(rng.choice([pay(1, run, memo="Größe"), pay(200, run), pay(900, run), page(run), call("wipe")]))
            clock.now += rng.choice([0, HOUR])
            if number == 50:
                with store.write("a") as tx:
                    tx.index_words(1000)
        clock.now += 3 * HOUR
        every = list(store.records(Query(oldest_first=True)))
        choices = {
            "agents": [["a"], ["a", "b"], []],
            "run_id": ["r1"],
            "status": ["pending", "expired", "allowed"],
            "verdict": ["ask", "deny"],
            "tool": ["pay"],
            "rule": ["size", "round"],
            "warn": [True, False],
            "search": ["pay", "größe", "200 r2"],
            "since": [start + 9 * HOUR],
            "until": [start + 30 * HOUR],
        }
        for _ in range(60):
            filters = {name: rng.choice(choices[name]) for name in rng.sample(sorted(choices), rng.randint(1, 3))}
            query = Query(**filters, limit=7, oldest_first=rng.random() < 0.5)
            expected = [record.id for record in every if query.selects(record)]
            assert [record.id for record in store.records(query)] == expected[:: 1 if query.oldest_first else -1], query


def test_retention_takes_a_records_words_and_facet_with_it(database_url, clock):
    with Gate(policy(), open_database(database_url, clock=clock, durable=False)) as gate:
        gate.decide(call("no.such.tool", name="Ann"))
        with gate.store.write(gate.agent) as tx:
            tx.index_words(10)
        let_pass(gate, clock, 91 * DAY)
        with gate.store.read() as tx:
            assert [tx.execute(f"SELECT * FROM remit_{name}").fetchall() for name in ("words", "facets")] == [[], []]
        gate.decide(call("no.such.tool", name="Ann"))
        assert len(gate.records(search="ann", status="denied").records) == 1
