"""Runs the tests of every shipped ruleset, as `remit test rulesets` does."""

from pathlib import Path

import pytest

import remit
import remit_std
from remit.authoring.testing import SuiteRunner, find_test_files
from remit.authoring.testing.reports import failure_lines

ROOT = Path(__file__).parents[1] / "rulesets"
FILES = [Path(file) for file in find_test_files([str(ROOT)])]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.relative_to(ROOT).as_posix())
def test_it_passes(file):
    report = SuiteRunner().run(str(file))
    assert report.error is None, report.error
    failures = [line for each in report.outcomes if each.failure for line in failure_lines(each.failure, report.text)]
    assert not failures, "\n".join(failures)


def test_every_ruleset_has_tests():
    assert {folder.resolve() for folder in remit_std.rulesets().values()} <= {file.parent.resolve() for file in FILES}


@pytest.mark.parametrize("name", remit_std.rulesets())
def test_an_unreadable_key_is_blamed_on_the_event_and_never_fails_the_engine(name):
    policy = remit.load(remit_std.rulesets()[name] / "policy.remit")
    engine = policy.engine()
    for tool in list(policy.plan.tools)[:20]:
        call, answer = {"kind": "tool_call", "tool": tool}, {"kind": "context", "source": tool, "result": "a"}
        for event in ({"run_id": "r", "time": 0, "arguments": {"a": 1}, **each} for each in (call, answer)):
            for key in (*event, "actor", "facts", "content"):
                assert engine.decide({**event, key: {"a": 10**30}}).findings[0].rule == "remit.event", (event, key)
