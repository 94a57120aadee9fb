"""Pushes a goal for an expression's value down to one field of the event, and changes that field."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from remit_engine.eval.loops import items_of
from remit_engine.functions.dispatch import Against
from remit_engine.functions.equality import Tuple
from remit_engine.functions.registry import TESTS
from remit_engine.functions.text.patterns import Pattern
from remit_engine.functions.time import SECOND, Duration, Time
from remit_engine.unknown import Unknown
from remit_proofs.counterexamples.functions import Functions
from remit_proofs.counterexamples.goals import (
    ABSENT,
    ANOTHER,
    UNKNOWN,
    At,
    OpenGoal,
    Size,
    as_decimal,
    is_known,
    is_number,
    text_in,
)
from remit_proofs.counterexamples.trial import Binding, Frame
from remit_proofs.counterexamples.values import texts

_CHANGED_WEIGHT = 8
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_OFFSETS = {"<": (-1,), "<=": (0, 0, -1), ">": (1,), ">=": (0, 0, 1), "==": (0,), "!=": (1, -1)}


class Steering:
    def __init__(self, frame: Frame, unit: Decimal, steer_state: Callable[[Frame, int, Any], None]) -> None:
        """`unit` is how far to step past a bound. `steer_state` takes the goals that concern the state."""
        self._trial = frame.trial
        self._frame, self._unit, self._steer_state = frame, unit, steer_state
        self._nodes, self._rng, self._value = frame.side.nodes, frame.trial.rng, frame.value
        self._functions = Functions(frame, self.want)

    def want(self, position: int, goal: Any) -> None:
        op, value, operands = self._nodes[position]
        if not self._frame.is_movable(position):
            return
        match op:
            case "name":
                self._frame.put(value, goal)
            case "score":
                self._score(value, goal)
            case "variable":
                _, source, index, outer = self._frame.bound[value[0]]
                self._in(outer).want(source, At(index, goal))
            case "field":
                self.want(operands[0], At(value, goal))
            case "tuple":
                self._tuple(operands, goal)
            case "hidden" | "as list" | "tuple item":
                self.want(operands[0], goal)
            case "index":
                self._index(*operands, goal=goal)
            case "marked" | "remembered" | "from":
                self._steer_state(self._frame, position, goal)
            case "and" | "or":
                self._connective(operands, op == "or", goal)
            case "not":
                self.want(operands[0], not goal if type(goal) is bool else goal)
            case "has":
                self.want(operands[0], ANOTHER if goal is True else ABSENT if goal is False else goal)
            case "??":
                self._first_present(operands, goal)
            case "any" | "all":
                self._quantifier(operands[0], op == "any", goal)
            case "for":
                self._loop(position, goal)
            case "list" | "map":
                keys = list(value or range(len(operands)))
                key = goal.key if isinstance(goal, At) else None
                item = operands[keys.index(key)] if key in keys else self._pick(operands)
                self.want(item, goal.goal if isinstance(goal, At) else goal)
            case "rank":
                self.want(operands[0], value[min(max(int(goal), 0), len(value) - 1)] if is_number(goal) else goal)
            case "len":
                self.want(operands[0], Size(int(goal) + (goal > int(goal))) if is_number(goal) else goal)
            case "+" | "-" | "*":
                self._arithmetic(op, operands, goal)
            case _ if op in _OPPOSITE:
                self._comparison(op, operands, goal)
            case _ if op == "in" or op in TESTS:
                self._test(op, *operands, goal=goal)
            case _:
                self._functions.steer(position, goal)

    def _in(self, bound: Mapping[int, Binding]) -> Steering:
        return Steering(self._frame._replace(bound=bound), self._unit, self._steer_state)

    def _pick(self, positions: Sequence[int]) -> int:
        """What the two plans do not share is the likeliest to tell them apart."""
        is_changed = self._trial.pair.is_changed
        movable = [each for each in positions if self._frame.is_movable(each)] or positions
        weights = [_CHANGED_WEIGHT if is_changed(self._frame.side, each) else 1 for each in movable]
        return self._rng.choices(movable, weights)[0]

    def _score(self, name: str, goal: Any) -> None:
        score = self._frame.side.plan.scores[name]
        valid: list[Any] = [*(score.levels or map(float, score.bounds or ()))]
        given = self._rng.choice(valid) if goal is ANOTHER else float(goal) if is_number(goal) else text_in(goal)
        self._frame.put_score(name, given)

    def _tuple(self, operands: Sequence[int], goal: Any) -> None:
        if not isinstance(goal, Tuple):
            unknown = [each for each in operands if not is_known(self._value(each))]
            self.want(self._pick(unknown or operands), goal)
            return
        for operand, item in zip(operands, goal.items, strict=True):
            if str(self._value(operand)) != str(item):
                self.want(operand, item)

    def _first_present(self, operands: Sequence[int], goal: Any) -> None:
        places = [each for each in operands if self._frame.is_movable(each)]
        present = [each for each in places if self._value(each) is not None]
        in_reach = places[: places.index(present[0]) + 1] if present else places
        target = present[0] if present and self._rng.usually() else self._rng.choice(in_reach)
        self.want(target, ABSENT if present and self._rng.seldom() else goal)

    def _connective(self, operands: Sequence[int], decisive: bool, goal: Any) -> None:
        truths = {operand: self._value(operand) for operand in operands}
        in_the_way = [operand for operand, truth in truths.items() if truth is decisive]
        if goal is UNKNOWN and in_the_way:
            self.want(self._pick(in_the_way), self._rng.choice((not decisive, goal)))
        else:
            goal = self._rng.half_the_time() if goal is ANOTHER else goal
            self.want(self._pick([operand for operand, truth in truths.items() if truth is not goal] or operands), goal)

    def _quantifier(self, source: int, decisive: bool, goal: Any) -> None:
        truths = self._value(source)
        if type(truths) is not list:
            self.want(source, UNKNOWN if goal is UNKNOWN else At(0, goal))
        elif goal is (not decisive):
            wrong = [index for index, truth in enumerate(truths) if truth is not goal] or [0]
            self.want(source, Size(wrong[0]) if self._rng.seldom() else At(self._rng.choice(wrong), goal))
        else:
            places = len(truths) + 1 if not truths or self._rng.seldom() else len(truths)
            self.want(source, At(self._rng.randrange(places), goal))

    def _loop(self, position: int, goal: Any) -> None:
        _, (depth, _), (source, element, *condition) = self._nodes[position]
        items = items_of(self._value(source))
        if isinstance(items, Unknown) or isinstance(goal, OpenGoal):
            self.want(source, goal if isinstance(goal, OpenGoal) else At(0, ANOTHER))
            return
        inside = [
            self._in({**self._frame.bound, depth: Binding(item, source, index, self._frame.bound)})
            for index, item in enumerate(items)
        ]
        kept = [each for each in inside if not condition or each._value(condition[0]) is True]
        dropped = [each for each in inside if each not in kept]
        if not isinstance(goal, At | Size):
            goal = At(0, goal)
        item_goal = goal.goal if isinstance(goal, At) else ANOTHER
        if isinstance(goal, Size) and (not condition or goal.items == len(kept)):
            self.want(source, goal)
        elif isinstance(goal, Size) and goal.items < len(kept):
            kept[-1].want(condition[0], False)
        elif items and not self._frame.is_movable(source):
            inside[self._trial.pick_item(items)].want(element, item_goal)
        elif isinstance(goal, At) and isinstance(goal.key, int) and goal.key < len(kept):
            kept[goal.key].want(element, goal.goal)
        elif dropped and self._rng.usually():
            dropped[0].want(condition[0], True)
        else:
            self.want(source, At(len(items), items[inside.index(kept[0])] if kept and condition else ANOTHER))
            part, its_goal = (condition[0], True) if condition else (element, item_goal)
            self._want_of_new_item(position, items, part, its_goal)

    def _want_of_new_item(self, loop: int, before: Sequence[Any], part: int, goal: Any) -> None:
        """If the loop's source has just grown, the goal goes to a part of its body, for the item that is new."""
        _, (depth, _), (source, *_) = self._nodes[loop]
        frame = self._trial.frame(self._frame.side, self._frame.step)._replace(bound=self._frame.bound)
        items = items_of(frame.value(source))
        if isinstance(items, Unknown) or len(items) <= len(before):
            return
        index = next((at for at, item in enumerate(before) if str(item) != str(items[at])), len(before))
        within = frame._replace(bound={**frame.bound, depth: Binding(items[index], source, index, frame.bound)})
        if within.value(part) is not True or goal is not True:
            Steering(within, self._unit, self._steer_state).want(part, goal)

    def _index(self, owner: int, key: int, *, goal: Any) -> None:
        table, present = self._value(owner), self._value(key)
        may_move_key = type(table) is dict and table and self._frame.is_movable(key)
        if may_move_key and (not self._frame.is_movable(owner) or self._rng.half_the_time()):
            self.want(key, ANOTHER if goal in (ABSENT, UNKNOWN) else self._pick_key(table, goal))
        elif type(present) is str or (is_number(present) and present >= 0):
            self.want(owner, At(present if type(present) is str else int(present), goal))
        else:
            self.want(key, 0 if is_number(present) else ANOTHER)

    def _pick_key(self, table: Mapping[str, Any], goal: Any) -> str:
        """One whose value is as wanted, or has changed."""
        fitting = [key for key, item in table.items() if type(goal) is type(item) and item == goal] or [*table]
        changed = [key for key, item in table.items() if str(item) in self._trial.pair.changed_literals]
        if self._rng.half_the_time():
            return self._rng.choice(changed or fitting)
        return fitting[self._trial.pick_item(fitting)]

    def _comparison(self, op: str, operands: Sequence[int], goal: Any) -> None:
        own = self._pick(operands)
        other_position = operands[own == operands[0]]
        other = self._value(other_position)
        if type(goal) is not bool or not is_known(other):
            self.want(own if goal is UNKNOWN else other_position, goal if goal is UNKNOWN else ANOTHER)
            return
        op = op if goal else _OPPOSITE[op]
        op = op if own == operands[0] else _MIRRORED[op]
        offset = self._rng.choice(_OFFSETS[op])
        if is_number(other):
            self.want(own, as_decimal(other) + offset * self._unit)
        elif isinstance(other, Time | Duration):
            self.want(own, type(other)(other.ns + offset * SECOND))
        else:
            self.want(own, other if op == "==" else not other if type(other) is bool else ANOTHER)

    def _arithmetic(self, op: str, operands: Sequence[int], goal: Any) -> None:
        own = self._pick(operands)
        others = [self._value(each) for each in operands if each != own] or [self._value(own)]
        other, is_first = others[0], own == operands[0]
        if isinstance(goal, OpenGoal) or not is_known(other):
            unknown = [each for each in operands if not is_known(self._value(each))]
            self.want(unknown[0] if unknown and goal is not UNKNOWN else own, goal if goal is UNKNOWN else ANOTHER)
        elif type(other) is list:
            self._joined_list(operands, goal)
        elif type(goal) is str and op == "+":
            self._joined_text(operands, goal)
        elif is_number(goal) and is_number(other):
            target, known = as_decimal(goal), as_decimal(other)
            if len(operands) == 1 or op != "*":
                self.want(own, -target if len(operands) == 1 else _undo(op, is_first, target, known))
            else:
                self.want(own, round(target / known, 6) if known else ANOTHER)
        elif isinstance(goal, Time | Duration) and isinstance(other, Time | Duration):
            is_duration = isinstance(self._value(own), Duration)
            self.want(own, (Duration if is_duration else Time)(_undo(op, is_first, goal.ns, other.ns)))
        else:
            self.want(own, ANOTHER)

    def _joined_list(self, operands: Sequence[int], goal: Any) -> None:
        sizes = [len(half) if type(half) is list else 0 for half in map(self._value, operands)]
        half = operands.index(self._pick(operands))
        if isinstance(goal, Size):
            self.want(operands[half], Size(goal.items - sizes[1 - half]))
        elif isinstance(goal, At) and isinstance(goal.key, int) and goal.key < sizes[0]:
            self.want(operands[0], goal)
        elif isinstance(goal, At) and isinstance(goal.key, int) and goal.key < sum(sizes):
            self.want(operands[1], At(goal.key - sizes[0], goal.goal))
        elif isinstance(goal, At):
            self.want(operands[half], At(sizes[half], goal.goal))

    def _joined_text(self, operands: Sequence[int], text: str) -> None:
        """Cuts the text where the constant pieces stand, and goals each part on its own piece."""
        pieces = list(operands)
        while self._nodes[pieces[0]].op == "+" and self._frame.is_movable(pieces[0]):
            pieces[:1] = self._nodes[pieces[0]].operands
        for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
            if not self._frame.is_movable(piece):
                text = text.removeprefix(str(self._value(piece)))
                continue
            separator = "" if following is None else str(self._value(following))
            cut = text.find(separator, 1) if separator else -1
            part, text = (text, "") if cut < 0 else (text[:cut], text[cut:])
            if self._value(piece) != part:
                self.want(piece, part)

    def _test(self, op: str, left: int, right: int, *, goal: Any) -> None:
        present, other = self._value(left), self._value(right)
        items = [item for item in (list(other) if type(other) in (list, dict) else [other]) if is_known(item)]
        moves_right = self._frame.is_movable(right) and (
            not items or not self._frame.is_movable(left) or self._rng.sometimes()
        )
        if goal is not UNKNOWN and self._frame.is_movable(right) and self._mend_unreadable(op, present, right):
            return
        if goal is not True:
            self.want(right if moves_right else left, goal if goal is UNKNOWN else ANOTHER)
        elif moves_right and is_known(present):
            is_list = op == "in" or type(other) is list
            self.want(right, At(len(items), present) if is_list else self._rng.choice((present, ANOTHER)))
        elif moves_right or not items:
            self.want(self._pick((left, right)), ANOTHER)
        else:
            item = items[self._trial.pick_item(items)]
            kept = self._functions.own_text(left, present)
            if isinstance(item, Pattern):
                item = self._trial.match_for(item)
            self.want(left, item if op == "in" else texts.passing(op, str(item), kept, self._rng))

    def _mend_unreadable(self, op: str, left: Any, right: int) -> bool:
        """If an item on the right cannot be read as the left side's kind, as `""` is no folder, this replaces it."""
        other = self._value(right)
        if op == "in" or not is_known(left) or (text := texts.container_for(left)) is None:
            return False
        for index, item in enumerate(other if type(other) is list else [other]):
            if not is_known(Against(op, item)[type(left)](left)) and self._rng.usually():
                self.want(right, At(index, text) if type(other) is list else text)
                return True
        return False


def _undo(op: str, is_first: bool, result: Any, other: Any) -> Any:
    return result - other if op == "+" else result + other if is_first else other - result
