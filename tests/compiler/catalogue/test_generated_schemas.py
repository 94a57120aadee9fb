"""Seeded schemas, with `jsonschema` as the oracle. `REMIT_SCHEMAS=20000` tries more."""

import os
import random
from copy import deepcopy

import pytest
from jsonschema import Draft202012Validator

from remit.dispatcher.closed import open_place
from remit_engine.events.schemas import Checker
from remit_engine.functions import kinds
from tests.compiler.catalogue.building import random_schema, random_value, tool_with


@pytest.fixture(scope="module")
def trials():
    """Each schema, its tool, and values with whether the oracle accepts them."""
    made = []
    for seed in range(int(os.environ.get("REMIT_SCHEMAS", "500"))):
        rng = random.Random(seed)
        schema = random_schema(rng)
        tool, problems = tool_with(schema)
        assert problems == [], schema
        oracle = Draft202012Validator(schema)
        made.append(
            (schema, tool, [(value, oracle.is_valid(value)) for value in (random_value(rng) for _ in range(25))])
        )
    return made


def fitting(trials):
    for schema, tool, values in trials:
        for shape in (tool.result, tool.arguments):
            checker = Checker(shape.schema)
            for value, _ in values:
                if checker.fits(value) and (shape is tool.result or type(value) is dict):
                    yield schema, shape, checker, value


def test_a_result_fits_exactly_when_the_oracle_says_so(trials):
    for schema, tool, values in trials:
        checker = Checker(tool.result.schema)
        for value, valid in values:
            assert checker.fits(value) == valid, (schema, value)
            assert valid or "costly" not in checker.complaint(value)


def test_closing_refuses_only_objects_and_lets_nothing_new_in(trials):
    for schema, tool, values in trials:
        fits = Checker(tool.arguments.schema).fits
        for value, valid in values:
            assert fits(value) == valid or (valid and ":" in str(value)), (schema, value)


def conforms(value, type_):
    if value is None:
        return type_.optional or type_.kind == kinds.ANY
    if type_.kind not in (kinds.ANY, kinds.KIND_OF[type(value)]) or (
        type_.enum is not None and value not in type_.enum
    ):
        return False
    if type_.kind == kinds.LIST:
        return all(conforms(item, type_.element) for item in value)
    if type_.kind != kinds.MAP:
        return True
    fields = type_.fields or {}
    rest = [item for key, item in value.items() if key not in fields and type_.element is not None]
    listed = (conforms(value[key], field) if key in value else field.optional for key, field in fields.items())
    return all(listed) and all(conforms(item, type_.element) for item in rest)


def test_a_type_promises_only_what_rules_will_see(trials):
    for schema, shape, checker, value in fitting(trials):
        sent = deepcopy(value)
        seen = checker.fill(value) if checker.fill else value
        assert conforms(seen, shape.type), (schema, value, seen)
        assert value == sent


def with_a_stranger(value):
    """The value with one more key, in each of its objects in turn."""
    if type(value) is dict:
        yield {**value, "stranger": 1}
        yield from ({**value, key: other} for key in value for other in with_a_stranger(value[key]))
    elif type(value) is list:
        for index, item in enumerate(value):
            yield from ([*value[:index], other, *value[index + 1 :]] for other in with_a_stranger(item))


def test_what_the_dispatcher_calls_closed_takes_no_other_key(trials):
    closed = [each for each in fitting(trials) if open_place(each[1].schema.schema, "value") is None]
    assert closed
    for schema, _, checker, value in closed:
        assert not any(map(checker.fits, with_a_stranger(value))), (schema, value)
