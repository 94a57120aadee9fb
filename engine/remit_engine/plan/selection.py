"""Which rules select which events. The compiler checks a rule against exactly what the engine will run it on."""

from __future__ import annotations

from collections.abc import Sequence

from remit_engine.plan.model import Action, Clause, Limit, Measure, Objection, Plan, Rule, Target, Waiver


def glob_fits(glob: str, name: str) -> bool:
    """`*` is any run of characters. An agent chooses the name, so this never backtracks."""
    first, *pieces = glob.split("*")
    if not pieces:
        return name == glob
    last = pieces.pop()
    position, end = len(first), len(name) - len(last)
    if position > end or not name.startswith(first) or not name.endswith(last):
        return False
    for piece in pieces:
        found = name.find(piece, position, end)
        if found < 0:
            return False
        position = found + len(piece)
    return True


def fits(target: Target, kind: str, name: str | None, effects: Sequence[str] | None) -> bool:
    """`name` is the event's tool or source, if it has one. `effects` is `None` for a tool that is not listed."""
    if target.kind != kind:
        return False
    if target.by == "kind":
        return True
    if name is None:
        return False
    if target.by == "effect":
        return target.value != "read" if effects is None else target.value in effects
    return name == target.value if target.by == "name" else glob_fits(target.value, name)


def selects(rule: Rule, kind: str, name: str | None, effects: Sequence[str] | None) -> bool:
    if not any(fits(target, kind, name, effects) for target in rule.targets):
        return False
    # Nothing is known of an unlisted tool's effects, so none of them excuses it.
    return not any(
        fits(exception, kind, name, effects)
        for exception in rule.exceptions
        if effects is not None or exception.by != "effect"
    )


def selects_unnamed(rule: Rule, kind: str) -> bool | None:
    """Whether the rule selects an event whose tool could not be read; `None` if that depends on the tool."""
    targets, exceptions = ({each.by for each in side if each.kind == kind} for side in (rule.targets, rule.exceptions))
    if not targets or "kind" in exceptions:
        return False
    return True if "kind" in targets and not exceptions else None


def may_select(plan: Plan, rule: Rule, kind: str, name: str | None) -> bool:
    """`name` is the event's tool or source, or `None` if that is not known."""
    if name is None:
        return selects_unnamed(rule, kind) is not False
    return selects(rule, kind, name, plan.tools[name].effects if name in plan.tools else None)


def applies_to(clause: Clause, kind: str) -> bool:
    """Whether a clause has any say on a kind of event that its rule selects. `limit N calls` skips reports."""
    return kind == "tool_call" or not (isinstance(clause, Limit) and clause.measure == Measure.CALLS)


def is_waivable(clause: Clause) -> bool:
    """Whether a waiver lifts the clause's `ask` findings."""
    return clause.action == Action.ASK and not (isinstance(clause, Objection) and clause.approvers)


def covers(waiver: Waiver, kind: str, name: str | None, effects: Sequence[str] | None) -> bool:
    """Whether a waiver applies to an event that its rule selects. Nothing is known of an unlisted tool's effects."""
    targets = (target for target in waiver.targets if effects is not None or target.by != "effect")
    return not waiver.targets or any(fits(target, kind, name, effects) for target in targets)


class RuleIndex:
    """Finds a tool's rules without looking at the rules that name only other tools."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._broad: list[Rule] = []
        self._by_name: dict[str | None, dict[str, Rule]] = {}
        for rule in rules:
            if all(target.by == "name" for target in rule.targets):
                for target in rule.targets:
                    self._by_name.setdefault(target.value, {})[rule.name] = rule
            else:
                self._broad.append(rule)

    def selecting(self, kind: str, name: str | None, effects: Sequence[str] | None) -> list[Rule]:
        candidates = (*self._by_name.get(name, {}).values(), *self._broad)
        return [rule for rule in candidates if selects(rule, kind, name, effects)]
