"""Follows a wish down an expression, and changes the one thing at the bottom that stands in its way."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from remit_engine import numbers
from remit_engine.eval.loops import items_of
from remit_engine.functions.kinds import KIND_OF, NUMBER
from remit_engine.functions.registry import TESTS
from remit_engine.functions.text.patterns import Pattern
from remit_engine.functions.time import SECOND, Duration, Time
from remit_engine.unknown import Unknown
from remit_proofs.counterexamples import texts
from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, At, Loosely, Size, text_in
from remit_proofs.counterexamples.patterns import text_for
from remit_proofs.counterexamples.trial import Binding, Spot

_CHANGED_WEIGHT = 8
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_OFFSETS = {"<": (-1,), "<=": (0, 0, -1), ">": (1,), ">=": (0, 0, 1), "==": (0,), "!=": (1, -1)}


def is_known(value: Any) -> bool:
    return value is not None and not isinstance(value, Unknown)


def is_number(value: Any) -> bool:
    return KIND_OF.get(type(value)) == NUMBER


def as_decimal(number: numbers.Number) -> Decimal:
    return Decimal(numbers.exact(number))


class Steering:
    def __init__(self, spot: Spot, unit: Decimal, steer_state: Callable[[Spot, int, Any], None]) -> None:
        """`unit` is how far to step past a bound. `steer_state` takes wishes for marks and remembered values."""
        self._spot, self._unit, self._steer_state = spot, unit, steer_state
        self._nodes, self._dice, self._value = spot.side.nodes, spot.trial.dice, spot.value

    def want(self, position: int, wish: Any) -> None:
        op, value, operands = self._nodes[position]
        if not self._is_movable(position):
            return
        match op:
            case "name":
                self._spot.put(value, wish)
            case "score":
                self._score(value, wish)
            case "variable":
                _, source, index, outer = self._spot.bound[value[0]]
                self._in(outer).want(source, At(index, wish))
            case "field":
                self.want(operands[0], At(value, wish))
            case "hidden" | "as list":
                self.want(operands[0], wish)
            case "index":
                self._index(*operands, wish=wish)
            case "marked" | "remembered":
                self._steer_state(self._spot, position, wish)
            case "and" | "or":
                self._connective(operands, op == "or", wish)
            case "not":
                self.want(operands[0], not wish if type(wish) is bool else wish)
            case "has":
                self.want(operands[0], ANOTHER if wish is True else ABSENT if wish is False else wish)
            case "??":
                self._first_present(operands, wish)
            case "any" | "all":
                self._quantifier(operands[0], op == "any", wish)
            case "for":
                self._loop(position, wish)
            case "list" | "map":
                keys = list(value or range(len(operands)))
                key = wish.key if isinstance(wish, At) else None
                item = operands[keys.index(key)] if key in keys else self._pick(operands)
                self.want(item, wish.wish if isinstance(wish, At) else wish)
            case "rank":
                self.want(operands[0], value[min(max(int(wish), 0), len(value) - 1)] if is_number(wish) else wish)
            case "len":
                self.want(operands[0], Size(int(wish) + (wish > int(wish))) if is_number(wish) else wish)
            case "+" | "-" | "*":
                self._arithmetic(op, operands, wish)
            case _ if op in _OPPOSITE:
                self._comparison(op, operands, wish)
            case _ if op == "in" or op in TESTS:
                self._test(op, *operands, wish=wish)
            case _:
                self._function(op, operands, wish)

    def _in(self, bound: Mapping[int, Binding]) -> Steering:
        return Steering(self._spot._replace(bound=bound), self._unit, self._steer_state)

    def _is_movable(self, position: int) -> bool:
        traits = self._spot.side.expressions.traits[position]
        sources = (self._spot.bound[depth].source for depth in traits.variables)
        return traits.event or traits.state or not all(map(self._spot.side.is_constant, sources))

    def _pick(self, positions: Sequence[int]) -> int:
        """What the two plans do not share is the likeliest to tell them apart."""
        is_changed = self._spot.trial.pair.is_changed
        movable = [each for each in positions if self._is_movable(each)] or positions
        weights = [_CHANGED_WEIGHT if is_changed(self._spot.side, each) else 1 for each in movable]
        return self._dice.choices(movable, weights)[0]

    def _pick_item(self, items: Sequence[Any]) -> int:
        fresh = [index for index, item in enumerate(items) if str(item) in self._spot.trial.pair.changed_literals]
        return self._dice.choice(fresh if fresh and self._dice.usually() else range(len(items)))

    def _score(self, name: str, wish: Any) -> None:
        score = self._spot.side.plan.scores[name]
        valid: list[Any] = [*(score.levels or map(float, score.bounds or ()))]
        given = self._dice.choice(valid) if wish is ANOTHER else float(wish) if is_number(wish) else text_in(wish)
        self._spot.put_score(name, given)

    def _first_present(self, operands: Sequence[int], wish: Any) -> None:
        places = [each for each in operands if self._is_movable(each)]
        present = [each for each in places if self._value(each) is not None]
        target = present[0] if present and self._dice.usually() else self._dice.choice(places)
        self.want(target, ABSENT if present and self._dice.seldom() else wish)

    def _connective(self, operands: Sequence[int], decisive: bool, wish: Any) -> None:
        truths = {operand: self._value(operand) for operand in operands}
        in_the_way = [operand for operand, truth in truths.items() if truth is decisive]
        if wish is UNKNOWN and in_the_way:
            self.want(self._pick(in_the_way), self._dice.choice((not decisive, wish)))
        else:
            wish = self._dice.half_the_time() if wish is ANOTHER else wish
            self.want(self._pick([operand for operand, truth in truths.items() if truth is not wish] or operands), wish)

    def _quantifier(self, source: int, decisive: bool, wish: Any) -> None:
        truths = self._value(source)
        if type(truths) is not list:
            self.want(source, UNKNOWN if wish is UNKNOWN else At(0, wish))
        elif wish is (not decisive):
            wrong = [index for index, truth in enumerate(truths) if truth is not wish] or [0]
            self.want(source, Size(wrong[0]) if self._dice.seldom() else At(self._dice.choice(wrong), wish))
        else:
            places = len(truths) + 1 if not truths or self._dice.seldom() else len(truths)
            self.want(source, At(self._dice.randrange(places), wish))

    def _loop(self, position: int, wish: Any) -> None:
        _, (depth, _), (source, element, *condition) = self._nodes[position]
        items = items_of(self._value(source))
        if isinstance(items, Unknown) or isinstance(wish, Loosely):
            self.want(source, wish if isinstance(wish, Loosely) else At(0, ANOTHER))
            return
        inside = [
            self._in({**self._spot.bound, depth: Binding(item, source, index, self._spot.bound)})
            for index, item in enumerate(items)
        ]
        kept = [each for each in inside if not condition or each._value(condition[0]) is True]
        dropped = [each for each in inside if each not in kept]
        if not isinstance(wish, At | Size):
            wish = At(0, wish)
        item_wish = wish.wish if isinstance(wish, At) else ANOTHER
        if isinstance(wish, Size) and (not condition or wish.items == len(kept)):
            self.want(source, wish)
        elif isinstance(wish, Size) and wish.items < len(kept):
            kept[-1].want(condition[0], False)
        elif items and not self._is_movable(source):
            inside[self._pick_item(items)].want(element, item_wish)
        elif isinstance(wish, At) and isinstance(wish.key, int) and wish.key < len(kept):
            kept[wish.key].want(element, wish.wish)
        elif dropped and self._dice.usually():
            dropped[0].want(condition[0], True)
        else:
            self.want(source, At(len(items), items[inside.index(kept[0])] if kept and condition else ANOTHER))
            part, its_wish = (condition[0], True) if condition else (element, item_wish)
            self._want_of_new_item(position, items, part, its_wish)

    def _want_of_new_item(self, loop: int, before: Sequence[Any], part: int, wish: Any) -> None:
        """If the loop's source has just grown, the wish goes to a part of its body, for the item that is new."""
        _, (depth, _), (source, *_) = self._nodes[loop]
        spot = self._spot.trial.spot(self._spot.side, self._spot.step)._replace(bound=self._spot.bound)
        items = items_of(spot.value(source))
        if isinstance(items, Unknown) or len(items) <= len(before):
            return
        index = next((at for at, item in enumerate(before) if str(item) != str(items[at])), len(before))
        within = spot._replace(bound={**spot.bound, depth: Binding(items[index], source, index, spot.bound)})
        if within.value(part) is not True or wish is not True:
            Steering(within, self._unit, self._steer_state).want(part, wish)

    def _index(self, owner: int, key: int, *, wish: Any) -> None:
        table, present = self._value(owner), self._value(key)
        may_move_key = type(table) is dict and table and self._is_movable(key)
        if may_move_key and (not self._is_movable(owner) or self._dice.half_the_time()):
            self.want(key, ANOTHER if wish in (ABSENT, UNKNOWN) else self._pick_key(table, wish))
        elif type(present) is str or (is_number(present) and present >= 0):
            self.want(owner, At(present if type(present) is str else int(present), wish))
        else:
            self.want(key, 0 if is_number(present) else ANOTHER)

    def _pick_key(self, table: Mapping[str, Any], wish: Any) -> str:
        """One whose value is as wished, or has changed."""
        fitting = [key for key, item in table.items() if type(wish) is type(item) and item == wish] or [*table]
        changed = [key for key, item in table.items() if str(item) in self._spot.trial.pair.changed_literals]
        if self._dice.half_the_time():
            return self._dice.choice(changed or fitting)
        return fitting[self._pick_item(fitting)]

    def _comparison(self, op: str, operands: Sequence[int], wish: Any) -> None:
        own = self._pick(operands)
        other_position = operands[own == operands[0]]
        other = self._value(other_position)
        if type(wish) is not bool or not is_known(other):
            self.want(own if wish is UNKNOWN else other_position, wish if wish is UNKNOWN else ANOTHER)
            return
        op = op if wish else _OPPOSITE[op]
        op = op if own == operands[0] else _MIRRORED[op]
        offset = self._dice.choice(_OFFSETS[op])
        if is_number(other):
            self.want(own, as_decimal(other) + offset * self._unit)
        elif isinstance(other, Time | Duration):
            self.want(own, type(other)(other.ns + offset * SECOND))
        else:
            self.want(own, other if op == "==" else not other if type(other) is bool else ANOTHER)

    def _arithmetic(self, op: str, operands: Sequence[int], wish: Any) -> None:
        own = self._pick(operands)
        others = [self._value(each) for each in operands if each != own] or [self._value(own)]
        other, is_first = others[0], own == operands[0]
        if isinstance(wish, Loosely) or not is_known(other):
            unknown = [each for each in operands if not is_known(self._value(each))]
            self.want(unknown[0] if unknown and wish is not UNKNOWN else own, wish if wish is UNKNOWN else ANOTHER)
        elif type(other) is list:
            self._joined_list(operands, wish)
        elif type(wish) is str and op == "+":
            self._joined_text(operands, wish)
        elif is_number(wish) and is_number(other):
            target, known = as_decimal(wish), as_decimal(other)
            if len(operands) == 1 or op != "*":
                self.want(own, -target if len(operands) == 1 else _undo(op, is_first, target, known))
            else:
                self.want(own, round(target / known, 6) if known else ANOTHER)
        elif isinstance(wish, Time | Duration) and isinstance(other, Time | Duration):
            is_duration = isinstance(self._value(own), Duration)
            self.want(own, (Duration if is_duration else Time)(_undo(op, is_first, wish.ns, other.ns)))
        else:
            self.want(own, ANOTHER)

    def _joined_list(self, operands: Sequence[int], wish: Any) -> None:
        sizes = [len(half) if type(half) is list else 0 for half in map(self._value, operands)]
        half = operands.index(self._pick(operands))
        if isinstance(wish, Size):
            self.want(operands[half], Size(wish.items - sizes[1 - half]))
        elif isinstance(wish, At) and isinstance(wish.key, int) and wish.key < sizes[0]:
            self.want(operands[0], wish)
        elif isinstance(wish, At) and isinstance(wish.key, int) and wish.key < sum(sizes):
            self.want(operands[1], At(wish.key - sizes[0], wish.wish))
        elif isinstance(wish, At):
            self.want(operands[half], At(sizes[half], wish.wish))

    def _joined_text(self, operands: Sequence[int], text: str) -> None:
        """Cuts the text where the constant pieces stand, and wishes each part on its own piece."""
        pieces = list(operands)
        while self._nodes[pieces[0]].op == "+" and self._is_movable(pieces[0]):
            pieces[:1] = self._nodes[pieces[0]].operands
        for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
            if not self._is_movable(piece):
                text = text.removeprefix(str(self._value(piece)))
                continue
            separator = "" if following is None else str(self._value(following))
            cut = text.find(separator, 1) if separator else -1
            part, text = (text, "") if cut < 0 else (text[:cut], text[cut:])
            if self._value(piece) != part:
                self.want(piece, part)

    def _test(self, op: str, left: int, right: int, *, wish: Any) -> None:
        present, other = self._value(left), self._value(right)
        items = [item for item in (list(other) if type(other) in (list, dict) else [other]) if is_known(item)]
        moves_right = self._is_movable(right) and (not items or not self._is_movable(left) or self._dice.sometimes())
        if wish is not True:
            self.want(right if moves_right else left, wish if wish is UNKNOWN else ANOTHER)
        elif moves_right and is_known(present):
            is_list = op == "in" or type(other) is list
            self.want(right, At(len(items), present) if is_list else self._dice.choice((present, ANOTHER)))
        elif moves_right or not items:
            self.want(self._pick((left, right)), ANOTHER)
        else:
            item = items[self._pick_item(items)]
            kept = self._own_text(left, present)
            self.want(left, item if op == "in" else texts.passing(op, item, kept, self._dice))

    def _own_text(self, position: int, present: Any) -> str | None:
        if self._nodes[position][:2] == ("name", "content"):
            event = self._spot.step.event
            return event.get("purpose") or event.get("content")
        if hasattr(present, "program"):
            return texts.words_of(present)
        return str(present)[:200] if is_known(present) else None

    def _function(self, op: str, operands: Sequence[int], wish: Any) -> None:
        first = next(each for each in operands if self._is_movable(each))
        present = self._value(first)
        if op == "find":
            self.want(first, self._findable(operands, wish, self._own_text(first, present)))
        elif op == "sum" and type(present) is list and is_number(wish):
            rest = sum(as_decimal(each) for each in present[1:] if is_number(each))
            self.want(first, At(0, as_decimal(wish) - rest))
        elif op == "text" and type(present) in (list, dict):
            keys = [*present] if type(present) is dict else range(max(1, len(present)))
            self.want(first, At(self._dice.choice(keys or ["a"]), text_in(wish) or ANOTHER))
        elif op == "text" and hasattr(present, "program") and text_in(wish):
            self.want(first, self._dice.choice((text_in(wish), f"{texts.words_of(present)} {text_in(wish)}")))
        elif operands[1:] and not is_known(self._value(operands[-1])):
            self.want(operands[-1], ANOTHER)
        else:
            known = self._own_text(first, present) if op == "phrases" else present if is_known(present) else None
            self.want(first, texts.argument_for(op, wish, known, self._dice))

    def _findable(self, operands: Sequence[int], wish: Any, present: str | None) -> Any:
        found = self._value(operands[1])
        patterns = [each for each in (found if type(found) is list else [found]) if isinstance(each, Pattern)]
        if not patterns or isinstance(wish, Loosely) or wish == Size(0):
            return wish if isinstance(wish, Loosely) else ANOTHER
        text = text_in(wish)
        if text is None or self._dice.seldom():
            text = text_for(patterns[self._pick_item(patterns)].source, self._dice)
        is_added = present and (not isinstance(wish, At) or wish.key != 0)
        return f"{present} {text}" if is_added else text


def _undo(op: str, is_first: bool, result: Any, other: Any) -> Any:
    return result - other if op == "+" else result + other if is_first else other - result
