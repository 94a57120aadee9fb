"""The parts of a document, each with its place, and the checks of a format in which every key must be a known one."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from remit_compiler.documents.reading import Document
from remit_lang.diagnostics.model import Diagnostic, Span, did_you_mean


class Claim(NamedTuple):
    """A value, and where a file states it."""

    value: Any
    document: Document
    path: tuple[str | int, ...] = ()

    @property
    def span(self) -> Span:
        return self.document.span(*self.path)

    def __truediv__(self, step: str | int) -> Claim:
        return Claim(self.value[step], self.document, (*self.path, step))

    def items(self) -> list[Claim]:
        """Of a list."""
        return [self / index for index in range(len(self.value))]

    def meaning(self, value: Any) -> Claim:
        return Claim(value, self.document, self.path)

    def problem(self, code: str, message: str, fix: str | None) -> Diagnostic:
        return Diagnostic(code, self.span, message, fix)


def one_of(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


class Form:
    """Each method reports what is wrong with a part and gives back the rest, so one pass finds every mistake."""

    def __init__(self, problems: list[Diagnostic]) -> None:
        self.problems = problems

    def wrong(self, claim: Claim, message: str, fix: str) -> None:
        self.problems.append(Diagnostic("E111", claim.document.span(*claim.path, of_value=True), message, fix))

    def map(self, claim: Claim, what: str) -> dict[str, Claim]:
        if type(claim.value) is dict:
            return {key: claim / key for key in claim.value}
        if claim.value is not None:
            self.wrong(claim, f"{what} must be a map", "write it as `key: value` lines")
        return {}

    def known_keys(self, claim: Claim, what: str, known: Collection[str]) -> dict[str, Claim]:
        keys = self.map(claim, what)
        for key in [key for key in keys if key not in known]:
            fix = did_you_mean(key, known) or f"its keys are {one_of(known)}"
            self.problems.append(keys.pop(key).problem("E110", f"{what} has no key `{key}`", fix))
        return keys

    def names(self, claim: Claim, what: str) -> list[Claim]:
        """One name, or a list of them."""
        names = []
        for item in claim.items() if type(claim.value) is list else [claim]:
            if type(item.value) is str and item.value:
                names.append(item)
            else:
                self.wrong(item, f"{what} must be a name", "write one name, or a list of names")
        return names
