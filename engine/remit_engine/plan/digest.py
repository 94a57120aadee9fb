"""The digest of a plan, which ignores layout, comments, order and the names of variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, TypeVar

from remit_engine.canonical import compact
from remit_engine.plan.model import Clause, Grant, Node, Plan, expression_fields, fields_of, plain_form

Part = TypeVar("Part", bound=Clause | Grant)


class ExprDigests(dict[int, str]):
    """A digest of each expression, by its position. Neither positions nor the names of variables have a part in it."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes

    def __missing__(self, position: int) -> str:
        op, value, operands = self._nodes[position]
        parts = [op, value[0] if op in ("for", "variable") else value, *[self[operand] for operand in operands]]
        meaning = self[position] = sha256(compact(parts).encode()).hexdigest()
        return meaning

    def of(self, part: Clause | Grant) -> str:
        fields = fields_of(with_expressions(part, self.__getitem__))
        return compact({name: value for name, value in fields.items() if name not in ("text", "at")})


def with_expressions(part: Part, change: Callable[[int], Any]) -> Part:
    """The clause or grant, with something else in place of the position of each expression."""
    held = {role: value for role in expression_fields(part) if (value := getattr(part, role)) is not None}
    changed: dict[str, Any] = {
        role: [*map(change, value)] if isinstance(value, Sequence) else change(value) for role, value in held.items()
    }
    return part._replace(**changed)  # type: ignore[return-value]


def digest_of(plan: Plan) -> str:
    digests = ExprDigests(plan.nodes)
    meaning = plain_form(plan._replace(digest="", nodes=(), schemas=(), grants=(), rules=())) | {
        "schemas": plan.schemas,
        "grants": sorted(set(map(digests.of, plan.grants))),
        "rules": [[*rule[:3], [*map(digests.of, rule.clauses)]] for rule in plan.rules],
    }
    return sha256(compact(meaning).encode()).hexdigest()
