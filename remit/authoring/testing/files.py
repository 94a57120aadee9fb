"""A test file as tests, whose steps hold whole events.

Every key must be a known one and every test must have a step, because a test that checks less than it says would pass.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from remit_compiler.documents import FormatChecker, Located, one_of, read_document
from remit_engine import KEYS, SECOND, Verdict, read_instant
from remit_lang.diagnostics.model import Diagnostic, did_you_mean
from remit_lang.diagnostics.render import CompileError
from remit_lang.parsing.literals import check_duration, read_duration

MAX_EVENTS = 1_000_000
"""In one file, each repeat counted."""

TEST_ENDINGS = (".test.yaml", ".test.yml")

_EVENT_KEYS = tuple(dict.fromkeys(key for keys in KEYS.values() for key in keys))
_FILE_KEYS = ("ruleset", "baseline")
_LISTS = {"by": "a rule", "needs": "a score", "redacts": "a place"}
_STEP_KEYS = (*_EVENT_KEYS, "expect", *_LISTS, "repeat", "after", "approve")
_KINDS_BY_KEY = {"tool": "tool_call", "source": "context", "result": "context"}
_LIKELY_KINDS_BY_KEY = {"content": "context", "reported_cost_usd": "usage"}  # Other kinds have these keys too.

_Keys = Mapping[str, Located]


class TestStep(NamedTuple):
    place: Located
    given: _Keys  # The event's keys, as the step and the defaults give them.
    kind: str
    time_ns: int | None  # Sets the clock.
    after_ns: int  # Moves it on, before each repeat.
    repeat: int
    expect: str
    lists: Mapping[str, list[str]]  # Those of `by`, `needs` and `redacts` that it gives, sorted.
    approve: bool


class Test(NamedTuple):
    name: str
    start_ns: int | None
    steps: list[TestStep]


class TestFile(NamedTuple):
    ruleset: str | None
    baseline: str | None
    tests: list[Test]


def read_test_file(text: str, file: str) -> TestFile:
    """Raises `CompileError`, with every mistake in the file."""
    problems: list[Diagnostic] = []
    document = read_document(text, file, problems)
    read = None if document is None else _Reader(problems).read(Located(document.value, document))
    if read is None or problems:
        raise CompileError(sorted(set(problems), key=lambda problem: problem.span), {file: text})
    return read


def tested_files(file: str, read: TestFile) -> tuple[str, str | None]:
    """The paths of a test file's ruleset and baseline."""
    folder, name = os.path.split(file)
    ruleset = read.ruleset or re.sub(r"(\.test)?\.ya?ml$", "", name) + ".remit"
    return os.path.normpath(os.path.join(folder, ruleset)), read.baseline and os.path.join(folder, read.baseline)


class _Reader(FormatChecker):
    _events = 0

    def read(self, root: Located) -> TestFile:
        keys = self.known_keys(root, "a test file", (*_FILE_KEYS, "defaults", "tests"))
        ruleset, baseline = (self._text(keys[key], f"`{key}`") if key in keys else None for key in _FILE_KEYS)
        defaults = self._defaults(keys)
        return TestFile(ruleset, baseline, [self._test(test, defaults) for test in self._list(root, keys, "tests")])

    def _text(self, claim: Located, what: str) -> str:
        if type(claim.value) is not str or not claim.value:
            self.wrong(claim, f"{what} must be text", "put it in quotes")
        return str(claim.value)

    def _list(self, owner: Located, keys: _Keys, key: str) -> list[Located]:
        if key in keys and type(keys[key].value) is list and keys[key].value:
            return keys[key].items()
        if key in keys or not _lost_keys(owner, keys):
            fix = f"write `{key}:`, and under it one item after each `- `"
            self.wrong(keys.get(key, owner), f"this needs a list of one or more `{key}`", fix)
        return []

    def _defaults(self, keys: _Keys) -> _Keys:
        return self.known_keys(keys["defaults"], "`defaults`", _EVENT_KEYS) if "defaults" in keys else {}

    def _test(self, test: Located, shared: _Keys) -> Test:
        keys = self.known_keys(test, "a test", ("name", "defaults", "steps"))
        name = self._text(keys["name"], "`name`") if "name" in keys else f"the test on line {test.span.line}"
        defaults = {**shared, **self._defaults(keys)}
        start_ns = self._time(defaults.pop("time", None))
        return Test(name, start_ns, [self._step(step, defaults) for step in self._list(test, keys, "steps")])

    def _step(self, step: Located, defaults: _Keys) -> TestStep:
        keys = self.known_keys(step, "a step", _STEP_KEYS)
        kind = self._kind(step, keys, defaults)
        takes = KEYS.get(kind, _EVENT_KEYS)
        for key in (keys.keys() & _EVENT_KEYS).difference(takes):
            self.wrong(keys[key], f"an event of the kind `{kind}` has no `{key}`", "remove it, or give another `kind`")
        if "time" in keys and "after" in keys:
            self.wrong(keys["after"], "a step takes `time` or `after`, not both", "remove one of them")
        expect = self._choice(keys["expect"], "a verdict", tuple(Verdict)) if "expect" in keys else "allow"
        return TestStep(
            place=step,
            given={key: claim for key, claim in {**defaults, **keys}.items() if key in takes},
            kind=kind,
            time_ns=self._time(keys.get("time")),
            after_ns=self._duration(keys["after"]) if "after" in keys else 0,
            repeat=self._repeat(keys.get("repeat", step.with_value(1))),
            expect=expect,
            lists={
                key: sorted({name.value for name in self.names(keys[key], what)})
                for key, what in _LISTS.items()
                if key in keys
            },
            approve="approve" in keys and self._approves(keys["approve"], expect),
        )

    def _kind(self, step: Located, own: _Keys, defaults: _Keys) -> str:
        for keys, kinds in ((own, _KINDS_BY_KEY), (defaults, _KINDS_BY_KEY), (own, _LIKELY_KINDS_BY_KEY)):
            if "kind" in keys:
                return self._choice(keys["kind"], "a kind of event", tuple(KEYS))
            if implied := [kind for key, kind in kinds.items() if key in keys]:
                return implied[0]
        if not _lost_keys(step, own):
            self.wrong(step, "this step is not an event", "give it a `tool`, a `source` or a `kind`")
        return ""

    def _choice(self, claim: Located, what: str, known: tuple[str, ...]) -> str:
        if claim.value in known:
            return str(claim.value)
        written = _written(claim.value)
        self.wrong(claim, f"`{written}` is not {what}", did_you_mean(written, known) or f"write one of {one_of(known)}")
        return ""

    def _time(self, claim: Located | None) -> int | None:
        instant = None if claim is None else read_instant(claim.value)
        if claim is not None and instant is None:
            self.wrong(claim, "this is not a time", "write it with an offset, as `2027-01-02T10:00:00Z`")
        return instant

    def _duration(self, claim: Located) -> int:
        written = _written(claim.value)
        if fault := check_duration(written):
            self.wrong(claim, *fault)
            return 0
        return read_duration(written) * SECOND

    def _repeat(self, claim: Located) -> int:
        if type(claim.value) is not int or claim.value < 1:
            self.wrong(claim, "`repeat` must be a whole number, 1 or more", "to skip a step, comment it out")
            return 1
        if self._events <= MAX_EVENTS < self._events + claim.value:
            message = f"this file has more than {MAX_EVENTS:,} events"
            self.problems.append(claim.problem("E103", message, "lower a `repeat`, or split the file"))
        self._events += claim.value
        return claim.value

    def _approves(self, claim: Located, expect: str) -> bool:
        if type(claim.value) is not bool:
            self.wrong(claim, "`approve` must be `true` or `false`", "write `approve: true`")
        elif claim.value and expect in ("allow", "deny"):
            self.wrong(claim, "only an `ask` can be approved", "add `expect: ask`")
        return claim.value is True


def _lost_keys(owner: Located, keys: _Keys) -> bool:
    """Whether a mistake in the owner is already reported, which would explain a missing key."""
    return len(keys) < len(owner.value) if type(owner.value) is dict else owner.value is not None


def _written(value: Any) -> str:
    return "null" if value is None else str(value)[:40]
