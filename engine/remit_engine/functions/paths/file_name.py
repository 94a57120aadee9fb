"""The last segment of a path: a string, but for the tests that a file system could answer whatever the case.

A Windows name ignores case. For any other, an answer that depends on case is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from remit_engine.functions.dispatch import Against
from remit_engine.functions.kinds import FILE_NAME, PATTERN, STRING, Value
from remit_engine.functions.registry import define, define_test
from remit_engine.functions.text.unicode import fold
from remit_engine.unknown import Truth, Unknown, any_of

if TYPE_CHECKING:
    from remit_engine.functions.text.pattern import Pattern

DEPENDS_ON_CASE = Unknown("it depends on whether the file system ignores case")


class FileName(Value, kind=FILE_NAME):
    __slots__ = ("text", "windows")

    def __init__(self, text: str, windows: bool = False) -> None:
        self.text = text
        self.windows = windows

    def __str__(self) -> str:
        return self.text

    def identity(self) -> tuple[str, str]:
        return fold(self.text), "" if self.windows else self.text


@define("file name", STRING, gives=FILE_NAME, doc="A string that is compared with a path's name.")
def _read_name(text: str) -> FileName:
    return FileName(text)


@define("file name", FILE_NAME, gives=FILE_NAME, doc="The name itself.")
def _same_name(name: FileName) -> FileName:
    return name


def _on_strings(operator: str, items: Sequence[object]) -> Callable[[str], Truth]:
    return Against(operator, list(items))[str]


def _define_plain_test(operator: str) -> None:
    @define_test(operator, FILE_NAME, STRING, doc="As for a string, but unknown where it depends on case.")
    def prepare(items: Sequence[str]) -> Callable[[FileName], Truth]:
        exact = _on_strings(operator, items)
        folded = _on_strings(operator, [fold(item) for item in items])

        def test(name: FileName) -> Truth:
            truth = exact(name.text)
            if truth is not False:
                return truth
            truth = folded(fold(name.text))
            return DEPENDS_ON_CASE if truth is True and not name.windows else truth

        return test


for _operator in ("starts with", "ends with", "like"):
    _define_plain_test(_operator)


@define_test("matches", FILE_NAME, PATTERN, doc="As for a string, but unknown where it depends on case.")
def _matches(patterns: Sequence[Pattern]) -> Callable[[FileName], Truth]:
    # Ignoring case can also undo a match, as with `[^a-z]`, so each pattern is asked both ways.
    pairs = [(_on_strings("matches", [each]), _on_strings("matches", [each.ignoring_case()])) for each in patterns]

    def agree(exact: Truth, loose: Truth) -> Truth:
        return exact if exact is loose else DEPENDS_ON_CASE

    def test(name: FileName) -> Truth:
        text = name.text
        return any_of(loose(text) if name.windows else agree(exact(text), loose(text)) for exact, loose in pairs)

    return test
