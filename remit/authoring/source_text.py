"""Names and values as they are written in a ruleset that a program writes. Whatever they hold stays text."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from remit.authoring.guessing.arguments import EACH, Argument
from remit.reports.terminal import safe
from remit_compiler import types
from remit_compiler.documents.yaml_writer import write_yaml
from remit_lang.parsing.literals import write_string

_NOT_TOOL_NAMES = frozenset({
    "tool_call", "input", "context", "output", "usage", "any", "effect", "result", "of", "on", "when", "except",
    "import", "let", "group", "grant", "default", "score", "rule", "origin", "waive", "data", "fields", "ids",
    "listings", "own_tools",
})  # fmt: skip


def tool_name(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII) and name not in _NOT_TOOL_NAMES
    return name if is_plain else write_string(name)


def field_of(owner: str, key: str) -> str:
    return f"{owner}.{key}" if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else f"{owner}[{write_string(key)}]"


def each_value(argument: Argument, test: Callable[[str], str]) -> str:
    """The condition that every value at an argument's place passes a test. It holds where there is none."""

    def from_step(place: str, step: int, may_be_absent: bool, depth: int) -> str:
        item = "item" if depth == 0 else f"item{depth + 1}"
        if step == len(argument.path):
            if argument.type.kind in (types.STRING.kind, types.NUMBER.kind, types.BOOL.kind):
                return f"not has({place}) or {test(place)}" if may_be_absent else test(place)
            each = f"all({test(item)} for {item} in find(text({place}), /[^\\n]+/))"
            return f"not has({place}) or {each}" if may_be_absent or argument.type.kind == types.ANY.kind else each
        key, optional = argument.path[step], argument.optional[step]
        if key is not EACH:
            return from_step(field_of(place, key), step + 1, may_be_absent or optional, depth)
        return f"all({from_step(item, step + 1, optional, depth + 1)} for {item} in {place}{' ?? []' * may_be_absent})"

    return from_step("args", 0, False, 0)


def all_of(conditions: Sequence[str]) -> str:
    if len(conditions) == 1:
        return conditions[0]
    return " and ".join(f"({each})" if _has_outer_or(each) else each for each in conditions) or "true"


def _has_outer_or(condition: str) -> bool:
    depth = 0
    for token in re.findall(r'"(?:[^"\\]|\\.)*"|[()]| or ', condition):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token == " or " and depth <= 0:
            return True
    return False


def literal(value: Any) -> str:
    """Of a string, a number, a truth value or a list of them."""
    if type(value) is list:
        return f"[{', '.join(map(literal, value))}]"
    if type(value) is str:
        return write_string(value)
    return str(value).lower() if type(value) is bool else format(Decimal(str(value)).normalize(), "f")


def yaml_item(value: Any) -> str:
    """A value as YAML that fits within a line."""
    return write_yaml([value], one_line=True).strip()[1:-1]


def written_test(name: str, steps: Sequence[Mapping[str, Any]]) -> str:
    """One entry of a test file's `tests`."""
    return f"  - name: {yaml_item(name)}\n    steps:\n" + "".join(f"      - {yaml_item(step)}\n" for step in steps)


def comment(text: str) -> str:
    """One line, which can neither end the comment early nor silence a warning."""
    return f"# {safe(' '.join(text.split())).replace('remit:', 'remit :')}"
