"""Finds the places in a value that a `redact` names, as JSON Pointers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from remit_engine import numbers
from remit_engine.decision import Redaction
from remit_engine.unknown import Unknown

_Finder: TypeAlias = Callable[[str], list[tuple[int, int]] | None]


def pointer(parent: str, key: str | int) -> str:
    return f"{parent}/{str(key).replace('~', '~0').replace('/', '~1')}"


def find_matches(find: _Finder, value: Any, path: str) -> Iterator[Redaction]:
    if type(value) is str:
        spans = find(value)
        yield from [Redaction(path)] if spans is None else (Redaction(path, *span) for span in spans)
    elif type(value) is list:
        for position, item in enumerate(value):
            yield from find_matches(find, item, f"{path}/{position}")
    elif type(value) is dict:
        # A pointer to a key that matches would itself hold the match, so the whole object goes.
        if any(find(key) != [] for key in value):
            yield Redaction(path)
        else:
            for key, item in value.items():
                yield from find_matches(find, item, pointer(path, key))
    elif type(value) is Unknown or (type(value) in (int, float) and find(numbers.spell(value)) != []):
        yield Redaction(path)


def find_field(value: Any, steps: Sequence[Any]) -> list[Redaction]:
    """The field's place or, where the way to it is not as declared, the last place on that way."""
    path = ""
    for step in steps:
        if type(value) is not (dict if type(step) is str else list):
            break
        value = value.get(step) if type(value) is dict else value[int(step)] if step < len(value) else None
        path = pointer(path, step)
        if value is None:
            return []
    return [Redaction(path)]


def in_order(redactions: Iterable[Redaction]) -> list[Redaction]:
    return sorted(set(redactions), key=lambda place: (place.path, place.start or 0, place.end or 0))
