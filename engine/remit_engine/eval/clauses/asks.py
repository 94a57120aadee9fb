"""Waivers, which lift an `ask` finding, and `ask N of "GROUP"`, which says who must approve one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from remit_engine.canonical import compact
from remit_engine.decision import Quorum, Waived
from remit_engine.eval.clauses.findings import Check, Fired
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.functions.text.unicode import fold
from remit_engine.plan.model import Action, Objection
from remit_engine.state.cells import digest
from remit_engine.unknown import WRONG_TYPE, Unknown, unknown_among


class CompiledWaiver(NamedTuple):
    when: CompiledExpr
    waived: Waived


class NamedApproval(NamedTuple):
    """An `ask N of "GROUP"` clause."""

    check: Check
    excluded: CompiledExpr | None

    def complete(self, ctx: EvalContext, fired: Fired) -> Fired:
        """Adds who must approve to the clause's finding, or denies if it cannot be told who must not."""
        clause = self.check.clause
        assert isinstance(clause, Objection)
        names = _names([] if self.excluded is None else self.excluded(ctx))
        if isinstance(names, Unknown):
            return self.check.fired_on(names.about("who may not approve"), Action.DENY)
        # If the facts come to exclude other people, an earlier approval no longer answers this finding.
        id_ = f"{fired.id}:{digest(compact(names))}"
        return fired._replace(id=id_, quorum=Quorum(fired.finding.rule, clause.approvers, clause.group, names, id_))


def _names(value: Any) -> tuple[str, ...] | Unknown:
    names = value if type(value) is list else [value]
    if all(type(name) is str for name in names):
        return tuple(sorted(set(map(fold, names))))
    doubt = unknown_among(names)
    return WRONG_TYPE if doubt is None else doubt


def apply_waivers(
    ctx: EvalContext, fired: Sequence[Fired], waivers: Mapping[str, Sequence[CompiledWaiver]]
) -> tuple[list[Fired], list[Waived]]:
    """The findings that still count, and the waivers that lifted the others. `waivers` is by the name of a rule."""
    kept: list[Fired] = []
    used: dict[Waived, None] = {}
    for each in fired:
        needs = set(each.needs)
        for when, waived in waivers.get(each.finding.rule, ()) if each.is_waivable else ():
            if (truth := when(ctx)) is True:
                used[waived] = None
                break
            if isinstance(truth, Unknown) and truth.only_scores:
                needs.update(truth.scores)
        else:
            kept.append(each._replace(needs=sorted(needs)) if needs else each)
    return kept, sorted(used)
