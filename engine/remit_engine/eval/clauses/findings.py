"""The findings that a clause can make. They are built once, when the clause is compiled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from remit_engine.decision import EngineRule, Finding, Quorum
from remit_engine.eval.context import EvalContext
from remit_engine.plan.model import Limit, Objection, position_of
from remit_engine.plan.selection import is_waivable
from remit_engine.unknown import NOT_A_TRUTH, Unknown


class Fired(NamedTuple):
    """A finding. The fields before it are its sort key."""

    leniency: int
    order: tuple[str, str, int, int]
    id: str  # Names the clause, whatever the layout of the sources.
    finding: Finding
    needs: Sequence[str] = ()
    missing_key: str | None = None
    is_waivable: bool = False
    quorum: Quorum | None = None


_LENIENCY = {"deny": 0, "ask": 1, "warn": 2}
_COMMAND_ARGUMENTS = ("command", "cmd", "line", "script", "file_path", "notebook_path", "content", "new_string")
_UNCONDITIONAL = {"deny": "this is never allowed", "ask": "this always needs approval", "warn": "this always warns"}


def engine_finding(rule: EngineRule, action: str, message: str, unknown: Unknown | None = None) -> Fired:
    finding = Finding(rule.value, action, None, message, None if unknown is None else str(unknown))
    return Fired(_LENIENCY[action], (rule.value, "", 0, 0), rule.value, finding, is_waivable=action == "ask")


def with_place(fired: Fired, ctx: EvalContext) -> Fired:
    """Adds where the command that settled the condition stands in the call's arguments. Its text stays out."""
    arguments = ctx.sent.get("arguments")
    if type(arguments) is dict:
        # A finding may not carry a name that the agent made up, so only the usual ones count.
        texts = [(name, text) for name in _COMMAND_ARGUMENTS if type(text := arguments.get(name)) is str]
        for excerpt in filter(None, ctx.deciding_item.excerpts()):
            for name, text in texts:
                if (start := text.find(excerpt)) >= 0:
                    place = f"/arguments/{name}#char={start},{start + len(excerpt)}"
                    return fired._replace(finding=fired.finding._replace(place=place))
    return fired


def _message(clause: Objection | Limit) -> str:
    condition = clause.text.removeprefix(f"{clause.action} when ").removesuffix(" if unknown ask")
    return clause.because or _UNCONDITIONAL.get(condition, condition)


class Check:
    """An objection or a limit, ready to make its findings."""

    def __init__(self, rule: str, position: int, clause: Objection | Limit, *, loops: bool = False) -> None:
        self.clause = clause
        self.loops = loops  # Its condition has a loop, and so sets `EvalContext.deciding_item`.
        finding = Finding(rule, str(clause.action), clause.at, _message(clause))
        order, id_ = (rule, *position_of(clause.at)), f"{rule}#{position}"
        self.fired = Fired(_LENIENCY[clause.action], order, id_, finding, is_waivable=is_waivable(clause))

    def fired_on(self, unknown: Unknown, action: str) -> Fired:
        _, order, id_, finding, *_ = self.fired
        return Fired(
            _LENIENCY[action],
            order,
            id_,
            Finding(finding.rule, str(action), finding.at, finding.message, str(unknown)),
            unknown.scores,
            is_waivable=self.fired.is_waivable and action == "ask",
        )

    def in_doubt(self, truth: object) -> Fired:
        """The finding of an objection whose condition is neither true nor false."""
        assert isinstance(self.clause, Objection)
        unknown = truth if isinstance(truth, Unknown) else NOT_A_TRUTH
        action = self.clause.if_unknown
        return self.fired_on(unknown, "ask" if action == "deny" and unknown.only_scores else action)
