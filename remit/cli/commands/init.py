"""`remit init`."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from remit.logs import FORMATS
from remit.reports.terminal import count, safe

if TYPE_CHECKING:
    from remit.authoring.init import Project, ToolList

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
@click.argument("tools", nargs=-1, metavar="[TOOLS | MODULE:NAME | --logs LOG... | -- COMMAND...]")
@click.option("--logs", is_flag=True, help="Work out the tools and their schemas from the calls in these logs.")
@click.option(
    "--from",
    "source",
    metavar="NAME",
    help=f"Copy a shipped ruleset, such as coding-agent. With --logs, their format: {', '.join(FORMATS)}.",
)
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
def command(ctx: click.Context, tools: tuple[str, ...], logs: bool, source: str | None, folder: Path) -> None:
    """Write a first ruleset and its tests. No file is overwritten.

    Reads go ahead. Any other call goes ahead if its recipients, links and objects came from the user, or from a field
    that an outsider cannot fill, and otherwise asks. The tools come from one of:

    \b
      TOOLS           a tool list (MCP, OpenAI or Anthropic), a catalogue, or a
                      client's .mcp.json, whose servers are started to list theirs
      MODULE:NAME     typed Python functions; the module is imported
      --logs LOG...   the calls that an agent has made
      -- COMMAND...   an MCP server, which is started to list its tools
    """
    from remit.authoring.init import first_project, shipped_files, write_new

    server = ctx.meta.get(_SERVER)
    if (
        sum(map(bool, (tools, source and not logs, server))) != 1
        or (logs and not tools)
        or (len(tools) > 1 and not logs)
    ):
        raise click.UsageError("Give one of TOOLS, MODULE:NAME, --logs LOG..., -- COMMAND... and --from NAME.")
    if source and not logs:
        project, files = None, shipped_files(source)
    else:
        lists = _from_logs(tools, source) if logs else _from_server(server) if server else _from(tools[0])
        project = first_project(lists, for_proxy=bool(server or lists[0].prefix))
        files = {
            name: text
            for name, text in project.files.items()
            if not (tools and _is_same(folder / name, tools[0], text))
        }
    write_new(folder, files)
    for name in files:
        click.echo(safe(f"wrote {folder / name}"))
    lists_servers = project is not None and any(tool.prefix for tool in project.catalogue.tools.values())
    servers = ["--", *server] if server else ["--servers", os.path.abspath(tools[0])] if lists_servers else None
    if logs:
        good_runs = shlex.join([*tools, *(["--from", source] if source else [])])
    else:  # Where the proxy, and a guard in Python, record them.
        good_runs = "--store" if servers else "--store remit.db" if tools and _names_functions(tools[0]) else "LOG"
    for line in _next_steps(project, folder, servers, good_runs):
        click.echo(safe(line), err=True)
    if logs:
        click.echo(
            "A tool or an argument that the logs do not show is denied until you add it to tools.json.", err=True
        )


def _names_functions(given: str) -> bool:
    return re.fullmatch(_FUNCTIONS, given) is not None and not os.path.exists(given)


def _is_same(path: Path, given: str, text: str) -> bool:
    """Whether this is the given tool list itself, which needs no copy."""
    from remit.authoring.inputs import read_input

    return path.is_file() and os.path.isfile(given) and path.samefile(given) and read_input(given) == text


def _next_steps(project: Project | None, folder: Path, servers: list[str] | None, good_runs: str) -> Iterator[str]:
    """`servers` are the proxy's arguments for the MCP servers that listed the tools, if any did."""
    where, ruleset = "" if folder == Path() else f" {shlex.quote(str(folder))}", folder / "policy.remit"
    if project is None:
        yield f"Next: edit {ruleset}, then run `remit check{where}` and `remit test{where}`."
        return
    for warning in project.catalogue.warnings:
        yield f"warning[{warning.code}]: {warning.span.file}:{warning.span.line}: {warning.message}"
    reads = sum(tool.reads for tool in project.tools)
    yield f"{count(len(project.tools), 'tool')}, of which {reads} only {'reads' if reads == 1 else 'read'}."
    yield f"Next: review these files, and run `remit test{where}`. Once the agent has made some good runs,"
    yield f"`remit learn {shlex.quote(str(ruleset))} {good_runs}` proposes changes that spare their questions."
    if servers:
        yield "To guard these tools, have your MCP client start this in place of their servers:"
        yield f"  {shlex.join(['remit', 'proxy', os.path.abspath(ruleset), *servers])}"


def _from(given: str) -> list[ToolList]:
    from remit.authoring.init import ToolList, from_mcp
    from remit.authoring.init.from_functions import catalogue_of
    from remit.authoring.inputs import read_input
    from remit_compiler.documents.yaml_writer import write_yaml

    if _names_functions(given):
        return [ToolList("tools.yaml", write_yaml(catalogue_of(given)), given)]
    path, text = Path(given), read_input(given)
    if from_mcp.is_servers_file(text):
        servers = from_mcp.list_servers(given).items()
        return [
            ToolList(f"{name}.json", from_mcp.list_text(tools), f"the tools of {name}", name) for name, tools in servers
        ]
    is_plain = path.suffix in (".json", ".yaml", ".yml") and not path.stem.endswith(".test") and path.name.isprintable()
    return [ToolList(path.name if is_plain else "tools.yaml", text, given)]  # JSON is YAML too.


def _from_logs(paths: tuple[str, ...], log_format: str | None) -> list[ToolList]:
    from remit.authoring.init.from_logs import tools_of
    from remit.cli.traffic import Traffic

    with Traffic(paths, log_format).reading() as entries:
        return [_saved("tools.json", {"tools": tools_of(entries)}, "the tools in the logs")]


def _from_server(words: list[str]) -> list[ToolList]:
    from remit.authoring.init.from_mcp import list_tools

    return [_saved("tools.json", list_tools(words), f"the tools of {words[0]}")]


def _saved(file: str, listing: dict[str, Any], given_as: str) -> ToolList:
    from remit.authoring.init import ToolList
    from remit.authoring.init.from_mcp import list_text

    return ToolList(file, list_text(listing), given_as)
