"""Whether a value fits a JSON Schema, as a formula. A keyword that is not modelled is an opaque condition."""

from __future__ import annotations

from typing import Any

from remit_engine.canonical import compact
from remit_engine.events.schemas import LOOP
from remit_proofs.smt.logic import ABSENT, NULL, Term, both, either, real
from remit_proofs.smt.problem import Problem
from remit_proofs.smt.quantifiers import Quantifiers

MAX_DEPTH = 6
MAX_PARTS = 2_000

_TESTS = {"string": "str?", "number": "num?", "boolean": "truth?", "array": "list?", "object": "map?"}
_BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_SIZES = {
    f"{end}{what}": (test, compare)
    for what, test in (("Length", "str?"), ("Items", "list?"), ("Properties", "map?"))
    for end, compare in (("min", ">="), ("max", "<="))
}
_SELF_CONTAINED = {"pattern": "str?", "multipleOf": "num?", "uniqueItems": "list?"}
_NO_CHECK = ("$schema", "$defs", "default", "description", "title", "format", "then", "else")


def member(problem: Problem, owner: Term, key: str) -> Term:
    """A key's value in a part of the event, which is JSON or absent."""
    term = _member(problem, owner, key)
    problem.assume(f"(or (= {term} {ABSENT}) (json? {term}))")
    return term


def _member(problem: Problem, owner: Term, key: str) -> Term:
    """Of any map. A schema is also put to the items of lists that rules build, and those need not be JSON."""
    return problem.define(f"(member {owner} {problem.constant(key)})")


class SchemaFormula:
    def __init__(self, problem: Problem, quantifiers: Quantifiers, root: Any, keys: set[str]) -> None:
        """`keys` are all the names of properties that the schemas in this problem list."""
        self._problem, self._quantifiers, self._keys = problem, quantifiers, keys
        self._shared = root.get("$defs", {}) if type(root) is dict else {}
        self._parts = 0

    def fits(self, schema: Any, value: Term, depth: int = 0) -> Term:
        if type(schema) is bool:
            return str(schema).lower()
        self._parts += 1
        if depth > MAX_DEPTH or self._parts > MAX_PARTS:
            return self._opaque(schema, value)
        checks = [self._keyword(key, schema, value, depth) for key in schema if key not in _NO_CHECK]
        return self._problem.define(both(checks), "Bool")

    def _identity(self, schema: Any) -> str:
        text = compact(schema)
        return text + compact(self._shared) if '"$ref"' in text else text

    def _opaque(self, schema: Any, value: Term) -> Term:
        return self._problem.opaque(("schema", self._identity(schema)), value, sort="Bool")

    def _keyword(self, keyword: str, schema: dict[str, Any], value: Term, depth: int) -> Term:
        problem, held = self._problem, schema[keyword]
        if keyword in _BOUNDS:
            return f"(=> (num? {value}) ({_BOUNDS[keyword]} (num.of {value}) {real(held)}))"
        if keyword in _SIZES:
            return f"(=> ({_SIZES[keyword][0]} {value}) ({_SIZES[keyword][1]} (size {value}) {int(held)}))"
        if keyword in _SELF_CONTAINED:
            return f"(=> ({_SELF_CONTAINED[keyword]} {value}) {self._opaque({keyword: held}, value)})"
        match keyword:
            case "type":
                return either(_is_of_type(value, name) for name in (held if type(held) is list else [held]))
            case "enum" | "const":
                return either(self._equals(value, each) for each in (held if keyword == "enum" else [held]))
            case "required":
                present = both(f"(not (= {_member(problem, value, key)} {ABSENT}))" for key in held)
                return f"(=> (map? {value}) {present})"
            case "properties":
                return f"(=> (map? {value}) {both(self._property(value, key, held[key], depth) for key in held)})"
            case "additionalProperties" if "patternProperties" not in schema:
                others = sorted(self._keys - schema.get("properties", {}).keys())
                unnamed = "true" if held is True else self._opaque({"of unnamed keys": held}, value)
                listed = both(self._property(value, key, held, depth) for key in others)
                return f"(=> (map? {value}) (and {unnamed} {listed}))"
            case "items" if "prefixItems" not in schema:
                misfits = self._quantifiers.highest(
                    self._identity(held),
                    value,
                    lambda item: f"(ite {self._fits_inside(held, item, depth)} 0 1)",
                    of_schema=True,
                )
                return f"(=> (list? {value}) (= {misfits} 0))"
            case "allOf" | "anyOf":
                return (both if keyword == "allOf" else either)(self.fits(each, value, depth) for each in held)
            case "oneOf":
                return f"(= 1 (+ 0 {' '.join(f'(ite {self.fits(each, value, depth)} 1 0)' for each in held)}))"
            case "not":
                return f"(not {self.fits(held, value, depth)})"
            case "if":
                branches = (self.fits(schema.get(key, True), value, depth) for key in ("if", "then", "else"))
                return f"(ite {' '.join(branches)})"
            case "$ref" if not (name := held.rpartition("/")[2]).startswith(LOOP):
                return self.fits(self._shared[name], value, depth)
        return self._opaque(schema, value)  # Its meaning may rest on the keywords beside it.

    def _property(self, owner: Term, key: str, schema: Any, depth: int) -> Term:
        if schema is True:
            return "true"
        value = _member(self._problem, owner, key)
        return f"(or (= {value} {ABSENT}) {self._fits_inside(schema, value, depth)})"

    def _fits_inside(self, schema: Any, value: Term, depth: int) -> Term:
        return f"(and (json? {value}) {self.fits(schema, value, depth + 1)})"

    def _equals(self, value: Term, listed: Any) -> Term:
        if type(listed) in (list, dict):
            return self._opaque({"const": listed}, value)
        return f"(= {value} {self._problem.constant(listed)})"


def _is_of_type(value: Term, name: str) -> Term:
    if name == "integer":
        return f"(and (num? {value}) (is_int (num.of {value})))"
    return f"(= {value} {NULL})" if name == "null" else f"({_TESTS[name]} {value})"


def keys_in(schema: Any) -> set[str]:
    """Every name that could be that of a property."""
    if type(schema) is list:
        return set().union(*map(keys_in, schema))
    if type(schema) is not dict:
        return set()
    own = schema.get("properties")
    return set(own if type(own) is dict else ()).union(*map(keys_in, schema.values()))
