"""A plan's expression in words, for findings and explanations. Lets are gone by now, so it shows them expanded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from remit_engine.canonical import compact
from remit_engine.functions.registry import TESTS
from remit_engine.functions.time import SECOND, Duration
from remit_engine.plan.model import Node

WIDTH = 100
_LITERAL_WIDTH = 48


def describe(nodes: Sequence[Node], index: int) -> str:
    text = ""
    # Shared nodes can expand to far more than the plan holds, so stop as soon as there is enough.
    for piece in _pieces(nodes, index):
        text += piece
        if len(text) > WIDTH:
            break
    return shorten(text, WIDTH)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _is_infix(node: Node) -> bool:
    return len(node.operands) > 1 and (node.op in ("and", "or", "in") or node.op in TESTS or not node.op[0].isalpha())


def _only_converts(nodes: Sequence[Node], loop: Node) -> bool:
    """Whether the compiler made the loop, to read a list of strings as the names that they are compared with."""
    element = nodes[loop.operands[1]]
    return len(loop.operands) == 2 and element.op == "sql name" and nodes[element.operands[0]].op == "variable"


def _loops_of(nodes: Sequence[Node], index: int) -> tuple[list[Node], int]:
    """Each `for` of a list as it was written, and the position of its element."""
    loops = []
    while nodes[index].op == "flat list":
        loops.append(nodes[nodes[index].operands[0]])
        index = loops[-1].operands[1]
    return [*loops, nodes[index]], nodes[index].operands[1]


def _pieces(nodes: Sequence[Node], index: int) -> Iterator[str]:
    node = op, value, operands = nodes[index]

    def each(indexes: Sequence[int], separator: str = ", ", *, tight: bool = False) -> Iterator[str]:
        for position, operand in enumerate(indexes):
            wrap = tight and (_is_infix(nodes[operand]) or nodes[operand].op == "not")
            yield (separator if position else "") + "(" * wrap
            yield from _pieces(nodes, operand)
            yield ")" * wrap

    parts: list[str | Iterator[str]]
    match op:
        case "constant":
            parts = [shorten(compact(value), _LITERAL_WIDTH)]
        case "pattern":
            parts = ["/", shorten(value.removeprefix("(?i)"), _LITERAL_WIDTH), "/i" if value[:4] == "(?i)" else "/"]
        case "duration":
            parts = [str(Duration(value * SECOND))]
        case "number" | "name" | "score" if not operands:
            parts = [value]
        case "variable":
            parts = [value[1]]
        case "for" if _only_converts(nodes, node):
            parts = [each(operands[:1])]
        case "for" | "flat list":
            loops, element = _loops_of(nodes, index)
            parts = ["[", each([element])]
            for _, (_, variable), (source, _, *condition) in loops:
                parts += [f" for {variable} in ", each([source]), " if " * len(condition), each(condition)]
            parts += ["]"]
        case "field":
            parts = [each(operands, tight=True), f".{value}"]
        case "index":
            parts = [each(operands[:1], tight=True), "[", each(operands[1:]), "]"]
        case "list":
            parts = ["[", each(operands), "]"]
        case "tuple":
            parts = ["(", each(operands), ")"]
        case "tuple item":
            parts = [each(operands[:1]), "[", each(operands[1:]), "]"]
        case "map":
            parts = ["{…}"]
        case "marked":
            parts = [f"marked({value}", ", " * len(operands), each(operands), ")"]
        case "from":
            parts = [each(operands, tight=True), f" from {value[0]}"]
        case "remembered":
            parts = [f"{value}[", each(operands), "]"]
        case "rank" | "hidden" | "as list" | "time zone" | "sql name":
            parts = [each(operands[:1])]
        case _ if _is_infix(node):
            parts = [each(operands, f" {op} ", tight=True)]
        case "not" | "-":
            parts = ["not " if op == "not" else op, each(operands, tight=True)]
        case _ if op.startswith("."):
            parts = [each(operands, tight=True), op]
        case _:
            parts = [f"{op}(", each(operands), ")"]
    for part in parts:
        yield from [part] if isinstance(part, str) else part
