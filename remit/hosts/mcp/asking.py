"""Deciding a client's call, and putting it to a person if the rules ask.

The question goes to the gate's queue if it has one. Otherwise it is an elicitation: a request to the client or, in the
stateless revisions, a result that makes the client repeat the call with the answer.
"""

from __future__ import annotations

import asyncio
import json
import time
from typing import NamedTuple

from remit.hosts.conversation import HOST, Conversation, DecidedCall, poll_intervals
from remit.hosts.mcp import wire
from remit.hosts.mcp.peer import Client, OffLoop, Request
from remit.hosts.mcp.wire import Message

METHOD = "elicitation/create"
INPUT_KEY = "remit_approval"
PROGRESS_SECONDS = 2

_ROUND_KEYS = ("inputResponses", "requestState")
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Allow this call", "default": False}},
    "required": ["approve"],
}


class Round(NamedTuple):
    """A call, and its parameters for the server. The client may have to repeat it with more input."""

    call: DecidedCall
    params: Message  # With the server's own `requestState`, if there is one.


class RefusedError(wire.RpcError):
    """A call may not run."""


class Approvals:
    def __init__(self, conversation: Conversation, client: Client, off_loop: OffLoop) -> None:
        self._conversation, self._client, self._off_loop = conversation, client, off_loop
        self._rounds: dict[str, Round] = {}  # By our `requestState`.
        self._waiting = 0

    async def decide(self, request: Request, tool: str, arguments: object, params: Message) -> Round:
        """The call may run unless it still `waits`, for the client's next round. Raises `RefusedError`."""
        call, params = await self._resumed(tool, arguments, params)
        if call is None:
            call = await self._off_loop(self._conversation.decide, tool, arguments)
        if call.waits:
            call = await self._wait(request, call)
        if not call and not call.waits:
            raise RefusedError(call.reason)
        return Round(call, params)

    async def _resumed(self, tool: str, arguments: object, params: Message) -> tuple[DecidedCall | None, Message]:
        """The call of an earlier round, if this goes on from one, and the parameters without what was for Remit."""
        state, answers = params.get("requestState"), wire.part(params, "inputResponses")
        if not (isinstance(state, str) and state.startswith(wire.TOKEN_PREFIX)):
            return None, params
        earlier, params = self._rounds.pop(state, None), _first_round(params)
        if earlier is None or _what(earlier.call.tool, earlier.call.arguments) != _what(tool, arguments):
            return None, params
        params |= {key: earlier.params[key] for key in _ROUND_KEYS if key in earlier.params}
        if earlier.call.waits:
            return await self._answered(earlier.call, wire.part(answers, INPUT_KEY)), params
        return earlier.call, params | ({"inputResponses": answers} if answers else {})

    async def _wait(self, request: Request, call: DecidedCall) -> DecidedCall:
        self._waiting += 1
        request.waits = True
        try:
            if self._waiting > wire.MAX_REMEMBERED:
                raise RefusedError(f"{call.reason}. It was denied, since too many calls are waiting.")
            if call.queued:
                return await self._wait_in_queue(request, call)
            if not _can_ask(self._client.capabilities_for(request)):
                why = "this client cannot ask (it offers no elicitation)"
                raise RefusedError(f"{call.reason}. It was denied, since {why}.")
            while call.waits and not wire.is_stateless(request.params):
                answer = await self._client.ask(METHOD, _form(call), request.send)
                call = await self._answered(call, wire.part(answer, "result"))
            return call
        except (RefusedError, asyncio.CancelledError):
            await asyncio.shield(self._off_loop(self._conversation.reject, call, HOST))
            raise
        finally:
            self._waiting -= 1
            request.waits = False

    async def _wait_in_queue(self, request: Request, call: DecidedCall) -> DecidedCall:
        """Progress tells the user why nothing happens, and keeps the client from timing out."""
        token, due, pauses = wire.part(request.params, "_meta").get("progressToken"), 0.0, poll_intervals()
        while call.queued:
            if token is not None and time.monotonic() >= due:
                due, request.progress = time.monotonic() + PROGRESS_SECONDS, request.progress + 1
                said = f"Waiting for an approver. {call.reason}"
                progress = {"progressToken": token, "progress": request.progress, "message": said}
                await request.send(wire.notification(wire.PROGRESS, progress))
            await asyncio.sleep(next(pauses))
            call = await self._off_loop(self._conversation.refresh, call)
        return call

    async def _answered(self, call: DecidedCall, answer: Message) -> DecidedCall:
        is_yes = answer.get("action") == "accept" and wire.part(answer, "content").get("approve") is True
        return await self._off_loop(self._conversation.approve if is_yes else self._conversation.reject, call)

    def question(self, round: Round) -> Message:
        """The result that has the client ask its user, and then repeat the call."""
        requests = {INPUT_KEY: {"method": METHOD, "params": _form(round.call)}}
        return {"resultType": "input_required", "inputRequests": requests, "requestState": self._keep(round)}

    def servers_question(self, round: Round, result: Message) -> Message:
        """The client will repeat the call, which has been charged. Our token tells the repeat from a new call."""
        theirs = {"requestState": result["requestState"]} if "requestState" in result else {}
        return {**result, "requestState": self._keep(Round(round.call, _first_round(round.params) | theirs))}

    def _keep(self, round: Round) -> str:
        wire.remember(self._rounds, token := wire.new_token(), round)
        return token


def _can_ask(capabilities: Message) -> bool:
    offered = capabilities.get("elicitation")
    return isinstance(offered, dict) and ("form" in offered or "url" not in offered)


def _form(call: DecidedCall) -> Message:
    return {"mode": "form", "message": call.question, "requestedSchema": _FORM}


def _first_round(params: Message) -> Message:
    return {key: value for key, value in params.items() if key not in _ROUND_KEYS}


def _what(tool: str, arguments: object) -> str:
    """As text, where 1 is not `true`."""
    return json.dumps([tool, arguments], sort_keys=True)
