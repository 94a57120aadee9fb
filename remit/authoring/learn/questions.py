"""Replays a recording with every `ask` approved, and collects the questions with what each call lacked."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from remit.authoring.learn.recording import Recording
from remit.authoring.learn.relief import Relief
from remit.policy import Policy
from remit.replay import Replay, missing_key
from remit.reports.value_masker import ValueMasker
from remit_engine import (
    EngineRule,
    Evaluator,
    Exact,
    Finding,
    Limit,
    Mark,
    Objection,
    Remember,
    Trace,
    Unmet,
    Verdict,
    is_waivable,
    unmet_tests,
)

Progress = Callable[[list[int]], Iterable[int]]
"""Goes through the positions that are replayed, and may show how far it has got."""


class Question(NamedTuple):
    """The `ask` findings of one rule about one call."""

    position: int
    run_id: str
    tool: str
    rule: str
    arguments: dict[str, Any]  # With their defaults.
    findings: tuple[Finding, ...]
    need: Unmet

    @property
    def key(self) -> tuple[int, str]:
        return self.position, self.rule


class Asked:
    """What came of one replay. `left` has the rules whose questions nothing may be learnt for, by position."""

    def __init__(self, policy: Policy, recording: Recording) -> None:
        self.policy, self.relief = policy, Relief(policy)
        plan, self.asked_once = self.relief.asked_once(policy.plan)
        self._evaluator = Evaluator(plan) if self.asked_once else policy.evaluator
        self._recording = recording
        self.clauses = {clause.at: clause for rule in plan.rules for clause in rule.clauses}
        self.questions: list[Question] = []
        self.left: dict[int, tuple[str, set[str]]] = {}
        self.denied: Counter[str] = Counter()
        self.passed_over: set[int] = set()
        self.missing_keys: set[str] = set()
        self.called: set[str] = set()
        self.peaks: defaultdict[str, Exact] = defaultdict(int)  # The most that each limit counted, by its `at`.
        self._position = 0
        self._last: Trace | None = None

    def replay(self, runs: Collection[str] | None, progress: Progress, masker: ValueMasker | None = None) -> Asked:
        """`runs` are those that may still ask. The others are left out unless they share some state with them."""
        recording = self._recording
        if runs is None or any(map(_outlasts_a_run, self.clauses.values())):
            positions = list(range(len(recording)))
        else:
            positions = sorted({position for run_id in runs for position in recording.runs[run_id]})
        replay = Replay(self._evaluator, approve=True, tracer=self._note)
        has_limits = runs is None and any(isinstance(clause, Limit) for clause in self.clauses.values())
        for self._position in progress(positions):
            entry, self._last = recording.entry(self._position), None
            decision = replay.decide(entry)
            if key := missing_key(decision):
                self.missing_keys.add(key)
            if masker is not None and entry.event is not None:
                masker.learn(entry.event, decision.redactions)
            if has_limits and self._last is not None and self._last.event.fault is None:
                for at, spent in self._last.spent().items():  # By now, with this event.
                    self.peaks[at] = max(self.peaks[at], spent)
        return self

    def _note(self, trace: Trace) -> None:
        self._last, event, decision = trace, trace.event.sent, trace.decision
        if event.get("kind") == "tool_call":
            self.called.add(str(event.get("tool")))
        if decision or trace.mode.approves:
            return
        if decision.verdict is Verdict.DENY:
            self.denied[decision.findings[0].rule] += 1
            return
        if self._position in self._recording.unvouched:
            self.passed_over.add(self._position)
            return
        by_rule: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in decision.findings:
            if finding.action == Verdict.ASK:
                by_rule[finding.rule].append(finding)
        arguments = trace.event.fields.get("arguments") or {}
        for rule, findings in by_rule.items():
            if event["kind"] != "tool_call" or type(arguments) is not dict or not all(map(self._can_lift, findings)):
                self.left.setdefault(self._position, (event["run_id"], set()))[1].add(rule)
                continue
            conditions = (None if each.at is None else self.clauses[each.at].when for each in findings)
            need = Unmet(True, [unmet_tests(self._evaluator.expressions, trace.event, when) for when in conditions])
            self.questions.append(
                Question(self._position, event["run_id"], event["tool"], rule, arguments, tuple(findings), need)
            )

    def _can_lift(self, finding: Finding) -> bool:
        if finding.at is None:
            return finding.rule == EngineRule.TOOL
        clause = self.clauses[finding.at]
        return isinstance(clause, Objection) and is_waivable(clause) and "." not in finding.rule

    def run_by_position(self) -> dict[int, str]:
        """Of each event that asked."""
        left = {position: run_id for position, (run_id, _) in self.left.items()}
        return left | {question.position: question.run_id for question in self.questions}


def _outlasts_a_run(clause: Any) -> bool:
    if isinstance(clause, Limit):
        return clause.window != "run"
    return isinstance(clause, Mark | Remember) and clause.lifetime_seconds is not None
