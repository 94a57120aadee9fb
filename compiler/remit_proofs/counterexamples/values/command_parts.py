"""A shell line that is like a given command, but for one part. The rest stays, since other rules may need it."""

from __future__ import annotations

import shlex
from typing import Any

from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, At, Size, text_in
from remit_proofs.counterexamples.rng import Rng

_ANY_ITEM = {"assignments": "A=b", "args": "a", "reads": "a", "writes": "a"}
"""The parts that are lists, each with an item to use where any would do."""

_APPENDED = {"globs": "{0} {1}", "folder": "cd {2}; {0}", "input": "{0} <<< {2}"}
_UNKNOWN_WORD = "$A"


def line_of(command: Any) -> str:
    return _written(_parts(command))


def with_words(command: Any, text: str) -> str:
    """`text` is as `text(c)` gives it: one word a line."""
    program, *args = text.strip("\n").split("\n")
    return _written({**_parts(command), "program": [program], "args": args, "reads": [], "writes": []})


def with_part(command: Any, part: str, goal: Any, rng: Rng) -> str | None:
    """`None` if there is no telling how to meet the goal."""
    parts, text = _parts(command), text_in(goal)
    if part == "program" and text is not None:
        parts |= {"program": [text], "args": parts["args"] if rng.usually() else []}
    elif part in _ANY_ITEM and isinstance(goal, Size):
        parts[part] = [*parts[part], *[_ANY_ITEM[part]] * min(goal.items, 100)][: goal.items]
    elif part in _ANY_ITEM and isinstance(goal, At) and isinstance(goal.key, int):
        items = parts[part] + [_ANY_ITEM[part]] * (min(goal.key, 100) - len(parts[part]))
        is_removed = goal.goal is ABSENT or (goal.goal is ANOTHER and goal.key < len(items) and rng.half_the_time())
        item = _UNKNOWN_WORD if goal.goal is UNKNOWN else text or _ANY_ITEM[part]
        is_inserted = text is not None and rng.sometimes()
        items[goal.key : goal.key + (not is_inserted)] = [] if is_removed else [item]
        parts[part] = items
    elif part in _APPENDED and text is not None:
        return _APPENDED[part].format(_written(parts), text, shlex.quote(text))
    else:
        return None
    return _written(parts)


def _parts(command: Any) -> dict[str, list[str]]:
    parts = {part: [each for each in getattr(command, part, ()) if type(each) is str] for part in _ANY_ITEM}
    program = getattr(command, "program", None)
    return {**parts, "program": [program if program and type(program) is str else "cat"]}


def _written(parts: dict[str, list[str]]) -> str:
    assignments = (
        f"{name}={_word(value)}" for name, _, value in (each.partition("=") for each in parts["assignments"])
    )
    redirections = (f"{sign} {_word(file)}" for sign, part in (("<", "reads"), (">", "writes")) for file in parts[part])
    return " ".join([*assignments, *map(_word, parts["program"] + parts["args"]), *redirections])


def _word(text: str) -> str:
    return text if text == _UNKNOWN_WORD else shlex.quote(text)
