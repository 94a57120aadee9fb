"""The gate of an agent on `remit serve`, for a host that both proposes calls and runs them.

So it holds both of the agent's keys. A call may run only once `claim` has consumed its permit. Only an approver on the
server can say yes to an `ask`. Whatever cannot be sent, or gets no answer, raises a `GateError`.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self

from remit.client import Client, Executor, Json, RemitError
from remit.errors import InputError
from remit.gate.errors import Conflict, Forbidden, GateError, NotFound, Reason, Refused, StoreError
from remit.gate.gate import record_id
from remit.policy import Policy
from remit_engine import Action, Decision, Finding, Plan, Redaction, Verdict, Waived

AGENT_TOKEN, EXECUTOR_TOKEN = "REMIT_AGENT_TOKEN", "REMIT_EXECUTOR_TOKEN"
"""The environment variables that hold the keys."""

_RULES_KEPT_SECONDS = 10
_ERRORS: Mapping[str, type[GateError]] = {
    "unreachable": StoreError,
    "unavailable": StoreError,
    "forbidden": Forbidden,
    "not_found": NotFound,
    "conflict": Conflict,
}


class RemoteRecord(NamedTuple):
    """What a server tells an agent of a record."""

    id: str
    tool: str | None
    status: str
    decision: Decision
    outcome: str | None = None
    note: str = ""  # The approver's.
    claimed: bool = False  # This process consumed its permit.

    def __bool__(self) -> bool:
        return (self.claimed and self.status == "consumed") or self.status == "observed"

    @property
    def findings(self) -> Sequence[Finding]:
        return self.decision.findings

    @property
    def round(self) -> int:
        return 0

    @property
    def event(self) -> dict[str, Any]:
        """Only those who oversee the agent can read it."""
        return {}


class _Rules(NamedTuple):
    agent: str
    observes: bool
    policy: Policy
    read_at: float


class RemoteGate:
    """Safe to share between threads. `actor` and `facts` are vouched for in every run that has none of its own."""

    def __init__(
        self, url: str, *, actor: Mapping[str, Any] | None = None, facts: Mapping[str, Any] | None = None
    ) -> None:
        if missing := [name for name in (AGENT_TOKEN, EXECUTOR_TOKEN) if not os.environ.get(name)]:
            raise InputError(f"to use a server, set {' and '.join(missing)}; `remit keys` issues an agent's keys")
        try:
            self._agent = Client(url, os.environ[AGENT_TOKEN])
            self._executor = Executor(url, os.environ[EXECUTOR_TOKEN])
        except ValueError as error:
            raise InputError(str(error)) from None
        self.url = url
        self._defaults = {"actor": actor and dict(actor), "facts": facts and dict(facts)}
        self._rules: _Rules | None = None
        self._lost: set[str] = set()  # The runs with a report that the server has not had.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._agent.close()
        self._executor.close()

    @property
    def policy(self) -> Policy:
        """The agent's rules as of a few seconds ago, for their schemas and grants. The server alone decides."""
        return self._current_rules().policy

    @property
    def observes(self) -> bool:
        return self._current_rules().observes

    def _current_rules(self) -> _Rules:
        known, now = self._rules, time.monotonic()
        if known is not None and now < known.read_at + _RULES_KEPT_SECONDS:
            return known
        with _as_gate_errors():
            answer = self._executor.request("POST", "/v1/executor/rules", {"unless": known and known.policy.digest})
        policy = known.policy if known and answer["plan"] is None else Policy(Plan.from_json(answer["plan"]))
        self._rules = rules = _Rules(answer["agent"], answer["mode"] == "observe", policy, now)
        return rules

    def decide(self, event: Mapping[str, Any]) -> RemoteRecord:
        sender = self._agent if event["kind"] == "tool_call" else self._executor
        try:
            return _record(self._send(event, sender.decide), event.get("tool"))
        except BaseException as error:
            self.note_failure(event, error)
            raise

    def propose(self, call: Mapping[str, Any]) -> RemoteRecord:
        answer = self._send(call, lambda sent: self._agent.request("POST", "/v1/runtime/proposals", sent))
        return _record(answer, call["tool"])

    def preview(self, event: Mapping[str, Any]) -> Decision:
        return _decision(self._send(event, lambda sent: self._executor.request("POST", "/v1/executor/preview", sent)))

    def _send(self, event: Mapping[str, Any], request: Callable[[Json], Json]) -> Json:
        """Send an event, after what the server must first know of its run."""
        run_id = event["run_id"]
        vouched = {key: event.get(key, default) for key, default in self._defaults.items()}
        sent = {key: value for key, value in event.items() if key not in vouched}

        def attempt(*, open_run: bool) -> Json:
            if open_run:
                self._executor.open_run(run_id, **vouched)
            self._tell_if_lost(run_id)
            return request(sent)

        has_user = any(value is not None for value in vouched.values())
        try:
            with _as_gate_errors():
                return attempt(open_run=has_user)
        except Forbidden:  # The agent has `trusted_runs`. Opening every run would replace what another had vouched.
            with _as_gate_errors():
                return attempt(open_run=True)

    def note_failure(self, event: object, error: BaseException) -> None:
        """A report did not reach the server, so its run's marks are unknown. The server hears of it now, or next."""
        if isinstance(event, Mapping) and event.get("kind") != "tool_call" and isinstance(event.get("run_id"), str):
            self._lost.add(event["run_id"])
            if not isinstance(error, StoreError):
                with suppress(RemitError):
                    self._tell_if_lost(event["run_id"])

    def _tell_if_lost(self, run_id: str) -> None:
        if run_id in self._lost:
            self._executor.request("POST", "/v1/executor/lost", {"run_id": run_id})
            self._lost.discard(run_id)

    def proposed(self, run_id: str, call_id: str) -> RemoteRecord | None:
        with _as_gate_errors():
            answer = self._agent.request("POST", "/v1/runtime/proposals/latest", {"run_id": run_id, "call_id": call_id})
        return answer["decision"] and _record(answer["decision"], answer["tool"])

    def id_of(self, event_id: str) -> str:
        return record_id((self._rules or self._current_rules()).agent, event_id)

    def get(self, id: str) -> RemoteRecord:
        with _as_gate_errors():
            return _record(self._agent.request("GET", f"/v1/runtime/decisions/{id}"))

    def claim(self, id: str, event_id: str | None, run_id: str, tool: str, arguments: Any) -> RemoteRecord:
        """Get the permit of an allowed or approved call, and consume it. Only one claim of a call ever returns."""
        with _as_gate_errors():
            permit = self._agent.request("POST", f"/v1/runtime/decisions/{id}/permit")["permit"]
            call = {"permit": permit, "event_id": event_id, "run_id": run_id, "tool": tool, "arguments": arguments}
            record = _record(self._executor.request("POST", "/v1/executor/consume", call), tool)
        return record._replace(claimed=True)

    def approve(self, id: str, by: str, *, round: int | None = None) -> RemoteRecord:
        raise Forbidden("only an approver on the server can approve this call")

    def reject(self, id: str, by: str, *, note: str = "") -> RemoteRecord:
        """Take a waiting event out of the server's queue."""
        with _as_gate_errors():
            return _record(self._agent.request("POST", f"/v1/runtime/decisions/{id}/withdraw"))

    def ran(self, id: str, outcome: str = "unknown") -> RemoteRecord:
        """Send the call's receipt. One that was only observed has none, and a second changes nothing."""
        try:
            with _as_gate_errors():
                return _record(self._executor.receipt(id, outcome))
        except Conflict:
            if (record := self.get(id)).status not in ("observed", "consumed"):
                raise
            return record

    def release(self, run_id: str) -> None:
        """A server holds no amounts for waiting calls."""


@contextmanager
def _as_gate_errors() -> Iterator[None]:
    try:
        yield
    except RemitError as error:
        if error.code in tuple(Reason):
            raise Refused(Reason(error.code)) from None
        raise _ERRORS.get(error.code, GateError)(str(error)) from None


def _record(answer: Json, tool: str | None = None) -> RemoteRecord:
    note = answer.get("note") or ""
    return RemoteRecord(answer["id"], tool, answer["status"], _decision(answer), answer.get("outcome"), note)


def _decision(answer: Json) -> Decision:
    findings = tuple(
        Finding(
            each["rule"], Action(each["action"]), each["at"], each["message"], each.get("unknown"), each.get("place")
        )
        for each in answer["findings"]
    )
    redactions = tuple(Redaction(**each) for each in answer.get("redactions", ()))
    waived = tuple(Waived(*map(each.get, Waived._fields)) for each in answer.get("waived", ()))
    return Decision(
        Verdict(answer["verdict"]), answer["event_id"], findings, answer["needs"], redactions, waived=waived
    )
