"""Infers the types of marks and remembered values from the clauses that write them.

A rule may read what a later rule writes, or what it writes itself. So rules are checked against the types that are
inferred so far, and again while those change.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from remit_compiler import types
from remit_compiler.checking.comparisons import comparable, read_like
from remit_compiler.checking.terms import Builder, Term
from remit_compiler.checking.tuples import convert_items, item_types, require_single
from remit_compiler.types import NOTHING, Type, element_of, fits_anything
from remit_engine.functions import kinds
from remit_engine.state import remembered


class Slot(NamedTuple):
    role: str  # "mark" for a mark's values; "key" and "value" for what is remembered.
    name: str
    item: tuple[int, ...] = ()  # Within a tuple, each position has a type of its own.


class Use(NamedTuple):
    slot: Slot
    kind: str
    writes: bool


class SlotType(NamedTuple):
    kind: str
    written_as: str  # Strings that are only ever asked for as paths, say, are kept as paths.


def infer_slot_types(uses: Iterable[Use]) -> dict[Slot, SlotType]:
    written: dict[Slot, list[str]] = {}
    asked: dict[Slot, set[str]] = {}
    for slot, kind, writes in uses:
        if writes:
            written.setdefault(slot, []).append(kind)
        else:
            asked.setdefault(slot, set()).add(kind)
    return {slot: _infer(slot, found, asked.get(slot, set())) for slot, found in written.items()}


def _infer(slot: Slot, written: list[str], asked: set[str]) -> SlotType:
    if slot.role == "value":
        kind = written[0] if len(set(written)) == 1 else kinds.ANY
        return SlotType(kind, kind)
    known = [kind for kind in written if kind != kinds.ANY]
    kind = next((kind for kind in known if kind in kinds.READERS), known[0] if known else kinds.ANY)
    if kind in (kinds.STRING, kinds.ANY) and len(asked) == 1 and asked <= kinds.READERS.keys():
        return SlotType(min(asked), kind)
    return SlotType(kind, kinds.DECAYS.get(kind, kind))


class Memory:
    """Checks one rule's marks and remembered values, and records how it uses each slot."""

    def __init__(self, builder: Builder, slot_types: Mapping[Slot, SlotType]) -> None:
        self.uses: dict[Use, None] = {}
        self._assumed: dict[tuple[Slot, SlotType | None], SlotType | None] = {}  # By slot and default.
        self._builder, self.slot_types = builder, slot_types

    def absorb(self, let: Memory) -> None:
        """Takes over what the check of a let's value found."""
        self.uses |= let.uses
        self._assumed |= let._assumed

    def holds_for(self, slot_types: Mapping[Slot, SlotType]) -> bool:
        """Whether the check would go the same way with these types."""
        return all(slot_types.get(slot, default) == assumed for (slot, default), assumed in self._assumed.items())

    def _type_of(self, slot: Slot, default: SlotType | None) -> SlotType | None:
        self._assumed[slot, default] = found = self.slot_types.get(slot, default)
        return found

    def identity(self, slot: Slot, term: Term, *, writes: bool, may_be_list: bool = False) -> Term:
        """A mark's value or a remembered key, in the form in which it is kept."""
        builder = self._builder
        is_list = may_be_list and term.kind == kinds.LIST
        own = element_of(term.type) if is_list else term.type
        what = "a mark's value" if slot.role == "mark" else "a key"
        if fits_anything(own) or not require_single(builder, term, what, own):
            return term
        self.uses[Use(slot, own.kind, writes)] = None
        as_it_is = SlotType(own.kind, own.kind)
        kind, written_as = self._type_of(slot, as_it_is) or as_it_is
        if item_types(own):
            if kind != own.kind:
                return self._refuse_type(slot, term, Type(kind))
            return convert_items(
                builder, term, lambda at, item: self.identity(slot._replace(item=(*slot.item, at)), item, writes=writes)
            )
        kept = Type(kind)
        if may_be_list and kind in kinds.READERS and own.kind in (kinds.STRING, kinds.ANY):
            # Each value has to be read, and one tool may give a list where another gives a string.
            term, is_list = builder.make(term.written, types.list_of(own), "as list", term), True
        read = read_like(builder, term, types.list_of(kept) if is_list else kept)
        read_type = element_of(read.type) if is_list else read.type
        is_foreign = writes and own.kind not in (kind, written_as, kinds.ANY) and written_as != kinds.ANY
        if is_foreign or not comparable(read_type, kept) or (own.kind in kinds.READERS and own.kind != kind):
            return self._refuse_type(slot, term, kept)
        return read

    def _refuse_type(self, slot: Slot, term: Term, kept: Type) -> Term:
        held = f"the {'values' if slot.role == 'mark' else 'keys'} of `{slot.name}`"
        where = f"this item of {held}" if slot.item else f"each of {held}"
        message = f"{term.in_words}, but elsewhere {where} is {types.in_words(kept)}"
        return self._builder.refuse("E309", term.written, message, "read them all in the same way, or use two names")

    def keep(self, name: str, value: Term) -> Term:
        if not any(types.fits(value.type, kind) for kind in remembered.KINDS):
            message = f"only a number, a truth value, a time or a string can be remembered, but {value.in_words}"
            self._builder.refuse("E308", value.written, message, "remember a part of it, or use `mark … with`")
        elif not fits_anything(value.type):
            self.uses[Use(Slot("value", name), kinds.DECAYS.get(value.kind, value.kind), True)] = None
        return value

    def recalled(self, name: str) -> Type:
        """A type that is not inferred yet fits anything, so that a value may be made from its own earlier one."""
        inferred = self._type_of(Slot("value", name), None)
        return Type(inferred.kind) if inferred else NOTHING
