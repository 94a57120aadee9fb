"""Keeps what `redact` masks out of the state, where even a digest would let a short secret be guessed.

Each value that is about to be stored is evaluated again on the masked event. If that gives the same result, the value
does not depend on a masked place. Otherwise it is stored as unknown.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from remit_engine.decision import Redaction
from remit_engine.eval.clauses.writes import Write
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.eval.loops import MAX_STEPS
from remit_engine.functions.equality import identify
from remit_engine.plan.model import Mark, Node, Plan, Redact
from remit_engine.redaction.mask import mask
from remit_engine.unknown import Unknown

_MASKED = Unknown("it was redacted")
_FILLER = "[masked]"  # Not `MASK`, so that a field which arrives already masked is not taken for a real value.
_TEXT_NAMES = frozenset({"args", "content", "result"})


def masked_context(ctx: EvalContext, places: Sequence[Redaction]) -> EvalContext:
    masked = EvalContext()
    masked.state, masked.sent = ctx.state, mask(ctx.sent, places, _FILLER)
    masked.fields = mask(ctx.fields, places, _FILLER)
    return masked


def names_read(nodes: Sequence[Node], index: int) -> set[str]:
    """The names of the event, such as `args` and `actor`, that an expression reads."""
    waiting, seen = [index], {index}
    while waiting:
        unseen = set(nodes[waiting.pop()].operands) - seen
        seen |= unseen
        waiting += unseen
    return {nodes[each].value for each in seen if nodes[each].op == "name"}


def maskable_names(plan: Plan) -> set[str]:
    """The names of the event under which one of the plan's `redact` clauses may mask something."""
    names: set[str] = set()
    for clause in (clause for rule in plan.rules for clause in rule.clauses if isinstance(clause, Redact)):
        read = names_read(plan.nodes, clause.what)  # None, for patterns.
        names |= _TEXT_NAMES if read <= _TEXT_NAMES else read
    return names


def without_masked(write: Write, masked: EvalContext) -> Write:
    """The write, with an unknown for each key and value that depends on a masked place."""
    writer = write.writer
    masked.steps_left = MAX_STEPS
    if isinstance(writer.clause, Mark):
        if writer.value is None:
            return write
        shown = {*map(identify, write._replace(value=writer.value(masked)).values() or ())}
        values = write.values() or ()
        kept = [value for value in values if identify(value) in shown]
        return write._replace(value=kept if len(kept) == len(values) else [*kept, _MASKED])

    def unless_masked(value: Any, expression: CompiledExpr | None) -> Any:
        shown = expression and expression(masked)
        if type(value) is list and type(shown) is list and len(value) == len(shown):
            return [*map(_if_same, value, shown)]
        return _if_same(value, shown)

    return write._replace(key=unless_masked(write.key, writer.key), value=unless_masked(write.value, writer.value))


def _if_same(value: Any, shown: Any) -> Any:
    identity = identify(value)
    return value if not isinstance(identity, Unknown) and identity == identify(shown) else _MASKED
