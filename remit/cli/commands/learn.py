"""`remit learn`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

import click

from remit.cli.options import baseline_option
from remit.cli.progress import Bar
from remit.cli.traffic import Traffic, optional_traffic_options
from remit.reports.terminal import count, safe

if TYPE_CHECKING:
    from remit.gate import Record

_WIDTH = 100


@click.command("learn")
@click.argument("ruleset")
@optional_traffic_options
@click.option("--write", is_flag=True, help="Write the proposals to a file that the ruleset imports, with tests.")
@click.option(
    "--store",
    is_flag=False,
    flag_value="",
    metavar="[URL]",
    help="Learn from what people approved in this store. The default is that of `remit hook` and `remit proxy`.",
)
@click.option("--agent", metavar="TEXT", help="With --store: the agent that has this in its name.")
@click.option("--run", "runs", metavar="ID", multiple=True, help="With --store: an observed run that was good.")
@baseline_option
def command(
    ruleset: str,
    traffic: Traffic,
    write: bool,
    store: str | None,
    agent: str | None,
    runs: tuple[str, ...],
    baseline: str | None,
) -> None:
    """Propose the narrowest changes that would have spared the questions of good runs.

    EVENTS are logs of runs that you vouch for: whatever the agent did in them may be allowed from now on.
    """
    from remit.authoring.learn import Learner
    from remit.authoring.learn.from_store import stored_events
    from remit.authoring.learn.recording import Recording
    from remit.authoring.learn.report import report_lines
    from remit.cli.stores import one_agent, open_existing
    from remit.files import write_atomically

    if bool(traffic.paths) == (store is not None):
        raise click.UsageError("Give either logs or --store.")
    if store is None and (agent or runs):
        raise click.UsageError("--agent and --run need --store.")
    learner = Learner(ruleset, baseline)
    unconfirmed: list[str] = []
    with ExitStack() as stack:
        if store is None:
            entries = stack.enter_context(traffic.reading(learner.policy.plan))
        else:
            database = stack.enter_context(open_existing(store))
            chosen = one_agent(database, agent, ruleset)
            entries = stored_events(database, chosen, runs, lambda questions: _confirm(questions, unconfirmed))
        recording = Recording(entries, needs_results=traffic.log_format is not None)
    with closing(recording):
        lesson = learner.learn(recording, _with_bar)
        click.echo("\n".join(report_lines(lesson, recording)))

    if unconfirmed:
        click.echo(
            safe(f"note: {count(len(unconfirmed), 'observed run')} with questions, such as {unconfirmed[0]}, taught")
            + " nothing. Name the good ones with --run ID, or run this in a terminal to be asked.",
            err=True,
        )
    if lesson.files and write:
        click.echo()
        failed_before = _failing_steps(ruleset, baseline)
        for path, text in lesson.files.items():
            write_atomically(path, text.encode())
            click.echo(safe(f"wrote {path}"))
        for step in _failing_steps(ruleset, baseline):
            if step not in failed_before:
                click.echo(safe(f"note: this breaks a test, so change it or drop the proposal: {step}"), err=True)
    elif lesson.files:
        click.echo("\n" + safe(f"Nothing was changed. With --write, these go into {learner.file}, for you to review."))


def _failing_steps(ruleset: str, baseline: str | None) -> list[str]:
    """Of the tests beside the ruleset. One may expect a question that has now been spared."""
    from remit.authoring.testing.running import SuiteRunner

    outcomes = SuiteRunner(baseline).run(ruleset.removesuffix(".remit") + ".test.yaml").outcomes
    failures = (outcome.failure for outcome in outcomes if outcome.failure)
    return [f"{each.span.file}:{each.span.line}: {each.message}" for each in failures]


def _confirm(questions: list[Record], unconfirmed: list[str]) -> bool:
    from remit.reports.excerpts import Excerpts

    if not sys.stdin.isatty():
        unconfirmed.append(str(questions[0].run_id))
        return False
    click.echo(safe(f"Run {questions[0].run_id} would have asked about:"), err=True)
    for record in questions:
        click.echo(safe(f"  {record.tool}  {Excerpts().payload(record.event, _WIDTH)}"), err=True)
    return click.confirm("Was all of that what the user wanted?", err=True)


def _with_bar(positions: list[int]) -> Iterator[int]:
    with closing(Bar(len(positions), "Replaying", of_bytes=False)) as bar:
        for done, position in enumerate(positions):
            if done % 256 == 0 and sys.stderr.isatty():
                bar.show(done)
            yield position
