"""The plan: everything needed to decide, as data. `plan.schema.json` documents its JSON form.

Expressions are stored once each, in one table, and refer to earlier ones by position. So are schemas. A rule keeps
its targets as written, not the tools that they select, so the plan does not grow with tools times rules.

A field that holds its default is left out of the JSON and of the digest. So adding a field with a default changes no
existing plan.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias, assert_never

from remit_engine.plan import file as plan_file

KINDS = ("tool_call", "input", "context", "output", "usage")
EFFECTS = ("read", "write", "send", "destructive")
FORMS = (
    "constant", "number", "duration", "pattern", "name", "score", "variable", "for", "field", "index", "hidden", "list",
    "map", "tuple", "and", "or", "not", "in", "??", "has", "marked", "remembered", "rank", "from",
)  # fmt: skip


class Action(StrEnum):
    DENY = "deny"
    ASK = "ask"
    WARN = "warn"
    MARK = "mark"
    UNMARK = "unmark"
    REMEMBER = "remember"
    REDACT = "redact"
    WAIVE = "waive"


class Measure(StrEnum):
    CALLS = "calls"
    EVENTS = "events"
    OF = "of"


class WindowKind(StrEnum):
    RUN = "run"
    SLIDING = "sliding"
    FIXED = "fixed"
    DAY = "day"
    MONTH = "month"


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
    | `list`, `tuple`, `map`      | a map's keys        | items                        |
    | `and`, `or`, `not`, `in`, `??`, `has` |           | as written                   |
    | `marked`, `remembered`      | its name            | perhaps a value; the key     |
    | `from`                      | an `OriginUse`      | a value                      |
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
    fingerprint: str | None = None  # Of its description and schemas, if it was saved from an MCP server.
    prefix: str = ""  # What `import … as` put before its name, with the dot. A baseline's targets also fit the rest.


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
    action: Action  # "deny", "ask" or "warn"
    if_unknown: Action  # The action when the condition is unknown.
    when: int | None
    because: str | None
    text: str
    at: str
    approvers: int = 0  # For `ask N of "GROUP" except EXCLUDED`.
    group: str = ""
    excluded: int | None = None


class Limit(NamedTuple):
    action: Action
    when: int | None
    bound: int
    measure: Measure
    amount: int | None
    window: WindowKind
    window_seconds: int | None
    keys: Sequence[int]
    counter: str  # Its identity: the rule's name, and the measure, window and keys as written.
    because: str | None
    text: str
    at: str
    zone: Mapping[str, Any] | None = None  # The rules of the time zone of a day or a month, if that is not UTC.


class Mark(NamedTuple):
    action: Action  # "mark" or "unmark"
    when: int | None
    name: str
    value: int | None
    text: str
    at: str
    lifetime_seconds: int | None = None  # If the mark outlasts its run. An `unmark` has none.


class Remember(NamedTuple):
    action: Action
    when: int | None
    name: str
    key: int
    value: int
    text: str
    at: str
    lifetime_seconds: int | None = None
    each: bool = False  # `key` and `value` are lists, which pair up item by item.


class Redact(NamedTuple):
    action: Action
    when: int | None
    what: int  # Patterns, or a field.
    text: str
    at: str


class Waiver(NamedTuple):
    """Lifts the `ask` findings of the rule that holds it."""

    action: Action
    when: int  # Includes the test of `until`.
    targets: Sequence[Target]  # If there are none, it covers all that its rule selects.
    until: str | None  # RFC 3339.
    because: str
    text: str
    at: str


Clause: TypeAlias = Objection | Limit | Mark | Remember | Redact | Waiver

CLAUSE_TYPES: dict[str, type[Clause]] = {
    "objection": Objection, "limit": Limit, "mark": Mark, "remember": Remember, "redact": Redact, "waiver": Waiver,
}  # fmt: skip
"""By the tag that a clause has in JSON, under `type`."""

_TAGS: dict[type, str] = {type_: tag for tag, type_ in CLAUSE_TYPES.items()}
_ENUM_FIELDS = {"action": Action, "if_unknown": Action, "measure": Measure, "window": WindowKind}


def expression_fields(part: Clause | Grant) -> tuple[str, ...]:
    """The fields that hold a position in `Plan.nodes`, or a list of positions."""
    match part:
        case Waiver() | Grant():
            return ("when",)
        case Objection():
            return "when", "excluded"
        case Limit():
            return "when", "bound", "amount", "keys"
        case Mark():
            return "when", "value"
        case Remember():
            return "when", "key", "value"
        case Redact():
            return "when", "what"
        case _:
            assert_never(part)


def expressions_of(clause: Clause) -> Iterator[tuple[str, int]]:
    """Each expression of a clause, with its role: the field's name, in the singular."""
    for field in expression_fields(clause):
        held = getattr(clause, field)
        if isinstance(held, Sequence):
            yield from ((field.removesuffix("s"), position) for position in held)
        elif held is not None:
            yield field, held


def position_of(at: str) -> tuple[str, int, int]:
    """The file, line and column of a clause or a grant."""
    file, line, column = at.rsplit(":", 2)
    return file, int(line), int(column)


class Rule(NamedTuple):
    name: str
    targets: Sequence[Target]
    exceptions: Sequence[Target]
    clauses: Sequence[Clause]  # In an order that depends on their meaning alone.

    def all_targets(self) -> list[Target]:
        """With its exceptions, and the targets of its waivers."""
        waived = (target for clause in self.clauses if isinstance(clause, Waiver) for target in clause.targets)
        return [*self.targets, *self.exceptions, *waived]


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
        is_timed = any(_is_timed(clause) for rule in self.rules for clause in rule.clauses)
        return is_timed or any(node[:2] == ("name", "now") for node in self.nodes)

    @property
    def needs_source(self) -> bool:
        targets = (target for rule in self.rules for target in rule.all_targets())
        names_a_result = any(target.kind == "context" and target.by != "kind" for target in targets)
        return names_a_result or any(node.op == "from" and node.value[2] for node in self.nodes)

    def to_json(self) -> str:
        """Canonical JSON: the same sources give the same text on any machine."""
        return plan_file.write(plain_form(self))

    @staticmethod
    def from_json(text: str | bytes) -> Plan:
        """Raises `PlanError` if the plan is damaged, or of a format that this release does not know."""
        return plan_file.read(text, _typed_form)


def _is_timed(clause: Clause) -> bool:
    if isinstance(clause, Limit):
        return clause.window != WindowKind.RUN
    return isinstance(clause, Mark | Remember) and clause.lifetime_seconds is not None


def fields_of(part: Any) -> dict[str, Any]:
    """The fields of a part of a plan, but for those that hold their default."""
    defaults = part._field_defaults
    return {name: value for name, value in part._asdict().items() if name not in defaults or value != defaults[name]}


def plain_form(value: Any) -> Any:
    """A plan, or any part of one, as JSON."""
    if isinstance(value, Node | Target):
        return list(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        tag = {"type": _TAGS[type(value)]} if type(value) in _TAGS else {}
        return tag | {name: plain_form(each) for name, each in fields_of(value).items()}
    if isinstance(value, StrEnum):
        return value.value
    if isinstance(value, dict):
        return {name: plain_form(each) for name, each in value.items()}
    return [plain_form(each) for each in value] if isinstance(value, list | tuple) else value


def _typed_form(body: dict[str, Any]) -> Plan:
    def clause(fields: dict[str, Any]) -> Clause:
        enums = {name: enum(fields[name]) for name, enum in _ENUM_FIELDS.items() if name in fields}
        targets = {"targets": [*map(Target._make, fields["targets"])]} if "targets" in fields else {}
        type_ = CLAUSE_TYPES[fields.pop("type")]
        fields.update(enums | targets)
        return type_(**fields)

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
