"""`remit keys`."""

import click

from remit.reports.terminal import safe


@click.group("keys")
def command() -> None:
    """Make tokens for the people who use a server."""


@command.command("create")
@click.option("--store", metavar="URL", envvar="REMIT_STORE", show_envvar=True, required=True, help="The server's.")
@click.option("--role", required=True, type=click.Choice(["admin", "approver", "member", "auditor"]))
@click.option("--name", required=True, help="The person's. A name and role that exist get one more token.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="A group that they join. It may be repeated.")
def create(store: str, role: str, name: str, groups: tuple[str, ...]) -> None:
    """Print a new token, alone. It is shown only this once."""
    from remit.gate import open_database
    from remit.gate.audit.chain import ADMINISTRATION
    from remit.server.accounts import access

    with open_database(store) as database, database.write(ADMINISTRATION) as tx:
        is_first = not access.people(tx)
        token = access.create_token(tx, name, role, groups)
    if is_first:  # A typo in the URL makes a new store, and a token that the server does not know.
        click.echo(safe(f"This is the first token in {database.name}. The server needs the same --store."), err=True)
    click.echo(token)
