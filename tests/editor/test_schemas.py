"""The published JSON Schemas agree with the readers of catalogues and test files."""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft7Validator

import remit
from remit.authoring.testing import files as test_files
from remit.cli.main import cli
from remit_compiler.catalogue import files as catalogue_files
from remit_compiler.documents import read_document
from remit_engine import EFFECTS, KINDS, Bounds

ROOT = Path(__file__).parents[2]
FOLDERS = [ROOT / "rulesets", ROOT / "examples"]
TEST_FILES = sorted(file for folder in FOLDERS for file in folder.rglob("*.test.yaml"))
CATALOGUES = sorted(
    {
        (ruleset.parent / path).resolve()
        for folder in FOLDERS
        for ruleset in folder.rglob("*.remit")
        for path in re.findall(r'^import "([^":]+\.(?:ya?ml|json))"', ruleset.read_text(encoding="utf-8"), re.MULTILINE)
    }
)


@cache
def validator(kind):
    schema = json.loads(CliRunner().invoke(cli, ["schema", kind]).output)
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def schema_accepts(kind, text):
    return validator(kind).is_valid(read_document(text, "file.yaml", []).value)


def reader_accepts(kind, text):
    try:
        if kind == "tests":
            test_files.read_test_file(text, "policy.test.yaml")
        else:
            remit.compile_sources({"policy.remit": 'import "tools.yaml"', "tools.yaml": text})
    except remit.CompileError:
        return False
    return True


@pytest.mark.parametrize(("kind", "files"), [("catalogue", CATALOGUES), ("tests", TEST_FILES)])
def test_every_shipped_file_is_valid(kind, files):
    assert len(files) > 10
    assert [file for file in files if not schema_accepts(kind, file.read_text(encoding="utf-8"))] == []


def tool(keys):
    return "catalogue", f"tools: {{pay: {keys}}}"


def step(keys):
    return "tests", f"tests: [{{steps: [{keys}]}}]"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("catalogue", ""),
        ("catalogue", "{tools: {a: null, 'a*': {effect: [read]}}, data: null, actor: true, bounds: {depth: 64}}"),
        ("catalogue", "[{name: a, input_schema: {type: object}}]"),
        ("catalogue", "{tools: [{name: a}], nextCursor: x}"),
        ("catalogue", "{jsonrpc: '2.0', result: {tools: [{name: a}]}}"),
        tool("{description: null, permissions: []}"),
        tool("{arguments: {properties: {n: {minimum: 0, exclusiveMinimum: true}, l: {items: [{type: string}]}}}}"),
        step("{tool: a, arguments: 5, time: 1800000000, by: []}"),
        step("{kind: usage, reported_cost_usd: 1, after: 24h, repeat: 2}"),
        step("{tool: a, expect: ask, approve: true}"),
        ("tests", "{defaults: {tool: a}, tests: [{defaults: null, steps: [null, {approve: false}]}]}"),
    ],
)
def test_both_accept(kind, text):
    assert (reader_accepts(kind, text), schema_accepts(kind, text)) == (True, True)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("catalogue", "tool: {}"),
        ("catalogue", "tools: 5"),
        ("catalogue", "data: [1]"),
        ("catalogue", "actor: string"),
        ("catalogue", "bounds: {depth: 65}"),
        ("catalogue", "bounds: {size: 1}"),
        ("catalogue", "tools: {'': {}}"),
        ("catalogue", "tools: {a: {}, 'a*': {arguments: {}}}"),
        ("catalogue", "tools: [a, b]"),
        ("catalogue", "{tools: [{name: a}], data: {}}"),
        ("catalogue", "{openapi: 3.1.0, paths: {}}"),
        tool("{effects: read}"),
        tool("{effect: delete}"),
        tool("{effect: []}"),
        tool("{permissions: [1]}"),
        tool("{description: 5}"),
        tool("{arguments: {type: dict}}"),
        tool("{arguments: {properties: {amount: number}}}"),
        tool("{arguments: {properties: {amount: {required: true}}}}"),
        ("tests", ""),
        ("tests", "tests: []"),
        ("tests", "tests: [{name: empty}]"),
        ("tests", "{rules: a.remit, tests: [{steps: [{tool: a}]}]}"),
        ("tests", "{defaults: {expect: deny}, tests: [{steps: [{tool: a}]}]}"),
        step("{tool: a, args: {}}"),
        step("{tool: a, expect: denied}"),
        step("{tool: a, by: [1]}"),
        step("{tool: a, repeat: 0}"),
        step("{tool: a, after: 5}"),
        step("{tool: a, after: 1.5h}"),
        step("{tool: a, after: 1h, time: 0}"),
        step("{tool: a, approve: true}"),
        step("{tool: a, expect: ask, approve: yes}"),
        step("{kind: message}"),
        step("{kind: input, tool: a}"),
    ],
)
def test_both_refuse(kind, text):
    assert (reader_accepts(kind, text), schema_accepts(kind, text)) == (False, False)


def test_they_know_the_same_keys_and_values():
    catalogue, tests = (validator(kind).schema["definitions"] for kind in ("catalogue", "tests"))
    bounds = catalogue["catalogue"]["properties"]["bounds"]["properties"]
    assert {name: each["maximum"] for name, each in bounds.items()} == Bounds()._asdict()
    for published, known in (
        (catalogue["catalogue"]["properties"], catalogue_files._SECTIONS),
        (catalogue["tool"]["properties"], catalogue_files._TOOL_KEYS),
        (catalogue["effect"]["enum"], EFFECTS),
        (tests["step"]["propertyNames"]["enum"], test_files._STEP_KEYS),
        (tests["defaults"]["propertyNames"]["enum"], test_files._EVENT_KEYS),
        (tests["event"]["properties"]["kind"]["enum"], KINDS),
    ):
        assert set(published) == set(known)
