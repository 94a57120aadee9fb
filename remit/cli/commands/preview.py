"""`remit preview`."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from itertools import starmap
from typing import TYPE_CHECKING

import click

from remit.cli.options import baseline_option
from remit.cli.traffic import Traffic, traffic_options
from remit.errors import InputError
from remit.reports.markup import json_text
from remit.reports.terminal import safe

if TYPE_CHECKING:
    from remit.authoring.preview import Comparison, VerdictChange

KEPT_EXAMPLES = {"text": 3, "markdown": 3, "html": 10_000, "json": 0}
"""For each rule and change of verdict, by format."""


@click.command("preview")
@click.argument("old")
@click.argument("new")
@traffic_options
@click.option(
    "--format",
    "output",
    type=click.Choice([*KEPT_EXAMPLES]),
    default="text",
    help="For a terminal (the default), a pull-request comment, a browser or a program.",
)
@click.option("--no-approve", is_flag=True, help="Let no ask go ahead. By default each counts as approved.")
@click.option("--fail-on", type=click.Choice(["loosened", "changed"]), help="Exit with 1 on such a verdict.")
@baseline_option
def command(
    old: str, new: str, traffic: Traffic, output: str, no_approve: bool, fail_on: str | None, baseline: str | None
) -> None:
    """Show what a change does to recorded traffic.

    OLD and NEW are rulesets or plans, as paths or as REV:path in git, such as HEAD:policy.remit.
    """
    from remit.authoring.preview import Comparison, markdown, page, wording
    from remit.authoring.preview import text as preview_text
    from remit.authoring.preview.sides import decide_both
    from remit.authoring.revisions import load_sides

    policies = load_sides(old, new, baseline)
    comparison = Comparison(*policies, KEPT_EXAMPLES[output])
    with traffic.reading(policies[1].plan, prints=output == "json") as entries:
        changes = filter(None, starmap(comparison.add, decide_both(*policies, entries, approve=not no_approve)))
        if output == "json":
            _write_json(comparison, changes)
        else:
            for _ in changes:
                pass

    if output == "text":
        click.echo("\n".join(preview_text.lines(comparison)))
    elif output == "json":
        for sentence, quoted in wording.notes(comparison):
            click.echo(safe(f"note: {sentence} {quoted}".rstrip()), err=True)
    else:
        sys.stdout.write((markdown if output == "markdown" else page).render(comparison, old, new))
    if fail_on and not comparison.checked:
        raise InputError(f"no event is well formed for {new}, so --fail-on {fail_on} has checked nothing")
    if (fail_on == "loosened" and comparison.loosened) or (fail_on == "changed" and comparison.changed):
        sys.exit(1)


def _write_json(comparison: Comparison, changes: Iterable[VerdictChange]) -> None:
    """Each change as it is found, so that none is held; the count of events can therefore only come last."""
    opening = '{"changes": ['
    for change in changes:
        sys.stdout.write(f"{opening}\n{json_text(change.to_dict())}")
        opening = ","
    sys.stdout.write(f'{opening.lstrip(",")}\n], "events": {comparison.events}}}\n')
