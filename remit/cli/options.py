"""Options that several commands share."""

import click

baseline_option = click.option(
    "--baseline", metavar="FILE", help="An organisation's ruleset, to put under this one. Its findings count too."
)
