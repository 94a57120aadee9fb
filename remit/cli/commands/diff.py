"""`remit diff`."""

import math
import sys

import click

from remit.cli.options import baseline_option
from remit.extras import needs_extra
from remit.reports.markup import json_text


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="For a terminal (the default), a pull-request comment or a program.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["loosened", "changed"]),
    help="Exit with 1 on such a change, if one could not be ruled out, or on a caution.",
)
@click.option(
    "--timeout",
    "seconds",
    type=click.FloatRange(min=0, max=86_400),
    default=60,
    metavar="SECONDS",
    help="After this long (60 by default), what is left is undecided.",
)
@baseline_option
def command(old: str, new: str, output: str, fail_on: str | None, seconds: float, baseline: str | None) -> None:
    """Prove what a change does to all possible traffic.

    OLD and NEW are rulesets or plans, as paths or as REV:path in git, such as HEAD:policy.remit.
    """
    if math.isnan(seconds):
        raise click.BadParameter("it must be a number of seconds", param_hint="'--timeout'")
    with needs_extra("proofs", "remit diff"):
        from remit_proofs import compare
    from remit.authoring.revisions import load_sides
    from remit.reports import diff as diff_report

    before, after = load_sides(old, new, baseline)
    diff = compare(before.plan, after.plan, seconds)
    if output == "json":
        click.echo(json_text(diff.to_dict()))
    else:
        click.echo(diff_report.markdown(diff, old, new) if output == "markdown" else diff_report.text(diff))
    if fail_on and (diff.may_loosen or (fail_on == "changed" and diff.result != "same")):
        sys.exit(1)
