"""Python values as the JSON that rules read."""

from __future__ import annotations

import dataclasses
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from enum import Enum
from math import isfinite
from pathlib import PurePath
from typing import Any
from uuid import UUID

SCALARS = frozenset({str, int, float, bool, type(None)})

_ALWAYS_JSON = SCALARS - {float}

_UNREADABLE = object()
"""The engine denies an event that holds this, and still updates its state."""


def argument_json(value: Any) -> Any:
    """A value with no exact JSON form is left as it is, so that the call is denied."""
    return _guarded(value, exact=True)


def answer_json(value: Any) -> Any:
    """A value with no JSON form is read as its text, which is what a model would be shown."""
    return value if type(value) is str else _guarded(value, exact=False)


def other_texts(value: Any) -> list[str]:
    """What a model might be shown of an object, beyond its JSON: an excluded field, say, is in its `str`."""
    if _is_plain(value):
        return []
    texts = [str(value)]
    if hasattr(value, "__pydantic_serializer__"):
        with suppress(ValueError):
            texts.append(value.__pydantic_serializer__.to_json(value).decode())
    return texts


def _is_plain(value: Any) -> bool:
    if type(value) is dict or isinstance(value, list) or type(value) is tuple:
        return all(map(_is_plain, value.values() if type(value) is dict else value))
    return type(value) in SCALARS


def _guarded(value: Any, *, exact: bool) -> Any:
    try:
        return _convert(value, exact)
    except Exception:  # It holds itself, or a method of its own failed.
        return _UNREADABLE


def _convert(value: Any, exact: bool) -> Any:
    kind = type(value)
    if kind in SCALARS:
        return value if exact or kind is not float or isfinite(value) else str(value)
    if kind is dict or isinstance(value, Mapping):
        fields = {
            key if type(key) is str else _key(key): item if type(item) in _ALWAYS_JSON else _convert(item, exact)
            for key, item in value.items()
        }
        return fields if len(fields) == len(value) else _UNREADABLE
    match value:
        case list() | tuple() | set() | frozenset():
            return [_convert(item, exact) for item in value]
        case Enum():
            return _convert(value.value, exact)
        case PurePath() | UUID():
            return str(value)
        case date() | time():
            return value.isoformat()
        case Decimal() if value.is_finite() and Decimal(repr(float(value))) == value:
            return float(value)
        case _ if not exact and dataclasses.is_dataclass(kind) and hasattr(kind, "__pydantic_serializer__"):
            return _convert(
                value.__pydantic_serializer__.to_python(value, by_alias=True), exact
            )  # Computed fields too.
        case _ if dataclasses.is_dataclass(kind):
            return {field.name: _convert(getattr(value, field.name), exact) for field in dataclasses.fields(value)}
        case _ if hasattr(kind, "model_dump"):
            # Not in Pydantic's JSON mode, where a decimal is a string.
            return _convert(value.model_dump(by_alias=True), exact)
        case _ if kind.__module__.startswith("pydantic") and hasattr(value, "unicode_string"):
            return str(value)  # A URL.
        case _ if exact:
            return value
        case Iterator() | AsyncIterator():
            return _UNREADABLE  # Reading it would use it up.
        case bytes() | bytearray():
            return value.decode(errors="replace")
    return "".join(str(value))  # Joining gives a plain `str`, even for a subclass.


def _key(key: Any) -> str:
    return str(_convert(key, exact=False))
