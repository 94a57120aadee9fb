"""How a refusal reaches a Python program.

`Blocked` is the client's own class, so one `except` serves a guard and a server alike. It is defined there because
that file must work when it is copied alone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from remit import client
from remit.client import Blocked as Blocked
from remit.hosts.conversation import USER, DecidedCall
from remit_engine import Finding


def blocked(reason: str, status: str = "denied", findings: Sequence[Finding] = ()) -> Blocked:
    """`reason` is fit to hand to the model."""
    error = Blocked(reason, status)
    error.decision = _decision(status, findings)
    return error


class ApprovalRequired(client.ApprovalRequired, Blocked):
    """A guarded function's call waits for a person. Show them `question`, then `approve` or `reject` it."""

    def __init__(self, call: DecidedCall, approve: Callable[[str], Any], reject: Callable[[str], object]) -> None:
        assert call.record is not None
        super().__init__(call.reason, call.status)
        self.question, self.event = call.question, call.record.event
        self.decision: client.Json = _decision(call.status, call.findings)
        self._approve, self._reject = approve, reject

    def approve(self, by: str = USER) -> Any:
        """Decide the call again and, if nothing new objects, run it, once. Await this if the function is async."""
        return self._approve(by)

    def reject(self, by: str = USER) -> None:
        self._reject(by)


def _decision(status: str, findings: Sequence[Finding]) -> client.Json:
    return {"status": status, "findings": [finding.to_dict() for finding in findings]}
