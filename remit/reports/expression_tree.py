"""A clause's expression as a tree for `remit explain`: each part, its value, and the events behind its marks."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from remit.reports import colours as paint
from remit.reports.excerpts import excerpt, heading_of
from remit.reports.terminal import count, safe
from remit.reports.value_masker import ValueMasker, fold
from remit_engine import MASK, Part, State, Tuple, Unknown, numbers, shorten

VALUE_WIDTH = 160
_SHOWN_ORIGINS = 3


class PartPrinter:
    """`origins` holds the event that last wrote each cell of memory. `shown` is the explained event, masked."""

    def __init__(self, origins: State, masker: ValueMasker, shown: dict[str, Any]) -> None:
        self._origins = origins
        self.masker = masker
        self._shown = fold(json.dumps(masker.value([*shown.values()]), ensure_ascii=False).replace(MASK, ""))

    def lines(self, part: Part, indent: str, label: str = "") -> Iterator[str]:
        value = shorten(self._spell(part.value, derived=self._reads_masked(part)), VALUE_WIDTH)
        yield f"{indent}{label}{safe(part.text)} {paint.dim('→')} {safe(value)}"
        notes = self._origin_notes(part)
        yield from (f"{indent}  {safe(note)}" for note in notes[:_SHOWN_ORIGINS])
        if len(notes) > _SHOWN_ORIGINS:
            yield f"{indent}  and {count(len(notes) - _SHOWN_ORIGINS, 'more event')}"
        for inner in part.parts:
            yield from self.lines(inner, indent + "  ")

    def _origin_notes(self, part: Part) -> list[str]:
        """Which events wrote the state that this part itself reads."""
        inner = {cell for each in part.parts for cell in each.cells}
        own = [address for address in part.cells if address not in inner]
        by_value = {address.name for address in own if address.is_entry}
        in_doubt = isinstance(part.value, Unknown)
        verb = "last changed" if part.value is False or in_doubt else "set"
        notes = (
            f"{each.name} was {verb} by {heading_of(origin)}"
            for each in own
            # Marking any value writes the name's head, so that explains one value only if it made them all unknown.
            if (origin := (self._origins.get(each.scope) or {}).get(each.cell))
            and (each.is_entry or each.name not in by_value or in_doubt)
        )
        return list(dict.fromkeys(notes))

    def _reads_masked(self, part: Part) -> bool:
        return any(self._holds_masked(inner.value) or self._reads_masked(inner) for inner in part.parts)

    def _holds_masked(self, value: Any) -> bool:
        value = [*value.items] if isinstance(value, Tuple) else value
        if isinstance(value, list | dict):
            return any(map(self._holds_masked, value.values() if isinstance(value, dict) else value))
        return not isinstance(value, Unknown | bool | None) and self.masker.text(_text(value)) != _text(value)

    def _masked(self, text: str, derived: bool) -> str:
        """What was computed from a masked value may give it away, so only text that is shown anyway stays."""
        masked = self.masker.text(text)
        if derived or self.masker.holds_part(text):
            return masked if all(fold(piece) in self._shown for piece in masked.split(MASK)) else MASK
        return masked

    def _spell(self, value: Any, depth: int = 0, *, derived: bool) -> str:
        """A value as a ruleset would write it, masked. What is past the width is not worked out."""
        if isinstance(value, Unknown):
            return "unknown" if depth else f"unknown ({value})"
        if value is None:
            return "null" if depth else "absent"
        if isinstance(value, bool):
            return json.dumps(value)
        if isinstance(value, Tuple):
            return f"({', '.join(self._spell(item, depth + 1, derived=derived) for item in value.items)})"
        if not isinstance(value, list | dict):
            text = excerpt(self._masked(_text(value), derived), VALUE_WIDTH)
            return json.dumps(text, ensure_ascii=False) if isinstance(value, str) else text
        text = ""
        for item in value:
            if len(text) > VALUE_WIDTH:
                break
            text += ", " * bool(text) + self._spell(item, depth + 1, derived=derived and isinstance(value, list))
            if isinstance(value, dict):
                text += f": {self._spell(value[item], depth + 1, derived=derived)}"
        return f"[{text}]" if isinstance(value, list) else f"{{{text}}}"


def _text(value: object) -> str:
    return numbers.spell(value) if isinstance(value, int | float | Decimal) else str(value)
