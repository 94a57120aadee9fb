"""The engine, each store's gate, a replay and `remit test` all give the oracle's answers."""

import json
from contextlib import ExitStack
from itertools import count

import pytest
from hypothesis import given, settings

import remit
from remit.authoring.testing import SuiteRunner
from remit.gate import open_store
from remit.logs import Entry
from remit.replay import Replay
from tests.model.additions import rulesets, runs
from tests.model.generate import CATALOGUE, compile_statements, randoms
from tests.model.oracle import Oracle
from tests.postgres import postgres_url  # noqa: F401

APPROVER, GROUPS = "zed", ["finance"]
VERDICTS = {"approved": "allow", "pending": "ask", "denied": "deny"}
AGENTS = map("agent-{}".format, count())
FEWER = settings(max_examples=settings().max_examples // 8)


def gist(decision):
    """What the oracle's answer starts with."""
    findings = sorted((finding.rule, finding.action) for finding in decision.findings)
    masked, waived = {place.path for place in decision.redactions}, {each.rule for each in decision.waived}
    return decision.verdict, findings, decision.needs, sorted(masked), sorted(waived)


class InEngine:
    def __init__(self, policy):
        self._engine, self._asked = policy.engine(), {}

    def decide(self, event):
        self._asked[event["event_id"]] = decision = self._engine.decide(event)
        return decision

    def record(self, event):
        return self._engine.record(event)

    def approve(self, event):
        return self._engine.approve(event, self._asked[event["event_id"]], {APPROVER: GROUPS}).verdict


class InGate:
    now = 0

    def __init__(self, policy, store, hold_asks=False):
        self._gate = remit.Gate(policy, store, agent=next(AGENTS), hold_asks=hold_asks)
        self._observer = remit.Gate(policy, store, agent=self._gate.agent, mode="observe")

    def decide(self, event):
        InGate.now = event["time"] * 10**6
        return self._gate.decide(event).decision

    def record(self, event):
        InGate.now = event["time"] * 10**6
        return self._observer.decide(event).decision

    def approve(self, event):
        InGate.now = event["time"] * 10**6
        return VERDICTS[self._gate.approve(self._gate.id_of(event["event_id"]), APPROVER, groups=GROUPS).status]


@pytest.fixture
def stores(tmp_path, postgres_url):  # noqa: F811
    with ExitStack() as stack:
        urls = ("memory:", f"sqlite:///{tmp_path}/gate.db", postgres_url)
        yield [stack.enter_context(open_store(url, clock=lambda: InGate.now, durable=False)) for url in urls]


@FEWER
@given(rulesets, runs, randoms)
def test_every_way_to_decide_gives_the_same_answers(stores, tmp_path, statements, events, random):
    policy, oracle = compile_statements(statements), Oracle("\n".join(statements), CATALOGUE)
    approves, steps = random.random() < 0.7, []
    hosts = [InEngine(policy), *(InGate(policy, store) for store in stores)]
    replay = Replay(policy.evaluator, approve=approves)
    for event in events:
        answer = oracle.decide(event)
        for decision in (*(host.decide(event) for host in hosts), replay.decide(Entry("log", 1, event))):
            assert gist(decision) == answer[:5], event
        step = {"expect": answer.verdict, "by": [rule for rule, _ in answer.findings], "redacts": answer.masked}
        if approves and answer.verdict == "ask":
            verdict = oracle.decide(event, approves=answer).verdict
            assert [host.approve(event) for host in hosts] == [verdict] * len(hosts), event
            step["approve"] = verdict == "allow"
        steps.append(event | step | {"needs": answer.needs})
    (tmp_path / "plan.json").write_text(policy.to_json())
    (tmp_path / "a.test.yaml").write_text(json.dumps({"ruleset": "plan.json", "tests": [{"steps": steps}]}))
    report = SuiteRunner().run(str(tmp_path / "a.test.yaml"))
    assert (report.error, [outcome.failure for outcome in report.outcomes]) == (None, [None])


def play(statements, events, random, hosts, hold_asks):
    """Some events are recorded as having happened, and some asks are approved, a few events later."""
    oracle, waiting, held = Oracle("\n".join(statements), CATALOGUE), [], {}
    for event in events:
        if random.random() < 0.2:
            wanted = oracle.decide(event, ran=True)[:5]
            assert [gist(host.record(event)) for host in hosts] == [wanted] * len(hosts), event
            continue
        answer = oracle.decide(event, held=held.values())
        assert [gist(host.decide(event)) for host in hosts] == [answer[:5]] * len(hosts), event
        if answer.verdict == "ask":
            waiting.append((event, answer))
            held[event["event_id"]] = answer.amounts if hold_asks else {}
        if waiting and random.random() < 0.3:
            asked, answer = waiting.pop(random.randrange(len(waiting)))
            asked, amounts = asked | {"time": event["time"]}, held.pop(asked["event_id"])
            verdict = oracle.decide(asked, approves=answer, held=held.values()).verdict
            assert [host.approve(asked) for host in hosts] == [verdict] * len(hosts), asked
            if verdict == "ask":
                held[asked["event_id"]] = amounts


@settings(max_examples=settings().max_examples // 2)
@given(rulesets, runs, randoms)
def test_late_approvals_and_recorded_events_follow_the_oracle(statements, events, random):
    policy, store = compile_statements(statements), open_store("memory:", clock=lambda: InGate.now)
    play(statements, events, random, [InEngine(policy), InGate(policy, store)], hold_asks=False)


@FEWER
@given(rulesets, runs, randoms)
def test_held_amounts_follow_the_oracle(stores, statements, events, random):
    policy = compile_statements(statements)
    play(statements, events, random, [InGate(policy, store, hold_asks=True) for store in stores], hold_asks=True)
