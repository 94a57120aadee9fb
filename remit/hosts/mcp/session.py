"""One client's conversation with its servers: each request is decided, routed, and its answer screened.

Only what is listed here gets through, in either direction. Each request is a task of its own, which gives exactly one
response unless it is cancelled.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from remit.errors import InputError
from remit.hosts import wording
from remit.hosts.conversation import Conversation, DecidedCall
from remit.hosts.gates import HostGate
from remit.hosts.mcp import wire
from remit.hosts.mcp.asking import Approvals, RefusedError, Round
from remit.hosts.mcp.peer import Client, OffLoop, Request
from remit.hosts.mcp.routing import Router, Upstream, merge_openings
from remit.hosts.mcp.screening import Screener, WithheldError, refusal
from remit.hosts.mcp.servers.config import Endpoint
from remit.hosts.mcp.tasks import Tasks
from remit.hosts.mcp.tool_list import GET_PROMPT, READ_RESOURCE, RulesView
from remit.hosts.mcp.wire import Id, Message, RpcError, Send
from remit.hosts.screening import withhold

_CLOSING_SECONDS = 2

# Some servers match keys whatever their case, so an `Arguments` could stand in for the `arguments` that were decided.
_CALL_KEYS = ("_meta", "task", "inputResponses", "requestState")

_LISTS = {  # The key of the items, the key that names one, and the grant that they need.
    "tools/list": ("tools", "name", None),
    "prompts/list": ("prompts", "name", GET_PROMPT),
    "resources/list": ("resources", "uri", READ_RESOURCE),
    "resources/templates/list": ("resourceTemplates", "uriTemplate", READ_RESOURCE),
    "tasks/list": ("tasks", "taskId", None),
}
_SERVER_REQUESTS = ("ping", "roots/list", "elicitation/create", "sampling/createMessage")
_TASK_NOTIFICATIONS = ("notifications/tasks", "notifications/tasks/status")
_TOOLS_CHANGED = "notifications/tools/list_changed"
_RESOURCE_UPDATED = "notifications/resources/updated"
_ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
_SIGNALS = (_TOOLS_CHANGED, _ACKNOWLEDGED, "notifications/prompts/list_changed", "notifications/resources/list_changed")
_REPORTS = (wire.PROGRESS, _RESOURCE_UPDATED, "notifications/message", "notifications/elicitation/complete")


class Setup(NamedTuple):
    """What all sessions of a proxy share."""

    gate: HostGate
    rules: RulesView
    off_loop: OffLoop
    servers: Mapping[str, Endpoint]  # By what goes before their tools' names in the catalogue.
    merges: bool  # Whether the client sees those prefixes too.


class ProxySession:
    def __init__(self, setup: Setup, run_id: str, send: Send) -> None:
        self.client = Client(send)
        self.requests: dict[Request, asyncio.Task[None]] = {}
        self._conversation = Conversation(setup.gate, run_id)
        self._off_loop, self._rules = setup.off_loop, setup.rules
        servers = [Upstream(prefix, each, setup.rules, self._from_server) for prefix, each in setup.servers.items()]
        self.router = Router(servers, merges=setup.merges)
        self._approvals = Approvals(self._conversation, self.client, setup.off_loop)
        self._screener = Screener(self._conversation, setup.rules)
        self._tasks = Tasks(self._screener, self._finish)
        self._by_id: dict[Id, asyncio.Task[None]] = {}
        self._relays: dict[object, asyncio.Task[None]] = {}  # Notifications on their way, and servers' requests.

    def receive(self, message: Message, send: Send, *, shares_ids: bool = True) -> asyncio.Task[None] | None:
        """Start on a client's message. Cancelling the task cancels the request. Raises `RpcError`.

        Without `shares_ids`, as in stateless HTTP, an id means nothing beyond its own request.
        """
        method, params = message.get("method"), wire.part(message, "params")
        if method is None:
            self.client.answered(message)
        elif "id" in message:
            return self._start(Request(message["id"], method, params, send), shares_ids)
        elif method == wire.CANCELLED:
            if wire.is_id(params.get("requestId")) and (task := self._by_id.pop(params["requestId"], None)):
                task.cancel()
        elif method.startswith("notifications/"):
            return self._relay(object(), self._notify_servers(method, params))
        else:
            wire.log(f"dropped a `{method}` that has no id")
        return None

    def _start(self, request: Request, shares_ids: bool) -> asyncio.Task[None]:
        if shares_ids and request.id in self._by_id:
            raise RpcError("a request needs an id that is not in use", wire.INVALID_REQUEST)
        task = self.requests[request] = asyncio.create_task(self._respond(request))
        if shares_ids:
            self._by_id[request.id] = task
        task.add_done_callback(lambda _: self._forget(request))
        return task

    def _forget(self, request: Request) -> None:
        task = self.requests.pop(request, None)
        if task is not None and self._by_id.get(request.id) is task:
            del self._by_id[request.id]

    def _relay(self, key: object, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self._relays[key] = asyncio.create_task(job)
        task.add_done_callback(lambda _: self._relays.pop(key, None))
        return task

    async def _notify_servers(self, method: str, params: Message) -> None:
        for server in self.router.servers:
            await server.connection.notify(method, params)

    async def disconnect(self) -> None:
        """Let go of the servers. What they had yet to answer gets an error, and a later request connects again."""
        await asyncio.gather(*(server.connection.close() for server in self.router.servers))

    async def close(self) -> None:
        """End for good. A call that has not been sent yet never is."""
        unsent = [task for request, task in self.requests.items() if not request.is_forwarded]
        for task in [*self._relays.values(), *unsent]:
            task.cancel()
        await self.disconnect()
        if self.requests:
            await asyncio.wait(self.requests.values(), timeout=_CLOSING_SECONDS)

    # The client's requests.

    async def _respond(self, request: Request) -> None:
        try:
            response = wire.response(request.id, await self._handler(request.method)(request))
            if self._by_id.get(request.id) is asyncio.current_task():
                del self._by_id[request.id]  # The client may use it again as soon as it has the response.
            await request.send(response)
        except Exception as error:
            await request.send(wire.response(request.id, await self._failure(error)))

    async def _failure(self, error: Exception) -> Message:
        if isinstance(error, RpcError):
            return wire.error(error.code, str(error))
        message = wording.failure(error).message
        wire.log(message)
        await self._off_loop(self._conversation.lose)  # A report may be missing.
        return wire.error(wire.INTERNAL_ERROR, message)

    def _handler(self, method: str) -> Callable[[Request], Awaitable[Message]]:
        match method:
            case "tools/call":
                return self._call_tool
            case "resources/read" | "prompts/get":
                return self._read
            case "initialize" | "server/discover":
                return self._open
            case "ping" | "logging/setLevel":
                return self._tell_all
            case "resources/subscribe" | "resources/unsubscribe" | "completion/complete":
                return self._about_reading
            case "tasks/get" | "tasks/result" | "tasks/cancel" | "tasks/update":
                return self._about_task
            case wire.LISTEN:
                return self._listen
        return self._list if method in _LISTS else self._unknown

    async def _refresh_rules(self) -> None:
        try:
            await self._off_loop(self._rules.refresh)
        except InputError as error:
            raise RefusedError(f"Remit denied this request: {wording.objections([wording.failure(error)])}") from None

    async def _unknown(self, request: Request) -> Message:
        if self._rules.observes and not self.router.merges:
            return await self.router.servers[0].forward(request)
        raise RpcError("Remit does not know this method, so it cannot guard it", wire.METHOD_NOT_FOUND)

    async def _call_tool(self, request: Request) -> Message:
        server, name = self.router.by_name(request.params.get("name"))
        arguments = request.params.get("arguments")
        own = {"name": name} | ({} if arguments is None else {"arguments": arguments})
        try:
            await self._refresh_rules()
            if (problem := await server.tools.check(name, request.params)) is not None:
                raise RefusedError(f"Remit denied this call: {problem}.")
            return await self._run(request, server, name, {} if arguments is None else arguments, own)
        except (RefusedError, WithheldError) as refused:
            return wire.result(request.params, refusal(str(refused)))

    async def _read(self, request: Request) -> Message:
        await self._refresh_rules()
        params = request.params
        if request.method == READ_RESOURCE:
            server, own = await self.router.by_uri(params.get("uri"), params), {"uri": params["uri"]}
        else:
            server, name = self.router.by_name(params.get("name"))
            own = {"name": name} | ({} if params.get("arguments") is None else {"arguments": params["arguments"]})
        return await self._run(request, server, request.method, own, own)

    async def _run(self, request: Request, server: Upstream, name: str, arguments: object, own: Message) -> Message:
        """Decide a call and, if it may run, send it. `own` are the parameters that say what to do."""
        params = own | {key: request.params[key] for key in _CALL_KEYS if key in request.params}
        round = await self._approvals.decide(request, server.prefix + name, arguments, params)
        if round.call.waits:
            return {"result": self._approvals.question(round)}
        request.call = round.call
        outcome = await server.forward(request, round.params, server.tools.headers(name, arguments))
        result = wire.part(outcome, "result")
        if result.keys().isdisjoint(("content", "structuredContent", "contents", "messages")):
            if result.get("resultType") == "input_required":
                return await self._pass_on_question(server, round, result)
            state = wire.part(result, "task") or result
            if request.method == "tools/call" and isinstance(state.get("taskId"), str):
                self._tasks.begin(state["taskId"], server, round.call)
                screen = self._tasks.screen_state
                return {"result": await self._off_loop(screen, self._tasks.find(state), request.method, result)}
        self.router.note_links(server, result)
        return await self._off_loop(self._finish, round.call, outcome, is_tool=request.method == "tools/call")

    async def _pass_on_question(self, server: Upstream, round: Round, result: Message) -> Message:
        source = server.prefix + "input_required"
        screened = await self._off_loop(self._screener.message, source, result, [round.call])
        return {"result": self._approvals.servers_question(round, screened)}

    def _finish(self, call: DecidedCall, outcome: Message, *, is_tool: bool = True) -> Message:
        ended = self._conversation.ran(call, failed="error" in outcome or bool(outcome["result"].get("isError")))
        if is_tool or "error" in outcome:
            outcome = self._screener.answer(call, outcome)
        else:
            outcome = {"result": self._screener.message(call.tool, outcome["result"], arguments=call.arguments)}
        if ended.failure is not None:
            raise WithheldError(withhold("context", ended.findings).value)
        return outcome

    async def _screened(self, source: str, outcome: Message, *, describes_server: bool = False) -> Message:
        [(key, value)] = outcome.items()
        screen = self._screener.self_description if describes_server else self._screener.message
        return {key: await self._off_loop(screen, source, value)}

    async def _open(self, request: Request) -> Message:
        if request.method == "initialize":
            self.client.capabilities = wire.part(request.params, "capabilities")

        async def open(server: Upstream) -> Message:
            if self.router.merges and request.method == "initialize":
                await server.connection.close()  # One that has answered `server/discover` may refuse a handshake.
            outcome = await server.forward(request)
            try:
                return await self._screened(server.prefix + request.method, outcome, describes_server=True)
            except WithheldError as withheld:
                if wire.part(outcome, "result").pop("instructions", None) is None:
                    raise
                wire.log(f"the server's instructions are left out. {withheld}")
                return await self._screened(server.prefix + request.method, outcome, describes_server=True)

        if self.router.merges:
            return merge_openings(request, await self.router.each(open), len(self.router.servers))
        return await open(self.router.servers[0])

    async def _tell_all(self, request: Request) -> Message:
        if self.router.merges:
            if request.method != "ping":
                await self.router.each(lambda server: server.forward(request))
            return wire.result(request.params, {})
        server = self.router.servers[0]
        return await self._screened(
            server.prefix + request.method, await server.forward(request), describes_server=True
        )

    async def _list(self, request: Request) -> Message:
        await self._refresh_rules()
        key, name_key, grant = _LISTS[request.method]
        servers = [server for server in self.router.servers if grant is None or server.may_allow(grant)]
        if servers and not self.router.merges:
            return await self._page(request, servers[0], await servers[0].forward(request))

        async def whole_list(server: Upstream) -> list[Message]:
            outcome = await server.connection.pages(request.method, key, wire.envelope(request.params))
            found = wire.items(wire.part(await self._page(request, server, outcome), "result"), key, name_key)
            return [{**item, "name": server.prefix + item["name"]} for item in found] if name_key == "name" else found

        lists = await self.router.each(whole_list, servers)
        return wire.listing(request.params, {key: [item for found in lists.values() for item in found]})

    async def _page(self, request: Request, server: Upstream, outcome: Message) -> Message:
        source, page = server.prefix + request.method, wire.part(outcome, "result")
        if "error" in outcome or request.method not in ("tools/list", "tasks/list"):
            # Anyone may have named a resource, but prompts and templates are the server's own.
            describes_server = "error" in outcome or request.method != "resources/list"
            return await self._screened(source, outcome, describes_server=describes_server)
        key, name_key, _ = _LISTS[request.method]
        found = wire.items(page, key, name_key)
        page.pop(key, None)
        rest = await self._off_loop(self._screener.self_description, source, page)
        if key == "tools":
            whole = request.params.get("cursor") is None and page.get("nextCursor") is None
            tools = server.tools.visible(found, whole=whole)
            reviewed = [server.tools.is_reviewed(tool["name"]) for tool in tools]
            return {"result": {**rest, key: await self._off_loop(self._screener.tool_labels, source, tools, reviewed)}}
        states = []
        for state in found:
            with suppress(RpcError):
                task = self._tasks.find(state, server)
                states.append(await self._off_loop(self._tasks.screen_state, task, request.method, state))
        return {"result": {**rest, key: states}}

    async def _about_reading(self, request: Request) -> Message:
        """A subscription or a completion needs the grant of what it is about."""
        is_completion = request.method == "completion/complete"
        subject = wire.part(request.params, "ref") if is_completion else request.params
        if subject.get("type") == "ref/prompt" and is_completion:
            server, name = self.router.by_name(subject.get("name"))
            grant, subject = GET_PROMPT, {"type": "ref/prompt", "name": name}
        else:
            server, grant = await self.router.by_uri(subject.get("uri"), request.params), READ_RESOURCE
            subject = {"type": "ref/resource", "uri": subject["uri"]} if is_completion else {"uri": subject["uri"]}
        if not server.may_allow(grant):
            raise RpcError(f"Remit denied this request: `{server.prefix}{grant}` is not granted")
        params = {key: request.params[key] for key in ("_meta", "argument", "context") if key in request.params}
        outcome = await server.forward(request, params | ({"ref": subject} if is_completion else subject))
        return await self._screened(server.prefix + request.method, outcome)

    async def _about_task(self, request: Request) -> Message:
        task = self._tasks.find(request.params)
        request.call = task.call
        params = {key: request.params[key] for key in ("taskId", *_CALL_KEYS) if key in request.params}
        outcome = await task.server.forward(request, params)
        if request.method == "tasks/result":
            return await self._off_loop(self._tasks.screen_answer, task, outcome)
        [(key, state)] = outcome.items()
        return {key: await self._off_loop(self._tasks.screen_state, task, request.method, state)}

    async def _listen(self, request: Request) -> Message:
        async def listen(server: Upstream) -> Message:
            wanted = dict(wire.part(request.params, "notifications"))
            uris = wanted.pop("resourceSubscriptions", None)
            for uri in uris if isinstance(uris, list) and server.may_allow(READ_RESOURCE) else ():
                with suppress(RpcError):
                    if await self.router.by_uri(uri, request.params) is server:
                        wanted.setdefault("resourceSubscriptions", []).append(uri)
            outcome = await server.forward(request, {**request.params, "notifications": wanted})
            return await self._screened(server.prefix + request.method, outcome, describes_server=True)

        subscription = {"_meta": {wire.SUBSCRIPTION_KEY: request.id}}
        if self.router.merges:
            wanted = {"notifications": wire.part(request.params, "notifications")}
            await request.send(wire.notification(_ACKNOWLEDGED, wanted | subscription))
            await asyncio.gather(*map(listen, self.router.servers), return_exceptions=True)
        elif "error" in (outcome := await listen(self.router.servers[0])):
            return outcome
        return wire.result(request.params, subscription)

    # The servers' requests and notifications.

    async def _from_server(self, server: Upstream, message: Message, origin: Request | None) -> None:
        method, params = message["method"], wire.part(message, "params")
        if wire.is_id(message.get("id")):
            key = (server, message["id"])
            if key not in self._relays:
                self._relay(key, self._ask_client(server, message["id"], method, params, origin))
        elif method == wire.CANCELLED:
            if wire.is_id(id := params.get("requestId")) and (relay := self._relays.get((server, id))):
                relay.cancel()
        else:
            try:
                if (screened := await self._notification(server, method, params, origin)) is not None:
                    await self._sender(origin)(wire.notification(method, screened))
            except Exception as error:
                await self._failure(error)

    async def _notification(
        self, server: Upstream, method: str, params: Message, origin: Request | None
    ) -> Message | None:
        if method == _TOOLS_CHANGED:
            server.tools.forget()
        if origin is not None and origin.method == wire.LISTEN:
            params["_meta"] = {**wire.part(params, "_meta"), wire.SUBSCRIPTION_KEY: origin.id}
        if method == wire.PROGRESS and origin is not None:
            params["progressToken"] = wire.part(origin.params, "_meta").get("progressToken")
            # It must keep rising, after what the proxy sent while the call waited.
            numbers = (key for key in ("progress", "total") if type(params.get(key)) in (int, float))
            params |= {key: params[key] + origin.progress + 1 for key in numbers if origin.progress}
        if method in _TASK_NOTIFICATIONS:
            return await self._off_loop(self._tasks.screen_state, self._tasks.find(params, server), method, params)
        if (method == _ACKNOWLEDGED and self.router.merges) or (
            method == _RESOURCE_UPDATED and not server.may_allow(READ_RESOURCE)
        ):
            return None
        if method in _SIGNALS:
            return await self._off_loop(self._screener.self_description, server.prefix + method, params)
        if method in _REPORTS or self._rules.observes:
            return await self._screen_aside(server, method, params, origin)
        return None

    async def _ask_client(self, server: Upstream, id: Id, method: str, params: Message, origin: Request | None) -> None:
        try:
            if method not in _SERVER_REQUESTS and not self._rules.observes:
                raise RpcError("Remit does not know this method, so it cannot guard it", wire.METHOD_NOT_FOUND)
            screened = await self._screen_aside(server, method, params, origin)
            outcome = await self.client.ask(method, screened, self._sender(origin))
        except Exception as error:
            outcome = await self._failure(error)
        await server.connection.send(wire.response(id, outcome))

    async def _screen_aside(self, server: Upstream, method: str, params: Message, origin: Request | None) -> Message:
        """Where the transport does not say which call a message belongs to, it may be any that is running."""
        running = [origin] if origin else [waiting.origin for waiting in server.connection.pending.values()]
        calls = {request.call.tool: request.call for request in running if request and request.call is not None}
        return await self._off_loop(self._screener.message, server.prefix + method, params, list(calls.values()))

    def _sender(self, origin: Request | None) -> Send:
        return self.client.send if origin is None else origin.send
