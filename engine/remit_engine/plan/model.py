"""The plan: everything needed to decide, as data. `plan.schema.json` documents its JSON form.

Expressions are stored once each, in one table, and refer to earlier ones by position. So are schemas. A rule keeps
its targets as written, not the tools that they select, so the plan does not grow with tools times rules.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from remit_engine.plan import file as plan_file

KINDS = ("tool_call", "input", "context", "output", "usage")
EFFECTS = ("read", "write", "send", "destructive")
FORMS = (
    "constant", "number", "duration", "pattern", "name", "score", "variable", "for", "field", "index", "hidden", "list",
    "map", "and", "or", "not", "in", "??", "has", "marked", "remembered", "rank",
)  # fmt: skip


class Node(NamedTuple):
    """One expression. `op` is an operator's name, or one of these forms:

    | `op`                        | `value`             | `operands`                   |
    |-----------------------------|---------------------|------------------------------|
    | `constant`                  | any JSON value      |                              |
    | `number`, `duration`        | digits, seconds     |                              |
    | `pattern`                   | RE2 source          |                              |
    | `name`, `score`             | its name            |                              |
    | `variable`                  | loop depth and name |                              |
    | `for`                       | loop depth and name | source, element, perhaps `if` |
    | `field`                     | its name            | owner                        |
    | `index`                     |                     | owner, key                   |
    | `hidden`                    | tools that lack it  | a field, `tool`              |
    | `list`, `map`               | a map's keys        | items                        |
    | `and`, `or`, `not`, `in`, `??`, `has` |           | as written                   |
    | `marked`, `remembered`      | its name            | perhaps a value; the key     |
    | `rank`                      | a score's levels    | a level                      |
    """

    op: str
    value: Any
    operands: Sequence[int]


class Schema(NamedTuple):
    schema: Any  # JSON Schema, ready to validate with: it names its draft, and its objects are already closed.
    defaults: Any  # What `schemas.py` needs to fill in defaults, as JSON; `None` if there are none.


class Tool(NamedTuple):
    effects: Sequence[str]
    permissions: Sequence[str]
    arguments: int  # Positions in `Plan.schemas`.
    result: int | None
    description: str


class Score(NamedTuple):
    question: str
    levels: Sequence[str] | None
    bounds: Sequence[str] | None  # The digits of the lowest and highest value, if it has no levels.


class Grant(NamedTuple):
    permission: str
    when: int | None
    at: str


class Target(NamedTuple):
    kind: str  # A kind of event.
    by: str  # "kind" selects every event of the kind. "name", "glob" and "effect" go by its tool or source.
    value: str


# In a clause, `when` already includes the rule's own condition, and `text` is its source in the one layout.


class Objection(NamedTuple):
    action: str  # "deny", "ask" or "warn"
    if_unknown: str  # The action when the condition is unknown.
    when: int | None
    because: str | None
    text: str
    at: str


class Limit(NamedTuple):
    action: str
    when: int | None
    bound: int
    measure: str  # "calls", "events" or "of"
    amount: int | None
    window: str  # "run", "sliding", "fixed", "day" or "month"
    window_seconds: int | None
    keys: Sequence[int]
    counter: str  # Its identity: the rule's name, and the measure, window and keys as written.
    because: str | None
    text: str
    at: str


class Mark(NamedTuple):
    action: str  # "mark" or "unmark"
    when: int | None
    name: str
    value: int | None
    text: str
    at: str


class Remember(NamedTuple):
    action: str  # "remember"
    when: int | None
    name: str
    key: int
    value: int
    text: str
    at: str


class Redact(NamedTuple):
    action: str  # "redact"
    when: int | None
    what: int  # Patterns, or a field.
    text: str
    at: str


Clause: TypeAlias = Objection | Limit | Mark | Remember | Redact


EXPRESSION_FIELDS = ("when", "bound", "amount", "keys", "key", "value", "what")
"""The fields of a clause that hold positions in `Plan.nodes`."""


def expressions_of(clause: Clause) -> Iterator[tuple[str, int]]:
    """Each expression of a clause, with its role."""
    for role in EXPRESSION_FIELDS:
        held = getattr(clause, role, None)
        if role == "keys":
            yield from (("key", key) for key in held or ())
        elif held is not None:
            yield role, held


def position_of(at: str) -> tuple[str, int, int]:
    """The file, line and column of a clause or a grant."""
    file, line, column = at.rsplit(":", 2)
    return file, int(line), int(column)


class Rule(NamedTuple):
    name: str
    targets: Sequence[Target]
    exceptions: Sequence[Target]
    clauses: Sequence[Clause]  # In an order that depends on their meaning alone.


class Plan(NamedTuple):
    digest: str  # Of the meaning alone: comments, layout, order and source positions leave it as it is.
    nodes: Sequence[Node]
    schemas: Sequence[Schema]
    tools: Mapping[str, Tool]
    actor: int | None
    facts: int | None
    bounds: Mapping[str, int]  # Those that the catalogue tightens: "depth", "values", "bytes", "integer".
    default_ask: bool
    scores: Mapping[str, Score]
    grants: Sequence[Grant]
    rules: Sequence[Rule]  # Sorted by name.

    @property
    def needs_time(self) -> bool:
        limits = (clause for rule in self.rules for clause in rule.clauses if isinstance(clause, Limit))
        return any(limit.window != "run" for limit in limits) or any(node[:2] == ("name", "now") for node in self.nodes)

    @property
    def needs_source(self) -> bool:
        targets = (target for rule in self.rules for target in (*rule.targets, *rule.exceptions))
        return any(target.kind == "context" and target.by != "kind" for target in targets)

    def to_json(self) -> str:
        """Canonical JSON: the same sources give the same text on any machine."""
        return plan_file.write(plain_form(self))

    @staticmethod
    def from_json(text: str | bytes) -> Plan:
        """Raises `PlanError` if the plan is damaged, or of a format that this release does not know."""
        return plan_file.read(text, _typed_form)


def plain_form(value: Any) -> Any:
    """A plan, or any part of one, as JSON."""
    if isinstance(value, Node | Target):
        return list(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return {name: plain_form(each) for name, each in zip(value._fields, value, strict=True)}
    if isinstance(value, dict):
        return {name: plain_form(each) for name, each in value.items()}
    return [plain_form(each) for each in value] if isinstance(value, list | tuple) else value


_CLAUSES: dict[str, Any] = {"mark": Mark, "unmark": Mark, "remember": Remember, "redact": Redact}


def _typed_form(body: dict[str, Any]) -> Plan:
    def clause(fields: dict[str, Any]) -> Any:
        return _CLAUSES.get(fields["action"], Limit if "counter" in fields else Objection)(**fields)

    def rule(name: str, targets: list[Any], exceptions: list[Any], clauses: list[Any]) -> Rule:
        return Rule(name, [*map(Target._make, targets)], [*map(Target._make, exceptions)], [*map(clause, clauses)])

    parts: dict[str, Any] = {
        "nodes": [*map(Node._make, body["nodes"])],
        "schemas": [Schema(**fields) for fields in body["schemas"]],
        "tools": {name: Tool(**fields) for name, fields in body["tools"].items()},
        "scores": {name: Score(**fields) for name, fields in body["scores"].items()},
        "grants": [Grant(**fields) for fields in body["grants"]],
        "rules": [rule(**fields) for fields in body["rules"]],
    }
    return Plan(**(body | parts))
