"""Masks places in a copy of an event."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from remit_engine.decision import Redaction

MASK = "[redacted]"


def mask(event: Any, redactions: Iterable[Redaction], filler: str = MASK) -> Any:
    """A copy of the event with these places masked. Parts that are not masked are shared with it."""
    tree: dict[Any, Any] = {}
    for path, start, end in redactions:
        branch = tree
        for step in path.split("/")[1:]:
            branch = branch.setdefault(step.replace("~1", "/").replace("~0", "~"), {})
        branch.setdefault(None, []).append((start, end))
    return _masked(event, tree, filler) if tree else event


def _masked(value: Any, branch: dict[Any, Any], filler: str) -> Any:
    if None in branch:
        spans = branch[None]
        return _masked_text(value, spans, filler) if type(value) is str and (None, None) not in spans else filler
    if type(value) is list:
        return [_masked(item, branch[str(at)], filler) if str(at) in branch else item for at, item in enumerate(value)]
    if type(value) is dict and branch.keys() <= value.keys():
        return {key: _masked(item, branch[key], filler) if key in branch else item for key, item in value.items()}
    return filler  # The place cannot be found, as when a key held a lone surrogate. Too much is the safe side.


def _masked_text(text: str, spans: Iterable[tuple[int, int]], filler: str) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], filler]
        position = max(position, end)
    return "".join(pieces) + text[position:]
