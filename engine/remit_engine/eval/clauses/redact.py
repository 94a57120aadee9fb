"""A `redact` clause, compiled to a function that lists the places to mask.

Places are found in the event as it was sent, so a call that fails its schema is still masked before it is stored.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, TypeAlias

from remit_engine.decision import Redaction
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.eval.expressions import Expressions
from remit_engine.events.model import EVENT_KEYS, text_keys
from remit_engine.redaction.find import find_field, find_matches, in_order

Redactor: TypeAlias = Callable[[EvalContext], Iterable[Redaction]]
RedactClauses: TypeAlias = Sequence[tuple[CompiledExpr, Redactor]]  # Each with its condition.


def redactions(clauses: RedactClauses, ctx: EvalContext) -> tuple[list[Any], list[Redaction]]:
    """The value of each clause's condition, and the places that the clauses name."""
    truths = [when(ctx) for when, _ in clauses]
    finders = (find for (_, find), truth in zip(clauses, truths, strict=True) if truth is not False)
    return truths, in_order(place for find in finders for place in find(ctx))


def answered_call_redactions(clauses: RedactClauses, result: EvalContext) -> list[Redaction]:
    """A tool's result repeats its call's arguments. These are the places that the call's clauses name in them."""
    if not clauses or result.sent.get("arguments") is None:
        return []
    call, as_call = EvalContext(), {"kind": "tool_call", "tool": result.sent["source"], "content": None, "result": None}
    call.state, call.sent, call.fields = result.state, result.sent | as_call, result.fields | as_call
    return [place for place in redactions(clauses, call)[1] if place.path.startswith("/arguments")]


def redactor(expressions: Expressions, index: int) -> Redactor:
    if expressions.traits[index].constant:
        patterns = expressions.constant(index)
        if patterns == []:
            return lambda _: ()
        find = import_module("remit_engine.functions.text.patterns").finder(
            patterns if type(patterns) is list else [patterns]
        )
        return lambda ctx: (
            place for key in text_keys(ctx.sent["kind"]) for place in find_matches(find, ctx.sent.get(key), f"/{key}")
        )
    steps: list[Any] = []
    while (node := expressions.nodes[index]).op != "name":
        steps.insert(0, node.value if node.op == "field" else expressions.constant(node.operands[1]))
        index = node.operands[0]
    if node.value == "content":
        return lambda ctx: (place for key in text_keys(ctx.sent["kind"]) for place in find_field(ctx.sent, [key]))
    return lambda ctx: find_field(ctx.sent, [EVENT_KEYS[node.value], *steps])
