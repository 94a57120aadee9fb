"""`remit init`."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from remit.reports.terminal import safe

if TYPE_CHECKING:
    from remit.authoring.init import Files

_SERVER = "remit.init.server"
_FUNCTIONS = r"(?![A-Za-z]:[\\/]).+:[\w.]+"  # Not a Windows drive.


class _Init(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click forgets where `--` stood, and only that tells a server's command from a file."""
        if "--" in args:
            at = args.index("--")
            args, ctx.meta[_SERVER] = args[:at], args[at + 1 :]
        return super().parse_args(ctx, args)


@click.command("init", cls=_Init)
@click.argument("tools", required=False, metavar="[TOOLS | MODULE:NAME | -- COMMAND...]")
@click.option("--from", "shipped", metavar="NAME", help="Copy a ruleset that comes with Remit, such as coding-agent.")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="Where to write. The default is this folder.",
)
@click.pass_context
def command(ctx: click.Context, tools: str | None, shipped: str | None, folder: Path) -> None:
    """Write a first ruleset and its tests. No file is overwritten.

    Reads are granted, everything else asks, and there is a budget. The tools come from one of:

    \b
      TOOLS           a tool list (MCP, OpenAI or Anthropic) or a catalogue
      MODULE:NAME     typed Python functions; the module is imported
      -- COMMAND...   an MCP server, which is started to list its tools
    """
    from remit.authoring.init import shipped_files, write_new

    server = ctx.meta.get(_SERVER)
    if sum(map(bool, (tools, shipped, server))) != 1:
        raise click.UsageError("Give one of TOOLS, MODULE:NAME, -- COMMAND... and --from NAME.")
    if shipped:
        files = shipped_files(shipped)
    elif not tools:
        files = _from_server(ctx.meta[_SERVER])
    elif re.fullmatch(_FUNCTIONS, tools) and not os.path.exists(tools):
        files = _from_functions(tools)
    else:
        files = _from_file(Path(tools), folder)
    write_new(folder, files)
    for name in files:
        click.echo(safe(f"wrote {folder / name}"))
    where = "" if folder == Path() else f" {shlex.quote(str(folder))}"
    click.echo(
        safe(f"Next: edit {folder / 'policy.remit'}, then run `remit check{where}` and `remit test{where}`."), err=True
    )


def _from_file(path: Path, folder: Path) -> Files:
    from remit.authoring.init import first_files
    from remit.authoring.inputs import read_input

    is_plain = path.suffix in (".json", ".yaml", ".yml") and not path.stem.endswith(".test") and path.name.isprintable()
    name = path.name if is_plain else "tools.yaml"  # JSON is YAML too.
    files = first_files(name, read_input(str(path)), str(path))
    if path.is_file() and (folder / name).is_file() and (folder / name).samefile(path):
        del files[name]
    return files


def _from_functions(spec: str) -> Files:
    from remit.authoring.init import first_files
    from remit.authoring.init.from_functions import catalogue_of
    from remit_compiler.documents.yaml_writer import write_yaml

    return first_files("tools.yaml", write_yaml(catalogue_of(spec)), spec)


def _from_server(words: list[str]) -> Files:
    from remit.authoring.init import first_files
    from remit.authoring.init.from_mcp import list_tools

    text = json.dumps(list_tools(words), indent=2, ensure_ascii=False) + "\n"
    return first_files("tools.json", text, f"the tools of {words[0]}")
