"""Clients for `remit serve`. This file needs only the standard library, so it can be copied into a project.

The agent's process holds a `Client`. Another process, which alone can reach the tools, holds an `Executor`. Whatever
either raises, the call in question has not been let through. No request is sent twice.
"""

from __future__ import annotations

import json
import logging
import selectors
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from hashlib import sha256
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, Self
from urllib.parse import urlsplit

Json = dict[str, Any]
_Place = tuple[list[str], tuple[Any, Any]]  # The steps of a JSON Pointer, and where in that string, if not all of it.

TIMEOUT_SECONDS = 60.0
"""It is longer than the server waits for its store or for a model's score."""

POLL_SECONDS = 1.0
MASK = "[redacted]"

_BOUND = ("event_id", "run_id", "tool", "arguments")
_REFUSALS = (
    "not_allowed", "unknown_permit", "mismatch", "consumed", "expired", "paused", "changed", "revoked", "stale",
)  # fmt: skip


class RemitError(Exception):
    """`code` is the server's `error`, or "unreachable". `status` is the HTTP status, if there was one."""

    def __init__(self, message: str, code: str = "", status: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class Blocked(RemitError):
    """It may not go ahead. `code` is the decision's status, or why a permit was refused."""

    decision: Json | None = None


class ApprovalRequired(Blocked):
    """It waits for a person. Pass this, or its `event`, to `Client.resume`."""

    event: Json
    decision: Json


class Connection:
    """JSON over HTTP with a bearer token. Threads may share it. It follows no redirect and uses no proxy."""

    def __init__(self, url: str, token: str, *, timeout: float = TIMEOUT_SECONDS) -> None:
        parts, token = urlsplit(url), token.strip()
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ValueError("the server's URL is like https://remit.example.com or http://127.0.0.1:8470")
        if not (token.isascii() and token.isalnum()):
            raise ValueError("the token is empty, or is not one that Remit gave")
        kind, host, port = HTTPSConnection if parts.scheme == "https" else HTTPConnection, parts.hostname, parts.port
        self._connect = partial(kind, host, port or kind.default_port, timeout=timeout)
        self._place, self._prefix = parts.netloc, parts.path.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._idle: list[HTTPConnection] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while link := self._take_idle():
            link.close()

    def request(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Json:
        """The answer to any route. Raises `RemitError` unless it is a success."""
        sent = None if body is None else _encode(body)
        link = self._take_idle() or self._connect()
        try:
            link.request(method, self._prefix + path, sent, {**self._headers, **(headers or {})})
            response = link.getresponse()
            status, content = response.status, response.read()
        except (OSError, HTTPException) as error:
            link.close()
            raise RemitError(f"Remit at {self._place} did not answer: {error}", "unreachable") from error
        with self._lock:
            self._idle.append(link)
        try:
            answer = json.loads(content)
        except ValueError:
            answer = None
        if isinstance(answer, dict) and status in (200, 201):
            return answer
        if not isinstance(answer, dict) or not {"error", "message"} <= answer.keys():
            raise RemitError(f"the answer from {self._place} (status {status}) is not Remit's", "unreachable", status)
        raise (Blocked if answer["error"] in _REFUSALS else RemitError)(answer["message"], answer["error"], status)

    def _take_idle(self) -> HTTPConnection | None:
        with self._lock:
            link = self._idle.pop() if self._idle else None
        if link is not None and link.sock is not None:
            with selectors.DefaultSelector() as selector:
                selector.register(link.sock, selectors.EVENT_READ)
                if selector.select(0):  # The server has hung up. A closed link connects again when it is next used.
                    link.close()
        return link


class _Reporter(Connection):
    _EVENTS: str

    def decide(self, event: Mapping[str, Any]) -> Json:
        """The decision on an event, whatever it is. The event needs an `event_id`."""
        try:
            return self.request("POST", self._EVENTS, event)
        except RemitError as error:
            if error.status != 413 or event.get("kind") == "tool_call":
                raise
        # A proxy may have refused it, and the run must still learn of it. This stand-in is denied, and marks the run.
        names = {key: event[key] for key in ("event_id", "run_id", "kind", "source") if key in event}
        return self.request("POST", self._EVENTS, {**names, "content": False})

    def report(self, run_id: str, kind: str, **fields: Any) -> Json:
        """Tell of an `input`, `context`, `output` or `usage`. If this raises, withhold the text.

        It gives the decision and, as `event`, the report with what `redact` names masked. That is the one to pass on.
        """
        if kind == "tool_call":
            raise ValueError("a call is not a report; use `Client.authorize`")
        return self._settle(_event(run_id, kind, fields))

    def resume(self, asked: ApprovalRequired | Mapping[str, Any], *, wait: float = 0) -> Json:
        """Carry on with an event that asked, as its first try would have, waiting up to `wait` seconds for a person."""
        return self._settle(asked.event if isinstance(asked, ApprovalRequired) else dict(asked), wait)

    def _settle(self, event: Json, wait: float = 0) -> Json:
        deadline, decision = time.monotonic() + wait, self.decide(event)
        while decision.get("status") == "pending" and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, POLL_SECONDS))
            decision = self.decide(event)
        status = str(decision.get("status"))
        if status in ("allowed", "approved", "observed"):
            found = decision.get("redactions", ())
            places = [(each["path"].split("/")[1:], (each.get("start"), each.get("end"))) for each in found]
            return {**decision, "event": _masked(event, places)}
        objections = (each for each in decision.get("findings", ()) if each["action"] != "warn")
        why = "; ".join(f"{each['rule']}: {each['message']}" for each in objections)
        stop: Blocked
        if status == "pending":
            stop = ApprovalRequired(f"a person must approve this ({why})", status)
            stop.event = event
        else:
            said = f". The approver wrote: {decision['note']}" if decision.get("note") else ""
            stop = Blocked((f"{status} ({why})" if why else status) + said, status)
        stop.decision = decision
        raise stop


class Client(_Reporter):
    """An agent's side, with its agent key."""

    _EVENTS = "/v1/runtime/events"

    def authorize(self, run_id: str, tool: str, arguments: Mapping[str, Any] | None = None, **fields: Any) -> Json:
        """Propose a call, and give it with its permit, as plain JSON for `Executor.execute`.

        `fields` are more keys for the event. With an `event_id` of your own, trying again is never charged twice.
        """
        return self._settle(_event(run_id, "tool_call", {**fields, "tool": tool, "arguments": dict(arguments or {})}))

    def _settle(self, event: Json, wait: float = 0) -> Json:
        decision = super()._settle(event, wait)
        if event.get("kind") != "tool_call":
            return decision
        call = {key: event.get(key) for key in _BOUND}
        if decision["status"] == "observed":
            return {**call, "permit": None}
        return {**call, "permit": self.request("POST", f"/v1/runtime/decisions/{decision['id']}/permit")["permit"]}


class Executor(_Reporter):
    """The side that holds the tools, with the executor key.

    An agent in observe mode gets no permits. Only an executor that is itself told to `observe` runs calls without one.
    """

    _EVENTS = "/v1/executor/events"

    def __init__(
        self,
        url: str,
        token: str,
        tools: Mapping[str, Callable[..., Any]] | None = None,
        *,
        observe: bool = False,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        super().__init__(url, token, timeout=timeout)
        self._tools, self._observe = dict(tools or {}), observe

    def open_run(self, run_id: str, actor: Json | None = None, facts: Json | None = None) -> None:
        """Vouch for a run's user."""
        self.request("POST", "/v1/executor/runs", {"run_id": run_id, "actor": actor, "facts": facts})

    def execute(self, call: Mapping[str, Any]) -> Any:
        """Consume the call's permit, run its tool with exactly its arguments, send a receipt, and give the result."""
        call = json.loads(_encode(dict(call)))  # Whoever passed it can no longer change it.
        if not isinstance(call.get("tool"), str) or call["tool"] not in self._tools:
            raise Blocked("this executor has no such tool", "unknown_tool")
        tool, arguments = self._tools[call["tool"]], call.get("arguments") or {}
        if self._observe and call.get("permit") is None:
            return tool(**arguments)
        decision_id = self.consume(call)
        try:
            result = tool(**arguments)
        except BaseException as error:
            # After a time-out or an interruption, the tool may well have done its work.
            unsure = isinstance(error, TimeoutError | ConnectionError) or not isinstance(error, Exception)
            self._try_receipt(decision_id, "unknown" if unsure else "failed", "", type(error).__name__)
            raise
        self._try_receipt(decision_id, "succeeded", _digest_of(result), "")
        return result

    def consume(self, call: Mapping[str, Any]) -> str:
        """Spend the call's permit, and give the decision's id. Run the tool only if this returns."""
        if not call.get("permit"):
            raise Blocked("the call has no permit", "unknown_permit")
        decision = self.request("POST", "/v1/executor/consume", {key: call.get(key) for key in ("permit", *_BOUND)})
        if decision.get("status") != "consumed":
            raise RemitError(f"the answer from {self._place} is not Remit's", "unreachable")
        return str(decision["id"])

    def receipt(self, decision_id: str, status: str, result_digest: str = "", summary: str = "") -> Json:
        """Say what came of a consumed call: `succeeded`, `failed` or `unknown`."""
        body = {"decision_id": decision_id, "status": status, "result_digest": result_digest, "summary": summary}
        return self.request("POST", "/v1/executor/receipt", body)

    def _try_receipt(self, decision_id: str, status: str, result_digest: str, summary: str) -> None:
        """The tool has run, so an error now would only tempt the caller to run it again."""
        try:
            self.receipt(decision_id, status, result_digest, summary)
        except RemitError as error:
            logging.getLogger(__name__).warning("the receipt for %s (%s) was not sent: %s", decision_id, status, error)


def _encode(value: object) -> bytes:
    # A lone surrogate can stand only in a string, where its backslash escape is also JSON's.
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode(
        errors="backslashreplace"
    )


def _event(run_id: str, kind: str, fields: Json) -> Json:
    event_id = fields.get("event_id") or uuid.uuid4().hex
    event: Json = json.loads(_encode({**fields, "event_id": event_id, "run_id": run_id, "kind": kind}))
    return event


def _masked(value: Any, places: Sequence[_Place]) -> Any:
    """A copy with these places masked. It does what the engine's `mask` does, which this file cannot import."""
    spans = [span for steps, span in places if not steps]
    if spans:
        return MASK if (None, None) in spans else _masked_text(value, spans)
    below = defaultdict(list)
    for (step, *rest), span in places:
        below[step.replace("~1", "/").replace("~0", "~")].append((rest, span))
    if isinstance(value, list):
        return [_masked(item, below[str(at)]) if str(at) in below else item for at, item in enumerate(value)]
    if isinstance(value, dict) and below.keys() <= value.keys():
        return {key: _masked(item, below[key]) if key in below else item for key, item in value.items()}
    return MASK  # The place cannot be found, so too much is the safe side.


def _masked_text(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _digest_of(result: object) -> str:
    """The SHA-256 of a result's JSON, or nothing if it has none."""
    try:
        return sha256(json.dumps(result, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    except (TypeError, ValueError, RecursionError):
        return ""
