"""Type-checks and lowers the clauses of one rule, in one type environment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import assert_never

from remit_compiler import types
from remit_compiler.checking.expressions import Checker
from remit_compiler.checking.functions import check_searchable
from remit_compiler.checking.memory import Slot
from remit_compiler.checking.terms import Term, Written
from remit_compiler.checking.tuples import require_single
from remit_compiler.zones import checked_rules
from remit_engine.canonical import compact
from remit_engine.functions import kinds
from remit_engine.plan import model as plan
from remit_engine.plan.describe import shorten
from remit_lang import syntax
from remit_lang.diagnostics.model import Span
from remit_lang.formatting.printer import show

MAX_APPROVERS = 100
TEXT_WIDTH = 240

_NAMES = (kinds.STRING, kinds.list_of(kinds.STRING))
_REDACTABLE = ("args", "result", "content", "actor", "facts")
_AS_NUMBER = {
    kinds.STRING: "read it with `number({})`",
    kinds.LIST: "use `len({0})` or `sum({0})`",
    kinds.DURATION: "write the number in full; a length of time goes after `per`",
}


def _words(because: syntax.String | None) -> str | None:
    return None if because is None else because.value


class Clauses:
    def __init__(self, rule: syntax.Rule, checker: Checker, locate: Callable[[Span], str]) -> None:
        self._rule, self._checker, self._builder, self._locate = rule, checker, checker.builder, locate
        self._when = None if rule.condition is None else checker.condition(rule.condition)

    def lower(self) -> list[plan.Clause]:
        with self._checker.assuming(self._when):
            return [self._clause(clause) for clause in self._rule.clauses]

    def _clause(self, clause: syntax.Clause) -> plan.Clause:
        own = None if isinstance(clause, syntax.Limit | syntax.Redact) else self._condition(clause.condition)
        parts = [part for part in (self._when, own) if part is not None]
        whole = self._builder.make(parts[0].written, types.BOOL, "and", *parts) if len(parts) > 1 else own or self._when
        when, text, at = None if whole is None else whole.node, self._text(clause), self._locate(clause.span)
        with self._checker.assuming(own):
            match clause:
                case syntax.Objection(action=action, because=because):
                    if_unknown = "ask" if clause.if_unknown_ask else action
                    made = plan.Objection(plan.Action(action), plan.Action(if_unknown), when, _words(because), text, at)
                    return self._with_approvers(made, clause.approvers) if clause.approvers else made
                case syntax.Limit():
                    return self._limit(clause, when, text, at)
                case syntax.Mark():
                    verb = plan.Action.UNMARK if clause.unmark else plan.Action.MARK
                    value = self._marked_value(clause)
                    return plan.Mark(verb, when, clause.name.text, value, text, at, self._lifetime(clause))
                case syntax.Remember():
                    return self._remember(clause, when, text, at)
                case syntax.Redact():
                    return plan.Redact(plan.Action.REDACT, when, self._redacted(clause.what), text, at)
                case _:
                    assert_never(clause)

    def _with_approvers(self, objection: plan.Objection, approvers: syntax.Approvers) -> plan.Objection:
        builder, count, group = self._builder, approvers.count, approvers.group
        if count.value != int(count.value) or not 1 <= count.value <= MAX_APPROVERS:
            message = f"the number of approvers is a whole number from 1 to {MAX_APPROVERS}"
            builder.refuse("E314", Written(count, count.span), message, "for anyone's approval, write a plain `ask`")
        if not group.value or group.value != group.value.strip():
            builder.refuse("E314", Written(group, group.span), "this is not a group's name", 'write it as `"finance"`')
        excluded = None if approvers.excluded is None else self._checker.value(approvers.excluded)
        if excluded is not None and not any(types.fits(excluded.type, kind) for kind in _NAMES):
            message = f"`except` takes a name or a list of names, but {excluded.in_words}"
            builder.refuse("E301", excluded.written, message, f"for its text, write `text({excluded})`")
        node = None if excluded is None else excluded.node
        return objection._replace(approvers=int(count.value), group=group.value, excluded=node)

    def _text(self, clause: syntax.Clause) -> str:
        if isinstance(clause, syntax.Objection) and clause.condition is None and self._rule.condition is not None:
            clause = replace(clause, condition=syntax.Condition(clause.span, self._rule.condition, unless=False))
        if isinstance(clause, syntax.Objection | syntax.Limit):
            clause = replace(clause, because=None)
        return shorten(show(clause), TEXT_WIDTH)

    def _condition(self, condition: syntax.Condition | None) -> Term | None:
        if condition is None:
            return None
        term = self._checker.condition(condition.expr)
        return self._builder.make(term.written, types.BOOL, "not", term) if condition.unless else term

    def _marked_value(self, mark: syntax.Mark) -> int | None:
        self._checker.mark_name(mark.name, Written(mark.name, mark.name.span))
        if mark.value is None:
            return None
        value, slot = self._checker.value(mark.value), Slot("mark", mark.name.text)
        return self._checker.memory.identity(slot, value, writes=not mark.unmark, may_be_list=True).node

    def _remember(self, clause: syntax.Remember, when: int | None, text: str, at: str) -> plan.Remember:
        checker, name, loops = self._checker, clause.name.text, clause.loops
        value = checker.value_for_each(clause.value, loops, partial(checker.memory.keep, name))
        key = checker.value_for_each(
            clause.key, loops, partial(checker.memory.identity, Slot("key", name), writes=True)
        )
        lifetime = self._lifetime(clause)
        return plan.Remember(plan.Action.REMEMBER, when, name, key.node, value.node, text, at, lifetime, bool(loops))

    def _lifetime(self, clause: syntax.Mark | syntax.Remember) -> int | None:
        lifetime = clause.lifetime
        if lifetime is not None and lifetime.seconds == 0:
            written = Written(lifetime, lifetime.span)
            self._builder.refuse("E312", written, "this would lapse as it is written", "make it at least `1s`")
        return None if lifetime is None else lifetime.seconds

    def _limit(self, limit: syntax.Limit, when: int | None, text: str, at: str) -> plan.Limit:
        builder, length = self._builder, limit.window.length
        bound = self._number(limit.bound, "a limit")
        amount = None if isinstance(limit.measure, str) else self._number(limit.measure, "what a limit sums")
        keys = [self._checker.value(key) for key in limit.keys]
        for key in keys:
            require_single(builder, key, "a key", key.type)
            if builder.nodes.traits[key.node].state:
                message = "a key may not read a mark or a remembered value"
                builder.refuse("E213", key.written, message, "count by a field of the event")
        for part in (self._when, bound, amount, *keys):
            if part is not None and builder.nodes.reads(part.node, "score"):
                fix = "a score may be missing; test it in a `deny` or `ask` clause of another rule"
                builder.refuse("E213", part.written, "a limit may not depend on a score", fix)
        if length is not None and length.seconds == 0:
            builder.refuse("E312", Written(length, length.span), "this window is empty", "make it at least `1s`")
        seconds = length.seconds if length else None
        written = limit.measure if isinstance(limit.measure, str) else f"of {show(limit.measure)}"
        zone = limit.window.zone if limit.window.zone and limit.window.zone.value != "UTC" else None
        window = limit.window.kind + (f" in {zone.value}" if zone else "")
        counter = compact([self._rule.name.text, written, window, seconds, *map(show, limit.keys)])
        return plan.Limit(
            action=plan.Action(limit.otherwise or "deny"),
            when=when,
            bound=bound.node,
            measure=plan.Measure(limit.measure if isinstance(limit.measure, str) else "of"),
            amount=None if amount is None else amount.node,
            window=plan.WindowKind(limit.window.kind),
            window_seconds=seconds,
            keys=[key.node for key in keys],
            counter=counter,
            because=_words(limit.because),
            text=text,
            at=at,
            zone=checked_rules(builder, zone.value, Written(zone, zone.span)) if zone else None,
        )

    def _number(self, expr: syntax.Expr, what: str) -> Term:
        term = self._checker.value(expr)
        if not types.fits(term.type, kinds.NUMBER):
            fix = _AS_NUMBER.get(term.kind, "").format(term) or None
            self._builder.refuse("E301", term.written, f"{what} is a number, but {term.in_words}", fix)
        return term

    def _redacted(self, expr: syntax.Expr) -> int:
        term, nodes = self._checker.place(expr), self._builder.nodes
        if nodes.is_constant(term.node):
            held = {kinds.KIND_OF.get(type(each)) for each, _ in self._builder.literals(term)}
            is_valid = held <= {kinds.PATTERN} and self._builder.constant(term) is not None
            check_searchable(self._builder, term)
        else:
            node = nodes.table[term.node]
            while node.op == "field" or (node.op == "index" and nodes.is_constant(node.operands[1])):
                node = nodes.table[node.operands[0]]
            is_valid = node.op == "name" and node.value in _REDACTABLE
        if not is_valid:
            message = f"`redact` takes patterns or a field of the event, but {term.in_words}"
            self._builder.refuse("E310", term.written, message, "write `redact /…/`, or `redact args.name`")
        return term.node
