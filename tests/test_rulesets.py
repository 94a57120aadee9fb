"""Runs the tests of every shipped ruleset, as `remit test rulesets` does."""

from pathlib import Path

import pytest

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
