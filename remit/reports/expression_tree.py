"""A clause's expression as a tree for `remit explain`: each part, its value, and the events behind its marks."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from remit.reports import colours as paint
from remit.reports.excerpts import Veil, excerpt, heading_of
from remit.reports.terminal import count, safe
from remit_engine import Part, State, Unknown, numbers, shorten

VALUE_WIDTH = 160
_SHOWN_ORIGINS = 3


class PartPrinter:
    """`origins` holds, for each cell of memory, the event that last wrote it."""

    def __init__(self, origins: State, veil: Veil) -> None:
        self._origins = origins
        self._veil = veil

    def lines(self, part: Part, indent: str, label: str = "") -> Iterator[str]:
        value = shorten(self._spell(part.value), VALUE_WIDTH)
        yield f"{indent}{label}{safe(part.text)} {paint.dim('→')} {safe(value)}"
        notes = self._origin_notes(part)
        yield from (f"{indent}  {safe(note)}" for note in notes[:_SHOWN_ORIGINS])
        if len(notes) > _SHOWN_ORIGINS:
            yield f"{indent}  and {count(len(notes) - _SHOWN_ORIGINS, 'more event')}"
        for inner in part.parts:
            yield from self.lines(inner, indent + "  ")

    def _origin_notes(self, part: Part) -> list[str]:
        """Of the cells that this part reads itself. A name's head cell is `mark:NAME`; a value's has a third piece."""
        inner = {cell for each in part.parts for cell in each.cells}
        pieces = {address: address[1].split(":") for address in part.cells if address not in inner}
        by_value = {name for _, name, *value in pieces.values() if value}
        in_doubt = isinstance(part.value, Unknown)
        verb = "last changed" if part.value is False or in_doubt else "set"
        notes = (
            f"{name} was {verb} by {heading_of(origin)}"
            for (scope, cell), (_, name, *value) in pieces.items()
            # Any value's mark moves the head, so it tells nothing of one value, unless it put them all in doubt.
            if (origin := (self._origins.get(scope) or {}).get(cell)) and (value or name not in by_value or in_doubt)
        )
        return list(dict.fromkeys(notes))

    def _spell(self, value: Any, depth: int = 0) -> str:
        """A value as a ruleset would write it, masked. What is past the width is not worked out."""
        if isinstance(value, Unknown):
            return "unknown" if depth else f"unknown ({value})"
        if value is None:
            return "null" if depth else "absent"
        if isinstance(value, bool):
            return json.dumps(value)
        if isinstance(value, int | float | Decimal):
            return self._veil.number(numbers.spell(value))
        if not isinstance(value, list | dict):
            text = excerpt(self._veil.text(str(value)), VALUE_WIDTH)
            return json.dumps(text, ensure_ascii=False) if isinstance(value, str) else text
        text = ""
        for item in value:
            if len(text) > VALUE_WIDTH:
                break
            text += ", " * bool(text) + self._spell(item, depth + 1)
            if isinstance(value, dict):
                text += f": {self._spell(value[item], depth + 1)}"
        return f"[{text}]" if isinstance(value, list) else f"{{{text}}}"
