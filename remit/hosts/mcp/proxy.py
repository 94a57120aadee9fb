"""Starting the proxy: its gate, its state, what it says at start-up, and the transport for its clients."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import remit
from remit.errors import InputError
from remit.extras import needs_extra
from remit.hosts import standalone, wording
from remit.hosts.mcp import wire
from remit.hosts.mcp.clients import stdio
from remit.hosts.mcp.clients.process_tree import client_run_id
from remit.hosts.mcp.peer import OffLoop
from remit.hosts.mcp.servers.config import chosen_servers, is_loopback
from remit.hosts.mcp.session import Setup
from remit.hosts.mcp.tool_list import RulesView

if TYPE_CHECKING:
    from remit.gate.stores.base import Store
    from remit.hosts.gates import HostGate
    from remit.policy import Policy

KINDS = ("tool_call", "context")
TOKEN_VARIABLE = "REMIT_PROXY_TOKEN"
SHORTEST_TOKEN = 16

_GATE_THREADS = 32
_LOCAL_OPTIONS = ("store", "observe", "scorer_url", "scorer_model", "baseline")
_AGENT_NAMES = "proxy"  # The agent, and the scope, under which a store notes whose state each proxy uses.


def serve(ruleset: str | None, command: Sequence[str], options: Mapping[str, Any]) -> None:
    """`options` are the command line's. Raises `InputError`, also if a lone server process ends before its client."""
    servers = chosen_servers(command, options)
    if options.get("prefix") and options.get("servers"):
        raise InputError("--as is for one server; with --servers, each goes by its name in the file")
    if options.get("run") and options.get("listen"):
        raise InputError("--run is for one client; with --listen, each has a run of its own")
    address = _address(options["listen"]) if options.get("listen") else None
    vouched = {name: standalone.json_option(options, name) for name in ("actor", "facts")}
    gate, state, may_block = _local_gate(ruleset, options) if ruleset else _remote_gate(options, vouched)
    with closing(gate):
        rules = RulesView(gate, vouched, partial(_update_command, gate, command, options))
        names = {name or options.get("prefix"): server for name, server in servers.items()}
        prefixed = {f"{name}." if name else "": server for name, server in names.items()}
        setup = Setup(gate, rules, OffLoop(may_block=may_block), prefixed, merges=bool(options.get("servers")))
        run_id = "" if address else options.get("run") or client_run_id()
        wire.log(f"{state}, with {f'the run `{run_id}`' if run_id else 'a run for each client'}.")
        for note in wording.blind_spots(rules.policy.plan, KINDS, "in front of an MCP server"):
            wire.log(note)
        with asyncio.Runner() as runner:
            runner.get_loop().set_default_executor(ThreadPoolExecutor(_GATE_THREADS))
            runner.run(_listen(setup, *address) if address else stdio.serve(setup, run_id))


def _local_gate(ruleset: str, options: Mapping[str, Any]) -> tuple[HostGate, str, bool]:
    """The gate, words that say which state it uses, and whether a decision may have to wait."""
    policy = remit.load(ruleset, options.get("baseline"))
    location = options.get("store") or standalone.default_store()
    with standalone.store_at(location) as store:
        agent = _shared_agent(store, ruleset, policy)
    # A power cut ends a client's own run, so only a named run or a timed limit is worth waiting for the disk.
    durable = bool(options.get("run")) or policy.plan.needs_time
    gate = standalone.open_gate(policy, agent, options, durable=durable, facts=standalone.json_option(options, "facts"))
    is_remote = "://" in location and not location.startswith("sqlite")
    shown = re.sub(r"(?<=//).*@|\?.*", "", location) if is_remote else location  # Without a password.
    may_block = is_remote or bool(options.get("scorer_url")) or (durable and bool(options.get("listen")))
    return gate, f"the state is that of `{agent}` in {shown}", may_block


def _shared_agent(store: Store, file: str, policy: Policy) -> str:
    """The agent whose state this proxy uses.

    A file keeps its state when it is edited. A plan and a ruleset with the same digest share one, whichever started
    first. Two rulesets never do, even if one began as a copy of the other.
    """
    own = standalone.agent_name(f"proxy {os.path.abspath(file)}")
    path = f"file {os.path.realpath(file)!a}"
    as_ruleset, as_plan = f"ruleset {policy.digest}", f"plan {policy.digest}"
    is_plan = policy.compiled is None
    with store.write(_AGENT_NAMES) as tx:
        known = tx.get(_AGENT_NAMES)
        keys = (as_ruleset, path, as_plan) if is_plan else (path, *([] if known.get(as_ruleset) else [as_plan]))
        agent = next(filter(None, map(known.get, keys)), own)
        same_rules = as_plan if is_plan else as_ruleset
        tx.apply({_AGENT_NAMES: {path: agent, same_rules: known.get(same_rules) or agent}})
    return str(agent)


def _remote_gate(options: Mapping[str, Any], vouched: Mapping[str, Any]) -> tuple[HostGate, str, bool]:
    from remit.hosts.gates.remote import RemoteGate

    for name in _LOCAL_OPTIONS:
        if options.get(name):
            raise InputError(f"--{name.replace('_', '-')} does not go with --server, which has its own settings")
    return RemoteGate(options["server"], **vouched), f"the rules and the state are those of {options['server']}", True


def _update_command(gate: HostGate, command: Sequence[str], options: Mapping[str, Any], tool: str) -> str:
    """The `remit tools` command that saves anew the list which has the tool, or should have it."""
    prefix = tool.partition(".")[0] + "." if options.get("servers") or options.get("prefix") else ""
    compiled = None if options.get("server") else gate.policy.compiled
    listed = compiled.catalogue.tools.items() if compiled else ()
    files = [each.saved_in for name, each in listed if name.startswith(prefix) and each.saved_in]
    file = os.path.abspath(files[0]) if files else "TOOLS.json"
    if options.get("servers"):
        source = ["--servers", os.path.abspath(options["servers"]), "--as", prefix[:-1]]
    elif options.get("upstream"):
        source = [
            "--upstream",
            options["upstream"],
            *(["--headers", os.path.abspath(options["headers"])] if options.get("headers") else []),
        ]
    else:
        source = ["--", *command]
    return shlex.join(["remit", "tools", file, *source])


def _address(written: str) -> tuple[str, int, list[str]]:
    """The host and port to listen on, and the tokens that clients may use."""
    host, _, port = written.rpartition(":")
    host = host.removeprefix("[").removesuffix("]") or "127.0.0.1"
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) <= 65_535):
        raise InputError("--listen takes a PORT or HOST:PORT, such as 8765 or 0.0.0.0:8765")
    tokens = os.environ.get(TOKEN_VARIABLE, "").replace(",", " ").split()
    make_one = "`python -c 'import secrets; print(secrets.token_hex())'` makes one"
    if not tokens and not is_loopback(host):
        raise InputError(f"to listen beyond loopback, set {TOKEN_VARIABLE} to the clients' tokens; {make_one}")
    if any(len(token) < SHORTEST_TOKEN for token in tokens):
        raise InputError(f"a token in {TOKEN_VARIABLE} has under {SHORTEST_TOKEN} characters; {make_one}")
    return host, int(port), tokens


async def _listen(setup: Setup, host: str, port: int, tokens: list[str]) -> None:
    with needs_extra("mcp", "--listen"):
        from remit.hosts.mcp.clients import http
        from remit.server.running import listen, url_of

    with suppress(ImportError, ValueError, OSError):  # Each client needs a few files, and the usual limit is 1,024.
        import resource

        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    logging.basicConfig(format="remit: %(message)s")
    with listen(host, port) as socket:
        wire.log(f"listening on {url_of(socket)}{http.PATH}")
        await http.server_for(http.Listener(setup, tokens, socket.getsockname()[1])).serve([socket])
