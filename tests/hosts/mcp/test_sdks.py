"""The shared scenario and a canary through each of the proxy's paths, between the official SDKs."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import MCPError, types
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ResourceError, ToolError

from tests.hosts import shop
from tests.hosts.drivers import ROOT, proxied
from tests.hosts.mcp.sites import NEW, OLD, listening, sdk_app, sdk_client, serving
from tests.hosts.test_scenario import play
from tests.programs import lacking, program


def node(*words):
    modules = next(each for each in Path(program("mcp-server-filesystem")).parents if each.name == "node_modules")
    if not (modules / "@modelcontextprotocol" / "client").exists():
        lacking("the TypeScript SDK")
    command = [program("node"), Path(__file__).with_name("sdk.cjs"), *words]
    environment = {**os.environ, "NODE_PATH": str(modules), "PYTHONPATH": str(ROOT)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)


class Ledger:
    """The tools that ran, in any process."""

    def __init__(self, path):
        self.path = path
        path.write_text("")

    def note(self, name):
        with self.path.open("a") as file:
            print(name, file=file)


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """The shop's URL on each SDK, and its ledger."""
    ledger = Ledger(tmp_path_factory.mktemp("shop") / "ledger")
    with serving(sdk_app(shop.tools(ledger.note))) as url, node("shop", ledger.path) as server:
        yield {"python": url, "typescript": server.stdout.readline().strip()}, ledger


class SdkDriver:
    """What `play` needs."""

    def __init__(self, ledger, prefixes=None):
        self._ledger, self._prefixes = Ledger(ledger.path), prefixes or {}
        self.cleanup, self.questions, self.progress, self.answer = ExitStack(), [], [], None

    @property
    def ran(self):
        return self._ledger.path.read_text().split()

    def person(self, question):
        self.questions.append(question)
        return self.answer

    def call(self, tool, arguments, answer=None):
        self.answer = answer
        result = self.request("call_tool", name=self._prefixes.get(tool, "") + tool, arguments=arguments)
        assert "PIN-" not in str(result)
        return result["content"][0]["text"]


class PythonClient(SdkDriver):
    def connect(self, target, version):
        async def elicit(context, params):
            return types.ElicitResult(action="accept", content={"approve": bool(self.person(params.message))})

        self._portal = self.cleanup.enter_context(start_blocking_portal())
        client = sdk_client(target, version, elicitation_callback=elicit)
        self._client = self.cleanup.enter_context(self._portal.wrap_async_context_manager(client))
        return self._client.protocol_version, [tool.name for tool in self._portal.call(self._client.list_tools).tools]

    def request(self, method, **params):
        async def note(*told):
            self.progress.append(told)

        params |= {"progress_callback": note} if method == "call_tool" else {}
        try:
            return self._portal.call(partial(getattr(self._client, method), **params)).model_dump()
        except MCPError as error:
            return {"error": repr(error)}


class TypeScriptClient(SdkDriver):
    def connect(self, target, version):
        words = [target] if isinstance(target, str) else [target.command, *target.args]
        self._client = self.cleanup.enter_context(node("client", version, *words))
        return tuple(json.loads(self._client.stdout.readline()).values())

    def request(self, method, **params):
        camel_case = re.sub("_(.)", lambda found: found[1].upper(), method)
        request = {"method": camel_case, "params": params, "answer": bool(self.answer)}
        print(json.dumps(request), file=self._client.stdin, flush=True)
        reply = json.loads(self._client.stdout.readline())
        self.questions += reply["questions"]
        self.progress += reply["progress"]
        return reply["result"]


@pytest.mark.parametrize(("client", "server"), [(PythonClient, "typescript"), (TypeScriptClient, "python")])
def test_http_on_both_sides(shops, ruleset, monkeypatch, version, client, server):
    shop.plant_crash(monkeypatch.setattr)
    urls, ledger = shops
    with listening(ruleset, upstream=urls[server]) as proxy:
        driver = client(ledger)
        assert driver.connect(proxy.url, version) == (version, ["refund", "fetch", "send"])
        play(driver)


@pytest.mark.parametrize(
    ("client", "server", "version"), [(PythonClient, "python", NEW), (TypeScriptClient, "typescript", OLD)]
)
def test_a_client_that_starts_the_proxy(shops, ruleset, client, server, version):
    urls, ledger = shops
    crashing = ("-c", "from tests.hosts import shop; shop.plant_crash(); from remit.__main__ import main; main()")
    driver = client(ledger)
    assert driver.connect(proxied(ruleset, "--upstream", urls[server], program=crashing), version)[0] == version
    play(driver)


@pytest.mark.parametrize("client", [PythonClient, TypeScriptClient])
def test_several_servers_under_a_central_gate(shops, tmp_path, serve, monkeypatch, version, client):
    """The page is read on one server, and that stops the letter on the other."""
    shop.plant_crash(monkeypatch.setattr)
    urls, ledger = shops
    prefixes = {"refund": "shop.", "fetch": "web.", "send": "shop.", "wipe": "shop."}
    rules = shop.RULES.replace('import "tools.yaml"', 'import "tools.yaml" as shop\nimport "tools.yaml" as web')
    for tool, prefix in prefixes.items():
        rules = rules.replace(f" {tool}", f" {prefix}{tool}")
    gate = serve(shop.write_ruleset(tmp_path, rules))
    servers = {"shop": {"url": urls["python"]}, "web": {"type": "http", "url": urls["typescript"]}}
    Path(".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    with listening(None, server=gate.url, servers=".mcp.json") as proxy:
        driver = client(ledger, prefixes)
        gate.approver = driver.person
        assert driver.connect(proxy.url, version) == (version, ["shop.refund", "shop.send", "web.fetch"])
        play(driver)
    let_through = [(each["tool"], each["outcome"]) for each in gate.records(status="consumed")]
    assert let_through == [(prefixes[tool] + tool, "succeeded") for tool in driver.ran]


@pytest.mark.parametrize(
    ("clients", "stay_stateless"),
    [((TypeScriptClient, TypeScriptClient), [True, False]), ((PythonClient, TypeScriptClient), [True, True])],
)
def test_clients_without_tokens_have_their_own_runs(shops, ruleset, clients, stay_stateless):
    """The TypeScript SDK keeps no cookies, so the second of its kind is sent to the handshake."""
    urls, ledger = shops
    reader, other = (client(ledger) for client in clients)
    with listening(ruleset, upstream=urls["python"]) as proxy, reader.cleanup, other.cleanup:
        assert [each.connect(proxy.url, NEW)[0] == NEW for each in (reader, other)] == stay_stateless
        reader.call("fetch", {"page": "plain"})
        assert ["read the web" in each.call("send", {"to": "ada"}) for each in (reader, other)] == [True, False]
    assert other.ran == ["fetch", "send"]


CANARY = "PIN-4242"


def canary_app():
    async def chatty(ctx: Context) -> dict[str, str]:
        await ctx.report_progress(1, 2, CANARY)
        return {"pin": CANARY}

    def broken() -> str:
        raise ToolError(CANARY)

    def lost() -> str:
        raise ResourceError(CANARY)

    def extend(server):
        server.resource("x://text", description=CANARY, name="text")(lambda: CANARY)
        server.resource("x://bytes", mime_type="text/plain", name="bytes")(lambda: CANARY.encode())
        server.resource("x://lost")(lost)
        server.prompt("greet", description=CANARY)(lambda: CANARY)

    return sdk_app([chatty, broken], extend)


@pytest.fixture(scope="module")
def canaries():
    with serving(canary_app()) as url, node("canary", CANARY) as server:
        yield {"python": url, "typescript": server.stdout.readline().strip()}


@pytest.mark.parametrize("path", ["upstream", "servers", "server", "stdio"])
@pytest.mark.parametrize(("client", "server"), [(PythonClient, "typescript"), (TypeScriptClient, "python")])
def test_a_canary_reaches_no_client(command, serve, canaries, tmp_path, version, path, client, server):
    """The rules are granted on a list that `remit tools` saved, so its fingerprints are checked too."""
    prefix, url = "" if path == "upstream" else "notes.", canaries[server]
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"notes": {"url": url}}}))
    assert command("tools", "notes.json", "--servers", ".mcp.json").exit_code == 0
    grants = ", ".join(f'"{prefix}{name}"' for name in ("chatty", "broken", "resources/read", "prompts/get"))
    rules = f'import "notes.json" {"as notes" * bool(prefix)} grant {grants} rule r on context {{ redact /PIN-\\d+/ }}'
    Path("policy.remit").write_text(rules)
    options = {"upstream": url} if path == "upstream" else {"servers": ".mcp.json"}
    options |= {"server": serve("policy.remit").url} if path == "server" else {}
    driver = client(Ledger(tmp_path / "ledger"))
    with listening(None if path == "server" else "policy.remit", **options) as proxy, driver.cleanup:
        target = proxied("policy.remit", "--servers", ".mcp.json") if path == "stdio" else proxy.url
        assert driver.connect(target, version)[0] == version
        seen = [
            *(driver.request("call_tool", name=prefix + tool, arguments={}) for tool in ("chatty", "broken")),
            *map(driver.request, ("list_resources", "list_prompts")),
            *(driver.request("read_resource", uri=uri) for uri in ("x://text", "x://lost")),
            driver.request("get_prompt", name=f"{prefix}greet"),
            *driver.progress,
        ]
        assert driver.request("read_resource", uri="x://bytes")["contents"][0]["blob"] == "W3JlZGFjdGVkXQ=="
    assert [("[redacted]" in repr(each), CANARY in repr(each)) for each in seen] == [(True, False)] * 8


def test_a_server_process_for_each_client(ruleset, tmp_path):
    ledger = Ledger(tmp_path / "ledger")
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import tests.hosts.shop_server"
    with listening(ruleset, sys.executable, "-c", code, str(ledger.path)) as proxy:
        driver = PythonClient(ledger)
        with driver.cleanup:
            driver.connect(proxy.url, OLD)
            assert driver.call("refund", {"order": "A", "amount": 150}, True) == "refunded"
    assert driver.ran == ["refund"]
