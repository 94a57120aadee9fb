"""`remit proxy`."""

from typing import Any

import click

from remit.cli.mcp_servers import server_options
from remit.cli.options import baseline_option


@click.command("proxy")
@click.argument("words", metavar="[RULESET] [-- COMMAND…]", nargs=-1, type=click.UNPROCESSED)
@server_options
@click.option(
    "--listen",
    metavar="[[HOST:]PORT]",
    is_flag=False,
    flag_value="8765",
    help="Serve many clients over HTTP, by default on 127.0.0.1:8765. Their tokens are $REMIT_PROXY_TOKEN.",
)
@click.option(
    "--server",
    metavar="URL",
    help="A `remit serve` to use in place of RULESET. Its keys are $REMIT_AGENT_TOKEN and $REMIT_EXECUTOR_TOKEN.",
)
@baseline_option
@click.option("--run", metavar="ID", help="The run to go on with. The default is one for the client's process.")
@click.option("--as", "prefix", metavar="NAME", help="The name that the ruleset imports this server's tools as.")
@click.option("--observe", is_flag=True, help="Record each verdict, and hold nothing back.")
@click.option(
    "--store",
    metavar="URL",
    help="Where state is kept. The default is $REMIT_STORE, or in ~/.local/state/remit.",
)
@click.option("--actor", metavar="JSON", help="Who acts.")
@click.option("--facts", metavar="JSON", help="What else you vouch for.")
@click.option(
    "--scorer-url", metavar="URL", help="An OpenAI-compatible endpoint for scores. Its key is $REMIT_SCORER_KEY."
)
@click.option("--scorer-model", metavar="NAME", help="Its model.")
def command(words: tuple[str, ...], **options: Any) -> None:
    """Guard MCP servers' tools, resources and prompts.

    Give this to an MCP client in place of COMMAND, which starts a server that speaks over standard input and output.
    """
    from remit.hosts.mcp.proxy import serve

    if options["server"]:
        if words and words[0].endswith((".remit", ".json")):
            raise click.UsageError("Give RULESET or --server, not both.")
        serve(None, words, options)
    elif words:
        serve(words[0], words[1:], options)
    else:
        raise click.UsageError("Give RULESET, or --server URL.")
