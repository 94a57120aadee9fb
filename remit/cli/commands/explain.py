"""`remit explain`."""

import click

import remit
from remit.cli.options import baseline_option
from remit.cli.traffic import Traffic, traffic_options
from remit.errors import InputError
from remit.reports.terminal import count, safe


@click.command("explain")
@click.argument("ruleset")
@traffic_options
@click.option("--event", "wanted", metavar="ID", required=True, help="The event's id, or its place as FILE:LINE.")
@click.option("--approve", is_flag=True, help="Let each earlier ask go ahead.")
@baseline_option
def command(ruleset: str, traffic: Traffic, wanted: str, approve: bool, baseline: str | None) -> None:
    """Show why an event got its verdict.

    The events before it are decided first. Then each clause that selects it is shown, with the value of each part.
    """
    from remit.reports.explain import Explainer

    policy = remit.load(ruleset, baseline)
    explainer = Explainer(policy, approve=approve)
    found = second = None
    seen = 0
    with traffic.reading(policy.plan) as entries:
        for entry in entries:
            seen += 1
            if wanted in ((entry.event or {}).get("event_id"), entry.place):
                if found:
                    second = entry
                    break
                found = entry
            elif not found:
                explainer.follow(entry)
    if found is None:
        raise InputError(f"none of the {count(seen, 'event')} has the id or the place (FILE:LINE) `{wanted}`")
    click.echo("\n".join(explainer.lines(found)))
    if second:
        click.echo(
            safe(f"note: this is the first event that `{wanted}` names; the next is at {second.place}"), err=True
        )
