"""What a route is, and the one way in which each is served.

The order never varies: the credential, its role, the body's size, the body's form, then the handler. So nobody without
a credential can make the server read a body.
"""

from __future__ import annotations

import json
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from inspect import iscoroutinefunction
from typing import Any, NamedTuple, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from remit.gate.errors import Invalid, Unauthorized
from remit.server.accounts.access import Caller
from remit.server.accounts.credentials import Credentials
from remit.server.agents.agent_gate import AgentGate
from remit.server.agents.registry import Agents
from remit.server.http.batches import Batches
from remit.server.http.bodies import SMALL_BODY_BYTES, Body
from remit.server.http.problems import Problem, problem_of
from remit.server.http.shapes import Shape
from remit.server.watching.metrics import Metrics
from remit.unreadable import RunIdScanner
from remit_engine import Checker, EventError, Schema, parse_event

_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[["Call"], Any])


class Call(NamedTuple):
    """What a handler is given. It gives the answer's JSON, or a `Response`."""

    agents: Agents
    batches: Batches
    metrics: Metrics
    request: Request
    caller: Caller
    body: Any

    @property
    def id(self) -> str:
        """The `{id}` in the path."""
        return str(self.request.path_params["id"])

    def query(self, shapes: Mapping[str, Shape]) -> dict[str, Any]:
        """A parameter that is not understood is refused, since ignoring a filter would list more than was asked for."""
        found: dict[str, Any] = {}
        for name, text in self.request.query_params.multi_items():
            if name not in shapes or name in found:
                raise Invalid(f"the filters are {', '.join(shapes)}, each given once")
            found[name] = text
            if shapes[name].get("type") in ("integer", "boolean"):
                with suppress(EventError):
                    value = parse_event(text)
                    found[name] = value if isinstance(value, int) else text
        checker = Checker(Schema({"properties": {name: shapes[name] for name in found}}, None))
        if not checker.fits(found):
            raise Invalid(checker.complaint(found))
        return found

    def on_own_gate(self, work: Callable[[AgentGate], T]) -> Awaitable[T]:
        """Do one writing operation on the gate of the agent whose key was shown."""
        return self.batches.run(self.caller, work)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    roles: tuple[str, ...]
    handler: Callable[[Call], Any]  # Its docstring describes the route. Unless it is async, it runs on a thread.
    gives: Shape
    takes: Shape | None = None
    status: int = 200
    max_bytes: int = SMALL_BODY_BYTES
    on_refused_body: Callable[[Call, RunIdScanner], Awaitable[None]] | None = None
    query: Mapping[str, Shape] = field(default_factory=dict)
    headers: Mapping[str, Shape] = field(default_factory=dict)

    @cached_property
    def checker(self) -> Checker:
        return Checker(Schema(self.takes, None))

    @cached_property
    def is_async(self) -> bool:
        return iscoroutinefunction(self.handler)


class Routes(list[Route]):
    """A module's routes: `@routes.add("GET /path", roles, gives=…)`."""

    def add(self, line: str, roles: tuple[str, ...], **details: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            method, path = line.split()
            self.append(Route(method, path, roles, handler, **details))
            return handler

        return register


def reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    response = Response(_encode(content), status, headers, "application/json")
    response.raw_headers += _HEADERS
    return response


class Endpoint:
    """The ASGI application for the routes of one path."""

    def __init__(
        self, routes: Sequence[Route], agents: Agents, credentials: Credentials, batches: Batches, metrics: Metrics
    ) -> None:
        self._routes, self._path = {route.method: route for route in routes}, routes[0].path
        self._agents, self._credentials, self._batches, self._metrics = agents, credentials, batches, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()
        try:
            response = await self._answer(Request(scope, receive))
        except ClientDisconnect:
            return
        except Exception as error:
            problem = problem_of(error)
            response = reply(problem.body, problem.status, problem.headers)
        self._metrics.count_request(self._path, response.status_code, time.perf_counter() - start)
        await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        route = self._routes.get("GET" if request.method == "HEAD" else request.method)
        if route is None:
            methods = ", ".join(self._routes)
            raise Problem(405, "method_not_allowed", f"this path takes {methods}", headers={"Allow": methods})
        caller = await self._credentials.caller(request, route.roles)
        call = Call(self._agents, self._batches, self._metrics, request, caller, None)
        try:
            if route.takes is not None:
                call = await _with_body(call, route)
            answer = await (route.handler(call) if route.is_async else run_in_threadpool(route.handler, call))
        except (Unauthorized, Invalid, Problem):
            await self._credentials.check_again(request, caller)
            raise
        return answer if isinstance(answer, Response) else reply(answer, route.status)


async def _with_body(call: Call, route: Route) -> Call:
    body = Body(call.request)
    try:
        return Call(*call[:-1], await body.read(route.max_bytes, route.checker))
    except (Invalid, Problem, ClientDisconnect):
        if route.on_refused_body is not None:
            await route.on_refused_body(call, await body.skim())
        raise
