"""Text with optional line breaks, and its fitting to a width, after Wadler's "A prettier printer".

A group goes on one line if it fits, along with what must follow it on that line. Otherwise each of its own breaks
starts a new line. A break that carries a comment always does, and so breaks every group around it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from remit_lang.source import display_width

INDENT = 2


class Break(NamedTuple):
    flat: str = " "  # What stands here if the line goes on.
    forced: bool = False
    trailing: str = ""  # A comment that ends the line before the break.
    lines: tuple[str, ...] = ()  # Whole lines after it: comments, or "" for a blank one.
    shift: int = 0  # Levels that the next line stands in from its group: -1 for a closing bracket.
    comma: bool = False  # A comma ends the line, if it does end here.


class DocGroup(NamedTuple):
    parts: tuple[Doc, ...]
    indent: bool
    fill: bool  # Each break starts a new line only if what follows it does not fit.
    forced: bool


Doc: TypeAlias = str | Break | DocGroup
_Work: TypeAlias = tuple[Doc, int, bool | None]  # With its indentation, and whether breaks break (None: as needed).


def group(*parts: Doc, indent: bool = False, fill: bool = False) -> DocGroup:
    return DocGroup(parts, indent, fill, any(not isinstance(part, str) and part.forced for part in parts))


def flatten(doc: Doc) -> str:
    if isinstance(doc, str):
        return doc
    return doc.flat if isinstance(doc, Break) else "".join([flatten(part) for part in doc.parts])


def fit(doc: Doc, width: int) -> str:
    out = [""]
    column = 0
    work: list[_Work] = [(doc, 0, True)]
    while work:
        part, indent, broken = work.pop()
        if isinstance(part, DocGroup):
            inner = indent + INDENT * part.indent
            whole = not part.forced and (broken is False or _fits(part, work, width - column))
            mode = False if whole else None if part.fill else True
            work += [(each, inner if not whole else indent, mode) for each in reversed(part.parts)]
        elif isinstance(part, Break) and _breaks(part, broken, work, width - column):
            column = indent + INDENT * part.shift
            out[-1] = out[-1].rstrip(" ")
            out += ["," * part.comma, "  " + part.trailing if part.trailing else "", "\n"]
            out += [" " * max(indent, column) + line + "\n" if line else "\n" for line in part.lines]
            out.append(" " * column)
        else:
            text = flatten(part)
            out.append(text)
            column += display_width(text)
    return "".join(out)


def _breaks(point: Break, broken: bool | None, rest: list[_Work], room: int) -> bool:
    if broken is not None or point.forced:
        return point.forced or bool(broken)
    following, _, _ = rest[-1]
    return not _fits(group(point.flat, following), rest, room, skip=1)


def _fits(doc: Doc, rest: list[_Work], room: int, skip: int = 0) -> bool:
    for text in _line(doc, rest, skip):
        room -= display_width(text)
        if room < 0:
            return False
    return True


def _line(doc: Doc, rest: list[_Work], skip: int) -> Iterator[str]:
    """The text of a doc laid flat, and then of what follows it, up to the first place where the line may end."""
    for piece in _pieces(doc):
        if isinstance(piece, Break) and piece.forced:
            return
        yield flatten(piece)
    for at in reversed(range(len(rest) - skip)):
        for piece in _pieces(rest[at][0]):
            if isinstance(piece, Break):
                yield "," * piece.comma
                return
            yield piece


def _pieces(doc: Doc) -> Iterator[str | Break]:
    if isinstance(doc, DocGroup):
        for part in doc.parts:
            yield from _pieces(part)
    else:
        yield doc
