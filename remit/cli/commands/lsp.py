"""`remit lsp`."""

import click

from remit.extras import needs_extra


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors always pass it.
def command() -> None:
    """Run the language server for an editor, on standard input and output."""
    with needs_extra("lsp", "remit lsp"):
        from remit.authoring.lsp.server import serve

    serve()
