"""Tuples. They are checked item by item, so each item is converted and tested as it would be alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from remit_compiler import types
from remit_compiler.checking.terms import Builder, Term, Written
from remit_compiler.types import NUMBER, Type
from remit_engine.functions import kinds
from remit_lang import syntax

_NOT_SINGLE = (kinds.LIST, kinds.MAP, kinds.PATTERN, kinds.COMMAND)


def require_single(builder: Builder, term: Term, what: str, type_: Type) -> bool:
    if type_.kind in _NOT_SINGLE:
        part = f"an item, as in `… for x in {term}`" if type_.kind == kinds.LIST else "one of its fields"
        fix = f"use {part}, or `text({term})` for the whole"
        builder.refuse("E308", term.written, f"{what} must be a single value, but {term.in_words}", fix)
    return type_.kind not in _NOT_SINGLE


def item_types(type_: Type) -> list[Type]:
    """Of a tuple, and none of any other type. A tuple's length is part of its kind, and its items are its `fields`."""
    return [*type_.fields.values()] if type_.fields and type_.kind.startswith(kinds.TUPLE) else []


def make_tuple(builder: Builder, written: Written, items: Sequence[Term]) -> Term:
    are_single = [require_single(builder, item, "an item of a tuple", item.type) for item in items]
    if not all(are_single) or any(item.is_broken for item in items):
        return builder.broken(written)
    fields = {str(position): item.type for position, item in enumerate(items)}
    return builder.make(written, Type(f"{kinds.TUPLE} of {len(items)}", fields=fields), "tuple", *items)


def items_of(builder: Builder, term: Term) -> list[Term]:
    """A tuple's items."""
    op, _, operands = builder.nodes.table[term.node]
    expr, span = term.written
    is_written_here = isinstance(expr, syntax.Tuple) and expr.span == span
    items = []
    for position, type_ in enumerate(item_types(term.type)):
        own = expr.items[position] if isinstance(expr, syntax.Tuple) and is_written_here else None
        written = term.written if own is None else Written(own, own.span)
        if op == "tuple":
            items.append(Term(operands[position], type_, written))
        else:
            index = builder.make(written, NUMBER, "number", value=str(position))
            items.append(builder.make(written, type_, "tuple item", term, index))
    return items


def columns_of(builder: Builder, term: Term) -> list[Term]:
    """For a list of tuples, the list of their first items, that of their second items, and so on."""

    def column(position: int) -> Term:
        return _for_each(builder, term, lambda each: items_of(builder, each)[position])

    return [column(position) for position in range(len(item_types(types.element_of(term.type))))]


def convert_items(builder: Builder, term: Term, convert: Callable[[int, Term], Term]) -> Term:
    """A tuple, or a list of tuples, with each item converted. `convert` is told the item's position."""

    def rebuilt(each: Term) -> Term:
        items = items_of(builder, each)
        converted = [convert(position, item) for position, item in enumerate(items)]
        is_same = all(new.node == old.node for new, old in zip(converted, items, strict=True))
        return each if is_same else make_tuple(builder, each.written, converted)

    return _for_each(builder, term, rebuilt) if term.kind == kinds.LIST else rebuilt(term)


def _for_each(builder: Builder, source: Term, change: Callable[[Term], Term]) -> Term:
    variable = [builder.loop_depth, "item"]
    item = builder.make(source.written, types.element_of(source.type), "variable", value=variable)
    builder.loop_depth += 1
    element = change(item)
    builder.loop_depth -= 1
    if element.is_broken:
        return element
    if element.node == item.node:
        return source
    return builder.make(source.written, types.list_of(element.type), "for", source, element, value=variable)
