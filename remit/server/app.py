"""The ASGI application: the routes, their OpenAPI document, the console's files and the housekeeping."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TextIO

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route as Path
from starlette.routing import Router

from remit.gate.errors import StoreError
from remit.server.accounts.credentials import Credentials
from remit.server.agents.registry import Agents
from remit.server.http import openapi
from remit.server.http.batches import Batches
from remit.server.http.problems import log
from remit.server.http.routing import Endpoint, reply
from remit.server.routes import ROUTES
from remit.server.watching.decision_log import DecisionLog
from remit.server.watching.metrics import Metrics
from remit.server.watching.notices import Notifier

SWEEP_SECONDS = 60
"""Deciding sweeps too, but an idle agent's waiting events must also be erased on time."""

INDEX_SECONDS = 5
_BUSY_REST_SECONDS = 0.5

_CONSOLE_HEADERS = {
    # With Trusted Types and no policy, the browser itself refuses to read any string as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# Not from `mimetypes`: on Windows that asks the registry, which often calls a script `text/plain`.
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def create_app(agents: Agents, *, notifier: Notifier | None = None, log_stream: TextIO | None = None) -> Router:
    """A bare router: each endpoint answers for its own failures, so Starlette's middleware would only cost time."""
    credentials, batches, document = Credentials(agents.store), Batches(agents), openapi.document(ROUTES)
    metrics = Metrics(agents.store)
    writers: list[Notifier | DecisionLog] = [] if notifier is None else [notifier]
    if log_stream is not None:
        writers.append(DecisionLog(log_stream, metrics.dropped_lines.inc))
    agents.store.watchers += [metrics, *writers]
    paths = [
        Path(path, Endpoint([route for route in ROUTES if route.path == path], agents, credentials, batches, metrics))
        for path in dict.fromkeys(route.path for route in ROUTES)
    ]

    def health(_: Request) -> Response:
        try:
            agents.store.check()
        except StoreError:
            return reply({"ok": False}, 503)
        return reply({"ok": True})

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        chores = [
            asyncio.create_task(_repeat(agents.sweep, SWEEP_SECONDS, batches)),
            asyncio.create_task(_repeat(agents.index_words, INDEX_SECONDS, batches)),
        ]
        with ExitStack() as stack:
            for writer in writers:
                stack.enter_context(writer.running())
            yield
        for chore in chores:
            chore.cancel()
        # uvicorn ends the process with the signal that stopped it. Only a store that was closed is all in its one file.
        agents.store.close()

    paths += [Path("/openapi.json", lambda _: reply(document)), Path("/health", health), *_console()]
    unknown = reply({"error": "not_found", "message": "there is no such route; /openapi.json lists them"}, 404)
    return Router(paths, redirect_slashes=False, default=unknown, lifespan=lifespan)


def _console() -> list[Path]:
    def serve(content: bytes, media_type: str) -> Callable[[Request], Awaitable[Response]]:
        async def file(_: Request) -> Response:
            return Response(content, headers=_CONSOLE_HEADERS, media_type=media_type)

        return file

    return [
        Path("/" if file.name == "index.html" else path, serve(file.read_bytes(), media_type))
        for path, file in _files_in(files("remit.server").joinpath("console"), "/console")
        if (media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]))
    ]


def _files_in(folder: Traversable, path: str) -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _files_in(entry, f"{path}/{entry.name}")
        else:
            yield f"{path}/{entry.name}", entry


async def _repeat(chore: Callable[[], bool | None], seconds: float, batches: Batches) -> None:
    """A chore that gives true has more to do. It then takes half of the time, or hardly any while decisions queue."""
    while True:
        start, has_more = time.monotonic(), None
        try:
            has_more = await run_in_threadpool(chore)
        except Exception as error:
            log.error("housekeeping failed: %s", error, exc_info=not isinstance(error, StoreError))
        rest = time.monotonic() - start + (_BUSY_REST_SECONDS if batches.is_busy else 0)
        await asyncio.sleep(rest if has_more else seconds)
