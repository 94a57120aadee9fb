"""Pretty-prints clauses and expressions. What it prints parses to an equal tree.

Parentheses stand where the tree needs them, and in three places where readers tend to guess wrong: around `and` inside
`or`, around a comparison under `not`, and around `??` inside a comparison.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar, assert_never

from remit_lang import syntax
from remit_lang.diagnostics.model import Span
from remit_lang.formatting.layout import Break, Doc, flatten, group
from remit_lang.parsing.literals import write_string
from remit_lang.syntax import Clause, Condition, Expr, Window

_Node = TypeVar("_Node", bound=syntax.Node)

_OR, _AND, _NOT, _COMPARISON, _DEFAULT, _SUM, _PRODUCT, _SIGN, _VALUE = range(9)
_LEVELS = {"or": _OR, "and": _AND, "??": _DEFAULT, "+": _SUM, "-": _SUM, "*": _PRODUCT}
_SHORT_LITERAL = 24  # A list of such literals fills its lines, where any other has one item on each.


def show(node: Expr | Clause | Condition | Window) -> str:
    """The node on one line."""
    printer = Printer()
    if isinstance(node, Condition):
        return flatten(printer.condition(node))
    if isinstance(node, Window):
        return printer.window(node)
    return flatten(printer.clause(node) if isinstance(node, Clause) else printer.expr(node))


def _level(expr: Expr) -> int:
    if isinstance(expr, syntax.Chain | syntax.Binary):
        return _LEVELS.get(expr.operator, _COMPARISON)
    if isinstance(expr, syntax.Unary):
        return _NOT if expr.operator == "not" else _SIGN
    return _VALUE


def _lifetime(clause: syntax.Mark | syntax.Remember) -> str:
    return f" for {clause.lifetime.written}" if clause.lifetime else ""


def _is_short(expr: Expr) -> bool:
    if isinstance(expr, syntax.String):
        return len(expr.value) <= _SHORT_LITERAL
    return isinstance(expr, syntax.Number | syntax.Name)


def is_series(expr: Expr) -> bool:
    """Whether it has an operand on each line when it is too long for one."""
    return _level(expr) in _LEVELS.values()


class Printer:
    """Lays out clauses and expressions. It asks for its breaks in the order of the text."""

    def before(self, span: Span, flat: str = " ") -> Break:
        """A place where the line may break, ahead of what is at this span."""
        return Break(flat)

    def closing(self, span: Span) -> Break:
        """The same ahead of the bracket that ends this span."""
        return Break("", shift=-1)

    def string(self, string: syntax.String) -> str:
        return write_string(string.value)

    def clause(self, clause: Clause) -> Doc:
        match clause:
            case syntax.Objection():
                condition = clause.condition
                head = self._action(clause)
                if condition and clause.approvers:
                    head = self._guarded(head, condition)
                elif condition:
                    head = group(head, " ", self.condition(condition))
                unknown: list[Doc] = [Break(shift=1), "if unknown ask"] if clause.if_unknown_ask else []
                fill = condition is not None and not is_series(condition.expr)
                return group(head, *unknown, *self._because(clause.because), fill=fill)
            case syntax.Limit():
                return group(self._limit(clause), *self._because(clause.because))
            case syntax.Mark():
                value: list[Doc] = [" with ", self.hanging(clause.value)] if clause.value else []
                head = group("unmark " if clause.unmark else "mark ", clause.name.text, *value, _lifetime(clause))
                return self._guarded(head, clause.condition)
            case syntax.Remember():
                key = self.expr(clause.key)
                head = group(f"remember {clause.name.text}[", key, "] = ", self.hanging(clause.value))
                loops = group(*self._loops(clause.loops), indent=True)
                return self._guarded(group(head, loops, _lifetime(clause)), clause.condition)
            case syntax.Redact():
                return group("redact ", self.hanging(clause.what))
            case _:
                assert_never(clause)

    def condition(self, condition: Condition) -> Doc:
        return group("unless " if condition.unless else "when ", self.hanging(condition.expr))

    def window(self, window: Window) -> str:
        if window.length is None:
            return window.kind + (f" in {self.string(window.zone)}" if window.zone else "")
        return ("fixed " if window.kind == "fixed" else "") + window.length.written

    def _action(self, clause: syntax.Objection) -> Doc:
        if (approvers := clause.approvers) is None:
            return clause.action
        excluded: list[Doc] = [" except ", self.hanging(approvers.excluded)] if approvers.excluded else []
        return group(f"ask {approvers.count.written} of {self.string(approvers.group)}", *excluded)

    def _guarded(self, head: Doc, condition: Condition | None) -> Doc:
        if condition is None:
            return head
        return group(head, group(self.before(condition.span), self.condition(condition), indent=True))

    def _because(self, reason: syntax.String | None) -> list[Doc]:
        return [self.before(reason.span)._replace(shift=1), "because " + self.string(reason)] if reason else []

    def _limit(self, limit: syntax.Limit) -> Doc:
        bound = self.hanging(limit.bound)
        measure = limit.measure if isinstance(limit.measure, str) else group("of ", self.hanging(limit.measure))
        rest: list[Doc] = [self.before(limit.window.span), "per " + self.window(limit.window)]
        if limit.keys:
            rest += [self.before(limit.keys[0].span), group("by ", *self.commas(limit.keys, self.expr), indent=True)]
        if limit.otherwise:
            rest += [Break(), "else " + limit.otherwise]
        return group("limit ", bound, " ", measure, group(*rest, indent=True, fill=True))

    def hanging(self, expr: Expr) -> Doc:
        """An expression that starts in the middle of a line, so that its further lines need indenting."""
        start = self.before(expr.span, "")
        return group(start, self.expr(expr), indent=True) if start.forced else self.expr(expr, hang=True)

    def expr(self, expr: Expr, hang: bool = False) -> Doc:
        match expr:
            case syntax.Name():
                return expr.text
            case syntax.String():
                return self.string(expr)
            case syntax.Number() | syntax.Duration():
                return expr.written
            case syntax.Boolean():
                return "true" if expr.value else "false"
            case syntax.Pattern():
                return f"/{expr.source}/" + "i" * expr.ignore_case
            case syntax.List():
                return self.enclosed("[]", expr.span, expr.items, self.hanging, fill=all(map(_is_short, expr.items)))
            case syntax.Tuple():
                return self.enclosed("()", expr.span, expr.items, self.hanging)
            case syntax.Map():
                values = {id(key): value for key, value in expr.entries}
                keys = [key for key, _ in expr.entries]
                return self.enclosed(
                    "{}", expr.span, keys, lambda key: group(self.string(key), ": ", self.hanging(values[id(key)]))
                )
            case syntax.Comprehension():
                return self._comprehension("[]", expr, expr.span)
            case syntax.Field():
                return group(self._operand(expr.owner, _VALUE), "." + expr.name.text)
            case syntax.Index():
                return group(self._operand(expr.owner, _VALUE), "[", self.hanging(expr.key), "]")
            case syntax.FunctionCall():
                return group(self._operand(expr.function, _VALUE), self._arguments(expr))
            case syntax.Unary():
                return group("not " if expr.operator == "not" else "-", self._operand(expr.operand, _VALUE))
            case syntax.Chain():
                least = _SIGN if expr.operator == "??" else _NOT
                first, *rest = expr.operands
                return self._joined(first, least, [(expr.operator, each) for each in rest], hang)
            case syntax.Binary():
                return self._binary(expr, hang)
            case _:
                assert_never(expr)

    def _binary(self, expr: syntax.Binary, hang: bool) -> Doc:
        level = _level(expr)
        if level == _COMPARISON:
            left = self._operand(expr.left, _SUM, hang=True)
            operator = "not " * expr.negated + expr.operator
            return group(left, f" {operator} ", self._operand(expr.right, _SUM, hang=True))
        rest: list[tuple[str, Expr]] = []
        first: Expr = expr
        while isinstance(first, syntax.Binary) and _level(first) == level:
            rest.insert(0, (first.operator, first.right))
            first = first.left
        return self._joined(first, level + 1, rest, hang)

    def _joined(self, first: Expr, least: int, rest: Sequence[tuple[str, Expr]], hang: bool) -> Doc:
        parts = [self._operand(first, least, hang=True)]
        for operator, operand in rest:
            parts += [self.before(operand.span), operator + " ", self._operand(operand, least, hang=True)]
        return group(*parts, indent=hang)

    def _operand(self, expr: Expr, least: int, hang: bool = False) -> Doc:
        """An expression, in parentheses if it binds more loosely than `least`."""
        if _level(expr) >= least:
            return self.expr(expr, hang)
        return group("(", self.before(expr.span, ""), self.expr(expr), Break("", shift=-1), ")", indent=True)

    def _arguments(self, call: syntax.FunctionCall) -> Doc:
        match call.arguments:
            case [syntax.Comprehension() as only]:
                return self._comprehension("()", only, call.span)
            case [syntax.Name() | syntax.Field() | syntax.List() as only]:
                return group("(", self.expr(only), ")")
        return self.enclosed("()", call.span, call.arguments, self.hanging)

    def _comprehension(self, brackets: str, expr: syntax.Comprehension, span: Span) -> Doc:
        opening = self.before(expr.element.span, "")
        body = group(self.expr(expr.element), *self._loops(expr.loops))
        return group(brackets[0], opening, body, self.closing(span), brackets[1], indent=True)

    def _loops(self, loops: Sequence[syntax.Loop]) -> list[Doc]:
        parts: list[Doc] = []
        for loop in loops:
            parts += [self.before(loop.variable.span), f"for {loop.variable.text} in ", self.hanging(loop.source)]
            if loop.condition:
                parts += [self.before(loop.condition.span), "if ", self.hanging(loop.condition)]
        return parts

    def enclosed(
        self, brackets: str, span: Span, items: Sequence[_Node], lay: Callable[[_Node], Doc], fill: bool = False
    ) -> Doc:
        """Items between brackets: all on one line, or else on lines of their own with a comma after the last."""
        if not items:
            return brackets
        opening = self.before(items[0].span, "")
        inner = self.commas(items, lay)
        closing = self.closing(span)._replace(comma=True)
        annotated = any(isinstance(part, Break) and part.trailing for part in (*inner, closing))
        body = [group(*inner, fill=True)] if fill and not annotated else inner
        return group(brackets[0], opening, *body, closing, brackets[1], indent=True)

    def commas(self, items: Sequence[_Node], lay: Callable[[_Node], Doc]) -> list[Doc]:
        parts = [lay(items[0])]
        for item in items[1:]:
            parts += [",", self.before(item.span), lay(item)]
        return parts
