"""What the engine does past its limits, and when it fails."""

import pytest

from remit_engine.eval.program import Programs
from remit_engine.events.model import EventError, parse_event
from remit_engine.functions import registry as operators
from tests.engine.hotel import call, charge, policy, report, rules_of

MIB = 2**20


def test_an_oversized_page_still_leaves_its_marks():
    rules = """
        rule read on result of review { mark outside mark quoted with content }
        rule outside on evict { deny when marked(outside) if unknown ask }
        rule quoted on evict { deny when marked(quoted, "a") if unknown ask }
    """
    engine = policy(rules).engine()
    assert not engine.decide(report("context", source="review", content="a" * 16 * MIB))
    assert [finding[:2] for finding in engine.decide(call("evict")).findings] == [
        ("outside", "deny"),
        ("quoted", "ask"),
    ]


# A loop spends its steps as it starts, so `any` makes a million of them cheaply: 1,000 here, and 1,000 for each item.
STEPS = "let steps(items) = all(any(true or x == y for y in args.v.inner) for x in items)"
COUNT = "len([1 for _ in [1] if steps(args.v.{})])"


@pytest.mark.parametrize(
    ("rules", "spare"),
    [
        ("rule r on check { deny unless steps(args.v.a) and steps(args.v.b) }", 0),
        ("rule r on check when steps(args.v.a) { deny unless steps(args.v.b) }", 0),
        (f"rule r on check when steps(args.v.a) {{ limit 9 of {COUNT.format('b')} per run }}", 1),
        (f"rule r on check {{ limit {COUNT.format('a')} events per 1s by steps(args.v.b) }}", 1),
        (
            "rule w on check { remember n[1] = steps(args.v.a) when steps(args.v.b) }"
            "rule r on check { deny unless n[1] ?? true }",
            0,
        ),
    ],
)
def test_a_clause_has_a_million_steps_in_all(rules, spare):
    def last_findings(items):
        engine = policy(f"{STEPS} {rules}").engine()
        event = call("check", {"v": {"inner": [0] * 999, "a": [0] * 500, "b": [0] * items}})
        return [engine.decide({**event, "time": time}) for time in (0, 1)][-1].findings

    assert last_findings(500 - spare) == []
    assert last_findings(501 - spare)[0].unknown


def test_each_clause_has_its_own_steps():
    limits = f"limit {COUNT.format('a')} calls per run limit 1 + {COUNT.format('a')} calls per run"
    engine = policy(f"{STEPS} rule r on check {{ deny unless steps(args.v.a) {limits} }}").engine()
    assert engine.decide(call("check", {"v": {"inner": [0] * 999, "a": [0] * 900}}))


@pytest.mark.parametrize(("stage", "rule"), [("reading", "remit.event"), ("judging", "remit.error")])
def test_a_failure_denies_and_leaves_the_run_in_doubt(stage, rule, monkeypatch):
    rules = """
        rule note on input { mark long when len(content) > 9 remember last[1] = 1 }
        rule mark_ on evict { deny when marked(long) }
        rule value on evict { deny when has(last[1]) }
    """
    engine = policy(rules).engine()
    with monkeypatch.context() as patch:
        if stage == "reading":
            patch.setattr(Programs, "find", None)
        else:
            lengths = operators.FUNCTIONS["len"]
            patch.setitem(lengths, ("string",), lengths["string",]._replace(run=None))
        assert rules_of(engine.decide(report("input", content="a"))) == [rule]
    assert rules_of(engine.decide(call("evict"))) == ["mark_", "value"]
    assert engine.decide(call("evict", run_id="two"))


def test_a_decision_is_plain_and_holds_no_value_from_the_event():
    engine = policy(
        'rule r on charge {\n ask when args.sum > 1 because "Large."\n deny when data.rates[args.guest] > 1 }'
    ).engine()
    assert engine.decide(charge(77, event_id="e1")).to_dict() == {
        "event_id": "e1",
        "verdict": "deny",
        "needs": [],
        "findings": [
            {
                "rule": "r",
                "action": "deny",
                "at": "policy.remit:4:2",
                "message": "data.rates[args.guest] > 1",
                "unknown": '{"double":120.5,"single":80}[args.guest]: it is absent',
            },
            {"rule": "r", "action": "ask", "at": "policy.remit:3:2", "message": "Large."},
        ],
    }
    for event in (call("hush"), charge("hush"), call("evict", {"hush": 1}), call("evict", hush=1), report("hush")):
        assert "hush" not in str(engine.decide(event))


@pytest.mark.parametrize("text", ['{"a": {"b": 1, "b": 2}}', "[NaN]", "{", b"\xff", "[" * 100_000, "1" * 5_000])
def test_text_that_is_not_strict_json_is_no_event(text):
    assert parse_event(b'{"a": {"a": 1}}') == {"a": {"a": 1}}
    with pytest.raises(EventError):
        parse_event(text)
