"""A record's statuses, and the changes that are possible between them."""

from enum import StrEnum


class Status(StrEnum):
    ALLOWED = "allowed"
    DENIED = "denied"
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    CONSUMED = "consumed"
    OBSERVED = "observed"


# A host can say that a call ran whatever the gate answered, so even a refusal can become `consumed`.
NEXT_STATUSES: dict[Status, set[Status]] = {
    Status.ALLOWED: {Status.CONSUMED},
    Status.DENIED: {Status.CONSUMED},
    Status.PENDING: {Status.APPROVED, Status.REJECTED, Status.DENIED, Status.EXPIRED, Status.CONSUMED},
    Status.APPROVED: {Status.CONSUMED},
    Status.REJECTED: {Status.CONSUMED},
    Status.EXPIRED: {Status.CONSUMED},
    Status.CONSUMED: set(),
    Status.OBSERVED: set(),
}


class Outcome(StrEnum):
    """What came of a call that ran."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"
    NO_RECEIPT = "outcome_unknown"  # The gate's own: no receipt came in time.


REPORTED_OUTCOMES = (Outcome.SUCCEEDED, Outcome.FAILED, Outcome.UNKNOWN)


class Incident(StrEnum):
    """How far people have got in reviewing a decision. Every denial opens an incident."""

    OPEN = "open"
    RESOLVED = "resolved"
    FALSE_POSITIVE = "false_positive"


class Change(StrEnum):
    """What a store's watcher is told about a record."""

    DECIDED = "decided"
    ASKED_AGAIN = "asked_again"
    SETTLED = "settled"  # It has stopped waiting.
    REOPENED = "reopened"  # A person opened its incident.
