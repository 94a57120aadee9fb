"""Finds the warnings that a comment such as `# remit: ignore W003, W005` suppresses.

The comment belongs to the code before it on its line or, on a line of its own, to the code that follows. It covers the
whole of the clause which that code is in, or else the whole statement. So it covers no less after `remit fmt`.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.source import clean

_IGNORE = re.compile(r"\bremit:\s*ignore\b((?:[\s,]+W[0-9]+\b)+)", re.IGNORECASE)

_Place = tuple[int, int]  # A line and a column.


class IgnoreComments:
    def __init__(self, modules: Iterable[syntax.Module], sources: Mapping[str, str]) -> None:
        self._statements = {module.file: module.statements for module in modules}
        self._codes: defaultdict[int, set[str]] = defaultdict(set)  # By the identity of a statement or clause.
        for module in modules:
            for place, codes in _ignored(module, sources[module.file]):
                for node in _around(module.statements, place)[-1:]:
                    self._codes[id(node)].update(codes)

    def covers(self, warning: Diagnostic) -> bool:
        around = _around(self._statements.get(warning.file, ()), (warning.line, warning.column))
        return any(warning.code in self._codes[id(node)] for node in around)


def _ignored(module: syntax.Module, source: str) -> Iterator[tuple[_Place, list[str]]]:
    """The codes that each comment lists, with a place in the code that it belongs to."""
    lines = clean(source).split("\n")
    following = 0  # The last line of code that a comment above was found to belong to.
    for comment in module.comments:
        if listed := _IGNORE.search(comment.text):
            line = comment.span.line
            column = len(lines[line - 1][: comment.span.column - 1].rstrip())
            if not column:
                line = max(line, following)
                while line < len(lines) and lines[line - 1].lstrip()[:1] in ("", "#"):
                    line += 1
                following, column = line, len(lines[line - 1]) - len(lines[line - 1].lstrip()) + 1
            yield (line, column), re.findall("W[0-9]+", listed[1].upper())


def _around(nodes: Sequence[syntax.Node], place: _Place) -> list[syntax.Node]:
    """The statement that holds the place, and then the clause."""
    position = bisect_right(nodes, place, key=lambda node: (node.span.line, node.span.column))
    node = nodes[position - 1] if position else None
    if node is None or place >= (node.span.end_line, node.span.end_column):
        return []
    return [node, *(_around(node.clauses, place) if isinstance(node, syntax.Rule) else ())]
