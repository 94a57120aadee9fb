"""HTTP servers for the proxy's tests, each on a thread of this process: the proxy itself, and what stands behind it."""

import threading
from concurrent.futures import Future
from contextlib import contextmanager
from unittest import mock

import uvicorn

from remit.hosts.mcp import proxy
from remit.hosts.mcp.clients import http
from remit.server.running import listen, url_of

OLD, NEW = "2025-06-18", "2026-07-28"


@contextmanager
def serving(app):
    """Gives the URL of an ASGI application's `/mcp`."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=0.1))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"{url_of(listener)}/mcp"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def listening(ruleset, *command, **options):
    """`remit proxy --listen`. Gives its application, with `url` and `loop` added."""
    started = Future()

    class Observed(http._HttpServer):
        async def startup(self, sockets):
            await super().startup(sockets)
            self.config.app.url = f"{url_of(sockets[0])}/mcp"
            self.config.app.loop = self.servers[0].get_loop()
            started.set_result(self)

    def serve():
        try:
            proxy.serve(ruleset, command, {"listen": "0", **({"store": "memory:"} if ruleset else {}), **options})
        except Exception as error:
            started.set_exception(error)

    thread = threading.Thread(target=serve)
    # A fixture may have pinned `listen` to the port of a gate that it restarts.
    with mock.patch.object(http, "_HttpServer", Observed), mock.patch("remit.server.running.listen", listen):
        thread.start()
        server = started.result(60)
    try:
        yield server.config.app
    finally:
        server.should_exit = True
        thread.join()


def sdk_app(functions, extend=lambda server: None):
    """The official Python SDK's server, with these tools."""
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("shop", log_level="CRITICAL")
    for function in functions:
        server.tool()(function)
    extend(server)
    return server.streamable_http_app()


def sdk_client(target, version, **options):
    """The official Python SDK's client. For the older revision, the `version` fixture must be in use."""
    from mcp import Client

    return Client(target, mode="auto" if version == NEW else "legacy", read_timeout_seconds=60, **options)
