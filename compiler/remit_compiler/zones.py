"""Reads a time zone's rules from the `tzdata` package, in the form that a plan holds them.

`zoneinfo` reads the same files, but does not give up their rules. The format is TZif (RFC 8536).
"""

from __future__ import annotations

import re
import struct
from functools import cache
from importlib.resources import files
from typing import Any

from remit_compiler.checking.terms import Builder, Written
from remit_lang.diagnostics.model import did_you_mean

_HEADER = struct.Struct(">20x6L")
_ABBREVIATION = r"(?:<[^>]+>|[A-Za-z]+)"
_CHANGE = r",M(\d+)\.(\d)\.(\d)(?:/([-+\d:]+))?"
_YEARLY = re.compile(rf"{_ABBREVIATION}([-+\d:]+)(?:{_ABBREVIATION}([-+\d:]+)?{_CHANGE}{_CHANGE})?")
_HOUR = 3_600
_FIXED_OFFSETS = ("EST", "MST", "HST")


@cache
def zone_names() -> frozenset[str]:
    return frozenset(files("tzdata").joinpath("zones").read_text("utf-8").split())


def checked_rules(builder: Builder, name: str, written: Written) -> dict[str, Any] | None:
    """The rules of the zone that a ruleset names, or `None` once the mistake is reported."""
    if name in _FIXED_OFFSETS:
        mend = 'name a city, as `"America/New_York"`, or for a fixed offset write `"Etc/GMT+5"`'
        builder.refuse("E330", written, f"`{name}` has no summer time, unlike most places that use the name", mend)
    elif name in zone_names():
        return rules_of(name)
    else:
        city = name.lower().replace(" ", "_").rpartition("/")[2]
        same_city = sorted(each for each in zone_names() if each.lower().rpartition("/")[2] == city)
        fix = did_you_mean(same_city[0] if same_city else name, same_city[:1] or zone_names())
        builder.refuse("E330", written, f"there is no time zone `{name}`", fix or 'write it as `"Europe/Berlin"`')
    return None


@cache
def rules_of(name: str) -> dict[str, Any]:
    """As `remit_engine.functions.zones.Zone` describes them."""
    data = files("tzdata").joinpath("zoneinfo", *name.split("/")).read_bytes()
    utc_flags, standard_flags, leaps, times, types, letters = _HEADER.unpack_from(data)
    start = _HEADER.size + times * 5 + types * 6 + letters + leaps * 8 + standard_flags + utc_flags  # Of version 2.
    times, types = _HEADER.unpack_from(data, start)[3:5]
    table = struct.unpack_from(f">{times}q{times}B" + "l2x" * types, data, start + _HEADER.size)
    changes, type_after, offsets = table[:times], table[times : 2 * times], table[2 * times :]
    yearly = _yearly_changes(data.split(b"\n")[-2].decode())
    return {"changes": [*changes], "offsets": [offsets[each] for each in (0, *type_after)], "yearly": yearly}


def _yearly_changes(footer: str) -> list[list[int]]:
    """From a POSIX rule such as `CET-1CEST,M3.5.0,M10.5.0/3`, whose offsets count behind UTC."""
    match = _YEARLY.fullmatch(footer)
    if match is None:
        raise ValueError(f"tzdata has a rule of a form that Remit does not know: {footer}")
    if match[3] is None:
        return []
    standard = -_seconds(match[1])
    summer = -_seconds(match[2]) if match[2] else standard + _HOUR
    changes = ((match.groups()[2:6], standard, summer), (match.groups()[6:], summer, standard))
    return [[*map(int, day), _seconds(time or "2") - before, after] for (*day, time), before, after in changes]


def _seconds(clock: str) -> int:
    parts = zip(clock.lstrip("+-").split(":"), (_HOUR, 60, 1), strict=False)
    return sum(int(count) * unit for count, unit in parts) * (-1 if clock.startswith("-") else 1)
