"""The engine's answer to one event."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from remit_engine.functions.text.unicode import fold

_new = object.__new__


class Verdict(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class EngineRule(StrEnum):
    """The `rule` of a finding that comes from one of the engine's own checks."""

    EVENT = "remit.event"
    TOOL = "remit.tool"
    PERMISSION = "remit.permission"
    ARGUMENTS = "remit.arguments"
    RESULT = "remit.result"
    APPROVAL = "remit.approval"
    ERROR = "remit.error"


FORM_CHECKS = (EngineRule.EVENT, EngineRule.ARGUMENTS, EngineRule.RESULT)
"""The checks that deny an event for its form, whatever the rules and grants say."""

STRICTNESS = {"allow": 0, "warn": 0, "ask": 1, "deny": 2}
"""Of verdicts, and of findings' actions."""


class Finding(NamedTuple):
    """One objection. It holds no value from the event."""

    rule: str
    action: str
    at: str | None  # `file:line:column`; the engine's own checks (`remit.event`, ...) have none.
    message: str
    unknown: str | None = None
    place: str | None = None  # Of the shell command that caused it, such as `/arguments/command#char=6,22`.

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None or name == "at"}

    def part_of(self, arguments: Any) -> tuple[str, str] | None:
        """The name of the argument that `place` points into, and the text there."""
        pointer, _, span = (self.place or "").partition("#char=")
        name = pointer.removeprefix("/arguments/")
        text = arguments.get(name) if span and isinstance(arguments, dict) else None
        return (name, text[slice(*map(int, span.split(",")))]) if isinstance(text, str) else None


class Redaction(NamedTuple):
    """A place to mask: a JSON Pointer into the event and, if only part of a string is meant, its code points."""

    path: str
    start: int | None = None
    end: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"path": self.path} if self.start is None else self._asdict()


class Waived(NamedTuple):
    """A waiver that lifted an `ask` of a rule."""

    rule: str
    at: str  # The waiver's.
    because: str


class Quorum(NamedTuple):
    """Who must approve one finding of an `ask N of "GROUP"` clause."""

    rule: str
    needed: int
    group: str
    excluded: Sequence[str]  # Case-folded names.
    id: str  # The finding's, as in `Ticket.shown`.

    def admits(self, name: str, groups: Collection[str]) -> bool:
        """Whether the approval of this person, who is in these groups, counts."""
        return bool(name) and self.group in set(groups) and fold(name) not in self.excluded

    def missing(self, people: Mapping[str, Collection[str]]) -> int:
        """How many more must approve. `people` has the groups of each who did, by name; one name is one person."""
        return max(0, self.needed - len({fold(name) for name, groups in people.items() if self.admits(name, groups)}))

    def __str__(self) -> str:
        return f"{self.needed} of {self.group}"


class Ticket(NamedTuple):
    """What approving an `ask` needs. It is plain JSON, so a host can store it and pass it to `Ticket.load`."""

    binding: str  # A digest of the plan and the event.
    shown: Sequence[str]  # The clauses whose questions the approver sees, or has already waived.
    quorums: Sequence[Quorum] = ()  # The questions that only named people can answer. They are not in `shown`.

    @staticmethod
    def load(stored: Sequence[Any]) -> Ticket:
        binding, shown, quorums = Ticket(*stored)
        return Ticket(binding, shown, [*map(Quorum._make, quorums)])


class Decision:
    """Immutable, so it can be shared: each list that it gives is a copy."""

    __slots__ = ("_event_id", "_findings", "_missing_key", "_needs", "_redactions", "_ticket", "_verdict", "_waived")

    def __init__(
        self,
        verdict: Verdict,
        event_id: str | None = None,
        findings: Iterable[Finding] = (),
        needs: Iterable[str] = (),
        redactions: Iterable[Redaction] = (),
        ticket: Ticket | None = None,
        missing_key: str | None = None,
        waived: Iterable[Waived] = (),
    ) -> None:
        self._verdict = verdict
        self._event_id = event_id
        self._findings = tuple(findings)
        self._needs = tuple(needs)
        self._redactions = tuple(redactions)
        self._ticket = ticket
        self._missing_key = missing_key
        self._waived = tuple(waived)

    @property
    def verdict(self) -> Verdict:
        return self._verdict

    @property
    def event_id(self) -> str | None:
        return self._event_id

    @property
    def findings(self) -> list[Finding]:
        return [*self._findings]

    @property
    def needs(self) -> list[str]:
        return [*self._needs]

    @property
    def redactions(self) -> list[Redaction]:
        return [*self._redactions]

    @property
    def ticket(self) -> Ticket | None:
        return self._ticket

    @property
    def waived(self) -> list[Waived]:
        return [*self._waived]

    @property
    def quorums(self) -> list[Quorum]:
        """Who must approve. If it is not empty, an approval without names denies."""
        return [] if self._ticket is None else [*self._ticket.quorums]

    def unmatched_quorums(self, other: Decision) -> list[Quorum]:
        """Those of its quorums that someone could leave unmet while meeting all of the other decision's."""

        def is_matched(quorum: Quorum) -> bool:
            alike = (each for each in other.quorums if each.group == quorum.group and each.needed >= quorum.needed)
            return any({*quorum.excluded} <= {*each.excluded} for each in alike)

        return [quorum for quorum in self.quorums if not is_matched(quorum)]

    @property
    def missing_key(self) -> str | None:
        """The key, such as `time` or `actor`, for want of which the event was denied."""
        return self._missing_key

    def replace(self, **changes: Any) -> Decision:
        """A copy with some fields changed."""
        return Decision(**{slot[1:]: getattr(self, slot) for slot in self.__slots__} | changes)

    def __bool__(self) -> bool:
        return self._verdict is Verdict.ALLOW

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decision) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Decision({self.to_dict()})"

    def to_dict(self) -> dict[str, Any]:
        fields = {
            "event_id": self._event_id,
            "verdict": self._verdict.value,
            "needs": self.needs,
            "findings": [finding.to_dict() for finding in self._findings],
        }
        if self._redactions:
            fields["redactions"] = [redaction.to_dict() for redaction in self._redactions]
        if self._waived:
            fields["waived"] = [waived._asdict() for waived in self._waived]
        return fields


def plain_decision(verdict: Verdict, event_id: str | None, findings: tuple[Finding, ...]) -> Decision:
    """One that has nothing but findings, as most do. It takes half the time of the constructor."""
    decision = _new(Decision)
    decision._verdict, decision._event_id, decision._findings = verdict, event_id, findings
    decision._needs = decision._redactions = decision._waived = ()
    decision._ticket = decision._missing_key = None
    return decision


def refusal(rule: str, message: str, event_id: str | None = None) -> Decision:
    """A denial by one of the engine's own checks, or by a host that could not get as far as the engine."""
    return Decision(Verdict.DENY, event_id, [Finding(str(rule), "deny", None, message)])
