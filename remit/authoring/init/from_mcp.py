"""Live MCP servers' tool lists, for `remit init` and `remit tools`."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from remit.errors import InputError
from remit.hosts.mcp import wire
from remit.hosts.mcp.servers.config import Endpoint, entries_in, read_servers
from remit.hosts.mcp.servers.connection import INITIALIZED, ServerConnection
from remit.hosts.mcp.servers.process import Command
from remit.hosts.mcp.tool_list import GET_PROMPT, READ_RESOURCE, READINGS
from remit.hosts.mcp.wire import Message

WAIT_SECONDS = 120  # `npx` may have to download the server first.

_STRING = {"type": "string"}
_READINGS = {  # The description, the arguments, and the lists that show whether a server has any.
    READ_RESOURCE: (
        "Read one of the server's resources.",
        {"uri": _STRING},
        {"resources/list": "resources", "resources/templates/list": "resourceTemplates"},
    ),
    GET_PROMPT: (
        "Get one of the server's prompts.",
        {"name": _STRING, "arguments": {"type": "object"}},
        {"prompts/list": "prompts"},
    ),
}


def list_tools(command: Sequence[str]) -> dict[str, Any]:
    if not command:
        raise InputError("give the command that starts the server after `--`")
    return tools_of(Command(command), command[0])


def is_servers_file(text: str) -> bool:
    """Whether this is a client's `.mcp.json`, and no tool list or catalogue."""
    try:
        return bool(entries_in(text.removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        return False


def list_servers(file: str) -> dict[str, dict[str, Any]]:
    """Each server's list, by the name that `remit proxy --servers FILE` puts before its tools.

    A server that cannot be listed is named on standard error and left out, unless that leaves none.
    """
    servers = read_servers(file)

    async def list_all() -> list[dict[str, Any] | BaseException]:
        return await asyncio.gather(*(_listed(each, name) for name, each in servers.items()), return_exceptions=True)

    lists = {}
    for name, listed in zip(servers, asyncio.run(list_all()), strict=True):
        if isinstance(listed, InputError):
            wire.log(f"left out {listed}")
        elif isinstance(listed, BaseException):
            raise listed
        else:
            lists[name] = listed
    if not lists:
        raise InputError(f"{file}: none of its servers listed its tools")
    return lists


def tools_of(server: Endpoint, name: str) -> dict[str, Any]:
    """Every page of its tools as one `tools/list` result. `name` is for messages.

    If it has resources or prompts, `resources/read` or `prompts/get` is added, so that a ruleset can grant them.
    """
    return asyncio.run(_listed(server, name))


def list_text(listed: dict[str, Any]) -> str:
    return json.dumps(listed, indent=2, ensure_ascii=False) + "\n"


async def _listed(server: Endpoint, name: str) -> dict[str, Any]:
    async def refuse(message: Message, origin: object) -> None:
        if "id" in message:
            refusal = wire.error(wire.METHOD_NOT_FOUND, "this client only lists tools")
            outcome = {"result": {}} if message["method"] == "ping" else refusal
            await connection.send(wire.response(message["id"], outcome))

    connection = server.connect(refuse)
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            return {"tools": await _tools(connection)}
    except TimeoutError:
        raise InputError(f"`{name}`: it did not list its tools within {WAIT_SECONDS} seconds") from None
    except InputError as error:
        raise InputError(f"`{name}`: it gave no tool list, since {error}") from None
    finally:
        await connection.close()


async def _tools(connection: ServerConnection) -> list[Any]:
    hello = {"protocolVersion": wire.HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": wire.identity()}
    params: Message = {}
    if "result" in (opening := await connection.request("initialize", hello)):
        await connection.notify(INITIALIZED, {})
    else:
        stateless = {wire.VERSION_KEY: wire.STATELESS_VERSION, wire.CAPABILITIES_KEY: {}}
        params["_meta"] = {**stateless, wire.CLIENT_KEY: wire.identity()}
        opening = await connection.request("server/discover", params)
    offered = wire.part(opening, "result", "capabilities")

    readings = []
    for name, (description, arguments, lists) in _READINGS.items():
        for method, key in lists.items() if name.partition("/")[0] in offered else ():
            if wire.part(await connection.request(method, params), "result").get(key):
                schema = {"type": "object", "properties": arguments, "required": list(arguments)[:1]}
                hints = {"readOnlyHint": True}
                readings.append({"name": name, "description": description, "inputSchema": schema, "annotations": hints})
                break

    outcome = await connection.pages("tools/list", "tools", params)
    tools = wire.part(outcome, "result").get("tools")
    if not isinstance(tools, list) and not readings:
        raise InputError(f"it answered: {wire.part(outcome, 'error').get('message', 'nothing of use')}")
    own = tools if isinstance(tools, list) else []
    return [*(tool for tool in own if wire.part(tool).get("name") not in READINGS), *readings]
