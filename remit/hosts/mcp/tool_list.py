"""One server's tools: which of them a client may see, and which have changed since their list was saved."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from remit.hosts.mcp import wire
from remit.hosts.mcp.servers import headers
from remit.hosts.mcp.servers.connection import ServerConnection
from remit.hosts.mcp.wire import Message, RpcError
from remit_engine import fingerprint

if TYPE_CHECKING:
    from remit.hosts.gates import HostGate

READ_RESOURCE = "resources/read"
GET_PROMPT = "prompts/get"
READINGS = (READ_RESOURCE, GET_PROMPT)
"""These methods are listed, granted and decided as tools of the same name."""

FRESH_SECONDS = 60
"""A server need not say that a tool has changed, so a call checks a list that is no older than this."""


class RulesView:
    """What the gate's rules say of tools before any call. All sessions share it."""

    def __init__(self, gate: HostGate, vouched: Mapping[str, Any], update_command: Callable[[str], str]) -> None:
        """`vouched` holds `actor` and `facts`. `update_command` gives the command that saves a tool's list anew."""
        self._gate, self._vouched, self._update_command = gate, vouched, update_command
        self._noted: dict[str, Any] = {}
        self.refresh()

    def refresh(self) -> None:
        """A server's rules may change at any time. Only this asks it, so that the other methods never block."""
        self.policy, self.observes = self._gate.policy, self._gate.observes

    def may_allow(self, tool: str) -> bool:
        return self.observes or self.policy.evaluator.granted(tool, **self._vouched) is not False

    def saved_fingerprint(self, tool: str) -> str | None:
        listed = self.policy.plan.tools.get(tool)
        return None if listed is None else listed.fingerprint

    def note(self, tool: str, problem: str) -> None:
        """Tell the operator, once."""
        if (note := f"`{tool}` {problem}") not in self._noted:
            wire.remember(self._noted, note, None)
            wire.log(f"{note}. To see the difference and save it, run: {self._update_command(tool)}")


class LiveTools:
    def __init__(self, rules: RulesView, prefix: str, connection: ServerConnection) -> None:
        """`prefix` goes before the server's names to give the catalogue's."""
        self._rules, self._prefix, self._connection = rules, prefix, connection
        self._fingerprints: dict[str, set[str]] = {}  # A server may list one name twice.
        self._mirrored: dict[str, headers.Mirrored] = {}
        self._fresh_until = 0.0
        self._listing = asyncio.Lock()

    def forget(self) -> None:
        self._fresh_until = 0

    def visible(self, tools: list[Message], *, whole: bool) -> list[Message]:
        """Take note of a page of the live list, or the `whole` of it, and give the tools that a client may see."""
        if whole:
            self._fingerprints, self._mirrored, self._fresh_until = {}, {}, time.monotonic() + FRESH_SECONDS
        for tool in tools:
            name = tool["name"]
            self._fingerprints.setdefault(name, set()).add(fingerprint(tool))
            if self._prefix + name not in self._rules.policy.plan.tools:
                self._rules.note(self._prefix + name, "is on the server, but not in the catalogue")
            if mirrored := dict(headers.mirrored(tool.get("inputSchema"))):
                self._mirrored[name] = mirrored
        usable = [tool for tool in tools if not self._has_changed(tool["name"]) and tool["name"] not in READINGS]
        return [tool for tool in usable if self._rules.may_allow(self._prefix + tool["name"])]

    def is_reviewed(self, name: str) -> bool:
        return self._rules.saved_fingerprint(self._prefix + name) is not None

    async def check(self, name: str, params: Message) -> str | None:
        """Why the tool cannot be called, whatever the rules say. A client may call without ever listing."""
        if name in READINGS:
            return f"`{name}` is the name of a method, and cannot be a tool's"
        if self.is_reviewed(name) or (self._connection.has_headers and wire.is_stateless(params)):
            async with self._listing:
                if time.monotonic() >= self._fresh_until or not self._connection.is_open:
                    await self._list(params)
        if self._has_changed(name):
            return f"`{self._prefix}{name}` has changed since its list was saved, and a person must update that list"
        return None

    async def _list(self, params: Message) -> None:
        outcome = await self._connection.pages("tools/list", "tools", wire.envelope(params))
        if "error" in outcome and (code := outcome["error"].get("code")) != wire.METHOD_NOT_FOUND:
            why = "the server would not list its tools, so Remit cannot tell whether this one has changed"
            raise RpcError(why, code if type(code) is int else wire.INTERNAL_ERROR)
        self.visible(wire.items(wire.part(outcome, "result"), "tools"), whole=True)

    def headers(self, name: str, arguments: Any) -> dict[str, str]:
        return headers.of_arguments(self._mirrored.get(name, {}), arguments)

    def _has_changed(self, name: str) -> bool:
        saved = self._rules.saved_fingerprint(self._prefix + name)
        if saved is None or self._fingerprints.get(name, set()) <= {saved}:
            return False
        fate = "would be hidden and refused" if self._rules.observes else "is hidden and refused"
        self._rules.note(self._prefix + name, f"differs from its saved description or schema, so it {fate}")
        return not self._rules.observes
