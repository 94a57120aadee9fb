"""Memory that outlasts a run: against a plain model, as it is freed, and as admins list and clear it."""

import json
import random

import pytest

from remit_engine import EVERY_KEY
from tests.engine.hotel import call, charge, policy, report

MARKS = policy("""
    rule long on post.card { mark m with args.to for 40s }
    rule short on book { mark m with args.guest for 7s }
    rule note on result of bill when has(result) { mark m with args.guest for 20s when result.owed > 0 }
    rule drop on charge { unmark m with args.guest }
    rule drop_all on post.collect { unmark m }
    rule one on check { deny when marked(m, args.s) if unknown ask }
    rule some on evict { deny when marked(m) if unknown ask }
""")
KEYS = "abc"


def random_step(rng, in_doubt):
    """An event, and the writes that it may stand for: each a key and a lifetime, which is 0 to unmark."""
    key = rng.choice(KEYS)
    steps = [
        (call("post.card", {"to": key}), [[(key, 40)]]),
        (call("book", {"nights": 1, "guest": key}), [[(key, 7)]]),
        (call("charge", {"sum": 1, "guest": key}), [[(key, 0)]]),
    ] * 3 + [(call("post.collect"), [[(each, 0) for each in KEYS]])]
    if in_doubt:
        answer = report("context", source="bill", result={"owed": "much"})
        steps += [(answer | {"arguments": {"guest": key}}, [[], [(key, 20)]])]
        steps += [(answer, [[], *([(each, 20)] for each in KEYS)])]
    return rng.choice(steps)


@pytest.mark.parametrize("in_doubt", [False, True])
def test_an_answer_holds_in_every_possible_history_whenever_entries_are_freed(in_doubt):
    for seed in range(25):
        rng, engine, freed, now = random.Random(seed), MARKS.engine(), MARKS.engine(), 0
        worlds = {(0,) * len(KEYS)}
        for _ in range(30):
            event, readings = random_step(rng, in_doubt)
            for each in (engine, freed):
                each.decide(event | {"time": now, "run_id": str(now)})
            ends = [{key: now + lifetime for key, lifetime in writes} for writes in readings]
            now += rng.choice([0, 1, 3, 9])
            worlds = {
                tuple(max(now, end.get(key, old)) for key, old in zip(KEYS, world, strict=True))
                for world in worlds
                for end in ends
            }
            freed.expire(now)
            questions = [(call("check", {"s": key}), {w[at] > now for w in worlds}) for at, key in enumerate(KEYS)]
            for question, truths in [*questions, (call("evict"), {max(world) > now for world in worlds})]:
                verdict = engine.decide(question | {"time": now}).verdict
                assert verdict == freed.decide(question | {"time": now}).verdict, seed
                assert (in_doubt and verdict == "ask") or truths == {verdict == "deny"}, seed


def test_many_entries_are_freed_when_they_lapse_and_the_head_stays_small():
    engine = MARKS.engine()
    for number in range(400):
        engine.decide(call("post.card", {"to": str(number)}, time=number / 20))
    assert len(json.dumps(json.loads(engine.save())["scopes"]["lasting:mark:m"])) < 2_000
    engine.expire(50)
    assert len(json.loads(engine.save())["scopes"]) == 1 + len(engine.entries(50)) == 200
    for number in range(399, 200, -1):
        assert engine.decide(call("evict", time=50)).verdict != "allow"
        engine.decide(call("charge", {"sum": 1, "guest": str(number)}, time=50))
    assert engine.decide(call("evict", time=60))
    engine.expire(60)
    assert json.loads(engine.save())["scopes"] == {}


PAID = policy("""
    let payment = (host(args.guest), args.sum)
    rule once on charge { deny when marked(paid, payment) mark paid with payment for 1h }
    rule note on result of bill when has(result) { remember owed[args.guest] = result.owed for 1h }
    rule fits on book { deny when args.nights > (owed[args.guest] ?? 1) }
""")


def bill(guest, owed):
    return report("context", source="bill", arguments={"guest": guest}, result={"owed": owed}, time=0)


def test_an_admin_clears_one_entry_by_its_key_or_its_id():
    engine = PAID.engine()
    assert all(engine.decide(each) for each in (charge(1, time=0), charge(2, time=0), bill("ann", 2.5)))
    listed = engine.entries(0)
    assert [(each.name, each.until, each.is_known, each.value) for each in listed] == [
        ("owed", "1970-01-01T01:00:00Z", True, "2.5"),
        *[("paid", "1970-01-01T01:00:00Z", True, None)] * 2,
    ]
    engine.forget(1, "paid", key=["ANN", 1])
    engine.forget(1, id=listed[0].id)
    assert [bool(engine.preview(charge(amount, time=1))) for amount in (1, 2)] == [True, False]
    assert [each.name for each in engine.entries(1)] == ["paid"]
    engine.forget(1)
    assert engine.entries(1) == []
    with pytest.raises(ValueError, match="'payed'"):
        engine.forget(1, "payed")


def test_an_admin_clears_what_a_lost_report_left_unknown_and_keeps_the_rest():
    engine, stay = PAID.engine(), call("book", {"nights": 2}, time=1, run_id="two")
    assert engine.decide(bill("ann", 2)) and engine.decide(charge(1, time=0))
    engine.lose_report(["one"], 0)
    assert not engine.decide(stay)
    assert engine.decide(charge(2, time=1)), "no report writes `paid`"
    assert [(each.id == EVERY_KEY, each.is_known) for each in engine.entries(1, "owed")] == [
        (True, False),
        (False, False),
    ]
    engine.forget(1, only_unknown=True)
    assert engine.decide(stay)
    assert not engine.decide(charge(1, time=1))
