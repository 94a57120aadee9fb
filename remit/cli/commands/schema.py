"""`remit schema`."""

from importlib.resources import files

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["catalogue", "tests"]))
def command(kind: str) -> None:
    """Print the JSON Schema of a catalogue or a test file."""
    click.echo(files("remit.authoring").joinpath("schemas", f"{kind}.schema.json").read_bytes(), nl=False)
