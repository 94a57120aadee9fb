"""What each origin takes from a run's events. An origin that takes more passes more `from` tests."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from remit_engine.canonical import compact
from remit_engine.origins.sources import Narrowing, OriginUse
from remit_engine.plan.selection import fits
from remit_proofs.plans.side import Side, situations
from remit_proofs.results import Situation


class ReportPart(NamedTuple):
    """A part of some reports."""

    situation: Situation
    condition: Hashable  # What else decides whether it is read: its schema, or the glob that an unlisted tool fits.
    path: Sequence[str] = ()
    narrowing: str = ""

    def includes(self, other: ReportPart) -> bool:
        is_within = self.narrowing != Narrowing.IDS and other.path[: len(self.path)] == self.path
        return self == other or (is_within and other._replace(path=self.path) == self)


Parts: TypeAlias = frozenset[ReportPart]


def includes(wide: Parts, narrow: Parts) -> bool:
    return all(any(other.includes(part) for other in wide) for part in narrow - wide)


class Origins:
    """The origins of one plan or two."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._situations = situations(sides)
        self._in_use = {(side, origin) for side in sides for origin in side.origins}
        self._parts = cache(lambda side, origin: frozenset(self._find_parts(side, origin)))
        self.masked_differently: set[Situation] = set()
        """An origin leaves out what `redact` masks, so from these it may take other values under each plan."""

    def parts(self, side: Side, origin: OriginUse) -> Parts:
        """Equal only for origins that give the same answers."""
        parts = self._parts(side, origin)
        if not self.masked_differently or self.masked_differently.isdisjoint(self._noted_by(parts)):
            return parts
        return frozenset(part._replace(condition=(part.condition, side)) for part in parts)

    def every(self) -> list[Parts]:
        in_order = sorted(self._in_use, key=lambda each: (each[1], each[0].plan.digest))
        return list(dict.fromkeys(self.parts(*each) for each in in_order))

    def noted(self) -> set[Situation]:
        """The situations whose events can change what some origin holds."""
        return {situation for each in self._in_use for situation in self._noted_by(self._parts(*each))}

    def _noted_by(self, parts: Parts) -> set[Situation]:
        """A result does not vouch for what a call sent, so calls count too."""
        reports = {part.situation for part in parts}
        has_results = any(each.kind == "context" for each in reports)
        return reports | {each for each in self._situations if has_results and each.kind == "tool_call"}

    def _find_parts(self, side: Side, origin: OriginUse) -> Iterator[ReportPart]:
        if origin.has_input:
            yield ReportPart(Situation("input"), None)
        for source in origin.results:
            if source.by == "glob":
                yield ReportPart(Situation("context"), source.tools, source.path, source.narrowing)
            for situation in self._situations:
                tool = side.plan.tools.get(situation.tool or "")
                if fits(source.target, *situation, tool.effects if tool else ()):
                    schema = compact(side.schemas(situation).get("result"))
                    yield ReportPart(situation, schema, source.path, source.narrowing)
