"""`remit log`."""

from __future__ import annotations

import os
from itertools import islice
from typing import TYPE_CHECKING

import click

from remit.errors import InputError
from remit.reports import colours as paint
from remit.reports.markup import json_text
from remit.reports.terminal import safe

if TYPE_CHECKING:
    from remit.gate import Record

_RECENT = 20
_WIDTH = 100
_BECAME = {
    "consumed": "ran",
    "approved": "approved",
    "rejected": "refused",
    "expired": "not approved",
    "pending": "waiting",
}


@click.command("log")
@click.option(
    "-n",
    "--last",
    type=click.IntRange(1),
    metavar="N",
    help=f"How many. The default is {_RECENT}, or all for --export.",
)
@click.option("--verdict", type=click.Choice(["allow", "ask", "deny"]))
@click.option("--run", "run_id", metavar="ID", help="Only this run, such as a session of Claude Code.")
@click.option("--agent", metavar="TEXT", help="Only agents with this in their name, such as a project's folder.")
@click.option("--format", "output", type=click.Choice(["text", "jsonl"]), default="text")
@click.option("--export", is_flag=True, help="Print the events, masked, for `remit preview`.")
@click.option(
    "--store",
    metavar="URL",
    envvar="REMIT_STORE",
    show_envvar=True,
    help="The default is that of `remit hook` and `remit proxy`.",
)
def command(
    last: int | None,
    verdict: str | None,
    run_id: str | None,
    agent: str | None,
    output: str,
    export: bool,
    store: str | None,
) -> None:
    """Show recent decisions, oldest first."""
    from remit.gate import Query, open_database
    from remit.hosts.standalone import default_store

    if store is None and not os.path.exists(default_store()):
        raise InputError("no hook or proxy has decided anything yet; for a program's own store, give --store")
    with open_database(store or default_store(), must_exist=True) as database:
        agents = None if agent is None else [name for name in database.chains() if agent in name]
        query = Query(agents=agents, run_id=run_id, verdict=verdict)
        if export and last is None:
            records = database.records(query._replace(oldest_first=True))
        else:
            records = reversed(list(islice(database.records(query), last or _RECENT)))
        before = None
        for record in records:
            if export or output == "jsonl":
                click.echo(json_text(record.event if export else record.details()))
            else:
                click.echo("\n".join(_lines(record, before)))
            before = record
    if before is None:
        click.echo("There are no such decisions.", err=True)


def _lines(record: Record, before: Record | None) -> list[str]:
    from datetime import datetime

    from remit.gate.clock import SECOND
    from remit.reports.excerpts import Excerpts

    same_run = before is not None and (before.agent, before.run_id) == (record.agent, record.run_id)
    heading = [] if same_run else [paint.bold(f"{record.agent}, run {record.run_id}")]
    time = f"{datetime.fromtimestamp(record.time / SECOND):%Y-%m-%d %H:%M:%S}"
    subject = {"tool_call": record.tool, "context": f"result of {record.tool}"}.get(record.kind or "", record.kind)
    became = _BECAME.get(record.status) if record.verdict == "ask" and record.kind == "tool_call" else None
    note = "observed only" if record.status == "observed" and record.verdict != "allow" else became
    verdict = paint.verdict(record.verdict) + " " * (5 - len(record.verdict))
    line = f"  {paint.dim(time)}  {verdict}  {safe(subject or '')}{f' ({note})' * bool(note)}"
    findings = (f"{'':30}{safe(f'{finding.rule}: {finding.message}')}" for finding in record.findings)
    return [*heading, f"{line}  {paint.dim(Excerpts().payload(record.event, _WIDTH))}".rstrip(), *findings]
