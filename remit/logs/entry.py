"""The item that every log reader yields."""

from typing import Any, NamedTuple

NOT_APPROVED = "remit_not_approved"
"""The key in a call's `meta` that keeps `remit learn` from learning from it."""

REJECTED = "rejected"
"""Its value where a person said no. Nothing is then learnt that would let the call through."""


class Entry(NamedTuple):
    """An event and its place, or why what stands at that place could not be read.

    A call whose arguments could not be read has both. Its `arguments` is then a string, so the engine counts the
    call and denies it, also after the event has been written out and read again.
    """

    file: str
    line: int
    event: dict[str, Any] | None
    problem: str | None = None
    lost_runs: frozenset[str] = frozenset()
    """If it seems to be a report that could not be read: the runs that it names. Their marks are now unknown."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def not_approved(event: dict[str, Any], *, rejected: bool) -> dict[str, Any]:
    meta = event.get("meta")
    return {**event, "meta": {**(meta if type(meta) is dict else {}), NOT_APPROVED: REJECTED if rejected else True}}
