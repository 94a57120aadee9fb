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
@click.option("--mode", type=click.Choice(["enforce", "observe"]))
@click.option("--trusted-runs/--no-trusted-runs", default=None, help="Whether only its executor opens runs.")
@click.option("--scoring/--no-scoring", default=None, help="Whether the server's model gives it scores.")
@click.option("--approvers", metavar="GROUP", help='Only this group answers for it. "" lets any approver.')
@click.option("--purpose", metavar="TEXT", help="What the agent is for. A scorer is told it.")
@click.option("--model", metavar="TEXT", help="A label.")
@click.option("--framework", metavar="TEXT", help="A label.")
def command(ruleset: str, url: str, token: str, agent: str | None, name: str | None, **settings: object) -> None:
    """Send a ruleset to a server, and print the agent's id.

    An admin's change is live at once. A member's is staged until an admin promotes it, and the agent runs on meanwhile.
    Settings that are not given stay as they are.
    """
    from remit.client import Connection, RemitError
    from remit.server.agents.plans import from_policy

    if (agent is None) == (name is None):
        raise click.UsageError("Give either --agent or --name.")
    plan, sources, entry = from_policy(remit.load(ruleset), ruleset)
    body: dict[str, Any] = {"plan": plan.to_json()} if sources is None else {"sources": sources, "entry": entry}
    body |= {key: value for key, value in settings.items() if value is not None}
    if body.get("approvers") == "":
        body["approvers"] = None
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
    from remit.gate.settings import name_key

    agents: list[dict[str, Any]] = server.request("GET", "/platform/agents")["agents"]
    found = [agent for agent in agents if agent["id"] == id or agent["name"] == name]
    if name is not None and not found:
        found = [agent for agent in agents if name_key(agent["name"]) == name_key(name)]
    if id is not None and not found:
        raise ValueError("this token reaches no agent with that id")
    if len(found) > 1:
        raise ValueError(f"{len(found)} agents have that name; choose one with --agent")
    return found[0] if found else None


def _report(before: dict[str, Any] | None, after: dict[str, Any]) -> list[str]:
    name, live, staged = after["name"], after["revision"], after["staged"]
    lines = [f"warning: {warning['message']}" for warning in (staged or after)["warnings"]]
    lines += [f"warning: {sentence}" for sentence in after.get("state_changes", ())]
    if before is None:
        return [*lines, f"Created {name}, live as revision 1. It has no keys yet; issue them in the console."]
    if live != before["revision"]:
        lines.append(f"The change is live: {name} is now at revision {live}.")
    if staged is not None:
        waits = f"Revision {staged['revision']} is staged until an admin promotes it."
        return [*lines, f"{waits} Meanwhile {name} runs on with revision {live}."]
    if live == before["revision"]:
        lines.append(f"{name} already has these rules and settings, as revision {live}.")
    if before["staged"] is not None:
        lines.append(f"Revision {before['staged']['revision']}, which waited for an admin, is withdrawn.")
    return lines
