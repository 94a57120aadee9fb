"""Getting the scores that a decision needs from a model, between two transactions.

The first transaction takes the attempts from the agent's quota and claims the event, so that a retry waits for the
answer instead of asking again. The model is then asked with no lock held, and only the second transaction decides.
Whatever goes wrong leaves the score missing.
"""

from __future__ import annotations

import asyncio
import json
import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from itertools import islice
from typing import Any

from remit.gate import judging, retention
from remit.gate.clock import DAY, MINUTE, SECOND
from remit.gate.records.content import encode, mask_event
from remit.gate.records.model import ScoreNote
from remit.gate.records.query import Query
from remit.gate.scoring.scorer import MAX_REASON_CHARACTERS, TIMEOUT_SECONDS, NoScore, Question, Scorer
from remit.gate.settings import Quota, Settings
from remit.gate.stores.base import OWN, Store, Transaction
from remit.masking import mask_secrets
from remit_engine import COUNTER, TALLY, TOOL_KEY, Decision, Score, numbers, readable

MAX_EVENT_CHARACTERS = 32_000
"""A longer event gets no score, since cutting it could hide what matters."""

MAX_TEXT_CHARACTERS = 4_000
RECENT_TEXTS = 3

_ATTEMPTS = "attempts"
"""A cell: the UTC day, the attempts made on it, and the times of those in the last minute."""

_POLL_SECONDS = 0.05
_CLAIM_GRACE = 5 * SECOND
_SHOWN = ("kind", "tool", "source", "arguments", "purpose", "content", "result", "failed", "reported_cost_usd")


class Scoring:
    """One event's scoring. Until it is `done`, call `proceed` with no lock held, and then try to decide again."""

    def __init__(self, work: Callable[[Scoring], None] | None = None) -> None:
        self.done = work is None
        self.scores: dict[str, Any] = {}
        self.notes: list[ScoreNote] = []
        self._work = work

    def proceed(self) -> Scoring:
        if self._work is not None:
            self._work(self)
        return self

    def miss(self, names: Sequence[str], why: str) -> Scoring:
        self.notes += [ScoreNote(name, error=why) for name in names]
        return self


def begin(
    tx: Transaction,
    store: Store,
    settings: Settings,
    scorer: Scorer,
    id: str,
    event: dict[str, Any],
    decision: Decision,
) -> Scoring:
    needs, claim = decision.needs, f"{COUNTER}scoring:{id}"
    assert settings.quota is not None
    if (claimed := tx.get(claim).get(TALLY)) is not None:
        if tx.now < claimed[1]:
            return Scoring(lambda _: time.sleep(_POLL_SECONDS))
        return Scoring().miss(needs, "an earlier attempt did not finish")
    places = judging.places_to_mask(tx, settings, event, {}, decision)
    shown = {key: value for key, value in mask_event(event, places)[0].items() if key in _SHOWN}
    if len(encode(shown)) > MAX_EVENT_CHARACTERS:
        return Scoring().miss(needs, f"the event is over {MAX_EVENT_CHARACTERS:,} characters")
    granted = _take_attempts(tx, settings.quota, len(needs))
    if not granted:
        return Scoring().miss(needs, "the quota is spent")
    timeout = getattr(scorer, "timeout", TIMEOUT_SECONDS)
    until = tx.now + int(granted * timeout * SECOND) + _CLAIM_GRACE
    retention.commit(tx, {claim: {TALLY: ((until + DAY) * 1000, until)}})  # As a counter, so that it is swept like one.
    agent = tx.agent

    def ask_all(scoring: Scoring) -> None:
        tool = settings.plan.tools.get(event.get(TOOL_KEY.get(event["kind"], ""), ""))
        data = {
            "tool_description": tool and mask_secrets(tool.description)[0],
            "recent_texts": _recent_texts(store, agent, event["run_id"]),
            "event": shown,
        }
        found = {}
        for name in needs[:granted]:
            try:
                found[name], reason = _ask(scorer, timeout, name, settings, data)
                scoring.notes.append(ScoreNote(name, found[name], reason))
            except NoScore as error:
                scoring.miss([name], str(error))
        scoring.scores = found and {**(event.get("scores") or {}), **found}
        scoring.miss(needs[granted:], "the quota is spent").done = True

    return Scoring(ask_all)


def _take_attempts(tx: Transaction, quota: Quota, wanted: int) -> int:
    today = tx.now // DAY
    day, used, times = tx.get(OWN).get(_ATTEMPTS) or (today, 0, ())
    if day < today:
        day, used = today, 0
    recent = [then for then in times if then > tx.now - MINUTE]
    granted = max(0, min(wanted, quota.day - used, quota.minute - len(recent)))
    if granted:
        tx.apply({OWN: {_ATTEMPTS: (day, used + granted, recent + [tx.now] * granted)}})
    return granted


def _recent_texts(store: Store, agent: str, run_id: str) -> list[dict[str, Any]]:
    query = Query((agent,), run_id, kinds=("input", "context", "output"), limit=RECENT_TEXTS)
    texts = []
    for record in reversed([*islice(store.records(query), RECENT_TEXTS)]):
        event = record.event
        parts = [event[key] for key in ("content", "result") if event.get(key) is not None]
        text = "\n".join(part if isinstance(part, str) else encode(part) for part in parts)
        if len(text) > MAX_TEXT_CHARACTERS:
            text = f"{text[: MAX_TEXT_CHARACTERS // 2]}\n[…]\n{text[-MAX_TEXT_CHARACTERS // 2 :]}"
        texts.append({"kind": record.kind, **({"source": record.tool} if record.tool else {}), "text": text})
    return texts


def _ask(scorer: Scorer, timeout: float, name: str, settings: Settings, data: dict[str, Any]) -> tuple[Any, str]:
    score = settings.plan.scores[name]
    bounds = score.bounds and (float(score.bounds[0]), float(score.bounds[1]))
    copy = json.loads(readable(encode(data)))  # So that one question's scorer cannot change the next one's.
    question = Question(name, score.question, score.levels, bounds or None, mask_secrets(settings.purpose)[0], copy)
    answers: list[object] = []

    def call() -> None:
        try:
            answer = scorer(question)
            answers.append(asyncio.run(answer) if isinstance(answer, Coroutine) else answer)
        except Exception as error:
            answers.append(error)

    # A thread, because neither a host's function nor a server that answers a byte at a time can be stopped otherwise.
    thread = threading.Thread(target=call, name="remit-scorer", daemon=True)
    thread.start()
    thread.join(timeout)
    if not answers or isinstance(answers[0], TimeoutError):
        raise NoScore(f"no answer within {timeout:g} s")
    if isinstance(answer := answers[0], Exception):
        raise answer if isinstance(answer, NoScore) else NoScore(f"the scorer failed ({type(answer).__name__})")
    return _accept(answer, score)


def _accept(answer: object, score: Score) -> tuple[Any, str]:
    if not isinstance(answer, Mapping) or answer.keys() != {"score", "reason"}:
        raise NoScore("the answer is not an object of just `score` and `reason`")
    value, reason = answer["score"], answer["reason"]
    if not isinstance(reason, str) or len(reason) > MAX_REASON_CHARACTERS:
        raise NoScore(f"the reason is not text of at most {MAX_REASON_CHARACTERS} characters")
    if not _is_declared(value, score):
        raise NoScore("the score is not one that the ruleset declares")
    return value, mask_secrets(readable(reason))[0]


def _is_declared(value: Any, score: Score) -> bool:
    if score.bounds is None:
        return type(value) is str and value in (score.levels or ())
    low, high = map(numbers.parse, score.bounds)
    return type(value) in (int, float) and value == value and low <= numbers.exact(value) <= high
