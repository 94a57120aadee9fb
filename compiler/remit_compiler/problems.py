"""Collects a compilation's diagnostics, with each code once for a place, however many rules or tools lead to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from remit_lang.diagnostics.model import Diagnostic, Span


class Problems:
    def __init__(self) -> None:
        self._found: dict[tuple[Span, str], Diagnostic] = {}

    def report(self, code: str, span: Span, message: str, fix: str | None = None) -> None:
        self.add([Diagnostic(code, span, message, fix)])

    def add(self, diagnostics: Iterable[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            self._found.setdefault((diagnostic.span, diagnostic.code), diagnostic)

    def __iter__(self) -> Iterator[Diagnostic]:
        return (self._found[key] for key in sorted(self._found))

    def __len__(self) -> int:
        return len(self._found)


def listed(words: Iterable[str], last: str = "and", most: int = 12) -> str:
    """`a, b and c`, cut short if there are many."""
    every = list(words)
    *others, final = every if len(every) <= most else [*every[: most - 1], f"{len(every) - most + 1:,} more"]
    return f"{', '.join(others)} {last} {final}" if others else final


def quoted(names: Iterable[str], last: str = "and") -> str:
    return listed((f"`{name}`" for name in names), last)
