"""Turns a goal for a function's result into a goal for one of its arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from remit_engine.functions.registry import FUNCTIONS
from remit_engine.functions.text.patterns import Pattern
from remit_engine.functions.time import SECOND, Time
from remit_engine.functions.zones import WEEKDAYS
from remit_proofs.counterexamples.goals import (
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
from remit_proofs.counterexamples.trial import Frame
from remit_proofs.counterexamples.values import command_parts, commands, statements, texts

_SECONDS_IN = {"minute": 60, "hour": 3_600, "weekday": 86_400, "date": 86_400}


class Functions:
    def __init__(self, frame: Frame, want: Callable[[int, Any], None]) -> None:
        self._frame, self._trial, self.want = frame, frame.trial, want
        self._nodes, self._rng, self._value = frame.side.nodes, frame.trial.rng, frame.value

    def steer(self, position: int, goal: Any) -> None:
        op, _, operands = self._nodes[position]
        match op:
            case "flat list":
                self.want(operands[0], _nested(goal, self._value(operands[0])) if isinstance(goal, At) else goal)
            case "max" | "min":
                items = self._value(operands[0])
                index = self._rng.randrange(len(items)) if type(items) is list and items else 0
                self.want(operands[0], Size(0) if goal is UNKNOWN else At(index, goal))
            case "effects":
                self._effects(operands, goal)
            case "local":
                self._local(operands[0], self._value(position), goal)
            case "sql":
                pair = self._trial.pair
                changed = pair.changed_literals if pair.is_changed(self._frame.side, position) else ()
                functions = sorted(filter(statements.is_name, changed))
                text = statements.text_for(goal, self._value(position), self._value(operands[1]), functions, self._rng)
                self.want(operands[0], text)
            case "option":
                names, command = self._value(operands[1]), command_parts.line_of(self._value(operands[0]))
                value = "$A" if isinstance(goal, At) and goal.goal is UNKNOWN else text_in(goal) or "b"
                with_option = f"{command} {names[self._trial.pick_item(names)]} {value}"
                self.want(operands[0], command.partition(" -")[0] if goal == Size(0) else with_option)
            case _:
                self._other(op, operands, goal)

    def _local(self, time: int, present: Any, goal: Any) -> None:
        """Moves the time by as many minutes, hours or days as the wanted part differs."""
        if type(present) is not dict or not isinstance(goal, At):
            self.want(time, goal if goal is UNKNOWN else ANOTHER)
            return
        part, wanted = str(goal.key), goal.goal
        if isinstance(wanted, OpenGoal):
            steps = self._rng.randint(1, 6)
        elif part == "date":
            steps = (self._date_with(wanted, present[part]) - date.fromisoformat(present[part])).days
        elif part == "weekday":
            steps = (WEEKDAYS.index(wanted) - WEEKDAYS.index(present[part])) % len(WEEKDAYS)
        else:
            steps = int(wanted) - present[part]
        seconds = steps * _SECONDS_IN[part]
        if part in ("weekday", "date") and self._rng.half_the_time():  # Two zones disagree at one end of a day.
            seconds += (self._rng.choice((0, 23)) - present["hour"]) * _SECONDS_IN["hour"]
        self.want(time, Time(self._value(time).ns + seconds * SECOND))

    def _date_with(self, text: str, present: str) -> date:
        """One that ends with the month and day that the text does, or else starts with the text."""
        if ending := re.search(r"(?<!^\d{4})-\d\d-\d\d$", text):  # In another year it is another day of the week.
            return date.fromisoformat(f"{int(present[:4]) + self._rng.randint(0, 2)}{ending[0]}")
        return date.fromisoformat(f"{text}{present[len(text) :]}")

    def _effects(self, operands: Sequence[int], goal: Any) -> None:
        """The goal is for one of the lists that `effects` gives."""
        text, folder, table, *file = operands
        if not isinstance(goal, At) or not is_known(self._value(folder)):
            self.want(self._rng.choice((text, folder)), goal if goal is UNKNOWN else ANOTHER)
            return
        is_written = bool(file and self._value(file[0]))
        if is_written and goal.key == "writes":
            self.want(file[0], commands.path_for(goal.goal, self._rng))
            return
        if is_written:
            self.want(file[0], commands.SCRIPT)
        line = commands.line_for(goal, self._value(table), self._trial.pair.changed_literals, self._rng)
        present = self._value(text)
        self.want(text, f"{present}; {line}" if type(present) is str and present and self._rng.seldom() else line)

    def own_text(self, position: int, present: Any) -> str | None:
        if self._nodes[position][:2] == ("name", "content"):
            event = self._frame.step.event
            return event.get("purpose") or event.get("content")
        if hasattr(present, "program"):
            return command_parts.line_of(present)
        return str(present)[:200] if is_known(present) else None

    def _other(self, op: str, operands: Sequence[int], goal: Any) -> None:
        first = next(each for each in operands if self._frame.is_movable(each))
        present = self._value(first)
        if op == "find":
            self.want(first, self._findable(operands, goal, self.own_text(first, present)))
        elif op == "replace" and (text := text_in(goal)) and self._rng.half_the_time():
            self.want(first, self._replaceable(operands, text))
        elif op == "sum" and type(present) is list and is_number(goal):
            rest = sum(as_decimal(each) for each in present[1:] if is_number(each))
            self.want(first, At(0, as_decimal(goal) - rest))
        elif op == "text" and type(present) in (list, dict):
            keys = [*present] if type(present) is dict else range(max(1, len(present)))
            self.want(first, At(self._rng.choice(keys or ["a"]), text_in(goal) or ANOTHER))
        elif hasattr(present, "program") and (line := self._changed_command(op, present, goal)):
            self.want(first, line)
        elif operands[1:] and not is_known(self._value(operands[-1])):
            self.want(operands[-1], ANOTHER)
        else:
            known = self.own_text(first, present) if op == "phrases" else present if is_known(present) else None
            self.want(first, texts.argument_for(op, goal, known, self._rng))

    def _changed_command(self, op: str, command: Any, goal: Any) -> str | None:
        if op != "text":
            return command_parts.with_part(command, op.removeprefix("."), goal, self._rng)
        if (text := text_in(goal)) is None:
            return None
        if self._rng.sometimes():
            return command_parts.with_part(command, "args", At(len(command.args), text), self._rng)
        return command_parts.with_words(command, text)

    def _replaceable(self, operands: Sequence[int], text: str) -> str:
        """Text that becomes this text once a match is replaced."""
        match, replacement = self._match_for(operands[1]) or "", self._value(operands[2])
        if replacement:
            return text.replace(replacement, match, 1)
        return self._rng.choice((match + text, text + match))

    def _findable(self, operands: Sequence[int], goal: Any, present: str | None) -> Any:
        if isinstance(goal, OpenGoal) or goal == Size(0):
            return goal if isinstance(goal, OpenGoal) else ANOTHER
        value, text = text_in(goal), None
        if value is not None and not self._rng.seldom():
            text = self._text_that_gives(value, operands[1])
        text = text or self._match_for(operands[1])
        is_added = present and (not isinstance(goal, At) or goal.key != 0)
        return ANOTHER if text is None else self._rng.choice(" \n").join((str(present), text)) if is_added else text

    def _text_that_gives(self, value: str, patterns: int) -> str | None:
        """Text in which `find` finds the value, if the patterns allow that."""
        texts = (value, value.upper(), self._match_for(patterns, value))
        return next((text for text in texts if text and _finds(text, self._value(patterns), value)), None)

    def _match_for(self, position: int, value: str | None = None) -> str | None:
        """For a pattern, or one of a list of them."""
        found = self._value(position)
        patterns = [each for each in (found if type(found) is list else [found]) if isinstance(each, Pattern)]
        return self._trial.match_for(patterns[self._trial.pick_item(patterns)], value) if patterns else None


def _nested(goal: At, lists: Any) -> At:
    """The goal for an item of a flattened list, as one for the list that the item comes from. A new item goes last."""
    sizes = [len(each) if type(each) is list else 0 for each in lists] if type(lists) is list else []
    outer, inner = 0, goal.key if isinstance(goal.key, int) else 0
    while outer < len(sizes) - 1 and inner >= sizes[outer]:
        outer, inner = outer + 1, inner - sizes[outer]
    return At(outer, At(inner, goal.goal))


def _finds(text: str, patterns: Any, value: str) -> bool:
    """In any case, since what is found often goes through `lower`."""
    found = next(iter(FUNCTIONS["find"].values())).run(text, patterns)
    return type(found) is list and value.lower() in map(str.lower, found)
