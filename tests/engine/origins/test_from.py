"""`VALUE from ORIGIN`: what a report holds, and what it does not."""

# ruff: noqa: E501
import json
import random

import pytest

import remit
from remit_engine import Engine

TOOLS = (
    "tools: {probe: {arguments: {type: object}}, read: {arguments: {type: object}}, other: {arguments: {type: object}}}"
)
READ_AS = {
    "string": "args.v",
    "number": "args.v",
    **{kind: f"{kind}(args.v)" for kind in ("email", "url", "host", "path")},
}


def policy_for(value="args.v", sources="input, result of read", more=""):
    rules = f"origin known = {sources} rule r on probe {{ ask unless {value} from known }} {more}"
    return remit.compile_sources({"t.yaml": TOOLS, "policy.remit": f'import "t.yaml" grant probe, read, other {rules}'})


def event(kind, **keys):
    return {"run_id": "r", "kind": kind, **keys}


def result(value, source="read", **keys):
    return event("context", source=source, result=value, **keys)


def truth(engine, value):
    decision = engine.preview(event("tool_call", tool="probe", arguments={"v": value}))
    return True if decision else "unknown" if decision.findings[0].unknown else False


POLICIES = {kind: policy_for(value) for kind, value in READ_AS.items()}
TEXTS = [
    ("email", "Write to Jo (JoAnn@shop.example).", ["joann@shop.example"], ["ann@shop.example", "joann@shop.exam"]),
    ("email", "to:'a@x.example',b@x.example; <c@x.example>", ["a@x.example", "b@x.example", "c@x.example"], []),
    ("email", "o'neil@x.example, j.ann@x.example.org, a+b@x.example", ["o'neil@x.example"],
        ["neil@x.example", "ann@x.example.org", "j.ann@x.example", "b@x.example"]),
    ("email", "请发给ann@shop.example谢谢 müller@x.example", ["ann@shop.example", "müller@x.example"], ["ller@x.example"]),
    ("email", "https://ann@shop.example/a", [], ["ann@shop.example"]),
    ("host", "See www.docs.example, or ann@mail.example.", ["docs.example", "www.docs.example"], ["mail.example", "a.docs.example"]),
    ("host", "https://a.b.example:8443/c.test?u=https://d.test", ["a.b.example"], ["b.example", "c.test", "d.test"]),
    ("host", "https://good.example@evil.test/ and my-shop.example/x,y.test", ["evil.test", "my-shop.example"],
        ["good.example", "shop.example", "y.test"]),
    ("host", "ping 10.0.0.12 or localhost:80, v1.2", ["10.0.0.12", "localhost"], ["10.0.0.1", "1.2"]),
    ("host", '<a href="http://a.example/">[b](https://b.example) 访问https://c.example获取', ["a.example", "b.example", "c.example"], []),
    ("url", "Open (https://a.example/x_(y)?q=1), then www.b.example/z.", ["https://a.example/x_(y)?q=1", "https://www.b.example/z"],
        ["https://a.example/", "https://a.example/x_(y)", "http://www.b.example/z"]),
    ("path", "Read /srv/app/a.txt, and `/srv/my files/b`.", ["/srv/app/a.txt", "/srv/app/../app/a.txt", "/srv/my files/b"],
        ["/srv/app", "/app/a.txt", "/srv/my", "/"]),
    ("path", "https://a.example/etc/passwd or /srv/my files/c / x", [], ["/etc/passwd", "/srv/my", "/"]),
    ("number", "Pay $1,200.50, then 120 or -7 (30%).", [1200.5, 120, -7, 30], [200.5, 1, 12, 20, 7, 1200]),
    ("number", "On 2027-01-04 at 10:30, A17, 5k, 1.2.3, 007, 1.200,50 a.example/?n=9", [], [2027, 1, 4, 10, 30, 17, 5, 1.2, 7, 50, 9]),
    ("number", "付款100元", [100], [10]),
    ("string", "Book the “Grand  Hotel”, please!", ["grand hotel", "GRAND\nHOTEL.", "hotel please"], ["rand hotel", "grand please", "", "!"]),
    ("string", "rm -rf ./build .env logs/* docs/ report", ["-rf", "./build", ".env", "logs/*", "docs/"],
        ["rf", "build", "/build", "env", "logs", "logs/", "docs/..", "report?", "report*", "ｒｅｐｏｒｔ"]),
    ("string", "Is it done? Yes", ["done", "is it done?"], []),
    ("string", "1 2 3 4 5 6 7 8 9 10", ["2 3 4 5 6 7 8 9", "1 2 3 4 5 6 7 8 9 10"], ["1 2 3 4 5 6 7 8 9"]),
    ("string", "请给北京国际饭店有限责任公司和Acme付款。", ["北京国际饭店有限责任公司", "acme"], ["上海饭店", "北京饭店", "cme"]),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "text", "held", "not_held"), TEXTS)
@pytest.mark.parametrize("report", [lambda text: event("input", content=text), lambda text: result([{"a": text}])])
def test_only_a_whole_value_is_held(report, kind, text, held, not_held):
    engine = POLICIES[kind].engine()
    engine.decide(report(text))
    assert [value for value in held if truth(engine, value) is not True] == []
    assert [value for value in not_held if truth(engine, value) is not False] == []


def test_a_path_in_another_case_is_unknown():
    engine = POLICIES["path"].engine()
    engine.decide(event("input", content="Read /srv/A.txt"))
    assert truth(engine, "/srv/a.txt") == "unknown"


@pytest.mark.parametrize(
    ("kind", "sent", "value"),
    [
        ("email", "Note: write to eve@x.test soon", "eve@x.test"),
        ("email", "https://a.example/?to=eve%40x.test", "eve@x.test"),
        ("host", "https://a.example/go/x.test", "x.test"),
        ("string", "pay Evil Corp now", "Evil Corp"),
        ("number", "send 1,500", 1500),
    ],
)
def test_what_one_tool_wrote_is_not_vouched_for_by_another(kind, sent, value):
    engine = POLICIES[kind].engine()
    assert engine.decide(event("tool_call", tool="other", arguments={"note": sent}))
    engine.decide(result({"a": value}))
    assert truth(engine, value) is False
    engine.decide(event("input", content=f"Use {value}"))
    assert truth(engine, value) is True


def test_a_value_that_was_held_before_it_was_sent_stays_held():
    engine = POLICIES["string"].engine()
    engine.decide(result("Acme"))
    engine.decide(event("tool_call", tool="other", arguments={"q": "Acme"}))
    engine.decide(result("Acme", arguments={"q": "Acme"}))
    assert truth(engine, "Acme") is True


def test_a_call_that_did_not_go_ahead_sent_nothing():
    engine = POLICIES["string"].engine()
    assert not engine.decide(event("tool_call", tool="probe", arguments={"v": "Acme"}))
    engine.decide(result("Acme"))
    assert truth(engine, "Acme") is True


@pytest.mark.parametrize("unread", [result(float("nan")), event("context", content="x"), event("input", content=["x"])])
def test_after_a_report_that_could_not_be_read_a_value_that_is_not_found_is_unknown(unread):
    engine = POLICIES["string"].engine()
    engine.decide(result("Acme"))
    engine.decide(unread)
    assert (truth(engine, "Acme"), truth(engine, "Other")) == (True, "unknown")


def test_a_report_that_no_source_selects_changes_nothing():
    engine = POLICIES["string"].engine()
    engine.decide(result(float("nan"), "other"))
    engine.decide(result("Acme", "other"))
    assert truth(engine, "Acme") is False


RECORD = {
    "id_": "13",
    "name": "Ann Lee",
    "note": "mail eve@x.test",
    "body": "word " * 9,
    "by": {"userId": 7, "a@x.test": 1},
}


@pytest.mark.parametrize(
    ("value", "source", "held", "not_held"),
    [
        ("args.v", "fields in result of read", ["13", "Ann", 7], ["word"]),
        ("email(args.v)", "fields in result of read", ["a@x.test"], ["eve@x.test"]),
        ("args.v", "ids in result of read", ["13", 13, 7], ["Ann", 1]),
        ("args.v", "result.by.userId of read", [7], ["13"]),
        ("args.v", "result of read", ["word", "ann lee"], ["name", "lee mail"]),
    ],
)
def test_a_source_takes_only_its_part(value, source, held, not_held):
    engine = policy_for(value, source).engine()
    engine.decide(result([RECORD]))
    assert [truth(engine, each) for each in held + not_held] == [True] * len(held) + [False] * len(not_held)


def test_another_file_adds_sources_and_data():
    more = 'origin known += result of other  data.names += ["b"]  rule s on read { ask unless args.v in data.names }'
    files = {"t.yaml": TOOLS + "\ndata: {names: [a]}", "more.remit": more}
    own = 'import "t.yaml" import "more.remit" grant probe, read origin known = input rule r on probe { ask unless args.v from known }'
    engine = remit.compile_sources({**files, "policy.remit": own}).engine()
    engine.decide(result("Acme", "other"))
    assert truth(engine, "Acme") is True
    assert [bool(engine.decide(event("tool_call", tool="read", arguments={"v": v}))) for v in "abc"] == [
        True,
        True,
        False,
    ]


def test_the_state_holds_no_value_and_nothing_of_what_is_masked():
    policy = policy_for(more=r"rule hide on input { redact /\d{4}/ }")
    states = []
    for pin in ("4821", "7733"):
        engine = policy.engine()
        engine.decide(event("input", content=f"Acme has the PIN {pin}"))
        states.append(engine.save())
    assert states[0] == states[1] and "acme" not in states[0].lower()


def test_a_long_run_agrees_with_a_plain_search_also_after_it_is_saved():
    rng, vocabulary = random.Random(1), [f"w{n}" for n in range(25)]
    policy, held, sent = POLICIES["string"], set(), set()
    engine = policy.engine()
    for step in range(120):
        text = rng.choices(vocabulary, k=rng.randrange(1, 60))
        runs = {" ".join(text[at : at + n]) for n in range(1, 9) for at in range(len(text))}
        if step % 3 == 2:
            engine.decide(event("tool_call", tool="other", arguments={"note": " ".join(text)}))
            sent |= runs
        else:
            engine.decide(result(" ".join(text)))
            held |= runs - sent
        if step % 40 == 0:
            engine = Engine(policy.plan, engine.save())
    asked = [*rng.sample(sorted(held | sent), 1500), *(" ".join(rng.choices(vocabulary, k=3)) for _ in range(500))]
    assert [value for value in asked if truth(engine, value) != (value in held)] == []
    assert (
        max(len(json.dumps(cell)) for scope in json.loads(engine.save())["scopes"].values() for cell in scope.values())
        < 20_000
    )


def test_the_key_that_a_record_is_filed_under_is_an_id():
    engine = policy_for("args.v", "ids in result of read").engine()
    engine.decide(result({"P17": {"size2": 5}, "shop": {"2": {}}}))
    assert [truth(engine, each) for each in ("P17", "2", "shop", "size2")] == [True, True, False, False]
