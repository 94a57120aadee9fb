"""A proxy's session in this process, whose client and servers the test plays, message by message."""

import asyncio
import json
from functools import cache

import remit
from remit.hosts.mcp import wire
from remit.hosts.mcp.peer import OffLoop
from remit.hosts.mcp.servers.connection import ServerConnection
from remit.hosts.mcp.session import ProxySession, Setup
from remit.hosts.mcp.tool_list import RulesView

STATELESS = {wire.VERSION_KEY: "2026-07-28", wire.CAPABILITIES_KEY: {"elicitation": {}}}
YES = {"action": "accept", "content": {"approve": True}}


def text(words):
    return [{"type": "text", "text": words}]


def gate_for(rules, tools, **options):
    """`tools` is a catalogue's map or a saved list."""
    return remit.Gate(_compiled(rules, json.dumps({"tools": tools})), "memory:", **options)


@cache
def _compiled(rules, tools):
    return remit.compile_sources({"policy.remit": f'import "tools.json"\n{rules}', "tools.json": tools})


class PlayedServer(ServerConnection):
    """`got` is what the server was sent. `replies` answers a method at once, with a result."""

    def __init__(self):
        self.got, self.replies = [], {}

    def connect(self, receive):
        super().__init__(receive)
        return self

    async def _open(self):
        pass

    def _send_request(self, message, headers):
        self.got.append(json.loads(wire.encode(message)))
        if message["method"] in self.replies:
            reply = wire.response(message["id"], {"result": self.replies[message["method"]]})
            self._spawn(self._received(wire.encode(reply)))

    def _cancel(self, message):
        self.got.append(wire.notification(wire.CANCELLED, {"requestId": message["id"]}))

    async def send(self, message):
        self.got.append(message)

    async def close(self):
        self._lost("closed")

    @property
    def calls(self):
        return [message["params"] for message in self.got if message.get("method") == "tools/call"]


class Wires:
    def __init__(self, gate, *prefixes, **vouched):
        self.gate, self.to_client, self._loop = gate, [], asyncio.new_event_loop()
        self.servers = {prefix: PlayedServer() for prefix in prefixes or [""]}
        self.first = next(iter(self.servers.values()))
        self.to_server = self.first.got
        rules = RulesView(gate, vouched, lambda tool: "remit tools")
        setup = Setup(gate, rules, OffLoop(may_block=False), self.servers, merges=len(self.servers) > 1)
        self.session = ProxySession(setup, "r", self._send)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run(self.session.close())
        self._loop.close()

    async def _send(self, message):
        self.to_client.append(json.loads(wire.encode(message)))

    def _run(self, job):
        """Do the job, and all that it sets off."""

        async def settle():
            await job
            for _ in range(40):
                await asyncio.sleep(0)

        self._loop.run_until_complete(settle())

    def client(self, message):
        async def receive():
            try:
                self.session.receive(wire.read_client_message(_frame(message)), self._send)
            except wire.RpcError as error:
                await self._send(error.response)

        self._run(receive())

    def server(self, message, prefix=None):
        self._run(self.servers.get(prefix, self.first)._received(_frame(message)))

    def call(self, id, name, arguments, **params):
        self.client(wire.request(id, "tools/call", {"name": name, "arguments": arguments, **params}))

    def ask(self, method, params=None):
        """Gives the last message that the client then got."""
        self.client(wire.request(wire.new_token(), method, params or {}))
        return self.to_client[-1] if self.to_client else None

    def reply(self, **outcome):
        """Answer the server's latest request."""
        self.server(wire.response(next(reversed(self.first.pending)), outcome))
        return self.to_client[-1]

    def answer(self, method, params, result):
        self.ask(method, params)
        return self.reply(result=result) if self.first.pending else self.to_client[-1]

    def fetch(self, result):
        return self.answer("tools/call", {"name": "fetch", "arguments": {"page": "p"}}, result)["result"]

    def shake_hands(self, **capabilities):
        self.answer("initialize", {"capabilities": capabilities}, {})
        self.to_server.clear()

    @property
    def events(self):
        return list(self.gate.export())


def _frame(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()
