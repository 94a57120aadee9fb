"""The syntax tree of one `.remit` file.

Nodes are frozen, and two trees that differ only in layout are equal: spans take no part in comparison.
Parentheses leave no node. The tree says what was written; what it means is the compiler's business.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, TypeAlias

from remit_lang.diagnostics.model import Span

Action: TypeAlias = Literal["deny", "ask", "warn"]


@dataclass(frozen=True, slots=True)
class Node:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Name(Node):
    """A name: in an expression, or where a statement defines or mentions one. Quotes are already removed."""

    text: str


# Expressions


@dataclass(frozen=True, slots=True)
class String(Node):
    value: str


@dataclass(frozen=True, slots=True)
class Number(Node):
    value: Decimal
    written: str


@dataclass(frozen=True, slots=True)
class Duration(Node):
    seconds: int
    written: str


@dataclass(frozen=True, slots=True)
class Boolean(Node):
    value: bool


@dataclass(frozen=True, slots=True)
class Pattern(Node):
    source: str  # What stands between the slashes, as written.
    ignore_case: bool


@dataclass(frozen=True, slots=True)
class List(Node):
    items: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Map(Node):
    entries: tuple[tuple[String, Expr], ...]


@dataclass(frozen=True, slots=True)
class Tuple(Node):
    items: tuple[Expr, ...]  # Two or more.


@dataclass(frozen=True, slots=True)
class Loop(Node):
    """`for VARIABLE in SOURCE [if CONDITION]`, in a list or a `remember`."""

    variable: Name
    source: Expr
    condition: Expr | None


@dataclass(frozen=True, slots=True)
class Comprehension(Node):
    element: Expr
    loops: tuple[Loop, ...]  # One or more, the outermost first.


@dataclass(frozen=True, slots=True)
class Field(Node):
    owner: Expr
    name: Name


@dataclass(frozen=True, slots=True)
class Index(Node):
    owner: Expr
    key: Expr


@dataclass(frozen=True, slots=True)
class FunctionCall(Node):
    function: Expr  # A `Name`, or a `Field` such as `net.hosts`; the compiler refuses anything else.
    arguments: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Unary(Node):
    operator: Literal["not", "-"]
    operand: Expr


@dataclass(frozen=True, slots=True)
class Chain(Node):
    """Two or more operands joined by one operator, kept flat so that a long chain is not a deep tree."""

    operator: Literal["and", "or", "??"]
    operands: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Binary(Node):
    """Arithmetic or a comparison. `a not in b` has the operator `in`, and is `negated`."""

    operator: str  # As the reference spells it: "+", "<=", "in", "starts with", "from", ...
    left: Expr
    right: Expr
    negated: bool = False


Expr: TypeAlias = (
    Name | String | Number | Duration | Boolean | Pattern | List | Map | Tuple | Comprehension
    | Field | Index | FunctionCall | Unary | Chain | Binary
)  # fmt: skip


# Targets


@dataclass(frozen=True, slots=True)
class Tools(Node):
    """A tool's name, a glob or a group. A quoted name is a tool's exact name and nothing else."""

    name: str
    quoted: bool


@dataclass(frozen=True, slots=True)
class Effect(Node):
    name: Name


@dataclass(frozen=True, slots=True)
class ResultOf(Node):
    tools: Tools | Effect


@dataclass(frozen=True, slots=True)
class Kind(Node):
    name: str  # A kind of event, or "any".


Target: TypeAlias = Tools | Effect | ResultOf | Kind


# Clauses


@dataclass(frozen=True, slots=True)
class Condition(Node):
    """`when EXPR`, or `unless EXPR`."""

    expr: Expr
    unless: bool


@dataclass(frozen=True, slots=True)
class Approvers(Node):
    """`COUNT of "GROUP" [except EXCLUDED]`, after `ask`."""

    count: Number
    group: String
    excluded: Expr | None


@dataclass(frozen=True, slots=True)
class Objection(Node):
    """A `deny`, `ask` or `warn` clause."""

    action: Action
    approvers: Approvers | None
    condition: Condition | None
    if_unknown_ask: bool
    because: String | None


@dataclass(frozen=True, slots=True)
class Window(Node):
    kind: Literal["run", "day", "month", "sliding", "fixed"]
    length: Duration | None
    zone: String | None  # Of a `day` or a `month`.


@dataclass(frozen=True, slots=True)
class Limit(Node):
    bound: Expr
    measure: Literal["calls", "events"] | Expr  # An expression is what follows `of`.
    window: Window
    keys: tuple[Expr, ...]
    otherwise: Action | None  # What follows `else`.
    because: String | None


@dataclass(frozen=True, slots=True)
class Mark(Node):
    """A `mark` clause, or an `unmark` one."""

    unmark: bool
    name: Name
    value: Expr | None
    lifetime: Duration | None  # Without one, the mark lasts for the run.
    condition: Condition | None


@dataclass(frozen=True, slots=True)
class Remember(Node):
    name: Name
    key: Expr
    value: Expr
    loops: tuple[Loop, ...]  # Their variables are in scope in `key` and `value`.
    lifetime: Duration | None  # Without one, the value lasts for the run.
    condition: Condition | None


@dataclass(frozen=True, slots=True)
class Redact(Node):
    what: Expr


Clause: TypeAlias = Objection | Limit | Mark | Remember | Redact


# Statements


@dataclass(frozen=True, slots=True)
class Import(Node):
    path: String
    prefix: Name | None


@dataclass(frozen=True, slots=True)
class ImportStd(Node):
    name: Name


@dataclass(frozen=True, slots=True)
class Let(Node):
    name: Name
    parameters: tuple[Name, ...]
    value: Expr


@dataclass(frozen=True, slots=True)
class Group(Node):
    name: Name
    members: tuple[Tools | Effect, ...]


@dataclass(frozen=True, slots=True)
class Grant(Node):
    permissions: tuple[Tools, ...]
    condition: Expr | None


@dataclass(frozen=True, slots=True)
class DefaultAsk(Node):
    pass


@dataclass(frozen=True, slots=True)
class Score(Node):
    name: Name
    levels: tuple[String, ...] | None
    bounds: tuple[Number, Number] | None  # Exactly one of `levels` and `bounds` is set.
    question: String


@dataclass(frozen=True, slots=True)
class Rule(Node):
    name: Name
    targets: tuple[Target, ...]
    exceptions: tuple[Target, ...]
    condition: Expr | None
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True)
class ResultSource(Node):
    """`[PART in] result[.FIELD…] of TOOLS`, in an `origin`."""

    part: Name | None
    fields: tuple[Name | String, ...]  # A string was written in brackets, as `["content-type"]`.
    tools: Tools | Effect


Source: TypeAlias = Kind | Name | ResultSource  # `input`, another origin, or a tool's result.


@dataclass(frozen=True, slots=True)
class Origin(Node):
    name: Name
    extends: bool  # It was written with `+=`.
    sources: tuple[Source, ...]


@dataclass(frozen=True, slots=True)
class DataAddition(Node):
    """`data.NAME += [ITEMS]`."""

    path: tuple[Name | String, ...]
    items: Expr


def key_of(step: Name | String) -> str:
    """The key that a step names, written as `.name` or as `["name"]`."""
    return step.text if isinstance(step, Name) else step.value


@dataclass(frozen=True, slots=True)
class Waiver(Node):
    rule: Name
    targets: tuple[Target, ...]  # If there are none, it covers all of the rule's.
    condition: Expr
    until: Expr | None
    because: String


Statement: TypeAlias = (
    Import | ImportStd | Let | Group | Grant | DefaultAsk | Score | Origin | DataAddition | Rule | Waiver
)


@dataclass(frozen=True, slots=True)
class Comment(Node):
    text: str  # From the `#` to the end of the line.


@dataclass(frozen=True, slots=True)
class Module:
    file: str
    statements: tuple[Statement, ...]
    comments: tuple[Comment, ...]
