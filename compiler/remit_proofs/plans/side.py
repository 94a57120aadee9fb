"""One of the plans under comparison: which clauses apply in a situation, and what each reads and writes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from remit_engine.canonical import compact
from remit_engine.eval.clauses.masked import maskable_names
from remit_engine.eval.evaluator import Evaluator
from remit_engine.events.model import EVENT_KEYS, KEYS, TOOL_KEY, text_keys
from remit_engine.origins.sources import OriginUse
from remit_engine.plan.model import (
    KINDS,
    Clause,
    Limit,
    Mark,
    Objection,
    Plan,
    Redact,
    Remember,
    Rule,
    Schema,
    Waiver,
    expressions_of,
)
from remit_engine.plan.selection import RuleIndex, applies_to, covers, is_waivable, selects_unnamed
from remit_proofs.plans.meanings import Meanings
from remit_proofs.results import Situation

Source: TypeAlias = tuple[str, Any]
"""Something that an expression reads: a name, a score, a field of a name, or a piece of state."""

Role: TypeAlias = Literal["answers", "writes", "masks"]
"""What a clause can affect: the decision that the host gets, the state, or only the decision's redactions."""

STATE = ("marked", "remembered", "counter", "from")
WITH_SCHEMAS = ("args", "result", "actor", "facts")


def fields_among(sources: Iterable[Source]) -> set[tuple[str, str]]:
    """Each as its name and its key, such as `("args", "amount")`."""
    return {what for op, what in sources if op == "field"}


class Mask(NamedTuple):
    """What a `redact` hides: all that is at a path in the event, or what a pattern matches there."""

    path: tuple[Any, ...]
    pattern: str | None = None

    def covers(self, other: Mask) -> bool:
        return self.pattern in (None, other.pattern) and other.path[: len(self.path)] == self.path


class Placed(NamedTuple):
    """A clause, with the rule that holds it."""

    rule: Rule
    clause: Clause

    @property
    def written(self) -> Source | None:
        """The state that the clause writes."""
        if isinstance(self.clause, Limit):
            return "counter", self.clause.counter
        if isinstance(self.clause, Mark | Remember):
            return "marked" if isinstance(self.clause, Mark) else "remembered", self.clause.name
        return None

    @property
    def objects(self) -> bool:
        """Whether the clause can change a verdict."""
        return isinstance(self.clause, Objection | Limit | Waiver) and self.clause.action != "warn"

    def has_role(self, role: Role) -> bool:
        if role == "writes":
            return self.written is not None
        return isinstance(self.clause, Redact) or (role == "answers" and self.objects)


class Side:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.nodes = plan, plan.nodes
        self.evaluator = Evaluator(plan)
        self.expressions = self.evaluator.expressions
        self.meanings = Meanings(plan.nodes)
        self._index = RuleIndex(plan.rules)
        self.grants: dict[str, list[int | None]] = {}
        for grant in plan.grants:
            self.grants.setdefault(grant.permission, []).append(grant.when)
        self.reads = cache(self._reads)
        self.size = cache(self._size)
        self.clauses = cache(self._clauses)
        self._schema_texts = [compact(schema) for schema in plan.schemas]
        self._clause_meanings: dict[int, str] = {}
        self.by_place = {placed.clause.at: placed for placed in self.everything()}
        self.maskable = maskable_names(plan)
        self.origins = {origin_of(node.value) for node in plan.nodes if node.op == "from"}
        self.writers: dict[Source, list[Placed]] = {}
        for placed in self.everything():
            if placed.written is not None:
                self.writers.setdefault(placed.written, []).append(placed)

    def everything(self) -> Iterator[Placed]:
        return (Placed(rule, clause) for rule in self.plan.rules for clause in rule.clauses)

    def _clauses(self, situation: Situation) -> list[Placed]:
        """For an unlisted tool, those of every rule that might select it."""
        kind, name = situation
        if name is None and kind in TOOL_KEY:
            rules = [rule for rule in self.plan.rules if _may_select_unlisted(rule, kind)]
        else:
            tool = self.plan.tools.get(name) if name else None
            rules = self._index.selecting(kind, name, tool.effects if tool else None)
        placed = (Placed(rule, clause) for rule in rules for clause in rule.clauses if applies_to(clause, kind))
        return [
            each for each in placed if not isinstance(each.clause, Waiver) or self._may_cover(each.clause, situation)
        ]

    def _may_cover(self, waiver: Waiver, situation: Situation) -> bool:
        kind, name = situation
        tool = self.plan.tools.get(name) if name else None
        return (name is None and kind in TOOL_KEY) or covers(waiver, kind, name, tool.effects if tool else None)

    def schema_positions(self, situation: Situation) -> dict[str, int]:
        """By the name that rules know each value by."""
        tool = self.plan.tools.get(situation.tool) if situation.tool else None
        found = {"actor": self.plan.actor, "facts": self.plan.facts}
        if tool is not None:
            found |= {"args": tool.arguments, "result": tool.result if situation.kind == "context" else None}
        return {name: position for name, position in found.items() if position is not None}

    def schemas(self, situation: Situation) -> dict[str, Schema]:
        return {name: self.plan.schemas[position] for name, position in self.schema_positions(situation).items()}

    def permissions(self, situation: Situation) -> list[list[int]]:
        """For each permission that a call needs and not everyone has, the conditions that grant it."""
        tool = self.plan.tools.get(situation.tool) if situation.kind == "tool_call" and situation.tool else None
        each = [self.grants.get(name, []) for name in (tool.permissions if tool else ())]
        return [[when for when in whens if when is not None] for whens in each if None not in whens]

    def _reads(self, position: int) -> frozenset[Source]:
        op, value, operands = self.nodes[position]
        if op == "field" and self.nodes[operands[0]].op == "name":
            return frozenset({("field", (self.nodes[operands[0]].value, value))})
        own = {(op, value)} if op in ("name", "score", "marked", "remembered") else set()
        if op == "from":
            own = {(op, origin_of(value))}
        return frozenset(own).union(*map(self.reads, operands))

    def read_by(self, clauses: Iterable[Placed]) -> set[Source]:
        found: set[Source] = set()
        for placed in clauses:
            found.update(*(self.reads(position) for _, position in expressions_of(placed.clause)))
            found.update([("counter", placed.clause.counter)] if isinstance(placed.clause, Limit) else ())
        return found

    def read_in(self, situation: Situation) -> set[Source]:
        grants = (self.reads(when) for whens in self.permissions(situation) for when in whens)
        return self.read_by(self.clauses(situation)).union(*grants)

    def masks(self, clause: Redact, kind: str) -> list[Mask]:
        texts = [(key,) for key in text_keys(kind) if key in KEYS[kind]]
        if self.is_constant(clause.what):
            return [Mask(path, pattern.source) for pattern in self.patterns(clause) for path in texts]
        steps: list[Any] = []
        position = clause.what
        while (node := self.nodes[position]).op != "name":
            steps.insert(0, node.value if node.op == "field" else self.expressions.constant(node.operands[1]))
            position = node.operands[0]
        paths = texts if node.value == "content" else [(EVENT_KEYS[node.value], *steps)]
        return [Mask(path) for path in paths if path[0] in KEYS[kind]]

    def patterns(self, clause: Redact) -> list[Any]:
        patterns = self.expressions.constant(clause.what)
        return patterns if type(patterns) is list else [patterns]

    def is_constant(self, position: int) -> bool:
        return self.expressions.traits[position].constant

    def _size(self, position: int) -> int:
        """The number of nodes in the expression, as a tree."""
        return 1 + sum(map(self.size, self.nodes[position].operands))

    def meaning(self, clause: Clause) -> str:
        """A digest of the clause, without its `because`."""
        if id(clause) not in self._clause_meanings:
            bare = clause._replace(because=None) if isinstance(clause, Objection | Limit) else clause
            if isinstance(clause, Waiver):  # What it lifts is a part of what it means.
                lifted = filter(is_waivable, self.by_place[clause.at].rule.clauses)
                bare = clause._replace(because=compact(sorted(map(self.meaning, lifted))))
            self._clause_meanings[id(clause)] = self.meanings.of(bare)
        return self._clause_meanings[id(clause)]

    def reach(self, placed: Placed) -> Hashable:
        """The clause's meaning, with what its rule selects."""
        return self.meaning(placed.clause), *placed.rule.targets, None, *placed.rule.exceptions

    def signature(self, situation: Situation, clauses: list[Placed]) -> Hashable:
        """Equal, here or on another side, only where these clauses and the checks before them do the same."""
        kind, name = situation
        read = self.read_by(clauses)
        waivers: dict[str, frozenset[str]] = {}
        for rule, clause in clauses:
            if isinstance(clause, Waiver):
                waivers[rule.name] = waivers.get(rule.name, frozenset()) | {self.meaning(clause)}
        is_named = name is None or not read.isdisjoint({("name", "tool"), ("name", "source")})
        return (
            kind,
            is_named and (name,),
            kind == "tool_call" and name not in self.plan.tools and (self.plan.default_ask,),
            tuple((key, self._schema_texts[at]) for key, at in self.schema_positions(situation).items()),
            frozenset(frozenset(self.meanings[when] for when in whens) for whens in self.permissions(situation)),
            frozenset(
                (self.meaning(placed.clause) if name else self.reach(placed), waivers.get(placed.rule.name))
                for placed in clauses
            ),
            frozenset((score, compact(self.plan.scores[score][1:])) for op, score in read if op == "score"),
        )


def _may_select_unlisted(rule: Rule, kind: str) -> bool:
    is_broad = any(target.kind == kind and target.by != "name" for target in rule.targets)
    return is_broad and selects_unnamed(rule, kind) is not False


def origin_of(value: Any) -> OriginUse:
    """Of a `from` node. Only its sources tell one origin from another."""
    return OriginUse.of(value)._replace(name="", kinds=())


def situations(sides: Iterable[Side]) -> list[Situation]:
    tools: list[str | None] = [*sorted({name for side in sides for name in side.plan.tools}), None]
    return [Situation(kind, name) for kind in KINDS for name in (tools if kind in TOOL_KEY else [None])]
