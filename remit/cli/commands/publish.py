"""`remit publish`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import remit
from remit.cli.traffic import json_object
from remit.errors import InputError
from remit.reports.terminal import safe

if TYPE_CHECKING:
    from remit.client import Connection


@click.command("publish")
@click.argument("ruleset")
@click.option("--url", envvar="REMIT_URL", show_envvar=True, required=True, help="The server's.")
@click.option("--token", envvar="REMIT_TOKEN", show_envvar=True, required=True, help="A member's or an admin's.")
@click.option("--agent", metavar="ID", help="The agent to change.")
@click.option("--name", help="Or its name. If no agent has it, one is created.")
@click.option("--actor", type=json_object, metavar="JSON", help="The agent's default `actor`.")
@click.option("--facts", type=json_object, metavar="JSON", help="The agent's default `facts`.")
def command(ruleset: str, url: str, token: str, agent: str | None, name: str | None, **defaults: object) -> None:
    """Send a ruleset's plan to a server, and print the agent's id.

    The agent's other settings stay as they are.
    """
    from remit.client import Connection, RemitError

    if (agent is None) == (name is None):
        raise click.UsageError("Give either --agent or --name.")
    body = {"plan": remit.load(ruleset).to_json(), **{key: value for key, value in defaults.items() if value}}
    try:
        with Connection(url, token) as server:
            before = _find(server, agent, name)
            if before is None:
                after = server.request("POST", "/platform/agents", {**body, "name": name})
            else:
                seen = {"If-Match": f'"{before["revision"]}"'}
                after = server.request("PUT", f"/platform/agents/{before['id']}", body, seen)
    except (RemitError, ValueError) as error:
        raise InputError(f"{ruleset} was not published: {error}") from None
    for line in _report(before, after):
        click.echo(safe(line), err=True)
    click.echo(safe(after["id"]))


def _find(server: Connection, id: str | None, name: str | None) -> dict[str, Any] | None:
    agents: list[dict[str, Any]] = server.request("GET", "/platform/agents")["agents"]
    found = [agent for agent in agents if agent["id"] == id or agent["name"] == name]
    if id is not None and not found:
        raise ValueError("this token reaches no agent with that id")
    if len(found) > 1:
        raise ValueError(f"{len(found)} agents have that name; choose one with --agent")
    return found[0] if found else None


def _report(before: dict[str, Any] | None, after: dict[str, Any]) -> list[str]:
    lines = [f"warning: {warning['message']}" for warning in after["warnings"]]
    if before is None:
        return [*lines, f"Created {after['name']}. It has no keys yet; issue them in the console."]
    if before["revision"] == after["revision"]:
        return [*lines, f"{after['name']} already has this plan, as revision {after['revision']}."]
    lines.append(f"{after['name']} is now at revision {after['revision']}.")
    if "executor" in before["keys"] and "executor" not in after["keys"]:
        lines.append("Its executor key is revoked, so nothing runs until an admin has looked and issued a new one.")
    return lines
