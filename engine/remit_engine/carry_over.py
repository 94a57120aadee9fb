"""Migrates the state when the plan changes.

A counter, a mark or a remembered value keeps its state if it keeps its name, or if it is only renamed: its clauses
mean just what those of a dropped one did. A sliding window also keeps its entries when its length changes. Anything
else starts empty. A run that is under way must not read "empty" as "it never happened", so there it is unknown.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from remit_engine.canonical import compact
from remit_engine.eval.clauses.origins import OriginIndexers
from remit_engine.origins import index
from remit_engine.plan.digest import ExprDigests, with_expressions
from remit_engine.plan.model import Limit, Mark, Plan, Remember, WindowKind, fields_of
from remit_engine.state import marks, remembered
from remit_engine.state.cells import ORIGIN_CELLS, RUN, Cells, Draft, digest
from remit_engine.state.in_memory import MemoryState
from remit_engine.state.slots import Slot, SlotKind, Slots
from remit_engine.unknown import Unknown

_NO_PART_IN_THE_STATE = {"name", "counter", "bound", "because", "text", "at"}
_MISSING = Unknown("its history is missing")


class Layout(NamedTuple):
    """What a state records of the plan that last used it. It is plain JSON, and each map goes by `Slot.key`."""

    digest: str
    aliases: Mapping[str, str]  # For `Slots`. Those of dropped slots stay, in case an earlier plan comes back.
    signatures: Mapping[str, str]  # What each slot's clauses mean, names aside.

    def run_memory(self, *, with_origins: bool = True) -> list[str]:
        """The keys, as stored, of all that a run notes under this layout. Remit 0.1 noted no origins."""
        kinds = (SlotKind.MARK, SlotKind.VALUE, *[SlotKind.ORIGIN] * with_origins)
        slots = (_stored_as(self, key) for key in self.signatures)
        return sorted(slot.key for slot in slots if not slot.lasts and slot.kind in kinds)


class StateReset(NamedTuple):
    """Something whose state does not carry over to a new plan, or not all of it."""

    message: str
    replaces: bool  # The old plan kept something of its kind that is dropped, so a budget may refill or a mark be lost.


def layout_for(plan: Plan, before: Layout | None) -> Layout:
    """The layout of a state once this plan takes it over. With none `before`, every name is taken as it is."""
    if before is not None and before.digest == plan.digest:
        return before
    signatures = _signatures(plan)
    if before is None:
        return Layout(plan.digest, {}, signatures)
    sources, aliases = _sources(before.signatures, signatures), dict(before.aliases)
    in_use = {_stored_as(before, key) for key in before.signatures}
    for key in signatures:
        stored = _stored_as(before, sources.get(key, key))
        while key not in sources and stored in in_use:
            stored = stored._replace(name=f"{stored.name}'")
        in_use.add(stored)
        aliases[key] = stored.name
    return Layout(plan.digest, {key: name for key, name in aliases.items() if name != Slot.of(key).name}, signatures)


def doubt_missing(cells: Cells, noted: Iterable[str], wanted: Iterable[str]) -> dict[str, Any]:
    """The changes to a run that moves from one `run_memory` to another: what it has not been noting is unknown."""
    draft = Draft(cells, {})
    for kind, name, _ in map(Slot.of, sorted({*wanted}.difference(noted))):
        if kind is SlotKind.MARK:
            marks.unmark(draft, name, None, sure=False)
            marks.mark(draft, name, None, sure=False)
            marks.mark(draft, name, [_MISSING], sure=False)
        elif kind is SlotKind.VALUE:
            remembered.remember(draft, name, [(_MISSING, _MISSING, False)])
        else:
            index.add(draft, ORIGIN_CELLS + name, (), 0, whole=False)
    return draft.changes


def take_over(state: MemoryState, plan: Plan) -> Layout:
    """Change a saved state, in place, for use under this plan."""
    before = state.layout and Layout(**state.layout)
    layout = layout_for(plan, before or None)
    noted = before.run_memory() if before else layout.run_memory(with_origins=False)
    if missing := {*layout.run_memory()}.difference(noted):
        state.apply({scope: doubt_missing(state[scope], (), missing) for scope in state.scopes(RUN)})
    state.layout = layout._asdict()
    return layout


def state_resets(old: Plan, new: Plan) -> list[StateReset]:
    """What would not carry over if `new` took over from `old`, in words for people."""
    before, after = _signatures(old), _signatures(new)
    sources, old_limits, limits = _sources(before, after), _limits(old), _limits(new)
    dropped = {Slot.of(key).kind for key in before.keys() - sources.values()}
    resets = []
    for key in after:
        slot = Slot.of(key)
        if key not in sources:
            is_empty = slot.lasts or slot.kind is SlotKind.COUNTER  # Anything else is unknown, which allows nothing.
            resets.append(StateReset(_starts_empty(slot, limits), is_empty and slot.kind in dropped))
        elif slot.kind is SlotKind.COUNTER:
            was, limit = old_limits[Slot.of(sources[key]).name], limits[slot.name]
            if (limit.window_seconds or 0) > (was.window_seconds or 0):
                resets.append(StateReset(f"{_naming(limit)} starts with only what the shorter window holds.", True))
    return list(dict.fromkeys(resets))


def _limits(plan: Plan) -> dict[str, Limit]:
    return {clause.counter: clause for rule in plan.rules for clause in rule.clauses if isinstance(clause, Limit)}


def _naming(limit: Limit) -> str:
    return f"`{limit.text}`, in the rule `{json.loads(limit.counter)[0]}`,"


def _starts_empty(slot: Slot, limits: Mapping[str, Limit]) -> str:
    if slot.kind is SlotKind.COUNTER:
        return f"{_naming(limits[slot.name])} starts counting from nothing."
    if slot.kind is SlotKind.ORIGIN:
        return "In a run that is under way, a `from` test may be unknown, since what it asks was not noted."
    what = f"The mark `{slot.name}`" if slot.kind is SlotKind.MARK else f"What is remembered as `{slot.name}`"
    return f"{what} starts empty." if slot.lasts else f"{what} is unknown in a run that is under way."


def _stored_as(layout: Layout, key: str) -> Slot:
    slot = Slot.of(key)
    return slot._replace(name=layout.aliases.get(key, slot.name))


def _signatures(plan: Plan) -> dict[str, str]:
    digests, slots = ExprDigests(plan.nodes), Slots(plan)
    meanings: dict[str, set[str]] = {}
    for rule in plan.rules:
        for clause in rule.clauses:
            if isinstance(clause, Limit | Mark | Remember):
                fields = fields_of(with_expressions(clause, digests.__getitem__))
                own = {name: fields[name] for name in fields.keys() - _fields_to_ignore(clause)}
                meaning = compact([rule.targets, rule.exceptions, own])
                meanings.setdefault(slots.written_by(clause).key, set()).add(meaning)
    # An origin's index is named by what it holds, and that name starts as a slot's key does.
    indexes = {name: name for name in OriginIndexers(plan.nodes).indexes()}
    lengths = {slots.written_by(limit).key: limit.window_seconds for limit in _limits(plan).values()}
    signatures = {key: f"{digest(compact(sorted(each)))}/{lengths.get(key) or ''}" for key, each in meanings.items()}
    return dict(sorted(signatures.items())) | indexes


def _fields_to_ignore(clause: Limit | Mark | Remember) -> set[str]:
    if not isinstance(clause, Limit):
        return _NO_PART_IN_THE_STATE
    return {*_NO_PART_IN_THE_STATE, "action", *["window_seconds"] * (clause.window == WindowKind.SLIDING)}


def _sources(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """For each slot that keeps its state, the slot that had it. A signature ends in `/` and its window's length."""
    same = _same_meaning(before, after)
    taken = set(same.values())
    old = {key: signature.partition("/")[0] for key, signature in before.items() if key not in taken}
    new = {key: signature.partition("/")[0] for key, signature in after.items() if key not in same}
    return same | _same_meaning(old, new)


def _same_meaning(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    old, new = dict(_by_signature(before, after)), dict(_by_signature(after, before))
    renames = {new[signature]: old[signature] for signature in new.keys() & old.keys()}
    # A name that stays keeps its state, unless it takes over another's, as when two names are swapped.
    while kept := [key for key, source in renames.items() if source in after and source not in renames]:
        for key in kept:
            del renames[key]
    return {key: key for key in after if key in before and key not in renames.values()} | renames


def _by_signature(own: Mapping[str, str], other: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The slots that differ on the other side, each with a signature that no other of them has."""
    keys: dict[str, list[str]] = {}
    for key, signature in own.items():
        if other.get(key) != signature:
            keys.setdefault(signature, []).append(key)
    return ((signature, each[0]) for signature, each in keys.items() if len(each) == 1)
