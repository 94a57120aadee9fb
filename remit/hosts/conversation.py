"""The layer that every adapter shares: one conversation's calls and reports, put to the gate.

Nothing here raises. Whatever goes wrong refuses the call or withholds the text, and says so.
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from remit.answers import answer_fields, as_text, fits, join_parts, result_schema
from remit.errors import InputError
from remit.gate import Gate, Status
from remit.gate.errors import Invalid, Reason, Refused, StoreError
from remit.gate.settings import MAX_NOTE_CHARACTERS
from remit.hosts import wording
from remit.hosts.screening import Screened, screen, screen_unescaped, withhold
from remit_engine import Finding, Verdict, digest, readable

if TYPE_CHECKING:
    from remit.gate import Record
    from remit.hosts.gates import HostGate, HostRecord
    from remit.hosts.gates.remote import RemoteGate
    from remit_engine import Schema

USER = "user"
"""Who approves, where the host does not say."""

HOST = "host"
"""Who ends a wait that nobody can answer."""

MAX_SILENCE_SECONDS = 120
"""How long a queued call waits for a server that has stopped answering."""

_MAX_CALL_ID_CHARACTERS = 200
_MAX_NEW_DECISIONS = 3
_OPENINGS: Mapping[str, str] = {
    Status.PENDING: "This call needs a person's approval",
    Status.REJECTED: "This call was not approved",
    Status.EXPIRED: "This call was not approved in time",
    Status.CONSUMED: "This call was already let through once, and may have run",
}


class DecidedCall(NamedTuple):
    """A call and where it stands. It is true only if the tool may run."""

    tool: str
    arguments: Any
    record: HostRecord | None  # `None` if Remit failed.
    failure: Finding | None = None
    queued: bool = False  # It waits for an approver on a server, so the host asks nobody. See `Conversation.wait`.
    silent_since: float | None = None  # Since when that server has not answered.
    is_final: bool = False  # The gate need not hear that it ran.
    call_id: str = ""  # What it can be proposed under again.
    provenance: Sequence[tuple[str, str]] = ()  # While it waits: each doubtful value, and where the agent saw it.

    def __bool__(self) -> bool:
        return bool(self.record) and self.failure is None

    @property
    def status(self) -> str:
        return Status.DENIED if self.record is None or self.failure else self.record.status

    @property
    def waits(self) -> bool:
        return self.status == Status.PENDING

    @property
    def is_open(self) -> bool:
        """Whether it was let through, and has not been seen to end."""
        was_let_through = self.status in (Status.ALLOWED, Status.APPROVED, Status.OBSERVED, Status.CONSUMED)
        return was_let_through and self.record is not None and self.record.outcome in (None, "outcome_unknown")

    @property
    def findings(self) -> Sequence[Finding]:
        return [self.failure] if self.failure else () if self.record is None else self.record.findings

    @property
    def objections(self) -> list[Finding]:
        """The findings that decided it, each naming the command that caused it. Beside a denial, a question is moot."""
        decisive = [finding for finding in self.findings if finding.action == "deny"] or self.findings
        masked = self.record.event.get("arguments", self.arguments) if self.record is not None else None
        return wording.naming_commands(decisive, self.arguments, masked)

    @property
    def reason(self) -> str:
        """Why it did not run, for the model."""
        reason = f"{_OPENINGS.get(self.status, 'Remit denied this call')}: {wording.objections(self.objections)}"
        return f"{reason}\n{self.note}" if self.note and self.status == Status.REJECTED else reason

    @property
    def note(self) -> str:
        """What an approver wrote with a yes or a no, for the model."""
        return f"The approver's note: {self.record.note}" if self.record is not None and self.record.note else ""

    @property
    def shown_arguments(self) -> Any:
        """With credentials and what `redact` names masked."""
        assert self.record is not None
        return self.record.event.get("arguments", {})

    @property
    def question(self) -> str:
        """What to ask a person."""
        return wording.question(self.tool, self.shown_arguments, self.objections, self.provenance)


class Conversation:
    """One run of an agent, as a host sees it. Its `id` is the `run_id` of every event.

    A host decides or proposes a call, and waits while it is `queued`. If it then `waits`, the host asks its user. If it
    is true, the host runs the tool and calls `finish`. These steps are the same for a local gate and a server.
    """

    def __init__(
        self, gate: HostGate, id: str, vouched: Mapping[str, Any] | None = None, new_id: Callable[[], str] | None = None
    ) -> None:
        """`vouched` holds the `actor` and `facts` that differ from the gate's. `new_id` gives each event's id."""
        self.gate, self.id, self._new_id = gate, id, new_id or _random_id
        self._server = None if isinstance(gate, Gate) else cast("RemoteGate", gate)
        self.notes: list[str] = []  # Those that came with a yes.
        self._common = {"run_id": id, **(vouched or {})}

    def decide(self, tool: str, arguments: Any, *, records_end: bool = False) -> DecidedCall:
        """Decide a call that the host shows only once. A local gate hears how it ended only with `records_end`."""
        id = self._new_id()
        call = _attempt(tool, arguments, self.gate.decide, self._call_event(id, tool, arguments))
        if self._server is None:
            return self._routed(DecidedCall(tool, arguments, call.record, call.failure, is_final=not records_end))
        return self.start(self._routed(call._replace(call_id=id)))

    def propose(self, call_id: str, tool: str, arguments: Any, *, approved: bool = False) -> DecidedCall:
        """Decide a call that has a model's id. Until it `ran`, the same call gets the same answer and one charge.

        `approved` is the host's word that a person said yes. It waives only what was asked under this id before.
        """
        if self._server is not None:
            return self.start(self.look_ahead(call_id, tool, arguments))
        shown = self.proposed(call_id) if approved else None
        call = self.look_ahead(call_id, tool, arguments)
        if shown is None or not shown.waits or shown.tool != tool:
            return call
        if call.record is not None and shown.record is not None and call.record.id != shown.record.id:
            self.reject(shown)  # The person changed its arguments.
        asks = {finding for finding in call.findings if finding.action == "ask"}
        return self.approve(call) if call.waits and asks <= set(shown.findings) else call

    def look_ahead(self, call_id: str, tool: str, arguments: Any) -> DecidedCall:
        """Propose a call that is not about to run, to learn its status. `start` it before it runs."""
        call = _attempt(tool, arguments, self.gate.propose, self._call_event(_usable(call_id), tool, arguments))
        return self._routed(call._replace(call_id=call_id))

    def _routed(self, call: DecidedCall) -> DecidedCall:
        """A call that asks waits in a server's queue, or for the host's user, unless it needs named approvers."""
        if not call.waits:
            return call
        if self._server is not None:
            return call._replace(queued=True)
        if quorums := cast("Record", call.record).quorums:
            self.reject(call, HOST)
            return call._replace(failure=wording.needs_server(quorums[0].rule, quorums[0].needed, quorums[0].group))
        return self.with_provenance(call)

    def with_provenance(self, call: DecidedCall) -> DecidedCall:
        """A call that waits for the host's user, with where its values were seen."""
        with suppress(Exception):  # The question can be put without it.
            call = call._replace(provenance=cast(Gate, self.gate).provenance(cast("Record", call.record).id))
        return call

    def question_ahead(self, call_id: str, tool: str, arguments: Any) -> DecidedCall | None:
        """The call, now waiting, if the host's user would be asked about it. Any other call is left undecided."""
        if self._server is not None or self.gate.observes:
            return None
        try:
            decision = self.gate.preview(self._call_event(self._new_id(), tool, arguments))
        except Exception:  # It will be refused when it starts.
            return None
        if decision.verdict is not Verdict.ASK or decision.quorums:
            return None
        call = self.look_ahead(call_id, tool, arguments)
        return call if call.waits else None

    def start(self, call: DecidedCall) -> DecidedCall:
        """A call from `look_ahead` is about to run. On a server, it may do so only once its permit is consumed."""
        if self._server is None or call.status not in (Status.ALLOWED, Status.APPROVED):
            return call
        try:
            return self._consume(call)
        except Exception as error:
            return DecidedCall(call.tool, call.arguments, None, failure(error))

    def _consume(self, call: DecidedCall) -> DecidedCall:
        """If a sibling's result or new rules have voided its decision meanwhile, it is decided anew."""
        assert self._server is not None
        tries = _MAX_NEW_DECISIONS
        while call.record is not None and call.status in (Status.ALLOWED, Status.APPROVED):
            id, event_id = call.record.id, call.record.decision.event_id
            try:
                record = self._server.claim(id, event_id, self.id, call.tool, call.arguments)
                call = DecidedCall(call.tool, call.arguments, record)
            except Refused as refusal:
                if refusal.reason not in (Reason.STALE, Reason.CHANGED) or (tries := tries - 1) < 0:
                    raise
                call = self.look_ahead(call.call_id, call.tool, call.arguments)
        if call and call.note:
            self.notes.append(call.note)
        return call

    def refresh(self, call: DecidedCall) -> DecidedCall:
        """Look once at a `queued` call. It stays queued while the server restarts, and is refused if that lasts."""
        if not call.queued or call.record is None:
            return call
        try:
            call = call._replace(record=self.gate.get(call.record.id), silent_since=None)
            if call.status in (Status.ALLOWED, Status.APPROVED):
                return self._consume(call)
        except Exception as error:
            since = time.monotonic() if call.silent_since is None else call.silent_since
            if isinstance(error, StoreError) and time.monotonic() < since + MAX_SILENCE_SECONDS:
                return call._replace(silent_since=since)
            return DecidedCall(call.tool, call.arguments, None, failure(error))
        return call._replace(queued=call.waits)

    def wait(self, call: DecidedCall, seconds: float = math.inf) -> DecidedCall:
        """Block while a call is `queued`. If time runs out, or the wait is interrupted, it is withdrawn."""
        deadline = time.monotonic() + seconds
        try:
            for pause in poll_intervals():
                if not call.queued or time.monotonic() >= deadline:
                    break
                time.sleep(pause)
                call = self.refresh(call)
        finally:
            if call.queued:
                call = self.reject(call, HOST)
        return call

    def proposed(self, call_id: str) -> DecidedCall | None:
        """The latest call under a model's id, without its arguments."""
        call = _attempt("", None, self.gate.proposed, self.id, _usable(call_id))
        return None if call.record is None else call._replace(tool=call.record.tool or "")

    def preview(self, tool: str, arguments: Any) -> Verdict:
        """What a call would get. Nothing is recorded or charged."""
        try:
            return self.gate.preview(self._call_event(self._new_id(), tool, arguments)).verdict
        except Exception:
            return Verdict.DENY

    def _call_event(self, id: str, tool: str, arguments: Any) -> dict[str, Any]:
        return {"event_id": id, "kind": "tool_call", "tool": tool, "arguments": arguments, **self._common}

    def approve(self, call: DecidedCall, by: str = USER) -> DecidedCall:
        """The call is decided again, so it may now be denied, or wait with a new question."""
        assert call.record is not None
        id, round = call.record.id, call.record.round
        approved = _attempt(call.tool, call.arguments, lambda: self.gate.approve(id, by, round=round))
        return self._routed(approved)._replace(is_final=call.is_final)

    def reject(self, call: DecidedCall, by: str = USER, note: str = "") -> DecidedCall:
        """Record a no, or withdraw a queued call. Whatever its status was, the call that this gives may not run."""
        if call.record is None:
            return call
        if call.waits:
            reject = partial(self.gate.reject, note=note[:MAX_NOTE_CHARACTERS])
            return _attempt(call.tool, call.arguments, reject, call.record.id, by)
        return DecidedCall(call.tool, call.arguments, cast("Record", call.record)._replace(status=Status.REJECTED))

    def ran(self, call: DecidedCall, *, failed: bool = False) -> DecidedCall:
        """A call is over, so its id is free for a new one. If it was not charged yet, it is now."""
        assert call.record is not None
        if call.is_final:
            return call
        return _attempt(call.tool, call.arguments, self.gate.ran, call.record.id, "failed" if failed else "succeeded")

    def lose(self) -> None:
        """A report could not be read or sent, so the run's marks are unknown from now on."""
        self.gate.note_failure({"kind": "context", "run_id": self.id}, Invalid("a report was lost"))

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
        return answer_fields(answer, failed=failed, typed=typed, schema=self._result_schema(tool))

    def fits_result(self, tool: str, value: Any) -> bool:
        return fits(self._result_schema(tool), value)

    def _result_schema(self, tool: str) -> Schema | None:
        try:
            return result_schema(self.gate.policy.plan, tool)
        except InputError:  # The server cannot be reached, as the report will find too.
            return None

    def text(self, kind: str, content: str, source: str | None = None) -> Screened:
        def report(text: str) -> Screened:
            return self.report(kind, {"content": text, **({"source": source} if source else {})}).field("content")

        return screen_unescaped(content, report) if kind == "output" and isinstance(content, str) else report(content)

    def preview_report(self, kind: str, fields: dict[str, Any]) -> Screened:
        """Screen as `report` does, but record nothing and set no mark. It is for a copy of what was reported."""
        try:
            decision = self.gate.preview(self.event(kind, fields))
            status = Status.OBSERVED if self.gate.observes else Status.ALLOWED if decision else Status.DENIED
            return screen(kind, fields, status, decision)
        except Exception as error:
            return withhold(kind, [failure(error)])

    def event(self, kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._common, "kind": kind, **fields}

    def usage(self, cost_usd: float) -> Screened:
        return self.report("usage", {"reported_cost_usd": cost_usd})

    def report(self, kind: str, fields: dict[str, Any], event_id: str | None = None) -> Screened:
        """Report what has happened. The value is `fields`, with `content` and `result` masked."""
        try:
            record = self.gate.decide({"event_id": event_id or self._new_id(), **self.event(kind, fields)})
            if record.status == Status.PENDING:
                self.gate.reject(record.id, HOST)  # Hosts pause for calls alone.
            return screen(kind, fields, record.status, record.decision)
        except Exception as error:
            return withhold(kind, [failure(error)])


def poll_intervals() -> Iterator[float]:
    """The pauses between looks at a queued call, in seconds. They start short, and grow to one."""
    pause = 0.02
    while True:
        yield pause
        pause = min(pause * 1.5, 1.0)


def error_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _attempt(tool: str, arguments: Any, operation: Callable[..., HostRecord | None], *given: Any) -> DecidedCall:
    try:
        return DecidedCall(tool, arguments, operation(*given))
    except Exception as error:
        return DecidedCall(tool, arguments, None, failure(error))


def failure(error: Exception) -> Finding:
    """The finding for a step that could not be taken. A fault in Remit is logged too."""
    if not isinstance(error, InputError):
        import logging  # Not at the top, since a hook pays for each import on every call.

        logging.getLogger("remit").error("Remit failed, so it lets nothing through.", exc_info=error)
    return wording.failure(error)


def _random_id() -> str:
    return os.urandom(12).hex()  # A counter would repeat after a fork, and a repeat is not charged.


def _usable(call_id: str) -> str:
    """A model may write anything as an id."""
    fits = call_id.strip() and call_id.isprintable() and len(call_id) <= _MAX_CALL_ID_CHARACTERS
    return call_id if fits else digest(readable(call_id))
