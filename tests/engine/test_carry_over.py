"""A plan that changes under a live state, in an engine and in a gate."""

from itertools import count

import pytest

import remit
from remit.gate.stores import open_store
from remit_engine import state_resets
from tests.engine.hotel import call, charge, policy, report, rules_of

RULES = """
    rule budget on charge { limit 5 of args.sum per 1h }
    rule note on result of review { mark outside remember stars[1] = 1 }
    rule once on book { deny when marked(booked, args.guest) mark booked with args.guest for 1h }
    rule careful on evict { deny when marked(outside) if unknown ask }
    rule recall on post.collect { deny when has(stars[1]) if unknown ask }
"""
BOOK, REVIEW = call("book", {"nights": 1}), report("context", source="review")


@pytest.fixture(params=["engine", "memory", "sqlite"])
def under(request, tmp_path):
    """Gives the function that decides events under these rules, in the state that all earlier rules left."""
    ids, engines = count(), []
    store = open_store(str(tmp_path / "s.db") if request.param == "sqlite" else ":memory:")

    def decider(rules):
        if request.param == "engine":
            engines.append(policy(rules).engine(engines[-1].save() if engines else None))
            return lambda event: engines[-1].decide(event | {"time": 0})
        gate = remit.Gate(policy(rules), store)
        return lambda event: gate.decide(event | {"event_id": str(next(ids))}).decision

    yield decider
    store.close()


def renamed(rules, **names):
    for old, new in names.items():
        rules = rules.replace(old, new)
    return rules


def test_what_is_only_renamed_keeps_its_state_there_and_back(under):
    decide = under(RULES)
    assert all(map(decide, (charge(3), REVIEW, BOOK)))
    new = renamed(RULES, budget="spending", outside="tainted", stars="rating", booked="taken")
    assert state_resets(policy(RULES).plan, policy(new).plan) == []
    for rules in (new, new, RULES):
        decide = under(rules)
        verdicts = [decide(each).verdict for each in (charge(3), BOOK, call("evict"), call("post.collect"))]
        assert verdicts == ["deny"] * 4
        assert decide(call("evict", run_id="two"))


@pytest.mark.parametrize("window", ["30m", "2h"])
def test_a_sliding_window_keeps_its_entries_when_its_length_changes(under, window):
    assert under(RULES)(charge(3))
    decide = under(RULES.replace("per 1h", f"per {window}"))
    assert not decide(charge(3)) and decide(charge(2))


def test_each_window_of_a_renamed_rule_keeps_its_own_count():
    rules = "rule a on charge { limit 5 of args.sum per 1h limit 7 of args.sum per 24h }"
    engine = policy(rules).engine()
    assert engine.decide(charge(3, time=0)) and engine.decide(charge(3, time=7200))
    engine = policy(rules.replace("rule a", "rule b")).engine(engine.save())
    assert [finding.message for finding in engine.decide(charge(2, time=7200)).findings] == [
        "limit 7 of args.sum per 24h"
    ]


def test_a_name_that_was_given_up_starts_afresh(under):
    assert under(RULES)(BOOK)
    new = renamed(RULES, booked="taken")
    assert not under(new)(BOOK)
    decide = under(new + "rule r on check { deny when marked(booked, args.s) mark booked with args.s for 1h }")
    assert decide(call("check", {"s": "ann"}))


def test_two_marks_that_swap_names_keep_their_meaning(under):
    rules = "rule a on input { mark {} } rule b on output { mark {} } rule c on evict { deny when marked({}) }"
    assert under(rules.replace("{}", "%s") % ("x", "y", "x"))(report("input"))
    assert not under(rules.replace("{}", "%s") % ("y", "x", "y"))(call("evict"))


def test_a_mark_without_history_is_unknown_in_a_live_run_only(under):
    assert under(RULES)(REVIEW)
    decide = under(renamed(RULES, outside="tainted", stars="rating").replace("of review", "of review, result of bill"))
    assert [decide(call(tool)).verdict for tool in ("evict", "post.collect")] == ["ask", "ask"]
    assert all(decide(call(tool, run_id="two")) for tool in ("evict", "post.collect", "evict"))
    assert decide(REVIEW) and decide(call("evict")).verdict == "deny"


def test_an_origin_without_history_is_unknown_in_a_live_run(under):
    assert under(RULES)(REVIEW)
    decide = under(RULES + "rule typed on check { deny when args.s from input if unknown ask }")
    assert decide(call("check", {"s": "a"})).verdict == "ask"
    assert decide(call("check", {"s": "a"}, run_id="two"))


def test_two_rulesets_that_take_turns_on_one_store_leave_each_others_runs_alone():
    store = open_store(":memory:")
    gates = [remit.Gate(policy(rules), store) for rules in (RULES, "rule r on input { mark other }")]
    for turn in range(4):
        assert rules_of(gates[turn % 2].decide(call("evict", run_id=str(turn % 2), event_id=str(turn)))) == []


def test_what_would_start_from_nothing_is_listed():
    new = (
        renamed(RULES, **{"per 1h": "per 2h", "booked": "taken", "for 1h": "for 2h"})
        + "rule r on input { remember n[1] = 1 }"
    )
    assert sorted(state_resets(policy(RULES).plan, policy(new).plan)) == [
        ("The mark `taken` starts empty.", True),
        ("What is remembered as `n` is unknown in a run that is under way.", False),
        ("`limit 5 of args.sum per 2h`, in the rule `budget`, starts with only what the shorter window holds.", True),
    ]
    (reset,) = state_resets(policy(RULES).plan, policy(RULES.replace("per 1h", "per day")).plan)
    assert reset == ("`limit 5 of args.sum per day`, in the rule `budget`, starts counting from nothing.", True)
    assert state_resets(policy(RULES).plan, policy(RULES.replace("per 1h", "per 30m")).plan) == []
