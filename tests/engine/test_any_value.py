"""No Python value makes the engine raise or hang, and no short cut answers otherwise than the long way."""

import enum
from collections import OrderedDict
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import remit
from remit_engine.events.model import KEYS
from tests.cases.test_cases import CATALOGUE, START
from tests.engine.hotel import call, charge, policy, report, rules_of


class Text(str):
    pass


class Disguised(str):
    """It is spelt as one key, and a dict finds it under no other."""

    def __hash__(self):
        return 0

    def __eq__(self, other):
        return self is other


class Word(enum.StrEnum):
    SUM = "sum"


class Touchy:
    def refuse(self, *_):
        raise RuntimeError

    __eq__ = __bool__ = __len__ = __iter__ = __str__ = refuse
    __hash__ = object.__hash__


def cyclic(container):
    container.update(a=container, b=container) if type(container) is dict else container.extend([container] * 2)
    return container


def doubled(value, times):
    for _ in range(times):
        value = [value, value]
    return value


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


NOT_PLAIN = {
    "tuple": (1,), "set": {1}, "bytes": b"a", "decimal": Decimal(1), "datetime": datetime(2027, 1, 2, tzinfo=UTC),
    "str subclass": Text("a"), "enum": Word.SUM, "int subclass": enum.IntEnum("Count", "ONE").ONE,
    "dict subclass": OrderedDict(), "object": Touchy(), "nan": float("nan"), "infinity": float("inf"), "huge": 10**5000,
    "int key": {1: 1}, "subclass key": {Text("a"): 1}, "enum key": {enum.Enum("Key", {"A": "a"}).A: 1},
    "keys alike": dict.fromkeys(["\ud800", "\udfff"], 1),
    "cyclic list": cyclic([]), "cyclic dict": cyclic({}), "shared lists": doubled(1, 60), "deep": nested(100_000),
    "shared text": ["a" * 2**20] * 100_000,
}  # fmt: skip
RULES = """
rule simple on charge { deny when args.sum > 5 or args.guest starts with "x" }
rule filled on book { deny when args.guest != "ann" }
rule open on post.card { deny when args.to == "x" }
rule untyped on check { warn when args.v == 1 limit 3 events per run by args.s }
rule read on result of * { mark seen with content }
"""
GOOD = [
    charge(1),
    call("book", {"nights": 1, "guest": "bo"}),
    call("post.card", {"to": "a", "more": 1}),
    call("check", {"v": 1}, actor={"id": "a"}, meta={"a": 1}),
    report("context", source="review", result={"stars": 1}, arguments={}),
    report("input", content="a"),
    report("usage", reported_cost_usd=1),
]
BOUNDS = ["", "bounds: {depth: 2, values: 300, bytes: 9000, integer: 99}", "bounds: {depth: 1, values: 9}"]
PLAIN_ACTOR = CATALOGUE.replace(", default: day", "")  # With no default to fill in, an event takes the quickest path.
POLICIES = [
    remit.compile_sources({"catalogue.yaml": PLAIN_ACTOR + bounds, "policy.remit": START + RULES}) for bounds in BOUNDS
]


@pytest.mark.parametrize("name", NOT_PLAIN)
def test_what_is_not_plain_json_is_denied_wherever_it_is(name):
    value, engine = NOT_PLAIN[name], POLICIES[0].engine()
    assert all(engine.decide(event) for event in (charge(1), charge(1)))
    events = [value, call("check", {"v": value}), charge(value), charge(1, meta=value), charge(1, run_id=value)]
    for event in (*events, call(value), call("post.card", {"to": "a", "more": value}), charge(1, time=value)):
        assert rules_of(engine.decide(event)) == ["remit.event"]


@pytest.mark.parametrize("disguise", [Text, Disguised])
def test_a_key_cannot_show_the_schema_one_name_and_the_rules_another(disguise):
    engine = policy(RULES).engine()
    events = [
        call("book", {"nights": 1, disguise("guest"): "bo"}),
        call("charge", {disguise("sum"): 1, "guest": "a"}),
        call("post.card", {"to": "a", disguise("more"): 1}),
        call("check", {"v": {disguise("more"): 1}}),
    ]
    for event in events * 2:
        assert rules_of(engine.decide(event)) == ["remit.event"]


def test_a_lone_surrogate_reads_as_the_replacement_character():
    engine = policy(r'rule r on any { ask when content ends with "\ufffd" }').engine()
    for event in (
        report("input", content="\ud800"),
        call("check", {"v": "\udfff"}),
        call("check", {"v": {"\ud800": {}}}),
    ):
        assert rules_of(engine.decide(event)) == ["r"]


_odd_keys = st.sampled_from([1, None, Text("sum"), Disguised("guest"), Word.SUM, Touchy(), "\ud800", "é", "k" * 9_001])
_keys = st.sampled_from(["sum", "guest", "to", "v", "s", "id", "desk", "stars", "other"]) | _odd_keys
_PLAIN = [
    None,
    True,
    0,
    6,
    99,
    100,
    -100,
    2**53 + 1,
    2**64,
    5.5,
    1e300,
    "",
    "x",
    "é",
    "\ud800",
    "a" * 300,
    "\n" * 4_600,
]
_SMALL = [value for name, value in NOT_PLAIN.items() if not name.startswith(("shared", "deep", "huge", "cyclic"))]
_leaves = st.sampled_from(_PLAIN) | st.sampled_from(_SMALL)
_values = _leaves | st.recursive(_leaves, lambda inner: st.lists(inner) | st.dictionaries(_keys, inner), max_leaves=4)
_wide = st.sampled_from([8, 9, 299, 300]).map(lambda count: {str(number): 1 for number in range(count)})


@st.composite
def spoilt_events(draw):
    event = dict(draw(st.sampled_from(GOOD)))
    inside = [key for key, value in event.items() if type(value) is dict]
    if inside and draw(st.booleans()):
        key = draw(st.sampled_from(inside))
        event[key] = {**event[key], **draw(st.dictionaries(_keys, _values, max_size=1) | _wide)}
    else:
        event[draw(st.sampled_from([*KEYS[event["kind"]], "tool"]) | _odd_keys)] = draw(_values | _wide)
    return event


@settings(max_examples=max(600, settings().max_examples))
@given(st.sampled_from(POLICIES), spoilt_events())
def test_a_spoilt_event_gets_the_same_answer_both_ways(compiled, event):
    usual, long_way = compiled.engine(), compiled.engine()
    for good in GOOD * 2:
        assert usual.decide(good) == long_way.decide(good)
    for _ in range(2):
        decision = usual.decide(event)
        assert decision == long_way.decide({**event, "unheard_of": None})
        assert "remit.error" not in rules_of(decision)
    assert usual.save() == long_way.save()
    assert rules_of(usual.approve(event, event)) == ["remit.approval"]
