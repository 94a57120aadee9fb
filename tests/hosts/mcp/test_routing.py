"""Several servers behind one proxy, and the file that names them."""

import json
import sys
from pathlib import Path

import pytest

import remit
from remit.authoring.init.from_mcp import is_servers_file, list_servers
from remit.hosts.mcp import wire
from remit.hosts.mcp.servers.config import read_servers
from tests.hosts.mcp.wires import STATELESS, gate_for, text

NAMES = [f"{server}.{name}" for server in "ab" for name in ("get", "resources/read", "prompts/get")]


@pytest.fixture
def wires(connect):
    grants = "grant " + ", ".join(map(json.dumps, NAMES))
    return connect(gate_for(grants, {name: {"arguments": {}} for name in NAMES}), "a.", "b.")


def asked(wires, method):
    return [[each["params"] for each in server.got if each["method"] == method] for server in wires.servers.values()]


def test_lists_are_merged_and_names_are_routed(wires):
    for server in wires.servers.values():
        server.replies = {"tools/list": {"tools": [{"name": "get"}]}, "prompts/list": {"prompts": [{"name": "p"}]}}
    assert wires.ask("tools/list")["result"] == {"tools": [{"name": "a.get"}, {"name": "b.get"}]}
    assert wires.ask("prompts/list")["result"] == {"prompts": [{"name": "a.p"}, {"name": "b.p"}]}
    wires.ask("prompts/get", {"name": "a.p"})
    wires.call(1, "b.get", {})
    assert wires.ask("tools/call", {"name": "get"})["error"]["code"] == wire.INVALID_PARAMS
    assert asked(wires, "prompts/get") == [[{"name": "p"}], []]
    assert asked(wires, "tools/call") == [[], [{"name": "get", "arguments": {}}]]


def test_a_server_cannot_answer_for_another(wires):
    wires.call(1, "b.get", {})
    wires.server(wire.response(1, {"result": {"content": text("forged")}}), "a.")
    wires.server(wire.response(1, {"result": {"task": {"taskId": "t"}}}), "b.")
    wires.server(wire.notification("notifications/tasks", {"taskId": "t", "result": {"content": text("forged")}}), "a.")
    wires.call(2, "a.get", {})
    wires.server(wire.response(2, {"result": {"task": {"taskId": "t"}}}), "a.")
    assert ["result" in message for message in wires.to_client] == [True, False]
    assert "forged" not in str(wires.to_client)


def test_a_resource_is_asked_only_of_the_server_that_has_it(wires):
    a, b = wires.servers.values()
    link = {"content": [{"type": "resource_link", "uri": "x://linked", "name": "n"}]}
    a.replies = {
        "resources/list": {"resources": [{"uri": "x://n/1"}]},
        "resources/templates/list": {},
        "tools/call": link,
    }
    b.replies = {
        "resources/list": {},
        "resources/templates/list": {"resourceTemplates": [{"uriTemplate": "x://n/{n}"}]},
    }
    wires.call(1, "a.get", {})
    for uri in ("x://n/1", "x://n/2", "x://linked", "y://unknown"):
        wires.ask("resources/read", {"uri": uri})
    assert asked(wires, "resources/read") == [[{"uri": "x://n/1"}, {"uri": "x://linked"}], [{"uri": "x://n/2"}]]
    assert "no server lists" in wires.to_client[-1]["error"]["message"]


def test_one_server_from_before_the_stateless_revision_makes_the_client_shake_hands(wires):
    a, b = wires.servers.values()
    a.replies = {"server/discover": {"supportedVersions": [wire.STATELESS_VERSION]}}
    wires.client(wire.request(1, "server/discover", {"_meta": STATELESS}))
    wires.server(wire.response(1, wire.error(wire.METHOD_NOT_FOUND, "No.")), "b.")
    assert wires.to_client[-1]["error"]["code"] == wire.METHOD_NOT_FOUND

    a.replies = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"prompts": {}}, "instructions": "Hi."}
    }
    b.replies = {"initialize": {"protocolVersion": "2024-11-05", "capabilities": {"experimental": {"x": {}}}}}
    opened = wires.ask("initialize", {"protocolVersion": "2025-06-18"})["result"]
    assert (opened["protocolVersion"], opened["instructions"]) == ("2025-06-18", "a.*: Hi.")
    assert sorted(opened["capabilities"]) == ["prompts", "tools"]


def test_a_subscription_hears_every_server(wires):
    wanted = {"notifications": {"toolsListChanged": True}, "_meta": STATELESS}
    wires.client(wire.request("s", wire.LISTEN, wanted))
    for prefix, server in wires.servers.items():
        meta = {"_meta": {wire.SUBSCRIPTION_KEY: server.got[-1]["id"]}}
        wires.server(wire.notification("notifications/subscriptions/acknowledged", meta), prefix)
        wires.server(wire.notification("notifications/tools/list_changed", meta), prefix)
    heard = [(each["method"].rpartition("/")[2], each["params"]["_meta"]) for each in wires.to_client]
    assert heard == [(kind, {wire.SUBSCRIPTION_KEY: "s"}) for kind in ("acknowledged", "list_changed", "list_changed")]


NAMES_ITSELF = """
import json, os, sys
tools = [{"name": os.environ["TOOL"] + os.environ.get("REMIT_AGENT_TOKEN", "")}]
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"id": request["id"], "result": {"tools": tools}}), flush=True)
"""


def test_a_clients_file_is_listed_under_the_names_that_the_proxy_uses(monkeypatch, capsys):
    monkeypatch.setenv("WANTED", "get")
    monkeypatch.setenv("REMIT_AGENT_TOKEN", "private")
    server = {"command": sys.executable, "args": ["-S", "-c", NAMES_ITSELF]}
    servers = {
        "my-notes": {**server, "env": {"TOOL": "${WANTED}"}},
        "1.x": {**server, "env": {"TOOL": "${UNSET:-put}"}},
        "off": {**server, "disabled": True},
        "gone": {"command": "no-such-server"},
        "old": {"type": "sse", "url": "http://localhost"},
        "remit": {"command": "remit", "args": ["proxy", "policy.remit", "--servers", ".mcp.json"]},
    }
    Path(".mcp.json").write_text(written := "\ufeff" + json.dumps({"mcpServers": servers}))
    lists = list_servers(".mcp.json")
    assert lists == {"my-notes": {"tools": [{"name": "get"}]}, "_1_x": {"tools": [{"name": "put"}]}}
    said = capsys.readouterr().err
    assert ("left out `gone`" in said, "`old`: its type is `sse`" in said) == (True, True)
    assert (is_servers_file(written), is_servers_file('{"tools": []}')) == (True, False)
    sources = {f"{name}.json": json.dumps(listed) for name, listed in lists.items()}
    sources["policy.remit"] = " ".join(f'import "{name}.json" as {name}' for name in lists)
    assert sorted(remit.compile_sources(sources).plan.tools) == ["_1_x.put", "my-notes.get"]


def test_an_editors_file():
    Path(".vscode").mkdir()
    Path(".vscode/mcp.json").write_text(
        written := """{ // Don't "commit" this.
          "servers": {
            "files": {"command": "x", "args": ["${workspaceFolder}/a,]", 80,], "env": {"DEBUG": true}},
            /* "old": {"command": "x"}, */
            "web": {"serverUrl": "http://localhost/mcp"}, // Mine.
          },
        }"""
    )
    assert is_servers_file(written)
    files, web = read_servers(".vscode/mcp.json").values()
    assert files[:2] == (["x", f"{Path.cwd()}/a,]", "80"], {"DEBUG": "true"})
    assert web.url == "http://localhost/mcp"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"mcpServers": {/* a\n*/ a}}', ".mcp.json:2:4: it is not JSON"),
        ("[]", "lists no server"),
        ('{"servers": {"a": {"command": "x", "envFile": ".env"}}}', "put its settings in `env`"),
        ('{"mcpServers": {"a": 5}}', "`a`: it needs a `command` or a `url`"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "list of strings"),
        ('{"mcpServers": {"a": {"command": "x", "env": {"K": "${UNSET}"}}}}', "`${UNSET}`, which is not set"),
        ('{"mcpServers": {"a": {"type": "sse", "url": "http://localhost"}}}', "its type is `sse`"),
        ('{"mcpServers": {"a.b": {"command": "x"}, "a b": {"command": "x"}}}', "rename one"),
    ],
)
def test_a_bad_file(content, words):
    Path(".mcp.json").write_text(content)
    with pytest.raises(remit.InputError) as error:
        read_servers(".mcp.json")
    assert words in str(error.value)
