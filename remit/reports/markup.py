"""Others' text in Markdown, HTML, JSON and workflow commands, where it must stay text."""

import html
import json
import re
from collections.abc import Iterable

from remit.reports.terminal import safe, visible

MAX_BYTES = 30_000
_CLOSING_BYTES = 200
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_compact_json = json.JSONEncoder(separators=(",", ":")).encode


def code(text: str, *, in_table: bool = False) -> str:
    """An inline code span. Only there does GitHub leave mentions, issue numbers and bare links alone."""
    text = safe(text) or " "
    fence = _fence(text, 1)
    padding = " " if text.strip(" ") and (text[0] in "` " or text[-1] in "` ") else ""
    span = f"{fence}{padding}{text}{padding}{fence}"
    # A table is cut into cells before its spans are read, and parsers disagree on `\\|`, so none may stand there.
    return span.replace("\\|", "\\\\x7c").replace("|", "\\|") if in_table else span


def code_block(lines: list[str], language: str = "text") -> str:
    body = "\n".join(map(safe, lines))
    fence = _fence(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def html_text(text: str) -> str:
    """For the body of an element, or a quoted attribute."""
    return html.escape(visible(text))


def json_text(value: object) -> str:
    """One line of ASCII, in which a CI runner that logs it finds no `##[command]`."""
    return _compact_json(value).replace("##", "#\\u0023")


def workflow_command(name: str, message: str, **properties: object) -> str:
    """`::error file=F,line=1::message`. A property that is None is left out."""
    listed = ",".join(
        f"{key}={_keep_breaks(str(value)).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
        if value is not None
    )
    return f"::{name}{' ' * bool(listed)}{listed}::{_keep_breaks(message).translate(_MESSAGE_ESCAPES)}"


def _keep_breaks(text: str) -> str:
    return re.sub(r"[^\r\n]+", lambda line: visible(line[0]), text)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def fitting(pieces: Iterable[str], before: list[str]) -> list[str]:
    """As many of the pieces as fit in a comment on a pull request, after the blocks `before`."""
    room = MAX_BYTES - _CLOSING_BYTES - sum(len(block.encode()) + 2 for block in before)
    kept = []
    for piece in pieces:
        room -= len(piece.encode()) + 2
        if room < 0:
            break
        kept.append(piece)
    return kept
