"""What a comparison of two plans found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from remit_engine.decision import Finding

VERDICTS = ("allow", "ask", "deny")
ALLOW, ASK, DENY = range(3)


class Situation(NamedTuple):
    """The events of one kind that concern one tool. With no tool: any that neither catalogue lists."""

    kind: str
    tool: str | None = None

    def __str__(self) -> str:
        if self.kind == "tool_call":
            return self.tool or "unlisted tools"
        return f"result of {self.tool}" if self.tool else self.kind


class Move(NamedTuple):
    """Two verdicts, each as its position in `VERDICTS`."""

    old: int
    new: int

    @property
    def loosens(self) -> bool:
        return self.new < self.old

    def __str__(self) -> str:
        return f"{VERDICTS[self.old]} → {VERDICTS[self.new]}"


MOVES = (Move(DENY, ALLOW), Move(ASK, ALLOW), Move(DENY, ASK), Move(ALLOW, DENY), Move(ASK, DENY), Move(ALLOW, ASK))


class Change(NamedTuple):
    situation: Situation
    move: Move
    findings: Sequence[Finding]  # Those that make the stricter of the two verdicts.
    events: Sequence[dict[str, Any]]  # From an empty state, the last of them gets the two verdicts.

    def to_dict(self) -> dict[str, Any]:
        last, (old, new) = self.events[-1], self.move
        rules = sorted({finding.rule for finding in self.findings})
        tool = last.get("tool") or self.situation.tool
        return {"tool": tool, "old": VERDICTS[old], "new": VERDICTS[new], "rules": rules, "events": list(self.events)}


class Undecided(NamedTuple):
    situation: Situation | None  # `None` if it concerns every event.
    moves: Sequence[Move]  # Those that were neither ruled out nor shown.
    cause: str

    @property
    def reason(self) -> str:
        moves = "any change" if len(self.moves) == len(MOVES) else ", ".join(map(str, self.moves))
        is_told_by_tool = self.situation is None or (self.situation.kind == "tool_call" and self.situation.tool)
        where = "" if is_told_by_tool else f" for {self.situation}"
        return f"{moves} could not be ruled out{where}: {self.cause}"

    def without(self, shown: Change) -> Undecided | None:
        moves = [move for move in self.moves if (self.situation, move) != (shown.situation, shown.move)]
        return self._replace(moves=moves) if moves else None

    def to_dict(self) -> dict[str, Any]:
        return {"tool": self.situation.tool if self.situation else None, "reason": self.reason}


class Diff(NamedTuple):
    changes: Sequence[Change]  # Loosened first.
    undecided: Sequence[Undecided]
    unchanged_tools: int
    notes: Sequence[str]  # What differs besides verdicts.

    @property
    def result(self) -> str:
        return "changed" if self.changes else "undecided" if self.undecided else "same"

    @property
    def may_loosen(self) -> bool:
        moves = [*(change.move for change in self.changes), *(move for each in self.undecided for move in each.moves)]
        return any(move.loosens for move in moves)

    def to_dict(self) -> dict[str, Any]:
        changes, undecided = [each.to_dict() for each in self.changes], [each.to_dict() for each in self.undecided]
        return {"result": self.result, "changes": changes, "undecided": undecided}
