"""One admitted request's way through the gate and its handler. The session is the run."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

from remit.dispatcher.envelopes import Envelope, bounded
from remit.dispatcher.errors import Refusal
from remit.dispatcher.handlers import Caller
from remit.dispatcher.sessions import Session
from remit.gate import Gate
from remit.hosts.conversation import Conversation
from remit_engine import EngineRule, Finding, Verdict, compact

WHO = "dispatcher"
"""Its name in the audit chain."""

log = logging.getLogger("remit.dispatcher")
in_handler = ContextVar("in_handler", default=False)


class AdmittedRequest:
    record_id = ""  # Of the gate's decision, once there is one.

    def __init__(self, gate: Gate, session: Session, envelope: Envelope) -> None:
        event_ids = (f"{session.id}:{role}:{envelope.request_id}" for role in ("call", "answer"))
        self._run = Conversation(gate, session.id, session.vouched, new_id=event_ids.__next__)
        self._session = session
        self._envelope = envelope
        self._tool = session.grants[envelope.tool]

    def run(self, token: str, check_context: Callable[[], object]) -> object:
        """The answer. Raises `Refusal`."""
        payload = self._read_payload(token)
        if in_handler.get():
            raise Refusal("reentered")
        call = self._run.decide(self._envelope.tool, payload, records_end=True)
        if call.waits:  # Nothing waits for an approval, so nobody should be asked for one.
            call = self._run.reject(call, WHO)
        _check_recorded(call.findings)
        assert call.record is not None
        self.record_id = call.record.id
        if not call:
            raise Refusal("approval_required" if call.record.decision.verdict is Verdict.ASK else "denied")
        check_context()
        try:
            answer = bounded(self._handle(payload), "invalid_answer")
            failure = None if self._tool.result.fits(answer) else "invalid_answer"
        except Refusal as refusal:
            answer, failure = None, refusal.reason
        # It ran, so the rules hear of it even if the client will not.
        screened = self._run.finish(call, answer, failed=failure is not None, typed=True)
        _check_recorded(screened.findings)
        check_context()
        if failure or screened.withheld:
            raise Refusal(failure or "answer_withheld")
        return screened.value

    def _read_payload(self, token: str) -> dict[str, Any]:
        payload = bounded(self._envelope.payload, "invalid_payload")
        if type(payload) is not dict or not self._tool.arguments.fits(payload):
            raise Refusal("invalid_payload")
        if token in self._envelope.request_id or token in compact(payload):  # It would reach the handler and the store.
            raise Refusal("invalid_payload")
        return payload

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


def _check_recorded(findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.rule == EngineRule.ERROR:
            log.error("a request could not be decided or recorded. %s", finding.message)
            raise Refusal("unavailable")
