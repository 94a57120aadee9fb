"""The store that a command reads, and its agents by the names that people know."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from remit.errors import InputError

if TYPE_CHECKING:
    from remit.gate.stores.sql.store import SqlStore


def open_existing(store: str | None) -> SqlStore:
    """The default is that of the hook and the proxy."""
    from remit.gate import open_database
    from remit.hosts.standalone import default_store

    if not store and not os.path.exists(default_store()):
        raise InputError("no hook or proxy has decided anything yet; for a program's own store, give --store remit.db")
    return open_database(store or default_store(), must_exist=True)


def name_of(database: SqlStore, agent: str) -> str:
    from remit.server.agents.model import names_of

    with database.read() as tx:
        return names_of(tx, [agent])[agent]


def one_agent(database: SqlStore, wanted: str | None, ruleset: str) -> str:
    """The id of the agent that has `wanted` in its name. The default is the only one, or the one that runs here."""
    names = {agent: name_of(database, agent) for agent in database.chains()}
    if not names:
        raise InputError("the store holds no decisions yet")
    fitting = [agent for agent, name in names.items() if (wanted or "") in name or wanted == agent]
    if wanted is None:
        here = (f" in {os.path.realpath(os.curdir)}", f" {os.path.realpath(ruleset)}")
        best = [agent for agent in fitting if names[agent].endswith(here)]
    else:
        best = [agent for agent in fitting if wanted in (agent, names[agent])]
    if len(best or fitting) == 1:
        return (best or fitting)[0]
    cause = "several of the store's agents fit" if fitting else f"no agent has `{wanted}` in its name"
    listed = "; ".join(sorted(f"`{names[agent]}`" for agent in fitting or names)[:20])
    raise InputError(f"{cause}; choose one with --agent, by any part of its name: {listed}")
