"""One client's conversation with one server: messages in, messages out.

Nothing is passed on as it came. Each message is parsed and written again, so the other side cannot read a line
otherwise than Remit did. One thread gives the client's lines and another the server's. Whichever pops a request from a
table owns it, so each is answered once.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from remit.hosts import wording
from remit.hosts.conversation import HOST, Conversation, DecidedCall
from remit.hosts.mcp import asking, results, wire
from remit.hosts.mcp.tool_list import ToolList, named_tools
from remit.hosts.mcp.wire import Id, Message
from remit_engine import EventError, parse_event

MAX_WAITING = 1_024
"""Of calls that wait for a person, for another round or for a task."""

# Some servers match keys whatever their case, so an `Arguments` could stand in for the `arguments` that were decided.
_MESSAGE_KEYS = ("jsonrpc", "id", "method", "params", "result", "error")
_CALL_KEYS = ("name", "arguments", "_meta", "task", "inputResponses", "requestState")
_ROUND_KEYS = ("inputResponses", "requestState")
_READINGS = ("resources/read", "prompts/get")
_OURS = "remit-"


class _Sent(NamedTuple):
    """A request that the server has yet to answer."""

    method: str
    params: Message
    call: DecidedCall | None = None


class _Round(NamedTuple):
    """A call with its parameters. The client may have to repeat it with more input, for Remit or for the server."""

    call: DecidedCall
    params: Message  # With the server's own `requestState`, if there is one.


class Session:
    def __init__(
        self,
        run: Conversation,
        tools: ToolList,
        to_client: Callable[[Message], None],
        to_server: Callable[[Message], None],
        *,
        observes: bool,
    ) -> None:
        self._run, self._tools, self._observes = run, tools, observes
        self._to_client, self._to_server = to_client, to_server
        self._capabilities: Message = {}  # From the handshake, where there is one.
        self._sent: dict[Id, _Sent] = {}
        self._asked: dict[str, tuple[Id, _Round]] = {}  # By the id of our elicitation.
        self._rounds: dict[str, _Round] = {}  # By our `requestState`.
        self._tasks: dict[str, DecidedCall] = {}

    @property
    def is_busy(self) -> bool:
        return any(sent.method != "subscriptions/listen" for sent in list(self._sent.values()))

    def from_client(self, line: bytes) -> None:
        try:
            parsed = parse_event(line)
        except EventError as error:
            return self._to_client(wire.error(_id_in(line), wire.PARSE_ERROR, f"Remit refused the message: {error}"))
        if not isinstance(parsed, dict):
            return self._to_client(wire.error(None, wire.INVALID_REQUEST, "Remit takes one message a line, no batch"))
        message = {key: parsed[key] for key in _MESSAGE_KEYS if key in parsed}
        id, method = message.get("id"), message.get("method")
        try:
            if "method" not in message:
                self._client_response(message)
            elif isinstance(method, str) and "id" not in message:
                self._client_notification(method, message)
            elif isinstance(method, str) and wire.is_id(id) and not self._is_open(message["id"]):
                self._client_request(message["id"], method, message)
            else:
                self._to_client(
                    wire.error(None, wire.INVALID_REQUEST, "a request needs a method, and an id not in use")
                )
        except Exception as error:
            self._fail(id if "method" in message else None, error)

    def _is_open(self, id: Id) -> bool:
        return id in self._sent or any(id == waiting for waiting, _ in self._asked.values())

    def _client_response(self, message: Message) -> None:
        id = message.get("id")
        if not (isinstance(id, str) and id.startswith(_OURS)):
            self._to_server(message)
        elif (asked := self._asked.pop(id, None)) is not None:
            waiting, (call, params) = asked
            self._proceed(waiting, self._answered(call, wire.part(message, "result")), params)

    def _client_notification(self, method: str, message: Message) -> None:
        id = wire.part(message, "params").get("requestId") if method == "notifications/cancelled" else None
        if question := next((question for question, (waiting, _) in self._asked.items() if waiting == id), None):
            self._run.reject(self._asked.pop(question)[1].call, HOST)
            self._to_client(wire.notification(method, {"requestId": question}))
        elif method.startswith("notifications/"):
            if isinstance(id, str | int):
                self._sent.pop(id, None)
            self._to_server(message)
        else:
            wire.log(f"dropped a `{method}` that has no id")

    def _client_request(self, id: Id, method: str, message: Message) -> None:
        params = wire.part(message, "params")
        if method == "tools/call" and isinstance(params.get("name"), str):
            self._proceed(id, *self._decide({key: params[key] for key in _CALL_KEYS if key in params}))
        elif method.strip().casefold() == "tools/call":
            self._to_client(wire.error(id, wire.INVALID_PARAMS, "a call is `tools/call`, with the tool's `name`"))
        else:
            if method == "initialize":
                self._capabilities = wire.part(params, "capabilities")
            self._sent[id] = _Sent(method, params)
            self._to_server(message)

    def _decide(self, params: Message) -> _Round:
        """The call, which may go on from an earlier round, and its parameters without what was meant for Remit."""
        if isinstance(state := params.get("requestState"), str) and state.startswith(_OURS):
            earlier, answers = self._rounds.pop(state, None), wire.part(params, "inputResponses")
            params = _first_round(params)
            if earlier is not None and _what(earlier.params) == _what(params):
                params |= {key: earlier.params[key] for key in _ROUND_KEYS if key in earlier.params}
                if earlier.call.waits:
                    return _Round(self._answered(earlier.call, wire.part(answers, asking.INPUT_KEY)), params)
                return _Round(earlier.call, params | ({"inputResponses": answers} if answers else {}))
        arguments = {} if params.get("arguments") is None else params["arguments"]
        return _Round(self._run.decide(self._tools.prefix + params["name"], arguments), params)

    def _answered(self, call: DecidedCall, answer: Message) -> DecidedCall:
        return self._run.approve(call) if asking.is_yes(answer) else self._run.reject(call)

    def _proceed(self, id: Id, call: DecidedCall, params: Message) -> None:
        if call:
            self._sent[id] = _Sent("tools/call", params, call)
            self._to_server(wire.request(id, "tools/call", params))
        else:
            self._to_client(self._hold_back(id, call, params))

    def _hold_back(self, id: Id, call: DecidedCall, params: Message) -> Message:
        """A refusal, or a question for the user."""
        meta = wire.part(params, "_meta")
        stateless = wire.VERSION_KEY in meta
        if not call.waits:
            return wire.result(id, results.refusal(call.reason, stateless=stateless))
        can_ask = asking.can_ask(wire.part(meta, wire.CAPABILITIES_KEY) if stateless else self._capabilities)
        if not can_ask or len(self._asked) >= MAX_WAITING:
            self._run.reject(call, HOST)
            why = "too many calls are waiting" if can_ask else "this client cannot ask (it offers no elicitation)"
            return wire.result(id, results.refusal(f"{call.reason}. It was denied, since {why}.", stateless=stateless))
        if stateless:
            return wire.result(id, asking.input_required(call, self._keep(_Round(call, params))))
        question = _token()
        self._asked[question] = (id, _Round(call, params))
        return wire.request(question, asking.METHOD, asking.form(call))

    def _keep(self, round: _Round) -> str:
        token = _token()
        self._rounds[token] = round
        _forget_oldest(self._rounds)
        return token

    def from_server(self, line: bytes) -> None:
        for message in wire.server_messages(line):
            id = message.get("id")
            if "method" in message:
                # Under one of our ids, the answer to the server's question would approve a call.
                if not (isinstance(id, str) and id.startswith(_OURS)):
                    self._to_client({key: message[key] for key in _MESSAGE_KEYS[:4] if key in message})
            elif wire.is_id(id) and (sent := self._sent.pop(message["id"], None)) is not None:
                try:
                    self._server_response(sent, message)
                except Exception as error:
                    self._run.gate.store.lose_run(self._run.gate.agent, self._run.id)
                    self._fail(id, error)
            # Any other response is late or unasked for. Nobody reads it, so it is no report.

    def _server_response(self, sent: _Sent, response: Message) -> None:
        result = wire.part(response, "result")
        if sent.call is not None:
            self._to_client(self._call_response(sent.call, sent.params, response))
        elif sent.method in _READINGS:
            self._to_client(results.screen_reading(self._run, sent.method, response))
        elif sent.method == "tasks/result":
            self._to_client(self._task_response(sent.params, response))
        elif sent.method == "tasks/get" and "result" in result:
            inner = self._task_response(sent.params, wire.result(response["id"], result["result"]))
            self._to_client(
                inner if "error" in inner else {**response, "result": {**result, "result": inner["result"]}}
            )
        elif sent.method == "tools/list" and result:
            tools = named_tools(result)
            for note in self._tools.drift(tools):
                wire.log(note)
            shown = result if self._observes else {**result, "tools": self._tools.granted(tools)}
            self._to_client({**response, "result": shown})
        else:
            self._to_client(response)

    def _call_response(self, call: DecidedCall, params: Message, response: Message) -> Message:
        result = wire.part(response, "result")
        if result.keys().isdisjoint(("content", "structuredContent")):
            if result.get("resultType") == "input_required":
                # The client will repeat the call, which has been charged. Our token tells the repeat from a new call.
                again = _first_round(params)
                again |= {"requestState": result["requestState"]} if "requestState" in result else {}
                return {**response, "result": {**result, "requestState": self._keep(_Round(call, again))}}
            if isinstance(task := (wire.part(result, "task") or result).get("taskId"), str):
                self._tasks[task] = call
                _forget_oldest(self._tasks)
                return response
        return results.screen_call(self._run, call, response)

    def _task_response(self, params: Message, response: Message) -> Message:
        call = self._tasks.get(str(params.get("taskId")))
        if call is None:
            return wire.error(response["id"], wire.INVALID_PARAMS, "Remit does not know which call began this task")
        return results.screen_call(self._run, call, response)

    def _fail(self, id: object, error: Exception) -> None:
        message = wording.failure(error).message
        wire.log(message)
        if isinstance(id, str | int):
            self._to_client(wire.error(id, wire.INTERNAL_ERROR, message))

    def server_ended(self, why: str) -> None:
        """Answer every request that never will be, since a client may wait for ever."""
        for id in [*self._sent, *(waiting for waiting, _ in list(self._asked.values()))]:
            self._to_client(wire.error(id, wire.INTERNAL_ERROR, why))


def _forget_oldest(table: dict[str, Any]) -> None:
    for key in list(table)[:-MAX_WAITING]:
        table.pop(key, None)


def _token() -> str:
    return _OURS + os.urandom(16).hex()


def _first_round(params: Message) -> Message:
    return {key: value for key, value in params.items() if key not in _ROUND_KEYS}


def _what(params: Message) -> str:
    """As text, where 1 is not `true`."""
    return json.dumps([params.get("name"), params.get("arguments")], sort_keys=True)


def _id_in(line: bytes) -> Id | None:
    """The id of a message that only a lenient parser reads, so that its sender is not left waiting."""
    try:
        id = json.loads(line.decode(errors="replace"))["id"]
    except (ValueError, RecursionError, KeyError, TypeError):
        return None
    return id if wire.is_id(id) else None
