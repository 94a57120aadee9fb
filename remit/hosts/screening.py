"""What a host may pass on after a report: the text itself, a masked copy, or the reason why it is withheld."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from remit.answers import as_text, text_slots
from remit.hosts import wording
from remit_engine import Decision, Finding, Redaction, mask

_NOUNS = {"context": "this result", "input": "this message", "output": "this answer", "usage": "this answer"}


class Screened(NamedTuple):
    """`value` is what to pass on. It is `changed` if it was masked, or is the reason why it was `withheld`."""

    value: Any
    changed: bool = False
    withheld: bool = False
    findings: Sequence[Finding] = ()
    places: Sequence[Redaction] = ()  # What was masked.
    note: str = ""  # An approver's, to be passed on with it.

    def field(self, key: str) -> Screened:
        """Narrow a screened report to one of its fields."""
        return self if self.withheld else self._replace(value=self.value[key])

    def split(self, pieces: Sequence[str], between: str = "\n") -> list[str]:
        """The text that was screened was these pieces, joined. Give each piece with its own share of the masks.

        If the text was withheld, or masked as a whole or as JSON, the first piece gets it all and the rest are empty.
        """
        if not self.changed:
            return list(pieces)
        if not self.places or any(place.start is None or place.path.count("/") > 1 for place in self.places):
            return [as_text(self.value) if at == 0 else "" for at in range(len(pieces))]
        pending = sorted(((place.start or 0, place.end or 0) for place in self.places), reverse=True)
        masked, offset = [], 0
        for piece in pieces:
            end, spans = offset + len(piece), []
            while pending and pending[-1][0] < end:
                spans.append(pending.pop())
            inside = [Redaction("", max(a - offset, 0), min(b, end) - offset) for a, b in spans if b > offset]
            masked.append(mask(piece, inside) if piece else piece)
            pending += [span for span in spans if span[1] > end]  # A match may run on into the next piece.
            offset = end + len(between)
        return masked

    def in_parts(self, parts: list[Any]) -> list[Any]:
        """The text that was screened was `join_parts(parts)`. Give a copy of the parts with only their text changed."""
        parts = deepcopy(parts)
        slots = list(text_slots(parts))
        for (holder, key), text in zip(slots, self.split([holder[key] for holder, key in slots]), strict=True):
            holder[key] = text
        return [part for part in parts if part.get("text") != ""]  # Some providers refuse an empty text part.


def screen(kind: str, fields: dict[str, Any], status: str, decision: Decision) -> Screened:
    """Apply a decision to a report's fields. `status` is its record's, and observe mode changes nothing."""
    if status == "observed":
        return Screened(fields)
    if status not in ("allowed", "approved"):
        return withhold(kind, decision.findings)
    places = [place for place in decision.redactions if place.path.startswith(("/content", "/result"))]
    return Screened(mask(fields, places), changed=bool(places), places=places)


def screen_unescaped(text: str, check: Callable[[str], Screened]) -> Screened:
    """Screen a typed answer's JSON as its reader will have it: a `\\n` or a `\\u00e9` there would hide a match."""
    if "\\" not in text or not text.lstrip().startswith(("{", "[")):
        return check(text)
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return check(text)
    # Every second piece is what a string holds.
    pieces = re.split(r'"((?:[^"\\]|\\.)*+)"', text)
    pieces[::2] = [f'"{piece}"' for piece in pieces[::2]]
    pieces[0] = pieces[0][1:]
    pieces[-1] = pieces[-1][:-1]
    pieces[1::2] = [json.loads(f'"{piece}"') for piece in pieces[1::2]]
    screened = check("".join(pieces))
    if screened.withheld or not screened.changed:
        return screened if screened.withheld else Screened(text)
    pieces = screened.split(pieces, between="")
    pieces[1::2] = [json.dumps(piece, ensure_ascii=False)[1:-1] for piece in pieces[1::2]]
    return Screened("".join(pieces), changed=True)


def withhold(kind: str, findings: Sequence[Finding]) -> Screened:
    return Screened(f"Remit withheld {_NOUNS[kind]}: {wording.objections(findings)}", True, True, findings)
