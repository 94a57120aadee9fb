"""The preview for a terminal."""

import shutil
from collections.abc import Iterator
from itertools import groupby

from remit.authoring.preview import Comparison, wording
from remit.reports import colours as paint
from remit.reports.terminal import safe
from remit_engine import shorten

_LEAST_COLUMNS = 80


def lines(comparison: Comparison) -> Iterator[str]:
    columns = max(shutil.get_terminal_size((160, 24)).columns, _LEAST_COLUMNS)
    for title, groups in groupby(comparison.groups(), wording.title):
        yield paint.bold(title)
        for group in groups:
            move = f"{paint.verdict(group.old)} {wording.sign(group)} {paint.verdict(group.new)}"
            yield f"  {move}  {paint.bold(group.rule)}  {wording.size(group)}"
            for depth, line in wording.example_lines(group):
                indent = "  " * (depth + 2)
                yield indent + (paint.dim(shorten(line, columns - len(indent))) if depth == 2 else safe(line))
            yield ""
    yield paint.bold(wording.headline(comparison))
    for sentence, quoted in wording.notes(comparison):
        yield safe(f"{sentence} {quoted}".rstrip())
