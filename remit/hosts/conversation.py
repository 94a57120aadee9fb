"""The layer that every adapter shares: one conversation's calls and reports, put to the gate.

Nothing here raises. Whatever goes wrong refuses the call or withholds the text, and says so.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from remit.answers import answer_fields, as_text, fits, join_parts, result_schema
from remit.errors import InputError
from remit.hosts import wording
from remit.hosts.screening import Screened, screen, withhold
from remit_engine import Finding, Verdict, digest, readable

if TYPE_CHECKING:
    from remit.gate import Gate, Record

USER = "user"
"""Who approves, where the host does not say."""

HOST = "host"
"""Who ends a wait that nobody can answer."""

_MAX_CALL_ID_CHARACTERS = 200


class DecidedCall(NamedTuple):
    """A call and where it stands. It is true only if the tool may run."""

    tool: str
    arguments: Any
    record: Record | None  # `None` if Remit failed.
    failure: Finding | None = None

    def __bool__(self) -> bool:
        return bool(self.record)

    @property
    def status(self) -> str:
        return "denied" if self.record is None else self.record.status

    @property
    def waits(self) -> bool:
        return self.status == "pending"

    @property
    def findings(self) -> Sequence[Finding]:
        return [self.failure] if self.failure else () if self.record is None else self.record.findings

    @property
    def reason(self) -> str:
        """Why it did not run, for the model."""
        openings = {"pending": "This call needs a person's approval", "rejected": "This call was not approved"}
        return f"{openings.get(self.status, 'Remit denied this call')}: {wording.objections(self.findings)}"

    @property
    def shown_arguments(self) -> Any:
        """With credentials and what `redact` names masked."""
        assert self.record is not None
        return self.record.event.get("arguments", {})

    @property
    def question(self) -> str:
        """What to ask a person."""
        return wording.question(self.tool, self.shown_arguments, self.findings)


class Conversation:
    """One run of an agent, as a host sees it. Its `id` is the `run_id` of every event."""

    def __init__(self, gate: Gate, id: str, vouched: Mapping[str, Any] | None = None) -> None:
        """`vouched` holds the `actor` and `facts` that differ from the gate's."""
        self.gate, self.id = gate, id
        self._common = {"run_id": id, **(vouched or {})}

    def decide(self, tool: str, arguments: Any) -> DecidedCall:
        """Decide a call that the host shows only once."""
        return _attempt(tool, arguments, self.gate.decide, self._call_event(_new_id(), tool, arguments))

    def propose(self, call_id: str, tool: str, arguments: Any, *, approved: bool = False) -> DecidedCall:
        """Decide a call that has a model's id. Until it `ran`, the same call gets the same answer and one charge.

        `approved` is the host's word that a person said yes. It waives only what was asked under this id before.
        """
        shown = self.proposed(call_id) if approved else None
        call = _attempt(tool, arguments, self.gate.propose, self._call_event(_usable(call_id), tool, arguments))
        if shown is None or not shown.waits or shown.tool != tool:
            return call
        if call.record is not None and shown.record is not None and call.record.id != shown.record.id:
            self.reject(shown)  # The person changed its arguments.
        asks = {finding for finding in call.findings if finding.action == "ask"}
        return self.approve(call) if call.waits and asks <= set(shown.findings) else call

    def proposed(self, call_id: str) -> DecidedCall | None:
        """The latest call under a model's id, without its arguments."""
        call = _attempt("", None, self.gate.proposed, self.id, _usable(call_id))
        return None if call.record is None else call._replace(tool=call.record.tool or "")

    def preview(self, tool: str, arguments: Any) -> Verdict:
        """What a call would get. Nothing is recorded or charged."""
        try:
            return self.gate.preview(self._call_event(_new_id(), tool, arguments)).verdict
        except Exception:
            return Verdict.DENY

    def _call_event(self, id: str, tool: str, arguments: Any) -> dict[str, Any]:
        return {"event_id": id, "kind": "tool_call", "tool": tool, "arguments": arguments, **self._common}

    def approve(self, call: DecidedCall, by: str = USER) -> DecidedCall:
        """The call is decided again, so it may now be denied, or wait with a new question."""
        assert call.record is not None
        id, round = call.record.id, call.record.round
        return _attempt(call.tool, call.arguments, lambda: self.gate.approve(id, by, round=round))

    def reject(self, call: DecidedCall, by: str = USER) -> DecidedCall:
        if call.record is None:
            return call
        if call.waits:
            return _attempt(call.tool, call.arguments, self.gate.reject, call.record.id, by)
        return call._replace(record=call.record._replace(status="rejected"))

    def unsettled(self, call_id: str) -> DecidedCall | None:
        """The host has an answer to this call. Gives the call if it was let through, but has not been seen to end.

        If it is still waiting, that answer is the person's no, which is now recorded.
        """
        call = self.proposed(call_id)
        if call is not None and call.waits:
            self.reject(call)
        return call if call and call.record is not None and call.record.outcome is None else None

    def ran(self, call: DecidedCall, *, failed: bool = False) -> DecidedCall:
        """A proposed call is over, so its id is free for a new one. If it was not charged yet, it is now."""
        assert call.record is not None
        return _attempt(call.tool, call.arguments, self.gate.ran, call.record.id, "failed" if failed else "succeeded")

    def finish(self, call: DecidedCall, answer: Any, *, failed: bool = False, typed: bool = False) -> Screened:
        """Record that a proposed call ran, and report its answer as `result` does."""
        ended = self.ran(call, failed=failed)
        screened = self.result(call.tool, call.arguments, answer, failed=failed, typed=typed)
        return screened if ended.failure is None else withhold("context", ended.findings)

    def result(self, tool: str, arguments: Any, answer: Any, *, failed: bool = False, typed: bool = False) -> Screened:
        """Report a tool's answer: text, content parts or plain JSON. `typed` is as for `answer_fields`.

        A masked answer keeps its form. Text stays text, and parts keep their order and their pictures.
        """
        joined = join_parts(answer)
        fields = self.answer_fields(tool, joined, failed=failed, typed=typed and joined is answer)
        screened = self.report("context", {**fields, "source": tool, "arguments": arguments})
        if not screened.changed:
            return Screened(answer)
        screened = screened.field("result" if "result" in fields else "content")
        if screened.withheld or not isinstance(joined, str):
            return screened
        return screened._replace(value=as_text(screened.value) if joined is answer else screened.in_parts(answer))

    def answer_fields(self, tool: str, answer: Any, *, failed: bool = False, typed: bool = False) -> dict[str, Any]:
        return answer_fields(answer, failed=failed, typed=typed, schema=result_schema(self.gate.policy.plan, tool))

    def fits_result(self, tool: str, value: Any) -> bool:
        return fits(result_schema(self.gate.policy.plan, tool), value)

    def text(self, kind: str, content: str, source: str | None = None) -> Screened:
        fields = {"content": content, "source": source} if source else {"content": content}
        return self.report(kind, fields).field("content")

    def message(self, content: str, source: str | None, *, again: bool) -> Screened:
        """The user's input or, with a `source`, context, for a host that keeps it whole and may send it `again`.

        Then it is screened as it was the first time, and is not counted twice.
        """
        kind, fields = (
            ("context", {"content": content, "source": source}) if source else ("input", {"content": content})
        )
        event_id = digest(ascii((self.id, fields)))
        first = _attempt("", None, self._find, event_id).record
        if again and first is not None:
            return _screened(kind, fields, first).field("content")
        return self.report(kind, fields, event_id if first is None else None).field("content")

    def _find(self, event_id: str) -> Record:
        return self.gate.get(self.gate.id_of(event_id))

    def usage(self, cost_usd: float) -> Screened:
        return self.report("usage", {"reported_cost_usd": cost_usd})

    def report(self, kind: str, fields: dict[str, Any], event_id: str | None = None) -> Screened:
        """Report what has happened. The value is `fields`, with `content` and `result` masked."""
        try:
            record = self.gate.decide({"event_id": event_id or _new_id(), **self._common, "kind": kind, **fields})
            if record.status == "pending":
                self.gate.reject(record.id, HOST)  # Hosts pause for calls alone.
            return _screened(kind, fields, record)
        except Exception as error:
            return withhold(kind, [_failure(error)])


def error_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _screened(kind: str, fields: dict[str, Any], record: Record) -> Screened:
    return screen(kind, fields, record.status, record.decision)


def _attempt(tool: str, arguments: Any, operation: Callable[..., Record | None], *given: Any) -> DecidedCall:
    try:
        return DecidedCall(tool, arguments, operation(*given))
    except Exception as error:
        return DecidedCall(tool, arguments, None, _failure(error))


def _failure(error: Exception) -> Finding:
    if not isinstance(error, InputError):
        import logging  # Not at the top, since a hook pays for each import on every call.

        logging.getLogger("remit").error("Remit failed, so it lets nothing through.", exc_info=error)
    return wording.failure(error)


def _new_id() -> str:
    return os.urandom(12).hex()  # A counter would repeat after a fork, and a repeat is not charged.


def _usable(call_id: str) -> str:
    """A model may write anything as an id."""
    fits = call_id.strip() and call_id.isprintable() and len(call_id) <= _MAX_CALL_ID_CHARACTERS
    return call_id if fits else digest(readable(call_id))
