"""Digests of expressions that are equal for trivial rewrites, so that those need no solver."""

from __future__ import annotations

from hashlib import sha256

from remit_engine.canonical import compact
from remit_engine.functions.registry import TESTS
from remit_engine.plan.digest import ExprDigests

_COMMUTATIVE = ("and", "or", "==", "!=")
_MIRRORED = {">": "<", ">=": "<="}
_GIVE_A_TRUTH = (*_COMMUTATIVE, "not", "<", "<=", ">", ">=", "in", "any", "all", "has", "marked", "from")


class Meanings(ExprDigests):
    """By a node's position. Operand order, double negation and the name of an origin make no difference."""

    def __missing__(self, position: int) -> str:
        self[position] = self._meaning(position)
        return self[position]

    def _meaning(self, position: int) -> str:
        op, value, operands = self._nodes[position]
        if op == "not" and (inner := self._nodes[operands[0]]).op == "not":
            negated = self._nodes[inner.operands[0]].op
            if negated in _GIVE_A_TRUTH or negated in TESTS:
                return self[inner.operands[0]]
        parts = [self[operand] for operand in operands]
        if op in _COMMUTATIVE:
            parts.sort()
        elif op in _MIRRORED:
            op, parts = _MIRRORED[op], parts[::-1]
        value = value[0] if op in ("for", "variable") else value[1:3] if op == "from" else value
        return sha256(compact([op, value, *parts]).encode()).hexdigest()
