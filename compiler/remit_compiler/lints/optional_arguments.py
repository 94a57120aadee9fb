"""Warns of a `deny` that the agent can avoid by leaving out an optional argument.

Text that is only searched, lists and flags are not reported: without them the call has nothing to object to.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from remit_compiler.lints.conditions import Conditions, Field, objects
from remit_compiler.types import Type
from remit_engine.functions import kinds
from remit_engine.plan.model import Clause, Objection
from remit_engine.plan.selection import RuleIndex
from remit_lang.diagnostics.model import Diagnostic

if TYPE_CHECKING:
    from remit_compiler import Compiled


def avoidable_denials(compiled: Compiled) -> Iterator[Diagnostic]:
    conditions = Conditions(compiled.plan.nodes)
    guarded = [rule for rule in compiled.plan.rules if any(map(conditions.guards, rule.clauses))]
    index, everything = RuleIndex(guarded), RuleIndex(compiled.plan.rules)
    reported: set[str] = set()
    for name, tool in sorted(compiled.catalogue.tools.items()):
        for rule in index.selecting("tool_call", name, tool.effects):
            for clause in rule.clauses:
                for field in () if clause.at in reported else _avoiding_fields(clause, conditions):
                    if _may_be_left_out(field, tool.arguments.type):
                        rules = everything.selecting("tool_call", name, tool.effects)
                        if not _absence_is_handled(field, [c for each in rules for c in each.clauses], conditions):
                            reported.add(clause.at)
                            yield _warning(compiled, clause, name, ".".join(("args", *field)))


def _avoiding_fields(clause: Clause, conditions: Conditions) -> list[Field]:
    if clause.action != "deny" or clause.when is None:
        return []
    owners = {field[: end + 1] for field in conditions.tested(clause) for end in range(len(field))}
    return sorted(
        field for field in conditions.guards(clause) & owners if conditions.without(clause.when, field) is False
    )


def _may_be_left_out(field: Field, type_: Type) -> bool:
    """False, too, for a tool that has no such argument, which is the other use of `has`."""
    optional = False
    for step in field:
        inner = (type_.fields or {}).get(step)
        if inner is None:
            return type_.fields is None
        type_, optional = inner, optional or inner.optional
    return optional and type_.kind not in (kinds.BOOL, kinds.LIST)


def _absence_is_handled(field: Field, clauses: Sequence[Clause], conditions: Conditions) -> bool:
    """Whether some clause that tests `has` of the field can still fire when it is absent."""
    return any(
        objects(clause)
        and isinstance(clause, Objection)
        and clause.when is not None
        and field in conditions.guards(clause)
        and conditions.without(clause.when, field) is not False
        for clause in clauses
    )


def _warning(compiled: Compiled, clause: Clause, tool: str, field: str) -> Diagnostic:
    message = f"a call of `{tool}` avoids this clause by leaving out `{field}`"
    fix = f"say what its absence means, with `{field} ?? …`, or object to that too: `deny when not has({field}) or …`"
    return Diagnostic("W004", compiled.span(clause.at), message, fix)
