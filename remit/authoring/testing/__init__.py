"""Tests of rulesets: `files` reads a `*.test.yaml`, `running` decides its steps, and `coverage` watches the clauses."""

from remit.authoring.testing.coverage import Coverage, Gap
from remit.authoring.testing.running import Failure, Outcome, Report, SuiteRunner, find_test_files

__all__ = ["Coverage", "Failure", "Gap", "Outcome", "Report", "SuiteRunner", "find_test_files"]
