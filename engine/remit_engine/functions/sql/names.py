"""The name of a table or a column. Two names that may or may not mean the same one compare as unknown."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from remit_engine.functions.case import lower_surely
from remit_engine.functions.dispatch import Against
from remit_engine.functions.equality import Ambiguous
from remit_engine.functions.kinds import PATTERN, SQL_NAME, STRING
from remit_engine.functions.registry import define, define_test
from remit_engine.functions.text.unicode import fold
from remit_engine.unknown import Truth, Unknown, any_of

if TYPE_CHECKING:
    from remit_engine.functions.text.pattern import Pattern

_ON_SCHEMA = Unknown("it depends on which schema the database looks in")
_ON_CASE = Unknown("it depends on whether the database ignores case")
_NOT_A_NAME = Unknown("it is not a name such as orders or public.orders; leave out any quotes")


class Part(NamedTuple):
    """A name between dots."""

    text: str
    any_case: bool = False  # The database reads it alike in any case. It is then held in lower case.


class SqlName(Ambiguous, kind=SQL_NAME):
    __slots__ = ("parts",)

    def __init__(self, *parts: Part) -> None:
        self.parts = parts

    def __str__(self) -> str:
        return ".".join(part.text for part in self.parts)

    def identity(self) -> tuple[str, str]:
        return fold(self.parts[-1].text), str(self)

    def equals(self, other: SqlName) -> Truth:
        truth: Truth = True
        for own, theirs in zip(reversed(self.parts), reversed(other.parts), strict=False):
            if own.text == theirs.text:
                continue
            if fold(own.text) != fold(theirs.text):
                return False
            if not (own.any_case or theirs.any_case) or lower_surely(own.text) != lower_surely(theirs.text):
                truth = _ON_CASE
        return truth if len(self.parts) == len(other.parts) else _ON_SCHEMA

    def shorter(self) -> list[str]:
        """The name without its first part, without its first two, and so on."""
        return [str(SqlName(*self.parts[start:])) for start in range(1, len(self.parts))]


@define("sql name", STRING, gives=SQL_NAME, doc="A string that is compared with the name of a table or a column.")
def _read_name(text: str) -> SqlName | Unknown:
    parts = text.split(".")
    is_name = all(part and part[0] not in '"`[' for part in parts)
    return SqlName(*map(Part, parts)) if is_name else _NOT_A_NAME


@define("sql name", SQL_NAME, gives=SQL_NAME, doc="The name itself.")
def _same_name(name: SqlName) -> SqlName:
    return name


def _if_true(truth: Truth, doubt: Unknown) -> Truth:
    return doubt if truth is True else truth


def _define_plain_test(operator: str) -> None:
    @define_test(operator, SQL_NAME, STRING, doc="As for a string, but in any case, and unknown if the schema matters.")
    def prepare(items: Sequence[str]) -> Callable[[SqlName], Truth]:
        folded = [fold(item) for item in items]
        fits = Against(operator, folded)[str]
        # `hr.*` may well fit a table that was named without its schema.
        dots = range(max((item.count(".") for item in folded), default=0))
        tails = [[".".join(item.split(".")[-1 - n :]) for item in folded if item.count(".") > n] for n in dots]
        fits_tail = [Against(operator, each)[str] for each in tails]

        def test(name: SqlName) -> Truth:
            text, count = fold(str(name)), len(name.parts)
            maybe = [fits(fold(each)) for each in name.shorter()] + [
                tail(text) for tail in fits_tail[count - 1 : count]
            ]
            return any_of((fits(text), _if_true(any_of(maybe), _ON_SCHEMA)))

        return test


for _operator in ("starts with", "ends with", "like"):
    _define_plain_test(_operator)


@define_test("matches", SQL_NAME, PATTERN, doc="As for a string, but in any case, and unknown if the schema matters.")
def _matches(patterns: Sequence[Pattern]) -> Callable[[SqlName], Truth]:
    fits = Against("matches", [each.ignoring_case() for each in patterns])[str]
    names_a_schema = any(r"\." in each.source or "[.]" in each.source for each in patterns)

    def test(name: SqlName) -> Truth:
        maybe = any_of((names_a_schema and len(name.parts) == 1, *map(fits, name.shorter())))
        return any_of((fits(str(name)), _if_true(maybe, _ON_SCHEMA)))

    return test
