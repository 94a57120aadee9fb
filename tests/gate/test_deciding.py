"""Deciding, retries and modes, on every store."""

import enum
from decimal import Decimal
from types import MappingProxyType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import remit
from remit.gate import Conflict, Gate, Invalid, NotFound, open_store
from remit.gate.clock import HOUR
from tests.gate.shop import budget_left, call, event, order, page, pay, policy, refusal, rules, spend_down_to


def test_each_verdict_has_its_status_and_only_allow_is_true(gate):
    records = [gate.decide(pay(amount)) for amount in (10, 200, 900)]
    assert [(record.status, record.verdict, bool(record)) for record in records] == [
        ("allowed", "allow", True),
        ("pending", "ask", False),
        ("denied", "deny", False),
    ]
    assert [gate.get(record.id).details() for record in records] == [record.details() for record in records]


def test_the_stores_clock_stamps_the_time(gate, clock):
    spend_down_to(gate, 0)
    late = gate.decide({**pay(1), "time": "2099-01-01T00:00:00Z"})
    assert (late.status, late.event["time"]) == ("denied", "2027-01-02T10:00:00.000000Z")
    clock.now += 24 * HOUR - 1
    assert not gate.decide(pay(1))
    clock.now += 1
    assert gate.decide(pay(1))


def test_amounts_stay_exact_in_the_store(gate):
    spend_down_to(gate, 1)
    assert [bool(gate.decide(pay(amount))) for amount in (0.1, 0.2, 0.7, 1e-9)] == [True, True, True, False]


def test_a_run_may_hold_many_marks(store):
    more = """
        rule note on result of look when has(result) { mark seen with [name for name in result] }
        rule drop on result of fetch when has(result) { unmark seen with [name for name in result] }
        rule known on look { deny unless marked(seen, args.name) }
    """
    gate = Gate(policy(more), store)
    for source, numbers in (("look", range(700)), ("look", range(650, 750)), ("fetch", range(100, 300))):
        gate.decide(event("context", source=source, result=[f"n{number}" for number in numbers]))
    for decide in (gate.decide, gate.preview):  # A preview starts with no cells at hand.
        held = [bool(decide(call("look", name=f"n{number}"))) for number in (0, 99, 100, 299, 300, 749, 750)]
        assert held == [True, True, False, False, True, True, False]


def test_agents_share_nothing(store):
    one, other = Gate(policy(), store, agent="one"), Gate(policy(), store, agent="other")
    spend_down_to(one, 0)
    one.decide(page())
    sent = pay(10)
    denied = one.decide(sent)
    assert not denied
    assert other.decide(sent)
    for action in (other.get, other.permit, lambda id: other.approve(id, "ann"), other.ran):
        with pytest.raises(NotFound):
            action(denied.id)
    assert len(other.records().records) == 1


def test_a_retry_charges_once_and_gives_the_present_status(gate):
    spend_down_to(gate, 400)
    small, large = pay(100), pay(200)
    first = gate.decide(small)
    gate.approve(gate.decide(large).id, "ann")
    respelt = {**dict(reversed(small.items())), "arguments": {"amount": 100.0}, "meta": {"try": 2}, "purpose": None}
    assert gate.decide(respelt).details() == first.details()
    assert gate.decide(large).status == "approved"
    assert budget_left(gate) == 100


def test_a_retry_is_known_by_what_was_sent_and_not_by_what_the_gate_added(store, clock):
    sent = pay(10)
    first = Gate(policy(), store, actor={"id": "ann"}).decide(sent)
    clock.now += HOUR
    assert Gate(policy("rule none on pay { deny }"), store, actor={"id": "bob"}).decide(sent).id == first.id


def test_other_content_under_one_id_is_a_conflict(gate):
    sent = call("look", password="one", flag=True)
    gate.decide(sent)
    for change in (
        {"arguments": {"password": "two", "flag": True}},  # Masked, the two are alike.
        {"arguments": {"password": "one", "flag": 1}},
        {"run_id": "r2"},
        {"tool": "fetch"},
        {"purpose": "why"},
        {"actor": {}},
        {"time": 5},
    ):
        with pytest.raises(Conflict):
            gate.decide({**sent, **change})
    assert len(gate.records().records) == 1


@pytest.mark.parametrize("event_id", [None, "", " ", 7, "a\nb", "a\0", "\ud800", "x" * 513])
def test_an_event_needs_an_id(memory_gate, event_id):
    with pytest.raises(Invalid, match="`event_id`"):
        memory_gate.decide({**pay(1), "event_id": event_id})
    assert memory_gate.decide({**pay(1), "event_id": "é" * 512})


@pytest.mark.parametrize("sent", [None, [], "text"])
def test_an_event_is_an_object(memory_gate, sent):
    for action in (memory_gate.decide, memory_gate.propose, memory_gate.preview):
        with pytest.raises(Invalid, match="JSON object"):
            action(sent)


class Key(enum.StrEnum):
    A = "a"


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def test_a_malformed_event_is_denied_recorded_and_can_be_retried(gate):
    circle = []
    circle += [circle, circle]
    odd = [float("nan"), (1,), b"x", {1}, Decimal(1), object(), Key.A, {1: 1}, 2**64, 10**5000, circle]
    malformed = [
        *(call("look", x=value) for value in (*odd, nested(70), nested(5000))),
        {**pay(1), "kind": ["tool_call"]},
        {**pay(1), "run_id": 7},
        {**pay(1), "tool": {"a": 1}},
        {**pay(1), 7: "seven"},
        {"event_id": "bare"},
    ]
    for sent in malformed:
        record = gate.decide(sent)
        assert (record.status, rules(record)) == ("denied", ["remit.event"])
        assert gate.decide(sent).details() == record.details()
    assert [kept["event_id"] for kept in gate.export()] == [sent["event_id"] for sent in malformed]


def test_an_event_may_be_any_mapping_and_a_key_a_string_enum(gate):
    sent = call("look", **{Key.A: 1})
    assert gate.decide(MappingProxyType(sent)).event["arguments"] == {"a": 1}
    assert gate.decide(sent) and policy().engine().decide({**sent, "time": 0})


def test_a_record_cannot_be_changed_through_what_it_gives(memory_gate):
    record = memory_gate.decide(pay(900))
    before = record.details()
    for part in (record.findings, record.event, record.details()["findings"]):
        part.clear()
    assert memory_gate.get(record.id).details() == before


def test_text_that_a_database_would_refuse_is_kept(gate):
    odd = "nul\0 lone\ud800 %s ? '"
    gate.decide(event("tool_call", odd, tool=odd, arguments={odd: odd}))
    gate.decide(order(odd, 1, odd))
    assert gate.decide(call("refund", odd, order=odd))
    shown = odd.replace("\ud800", "\ufffd")
    (record,) = gate.records(run_id=odd, status="denied").records
    assert (record.run_id, record.event["arguments"]) == (shown, {shown: shown})
    with pytest.raises(NotFound):
        gate.get(odd)


def test_changing_an_event_afterwards_changes_no_record(gate):
    sent = pay(200)
    record = gate.decide(sent)
    sent["arguments"]["amount"] = 499
    assert gate.approve(record.id, "ann").event["arguments"] == {"amount": 200}


def test_a_preview_saves_nothing(gate):
    assert gate.preview(call("once")) and gate.preview(call("once")) and gate.preview(page())
    assert gate.records().records == [] and gate.store.chains() == []
    assert gate.decide(call("wipe"))


def test_observing_keeps_the_verdict_and_counts_every_call_as_run(store):
    gate = Gate(policy(), store, mode="observe")
    records = [gate.decide(pay(amount)) for amount in (10, 200, 600)]
    assert [(record.status, record.verdict, bool(record)) for record in records] == [
        ("observed", verdict, True) for verdict in ("allow", "ask", "deny")
    ]
    assert budget_left(gate) == 190
    assert gate.records(status="pending").records == []
    assert refusal(gate.permit, records[0].id) == "not_allowed"
    with pytest.raises(Conflict):
        gate.approve(records[1].id, "ann")
    assert gate.ran(records[2].id, "succeeded").status == "observed"
    assert budget_left(gate) == 190


def test_defaults_fill_in_actor_and_facts_and_are_checked_at_once():
    tools = "actor: {type: object, properties: {role: {enum: [lead, intern]}}, required: [role]}\ntools: {go: {}}"
    sources = {"policy.remit": 'import "t.yaml"\ngrant go when actor.role == "lead"', "t.yaml": tools}
    staffed = remit.compile_sources(sources, entry="policy.remit")
    gate = Gate(staffed, "memory:", actor={"role": "lead"})
    assert gate.decide(call("go")).event["actor"] == {"role": "lead"}
    assert rules(gate.decide({**call("go"), "actor": {"role": "intern"}})) == ["remit.permission"]
    with pytest.raises(Invalid, match="`actor` does not fit"):
        Gate(staffed, "memory:", actor={"role": "king"})


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "watch"},
        {"agent": ""},
        {"agent": "@administration"},
        {"retention_days": 0.9},
        {"retention_days": 36_501},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(Invalid):
        Gate(policy(), "memory:", **options)


def test_events_decided_together_fare_as_they_would_alone(gate):
    first, report = call("once"), event("input", "r2", content="hello")
    clash = {**report, "content": "other"}
    answers = gate.decide_together([first, call("once"), first, {}, report, clash, call("wipe", "r2"), call("wipe")])
    assert [getattr(answer, "status", type(answer)) for answer in answers] == [
        *("allowed", "denied", "allowed", Invalid, "allowed", Conflict, "denied", "allowed")
    ]
    assert len(gate.records().records) == 5
    assert not gate.decide(call("once"))


STEPS = st.tuples(
    st.sampled_from([0, 1, 5 * HOUR, 24 * HOUR]),
    st.sampled_from(["r1", "r2"]),
    st.one_of(
        st.sampled_from([90, 99.5, 101, 480, 501]).map(lambda amount: lambda run: pay(amount, run)),
        st.sampled_from(["wipe", "once"]).map(lambda tool: lambda run: call(tool, run)),
        st.sampled_from([10, 90]).map(lambda total: lambda run: order("A", total, run)),
        st.sampled_from([page, lambda run: call("refund", run, order="A")]),
    ),
)


def test_the_gate_answers_as_the_engine_does(store, clock):
    agents = iter(range(1000))

    @settings(max_examples=12)
    @given(st.lists(STEPS, min_size=15, max_size=30))
    def check(steps):
        gate, engine = Gate(policy(), store, agent=f"a{next(agents)}"), policy().engine()
        for pause, run, make in steps:
            clock.now += pause
            sent = make(run)
            record, timed = gate.decide(sent), {**sent, "time": clock.now / 1e6}
            assert record.decision == (decision := engine.decide(timed))
            if record.status == "pending":
                assert bool(gate.approve(record.id, "ann")) == bool(engine.approve(timed, decision))

    check()


def test_a_store_is_chosen_by_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with remit.Gate(policy()) as default:
        assert default.decide(call("once"))
    for url in ("sqlite:///remit.db", f"sqlite:///{tmp_path}/remit.db", "remit.db", tmp_path / "remit.db"):
        with Gate(policy(), url) as gate:
            assert not gate.decide(call("once"))
    assert Gate(policy(), open_store("memory:")).decide(call("once"))
