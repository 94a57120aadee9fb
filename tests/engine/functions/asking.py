"""Calls operators as the evaluator does, with `None` for unknown."""

from remit_engine.functions import registry as operators
from remit_engine.functions.dispatch import Against, Overloads
from remit_engine.unknown import Unknown

operators.load_operators(["path", "url", "host", "email", "pattern"])


def call(name, *values):
    return Overloads(name)[tuple(map(type, values))](*values)


def ask(left, test, right):
    return known(Against(test, right)[type(left)](left))


def same(left, right):
    return known(call("==", left, right))


def known(value):
    return None if isinstance(value, Unknown) else value


def shown(value):
    return None if isinstance(value, Unknown) else str(value)
