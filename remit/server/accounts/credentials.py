"""Who sent a request: a bearer token, or the console's cookie with its CSRF token.

A credential is looked up for each request, except an agent's or executor's key that has just worked. That is safe
because all that those keys can do goes through an `AgentGate`, which checks the key again in its own transaction.
"""

from __future__ import annotations

import asyncio
import hmac
import time
from collections import deque

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from remit.gate.errors import Forbidden, Unauthorized
from remit.gate.permits import token_digest
from remit.gate.stores.sql.store import SqlStore
from remit.server.accounts import access
from remit.server.accounts.access import Caller
from remit.server.accounts.roles import KeyKind
from remit.server.http.problems import Problem

COOKIE = "remit_session"
CSRF_HEADER = "X-CSRF-Token"

FAILURE_WINDOW_SECONDS = 60
MAX_WRONG_TOKENS = 20
MAX_FAILURES = 100
"""From one address. It is the higher limit, since a program that keeps sending one revoked key is not guessing."""

THROTTLED_LOOKUP_SECONDS = 0.05
_MAX_REMEMBERED = 10_000


def csrf_token(key: str) -> str:
    """For the session with this digest. Another site can make a browser send the cookie, but cannot learn this."""
    return token_digest(f"csrf:{key}")


class Failures:
    """Failed sign-ins within the window, by address. Each server counts its own."""

    def __init__(self) -> None:
        self._recent: dict[str, deque[tuple[float, str]]] = {}

    def add(self, address: str, key: str) -> None:
        self._recent.setdefault(address, deque(maxlen=MAX_FAILURES)).append((time.monotonic(), key))
        if len(self._recent) > _MAX_REMEMBERED:
            del self._recent[next(iter(self._recent))]

    def too_many(self, address: str) -> bool:
        start = time.monotonic() - FAILURE_WINDOW_SECONDS
        keys = [key for then, key in self._recent.get(address, ()) if then > start]
        return len(keys) >= MAX_FAILURES or len(set(keys)) >= MAX_WRONG_TOKENS


class Credentials:
    """Used only on the event loop."""

    def __init__(self, store: SqlStore) -> None:
        self._store = store
        self._failures = Failures()
        self._slow_lane = asyncio.Lock()
        self._known: dict[str, Caller] = {}

    async def caller(self, request: Request, roles: tuple[str, ...]) -> Caller:
        """Raises unless the request has a live credential with one of these roles."""
        key, in_cookie = _shown(request)
        caller = self._known.get(key)
        if caller is not None and caller.is_an_agents and caller.role in roles and not in_cookie:
            return caller
        caller = await self._look_up(key, request)
        if in_cookie != (caller.kind is KeyKind.SESSION):
            raise Unauthorized(access.BAD_CREDENTIAL)
        if in_cookie and request.method not in ("GET", "HEAD"):
            sent = request.headers.get(CSRF_HEADER, "")
            if not hmac.compare_digest(sent.encode(), csrf_token(key).encode()):
                raise Problem(403, "csrf", f"a change that is signed by the cookie needs the session's {CSRF_HEADER}")
        if caller.role not in roles:
            raise Forbidden(f"this needs a token with the role {' or '.join(roles)}, and yours is {caller.role}")
        return caller

    async def _look_up(self, key: str, request: Request) -> Caller:
        address = request.client.host if request.client else ""
        # Shutting the address out would let anyone behind the same proxy stop every agent. Its guesses queue instead.
        throttled = self._failures.too_many(address)
        if throttled and key not in self._known:
            async with self._slow_lane:
                await asyncio.sleep(THROTTLED_LOOKUP_SECONDS)
        caller = await run_in_threadpool(self._authenticate, key)
        if caller is not None:
            if len(self._known) >= _MAX_REMEMBERED:
                self._known.clear()
            self._known[key] = caller
            return caller
        self._failures.add(address, key)
        self._known.pop(key, None)
        if throttled:
            wait = {"Retry-After": str(FAILURE_WINDOW_SECONDS)}
            raise Problem(429, "too_many_failures", "too many sign-ins from this address have failed", headers=wait)
        raise Unauthorized(access.BAD_CREDENTIAL)

    def _authenticate(self, key: str) -> Caller | None:
        with self._store.read() as tx:
            return access.authenticate(tx, key)

    async def check_again(self, request: Request, caller: Caller) -> None:
        """A request failed, perhaps before it reached a gate. If its remembered key was revoked, that is the answer."""
        if caller.is_an_agents and caller.key is not None:
            await self._look_up(caller.key, request)


def _shown(request: Request) -> tuple[str, bool]:
    """The digest of the request's token, and whether it came in the cookie."""
    header = request.headers.get("authorization")
    if header is None and (cookie := request.cookies.get(COOKIE)):
        return token_digest(cookie), True
    scheme, _, token = (header or "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthorized("send a token, as `Authorization: Bearer TOKEN`")
    return token_digest(token.strip()), False
