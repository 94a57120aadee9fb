"""Changes to a team's catalogue that a baseline takes on trust, and that a reviewer must therefore see."""

from __future__ import annotations

from collections.abc import Iterator

from remit_engine.plan.model import Plan


def relabelled_tools(old: Plan, new: Plan, *, only_risky: bool = False) -> Iterator[str]:
    """A sentence for each tool of both plans whose effects or default arguments differ.

    `only_risky` leaves out a tool that only gains effects which rules object to.
    """
    for name in sorted(old.tools.keys() & new.tools.keys()):
        before, after = old.tools[name], new.tools[name]
        lost, gained = {*before.effects} - {*after.effects}, {*after.effects} - {*before.effects}
        if (lost - {"read"} or "read" in gained) if only_risky else (lost or gained):
            yield f"The effect of `{name}` changes from {', '.join(before.effects)} to {', '.join(after.effects)}."
        if old.schemas[before.arguments].defaults != new.schemas[after.arguments].defaults:
            yield f"The defaults of the arguments of `{name}` change."
