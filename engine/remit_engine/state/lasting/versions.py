"""Version tokens for the lasting entries that a decision read, so that a host can tell later if they have changed."""

from __future__ import annotations

from collections.abc import Iterable

from remit_engine.state.cells import LASTING, Changes, Overlay, State, digest, to_json
from remit_engine.state.lasting.table import Table
from remit_engine.state.reads import Address


def versions_of(read: Iterable[Address], state: State, changes: Changes, now_ns: int, *, coarse: bool) -> list[str]:
    """One token for each thing that was read, as it is after the decision's own changes.

    An entry's token names the digest of its key. With `coarse` there are none, and any write to the name counts.
    """
    after = Overlay(state, changes)
    scopes = [
        address.scope + "*" * coarse
        for address in read
        if address.lasts and not (address.is_entry and (coarse or address.scope in changes))
    ]
    return [f"{scope}={_version(after, scope, now_ns)}" for scope in scopes]


def is_outdated(token: str, state: State, now_ns: int) -> bool:
    """False for a string that is no token of `versions_of`."""
    scope, _, version = token.rpartition("=")
    return scope.startswith(LASTING) and _version(state, scope, now_ns) != version


def _version(state: State, scope: str, now_ns: int) -> str:
    is_entry = Address(scope, "").is_entry
    table = Table(state, scope.rpartition(":")[0] if is_entry else scope.removesuffix("*"), now_ns)
    if scope.endswith("*"):
        return str(table.head.number)
    if not is_entry:
        return str(table.is_marked()) if scope.startswith(f"{LASTING}mark:") else ""
    entry = table.entry(scope)
    if entry.maybe_until <= now_ns:
        return ""
    return digest(to_json([entry.sure_until > now_ns, entry.spelling, entry.value]))
