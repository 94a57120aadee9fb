"""A client as its session sees it: the requests that it has made, and those that it has been sent."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from remit.hosts.mcp import wire
from remit.hosts.mcp.wire import Id, Message, Send

if TYPE_CHECKING:
    from remit.hosts.conversation import DecidedCall

T = TypeVar("T")


@dataclass(eq=False, slots=True)
class Request:
    """A client's request, until it is answered."""

    id: Id
    method: str
    params: Message
    send: Send  # For its response, and for the messages that belong to it.
    call: DecidedCall | None = None  # Once it has been let through.
    waits: bool = False  # For a person.
    is_forwarded: bool = False
    progress: int = 0  # How many notifications of progress the proxy itself has sent.


class Client:
    def __init__(self, send: Send) -> None:
        self.send = send
        """For messages that belong to no request."""
        self.capabilities: Message = {}  # From the handshake, where there is one.
        self._questions: dict[Id, asyncio.Future[Message]] = {}

    def capabilities_for(self, request: Request) -> Message:
        stateless = wire.is_stateless(request.params)
        return wire.part(request.params, "_meta", wire.CAPABILITIES_KEY) if stateless else self.capabilities

    async def ask(self, method: str, params: Message, send: Send) -> Message:
        """Send a request, ours or a server's. It gets a new id, so that no server can have an approval answered."""
        id = wire.new_token()
        outcome: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._questions[id] = outcome
        try:
            await send(wire.request(id, method, params))
            return await outcome
        except asyncio.CancelledError:
            await send(wire.notification(wire.CANCELLED, {"requestId": id}))
            raise
        finally:
            del self._questions[id]

    def answered(self, response: Message) -> None:
        outcome = self._questions.get(response.get("id", ""))
        if outcome is not None and not outcome.done():
            outcome.set_result(wire.outcome_of(response))


class OffLoop:
    """Uses the gate without holding up other requests, where it may wait for a disk, a network or a model."""

    def __init__(self, *, may_block: bool) -> None:
        self._may_block = may_block

    async def __call__(self, job: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        return await asyncio.to_thread(job, *args, **kwargs) if self._may_block else job(*args, **kwargs)
