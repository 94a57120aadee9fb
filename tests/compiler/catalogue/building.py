"""Short ways to build a catalogue, and seeded schemas and values that often fit each other."""

import json

from remit_compiler.catalogue import CatalogueSource, build_catalogue

KEYS = ("a", "b", "c")
LEAVES = (None, True, 0, 1, 2.5, -3, "", "a", "ab")


def build(*sources):
    """Each source is a text, or the fields of a `CatalogueSource`."""
    problems = []
    named = [(f"{n}.yaml", each) if isinstance(each, str) else each for n, each in enumerate(sources, 1)]
    return build_catalogue([CatalogueSource(*each) for each in named], problems), problems


def catalogue_of(*sources):
    catalogue, problems = build(*sources)
    assert problems == []
    return catalogue


def tool_with(schema):
    """A tool that has the schema for its arguments and for its result, and the problems with it."""
    catalogue, problems = build(json.dumps([{"name": "t", "inputSchema": schema, "outputSchema": schema}]))
    return catalogue.tools["t"], problems + catalogue.warnings


def random_value(rng, depth=3):
    form = rng.random() if depth else 1
    if form < 0.5:
        return {key: random_value(rng, depth - 1) for key in rng.sample(KEYS, rng.randint(0, 2))}
    if form < 0.6:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 2))]
    return rng.choice(LEAVES)


def random_schema(rng):
    shared = {"type": "object", **_part(rng, 2, None)}
    return {**_part(rng, 3, "#/$defs/shared"), "$defs": {"shared": shared}}


def _part(rng, depth, in_place_target):
    """A reference in place only ever leads to the shared part, so there is no loop that makes no progress."""

    def inside():
        return rng.choice([True, False, False]) if rng.random() < 0.15 else _part(rng, depth - 1, "#/$defs/shared")

    def beside():
        return _part(rng, depth - 1, in_place_target)

    def keys():
        return rng.sample(KEYS, rng.randint(1, 2))

    simple = [
        lambda: {"type": rng.choice(["string", "number", "integer", "boolean", ["string", "null"]])},
        lambda: {"type": rng.choice(["object", ["object", "null"], "array"])},
        lambda: {"enum": rng.sample(LEAVES, 3)},
        lambda: {"default": rng.choice([*LEAVES, {}, []])},
        lambda: rng.choice([{"minimum": 1}, {"maxLength": 1}, {"pattern": "^a"}, {"minItems": 1}, {"const": "a"}]),
        lambda: {"required": keys()[:1]},
        lambda: {"$ref": in_place_target} if in_place_target else {},
    ]
    nested = [
        *[lambda: {"properties": {key: inside() for key in keys()}}] * 5,
        lambda: {rng.choice(["additionalProperties", "unevaluatedProperties"]): rng.choice([False, inside()])},
        lambda: {"patternProperties": {"^[ab]": inside()}},
        lambda: {rng.choice(["items", "items", "contains", "unevaluatedItems"]): inside()},
        lambda: {"prefixItems": [inside()]},
        *[lambda: {rng.choice(["allOf", "anyOf", "oneOf"]): [beside(), beside()]}] * 3,
        lambda: {"not": beside()},
        lambda: {"if": beside(), **{key: beside() for key in rng.sample(["then", "else"], rng.randint(1, 2))}},
        lambda: {"dependentSchemas": {rng.choice(KEYS): beside()}},
    ]
    schema = {}
    for _ in range(rng.randint(1, 3)):
        schema |= rng.choice(simple + nested if depth > 0 else simple)()
    return schema
