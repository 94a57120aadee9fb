"""`remit compile`."""

import sys

import click

import remit
from remit.cli.options import baseline_option


@click.command("compile")
@click.argument("ruleset")
@click.option("-o", "--output", metavar="FILE", default="-", help="Where to write it. The default is standard output.")
@baseline_option
def command(ruleset: str, output: str, baseline: str | None) -> None:
    """Write a ruleset's plan, which works wherever the ruleset does."""
    from remit.authoring.inputs import refuse_to_overwrite
    from remit.files import write_atomically

    policy = remit.load(ruleset, baseline)
    plan = policy.to_json().rstrip("\n").encode() + b"\n"
    if output == "-":
        sys.stdout.buffer.write(plan)
        return
    refuse_to_overwrite(output, policy.compiled.sources if policy.compiled else ())
    write_atomically(output, plan)
