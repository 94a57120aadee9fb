"""Local time is held to `zoneinfo`, which reads the same data in its own way."""

import random
from datetime import datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

from remit_compiler.zones import rules_of, zone_names
from remit_engine.functions.time import SECOND, Time
from remit_engine.functions.zones import Zone
from tests.engine.functions.asking import call
from tests.engine.hotel import call as call_of
from tests.engine.hotel import policy
from tests.engine.test_isolation import run

YEAR = 365 * 86_400


def zones():
    for name in sorted(zone_names()):
        with files("tzdata").joinpath("zoneinfo", *name.split("/")).open("rb") as file:
            yield name, Zone(rules_of(name)), ZoneInfo.from_file(file)


def moments(zone, rng):
    """Some at random, and the seconds around the change of the clocks that follows each."""
    last_listed = max(zone._changes, default=0) // SECOND
    for seconds in (
        rng.randrange(-70 * YEAR, 57 * YEAR),
        rng.randrange(57 * YEAR, 130 * YEAR),
        last_listed - 1,
        last_listed,
    ):
        yield seconds
        if (change := zone.offset_at(seconds * SECOND)[1]) is not None:
            yield from (change // SECOND - 1, change // SECOND)


def test_every_zone_agrees_with_zoneinfo():
    rng = random.Random(1)
    for name, zone, reference in zones():
        for seconds in moments(zone, rng):
            there = datetime.fromtimestamp(seconds, reference)
            parts = {
                "hour": there.hour,
                "minute": there.minute,
                "weekday": f"{there:%a}".lower(),
                "date": f"{there:%F}",
            }
            assert call("local", Time(seconds * SECOND), zone) == parts, (name, seconds)
            for end, width in ((zone.end_of_day, 3), (zone.end_of_month, 2)):
                closes = end(seconds * SECOND) // SECOND
                before, after = (datetime.fromtimestamp(closes - n, reference).timetuple()[:width] for n in (1, 0))
                assert before == there.timetuple()[:width] < after, (name, seconds)


def test_the_hosts_zone_and_zone_files_have_no_say(monkeypatch):
    plan = policy('rule late on evict { deny when local(now, "Europe/Berlin").hour == 23 }').to_json()
    script = """if True:
        import json, sys
        sys.modules["tzdata"] = sys.modules["zoneinfo"] = None
        from remit_engine import Engine, Plan
        event = {"run_id": "r", "kind": "tool_call", "tool": "evict"}
        engine = Engine(Plan.from_json(sys.stdin.read()))
        decisions = [engine.decide({**event, "time": f"2027-07-01T{hour}:30:00Z"}) for hour in (21, 22)]
        print(json.dumps([[finding.rule for finding in each.findings] for each in decisions]))
    """
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    assert run(script, feed=plan) == [["late"], []]


def test_new_rules_for_a_zone_keep_what_was_spent(monkeypatch):
    rule, event = 'rule daily on evict { limit 1 calls per day in "Asia/Tokyo" }', call_of("evict", time=0)
    before = policy(rule)
    monkeypatch.setattr("remit_compiler.zones.rules_of", lambda _: rules_of("Asia/Dubai"))
    after, engine = policy(rule), before.engine()
    assert after.digest != before.digest
    assert engine.decide(event)
    assert not after.engine(engine.save()).decide(event)
