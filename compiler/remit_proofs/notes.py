"""Differences between two plans that lie outside the proof, in words for a reviewer."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from remit_compiler.baseline.merging import PREFIX
from remit_compiler.baseline.relabelling import relabelled_tools
from remit_engine import Plan, state_resets
from remit_proofs.malformed import keys_needed_by_one
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import Side


class Note(NamedTuple):
    text: str
    may_loosen: bool = False


def notes_on(pair: Pair) -> Iterator[Note]:
    old, new = pair.old.plan, pair.new.plan
    if _has_baseline(old) and not _has_baseline(new):
        yield Note("The old plan has a baseline, and the new one has none.", may_loosen=True)
    yield from (Note(each.message, each.replaces) for each in state_resets(old, new))
    yield from _relabelled_tools(old, new)
    if _warnings(pair.old) != _warnings(pair.new):
        yield Note("The clauses that warn differ. They change no verdict, so they are not compared.")
    for key, is_new_need in keys_needed_by_one(pair):
        which = "new" if is_new_need else "old"
        yield Note(f"Only the {which} ruleset denies an event that lacks `{key}`. The proof assumes that none does.")


def _has_baseline(plan: Plan) -> bool:
    return any(rule.name.startswith(PREFIX) for rule in plan.rules)


def _relabelled_tools(old: Plan, new: Plan) -> Iterator[Note]:
    """A baseline believes a team's catalogue. So these can weaken one, unless it is part of the comparison."""
    risky = set() if _has_baseline(new) else set(relabelled_tools(old, new, only_risky=True))
    yield from (Note(text, text in risky) for text in relabelled_tools(old, new))
    for name in sorted(old.tools.keys() & new.tools.keys()):
        before, after = old.tools[name], new.tools[name]
        if before.fingerprint and before.fingerprint != after.fingerprint:
            yield Note(f"The description or schemas that `{name}` is pinned to change.")


def _warnings(side: Side) -> set[Hashable]:
    return {side.reach(each) for each in side.everything() if each.clause.action == "warn"}
