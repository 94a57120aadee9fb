import json
from itertools import permutations

import pytest

from remit_engine.events.schemas import Checker
from tests.compiler.catalogue.building import catalogue_of

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
MCP = {"name": "get", "description": "Gets.", "inputSchema": SCHEMA, "annotations": None, "icons": []}
FUNCTION = {"name": "get", "description": "Gets.", "parameters": SCHEMA, "strict": True}
UNSTATED = ("write", "send", "destructive")


@pytest.mark.parametrize(
    "document",
    [
        [MCP],
        {"tools": [MCP], "nextCursor": None},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        [{"type": "function", "function": FUNCTION}],
        {"model": "any", "tools": [{"type": "function", **FUNCTION}]},
        [{"name": "get", "description": "Gets.", "input_schema": SCHEMA}],
        {"tools": {"get": {"description": "Gets.", "arguments": SCHEMA}}},
    ],
)
def test_every_form_gives_the_same_tool(document):
    tool = catalogue_of(("tools.json", json.dumps(document))).tools["get"]
    assert (tool.description, tool.effects, tool.permissions, tool.result) == ("Gets.", UNSTATED, ("get",), None)
    assert list(map(Checker(tool.arguments.schema).fits, [{"id": "1"}, {}, {"id": "1", "x": 1}])) == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("hints", "effects"),
    [
        ({"readOnlyHint": True, "destructiveHint": True}, ("read",)),
        ({"readOnlyHint": "true"}, UNSTATED),
        ({"destructiveHint": False}, ("write", "send")),
        ({"openWorldHint": False}, ("write", "destructive")),
        ({"openWorldHint": False, "destructiveHint": False}, ("write",)),
    ],
)
def test_hints_become_effects(hints, effects):
    assert catalogue_of(json.dumps([{**MCP, "annotations": hints}])).tools["get"].effects == effects


def test_a_providers_own_tool_takes_any_arguments_and_a_function_with_no_schema_takes_none():
    tools = catalogue_of('[{"type": "memory_1", "name": "memory"}, {"type": "web_search"}, {"name": "ping"}]').tools
    takes = {name: Checker(tool.arguments.schema).fits({"x": 1}) for name, tool in tools.items()}
    assert takes == {"memory": True, "web_search": True, "ping": False}


LISTED = ("list.json", json.dumps([{**MCP, "name": name} for name in ("get_a", "get_b", "put")]), "shop")
GLOB = ("glob.yaml", 'tools: {"shop.get_*": {effect: read, permissions: look}}')
EXACT = ("exact.yaml", "tools: {get_b: {effect: [send, read], arguments: {type: object}}}", "shop")


@pytest.mark.parametrize("sources", list(permutations([LISTED, GLOB, EXACT])))
def test_an_exact_name_beats_a_glob_which_beats_a_list(sources):
    tools = catalogue_of(*sources).tools
    assert {name: (tool.effects, tool.permissions) for name, tool in tools.items()} == {
        "shop.get_a": (("read",), ("look",)),
        "shop.get_b": (("read", "send"), ("look",)),
        "shop.put": (UNSTATED, ("shop.put",)),
    }
    assert tools["shop.get_b"].description == "Gets."
    assert Checker(tools["shop.get_b"].arguments.schema).fits({"x": 1})
    assert tools["shop.get_a"].arguments is tools["shop.put"].arguments


def test_settings_join_across_files():
    catalogue = catalogue_of("data: {a: [NO]}\nbounds: {depth: 4}", "data: {b: 2}\nactor: {properties: {id: {}}}")
    assert (catalogue.data, catalogue.bounds) == ({"a": ["NO"], "b": 2}, {"depth": 4})
    assert Checker(catalogue.actor.schema).fits({"id": 1, "more": 2})
