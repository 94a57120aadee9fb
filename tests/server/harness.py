"""A real server on loopback, in a thread or in a process of its own, and the least that is needed to talk to it."""

import itertools
import json
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from functools import cache
from http.client import HTTPConnection
from types import SimpleNamespace
from typing import Any, NamedTuple

import uvicorn

import remit
from remit.gate import open_database
from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.clock import system_clock
from remit.server import running
from remit.server.accounts import access
from remit.server.accounts.roles import AGENT_KEYS, PEOPLE
from remit.server.agents.registry import Agents
from remit.server.app import create_app

SOURCES = {
    "policy.remit": """
import "tools.yaml"
import std.pii

grant refund.create when actor.role != "intern"
grant web.fetch, email.send

rule refund_size on refund.create {
  deny when args.amount > 500 because "Refunds above 500 go through finance."
  ask when args.amount > 100 because "A large refund needs a second look."
  limit 1000 of args.amount per 24h
}

rule outside_text on result of web.fetch { mark untrusted }

rule care on email.send {
  ask when marked(untrusted) because "The agent has read text from the web."
  redact pii.card
}

rule answers on output {
  deny when content contains "secret plan"
  ask when content contains "apology"
}
""",
    "tools.yaml": """
actor:
  type: object
  properties: {id: {type: string}, role: {enum: [intern, agent]}}
  required: [id, role]
tools:
  refund.create:
    effect: write
    arguments:
      type: object
      properties: {order: {type: string}, amount: {type: number}}
      required: [amount]
  web.fetch:
    effect: read
    arguments: {type: object}
  email.send:
    effect: send
    arguments:
      type: object
      properties: {to: {type: string}, body: {type: string}, password: {type: string}}
""",
}
ACTOR = {"id": "u1", "role": "agent"}
QUORUM = ("  limit 1000", '  ask 2 of "finance" except actor.id when args.amount > 300\n  limit 1000')

_numbers = itertools.count(1)


def edited(old, new):
    """`SOURCES`, with one piece of the ruleset replaced."""
    return {**SOURCES, "policy.remit": SOURCES["policy.remit"].replace(old, new)}


@cache
def plan_text(old="", new=""):
    return remit.compile_sources(edited(old, new)).to_json()


def new_name():
    return f"support {next(_numbers)}"


def write_ruleset(folder):
    folder.mkdir(exist_ok=True)
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    return folder / "policy.remit"


def event(kind, run_id="r1", **fields):
    return {"event_id": f"e{next(_numbers)}", "run_id": run_id, "kind": kind, **fields}


def call(tool, arguments, run_id="r1", **fields):
    return event("tool_call", run_id, tool=tool, arguments=arguments, **fields)


def refund(amount, run_id="r1", **fields):
    return call("refund.create", {"order": "A-1", "amount": amount}, run_id, **fields)


def web_page(run_id="r1", content="Hello"):
    return event("context", run_id, source="web.fetch", content=content)


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any

    @property
    def refusal(self):
        return self.status, self.body.get("error")


class User(NamedTuple):
    """Someone with a token, or with none."""

    url: str
    token: str | None = None
    id: str | None = None

    def send(self, line, body=None, headers=None):
        method, path = line.split()
        signed = {} if self.token is None else {"Authorization": f"Bearer {self.token}"}
        with closing(HTTPConnection(self.url.removeprefix("http://"), timeout=60)) as link:
            content = json.dumps(body) if isinstance(body, dict | list) else body
            link.request(method, path, content, {**signed, **(headers or {})})
            response = link.getresponse()
            text = response.read()
        is_json = response.getheader("content-type") == "application/json" and text
        return Reply(response.status, json.loads(text) if is_json else text, response.headers)

    def __call__(self, line, body=None, headers=None):
        """The body of a request that must succeed."""
        reply = self.send(line, body, headers)
        assert reply.status in (200, 201), (line, reply.status, reply.body)
        return reply.body


class Deployed(NamedTuple):
    """An agent with both of its keys."""

    id: str
    agent: User
    executor: User

    @property
    def path(self):
        return f"/platform/agents/{self.id}"

    def decide(self, event):
        return self.agent("POST /v1/runtime/events", event)

    def permitted(self, event):
        """The body for `consume`."""
        permit = self.agent(f"POST /v1/runtime/decisions/{self.decide(event)['id']}/permit")
        return {**permit, **{key: event[key] for key in ("event_id", "run_id", "tool", "arguments")}}

    def consume(self, body):
        return self.executor.send("POST /v1/executor/consume", body)

    def at(self, url):
        return Deployed(self.id, self.agent._replace(url=url), self.executor._replace(url=url))


class Site:
    """A server, with one person in each role."""

    def __init__(self, url, store, clock=None):
        self.url, self.store, self.clock = url, store, clock
        self.admin, self.approver, self.member, self.auditor = (self.person(role, role.title()) for role in PEOPLE)

    def person(self, role, name=None, groups=()):
        name = name or f"{role} {next(_numbers)}"
        with self.store.write(ADMINISTRATION) as tx:
            return User(self.url, access.create_token(tx, name, role, groups), access.person_named(tx, name, role).id)

    def deploy(self, owner=None, **settings):
        rules = {} if "sources" in settings else {"plan": plan_text()}
        body = {"name": new_name(), "actor": ACTOR, **rules, **settings}
        id = (owner or self.member)("POST /platform/agents", body)["id"]
        keys = (self.admin(f"POST /platform/agents/{id}/keys/{kind}")["token"] for kind in AGENT_KEYS)
        return Deployed(id, *(User(self.url, key) for key in keys))

    def twins(self):
        """Two agents with one name, as a store of format 1 may hold. Gives the name, and then the agents."""
        name = new_name()
        first, second = self.deploy(name=name), self.deploy()
        with self.store.write(ADMINISTRATION) as tx:
            sql = "UPDATE remit_agents SET profile = (SELECT profile FROM remit_agents WHERE id = ?) WHERE id = ?"
            tx.execute(sql, (first.id, second.id))
        return name, first, second


@contextmanager
def threaded_site(store_url, ahead=0, notifier=lambda store: None, **options):
    """Add to `site.clock.ahead` to move the store's clock on."""
    clock = SimpleNamespace(ahead=ahead)
    store = open_database(store_url, clock=lambda: system_clock() + clock.ahead, durable=False)
    app = create_app(Agents(store, **options), notifier=notifier(store))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with store, running.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Site(running.url_of(listener), store, clock)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def served(store_url, *arguments):
    """`remit serve` as a process, with `.url` and what it `.printed`."""
    command = [sys.executable, "-m", "remit", "serve", "--store", store_url, "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.printed = {}
            while "REMIT_URL" not in process.printed:
                line = process.stdout.readline()
                assert line, process.stderr.read()
                process.printed.update([line.strip().split("=", 1)])
            process.url = process.printed["REMIT_URL"]
            yield process
        finally:
            process.kill()
