"""`redact`: which places in an event to mask, and the masking itself.

Places are found in the event as it was sent, so a call that fails its schema is still masked before it is stored.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from typing import Any, TypeAlias

from remit_engine import numbers
from remit_engine.decision import Redaction
from remit_engine.eval.context import EvalContext
from remit_engine.eval.expressions import Expressions
from remit_engine.names import EVENT_KEYS, text_keys
from remit_engine.unknown import Unknown

MASK = "[redacted]"

Redactor: TypeAlias = Callable[[EvalContext], Iterable[Redaction]]
_Finder: TypeAlias = Callable[[str], list[tuple[int, int]] | None]


def pointer(parent: str, key: str | int) -> str:
    return f"{parent}/{str(key).replace('~', '~0').replace('/', '~1')}"


def redactor(expressions: Expressions, index: int) -> Redactor:
    if expressions.traits[index].constant:
        patterns = expressions.constant(index)
        if patterns == []:
            return lambda _: ()
        find = import_module("remit_engine.functions.text.patterns").finder(
            patterns if type(patterns) is list else [patterns]
        )
        return lambda ctx: (
            place for key in text_keys(ctx.sent["kind"]) for place in _matches(find, ctx.sent.get(key), f"/{key}")
        )
    steps: list[Any] = []
    while (node := expressions.nodes[index]).op != "name":
        steps.insert(0, node.value if node.op == "field" else expressions.constant(node.operands[1]))
        index = node.operands[0]
    if node.value == "content":
        return lambda ctx: (place for key in text_keys(ctx.sent["kind"]) for place in _field(ctx.sent, [key]))
    return lambda ctx: _field(ctx.sent, [EVENT_KEYS[node.value], *steps])


def _matches(find: _Finder, value: Any, path: str) -> Iterator[Redaction]:
    if type(value) is str:
        spans = find(value)
        yield from [Redaction(path)] if spans is None else (Redaction(path, *span) for span in spans)
    elif type(value) is list:
        for position, item in enumerate(value):
            yield from _matches(find, item, f"{path}/{position}")
    elif type(value) is dict:
        # A pointer to a key that matches would itself hold the match, so the whole object goes.
        if any(find(key) != [] for key in value):
            yield Redaction(path)
        else:
            for key, item in value.items():
                yield from _matches(find, item, pointer(path, key))
    elif type(value) is Unknown or (type(value) in (int, float) and find(numbers.spell(value)) != []):
        yield Redaction(path)


def _field(value: Any, steps: Sequence[Any]) -> list[Redaction]:
    """The field's place or, where the way to it is not as declared, the last place on that way."""
    path = ""
    for step in steps:
        if type(value) is not (dict if type(step) is str else list):
            break
        value = value.get(step) if type(value) is dict else value[int(step)] if step < len(value) else None
        path = pointer(path, step)
        if value is None:
            return []
    return [Redaction(path)]


def in_order(redactions: Iterable[Redaction]) -> list[Redaction]:
    return sorted(set(redactions), key=lambda place: (place.path, place.start or 0, place.end or 0))


def mask(event: Any, redactions: Iterable[Redaction]) -> Any:
    """A copy of the event with these places masked. Parts that are not masked are shared with it."""
    tree: dict[Any, Any] = {}
    for path, start, end in redactions:
        branch = tree
        for step in path.split("/")[1:]:
            branch = branch.setdefault(step.replace("~1", "/").replace("~0", "~"), {})
        branch.setdefault(None, []).append((start, end))
    return _masked(event, tree) if tree else event


def _masked(value: Any, branch: dict[Any, Any]) -> Any:
    if None in branch:
        spans = branch[None]
        return _masked_text(value, spans) if type(value) is str and (None, None) not in spans else MASK
    if type(value) is list:
        return [_masked(item, branch[str(at)]) if str(at) in branch else item for at, item in enumerate(value)]
    if type(value) is dict and branch.keys() <= value.keys():
        return {key: _masked(item, branch[key]) if key in branch else item for key, item in value.items()}
    return MASK  # The place cannot be found, as when a key held a lone surrogate. Too much is the safe side.


def _masked_text(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]
