"""Type rules for fields and indexes: which are declared, which may be absent, and which `has` has guarded."""

from __future__ import annotations

from dataclasses import replace

from remit_compiler import types
from remit_compiler.checking.functions import attributes_of, call
from remit_compiler.checking.terms import Builder, Term, Written
from remit_compiler.problems import quoted
from remit_compiler.type_env import EVERY_FIELD, TypeEnv
from remit_compiler.types import ANY, Type, fits, maybe, present
from remit_engine.functions import kinds
from remit_lang.diagnostics.model import Diagnostic, Span, did_you_mean

_FALLBACKS = {kinds.NUMBER: "0", kinds.STRING: '""', kinds.BOOL: "false", kinds.LIST: "[]", kinds.MAP: "{}"}


class Fields:
    """Checks field accesses for one rule, in each of its type environments in turn."""

    def __init__(self, builder: Builder) -> None:
        self.read: set[str] = set()
        self.guarded: frozenset[int] = frozenset()
        self._builder = builder
        self.to_hide: dict[int, bool] = {}  # By node. `False`, for a field that is read as it was sent, prevails.
        self._to_hide_in_lets: dict[int, bool] = {}
        self._declared: set[int] = set()
        self._undeclared: dict[tuple[int, Span], tuple[str, set[str]]] = {}

    def absorb(self, let: Fields) -> None:
        """Takes over what the check of a let's value found."""
        self.read |= let.read
        self._declared |= let._declared
        for key, (message, known) in let._undeclared.items():
            self._undeclared.setdefault(key, (message, set()))[1].update(known)
        _merge_hidden(self._to_hide_in_lets, let.to_hide, let._to_hide_in_lets)

    def guard(self, term: Term) -> Term:
        if term.type.optional and term.node in self.guarded:
            return term._replace(type=present(term.type))
        return term

    def require(self, term: Term) -> Term:
        """The term as a value, where absence is not allowed."""
        if not term.type.optional:
            return term
        if term.undeclared is not None:
            self._builder.problems.add([term.undeclared])
            return self._builder.broken(term.written)
        default = f"give it a default with `({term} ?? {_FALLBACKS.get(term.kind, '…')})`"
        fix = f"{default}, or guard it with `has({term})`"
        if (
            str(term).startswith(("result.", "result["))
            and self._builder.nodes.add("name", "result") not in self.guarded
        ):
            fix = f"a call may give no result, so put `when has(result)` on the rule, or {default}"
        self._builder.problems.report("E303", term.written.span, f"`{term}` may be absent", fix)
        return Term(term.node, present(term.type), term.written)

    def field(self, written: Written, owner: Term, name: str, span: Span, env: TypeEnv) -> Term:
        builder = self._builder
        self.read.add(name)
        if owner.is_broken:
            return builder.broken(written)
        if owner.kind not in (kinds.MAP, kinds.ANY):
            return self._attribute(Written(written.expr, span), self.require(owner), name)._replace(written=written)
        op, constant, _ = builder.nodes.table[owner.node]
        if op == "constant" and constant.get(name) is not None and owner.type.fields:
            return builder.make(written, owner.type.fields[name], "constant", value=constant[name])
        declared = owner.type.fields
        if declared is None or name in declared:
            return self._key(written, owner, name)
        term = self._member(written, owner, owner.type.element or ANY, "field", value=name)
        self.to_hide.setdefault(term.node, not owner.type.closed)
        is_argument = op == "name" and constant == "args" and env.tool is not None
        message = f"`{env.tool}` has no argument `{name}`" if is_argument else f"`{owner}` has no field `{name}`"
        self._undeclared.setdefault((term.node, span), (message, set()))[1].update(declared)
        fix = f"other tools of this rule have it, so guard it with `has({written}) and …` or `??`, or split the rule"
        return self.guard(Term(term.node, maybe(term.type), written, Diagnostic("E302", span, message, fix)))

    def index(self, written: Written, owner: Term, key: Term, env: TypeEnv) -> Term:
        builder, literal = self._builder, self._builder.constant(key)
        if owner.is_broken or key.is_broken:
            return builder.broken(written)
        wanted = {kinds.LIST: [kinds.NUMBER], kinds.MAP: [kinds.STRING], kinds.ANY: [kinds.NUMBER, kinds.STRING]}
        if owner.kind not in wanted:
            return builder.refuse("E301", owner.written, f"only a list or a map has an index, but {owner.in_words}")
        if key.kind not in (kinds.ANY, *wanted[owner.kind]):
            message = f"this index must be {types.a_kind(wanted[owner.kind][0])}, but {key.in_words}"
            fix = f"use its text, as `text({key})`" if key.kind in kinds.READERS and owner.kind != kinds.LIST else None
            return builder.refuse("E301", key.written, message, fix)
        if type(literal) is str:
            self.read.add(literal)
            if owner.type.closed or literal in (owner.type.fields or ()):
                return self.field(written, owner, literal, key.written.span, env)
            return self._key(written, owner, literal)
        is_number = kinds.KIND_OF.get(type(literal)) == kinds.NUMBER
        if literal is not None and not (is_number and literal >= 0 and literal == int(literal)):
            fix = f"the first item is `{owner}[0]`, and the last `{owner}[len({owner}) - 1]`"
            return builder.refuse("E306", key.written, "an index is a whole number from 0", fix)
        if owner.kind != kinds.MAP:
            return self._member(written, owner, owner.type.element or ANY, "index", key)
        self.read.add(EVERY_FIELD)
        return self._member(written, owner, types.any_value_of(owner.type), "index", key)

    def never_declared(self) -> list[Diagnostic]:
        """The fields that none of the rule's tools declares."""
        found = []
        for (node, span), (message, known) in self._undeclared.items():
            if node not in self._declared:
                name = self._builder.nodes.table[node].value
                others = f"it has {quoted(sorted(known))}" if known else "it has none; declare it in the catalogue"
                found.append(Diagnostic("E302", span, message, did_you_mean(name, known) or others))
        return found

    def take_hidden(self) -> list[int]:
        """The fields that the type environment just checked does not declare, although its schema lets them be sent."""
        found = self._to_hide_in_lets
        _merge_hidden(found, self.to_hide)
        self.to_hide, self._to_hide_in_lets = {}, {}
        return [node for node, hide in found.items() if hide]

    def _key(self, written: Written, owner: Term, name: str) -> Term:
        type_ = (owner.type.fields or {}).get(name) or owner.type.element or ANY
        term = self._member(written, owner, type_, "field", value=name)
        self.to_hide[term.node] = False
        if owner.undeclared is None:
            self._declared.add(term.node)
        return term

    def _member(self, written: Written, owner: Term, type_: Type, op: str, *key: Term, value: object = None) -> Term:
        is_open = owner.kind == kinds.ANY and owner.undeclared is None  # Then no field of it needs a guard.
        type_ = maybe(type_) if owner.type.optional and not is_open else type_
        term = self._builder.make(written, type_, op, owner, *key, value=value)
        return self.guard(term._replace(undeclared=owner.undeclared))

    def _attribute(self, written: Written, owner: Term, name: str) -> Term:
        known = attributes_of(owner.kind)
        if name in known or owner.is_broken:
            return call(self._builder, written, f".{name}", [owner])
        fix = did_you_mean(name, known) or (f"it has {quoted(known)}" if known else _suggestion(owner, name))
        return self._builder.refuse("E302", written, f"{owner.in_words}, which has no field `{name}`", fix)


def _merge_hidden(merged: dict[int, bool], *others: dict[int, bool]) -> None:
    for other in others:
        for node, hide in other.items():
            merged[node] = hide and merged.get(node, True)


def _suggestion(owner: Term, name: str) -> str | None:
    if name in ("length", "len", "size", "count"):
        return f"use `len({owner})`"
    if owner.kind == kinds.LIST:
        return f"take it from each item, as in `[x.{name} for x in {owner}]`"
    if owner.kind == kinds.TIME:
        return f'for its hour, weekday or date, name a zone, as `local({owner}, "Europe/Berlin").hour`'
    if str(owner) == "tool":
        return "`tool` is itself the name"
    readers = [reader for kind, reader in kinds.READERS.items() if name in attributes_of(kind)]
    return f"read it first, as `{readers[0]}({owner}).{name}`" if readers and owner.kind == kinds.STRING else None


def first_present(builder: Builder, written: Written, operands: list[Term]) -> Term:
    """`a ?? b`."""
    if any(operand.is_broken for operand in operands):
        return builder.broken(written)
    first, last = operands[0], operands[-1]
    for operand in operands[1:]:
        if not (fits(operand.type, first.kind) or fits(first.type, operand.kind)):
            return builder.refuse("E301", operand.written, f"{first.in_words}, but its default {operand.in_words}")
    known = [present(operand.type) for operand in operands]
    literal = builder.constant(last)
    if type(literal) in (str, int, bool):
        known[-1] = replace(known[-1], enum=(literal,))
    type_ = first.type if literal == {} else types.join(known)
    if literal == {} and first.type.fields:
        type_ = replace(type_, fields={name: maybe(each) for name, each in first.type.fields.items()})
    may_be_absent = all(operand.type.optional for operand in operands)
    term = builder.make(written, maybe(type_) if may_be_absent else present(type_), "??", *operands)
    return term if may_be_absent else term._replace(undeclared=first.undeclared)
