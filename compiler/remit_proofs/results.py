"""What a comparison of two plans found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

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


class VerdictMove(NamedTuple):
    """The old and the new verdict, each as its position in `VERDICTS`."""

    old: int
    new: int

    @property
    def what(self) -> str:
        return "verdict"

    @property
    def loosens(self) -> bool:
        return self.new < self.old

    def __str__(self) -> str:
        return f"{VERDICTS[self.old]} → {VERDICTS[self.new]}"


class ObligationMove(NamedTuple):
    """A change in what a decision obliges the host to do: what it must mask, or whose approval it must get."""

    what: Literal["redactions", "approvers"]
    loosens: bool

    def __str__(self) -> str:
        if self.what == "redactions":
            return "masked → shown" if self.loosens else "shown → masked"
        return "easier approval" if self.loosens else "harder approval"


Move: TypeAlias = VerdictMove | ObligationMove

MOVES: tuple[Move, ...] = (
    VerdictMove(DENY, ALLOW), VerdictMove(ASK, ALLOW), VerdictMove(DENY, ASK),
    ObligationMove("approvers", True), ObligationMove("redactions", True),
    VerdictMove(ALLOW, DENY), VerdictMove(ASK, DENY), VerdictMove(ALLOW, ASK),
    ObligationMove("approvers", False), ObligationMove("redactions", False),
)  # fmt: skip


class Change(NamedTuple):
    situation: Situation
    move: Move
    findings: Sequence[Finding]  # The stricter side's, which make the difference.
    events: Sequence[dict[str, Any]]  # From an empty state, the last of them shows the move.
    verdicts: tuple[str, str]  # The old and the new one of that last event.
    approved: Sequence[int] = ()  # The positions of the earlier events whose `ask` a person approves.

    def to_dict(self) -> dict[str, Any]:
        rules, (old, new) = sorted({finding.rule for finding in self.findings}), self.verdicts
        tool = self.events[-1].get("tool") or self.situation.tool
        obligation = self.move._asdict() if isinstance(self.move, ObligationMove) else {}
        example = {"events": list(self.events), **({"approved": list(self.approved)} if self.approved else {})}
        return {"tool": tool, "old": old, "new": new, **obligation, "rules": rules, **example}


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

    def to_dict(self) -> dict[str, Any]:
        return {"tool": self.situation.tool if self.situation else None, "reason": self.reason}


class Diff(NamedTuple):
    changes: Sequence[Change]  # Loosened first.
    undecided: Sequence[Undecided]
    unchanged_tools: int
    cautions: Sequence[str]  # What can loosen outside the proof: in a state that is in use, or under a baseline.
    notes: Sequence[str]  # Other differences that the proof does not cover.

    @property
    def result(self) -> str:
        return "changed" if self.changes else "undecided" if self.undecided else "same"

    @property
    def may_loosen(self) -> bool:
        moves = [*(change.move for change in self.changes), *(move for each in self.undecided for move in each.moves)]
        return bool(self.cautions) or any(move.loosens for move in moves)

    def to_dict(self) -> dict[str, Any]:
        """`changes` holds only examples that replay as they stand. Those that need an approval have their own key."""
        optional = {
            "changes_after_approval": [each.to_dict() for each in self.changes if each.approved],
            "cautions": list(self.cautions),
            "notes": list(self.notes),
        }
        return {
            "result": self.result,
            "changes": [each.to_dict() for each in self.changes if not each.approved],
            "undecided": [each.to_dict() for each in self.undecided],
            **{key: items for key, items in optional.items() if items},
        }
