"""`remit events`."""

import sys

import click

from remit.cli.traffic import Traffic, traffic_options
from remit.reports.markup import json_text
from remit.reports.terminal import safe


@click.command("events")
@traffic_options
def command(traffic: Traffic) -> None:
    """Write other programs' logs out as events.

    Whatever cannot be read is named on standard error, and makes the exit status 1. Nothing is masked.
    """
    is_whole = True
    with traffic.reading(prints=True) as entries:
        for entry in entries:
            if entry.event is not None:
                sys.stdout.write(json_text(entry.event) + "\n")
            if entry.problem:
                click.echo(safe(f"{entry.place}: {entry.problem}"), err=True)
                is_whole = False
    if not is_whole:
        sys.exit(1)
