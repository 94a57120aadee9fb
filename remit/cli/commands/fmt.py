"""`remit fmt`."""

import sys
from itertools import zip_longest

import click

from remit.errors import InputError
from remit.files import write_atomically
from remit.reports.terminal import count, safe, safe_lines


@click.command("fmt")
@click.argument("paths", nargs=-1)
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if a file is not formatted.")
def command(paths: tuple[str, ...], check: bool) -> None:
    """Put rulesets in the one layout, keeping their comments.

    PATHS are files or folders; the default is the current folder. With -, standard input goes to standard output.
    """
    from remit.authoring.inputs import find_rulesets
    from remit_lang.diagnostics.render import CompileError

    files = find_rulesets(paths or ["."])
    changed = broken = 0
    for file in files:
        try:
            changed += _format(file, check)
        except CompileError as error:
            click.echo(safe_lines(f"{error}\n"), err=True)
            broken += 1
    if broken:
        raise InputError(f"{count(broken, 'file')} could not be formatted")
    if files != ["-"]:
        outcome = f"{changed:,} to format with `remit fmt`" if check else f"{changed:,} formatted"
        click.echo(f"{count(len(files), 'file')}, {outcome if changed else 'already formatted'}", err=True)
    if check and changed:
        sys.exit(1)


def _format(file: str, check: bool) -> bool:
    """Whether the file was out of layout."""
    from remit.authoring.inputs import read_input
    from remit_lang.formatting.formatter import format_source
    from remit_lang.source import clean, with_line_breaks_of

    text = read_input(file)
    before, after = clean(text), format_source(text, file)
    saved = with_line_breaks_of(text, after).encode()
    if file == "-" and not check:
        sys.stdout.buffer.write(saved)
    elif before != after and check:
        pairs = zip_longest(before.split("\n"), after.split("\n"))
        line = next(number for number, (old, new) in enumerate(pairs, 1) if old != new)
        click.echo(safe(f"{file}:{line}: not formatted"))
    elif before != after:
        write_atomically(file, saved)
        click.echo(safe(file))
    return before != after
