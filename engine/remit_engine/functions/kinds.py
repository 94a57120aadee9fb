"""The kinds of value, and how a Python object shows its kind."""

from __future__ import annotations

from decimal import Decimal
from typing import ClassVar

from remit_engine.unknown import Unknown

ANY = "any"
BOOL = "truth value"
NUMBER = "number"
STRING = "string"
LIST = "list"
MAP = "map"
TUPLE = "tuple"
PATTERN = "pattern"
DURATION = "duration"
TIME = "time"
PATH = "path"
FILE_NAME = "file name"
URL = "URL"
HOST = "host"
EMAIL = "e-mail address"
COMMAND = "command"
SQL_NAME = "table or column name"
ZONE = "time zone"

READERS = {
    TIME: "time", PATH: "path", FILE_NAME: "file name", URL: "url", HOST: "host", EMAIL: "email", SQL_NAME: "sql name",
}  # fmt: skip
"""For each kind that a string is read as when the two are compared, the function that reads it."""

DECAYS = {FILE_NAME: STRING, SQL_NAME: STRING}
"""A value of the first kind serves as the second, for every operator that is not defined on its own kind."""

KIND_OF: dict[type, str] = {
    bool: BOOL, int: NUMBER, float: NUMBER, Decimal: NUMBER, str: STRING, list: LIST, dict: MAP,
}  # fmt: skip


def list_of(kind: str) -> str:
    """How a signature says what a list holds."""
    return f"{LIST} of {kind}"


class Value:
    """A value that JSON does not have. A subclass names its kind: `class Url(Value, kind=URL)`."""

    __slots__ = ()
    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = KIND_OF[cls] = kind

    def identity(self) -> tuple[str, str] | Unknown:
        """What `==`, `in`, marks and keys go by: the value, and its spelling where that may or may not matter.

        Two values are unequal if their first parts differ. Otherwise they are equal, unless both have a spelling
        and those differ, which is unknown.
        """
        return Unknown("such values cannot be compared")
