"""Generic traversal of a syntax tree."""

from collections.abc import Iterator

from remit_lang.syntax import Node


def children(node: Node) -> Iterator[Node]:
    """The nodes directly below this one, in the order of the text."""
    for field in type(node).__slots__:
        yield from _nodes_in(getattr(node, field))


def descendants(node: Node) -> Iterator[Node]:
    """The node, and then every node below it."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed([*children(node)])


def _nodes_in(held: object) -> Iterator[Node]:
    if isinstance(held, Node):
        yield held
    elif type(held) is tuple:
        for item in held:
            yield from _nodes_in(item)
