"""The oracle's values and operators. Numbers are fractions."""

import operator
import posixpath
import re
from datetime import datetime
from fractions import Fraction
from zoneinfo import ZoneInfo

from jsonschema import Draft202012Validator

ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Unknown(frozenset):
    """Holds the names of missing scores, and `None` for any other cause."""


DOUBT = Unknown([None])


class Path(str):
    pass


def doubt_in(*values):
    unknowns = [value for value in values if isinstance(value, Unknown)]
    return Unknown(frozenset().union(*unknowns)) if unknowns else None


def as_key(value):
    """A tuple with an unknown item is an unknown key."""
    return doubt_in(*value) or value if type(value) is tuple else value


def some(truths):
    truths = [truth if isinstance(truth, bool | Unknown) else DOUBT for truth in truths]
    return True if any(truth is True for truth in truths) else doubt_in(*truths) or False


def negate(truth):
    return not truth if isinstance(truth, bool) else doubt_in(truth) or DOUBT


def every(truths):
    return negate(some(map(negate, truths)))


def equal(left, right):
    if type(left) is type(right) is tuple:
        return every(map(equal, left, right))
    return doubt_in(left, right) or (left == right if type(left) is type(right) else DOUBT)


def exact(value):
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(exact, value))
    return Fraction(str(value)) if type(value) in (int, float) else value


def lines(value):
    if isinstance(value, dict):
        return [line for key in sorted(value) for line in (key, *lines(value[key]))]
    if isinstance(value, list):
        return [line for item in value for line in lines(item)]
    if type(value) is Fraction:
        return [str(int(value) if value.denominator == 1 else float(value))]
    return [str(value)] if type(value) in (str, int, float) else []


def conform(value, schema, closed=False):
    """The value as rules see it, or unknown if it does not fit."""
    if not Draft202012Validator({**schema, "additionalProperties": not closed}).is_valid(value):
        return DOUBT
    defaults = {key: own["default"] for key, own in schema.get("properties", {}).items() if "default" in own}
    return exact(defaults | value)


def local(seconds, zone):
    there = datetime.fromtimestamp(seconds, ZoneInfo(zone))
    return {"minute": Fraction(there.minute), "weekday": f"{there:%a}".lower()}


def sql(text):
    kinds = [statement.split()[0].lower() for statement in text.split(";")]
    return [{"kind": kind} for kind in kinds] if {*kinds} <= {"select", "drop"} else DOUBT


FUNCTIONS = {
    "max": lambda items: doubt_in(*items) or max(items, default=DOUBT),
    "min": lambda items: doubt_in(*items) or min(items, default=DOUBT),
    "sql": sql,
    "any": some,
    "all": every,
    "len": lambda value: Fraction(len(value)),
    "lower": str.lower,
    "sum": lambda items: doubt_in(*items) or sum(items, Fraction(0)),
    "number": lambda text: Fraction(text) if text.isdigit() else DOUBT,
    "path": lambda text: Path(posixpath.normpath(text)) if text.startswith("/") else DOUBT,
}


def member(owner, key):
    if owner is None:
        return None
    if isinstance(owner, dict) and isinstance(key, str):
        return owner.get(key)
    if isinstance(owner, list) and isinstance(key, Fraction):
        return owner[int(key)] if key < len(owner) else None
    return doubt_in(owner, key) or DOUBT


def binary(name, left, right):
    if name in ("==", "!="):
        return equal(left, right) if name == "==" else negate(equal(left, right))
    if name in ORDER or name in ARITHMETIC:
        fits = type(left) is type(right) and type(left) in ((Fraction, str, list) if name == "+" else (Fraction,))
        return doubt_in(left, right) or ((ORDER | ARITHMETIC)[name](left, right) if fits else DOUBT)
    if name == "in":
        return doubt_in(left, right) if doubt_in(right) else some(equal(left, item) for item in right)
    return some(doubt_in(left) or test(name, left, item) for item in (right if isinstance(right, list) else [right]))


def test(name, text, item):
    if name == "contains":
        return (
            bool(item.search(text)) if isinstance(item, re.Pattern) else item.lower() in " ".join(text.lower().split())
        )
    if name.endswith("under"):
        return text.startswith(f"{item}/") or (text == item and name == "under")
    return text.startswith(item) if name == "starts with" else text.endswith(item)
