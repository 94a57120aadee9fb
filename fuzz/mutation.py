"""Mutates JSON as a tree. Nearly every mutation of its bytes is no JSON, and so never gets past the parser."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

_ODD = (None, True, 0, -1, 1.5, 1e300, 10**30, "", " ", "a\nb", '"\\/*#', "\u202e", "\ud800", "/..", [], {}, [[]], [{}])


def mutate_json(data: bytes, rng: Random, mutate_bytes: Callable[[bytes], bytes]) -> bytes | None:
    """With one value or key of one line changed. `None` if the lines are not JSON, and now and then anyway."""
    try:
        lines = [json.loads(line) for line in data.splitlines()]
        places = list(_places(lines))
    except (ValueError, RecursionError):
        return None
    if not places or rng.random() < 0.1:
        return None

    def mutated(text: str) -> str:
        return mutate_bytes(text.encode(errors="replace") or b"a").decode(errors="replace")

    (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
    borrowed = json.loads(json.dumps(other[other_key]))
    match rng.randrange(6):
        case 0:
            del holder[key]
        case 1:
            holder[key] = borrowed
        case 2 if isinstance(holder, list):
            holder.insert(key, json.loads(json.dumps(holder[key])))
        case 2:
            holder[rng.choice([mutated(key), str(other_key)])] = holder.pop(key)
        case 3 | 4 if isinstance(holder[key], str):
            holder[key] = mutated(holder[key])
        case _:
            holder[key] = rng.choice(_ODD)
    return "\n".join(map(json.dumps, lines)).encode()


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
