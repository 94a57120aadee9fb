import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import remit
from remit.dispatcher import Dispatcher, DispatcherError, Limits
from remit.dispatcher.envelopes import MAX_TEXT_LENGTH
from remit.gate import Gate

TOOLS = """\
actor: {properties: {role: {type: string}}}
tools:
  add:
    description: Adds.
    effect: write
    arguments: {properties: {n: {type: number}, note: {type: string, default: none}}, required: [n]}
    result: {type: object, properties: {text: {type: string}}, additionalProperties: false}
  tree:
    effect: read
    arguments: &tree
      type: object
      properties: {in: {$ref: "#"}, all: {type: array, items: {type: number}}}
      additionalProperties: false
    result: *tree
"""
RULESET = """\
import "tools.yaml"
grant tree
grant add when (actor.role ?? "") != "intern"
rule size on add {
  deny when args.n == 13 or marked(tainted)
  ask when args.n == 7
  limit 20 calls per run
}
rule answers on result of add {
  redact /key-[0-9]+/
  deny when content contains "secret"
  ask when content contains "doubtful"
  mark tainted when content contains "taint"
}
"""
POLICY = remit.compile_sources({"policy.remit": RULESET, "tools.yaml": TOOLS})


class Host:
    """A dispatcher with one session, a clock that a test sets, and a note of what its handler was given."""

    def __init__(self, store="memory:"):
        self.now = 100.0
        self.ran = []
        self.during = lambda: None
        self.answer = {"text": "done"}
        self.gate = Gate(POLICY, store)
        self.dispatcher = Dispatcher(self.gate, clock=lambda: self.now)
        self.dispatcher.register("add", self.add)
        self.dispatcher.register("tree", lambda payload, caller: payload)
        self.dispatcher.enable()
        self.open()
        self._ids = count()

    def add(self, payload, caller):
        self.ran.append((payload, caller))
        self.during()
        return self.answer

    def open(self, tools=("add",), actor=None, **limits):
        self.access = self.dispatcher.open_session(tools, actor=actor, limits=Limits(**limits))

    def envelope(self, **keys):
        fixed = {"protocol_version": 1, "session_id": self.access.session_id, "tool": "add", "payload": {"n": 1}}
        return {**fixed, "request_id": str(next(self._ids)), **keys}

    def send(self, token=None, **keys):
        return self.reason(self.envelope(**keys), token or self.access.token)

    def reason(self, envelope, token):
        reply = self.dispatcher.dispatch(envelope, token)
        assert reply.keys() == {"protocol_version", "request_id", "ok", "result" if reply["ok"] else "reason"}
        return reply.get("reason", "ok")

    def attempts(self):
        return [entry for entry in self.gate.store.entries(self.gate.agent) if entry.action == "dispatch"]

    def register_again(self):
        self.dispatcher.unregister("add")
        self.dispatcher.register("add", self.add)

    def wait(self, seconds):
        self.now += seconds


@pytest.fixture
def host():
    return Host()


def test_a_request_reaches_its_handler_as_the_rules_saw_it(store):
    host = Host(store)
    host.open(actor={"role": "lead"})
    reply = host.dispatcher.dispatch(json.dumps(host.envelope(request_id="a")).encode(), host.access.token)
    assert reply == {"protocol_version": 1, "request_id": "a", "ok": True, "result": {"text": "done"}}
    assert host.ran == [({"n": 1, "note": "none"}, (host.access.session_id, "a", {"role": "lead"}, None))]
    (call,) = host.gate.records(kinds=["tool_call"]).records
    assert (call.status, call.outcome) == ("consumed", "succeeded")
    assert [entry.detail for entry in host.attempts()] == [f"ok add {call.id}"]


def test_it_is_off_until_enabled():
    dispatcher = Dispatcher(Gate(POLICY, "memory:"))
    dispatcher.register("add", print)
    assert dispatcher.dispatch({}, "")["reason"] == "disabled"
    with pytest.raises(DispatcherError, match="is off"):
        dispatcher.open_session(["add"])


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"extra": 1}, "invalid_envelope"),
        ({"protocol_version": 2}, "invalid_envelope"),
        ({"protocol_version": True}, "invalid_envelope"),
        ({"request_id": 1}, "invalid_envelope"),
        ({"request_id": "a" * 129}, "invalid_envelope"),
        ({"request_id": "a\n"}, "invalid_envelope"),
        ({"session_id": "other"}, "unauthorized"),
        ({"token": "wrong", "tool": "tree"}, "unauthorized"),
        ({"token": "é\ud800"}, "unauthorized"),
        ({"token": 5}, "unauthorized"),
        ({"tool": "tree", "payload": 1}, "not_granted"),
        ({"tool": "*"}, "not_granted"),
        ({"payload": [1]}, "invalid_payload"),
        ({"payload": {"n": "13"}}, "invalid_payload"),
        ({"payload": {"n": 13, "more": 1}}, "invalid_payload"),
        ({"payload": {"n": float("nan")}}, "invalid_payload"),
        ({"payload": {"n": 13}}, "denied"),
        ({"payload": {"n": 7}}, "approval_required"),
    ],
)
def test_a_refusal_runs_nothing_and_is_audited(host, keys, reason):
    assert host.send(**keys) == reason
    assert host.ran == []
    assert [entry.detail.split()[0] for entry in host.attempts()] == [reason]
    assert host.gate.records(status="pending").records == []


def test_an_envelope_as_text_is_read_strictly(host):
    text, token = json.dumps(host.envelope()), host.access.token
    for wrong in (text.replace('"n": 1', '"n": 13, "n": 1'), text[:-1], text.ljust(MAX_TEXT_LENGTH + 1), "[]", None):
        assert host.reason(wrong, token) == "invalid_envelope"
    assert host.reason(text.ljust(MAX_TEXT_LENGTH), token) == "ok"


def test_the_checks_come_in_order(host):
    """Each fault is laid on top of all the later ones."""
    host.open(attempts=5, window_s=300)
    assert host.send(payload={"n": 13}) == "denied"
    assert host.send(payload={"n": 13, "x": 1}, request_id="a") == "invalid_payload"
    request = {"payload": None, "request_id": "a"}
    assert host.send(**request) == "repeated_request"
    host.register_again()
    assert [host.send(**request) for _ in range(3)] == ["stale_grant", "stale_grant", "rate_limited"]
    host.wait(60)
    assert host.send(**request) == "expired"
    assert host.send(**request, token="wrong") == "unauthorized"
    assert host.send(**request, token="wrong", extra=1) == "invalid_envelope"
    host.dispatcher.disable()
    assert host.send(**request, token="wrong", extra=1) == "disabled"


def test_a_token_is_for_its_own_session(host):
    first = host.access
    host.open()
    assert host.send(token=first.token) == "unauthorized"


def test_the_window_is_fixed_and_counts_only_authenticated_attempts(host):
    host.open(attempts=2, window_s=10)
    assert [host.send(token="wrong"), host.send(tool="tree")] == ["unauthorized", "not_granted"]
    host.wait(9.5)
    assert [host.send(), host.send(request_id="late")] == ["ok", "rate_limited"]
    host.wait(0.5)
    assert [host.send(request_id="late"), host.send(), host.send()] == ["ok", "ok", "rate_limited"]


def test_request_ids_are_never_evicted(host):
    host.open(request_ids=2)
    reasons = [host.send(request_id=id) for id in "abcac"]
    assert reasons == ["ok", "ok", "too_many_requests", "repeated_request", "too_many_requests"]


def test_the_default_life_is_a_minute(host):
    host.wait(59.5)
    assert host.send() == "ok"
    host.wait(0.5)
    assert host.send() == "expired"


@pytest.mark.parametrize(
    ("name", "most"), [("life_s", 900), ("window_s", 300), ("attempts", 256), ("request_ids", 512)]
)
def test_limits_have_a_maximum(name, most):
    assert getattr(Limits(**{name: most}), name) == most
    for wrong in (most + 1, 0, True, "1", float("nan")):
        with pytest.raises(DispatcherError, match=name):
            Limits(**{name: wrong})


def test_sessions_are_limited_until_one_ends(host):
    for _ in range(31):
        host.open(life_s=900)
    with pytest.raises(DispatcherError, match="32 sessions"):
        host.open()
    host.wait(60)
    host.open()
    assert host.send() == "ok"


def nested(depth):
    return {"in": nested(depth - 1)} if depth > 1 else {}


@pytest.mark.parametrize(
    ("tool", "within", "past"),
    [
        ("tree", nested(32), nested(33)),
        ("tree", {"all": [0] * 2046}, {"all": [0] * 2047}),
        ("tree", {"all": [1 - 2**53]}, {"all": [-(2**53)]}),
        ("add", {"n": 1, "note": "a" * (65536 - 17)}, {"n": 1, "note": "a" * (65536 - 16)}),
    ],
    ids=["depth", "values", "integer", "bytes"],
)
def test_payloads_are_bounded(host, tool, within, past):
    host.open([tool])
    assert [host.send(tool=tool, payload=payload) for payload in (within, past)] == ["ok", "invalid_payload"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"text": 1}, "invalid_answer"),
        ({"text": "", "more": 1}, "invalid_answer"),
        ({"text": "a" * 65536}, "invalid_answer"),
        ({"text": b""}, "invalid_answer"),
        (None, "invalid_answer"),
        ({"text": "a secret"}, "answer_withheld"),
        ({"text": "doubtful"}, "answer_withheld"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_answer_is_not_passed_on(host, answer, reason):
    host.answer = answer
    assert (host.send(), len(host.ran)) == (reason, 1)


def test_rules_see_answers_and_the_session_is_their_run(host):
    host.answer = {"text": "taint key-1"}
    assert host.dispatcher.dispatch(host.envelope(), host.access.token)["result"] == {"text": "taint [redacted]"}
    assert host.send() == "denied"
    host.open()
    assert host.send() == "ok"
    host.open(actor={"role": "intern"})
    assert host.send() == "denied"


def test_a_handler_that_raises(host, caplog):
    host.during = lambda: 1 / 0
    assert host.send() == "handler_failed"
    assert "ZeroDivisionError" in caplog.text
    assert host.gate.records(kinds=["tool_call"]).records[0].outcome == "failed"


def test_a_handler_may_not_come_back_in(host):
    inner = []
    host.during = lambda: inner.append(host.send())
    assert (host.send(), inner, len(host.ran)) == ("ok", ["reentered"], 1)
    host.during = host.open
    assert host.send() == "handler_failed"


CHANGES = {
    "revoke": (lambda host: host.dispatcher.revoke(host.access.session_id), "revoked", "unauthorized"),
    "disable": (lambda host: host.dispatcher.disable(), "disabled", "disabled"),
    "close": (lambda host: host.dispatcher.close(), "disabled", "disabled"),
    "off and on": (lambda host: [host.dispatcher.disable(), host.dispatcher.enable()], "revoked", "unauthorized"),
    "new ruleset": (lambda host: host.dispatcher.use(Gate(POLICY, host.gate.store)), "revoked", "unauthorized"),
    "register again": (Host.register_again, "stale_grant", "stale_grant"),
    "time passes": (lambda host: host.wait(60), "expired", "expired"),
    "clock goes back": (lambda host: host.wait(-1), "revoked", "unauthorized"),
    "clock breaks": (lambda host: host.wait(float("nan")), "revoked", "unauthorized"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_while_the_handler_runs_withholds_its_answer(host, name):
    change, reason, afterwards = CHANGES[name]
    host.during = lambda: change(host)
    assert [host.send(), host.send(), len(host.ran)] == [reason, afterwards, 1]


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_while_the_ruleset_decides_stops_the_handler(host, name, monkeypatch):
    change, reason, _ = CHANGES[name]
    decide = host.gate.decide
    monkeypatch.setattr(host.gate, "decide", lambda event: [decide(event), change(host)][0])
    assert (host.send(), host.ran) == (reason, [])


def test_the_hosts_own_check(host):
    seen = []
    host.dispatcher.open_session(["tree", "add"], check=lambda tools: seen.append(tools) is None)
    assert seen == [["add", "tree"]]
    for check in (lambda tools: False, lambda tools: "yes", lambda tools: host.register_again() is None):
        with pytest.raises(DispatcherError):
            host.dispatcher.open_session(["add"], check=check)
    for tools in ([], ["*"], ["add", "other"]):
        with pytest.raises(DispatcherError):
            host.dispatcher.open_session(tools)


def test_the_token_is_kept_nowhere(tmp_path):
    host = Host(tmp_path / "gate.db")
    token = host.access.token
    assert host.send() == "ok"
    assert [host.send(payload={"n": 1, "note": token}), host.send(request_id=token)] == ["invalid_payload"] * 2
    assert [host.send(tool=token), host.send(session_id=token)] == ["not_granted", "unauthorized"]
    host.gate.close()
    assert token not in repr([host.ran, host.access])
    assert not any(token.encode() in file.read_bytes() for file in tmp_path.iterdir())
    assert host.gate.store.verify()[host.gate.agent].problem is None


def test_nothing_runs_while_the_store_is_broken(database_url):
    host = Host(database_url)
    with host.gate:
        with host.gate.store.write(host.gate.agent) as tx:
            tx.execute("DROP TABLE remit_records")
        assert (host.send(), host.ran) == ("unavailable", [])


def test_threads_share_one_request_id_and_one_budget(store):
    host = Host(store)
    host.open(attempts=256)
    with ThreadPoolExecutor(8) as pool:
        same = list(pool.map(lambda _: host.send(request_id="same"), range(64)))
        others = list(pool.map(lambda _: host.send(), range(64)))
    assert (same.count("ok"), others.count("ok"), len(host.ran), len(host.attempts())) == (1, 19, 20, 128)


def test_an_observing_gate_masks_and_withholds_nothing(host):
    host.dispatcher.use(Gate(POLICY, "memory:", mode="observe"))
    host.open()
    for text in ("key-1", "secret"):
        host.answer = {"text": text}
        assert host.dispatcher.dispatch(host.envelope(), host.access.token)["result"] == {"text": text}
