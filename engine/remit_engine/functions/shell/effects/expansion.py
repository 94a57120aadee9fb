"""The values that a word with variables, substitutions or braces is likely to have.

A variable that the line does not set stays as `$NAME`, and anything else that is not known becomes `$_`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice, product

from remit_engine.functions.shell.regex import regex

UNRESOLVED = "$_"
VARIABLE = regex(r"\$[A-Za-z_0-9@*]\w*")

_SOME_NUMBER = "99"  # For `$!` and its like. To `kill`, 0 and 1 would mean more.
MAX_VALUES = 64
_MAX_LENGTH = 10_000  # `a=$a$a`, many times over, must not fill the memory.

_PIECE = regex(
    r"""(?P<quote>")|\\(?P<escaped>.)|\$(?P<name>[A-Za-z_]\w*|[0-9@*])|\$\{(?P<braced>\w+)(?P<operator>[^}]*+)\}"""
    r"""|(?P<number>\$[$?#!])|(?P<opening>[$<>]\()|`(?P<backquoted>[^`]*+)`|(?P<text>[^"'\\$`<>{]++|.)""",
    re.DOTALL,
)
_BRACES = regex(r"""\{([^{}"'$,]*+(?:,[^{}"'$,]*+)++)\}""")
_PARENTHESIS = regex(r"[()]")


def expand(written: str, variable: Callable[[str], list[str] | None], output: Callable[[str], list[str]]) -> list[str]:
    """`variable` gives the values of a variable, if the line sets it, and `output` what a substitution prints."""
    pieces: list[list[str]] = []
    at, quoted = 0, False
    while at < len(written):
        if not quoted and written[at] == "'":
            end = written.find("'", at + 1) % (len(written) + 1)
            pieces.append([written[at + 1 : end]])
            at = end + 1
            continue
        if not quoted and written[at] == "{" and (braces := _BRACES.match(written, at)):
            pieces.append(braces[1].split(","))
            at = braces.end()
            continue
        piece = _PIECE.match(written, at)
        assert piece is not None
        at = piece.end()
        if piece["quote"]:
            quoted = not quoted
        elif name := piece["name"] or piece["braced"]:
            values = _parameter(name, piece["operator"] or "", variable(name))
            pieces.append(values if quoted else [word for value in values for word in value.split() or [""]])
        elif piece["opening"]:
            start, at = at, _after_closing(written, at)
            pieces.append(output(written[start : at - 1]) if piece["opening"] == "$(" else [UNRESOLVED])
        elif piece["backquoted"] is not None:
            pieces.append(output(piece["backquoted"]))
        else:
            pieces.append([_SOME_NUMBER if piece["number"] else piece["escaped"] or piece["text"]])
    too_long = sum(max(map(len, values), default=0) for values in pieces) > _MAX_LENGTH
    words = [] if too_long else ["".join(each) for each in islice(product(*pieces), MAX_VALUES + 1)]
    return words if 0 < len(words) <= MAX_VALUES else [UNRESOLVED]


def _parameter(name: str, operator: str, values: list[str] | None) -> list[str]:
    if operator.startswith((":+", "+")):  # It shows only whether the variable is set.
        return [UNRESOLVED]
    if values is None:
        return [f"${name}"]
    if operator.startswith("%"):  # The end is cut off, which leaves the file in its folder or above it.
        return values if "/" not in operator else [value.rpartition("/")[0] or "." for value in values]
    return values if not operator or operator[0] in ":-?=[/" else [UNRESOLVED]


def _after_closing(text: str, at: int) -> int:
    depth = 1
    for parenthesis in _PARENTHESIS.finditer(text, at):
        depth += 1 if parenthesis[0] == "(" else -1
        if not depth:
            return parenthesis.end()
    return len(text) + 1
