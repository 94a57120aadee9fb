"""The heads of audit chains as text, to be kept away from the store: a chain's name, its length and its last hash."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from remit.errors import InputError
from remit.gate.audit.chain import Head

_TITLE = "# Remit audit heads, format 1"
_HEAD = re.compile(r"(\S+)\s+([0-9]{1,19})\s+([0-9a-f]{64})")


def write(heads: Mapping[str, Head]) -> str:
    return "\n".join([_TITLE, *(f"{quote(chain, '@')} {head.number} {head.hash}" for chain, head in heads.items())])


def read(path: str) -> dict[str, set[Head]]:
    """Several days' heads may stand in one file, one after another."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            lines = [line.strip() for line in file]
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8") from None
    if not any(lines):
        raise InputError(f"{path}: it is empty, so there is nothing to check the chains against")
    heads: dict[str, set[Head]] = {}
    for number, line in enumerate(lines, 1):
        if found := _HEAD.fullmatch(line):
            heads.setdefault(unquote(found[1]), set()).add(Head(int(found[2]), found[3]))
        elif line not in ("", _TITLE):
            raise InputError(f"{path}:{number}: this is not a line that this release's `remit audit verify` prints")
    return heads
