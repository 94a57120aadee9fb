"""`remit guide`."""

import sys
from importlib.resources import files

import click


@click.command("guide")
def command() -> None:
    """Print a short guide to writing rulesets, for you or for a coding agent."""
    sys.stdout.buffer.write(files("remit.authoring").joinpath("guide.md").read_bytes())
