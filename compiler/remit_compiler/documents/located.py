"""`Located`, a value with its place in a document, and the checks for a format that refuses unknown keys."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from remit_compiler.documents.reading import Document
from remit_lang.diagnostics.model import Diagnostic, Span, did_you_mean


class Located(NamedTuple):
    """A value, and where a file states it."""

    value: Any
    document: Document
    path: tuple[str | int, ...] = ()

    @property
    def span(self) -> Span:
        return self.document.span(*self.path)

    def __truediv__(self, step: str | int) -> Located:
        return Located(self.value[step], self.document, (*self.path, step))

    def items(self) -> list[Located]:
        """Of a list."""
        return [self / index for index in range(len(self.value))]

    def with_value(self, value: Any) -> Located:
        return Located(value, self.document, self.path)

    def problem(self, code: str, message: str, fix: str | None) -> Diagnostic:
        return Diagnostic(code, self.span, message, fix)


def one_of(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


class FormatChecker:
    """Each method reports what is wrong with a part and gives back the rest, so one pass finds every mistake."""

    def __init__(self, problems: list[Diagnostic]) -> None:
        self.problems = problems

    def wrong(self, part: Located, message: str, fix: str) -> None:
        self.problems.append(Diagnostic("E111", part.document.span(*part.path, of_value=True), message, fix))

    def map(self, part: Located, what: str) -> dict[str, Located]:
        if type(part.value) is dict:
            return {key: part / key for key in part.value}
        if part.value is not None:
            self.wrong(part, f"{what} must be a map", "write it as `key: value` lines")
        return {}

    def known_keys(self, part: Located, what: str, known: Collection[str]) -> dict[str, Located]:
        keys = self.map(part, what)
        for key in [key for key in keys if key not in known]:
            fix = did_you_mean(key, known) or f"its keys are {one_of(known)}"
            self.problems.append(keys.pop(key).problem("E110", f"{what} has no key `{key}`", fix))
        return keys

    def names(self, part: Located, what: str) -> list[Located]:
        """One name, or a list of them."""
        names = []
        for item in part.items() if type(part.value) is list else [part]:
            if type(item.value) is str and item.value:
                names.append(item)
            else:
                self.wrong(item, f"{what} must be a name", "write one name, or a list of names")
        return names
