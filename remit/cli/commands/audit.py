"""`remit audit`."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

import click

from remit.errors import InputError
from remit.reports.markup import json_text
from remit.reports.terminal import count, safe

if TYPE_CHECKING:
    from remit.gate.stores.sql.store import SqlStore

_store_option = click.option(
    "--store", "url", metavar="URL", envvar="REMIT_STORE", show_envvar=True, required=True, help="The gate's store."
)


@click.group("audit")
def command() -> None:
    """Check a gate's audit chains, and export its records."""


@command.command()
@_store_option
@click.option("--heads", metavar="FILE", help="What this command printed earlier. Each chain must still hold its head.")
def verify(url: str, heads: str | None) -> None:
    """Check every chain, and print its head.

    Keep the output where the store's writers cannot change it: only a saved head shows that a chain was cut short or
    written anew.
    """
    from remit.gate.audit import saved_heads

    saved = {} if heads is None else saved_heads.read(heads)
    with _open(url) as store:
        chains = store.verify(saved)
    click.echo(saved_heads.write({name: head for name, (head, problem) in chains.items() if problem is None}))
    broken = {name: problem for name, (_, problem) in chains.items() if problem is not None}
    for name, problem in broken.items():
        click.echo(safe(f"broken: the chain of {name}: {problem}"), err=True)
    if broken:
        sys.exit(1)
    against = f", with {count(sum(map(len, saved.values())), 'saved head')}" if saved else ""
    click.echo(f"{count(len(chains), 'chain')} verified{against}", err=True)


@command.command()
@_store_option
@click.option("--chain", metavar="NAME", help="An agent's name or id, or @administration. The default is every chain.")
def entries(url: str, chain: str | None) -> None:
    """Print who did what, oldest first, as JSON lines."""
    from remit.gate.clock import spell_time

    with _open(url) as store:
        chains = store.chains()
        for name in chains if chain is None else [_one_of(store, chains, chain, "--chain")]:
            for entry in store.entries(name):
                print(json_text({"chain": name, **entry._asdict(), "time": spell_time(entry.time)}))


@command.command()
@_store_option
@click.option("--agent", metavar="NAME", help="Its name or id. It may be left out if the store has only one.")
@click.option("--run", "run_id", metavar="ID", help="Only this run's events.")
def export(url: str, agent: str | None, run_id: str | None) -> None:
    """Print an agent's events, masked, for `remit preview`."""
    from remit.gate import Query
    from remit.gate.audit.chain import ADMINISTRATION

    with _open(url) as store:
        agent = _one_of(store, [name for name in store.chains() if name != ADMINISTRATION], agent, "--agent")
        for record in store.records(Query(agents=[agent], run_id=run_id, oldest_first=True)):
            print(json_text(record.event))


def _open(url: str) -> SqlStore:
    from remit.gate import open_database

    return open_database(url, must_exist=True)


def _one_of(store: SqlStore, ids: list[str], given: str | None, option: str) -> str:
    """A server's agent may be given by its id or its name. A host's has only the one."""
    from remit.server.agents.model import names_of

    if not ids:
        raise InputError("the store has no records yet")
    with store.read() as tx:
        names = names_of(tx, ids)
    fitting = [id for id in ids if id == given] or [id for id in ids if given in (None, names[id])]
    if given is not None and len(fitting) > 1:
        raise InputError(f"{len(fitting)} agents have that name; give one of their ids: {', '.join(fitting)}")
    if len(fitting) != 1:
        raise InputError(f"{option} must be one of {', '.join(map(json.dumps, names.values()))}")
    return fitting[0]
