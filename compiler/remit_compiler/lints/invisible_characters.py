"""Warns of invisible and bidirectional characters, which can make a ruleset look other than it is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.source import clean

if TYPE_CHECKING:
    from remit_compiler import Compiled

# What some viewers show as a line break, though it ends no comment; what reorders a line; and what has no width.
# The joiners and direction marks are left out, since emoji, Persian and Hebrew need them.
_HIDDEN = re.compile("[\x0b\x0c\x1b\x85\u2028\u2029\u202a-\u202e\u2066-\u2069\xad\u200b\u2060\ufeff]")


def hidden_characters(compiled: Compiled) -> Iterator[Diagnostic]:
    for module in compiled.modules:
        for number, line in enumerate(clean(compiled.sources[module.file]).split("\n"), 1):
            if found := _HIDDEN.search(line):
                code, column = ord(found[0]), found.start() + 1
                name = f"U+{code:04X} {unicodedata.name(found[0], '')}".strip()
                fix = f"delete it, or write `\\u{code:04x}` in a string and `\\x{{{code:x}}}` in a pattern"
                span = Span(module.file, number, column, number, column + 1)
                yield Diagnostic("W012", span, f"this line may not read as it looks, since it holds {name}", fix)
