"""Builds a syntax node as the parser reduces each rule of `grammar.lark`, without Lark's own trees.

The builder holds no state, and one serves every parse. Each method is given the rule's tokens and nodes in order.
"""

from typing import Any, Literal, NamedTuple, TypeVar

from remit_lang import syntax
from remit_lang.diagnostics.model import Span
from remit_lang.parsing import limits, literals
from remit_lang.parsing.lexer import Token

Parts = list[Any]
_T = TypeVar("_T")


class Operand(NamedTuple):
    """An expression with what its node does not hold: where its parentheses end, and how deep it is."""

    expr: syntax.Expr
    span: Span
    depth: int


class LoopPart(NamedTuple):
    """A loop, with the depth of its deepest expression."""

    loop: syntax.Loop
    span: Span
    depth: int


class Piece(NamedTuple):
    """An optional part of a statement or clause, which has a span but no node of its own."""

    value: Any
    span: Span


def _across(parts: Parts) -> Span:
    first = parts[0].span
    last = (parts[-1] or next(part for part in reversed(parts) if part)).span
    return Span(first.file, first.line, first.column, last.end_line, last.end_column)


def _all(kind: type[_T], parts: Parts) -> tuple[_T, ...]:
    return tuple([part for part in parts if isinstance(part, kind)])


def _one(kind: type[_T], parts: Parts) -> _T | None:
    return next(iter(_all(kind, parts)), None)


def _exprs(parts: Parts) -> tuple[syntax.Expr, ...]:
    return tuple([part.expr for part in parts if type(part) is Operand])


def _loops(parts: Parts) -> tuple[syntax.Loop, ...]:
    return tuple([part.loop for part in parts if type(part) is LoopPart])


def _depth(parts: Parts) -> int:
    """The depth of a node made of these parts, in which each loop nests the next. Refuses one that is too deep."""
    deepest = max([part.depth for part in parts if type(part) in (Operand, LoopPart)], default=0)
    depth = deepest + (len(_loops(parts)) or 1)
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep(_across(parts))
    return depth


def _above(expr: syntax.Expr, parts: Parts) -> Operand:
    return Operand(expr, expr.span, _depth(parts))


def _name(token: Token) -> syntax.Name:
    return syntax.Name(token.span, token.text)


def _string(token: Token) -> syntax.String:
    return syntax.String(token.span, literals.read_string(token.text))


def _strings(parts: Parts) -> tuple[syntax.String, ...]:
    return tuple(_string(token) for token in _all(Token, parts) if token.type == "STRING")


def _number(token: Token) -> syntax.Number:
    return syntax.Number(token.span, literals.read_number(token.text), token.text)


def _duration(token: Token) -> syntax.Duration:
    return syntax.Duration(token.span, literals.read_duration(token.text), token.text)


def _value(piece: Piece | None, otherwise: Any = None) -> Any:
    return piece.value if piece else otherwise


class Builder:
    def start(self, parts: Parts) -> tuple[syntax.Statement, ...]:
        return tuple(part for part in parts if part)

    def skipped(self, parts: Parts) -> None:
        return None

    # Statements

    def import_file(self, parts: Parts) -> syntax.Import:
        return syntax.Import(_across(parts), _string(parts[1]), _name(parts[3]) if len(parts) > 2 else None)

    def import_std(self, parts: Parts) -> syntax.ImportStd:
        return syntax.ImportStd(_across(parts), _name(parts[3]))

    def let(self, parts: Parts) -> syntax.Let:
        return syntax.Let(_across(parts), _name(parts[1]), parts[2], parts[4].expr)

    def parameters(self, parts: Parts) -> tuple[syntax.Name, ...]:
        return tuple(_name(token) for token in parts[1:-1:2])

    def group(self, parts: Parts) -> syntax.Group:
        return syntax.Group(_across(parts), _name(parts[1]), tuple(parts[3::2]))

    def grant(self, parts: Parts) -> syntax.Grant:
        return syntax.Grant(_across(parts), _all(syntax.Tools, parts), _value(parts[-1]))

    def default_ask(self, parts: Parts) -> syntax.DefaultAsk:
        return syntax.DefaultAsk(_across(parts))

    def score_levels(self, parts: Parts) -> syntax.Score:
        return syntax.Score(_across(parts), _name(parts[1]), _strings(parts[:-1]), None, _string(parts[-1]))

    def score_range(self, parts: Parts) -> syntax.Score:
        return syntax.Score(_across(parts), _name(parts[1]), None, (parts[3], parts[5]), _string(parts[-1]))

    def signed(self, parts: Parts) -> syntax.Number:
        written = "".join(token.text for token in parts)
        return syntax.Number(_across(parts), literals.read_number(written), written)

    def rule(self, parts: Parts) -> syntax.Rule:
        _, name, _, targets, exceptions, guard, _, *clauses, _ = parts
        clauses = [clause for clause in clauses if clause]
        return syntax.Rule(_across(parts), _name(name), targets, exceptions, _value(guard), tuple(clauses))

    def guard(self, parts: Parts) -> Piece | None:
        return Piece(parts[1].expr, parts[1].span) if parts else None

    def waiver(self, parts: Parts) -> syntax.Waiver:
        _, rule, targets, _, condition, until, because = parts
        return syntax.Waiver(_across(parts), _name(rule), targets, condition.expr, _value(until), because)

    until = guard

    def origin(self, parts: Parts) -> syntax.Origin:
        return syntax.Origin(_across(parts), _name(parts[1]), parts[2].text == "+=", tuple(parts[3::2]))

    def data_addition(self, parts: Parts) -> syntax.DataAddition:
        return syntax.DataAddition(_across(parts), tuple(parts[1:-2]), _exprs(parts[-1:])[0])

    def origin_name(self, parts: Parts) -> syntax.Name:
        return _name(parts[0])

    def result_source(self, parts: Parts) -> syntax.ResultSource:
        part = _name(parts[0]) if parts[0].type == "NAME" else None
        return syntax.ResultSource(_across(parts), part, tuple(parts[3 if part else 1 : -2]), parts[-1])

    def step(self, parts: Parts) -> syntax.Name | syntax.String:
        return _string(parts[1]) if parts[1].type == "STRING" else _name(parts[1])

    # Targets

    def targets(self, parts: Parts) -> tuple[syntax.Target, ...]:
        return tuple(parts[::2])

    def exceptions(self, parts: Parts) -> tuple[syntax.Target, ...]:
        return tuple(parts[1]) if parts else ()

    waived = exceptions

    def result_of(self, parts: Parts) -> syntax.ResultOf:
        return syntax.ResultOf(_across(parts), parts[2])

    def kind(self, parts: Parts) -> syntax.Kind:
        return syntax.Kind(parts[0].span, parts[0].text)

    def effect(self, parts: Parts) -> syntax.Effect:
        return syntax.Effect(_across(parts), _name(parts[1]))

    def tool(self, parts: Parts) -> syntax.Tools:
        (token,) = parts
        quoted = token.type == "STRING"
        return syntax.Tools(token.span, literals.read_string(token.text) if quoted else token.text, quoted)

    # Clauses

    def objection(self, parts: Parts) -> syntax.Objection:
        condition, because = _one(syntax.Condition, parts), _one(syntax.String, parts)
        approvers, if_unknown_ask = _one(syntax.Approvers, parts), len(_all(Token, parts)) > 1
        return syntax.Objection(_across(parts), parts[0].text, approvers, condition, if_unknown_ask, because)

    def approvers(self, parts: Parts) -> syntax.Approvers:
        return syntax.Approvers(_across(parts), _number(parts[0]), _string(parts[2]), next(iter(_exprs(parts)), None))

    def limit(self, parts: Parts) -> syntax.Limit:
        _, bound, measure, _, window, keys, otherwise, *rest = parts
        because = _one(syntax.String, rest)
        return syntax.Limit(_across(parts), bound.expr, measure, window, _value(keys, ()), _value(otherwise), because)

    def mark(self, parts: Parts) -> syntax.Mark:
        value, condition = next(iter(_exprs(parts)), None), _one(syntax.Condition, parts)
        lifetime = _one(syntax.Duration, parts)
        return syntax.Mark(_across(parts), parts[0].text == "unmark", _name(parts[1]), value, lifetime, condition)

    def remember(self, parts: Parts) -> syntax.Remember:
        key, value = _exprs(parts)
        lifetime, condition = _one(syntax.Duration, parts), _one(syntax.Condition, parts)
        if _loops(parts):
            _depth(parts)
        return syntax.Remember(_across(parts), _name(parts[1]), key, value, _loops(parts), lifetime, condition)

    def lifetime(self, parts: Parts) -> syntax.Duration:
        return _duration(parts[1])

    def redact(self, parts: Parts) -> syntax.Redact:
        return syntax.Redact(_across(parts), parts[1].expr)

    def condition(self, parts: Parts) -> syntax.Condition:
        return syntax.Condition(_across(parts), parts[1].expr, parts[0].text == "unless")

    def because(self, parts: Parts) -> syntax.String:
        return _string(parts[1])

    def measure(self, parts: Parts) -> Literal["calls", "events"] | syntax.Expr:
        measure: Literal["calls", "events"] | syntax.Expr = parts[1].expr if len(parts) > 1 else parts[0].text
        return measure

    def window(self, parts: Parts) -> syntax.Window:
        if parts[-1].type != "DURATION":
            return syntax.Window(_across(parts), parts[0].text, None, next(iter(_strings(parts)), None))
        return syntax.Window(_across(parts), "fixed" if len(parts) > 1 else "sliding", _duration(parts[-1]), None)

    def keys(self, parts: Parts) -> Piece | None:
        return Piece(_exprs(parts), _across(parts)) if parts else None

    def otherwise(self, parts: Parts) -> Piece | None:
        return Piece(parts[1].text, _across(parts)) if parts else None

    # Expressions

    def chain(self, parts: Parts) -> Operand:
        return _above(syntax.Chain(_across(parts), parts[1].text, _exprs(parts)), parts)

    def unary(self, parts: Parts) -> Operand:
        return _above(syntax.Unary(_across(parts), parts[0].text, parts[1].expr), parts)

    def comparison(self, parts: Parts) -> Operand:
        left, words, right = parts
        operator = words.removeprefix("not ")
        return _above(syntax.Binary(_across(parts), operator, left.expr, right.expr, operator != words), parts)

    def operator(self, parts: Parts) -> str:
        return " ".join([token.text for token in parts])

    def arithmetic(self, parts: Parts) -> Operand:
        return _above(syntax.Binary(_across(parts), parts[1].text, parts[0].expr, parts[2].expr), parts)

    def name(self, parts: Parts) -> Operand:
        return Operand(_name(parts[0]), parts[0].span, 1)

    def string(self, parts: Parts) -> Operand:
        return Operand(_string(parts[0]), parts[0].span, 1)

    def number(self, parts: Parts) -> Operand:
        return Operand(_number(parts[0]), parts[0].span, 1)

    def duration(self, parts: Parts) -> Operand:
        return Operand(_duration(parts[0]), parts[0].span, 1)

    def pattern(self, parts: Parts) -> Operand:
        (token,) = parts
        source, _, flags = token.text[1:].rpartition("/")
        return Operand(syntax.Pattern(token.span, source, flags == "i"), token.span, 1)

    def boolean(self, parts: Parts) -> Operand:
        return Operand(syntax.Boolean(parts[0].span, parts[0].text == "true"), parts[0].span, 1)

    def parenthesised(self, parts: Parts) -> Operand:
        return Operand(parts[1].expr, _across(parts), parts[1].depth)

    def list_of(self, parts: Parts) -> Operand:
        return _above(syntax.List(_across(parts), _exprs(parts)), parts)

    def tuple_of(self, parts: Parts) -> Operand:
        return _above(syntax.Tuple(_across(parts), _exprs(parts)), parts)

    def map_of(self, parts: Parts) -> Operand:
        return _above(syntax.Map(_across(parts), tuple(zip(_strings(parts), _exprs(parts), strict=True))), parts)

    def comprehension(self, parts: Parts) -> Operand:
        return _above(syntax.Comprehension(_across(parts), parts[0].expr, _loops(parts)), parts)

    def loop(self, parts: Parts) -> LoopPart:
        source, *condition = _exprs(parts)
        node = syntax.Loop(_across(parts), _name(parts[1]), source, next(iter(condition), None))
        return LoopPart(node, node.span, max(part.depth for part in _all(Operand, parts)))

    def bracketed(self, parts: Parts) -> Operand:
        inner, span = parts[1].expr, _across(parts)
        return Operand(syntax.Comprehension(span, inner.element, inner.loops), span, parts[1].depth)

    def field(self, parts: Parts) -> Operand:
        return _above(syntax.Field(_across(parts), parts[0].expr, _name(parts[2])), parts)

    def index(self, parts: Parts) -> Operand:
        return _above(syntax.Index(_across(parts), parts[0].expr, parts[2].expr), parts)

    def call(self, parts: Parts) -> Operand:
        return _above(syntax.FunctionCall(_across(parts), parts[0].expr, _exprs(parts[1:])), parts)
