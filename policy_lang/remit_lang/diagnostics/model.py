"""A diagnostic (code, source span, message and fix), and spelling suggestions for its fix."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple

_COMPARED = 100  # Characters of a name. The work grows with their square.


class Span(NamedTuple):
    """A stretch of a file. Lines and columns count from 1, in code points; the end is exclusive."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: str
    span: Span
    message: str
    fix: str | None = None

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if self.code.startswith("W") else "error"

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """The fix for a misspelt name, if one of the known names is close to it."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    word = word.casefold()
    close = (name for name in get_close_matches(word, by_folded, n=5, cutoff=0.6) if _is_close(word, name))
    return next((f"did you mean `{by_folded[name]}`?" for name in close), None)


def suggestion_in(fix: str | None) -> str | None:
    """The name that a fix of that form suggests."""
    found = re.match(r"did you mean `(.+?)`\?", fix or "")
    return found[1] if found else None


def _is_close(written: str, known: str) -> bool:
    """The words that they share do not count: `order.list` is no typo of `order.get`."""
    ours, theirs = (re.split("[._-]", name[:_COMPARED]) for name in (written, known))
    one, other = "".join(w for w in ours if w not in theirs), "".join(w for w in theirs if w not in ours)
    return one in other or other in one or one[:3] == other[:3] or _edits(one, other) <= max(1, len(one) // 3)


def _edits(one: str, other: str) -> int:
    """How many letters must be added, dropped, changed or swapped with the next."""
    older, above = [0], list(range(len(other) + 1))
    for i, letter in enumerate(one):
        row = [i + 1]
        for j, wanted in enumerate(other):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (letter != wanted)))
            if i and j and (one[i - 1], letter) == (wanted, other[j - 1]):
                row[-1] = min(row[-1], older[j - 1] + 1)
        older, above = above, row
    return above[-1]
