"""Which state of the old plan goes with which of the new, and the most that could hold between the two.

State goes with that of the same name, or else with the most similar. A wrong guess only proves less.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from remit_engine.plan.model import Clause, Limit, Mark
from remit_proofs.plans.side import Placed, Side, Source
from remit_proofs.smt.state import StateRelation

_DAY_SECONDS = 86_400
_LONGEST_SECONDS = {"day": _DAY_SECONDS, "month": 31 * _DAY_SECONDS}


def guess_relations(old: Side, new: Side) -> Iterator[StateRelation]:
    unmatched = [source for source in new.writers if source not in old.writers]
    for source, writers in old.writers.items():
        if source in new.writers:
            yield _relation(source, writers, source, new.writers[source])
        elif others := [other for other in unmatched if other[0] == source[0]]:
            best = max(others, key=lambda other: _similarity(writers[-1], new.writers[other][-1]))
            unmatched.remove(best)
            yield _relation(source, writers, best, new.writers[best])


def _relation(old: Source, old_writers: Sequence[Placed], new: Source, new_writers: Sequence[Placed]) -> StateRelation:
    before, after = old_writers[0].clause, new_writers[0].clause
    if not (isinstance(before, Limit) and isinstance(after, Limit)):
        only_adds = all(_only_adds(each.clause) for each in (*old_writers, *new_writers))
        return StateRelation(old, new, new_has_all=True, old_has_all=True, is_all_or_nothing=not only_adds)
    return StateRelation(
        old,
        new,
        new_has_all=_covers(after, before),
        old_has_all=_covers(before, after),
        is_all_or_nothing=before.window == after.window == "fixed",  # One more event can move when it closes.
        keyless=None if bool(before.keys) == bool(after.keys) else "new" if before.keys else "old",
    )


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
    return is_same or (wide.window, narrow.window) == ("month", "day")


def _longest_seconds(limit: Limit) -> int:
    return limit.window_seconds or _LONGEST_SECONDS[limit.window]


def _similarity(old: Placed, new: Placed) -> tuple[bool, ...]:
    before, after = old.clause, new.clause
    same_rule, same_targets = old.rule.name == new.rule.name, [*old.rule.targets] == [*new.rule.targets]
    if isinstance(before, Limit) and isinstance(after, Limit):
        is_edited = same_rule and before.measure == after.measure
        return is_edited, same_targets, before.text == after.text, _covers(after, before), _covers(before, after)
    return same_rule, same_targets, before.text == after.text
