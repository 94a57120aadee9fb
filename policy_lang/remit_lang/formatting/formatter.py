"""Formats a whole file. The tree stays equal, every comment stays, and a second pass changes nothing.

A comment is written at the first place at or after its own where a line may break, so comments keep their order. One
that followed code still ends a line. Blank lines between statements or clauses are kept, one at a time. Literals keep
their spelling.
"""

from collections import deque
from typing import assert_never

from remit_lang import syntax
from remit_lang.collector import collector_paused
from remit_lang.diagnostics.model import Span
from remit_lang.diagnostics.render import CompileError
from remit_lang.formatting.layout import Break, Doc, fit, group
from remit_lang.formatting.printer import Printer, is_series
from remit_lang.parsing import limits
from remit_lang.parsing.parser import parse
from remit_lang.source import clean

WIDTH = 120


@collector_paused()
def format_source(text: str, file: str) -> str:
    """Raises CompileError if the text has a syntax error."""
    module, problems = parse(text, file)
    if problems:
        raise CompileError(problems, {file: text})
    formatted = fit(_Formatter(module, text).module(), WIDTH).lstrip("\n")
    if len(formatted) > limits.MAX_CHARACTERS:
        raise CompileError([limits.too_large(file, "once formatted, this file would have").diagnostic], {})
    # The result is about to replace a policy, so it is read back rather than trusted.
    if formatted != clean(text) and parse(formatted, file) != (module, []):
        raise AssertionError(f"formatting would change what {file} says")
    return formatted


class _Formatter(Printer):
    def __init__(self, module: syntax.Module, text: str) -> None:
        self._statements = module.statements
        self._comments = deque(module.comments)
        self._lines = clean(text).split("\n")

    def module(self) -> Doc:
        parts: list[Doc] = []
        after_rule = False
        for statement in self._statements:
            is_rule = isinstance(statement, syntax.Rule)
            gap = self._new_line(statement.span)
            if (is_rule or after_rule) and gap.lines[:1] != ("",):
                gap = gap._replace(lines=("", *gap.lines))
            parts += [gap, self._statement(statement)]
            after_rule = is_rule
        return group(*parts, self._break_at(len(self._lines) + 1, 1, "")._replace(forced=True))

    # Comments and blank lines

    def before(self, span: Span, flat: str = " ") -> Break:
        point = self._break_at(span.line, span.column, flat)
        return _without_leading_blank(point) if flat == "" else point

    def closing(self, span: Span) -> Break:
        return self._break_at(span.end_line, span.end_column, "")._replace(shift=-1)

    def _new_line(self, span: Span) -> Break:
        point = self._break_at(span.line, span.column, "")
        return point._replace(forced=True, lines=(*point.lines, *self._blank_above(span)))

    def _break_at(self, line: int, column: int, flat: str) -> Break:
        """A break that carries the comments not yet written which stand before this place."""
        trailing = ""
        lines: list[str] = []
        while self._comments and self._comments[0].span[1:3] < (line, column):
            comment = self._comments.popleft()
            if trailing or lines or self._starts_line(comment.span):
                lines += [*self._blank_above(comment.span), comment.text]
            else:
                trailing = comment.text
        return Break(flat, bool(trailing or lines), trailing, tuple(lines))

    def _starts_line(self, span: Span) -> bool:
        line = self._lines[span.line - 1]
        return all(line[at].isspace() for at in reversed(range(span.column - 1)))

    def _blank_above(self, span: Span) -> list[str]:
        return [""] if span.line > 1 and self._starts_line(span) and not self._lines[span.line - 2].strip() else []

    def string(self, string: syntax.String) -> str:
        return self._written(string.span)

    def _written(self, span: Span) -> str:
        return self._lines[span.line - 1][span.column - 1 : span.end_column - 1]

    # Statements

    def _statement(self, statement: syntax.Statement) -> Doc:
        match statement:
            case syntax.Import(path=path, prefix=prefix):
                return f"import {self.string(path)}" + (f" as {prefix.text}" if prefix else "")
            case syntax.ImportStd():
                return f"import std.{statement.name.text}"
            case syntax.Let():
                return self._let(statement)
            case syntax.Group():
                return group(f"group {statement.name.text} = ", group(self._targets(statement.members), indent=True))
            case syntax.Grant():
                permissions = self._targets(statement.permissions)
                return group("grant ", permissions, *self._when(statement.condition), indent=True)
            case syntax.DefaultAsk():
                return "default ask"
            case syntax.Score():
                return self._score(statement)
            case syntax.Origin():
                head = f"origin {statement.name.text} {'+=' if statement.extends else '='} "
                return group(head, group(*self.commas(statement.sources, self._source), indent=True, fill=True))
            case syntax.DataAddition():
                return group(f"data{self._steps(statement.path)} += ", self.expr(statement.items))
            case syntax.Waiver():
                return self._waiver(statement)
            case syntax.Rule():
                return group(self._head(statement), self._body(statement))
            case _:
                assert_never(statement)

    def _let(self, let: syntax.Let) -> Doc:
        names = ", ".join(name.text for name in let.parameters)
        head = f"let {let.name.text}{names and f'({names})'} ="
        if is_series(let.value):
            return group(head, _without_leading_blank(self.before(let.value.span)), self.expr(let.value), indent=True)
        return group(head, " ", self.hanging(let.value))

    def _score(self, score: syntax.Score) -> Doc:
        if score.levels is None:
            scale: Doc = "..".join(bound.written for bound in score.bounds or ())
        else:
            scale = self.enclosed("[]", score.levels[-1].span, score.levels, self.string, fill=True)
        question = self.before(score.question.span)._replace(shift=1)
        return group(f"score {score.name.text} in ", scale, question, self.string(score.question))

    def _source(self, source: syntax.Source) -> str:
        if not isinstance(source, syntax.ResultSource):
            return self._written(source.span)
        part = f"{source.part.text} in " if source.part else ""
        return f"{part}result{self._steps(source.fields)} of {self._target(source.tools)}"

    def _steps(self, path: tuple[syntax.Name | syntax.String, ...]) -> str:
        return "".join(f".{at.text}" if isinstance(at, syntax.Name) else f"[{self.string(at)}]" for at in path)

    def _waiver(self, waiver: syntax.Waiver) -> Doc:
        parts: list[Doc] = [" on ", self._targets(waiver.targets)] if waiver.targets else []
        parts += self._when(waiver.condition)
        if waiver.until:
            parts += [self.before(waiver.until.span), "until ", self.hanging(waiver.until)]
        parts += [self.before(waiver.because.span), "because " + self.string(waiver.because)]
        return group(f"waive {waiver.rule.text}", *parts, indent=True)

    def _head(self, rule: syntax.Rule) -> Doc:
        parts = [self._targets(rule.targets)]
        if rule.exceptions:
            parts += [self.before(rule.exceptions[0].span), "except ", self._targets(rule.exceptions)]
        # Two levels in, so that a wrapped head stands apart from the clauses.
        return group(f"rule {rule.name.text} on ", group(*parts, *self._when(rule.condition), indent=True), indent=True)

    def _body(self, rule: syntax.Rule) -> Doc:
        parts: list[Doc] = []
        for clause in rule.clauses:
            gap = self._new_line(clause.span)
            parts += [gap if parts else _without_leading_blank(gap), self.clause(clause)]
        closing = self.closing(rule.span)
        return group(" {", *parts, closing if parts else _without_leading_blank(closing), "}", indent=True)

    def _when(self, condition: syntax.Expr | None) -> list[Doc]:
        return [self.before(condition.span), "when ", self.hanging(condition)] if condition else []

    def _targets(self, targets: tuple[syntax.Target, ...]) -> Doc:
        return group(*self.commas(targets, self._target), fill=True)

    def _target(self, target: syntax.Target) -> str:
        if isinstance(target, syntax.ResultOf):
            return "result of " + self._target(target.tools)
        return f"effect {target.name.text}" if isinstance(target, syntax.Effect) else self._written(target.span)


def _without_leading_blank(point: Break) -> Break:
    return point._replace(lines=point.lines[1:]) if point.lines[:1] == ("",) else point
