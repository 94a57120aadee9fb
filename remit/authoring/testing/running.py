"""Runs test files. Each test has a state and a clock of its own, and stops at its first step that fails."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import remit
from remit.authoring.inputs import find_files, read_input
from remit.authoring.testing.coverage import Coverage
from remit.authoring.testing.files import TEST_ENDINGS, Test, TestStep, read_test_file, tested_files
from remit.authoring.testing.misspellings import misspellings_in
from remit.errors import InputError, message_for
from remit.policy import Policy
from remit_engine import FORM_CHECKS, SECOND, Decision, Engine, Mode, Time
from remit_lang.diagnostics.model import Span
from remit_lang.diagnostics.render import CompileError

_START_NS = 1_798_761_600 * SECOND  # 2027-01-01T00:00:00Z


class Failure(NamedTuple):
    span: Span  # The step's.
    message: str  # What was expected, and what came.
    decision: Decision


class Outcome(NamedTuple):
    name: str
    failure: Failure | None
    seconds: float
    notes: Sequence[str]  # On steps that passed, but perhaps for the wrong reason.


class Report(NamedTuple):
    """Of one file. With an `error`, it has no outcomes."""

    file: str
    text: str = ""
    outcomes: Sequence[Outcome] = ()
    error: str | None = None


def find_test_files(paths: Sequence[str]) -> list[str]:
    """A path is a test file, a folder to search, or a ruleset whose tests lie beside it."""
    for path in paths:
        os.stat(path)  # It raises, since a mistyped path must not read as "no tests there".
    named = (path if os.path.isdir(path) else re.sub(r"\.remit$", ".test.yaml", path) for path in paths)
    return find_files(named, *TEST_ENDINGS)


class SuiteRunner:
    """Files that test one ruleset share its compilation and its coverage."""

    def __init__(self, baseline: str | None = None) -> None:
        """The baseline goes under every ruleset, in place of any that a test file names."""
        self._baseline = baseline
        self._loaded: dict[str, tuple[Policy, Coverage]] = {}

    @property
    def coverage(self) -> dict[str, Coverage]:
        """By ruleset."""
        return {path: coverage for path, (_, coverage) in self._loaded.items()}

    def run(self, file: str) -> Report:
        try:
            return self._run(file)
        except Exception as error:
            if (message := message_for(error)) is None:
                raise
            return Report(file, error=message)

    def _run(self, file: str) -> Report:
        text = read_input(file)
        read = read_test_file(text, file)
        tests, (path, own_baseline) = read.tests, tested_files(file, read)
        baseline = self._baseline or own_baseline
        name = f"{path} over {baseline}" if baseline else path
        if name not in self._loaded:
            if not os.path.isfile(path):
                raise InputError(f"{file}: there is no ruleset {path}; name the one that it tests under `ruleset`")
            policy = remit.load(path, baseline)
            self._loaded[name] = policy, Coverage(policy.evaluator)
        policy, coverage = self._loaded[name]
        if policy.compiled is not None:
            misspelt = [
                each for test in tests for step in test.steps for each in misspellings_in(step, policy.compiled)
            ]
            if misspelt:
                raise CompileError(dict.fromkeys(misspelt), {file: text})
        return Report(file, text, [_Trial(policy, coverage).run(test) for test in tests])


class _Trial:
    def __init__(self, policy: Policy, coverage: Coverage) -> None:
        self._engine = Engine(policy.evaluator, tracer=coverage.note)
        self._now_ns = _START_NS
        self._notes: dict[Span, str] = {}

    def run(self, test: Test) -> Outcome:
        began = time.perf_counter()
        self._now_ns = self._now_ns if test.start_ns is None else test.start_ns
        failure = next(filter(None, map(self._step, test.steps)), None)
        return Outcome(test.name, failure, time.perf_counter() - began, list(self._notes.values()))

    def _step(self, step: TestStep) -> Failure | None:
        event = {"run_id": "test", **{key: claim.value for key, claim in step.given.items()}, "kind": step.kind}
        self._now_ns = self._now_ns if step.time_ns is None else step.time_ns
        for turn in range(1, step.repeat + 1):
            self._now_ns += step.after_ns
            message, decision = self._try(step, {**event, "time": str(Time(self._now_ns))})
            if message is not None:
                which = f", on repeat {turn:,} of {step.repeat:,}" if step.repeat > 1 else ""
                return Failure(step.place.span, message + which, decision)
            if "by" not in step.lists and decision.findings and (first := decision.findings[0]).rule in FORM_CHECKS:
                span = step.place.span
                self._notes[span] = (
                    f"{span.file}:{span.line}: no rule saw this step, since {first.message}."
                    f" If that is meant, add `by: [{first.rule}]`."
                )
        return None

    def _try(self, step: TestStep, event: dict[str, Any]) -> tuple[str | None, Decision]:
        """What is wrong with the event's decision, if anything."""
        decision = self._engine.decide(event)
        if (message := _mismatch(step, decision)) is not None or not step.approve:
            return message, decision
        decision = self._engine.decide(event, Mode(approves=decision.ticket, named=True))
        return None if decision else f"expected allow once approved, got {decision.verdict}", decision


def _mismatch(step: TestStep, decision: Decision) -> str | None:
    if decision.verdict != step.expect:
        return f"expected {step.expect}, got {decision.verdict}"
    lists = {
        "by": [finding.rule for finding in decision.findings],
        "needs": decision.needs,
        "redacts": [redaction.path for redaction in decision.redactions],
    }
    for key, expected in step.lists.items():
        if expected != (got := sorted(set(lists[key]))):
            return f"expected `{key}: [{', '.join(expected)}]`, got `{key}: [{', '.join(got)}]`"
    return None
