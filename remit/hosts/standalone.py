"""The gate of a host that is a process of its own: the hook or the proxy."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from remit.errors import InputError
from remit.gate import Gate, open_store
from remit.hosts import state_folder
from remit.reports.terminal import visible
from remit_engine import EventError, digest, parse_event

if TYPE_CHECKING:
    from remit.gate.stores.base import Store
    from remit.policy import Policy

_MAX_AGENT_CHARACTERS = 400


def default_store() -> str:
    return os.environ.get("REMIT_STORE") or os.path.join(state_folder(), "hosts.db")


def store_at(url: str | None, *, durable: bool = True) -> Store:
    return open_store(url or default_store(), durable=durable)


def agent_name(words: str) -> str:
    """Paths as an agent's name, which is one short line."""
    if words.isprintable() and len(words) <= _MAX_AGENT_CHARACTERS:
        return words
    shown = "".join(filter(str.isprintable, visible(words)))
    return f"{shown[:_MAX_AGENT_CHARACTERS]} {digest(ascii(words))}"


def json_option(options: Mapping[str, Any], name: str) -> dict[str, Any] | None:
    if options.get(name) is None:
        return None
    try:
        value = parse_event(options[name])
    except EventError as error:
        raise InputError(f"--{name} takes a JSON object, but {error}") from None
    if not isinstance(value, dict):
        raise InputError(f'--{name} takes a JSON object, such as \'{{"id": "ada"}}\'')
    return value


def open_gate(policy: Policy, agent: str, options: Mapping[str, Any], *, durable: bool = True, **others: Any) -> Gate:
    """`options` are the command line's: `store`, `observe`, `actor`, `scorer_url` and `scorer_model`."""
    url, model = options.get("scorer_url"), options.get("scorer_model")
    if bool(url) != bool(model):
        raise InputError("--scorer-url and --scorer-model go together")
    if url and model:
        from remit.gate.chat import ChatScorer

        others["scorer"] = ChatScorer(url, model, api_key=os.environ.get("REMIT_SCORER_KEY"))
    mode = "observe" if options.get("observe") else "enforce"
    store = store_at(options.get("store"), durable=durable)
    return Gate(policy, store, agent=agent, mode=mode, actor=json_option(options, "actor"), **others)
