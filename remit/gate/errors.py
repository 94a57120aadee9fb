"""Why the gate would not do what it was asked. Whichever is raised, the call in question must not run."""

from enum import StrEnum

from remit.errors import InputError


class GateError(InputError):
    """The message is for people, and holds no payload or token."""


class Invalid(GateError):
    """The request is malformed."""


class NotFound(GateError):
    """There is no such thing, or it is another agent's."""


class Conflict(GateError):
    """The request contradicts an earlier one."""


class Unauthorized(GateError):
    """The credential is unknown, expired or revoked."""


class Forbidden(GateError):
    """The credential is good, but not for this."""


class StoreError(GateError):
    """The store cannot be opened, read or written."""


class Reason(StrEnum):
    """Why a call gets no permit, or its permit cannot be spent."""

    NOT_ALLOWED = "not_allowed"
    UNKNOWN_PERMIT = "unknown_permit"
    MISMATCH = "mismatch"
    CONSUMED = "consumed"
    EXPIRED = "expired"
    PAUSED = "paused"
    CHANGED = "changed"
    REVOKED = "revoked"
    STALE = "stale"


REASONS = {
    Reason.NOT_ALLOWED: "only a tool call that was allowed or approved can get a permit",
    Reason.UNKNOWN_PERMIT: "the permit is unknown, or a newer one has replaced it",
    Reason.MISMATCH: "the permit is for another event, run, tool or arguments",
    Reason.CONSUMED: "the call has already been consumed",
    Reason.EXPIRED: "the time for this call has run out",
    Reason.PAUSED: "the agent is paused",
    Reason.CHANGED: "the agent's rules, settings or pause changed after the call was decided",
    Reason.REVOKED: "the agent's key was revoked, or whoever approved the call no longer may",
    Reason.STALE: "a later report in the run was not allowed, or changed what the decision rested on",
}


class Refused(GateError):
    """The call has no authority to go ahead."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason}: {REASONS[self.reason]}"
