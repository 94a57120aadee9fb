"""`remit log`."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from remit.cli import stores
from remit.reports import colours as paint
from remit.reports.markup import json_text
from remit.reports.terminal import safe

if TYPE_CHECKING:
    from remit.gate import Query, Record
    from remit.gate.stores.sql.store import SqlStore

_RECENT = 20
_WIDTH = 100
_POLL_SECONDS = 0.25
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_BECAME = {
    "consumed": "ran",
    "approved": "approved",
    "rejected": "refused",
    "expired": "not approved",
    "pending": "waiting",
}


def _read_since(text: str) -> int:
    """A span back from now, or a time, which is local unless it has an offset. Gives Unix microseconds."""
    from datetime import datetime

    if span := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([smhdw])", text.strip().lower()):
        return int((time.time() - float(span[1]) * _UNIT_SECONDS[span[2]]) * 1e6)
    try:
        return int(datetime.fromisoformat(text.strip()).timestamp() * 1e6)
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter("give a span such as 30m, 2h or 7d, or a time such as '2027-01-04 09:30'") from None


@click.command("log")
@click.option(
    "-n",
    "--last",
    type=click.IntRange(1),
    metavar="N",
    help=f"How many. The default is {_RECENT}, or all for --export and --since.",
)
@click.option(
    "--since", type=_read_since, metavar="WHEN", help="Such as 30m, 2h, 7d, 2027-01-04 or '2027-01-04 09:30'."
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing new decisions, until interrupted.")
@click.option("--rule", metavar="NAME", help="Only those with a finding of this rule.")
@click.option("--warn", is_flag=True, default=None, help="Only those with a warning.")
@click.option("--search", metavar="WORDS", help="Only those with these words in their tool, ids or values.")
@click.option("--verdict", type=click.Choice(["allow", "ask", "deny"]))
@click.option("--run", "run_id", metavar="ID", help="Only this run, such as a session of Claude Code.")
@click.option("--agent", metavar="TEXT", help="Only agents with this in their name, such as a project's folder.")
@click.option("--format", "output", type=click.Choice(["text", "jsonl"]), default="text")
@click.option("--export", is_flag=True, help="Print the events, masked, for `remit preview` or `remit learn`.")
@click.option(
    "--store",
    metavar="URL",
    envvar="REMIT_STORE",
    show_envvar=True,
    help="The default is that of `remit hook` and `remit proxy`.",
)
def command(
    last: int | None, follow: bool, agent: str | None, output: str, export: bool, store: str | None, **filters: Any
) -> None:
    """Show recent decisions, oldest first."""
    from remit.gate import Query
    from remit.logs import not_approved

    with stores.open_existing(store) as database:
        name_of, query = cache(partial(stores.name_of, database)), Query(**filters)

        def is_chosen(id: str) -> bool:
            return agent is None or agent in id or agent in name_of(id)

        seen = database.newest_positions() if follow else {}
        past = query if agent is None else query._replace(agents=[*filter(is_chosen, database.chains())])
        if last is None and (export or query.since is not None):
            records: Iterable[Record] = database.records(past._replace(oldest_first=True))
        else:
            records = reversed(list(islice(database.records(past), last or _RECENT)))
        if follow:
            records = (record for record in _following(database, records, seen, query) if is_chosen(record.agent))
        before = None
        for record in records:
            if export:
                event = not_approved(record.event, rejected=record.was_rejected) if record.was_stopped else record.event
                click.echo(json_text(event))
            elif output == "jsonl":
                click.echo(json_text(record.details()))
            else:
                click.echo("\n".join(_lines(record, before, name_of(record.agent))))
            before = record
    if before is None:
        click.echo("There are no such decisions.", err=True)


def _following(database: SqlStore, past: Iterable[Record], seen: dict[str, int], query: Query) -> Iterator[Record]:
    """`seen` was read before `past`, so no record falls between the two, and a few may be in both."""
    shown = set()
    for record in past:
        shown.add(record.id)
        yield record
    while True:
        new = database.records_after(seen)
        yield from (record for record in new if record.id not in shown and query.selects(record))
        if not new:
            shown.clear()
            time.sleep(_POLL_SECONDS)


def _lines(record: Record, before: Record | None, agent: str) -> list[str]:
    from datetime import datetime

    from remit.gate.clock import SECOND
    from remit.reports.excerpts import Excerpts

    same_run = before is not None and (before.agent, before.run_id) == (record.agent, record.run_id)
    heading = [] if same_run else [paint.bold(safe(f"{agent}, run {record.run_id}"))]
    when = f"{datetime.fromtimestamp(record.time / SECOND):%Y-%m-%d %H:%M:%S}"
    subject = {"tool_call": record.tool, "context": f"result of {record.tool}"}.get(record.kind or "", record.kind)
    became = _BECAME.get(record.status) if record.verdict == "ask" and record.kind == "tool_call" else None
    note = "observed only" if record.status == "observed" and record.verdict != "allow" else became
    verdict = paint.verdict(record.verdict) + " " * (5 - len(record.verdict))
    line = f"  {paint.dim(when)}  {verdict}  {safe(subject or '')}{f' ({note})' * bool(note)}"
    findings = (f"{'':30}{safe(f'{finding.rule}: {finding.message}')}" for finding in record.findings)
    return [*heading, f"{line}  {paint.dim(Excerpts().payload(record.event, _WIDTH))}".rstrip(), *findings]
