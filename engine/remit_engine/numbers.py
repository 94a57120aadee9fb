"""Exact decimal arithmetic, independent of the host's `decimal` context.

A number is an `int`, a `Decimal`, or a `float` from an event, which means the shortest decimal that reads back as it.
"""

import operator
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, Inexact, InvalidOperation, Overflow
from typing import Any, TypeAlias

Exact: TypeAlias = int | Decimal
Number: TypeAlias = int | float | Decimal

MAX_DIGITS = 2_000
"""Enough for any sum of floats. Arithmetic that would round raises `decimal.Inexact` instead."""

ORDER: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_CONTEXT = Context(prec=MAX_DIGITS, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[Inexact, InvalidOperation, Overflow])


def exact(number: Number) -> Exact:
    return Decimal(repr(number)) if isinstance(number, float) else number


def add(left: Exact, right: Exact) -> Exact:
    return left + right if type(left) is int and type(right) is int else _CONTEXT.add(left, right)


def subtract(left: Exact, right: Exact) -> Exact:
    return left - right if type(left) is int and type(right) is int else _CONTEXT.subtract(left, right)


def multiply(left: Exact, right: Exact) -> Exact:
    # Integers go through the context too, which is what stops a product of products from growing without end.
    return _CONTEXT.multiply(left, right)


def spell(number: Number) -> str:
    """The one spelling of a value: no exponent, no trailing zeros, no negative zero."""
    if type(number) is int:
        return str(number)
    digits = format(exact(number), "f")
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return "0" if digits == "-0" else digits


def parse(digits: str) -> Exact:
    """The inverse of `spell`."""
    return Decimal(digits) if "." in digits or len(digits) > 20 else int(digits)
