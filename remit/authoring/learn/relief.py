"""What a ruleset's clauses read, and which of its lists, origins and memories can only ever spare a question."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from remit.policy import Policy
from remit_compiler.catalogue.additions import lists_in
from remit_engine import Clause, Mark, Objection, Plan, Remember, Waiver, expressions_of, is_waivable
from remit_lang import syntax

_GROW_WITH_THEIR_LIST = ("in", "under", "strictly under", "runs", "like", "matches", "starts with", "ends with")
_CIRCUMSTANCES = (("name", "actor"), ("name", "now"))
_KEEP_THE_SENSE = ("and", "or", "any", "all", "has", "+")


class Reads(NamedTuple):
    arguments: set[str]  # By their top keys.
    everything: bool  # All the arguments at once, as `content` does.
    is_circumstance: bool  # Something that is not about the call: who acts, when, or what the run has met.
    memories: set[Hashable]


def reads_of(plan: Plan, clauses: Iterable[Clause]) -> Reads:
    arguments, memories, everything, is_circumstance = set(), set[Hashable](), False, False
    waiting = [node for clause in clauses for _, node in expressions_of(clause)]
    seen = set(waiting)
    while waiting:
        op, value, operands = plan.nodes[waiting.pop()]
        key = value if op == "field" else plan.nodes[operands[1]].value if op == "index" else None
        if type(key) is str and plan.nodes[operands[0]][:2] == ("name", "args"):
            arguments.add(key)
            continue
        everything |= op == "name" and value in ("args", "content")
        is_circumstance |= op == "score" or (op, value) in _CIRCUMSTANCES or (op == "marked" and not operands)
        if op in ("marked", "remembered"):
            memories.add((op, value))
        waiting += set(operands) - seen
        seen.update(operands)
    return Reads(arguments, everything, is_circumstance, memories)


class Relief:
    """One that a `deny`, a limit, a mark, a grant or a baseline reads is left out, as is one that makes a rule ask."""

    def __init__(self, policy: Policy) -> None:
        assert policy.compiled is not None
        self._nodes = policy.plan.nodes
        self._seen: set[tuple[int, bool | None]] = set()
        self._sparing: set[Hashable] = set()
        self._otherwise: set[Hashable] = set()
        for grant in policy.plan.grants:
            if grant.when is not None:
                self._visit(grant.when, None)
        for rule in policy.plan.rules:
            for clause in rule.clauses:
                is_plain_ask = isinstance(clause, Objection) and is_waivable(clause) and "." not in rule.name
                for _, node in expressions_of(clause):
                    self._visit(node, True if isinstance(clause, Waiver) else False if is_plain_ask else None)
        origins = [each for module in policy.compiled.modules for each in module.statements]
        self._exclude_parts([each for each in origins if isinstance(each, syntax.Origin)])
        self._sparing -= self._otherwise
        self._paths = {id(items): path for path, items in lists_in(policy.compiled.catalogue.data)}

    def _visit(self, position: int, spares: bool | None) -> None:
        """`spares` is the truth of this expression that helps a call to pass, or `None` if neither plainly does."""
        if (position, spares) in self._seen:
            return
        self._seen.add((position, spares))
        op, value, operands = self._nodes[position]
        uses = self._sparing if spares else self._otherwise
        if op == "constant":
            uses.update(id(items) for _, items in lists_in(value))
        elif op == "from":
            uses.add(("origin", value[0]))
        elif op in ("marked", "remembered"):
            uses.add((op, value))
        for number, operand in enumerate(operands):
            if op == "not":
                self._visit(operand, None if spares is None else not spares)
            else:
                keeps = op in _KEEP_THE_SENSE or (number == 1 and (op == "for" or op in _GROW_WITH_THEIR_LIST))
                self._visit(operand, spares if keeps else None)

    def _exclude_parts(self, origins: list[syntax.Origin]) -> None:
        """An origin that another one lists is read wherever that one is."""
        while parts := {
            ("origin", source.text)
            for origin in origins
            if ("origin", origin.name.text) in self._otherwise
            for source in origin.sources
            if isinstance(source, syntax.Name)
        }.difference(self._otherwise):
            self._otherwise |= parts

    def origin_of(self, test: int) -> str | None:
        op, value, _ = self._nodes[test]
        return value[0] if op == "from" and value[0] != "input" and ("origin", value[0]) in self._sparing else None

    def list_of(self, test: int) -> tuple[str, ...] | None:
        """The keys in `data` of a list on the right of this test."""
        op, _, operands = self._nodes[test]
        return next(self._lists(operands[1]), None) if op in _GROW_WITH_THEIR_LIST else None

    def _lists(self, position: int) -> Iterator[tuple[str, ...]]:
        op, value, operands = self._nodes[position]
        if op == "+":
            yield from (path for operand in operands for path in self._lists(operand))
        elif op == "constant" and id(value) in self._sparing and id(value) in self._paths:
            yield self._paths[id(value)]

    def asked_once(self, plan: Plan) -> tuple[Plan, set[Hashable]]:
        """The plan, but it forgets after each run what it would ask only once; and how it reads those memories.

        Such a question then comes up in each run that it applies to, and so has its true support.
        """
        names: set[Hashable] = set()

        def for_one_run(clause: Mark | Remember) -> Mark | Remember:
            read = ("marked" if isinstance(clause, Mark) else "remembered", clause.name)
            if clause.lifetime_seconds is None or read not in self._sparing:
                return clause
            names.add(read)
            return clause._replace(lifetime_seconds=None)

        rules = [
            rule._replace(clauses=[for_one_run(c) if isinstance(c, Mark | Remember) else c for c in rule.clauses])
            for rule in plan.rules
        ]
        return plan._replace(rules=rules), names
