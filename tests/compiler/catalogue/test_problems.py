import json

import pytest

from tests.compiler.catalogue.building import build, tool_with


def arguments(schema):
    return f"tools:\n  a:\n    arguments:\n      {schema}"


@pytest.mark.parametrize(
    ("sources", "code", "line", "words"),
    [
        (["```yaml\ntools: {}\n```"], "E101", 1, "Markdown fence"),
        (["tools:\n  a:\n    effect:\xa0read\n    description: b"], "E101", 4, "line 3 has a no-break space"),
        (["tools:\n  *.get: {}"], "E101", 2, "put it in quotes"),
        (['{"info": {},\n"openapi": "3.1.0", "paths": {}}'], "E110", 2, "this is an OpenAPI description"),
        (["swagger: '2.0'\ninfo: !x 1"], "E110", 2, "this is an OpenAPI description"),
        (["tool: {}"], "E110", 1, "did you mean `tools`?"),
        (["tools:\n  a: {efect: read}"], "E110", 2, "did you mean `effect`?"),
        (['tools:\n  a: {}\n  "*": {arguments: {}}'], "E110", 3, "the glob `*` has no key"),
        (["tools: []\nactor: {}"], "E110", 2, "cannot stand in a tool list"),
        ([arguments("properties: {n: {maximun: 5}}")], "E110", 4, "did you mean `maximum`?"),
        ([arguments("order: {type: string}")], "E110", 4, "under `properties`"),
        ([arguments("id: string")], "E110", 4, "under `properties`"),
        (["tools:\n  a: {effect: raed}"], "E111", 2, "did you mean `read`?"),
        (["tools:\n  a: {effect: []}"], "E111", 2, "must have an effect"),
        (["tools:\n  a: {permissions: [1]}"], "E111", 2, "must be a name"),
        (["tools:\n  a: read"], "E111", 2, "must be a map"),
        (["bounds:\n  depth: 65"], "E111", 2, "only tighten"),
        (['[\n{"description": "x"}]'], "E112", 2, "has no name"),
        (['[{"name": "a"},\n{"name": "a"}]'], "E113", 2, "listed twice"),
        (['[{"name": "a"}]', '[{"name": "a"}]'], "E113", 1, "`as` another name"),
        (["tools: {a: {effect: read}}", "tools: {a: {effect: read}}"], "E113", 1, "already given at 1.yaml:1"),
        (['tools:\n  ab: {}\n  "a*": {effect: read}\n  "*b": {effect: send}'], "E113", 4, "narrow one"),
        (["data: {x: 1}", "data: {x: 1}"], "E113", 1, "`data.x`"),
        (['tools:\n  a: {}\n  "b*": {effect: read}'], "E114", 3, "no listed tool fits"),
        ([arguments("properties: {n: {type: float}}")], "E120", 4, "did you mean `number`?"),
        ([arguments("properties: {n: string}")], "E120", 4, "{type: string}"),
        ([arguments("properties: {n: {required: true}}")], "E120", 4, "as a list of names"),
        ([arguments("$schema: urn:mine")], "E120", 4, "not a draft"),
        ([arguments("$ref: other.json")], "E121", 4, "local only"),
        ([arguments("{$ref: '#/$defs/oder', $defs: {order: {}}}")], "E121", 4, "`#/$defs/order`"),
        ([arguments("$ref: '#'")], "E121", 3, "without end"),
        ([arguments("properties: {n: {pattern: '('}}")], "E122", 4, "cannot be compiled"),
        ([arguments("patternProperties: {'(?=a)': {}}")], "E122", 4, "look around"),
    ],
)
def test_one_mistake_is_one_problem(sources, code, line, words):
    (problem,) = build(*sources)[1]
    assert (problem.code, problem.line) == (code, line)
    assert words in f"{problem.message} {problem.fix}"


def test_every_mistake_is_found_in_one_pass():
    problems = build("tools:\n  a: {efect: read}\n  b: {arguments: {type: dict}}\nbounds: {deep: 1}")[1]
    assert sorted(problem.line for problem in problems) == [2, 3, 4]


def test_notes_are_no_mistake_and_a_list_is_not_checked_for_spelling():
    assert build(arguments("{x-order: {type: string}, discriminator: {propertyName: a}, example: {type: a}}"))[1] == []
    assert build(json.dumps([{"name": "a", "inputSchema": {"maximun": 5}}]))[1] == []


def doubling(levels):
    parts = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": {**parts, f"d{levels}": {"type": "object"}}}


def wide(keys):
    return {"properties": {f"k{n}": {"type": "string"} for n in range(keys)}}


def chain(links):
    parts = {f"d{n}": {"$ref": f"#/$defs/d{n + 1}"} for n in range(links)}
    return {"$ref": "#/$defs/d0", "$defs": {**parts, f"d{links}": {"type": "object"}}}


@pytest.mark.parametrize(("make", "within", "past"), [(doubling, 12, 15), (wide, 2_000, 51_000), (chain, 50, 2_000)])
def test_complexity_is_limited(make, within, past):
    assert tool_with(make(within))[1] == []
    assert {problem.code for problem in build(json.dumps({"facts": make(past)}))[1]} == {"E123"}
    assert {problem.code for problem in tool_with(make(past))[1]} == {"W020"}


def test_so_is_that_of_all_schemas_together():
    def tools(count):
        """Each level's default holds two of the next level's."""
        parts = {
            f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}", "default": {}} for key in "ab"}}
            for n in range(14)
        }
        schema = {"$ref": "#/$defs/d0", "$defs": {**parts, "d14": {}}}
        return json.dumps([{"name": f"t{n}", "inputSchema": {**schema, "title": str(n)}} for n in range(count)])

    assert build(tools(5))[0].warnings == []
    assert "other schemas" in build(tools(30))[0].warnings[-1].message


@pytest.mark.parametrize(
    "text", ["tools: {a: {effect: raed, efect: 1}}", '{"tools": {"a": {"effect": "raed", "efect": 1}}}']
)
def test_the_caret_is_under_a_wrong_value_or_an_unknown_key(text):
    spans = [problem.span for problem in build(text)[1]]
    assert {text[span.column - 1 : span.end_column - 1].strip('"') for span in spans} == {"raed", "efect"}
