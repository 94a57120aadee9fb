"""One client's servers: which of them a request is for, and how several of them answer as one.

A lone server's names reach the client as they are. With several, each tool and prompt is `SERVER.NAME`.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from remit.hosts.mcp import wire
from remit.hosts.mcp.peer import Request
from remit.hosts.mcp.servers.config import Endpoint
from remit.hosts.mcp.tool_list import READ_RESOURCE, LiveTools, RulesView
from remit.hosts.mcp.wire import Message, RpcError

T = TypeVar("T")

SLOW_SERVER_SECONDS = 25
"""How long one of several servers may keep the others' answers waiting. Clients give up after 30 or 60."""

_SHARED_CAPABILITIES = ("tools", "resources", "prompts", "completions", "logging", "tasks")


class Upstream:
    """One server, as one client uses it."""

    def __init__(
        self,
        prefix: str,
        endpoint: Endpoint,
        rules: RulesView,
        receive: Callable[[Upstream, Message, Any], Awaitable[None]],
    ) -> None:
        self.prefix = prefix
        """What goes before its names in the catalogue."""
        self.connection = endpoint.connect(partial(receive, self))
        self.tools = LiveTools(rules, prefix, self.connection)
        self._rules = rules

    def may_allow(self, reading: str) -> bool:
        return self._rules.may_allow(self.prefix + reading)

    async def forward(
        self, request: Request, params: Message | None = None, headers: Mapping[str, str] | None = None
    ) -> Message:
        request.is_forwarded = True
        sent = request.params if params is None else params
        return await self.connection.request(request.method, sent, id=request.id, origin=request, headers=headers)


class Router:
    def __init__(self, servers: Sequence[Upstream], *, merges: bool) -> None:
        self.servers, self.merges = servers, merges
        self._owners: dict[str, Upstream] = {}  # By the URIs that they have linked to.

    def by_name(self, name: object) -> tuple[Upstream, str]:
        """The server of a tool or a prompt, and its own name for it."""
        if not isinstance(name, str):
            raise RpcError("the request needs a `name`", wire.INVALID_PARAMS)
        if not self.merges:
            return self.servers[0], name
        for server in self.servers:
            if name.startswith(server.prefix):
                return server, name.removeprefix(server.prefix)
        raise RpcError("no server has this name; each is written as `SERVER.NAME`", wire.INVALID_PARAMS)

    async def by_uri(self, uri: object, params: Message) -> Upstream:
        """No server is asked for another's resource, since a URI may itself be private."""
        if not isinstance(uri, str):
            raise RpcError("the request needs a `uri`", wire.INVALID_PARAMS)
        granted = [server for server in self.servers if server.may_allow(READ_RESOURCE)]
        if len(granted) <= 1:
            return (granted or self.servers)[0]
        if uri in self._owners:
            return self._owners[uri]

        async def claim(server: Upstream) -> int:
            """How much of the URI the server's lists spell out."""
            ask = partial(server.connection.pages, params=wire.envelope(params))
            fixed = wire.part(await ask("resources/list", "resources"), "result")
            if any(item["uri"] == uri for item in wire.items(fixed, "resources", "uri")):
                return len(uri) + 1
            templates = wire.part(await ask("resources/templates/list", "resourceTemplates"), "result")
            listed = wire.items(templates, "resourceTemplates", "uriTemplate")
            starts = (item["uriTemplate"].partition("{")[0] for item in listed)
            return max((len(start) for start in starts if uri.startswith(start)), default=0)

        claims = await self.each(claim, granted)
        best = [server for server, length in claims.items() if length == max(claims.values()) > 0]
        if len(best) != 1:
            raise RpcError(f"{'several servers list' if best else 'no server lists'} this URI", wire.INVALID_PARAMS)
        return best[0]

    def note_links(self, server: Upstream, result: Message) -> None:
        """A tool may link to a resource that its server does not list."""
        for link in wire.items(result, "content", "uri") if self.merges else ():
            if link["uri"] not in self._owners:
                wire.remember(self._owners, link["uri"], server)

    async def each(
        self, job: Callable[[Upstream], Awaitable[T]], servers: Sequence[Upstream] | None = None
    ) -> dict[Upstream, T]:
        """What several servers give. One that fails or is slow is left out, and does not cost the others."""
        given: dict[Upstream, T] = {}
        chosen = self.servers if servers is None else servers

        async def attempt(server: Upstream) -> None:
            try:
                async with asyncio.timeout(SLOW_SERVER_SECONDS):
                    given[server] = await job(server)
            except (RpcError, TimeoutError) as error:
                why = str(error) or f"it did not answer within {SLOW_SERVER_SECONDS} seconds"
                wire.log(f"`{server.prefix[:-1]}` is left out: {why}")

        await asyncio.gather(*map(attempt, chosen))
        return {server: given[server] for server in chosen if server in given}


def merge_openings(request: Request, outcomes: Mapping[Upstream, Message], count: int) -> Message:
    """One answer to `initialize` or `server/discover` from those that came from `count` servers."""
    results = {server: outcome["result"] for server, outcome in outcomes.items() if "result" in outcome}
    merged: Message = {"capabilities": {"tools": {"listChanged": True}}}
    for result in results.values():
        offered = wire.part(result, "capabilities")
        for name in offered.keys() & _SHARED_CAPABILITIES:
            flags = {key: value for key, value in wire.part(offered, name).items() if value}
            merged["capabilities"][name] = flags | merged["capabilities"].get(name, {})
        if wire.TASKS_EXTENSION in wire.part(offered, "extensions"):
            merged["capabilities"]["extensions"] = {wire.TASKS_EXTENSION: {}}
    said = [f"{server.prefix}*: {text}" for server, result in results.items() if (text := result.get("instructions"))]
    merged |= {"instructions": "\n\n".join(said)} if said else {}

    if request.method == "server/discover":
        versions = (str(result.get("supportedVersions")) for result in results.values())
        # A server from before that revision may refuse the request, ignore it, or exit.
        if len(results) < count or not all(wire.STATELESS_VERSION in each for each in versions):
            return wire.error(wire.METHOD_NOT_FOUND, "not every server is stateless; begin with `initialize`")
        merged |= {"supportedVersions": [wire.STATELESS_VERSION], "_meta": {wire.SERVER_KEY: wire.identity()}}
        return wire.listing(request.params, merged)
    for server in outcomes.keys() - results.keys():
        wire.log(f"`{server.prefix[:-1]}` is left out: it refused the handshake")
    if not results:
        raise RpcError("none of the servers answered; the proxy's standard error says why")
    agreed = [str(result.get("protocolVersion")) for result in results.values()]
    wanted = request.params.get("protocolVersion")
    version = wanted if wanted in agreed else max(agreed)
    return {"result": {**merged, "protocolVersion": version, "serverInfo": wire.identity()}}
