"""Pairs each counter, mark and remembered name of the old plan with the new plan's, and guesses an invariant for each.

State is paired by name, or else with the most similar. Each guess is the strongest invariant that might hold, and
`induction.py` weakens it until it is proved. A wrong guess only proves less.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from remit_engine.plan.model import Clause, Limit, Mark, Remember
from remit_proofs.plans.side import Placed, Side, Source

_DAY_SECONDS = 86_400
_LONGEST_SECONDS = {"day": _DAY_SECONDS, "month": 31 * _DAY_SECONDS}


@dataclass(eq=False)
class StateRelation:
    """A mark, remembered name or counter of the old plan, and its counterpart in the new one."""

    old: Source
    new: Source
    new_has_all: bool  # Whatever the old one holds, the new one holds too.
    old_has_all: bool
    needs_equal_writes: bool = False  # Writing more may leave less, so neither claim holds unless both write alike.
    has_mixed_lifetimes: bool = False  # Two writes are then alike only if their lifetimes are.
    keyless: str | None = None  # The side whose one counter takes what the other spreads over keys.

    @property
    def agrees(self) -> bool:
        return self.new_has_all and self.old_has_all


def guess_relations(old: Side, new: Side) -> Iterator[StateRelation]:
    unmatched = [source for source in new.writers if source not in old.writers]
    for source, writers in old.writers.items():
        other = source
        if source not in new.writers:
            if not (others := [each for each in unmatched if each[0] == source[0]]):
                continue
            other = max(others, key=lambda each: _similarity(writers[-1], new.writers[each][-1]))
            unmatched.remove(other)
        before, after = ([each.clause for each in placed] for placed in (writers, new.writers[other]))
        if isinstance(before[0], Limit) and isinstance(after[0], Limit):
            # Masked values share a total, and with several keys, which total depends on what the plan may mask.
            may_part = len(after[0].keys) > 1 and old.maskable and new.maskable and old.maskable != new.maskable
            yield (
                StateRelation(source, other, False, False)
                if may_part
                else _of_counters(source, before[0], other, after[0])
            )
        else:
            yield _of_memory(source, before, other, after)


def _of_counters(old: Source, before: Limit, new: Source, after: Limit) -> StateRelation:
    return StateRelation(
        old,
        new,
        new_has_all=_covers(after, before),
        old_has_all=_covers(before, after),
        needs_equal_writes=before.window == after.window == "fixed",  # One more event can move when it closes.
        keyless=None if bool(before.keys) == bool(after.keys) else "new" if before.keys else "old",
    )


def _of_memory(old: Source, before: Sequence[Clause], new: Source, after: Sequence[Clause]) -> StateRelation:
    was, now = _lifetimes(before), _lifetimes(after)
    if bool(was) != bool(now):  # A run may outlive any lifetime, and only what lasts reaches other runs.
        return StateRelation(old, new, new_has_all=False, old_has_all=False)
    if len(was) > 1 or len(now) > 1:  # A write with a shorter lifetime cuts an earlier one short.
        return StateRelation(old, new, True, True, needs_equal_writes=True, has_mixed_lifetimes=True)
    only_adds = all(map(_only_adds, (*before, *after)))
    return StateRelation(old, new, new_has_all=now >= was, old_has_all=was >= now, needs_equal_writes=not only_adds)


def _lifetimes(clauses: Sequence[Clause]) -> list[int]:
    writes = (each for each in clauses if isinstance(each, Mark | Remember))
    return sorted({each.lifetime_seconds for each in writes if each.lifetime_seconds})


def _only_adds(clause: Clause) -> bool:
    """Whether, of two runs that this clause writes to alike, the one that held more is sure to go on holding more."""
    return isinstance(clause, Mark) and (clause.action == "mark" or clause.value is None)


def _covers(wide: Limit, narrow: Limit) -> bool:
    """Whether the one counter would hold all that the other does, if both were charged alike."""
    if wide.keys and len(wide.keys) != len(narrow.keys):
        return False
    if wide.window == "sliding" and narrow.window != "run":
        return _longest_seconds(wide) >= _longest_seconds(narrow)
    is_same = (wide.window, wide.window_seconds) == (narrow.window, narrow.window_seconds)
    return wide.zone == narrow.zone and (is_same or (wide.window, narrow.window) == ("month", "day"))


def _longest_seconds(limit: Limit) -> int:
    """A zone's clocks may go back, though never by more than a day."""
    return limit.window_seconds or _LONGEST_SECONDS[limit.window] + (_DAY_SECONDS if limit.zone else 0)


def _similarity(old: Placed, new: Placed) -> tuple[bool, ...]:
    before, after = old.clause, new.clause
    same_rule, same_targets = old.rule.name == new.rule.name, [*old.rule.targets] == [*new.rule.targets]
    if isinstance(before, Limit) and isinstance(after, Limit):
        is_edited = same_rule and before.measure == after.measure
        return is_edited, same_targets, before.text == after.text, _covers(after, before), _covers(before, after)
    return same_rule, same_targets, before.text == after.text
