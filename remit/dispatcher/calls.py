"""One admitted request's way through the gate and its handler. The session is the gate's run."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

from remit.dispatcher.envelopes import Envelope, bounded
from remit.dispatcher.errors import Refusal
from remit.dispatcher.handlers import Caller
from remit.dispatcher.sessions import Session
from remit.gate import Gate, Record
from remit_engine import Verdict, compact, mask

WHO = "dispatcher"
"""Its name in the audit chain."""

log = logging.getLogger("remit.dispatcher")
in_handler = ContextVar("in_handler", default=False)


class Call:
    record_id = ""  # Of the gate's decision, once there is one.

    def __init__(self, gate: Gate, session: Session, envelope: Envelope) -> None:
        self._gate = gate
        self._session = session
        self._envelope = envelope
        self._tool = session.grants[envelope.tool]

    def run(self, token: str, check_context: Callable[[], object]) -> object:
        """The answer. Raises `Refusal`."""
        payload = self._read_payload(token)
        if in_handler.get():
            raise Refusal("reentered")
        record = self._decide(self._event("call", kind="tool_call", tool=self._envelope.tool, arguments=payload))
        self.record_id = record.id
        if not record:
            raise Refusal("approval_required" if record.verdict is Verdict.ASK else "denied")
        check_context()
        answered = self._event("answer", kind="context", source=self._envelope.tool, arguments=payload)
        try:
            answered["result"] = answer = bounded(self._handle(payload), "invalid_answer")
            failure = None if self._tool.result.fits(answer) else "invalid_answer"
        except Refusal as refusal:
            answered["failed"], failure = True, refusal.reason
        # It ran, so the rules hear of it even if the client will not.
        report = self._decide(answered)
        self._gate.ran(self.record_id, "failed" if failure else "succeeded")
        check_context()
        if failure or not report:
            raise Refusal(failure or "answer_withheld")
        return mask(answered, report.decision.redactions)["result"]

    def _read_payload(self, token: str) -> dict[str, Any]:
        payload = bounded(self._envelope.payload, "invalid_payload")
        if type(payload) is not dict or not self._tool.arguments.fits(payload):
            raise Refusal("invalid_payload")
        if token in self._envelope.request_id or token in compact(payload):  # It would reach the handler and the store.
            raise Refusal("invalid_payload")
        return payload

    def _event(self, role: str, **keys: object) -> dict[str, Any]:
        session = self._session
        event_id = f"{session.id}:{role}:{self._envelope.request_id}"
        return {"event_id": event_id, "run_id": session.id, **keys, **session.vouched}

    def _decide(self, event: dict[str, Any]) -> Record:
        record = self._gate.decide(event)
        # Nothing waits for an approval, so nobody should be asked for one.
        return self._gate.reject(record.id, WHO) if record.status == "pending" else record

    def _handle(self, payload: dict[str, Any]) -> object:
        fill = self._tool.arguments.fill
        vouched = deepcopy(self._session.vouched)
        caller = Caller(self._session.id, self._envelope.request_id, vouched.get("actor"), vouched.get("facts"))
        outside = in_handler.set(True)
        try:
            return self._tool.handler(deepcopy(fill(payload) if fill else payload), caller)
        except Exception:
            log.exception("the handler of %r failed", self._envelope.tool)
            raise Refusal("handler_failed") from None
        finally:
            in_handler.reset(outside)
