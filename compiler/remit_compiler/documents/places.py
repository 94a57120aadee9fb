"""What the YAML and JSON readers share: source positions, as offsets in code points, and common errors."""

from __future__ import annotations

from dataclasses import dataclass

MAX_NESTING = 128
TOO_DEEP = f"this is nested more than {MAX_NESTING} levels deep", "flatten it"


@dataclass(slots=True)
class Place:
    """Where a key or an item is written."""

    start: int
    end: int
    inside: dict[str | int, Place] | int  # The places in its value or, until they are needed, where its JSON starts.
    scalar: tuple[int, int] | None = None  # Where a key's value starts and ends, unless it is a map or a list.


@dataclass
class DocumentError(Exception):
    code: str
    start: int
    end: int
    message: str
    fix: str


def repeated_key(key: str, start: int, end: int) -> DocumentError:
    return DocumentError(
        "E102", start, end, f"the key `{key}` is repeated", "keep one of the two, or join what they hold"
    )


def bad_number(start: int, end: int) -> DocumentError:
    return DocumentError(
        "E101", start, end, "this number is not finite, or is too long", "put it in quotes if it is text"
    )
