"""`remit tools`."""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Iterator
from typing import Any

import click

from remit.cli.mcp_servers import server_options
from remit.errors import InputError
from remit.reports.terminal import safe


@click.command("tools")
@click.argument("file", type=click.Path(dir_okay=False))
@click.argument("words", metavar="[-- COMMAND…]", nargs=-1, type=click.UNPROCESSED)
@server_options
@click.option("--as", "name", metavar="NAME", help="Which of the --servers. The default is FILE's name.")
@click.option("--check", is_flag=True, help="Save nothing, and exit with 1 if there is a difference.")
@click.pass_context
def command(
    ctx: click.Context, /, file: str, words: tuple[str, ...], name: str | None, check: bool, **options: Any
) -> None:
    """Show how an MCP server's tools differ from a saved list, and save the new list.

    `remit proxy` hides a tool whose description or schema has changed, until its list is saved again. Read the
    difference as you would a change to the ruleset: a model follows what a description says.
    """
    from remit.authoring.init.from_mcp import list_text, tools_of
    from remit.files import write_atomically
    from remit.hosts.mcp.servers.config import chosen_servers

    saved, servers = _saved_tools(file), chosen_servers(words, options)
    name = name or os.path.splitext(os.path.basename(file))[0] if options["servers"] else ""
    if name not in servers:
        raise InputError(f"{options['servers']} has no server `{name}`; give --as with one of {', '.join(servers)}")
    live = tools_of(servers[name], name or options["upstream"] or words[0])
    lines = list(_differences(saved, _by_name(live["tools"])))
    click.echo("\n".join(map(safe, lines or [f"{file} is up to date."])))
    if lines and check:
        ctx.exit(1)
    if lines:
        write_atomically(file, list_text(live).encode(errors="backslashreplace"))
        click.echo(safe(f"wrote {file}. Run `remit check`, and then restart the proxy or publish the rules."), err=True)


def _saved_tools(file: str) -> dict[str, Any]:
    from remit.authoring.inputs import read_input

    if not os.path.exists(file):
        return {}
    try:
        tools = json.loads(read_input(file))
    except (ValueError, RecursionError):
        tools = None
    for key in ("result", "tools"):
        tools = tools.get(key, tools) if isinstance(tools, dict) else tools
    if not isinstance(tools, list):
        raise InputError(f"{file} is no tool list in JSON, so it stays as it is; save the list in another file")
    return _by_name(tools)


def _by_name(tools: list[Any]) -> dict[str, Any]:
    """Of each tool, what the proxy compares, and the hints that its effect is read from."""
    from remit.hosts.mcp import wire
    from remit_engine import essentials

    found = {}
    for tool in wire.items({"tools": tools}, "tools"):
        hints = {key: value for key, value in wire.part(tool, "annotations").items() if key.endswith("Hint")}
        found[tool["name"]] = essentials(tool) | ({"annotations": hints} if hints else {})
    return found


def _differences(saved: dict[str, Any], live: dict[str, Any]) -> Iterator[str]:
    def lines(tools: dict[str, Any], name: str) -> list[str]:
        return (
            json.dumps(tools[name], indent=2, sort_keys=True, ensure_ascii=False).split("\n") if name in tools else []
        )

    for name in sorted(saved.keys() | live.keys()):
        if name not in live:
            yield f"{name}: removed"
        elif changes := list(difflib.unified_diff(lines(saved, name), lines(live, name), lineterm="", n=2))[3:]:
            yield f"{name}: {'changed' if name in saved else 'new'}"
            yield from ("  …" if line.startswith("@@") else f"  {line}" for line in changes if saved)
