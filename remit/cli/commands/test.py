"""`remit test`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from remit.cli.options import baseline_option
from remit.reports.terminal import count, safe, safe_lines

if TYPE_CHECKING:
    from remit.authoring.testing import Report


@click.command("test")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--min-coverage",
    type=click.FloatRange(0, 100),
    default=0,
    metavar="N",
    help="Fail unless this percentage of each ruleset's clauses both fired and stayed quiet.",
)
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@baseline_option
def command(paths: tuple[str, ...], min_coverage: float, junit: str | None, baseline: str | None) -> None:
    """Run rulesets' tests, and show the clauses that they miss.

    A PATH is a *.test.yaml file, a ruleset with one beside it, or a folder to search. The default is this folder.
    """
    from remit.authoring.inputs import refuse_to_overwrite
    from remit.authoring.testing import SuiteRunner, find_test_files, reports
    from remit.files import write_atomically

    if junit is not None:
        refuse_to_overwrite(junit)
    runner = SuiteRunner(baseline)
    results = []
    for file in find_test_files(paths or (".",)):
        results.append(runner.run(file))
        _show(results[-1])
    if junit is not None:
        write_atomically(junit, reports.junit(results))
    if not results:
        click.echo(safe(f"no tests: there is no *.test.yaml in {', '.join(paths) or 'this folder'}"), err=True)
        sys.exit(1)

    broken = sum(report.error is not None for report in results)
    failed = sum(outcome.failure is not None for report in results for outcome in report.outcomes)
    passed = sum(len(report.outcomes) for report in results) - failed
    for ruleset, coverage in runner.coverage.items() if not broken else ():
        click.echo("\n".join(["", *reports.coverage_lines(ruleset, coverage)]))
    thin = sum(not coverage.percent >= min_coverage for coverage in runner.coverage.values())
    summary = [f"{passed:,} passed"]
    summary += [f"{failed:,} failed"] if failed else []
    summary += [f"{count(broken, 'file')} could not be run"] if broken else []
    summary += [f"{count(thin, 'ruleset')} below {min_coverage:g}% coverage"] if thin else []
    status = 2 if broken else 1 if failed or thin else 0
    click.secho("\n" + ", ".join(summary), fg="red" if status else "green", bold=True)
    sys.exit(status)


def _show(report: Report) -> None:
    from remit.authoring.testing.reports import failure_lines

    if report.error is not None:
        click.echo(safe_lines(report.error) + "\n", err=True)
        return
    for note in (note for outcome in report.outcomes for note in outcome.notes):
        click.echo(safe(f"note: {note}"), err=True)
    failures = [(name, failure) for name, failure, *_ in report.outcomes if failure is not None]
    for name, failure in failures:
        click.echo(f"{click.style('FAIL', fg='red', bold=True)} {safe(name)}")
        click.echo("".join(f"  {line}\n" for line in failure_lines(failure, report.text)))
    click.echo(safe(f"{report.file}: {len(report.outcomes) - len(failures):,} of {len(report.outcomes):,} passed"))
