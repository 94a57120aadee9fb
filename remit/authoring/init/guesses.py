"""The catalogue that `remit init` writes for review: each guessed effect with its reason, and the ruleset's lists."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from remit.authoring.guessing.tools import ToolGuess
from remit.authoring.source_text import comment, yaml_item


def write_guesses(tools: Sequence[ToolGuess], lists: Mapping[str, str]) -> str:
    """`lists` has the name of each list of `data`, and what it is for."""
    lines = []
    if lists:
        lines += ["# What needs no question even if the user did not name it. `remit learn` proposes entries.", "data:"]
        lines += [line for name, purpose in lists.items() for line in (f"  # {purpose}", f"  {name}: []")]
    # In a catalogue, a name with `*` would be a glob. Such a tool keeps the effects that its list gives it.
    if guessed := [tool for tool in tools if tool.reason and "*" not in tool.name]:
        lines += [
            *[""] * bool(lines),
            "# These effects are guesses. Check above all that each `read` only reads.",
            "tools:",
        ]
        for tool in guessed:
            effect = tool.effects[0] if len(tool.effects) == 1 else list(tool.effects)
            entry = f"{yaml_item(tool.name)}: {yaml_item({'effect': effect})}"
            lines.append(f"  {entry}  {comment(tool.reason or '')}")
    return "".join(f"{line}\n" for line in lines)
