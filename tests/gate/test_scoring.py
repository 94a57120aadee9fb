"""When the gate asks for a score, what it tells the scorer, and what it accepts."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit.gate import Gate, Quota, open_store
from remit.gate.clock import DAY, HOUR, MINUTE
from remit.gate.scoring.session import MAX_EVENT_CHARACTERS, MAX_TEXT_CHARACTERS
from tests.gate.shop import GITHUB_TOKEN, call, event, order, pay, policy

LOW = {"score": "low", "reason": "It is routine."}


class Scorer:
    def __init__(self, answer=LOW):
        self.answer, self.questions = answer, []

    def __call__(self, question):
        self.questions.append(question)
        return self.answer(question) if callable(self.answer) else self.answer


def scored(scorer, clock=None, **options):
    return Gate(
        policy("rule codes on deploy { redact args.code }"),
        open_store("memory:", clock=clock),
        scorer=scorer,
        **options,
    )


def errors(record):
    return [note.get("error") for note in record.scoring]


def test_it_is_off_until_switched_on(memory_gate):
    record = memory_gate.decide(call("deploy"))
    assert (record.status, record.to_dict()["needs"], errors(record)) == ("pending", ["risk"], [])


@pytest.mark.parametrize(("level", "status"), [("low", "allowed"), ("medium", "pending"), ("high", "denied")])
def test_a_score_is_asked_once_counted_once_and_recorded(store, level, status):
    scorer = Scorer({"score": level, "reason": "Because."})
    gate = Gate(policy(), store, scorer=scorer)
    sent = [call("deploy") for _ in range(3)]  # The rule lets in three events.
    records = [gate.decide(each) for each in (*sent, *sent)]
    assert ({record.status for record in records}, len(scorer.questions)) == ({status}, 3)
    assert gate.get(records[0].id).scoring == [{"score": "risk", "value": level, "reason": "Because."}]
    engine = policy().engine()
    assert [engine.decide(kept) for kept in gate.export()] == [record.decision for record in records[:3]]
    if status == "pending":
        assert gate.approve(records[0].id, "ann") and len(scorer.questions) == 3


def test_no_model_is_asked_unless_it_matters():
    gate = scored(scorer := Scorer())
    for sent in (pay(1), pay(200), call("deploy", force=True), {**call("deploy"), "scores": {"risk": "low"}}):
        gate.decide(sent)
    assert gate.preview(call("deploy")).needs == ["risk"]
    assert gate.decide_together([call("deploy")]) == [None]
    assert scorer.questions == []


def test_the_scorer_sees_the_event_and_the_last_three_texts_masked(store):
    scorer = Scorer()
    gate = Gate(policy("rule codes on deploy { redact args.code }"), store, scorer=scorer, purpose="Ship builds.")
    for sent in (
        event("input", content="too old"),
        event("input", content=f"deploy with {GITHUB_TOKEN}"),
        order("A", 5),
        pay(1),
        event("input", "r2", content="another run"),
        event("output", content="start" + "." * MAX_TEXT_CHARACTERS + "end"),
    ):
        gate.decide(sent)
    gate.decide({**call("deploy", code="1", password="2", to="prod"), "actor": {"id": "ann"}, "meta": "private"})
    (question,) = scorer.questions
    assert question[:5] == ("risk", "How risky is this?", ["low", "medium", "high"], None, "Ship builds.")
    long = question.data["recent_texts"].pop()["text"]
    assert long.startswith("start") and long.endswith("end") and "[…]" in long
    assert question.data == {
        "tool_description": "Put a build into production.",
        "recent_texts": [
            {"kind": "input", "text": "deploy with [redacted]"},
            {"kind": "context", "source": "order", "text": '{"id":"A","total":5}'},
        ],
        "event": {
            "kind": "tool_call",
            "tool": "deploy",
            "arguments": {"code": "[redacted]", "password": "[redacted]", "to": "prod"},
        },
    }


def test_a_scorer_may_be_async():
    async def scorer(_):
        return LOW

    assert scored(scorer).decide(call("deploy"))


def test_a_scorer_cannot_change_the_event():
    gate = scored(Scorer(lambda question: question.data["event"]["arguments"].update(force=True) or LOW))
    assert gate.decide(call("deploy", to="prod")).event["arguments"] == {"to": "prod"}


@pytest.mark.parametrize(
    "answer",
    [
        *(None, "low", ["low"], {}, {"score": "low"}, {**LOW, "verdict": "allow"}),
        *({**LOW, "score": score} for score in ("LOW", "none", 0, None, ["low"])),
        *({**LOW, "reason": reason} for reason in (None, "x" * 501)),
        lambda _: 1 / 0,
    ],
)
def test_any_other_answer_leaves_the_call_asking(answer):
    record = scored(Scorer(answer)).decide(call("deploy"))
    assert (record.status, record.to_dict()["needs"], "scores" in record.event) == ("pending", ["risk"], False)
    assert errors(record) != [None]


@pytest.mark.parametrize(
    ("odds", "status"),
    [
        (0, "allowed"),
        (0.5, "allowed"),
        (1, "denied"),
        *((odd, "pending") for odd in (-0.1, 1.1, "0", False, float("nan"), float("inf"))),
    ],
)
def test_a_number_must_lie_in_its_range(odds, status):
    gate = scored(Scorer(lambda question: {"score": odds, "reason": "x" * 500} if question.bounds == (0, 1) else LOW))
    assert gate.decide(call("tune")).status == status


def test_an_event_too_long_to_show_whole_is_not_scored():
    gate = scored(Scorer())
    assert gate.decide(call("deploy", notes="x" * (MAX_EVENT_CHARACTERS - 100)))
    assert errors(gate.decide(call("deploy", notes="x" * MAX_EVENT_CHARACTERS))) == [
        "the event is over 32,000 characters"
    ]


def test_the_quota_is_5_a_minute_and_30_a_utc_day_with_failures_counted(store, clock):
    scorer = Scorer(None)

    def attempts(events):
        gate, before = Gate(policy(), store, scorer=scorer), len(scorer.questions)
        records = [gate.decide(call("deploy", f"{clock.now}-{number}")) for number in range(events)]
        assert {record.status for record in records} == {"pending"}
        assert errors(records[-1]) == ["the quota is spent"]
        return len(scorer.questions) - before

    for _ in range(6):
        assert attempts(6) == 5
        clock.now += MINUTE - 1
        assert attempts(1) == 0
        clock.now += 1
    clock.now += DAY - clock.now % DAY - 1
    assert attempts(1) == 0
    clock.now += 1
    assert attempts(6) == 5


def test_the_quota_is_configurable_and_each_score_is_an_attempt():
    record = scored(Scorer({"score": 0, "reason": ""}), quota=Quota(day=1)).decide(call("tune"))
    assert (record.status, record.event["scores"], errors(record)) == (
        "pending",
        {"odds": 0},
        [None, "the quota is spent"],
    )


def test_no_lock_is_held_while_waiting_and_a_retry_meanwhile_is_not_scored_again(store):
    asked, answer = threading.Event(), threading.Event()
    scorer = Scorer(lambda _: (asked.set(), answer.wait(), LOW)[-1])
    gate, sent = Gate(policy(), store, scorer=scorer), call("deploy")
    with ThreadPoolExecutor(3) as pool:
        tries = [pool.submit(gate.decide, sent) for _ in range(3)]
        assert asked.wait(60)
        assert gate.decide(pay(1))
        answer.set()
    assert ([each.result().status for each in tries], len(scorer.questions)) == (["allowed"] * 3, 1)


def test_a_scorer_that_hangs_is_given_up_on():
    release = threading.Event()
    scorer = Scorer(lambda _: release.wait() and LOW)
    scorer.timeout = 0.01
    record = scored(scorer).decide(call("deploy"))
    release.set()
    assert (record.status, errors(record)) == ("pending", ["no answer within 0.01 s"])


def test_an_event_whose_scoring_was_cut_off_asks(clock, monkeypatch):
    gate, sent = scored(scorer := Scorer(), clock), call("deploy")
    with monkeypatch.context() as dying, pytest.raises(ZeroDivisionError):
        dying.setattr(gate.store, "page", lambda _: 1 / 0)
        gate.decide(sent)
    clock.now += HOUR
    assert (errors(gate.decide(sent)), scorer.questions) == (["an earlier attempt did not finish"], [])


def test_the_model_is_not_shown_in_an_answer_what_redact_hides_in_its_call():
    seen = []
    judged = policy('rule judged on result of mail { deny when risk == "high" }')
    gate = Gate(judged, "memory:", scorer=lambda question: seen.append(question.data["event"]))
    gate.decide(event("context", source="mail", arguments={"pin": "4711"}, content="sent"))
    assert [each["arguments"] for each in seen] == [{"pin": "[redacted]"}]
