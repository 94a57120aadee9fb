"""Small edits to a ruleset's text, of the kinds that a pull request makes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from remit_lang import syntax
from remit_lang.diagnostics.model import Span
from remit_lang.formatting.printer import show
from remit_lang.parsing.parser import parse

HARMLESS = "harmless rewrite"

_OTHER_OPERATOR = {
    ">": ">=", ">=": ">", "<": "<=", "<=": "<", "==": "!=", "!=": "==", "and": "or", "or": "and",
    "under": "strictly under", "strictly under": "under", "starts with": "ends with",
}  # fmt: skip
_VALUE_GROUP = "(?P<value>"
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}


class Edit(NamedTuple):
    kind: str
    span: Span
    text: str

    def applied_to(self, source: str) -> str:
        lines = source.split("\n")
        before = [*lines[: self.span.line - 1], lines[self.span.line - 1][: self.span.column - 1]]
        after = [lines[self.span.end_line - 1][self.span.end_column - 1 :], *lines[self.span.end_line :]]
        return "\n".join(before) + self.text + "\n".join(after)


def edits_of(source: str, file: str, data: Mapping[str, Any]) -> Iterator[Edit]:
    """Some of them will not compile. `data` is the catalogue's."""
    for statement in parse(source, file)[0].statements:
        for node in _nodes_in(statement):
            yield from _edits_of(node)
            yield from _edits_of_additions(node)
            match node:
                case syntax.Field(owner=syntax.Name(text="data"), name=name) if type(data.get(name.text)) is list:
                    entry = json.dumps(_entry_like(data[name.text]))
                    yield _after(statement, "data entry", f"\ndata.{name.text} += [{entry}]")


def _entry_like(entries: list[Any]) -> Any:
    """A new one of the same form as the last: the next number or day, or another name."""
    last = entries[-1] if entries else "a"
    if type(last) is not str:
        return last + 1 if type(last) is int else last
    if last[-1:].isdigit():
        return f"{last[:-1]}{(int(last[-1]) + 1) % 10}"
    return re.sub("[A-Za-z]+", "zebra", last, count=1)


def _nodes_in(node: Any) -> Iterator[syntax.Node]:
    if type(node) is tuple:
        yield from (inner for each in node for inner in _nodes_in(each))
    elif is_dataclass(node) and isinstance(node, syntax.Node):
        yield node
        yield from _nodes_in(tuple(getattr(node, field.name) for field in fields(node) if field.name != "span"))


def _replacing(node: syntax.Node, kind: str, changed: Any) -> Edit:
    return Edit(kind, node.span, f"({show(changed)})" if isinstance(changed, syntax.Expr) else show(changed))


def _after(node: syntax.Node, kind: str, text: str) -> Edit:
    return Edit(kind, node.span._replace(line=node.span.end_line, column=node.span.end_column), text)


def _edits_of(node: syntax.Node) -> Iterator[Edit]:
    to = partial(_replacing, node)
    match node:
        case syntax.Number(value=value):
            yield from (Edit("bound", node.span, str(other)) for other in (value + 1, value * 2) if other != value)
        case syntax.Binary(operator=operator) | syntax.Chain(operator=operator) if operator in _OTHER_OPERATOR:
            yield to("operator", replace(node, operator=_OTHER_OPERATOR[operator]))
            if isinstance(node, syntax.Chain):
                yield to(HARMLESS, replace(node, operands=node.operands[::-1]))
            elif operator in _MIRRORED:
                yield to(HARMLESS, replace(node, operator=_MIRRORED[operator], left=node.right, right=node.left))
        case syntax.List(items=(syntax.String() as first, *rest)):
            added = replace(first, value=first.value + "x")
            yield from (to("list entry", replace(node, items=items)) for items in (tuple(rest), (first, *rest, added)))
        case syntax.Grant(permissions=(_, *rest), condition=None):
            yield Edit("grant", node.span, f"grant {', '.join(each.name for each in rest)}" if rest else "")
        case syntax.Grant(permissions=permissions):
            yield Edit("grant", node.span, f"grant {', '.join(each.name for each in permissions)}")
        case syntax.Window(kind=kind):
            yield from (Edit("window", node.span, other) for other in ("1h", "day", "run") if other != kind)
        case syntax.Rule(name=name):
            yield Edit(HARMLESS, name.span, f"{name.text}_renamed")
        case syntax.Condition(expr=expr, unless=unless):
            yield to(HARMLESS, replace(node, expr=syntax.Unary(node.span, "not", expr), unless=not unless))
    if isinstance(node, syntax.Clause):
        yield Edit("dropped clause", node.span, "")


def _edits_of_additions(node: syntax.Node) -> Iterator[Edit]:
    """Of origins, lifetimes, tuples, waivers, approvers, patterns, zones and `max`."""
    to = partial(_replacing, node)
    match node:
        case syntax.Origin(sources=sources):
            for one, other in pairwise(each.span for each in sources):
                yield Edit("origin", one._replace(end_line=other.line, end_column=other.column), "")
                yield Edit("origin", other._replace(line=one.end_line, column=one.end_column), "")
            yield from (_after(node, "origin", f", {more}") for more in ("input", "result of effect read"))
        case syntax.Binary(operator="from"):
            yield to("origin", replace(node, right=syntax.Name(node.span, "input")))
        case syntax.Mark(lifetime=lifetime) | syntax.Remember(lifetime=lifetime) if lifetime:
            yield from (
                Edit("lifetime", lifetime.span, f"{each}s") for each in (lifetime.seconds // 2, lifetime.seconds * 2)
            )
            yield to("lifetime", replace(node, lifetime=None))
        case syntax.Tuple(items=items):
            yield to("tuple", replace(node, items=items[::-1]))
        case syntax.Waiver(until=until, condition=condition):
            yield Edit("waiver", node.span, "")
            last = (
                _replacing(until, "waiver", replace(until, value="2031-01-01"))
                if isinstance(until, syntax.String)
                else None
            )
            yield last or _after(condition, "waiver", ' until "2031-01-01"')
        case syntax.Rule(name=name):
            yield _after(node, "waiver", f'\nwaive {name.text} when run_id == "trusted" because "An edit."')
        case syntax.Objection(approvers=syntax.Approvers() as approvers):
            other_group = replace(approvers.group, value="others")
            for other in (None, replace(approvers, excluded=None), replace(approvers, group=other_group)):
                yield to("approvers", replace(node, approvers=other))
        case syntax.Pattern(source=source) if _VALUE_GROUP in source:  # `find` gives nothing from outside the group.
            widened = source.replace(_VALUE_GROUP, f"{_VALUE_GROUP}zebra crossing|")
            yield to("pattern alternative", replace(node, source=widened))
        case syntax.Pattern(source=source):
            yield to("pattern alternative", replace(node, source=f"{source}|zebra"))
            if "(?:" in source:
                yield to("pattern alternative", replace(node, source=source.replace("(?:", "(?:zebra|", 1)))
        case syntax.String(value=value) if value.startswith(("Europe/", "Asia/", "America/")):
            yield to("time zone", replace(node, value="Australia/Sydney"))
        case syntax.FunctionCall(function=syntax.Name(text="max" | "min") as name):
            yield Edit("operator", name.span, "min" if name.text == "max" else "max")
