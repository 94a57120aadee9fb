import pytest
import yaml

from remit_engine.events.schemas import MAX_BACKTRACKED_CHARACTERS, Checker
from remit_engine.functions import kinds
from tests.compiler.catalogue.building import tool_with

DRAFT_7 = "$schema: 'http://json-schema.org/draft-07/schema#'"


def shape(schema, role="arguments"):
    tool, problems = tool_with(yaml.safe_load(schema))
    assert problems == []
    return getattr(tool, role)


def checker(schema, role="arguments"):
    return Checker(shape(schema, role).schema)


@pytest.mark.parametrize(
    ("schema", "fit", "misfit"),
    [
        ("properties: {a: {}}", "{a: {x: 1}}", "{a: 1, x: 1}"),
        ("properties: {}", "{}", "{x: 1}"),
        ("properties: {a: {properties: {}}}", "{a: {x: 1}}", "{x: 1}"),
        ("{properties: {a: {type: string}}, additionalProperties: true}", "{x: 1}", "{a: 1}"),
        ("properties: {a: {items: {properties: {b: {}}}}}", "{a: [{b: 1}]}", "{a: [{x: 1}]}"),
        ("allOf: [{properties: {a: {}}}, {properties: {b: {}}}]", "{a: 1, b: 1}", "{a: 1, x: 1}"),
        (
            "allOf: [{properties: {a: {properties: {b: {}}}}}, {properties: {a: {properties: {c: {}}}}}]",
            "{a: {b: 1, c: 1}}",
            "{a: {x: 1}}",
        ),
        ("properties: {a: {anyOf: [{properties: {b: {}}}, {type: 'null'}]}}", "{a: null}", "{a: {x: 1}}"),
        ("{properties: {a: {}, b: {}}, not: {properties: {a: {const: 1}}}}", "{a: 2, b: 1}", "{a: 1, b: 1}"),
        (
            "{properties: {a: {}}, if: {properties: {a: {const: 1}}}, then: {properties: {b: {}}}}",
            "{a: 1, b: 1}",
            "{a: 2, b: 1}",
        ),
        ("properties: {next: {$ref: '#'}}", "{next: {next: {}}}", "{next: {next: {x: 1}}}"),
    ],
)
def test_arguments_are_closed(schema, fit, misfit):
    fits = checker(schema).fits
    assert (fits(yaml.safe_load(fit)), fits(yaml.safe_load(misfit))) == (True, False)


@pytest.mark.parametrize(
    ("schema", "fit", "misfit"),
    [
        ("type: number", 5, "5"),
        ("type: integer", 5.0, True),
        ("{type: string, format: email}", "no address", 1),
        ("multipleOf: 0.01", 19.99, 19.991),
        ("maximum: 9007199254740992", 2**53, 2**53 + 1),
        ("{minimum: 0, exclusiveMinimum: true}", 1, 0),
        (f"{{{DRAFT_7}, items: [{{type: string}}], additionalItems: false}}", ["a"], ["a", "b"]),
        (f"{{{DRAFT_7}, dependencies: {{a: [b]}}}}", {"a": 1, "b": 1}, {"a": 1}),
        (f"{{{DRAFT_7}, $ref: '#/definitions/n', maximum: 1, definitions: {{n: {{type: number}}}}}}", 2, "2"),
        (r"pattern: '^\d+$'", "1", "1\n"),
        (r"pattern: '^\d+$'", "3", "٣"),
        (r"pattern: '^[\w-.]+$'", "a-b.c", "a b"),
        (r"pattern: '^(?!\.)'", "a", ".a"),
        ("pattern: '^(a+)+$'", "a" * 100_000, "a" * 100_000 + "b"),
        ("uniqueItems: true", [1, True, "1", [1], {"a": 0}, {"a": False}], [{"a": [1]}, {"a": [1.0]}]),
        ("uniqueItems: true", [2**63 + n for n in range(100_000)], [2**63, 2**63]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_validation(schema, fit, misfit):
    fits = checker(schema, "result").fits
    assert (fits(fit), fits(misfit)) == (True, False)


@pytest.mark.parametrize("schema", ["pattern: '^(?=a)'", "not: {pattern: '^(?!a)'}"])
def test_a_pattern_that_backtracks_gives_up_by_refusing(schema):
    checked = checker(schema, "result")
    assert checked.fits("a" * (MAX_BACKTRACKED_CHARACTERS - 10))
    assert not checked.fits(long := "a" * MAX_BACKTRACKED_CHARACTERS)
    assert "too costly" in checked.complaint(long)


@pytest.mark.parametrize(
    ("schema", "sent", "seen"),
    [
        ("properties: {a: {default: 1}, b: {default: 2}}", "{b: null}", "{a: 1, b: null}"),
        ("properties: {a: {type: string, default: null}, b: {default: 2}}", "{}", "{b: 2}"),
        ("properties: {a: {items: {properties: {b: {default: 1}}}}}", "{a: [{}, {b: 2}]}", "{a: [{b: 1}, {b: 2}]}"),
        ("properties: {a: {default: {}, properties: {b: {default: 1}}}}", "{}", "{a: {b: 1}}"),
        ("properties: {a: {properties: {b: {default: 1}}}}", "{}", "{}"),
        ("{properties: {a: {$ref: '#/$defs/a'}}, $defs: {a: {default: 1}}}", "{}", "{a: 1}"),
        (
            "anyOf: [{required: [x], properties: {a: {default: 1}}}, {required: [z], properties: {a: {default: 2}}}]",
            "{z: 0}",
            "{z: 0, a: 2}",
        ),
        (
            "{oneOf: [{type: array}, {properties: {a: {type: string}}}], anyOf: [{}, {properties: {a: {default: 0}}}]}",
            "{}",
            "{}",
        ),
    ],
)
def test_defaults(schema, sent, seen):
    fill = checker(schema).fill or dict
    assert fill(yaml.safe_load(sent)) == yaml.safe_load(seen)


@pytest.mark.parametrize(
    ("schema", "value", "complaint"),
    [
        ("properties: {a: {type: number}}", {"a": "secret"}, "`a` must be a number"),
        ("properties: {a: {required: [b]}}", {"a": {}}, "`a.b` is missing"),
        ("properties: {a: {}}", {"secret": 1}, "it has a key that the schema does not list"),
        ("additionalProperties: {enum: [x]}", {"secret": "secret"}, '`*` must be one of ["x"]'),
        ("properties: {a: {items: {maximum: 3}}}", {"a": [4]}, "`a[*]` must be at most 3"),
        ("properties: {a: {uniqueItems: true}}", {"a": [4, 4]}, "`a` must not repeat an item"),
        ("properties: {a: {anyOf: [{type: 'null'}, {type: number, minimum: 1}]}}", {"a": 0}, "`a` must be at least 1"),
    ],
)
def test_a_complaint_holds_nothing_from_the_value(schema, value, complaint):
    assert checker(schema).complaint(value) == complaint


@pytest.mark.parametrize(
    ("field", "required", "kind", "optional", "enum"),
    [
        ("{type: integer}", "[a]", kinds.NUMBER, False, None),
        ("{type: integer}", "[]", kinds.NUMBER, True, None),
        ("{type: integer, default: 1}", "[]", kinds.NUMBER, False, None),
        ("{type: integer, default: x}", "[]", kinds.NUMBER, True, None),
        ("{anyOf: [{enum: [x, z]}, {type: 'null'}], default: x}", "[a]", kinds.STRING, True, ("x", "z")),
        ("{type: [string, number]}", "[a]", kinds.ANY, False, None),
        ("{type: array}", "[a]", kinds.LIST, False, None),
    ],
)
def test_types(field, required, kind, optional, enum):
    type_ = shape(f"{{properties: {{a: {field}}}, required: {required}}}").type.fields["a"]
    assert (type_.kind, type_.optional, type_.enum) == (kind, optional, enum)
