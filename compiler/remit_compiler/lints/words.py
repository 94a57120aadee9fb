"""Splits a name into words, and lists names in a message."""

import re
from collections.abc import Iterable

from remit_compiler.problems import listed


def some_of(names: Iterable[str]) -> str:
    return listed((f"`{name}`" for name in names), most=4)


def words_of(name: str) -> list[str]:
    """The words of `get_files`, `web.fetch`, `filePath` or `baseURL`, in lower case and without a final `s`."""
    return [word.lower().removesuffix("s") for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
