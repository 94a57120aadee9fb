"""The MCP proxy over HTTP, between the official Python SDK's client and server: its time, and its memory."""

from __future__ import annotations

import asyncio
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.speed.hosts import CATALOGUE, RULES
from benchmarks.timing import Figure, side_by_side

SERVER = """
import sys, uvicorn
from mcp.server.mcpserver import MCPServer
from remit.server import running

server = MCPServer("shop", log_level="ERROR")

@server.tool()
async def refund(order: str, amount: float) -> str:
    return "refunded"

listener = running.listen("127.0.0.1", 0)
print("listening on", running.url_of(listener) + "/mcp", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_config=None, ws="none")).run([listener])
"""
ARGUMENTS = {"order": "A-1", "amount": 5}
CLIENTS = 200


def measure(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch, _started(["-c", SERVER]) as (direct, _):
        folder = Path(scratch)
        (folder / "tools.yaml").write_text(CATALOGUE)
        (folder / "policy.remit").write_text(RULES)
        words = [str(folder / "policy.remit"), "--store", str(folder / "state.db"), "--upstream", direct]
        with _started(["-m", "remit", "proxy", *words, "--listen", "0"]) as (proxied, pid):
            for mode in ("auto", "legacy"):
                yield _time(direct, proxied, mode)
            yield from _memory(proxied, pid)


@contextmanager
def _started(words: list[str]) -> Iterator[tuple[str, int]]:
    with subprocess.Popen([sys.executable, *words], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            yield next(line.split()[-1] for line in process.stderr if "listening on" in line), process.pid
        finally:
            process.kill()


def _time(direct: str, proxied: str, mode: str, calls: int = 50) -> Figure:
    from anyio.from_thread import start_blocking_portal
    from mcp import Client

    async def many(client: Any) -> None:
        for _ in range(calls):
            assert not (await client.call_tool("refund", ARGUMENTS)).is_error

    with start_blocking_portal() as portal, ExitStack() as stack:
        opening = (portal.wrap_async_context_manager(Client(url, mode=mode)) for url in (direct, proxied))
        first, second = map(stack.enter_context, opening)
        bare, guarded = side_by_side([lambda: portal.call(many, first), lambda: portal.call(many, second)], rounds=7)
        what = f"a trivial call through the proxy over HTTP, on {first.protocol_version}"
    return Figure(what, guarded / calls, "the same call without it", bare / calls, at_most=2)


def _memory(url: str, pid: int, waves: int = 5) -> Iterator[Figure]:
    """Each wave is of new clients, who all connect, call, and then leave."""
    import httpx

    def resident() -> int:
        return 1024 * int(subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True).stdout)

    async def client(everyone: asyncio.Barrier) -> int:
        async with httpx.AsyncClient(verify=False, trust_env=False, timeout=120) as http:
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
            opened = await http.post(url, json={"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
            http.headers["mcp-session-id"] = opened.headers["mcp-session-id"]
            await http.post(url, json={"jsonrpc": "2.0", "method": "notifications/initialized"})
            call = {"method": "tools/call", "params": {"name": "refund", "arguments": ARGUMENTS}}
            assert "refunded" in (await http.post(url, json={"jsonrpc": "2.0", "id": 1, **call})).text
            held = resident() if await everyone.wait() == 0 else 0
            await everyone.wait()
            await http.delete(url)
            return held

    async def wave() -> int:
        everyone = asyncio.Barrier(CLIENTS)
        return max(await asyncio.gather(*(client(everyone) for _ in range(CLIENTS))))

    idle, held = resident(), [asyncio.run(wave()) for _ in range(waves)]
    yield Figure(f"the proxy's memory with {CLIENTS} clients", held[0], "with none", idle, "B")
    what = f"the same after {CLIENTS * (waves - 1)} others have come and gone"
    yield Figure(what, held[-1], f"with the first {CLIENTS}", held[0], "B", at_most=1.25)
