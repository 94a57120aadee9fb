"""Globs over the keys of paths, in which a slash follows the root and every segment.

What lies between two wildcards is taken at its first place and never tried again (an atomic group), so a match takes
time linear in the path.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

from remit_engine.functions.case import lower_surely

_ANY_ROOT = "[^/]*/"


def compile_globs(globs: Sequence[str]) -> Callable[[str], object]:
    """A test of whether a key fits any of the globs. Windows keys are in lower case."""
    # Compiling is slow beside a hook's start-up, and a host seldom sees both kinds of path.
    posix = cache(lambda: _compile([glob for glob in globs if glob[0] in "/*"]))
    windows = cache(lambda: _compile([lower_surely(glob) for glob in globs if glob[0] != "/"]))
    return lambda key: (posix() if key[0] == "/" else windows())(key)


def _compile(globs: list[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(_translate, globs)) or "(?!)", re.DOTALL).match


def _translate(glob: str) -> str:
    blocks = [_ANY_ROOT if glob[0] == "*" else ""]  # The runs of segments between one `**` and the next.
    for segment in glob.split("/")[:-1]:
        if segment.startswith("**") and blocks[-1]:
            blocks.append("")
        if segment != "**":  # `**.py` is read as `**/*.py`.
            blocks[-1] += _translate_segment(segment)
    end = r"\Z"
    if not blocks[-1]:
        blocks.pop()
        end = ""
    first, *others = blocks
    middle = "".join(f"(?>(?:.*?/)??{block})" for block in others[:-1])
    return first + middle + (f"(?:.*/)?{others[-1]}" if others else "") + end


def _translate_segment(segment: str) -> str:
    first, *others = (re.escape(piece).replace(r"\?", "[^/]") for piece in segment.split("*"))
    middle = "".join(f"(?>[^/]*?{piece})" for piece in others[:-1])
    return first + middle + (f"[^/]*{others[-1]}" if others else "") + "/"
