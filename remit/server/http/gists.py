"""The start of an event's values: enough for a list to tell one record from the next."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from remit_engine import shorten

MAX_ARGUMENTS = 6
ARGUMENT_CHARACTERS = 60
TEXT_CHARACTERS = 200


def gist_of(event: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Pairs of an argument's name and its JSON, or one pair with no name. The event must be masked already.

    Short values come first, so that a long text never pushes an amount out of sight.
    """
    key = next(
        (key for key in ("content", "result", "arguments", "reported_cost_usd") if event.get(key) is not None), None
    )
    value = {} if key is None else event[key]
    if key not in ("arguments", None) or not isinstance(value, dict):
        return [("", shorten(value if isinstance(value, str) else _spell(value), TEXT_CHARACTERS))]
    pairs = sorted(
        ((name, _spell(item)) for name, item in value.items()), key=lambda pair: len(pair[1]) > ARGUMENT_CHARACTERS
    )
    shown = [
        (shorten(name, ARGUMENT_CHARACTERS), shorten(text, ARGUMENT_CHARACTERS)) for name, text in pairs[:MAX_ARGUMENTS]
    ]
    return shown if len(shown) == len(pairs) else [*shown, ("", f"and {len(pairs) - len(shown):,} more")]


def _spell(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
