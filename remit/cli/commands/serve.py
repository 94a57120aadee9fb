"""`remit serve`."""

import os
import sys
from typing import Any

import click

from remit.cli.traffic import json_object
from remit.extras import needs_extra
from remit.reports.terminal import safe


@click.command("serve")
@click.argument("ruleset", required=False)
@click.option(
    "--store", metavar="URL", envvar="REMIT_STORE", show_envvar=True, required=True, help="A SQLite file or a URL."
)
@click.option("--port", type=click.IntRange(0, 65535), default=8470, show_default=True, help="0 takes any free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, put a TLS proxy in front.")
@click.option("--actor", type=json_object, metavar="JSON", help="The default `actor` of RULESET's agent.")
@click.option("--facts", type=json_object, metavar="JSON", help="Its default `facts`.")
@click.option("--retention-days", type=int, help="For records and idle runs. It is stored, and is 90 at first.")
@click.option("--baseline", metavar="FILE", help="Rules to put under every agent's own. The store keeps them.")
@click.option(
    "--notify",
    metavar="URL",
    envvar="REMIT_NOTIFY_URL",
    show_envvar=True,
    help="Post here when a call starts or stops waiting, and on an incident. REMIT_NOTIFY_SECRET signs each notice.",
)
@click.option("--public-url", metavar="URL", help="The console's address, for the links in notices.")
@click.option("--log", "log_format", type=click.Choice(["json"]), help="Print a masked line for each decision.")
@click.option("--scorer-url", metavar="URL", help="An OpenAI-compatible API. Its key is read from REMIT_SCORER_KEY.")
@click.option("--scorer-model", metavar="NAME", help="The model that gives scores.")
@click.option("--scores-per-day", type=click.IntRange(0), default=30, show_default=True, help="For each agent.")
@click.option("--scores-per-minute", type=click.IntRange(0), default=5, show_default=True, help="For each agent.")
def command(
    ruleset: str | None,
    store: str,
    port: int,
    host: str,
    actor: dict[str, Any] | None,
    facts: dict[str, Any] | None,
    retention_days: int | None,
    baseline: str | None,
    notify: str | None,
    public_url: str | None,
    log_format: str | None,
    scorer_url: str | None,
    scorer_model: str | None,
    scores_per_day: int,
    scores_per_minute: int,
) -> None:
    """Serve the gate over HTTP, with a web console.

    With RULESET and an empty store, it also creates an agent, and prints its credentials as NAME=VALUE lines.
    """
    with needs_extra("server", "remit serve"):
        from remit.server import first_agent, running
        from remit.server.app import create_app
    from remit.gate import Quota, open_database
    from remit.gate.chat import ChatScorer
    from remit.gate.outbound import check_url
    from remit.server.agents.registry import Agents
    from remit.server.watching.notices import Notifier, read_secret

    settings: dict[str, Any] = {name: value for name, value in (("actor", actor), ("facts", facts)) if value}
    if settings and ruleset is None:
        raise click.UsageError("--actor and --facts are for the agent of a RULESET, and none is given.")
    scorer = None
    if scorer_url and scorer_model:
        scorer, settings["scoring"] = ChatScorer(scorer_url, scorer_model, api_key=os.getenv("REMIT_SCORER_KEY")), True
    elif scorer_url or scorer_model:
        raise click.UsageError("--scorer-url and --scorer-model go together.")

    with running.listen(host, port) as listener, open_database(store) as database:
        quota, url = Quota(scores_per_day, scores_per_minute), running.url_of(listener)
        agents = Agents(database, scorer=scorer, quota=quota, retention_days=retention_days)
        notifier, secret = None, os.getenv("REMIT_NOTIFY_SECRET")
        check_url(public_url or url, "--public-url is like https://remit.example.com")
        if notify:
            notifier = Notifier(database, notify, public_url or url, read_secret(secret) if secret else None)
        app = create_app(agents, notifier=notifier, log_stream=sys.stdout if log_format else None)
        if baseline is not None:
            click.echo(safe(first_agent.start_baseline(agents, baseline)), err=True)
        note, credentials = first_agent.start(agents, ruleset, settings)
        if note:
            click.echo(safe(note), err=True)
        for name, value in {**credentials, "REMIT_URL": url}.items():
            click.echo(f"{name}={value}")
        click.echo(f"The console is at {url}/ and the routes are in {url}/openapi.json", err=True)
        running.run(app, listener)
