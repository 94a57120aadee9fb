"""Reads and validates string, number, duration and pattern literals."""

import json
import re
from decimal import Decimal

from remit_lang.diagnostics.model import Diagnostic, Span

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

_SURROGATE = re.compile("[\ud800-\udfff]")
_GOOD_STRING_START = re.compile(r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_CLOSED_PATTERN = re.compile(r"/(?:[^/\\]++|\\.)*+/(\w*)")
_NUMBER = re.compile(r"[0-9][0-9_]*(?:\.[0-9][0-9_]*)?")
_DURATION = re.compile(r"[0-9][0-9_]*[smhd]")
_LONGEST_DURATION = 10  # Characters.
_UNIT_SPELLINGS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}


def without_surrogates(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def read_string(written: str) -> str:
    return without_surrogates(json.loads(written)) if "\\" in written else written[1:-1]


def write_string(value: str) -> str:
    """A literal for the value, in which nothing is invisible."""
    written = json.dumps(value, ensure_ascii=False)
    if written.isprintable():
        return written
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in written)


def read_number(written: str) -> Decimal:
    return Decimal(written.replace("_", ""))


def read_duration(written: str) -> int:
    return int(written[:-1].replace("_", "")) * SECONDS[written[-1]]


def check_duration(written: str) -> tuple[str, str] | None:
    """For one that is given outside a ruleset: what is wrong with it, and the fix."""
    if len(written) <= _LONGEST_DURATION and _DURATION.fullmatch(written):
        return None
    respelt = respell_duration(written)
    fix = f"write `{respelt}`" if respelt else "write a whole number and a unit, as `30s`, `5m`, `24h` or `7d`"
    return f"`{written}` is not a duration", fix


def respell_duration(written: str) -> str | None:
    """The language's spelling of something like `1.5h`, `1h30m` or `10 minutes`."""
    piece = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([a-z]+)"
    if not re.fullmatch(f"(?:{piece})+", written.lower()):
        return None
    pieces = re.findall(piece, written.lower())
    if any(unit not in _UNIT_SPELLINGS for _, unit in pieces):
        return None
    seconds = round(sum(float(count) * _UNIT_SPELLINGS[unit] for count, unit in pieces))
    return next(f"{seconds // size}{unit}" for unit, size in reversed(SECONDS.items()) if seconds % size == 0)


def check(kind: str, written: str, span: Span) -> Diagnostic | None:
    """What is wrong with a token of the terminal STRING, PATTERN, NUMBER or DURATION."""
    if kind == "STRING":
        return _check_string(written, span)
    if kind == "PATTERN":
        return _check_pattern(written, span)
    if (_NUMBER if kind == "NUMBER" else _DURATION).fullmatch(written):
        return None
    if respelt := respell_duration(written):
        message = f"`{written}` is not a duration, which is a whole number and one of `s`, `m`, `h` and `d`"
        return Diagnostic("E005", span, message, f"write `{respelt}`")
    fix = "write a number in plain digits, as `1_000` or `0.25`, and a duration as `30s`, `5m`, `24h` or `7d`"
    return Diagnostic("E005", span, f"`{written}` is not a number or a duration", fix)


def _check_string(written: str, span: Span) -> Diagnostic | None:
    good = _GOOD_STRING_START.match(written)
    if good is None:
        fix = f"write `{write_string(written[1:-1])}`" if len(written) < 60 else 'put `"` at each end'
        return Diagnostic("E003", span, "a string takes straight double quotes", fix)
    rest = written[good.end() :]
    if rest == '"':
        return None
    if not rest:
        return Diagnostic("E002", span, "this string is never closed", 'add `"` before the end of the line')
    column = span.column + good.end()
    if rest[0] == "\\":
        place = span._replace(column=column, end_column=column + 2)
        fix = "write `\\\\` for a backslash; a pattern goes between slashes, as `/\\d+/`"
        if rest[1] == "u":
            fix = "give `\\u` four hexadecimal digits, or write `\\\\` for a backslash"
        return Diagnostic("E004", place, f"`{rest[:2]}` is not an escape that a string may hold", fix)
    place = span._replace(column=column, end_column=column + 1)
    return Diagnostic("E004", place, "a string cannot hold a control character", f"write `{json.dumps(rest[0])[1:-1]}`")


def _check_pattern(written: str, span: Span) -> Diagnostic | None:
    closed = _CLOSED_PATTERN.fullmatch(written)
    if closed is None:
        fix = "add `/` before the end of the line; if it is a path, put it in double quotes"
        return Diagnostic("E002", span, "this pattern is never closed", fix)
    if closed[1] in ("", "i"):
        return None
    place = span._replace(column=span.column + closed.start(1))
    fix = "the only flag is `i`; write `\\/` for a slash inside a pattern, and put a path in double quotes"
    return Diagnostic("E006", place, f"`{closed[1][:20]}` is not a flag that a pattern may have", fix)
