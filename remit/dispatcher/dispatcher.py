"""The host's controls, and the order in which a request is checked.

One lock guards the switch, the handlers and the sessions. It is never held while the gate or the host's code runs, so
whatever was checked before either is checked again after. Authority is taken away before that is audited, and given
only after.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from remit.dispatcher.calls import WHO, AdmittedRequest, in_handler, log
from remit.dispatcher.envelopes import PROTOCOL_VERSION, Envelope, read_envelope
from remit.dispatcher.errors import DispatcherError, Refusal
from remit.dispatcher.handlers import MAX_HANDLERS, Handler, Registration
from remit.dispatcher.sessions import Access, Limits, Session, Sessions
from remit.gate import Gate
from remit.gate.audit import chain as audit
from remit.gate.settings import check_defaults

_DEFAULT_LIMITS = Limits()
_NOBODY = "-"


class Dispatcher:
    """Off until `enable`, and safe to share between threads. It listens on nothing: the host calls `dispatch`."""

    def __init__(self, gate: Gate, *, clock: Callable[[], float] = time.monotonic) -> None:
        self._gate = gate
        self._lock = threading.Lock()
        self._enabled = False
        self._handlers: dict[str, Registration] = {}
        self._sessions = Sessions(clock)
        self._era = 0  # It goes up whenever all sessions are revoked, which also stops those being opened.

    @property
    def enabled(self) -> bool:
        return self._enabled

    def enable(self) -> None:
        _audit(self._gate, "enable")
        with self._lock:
            self._enabled = True

    def disable(self) -> None:
        """Revokes every session. The handlers stay."""
        with self._lock:
            self._enabled = False
            self._revoke_all()
        _audit(self._gate, "disable")

    def close(self) -> None:
        """Disables it, and unregisters every handler."""
        with self._lock:
            self._handlers.clear()
        self.disable()

    def use(self, gate: Gate) -> list[str]:
        """Changes the ruleset, and revokes every session. Gives the tools that no longer qualify for a handler."""
        with self._lock:
            self._revoke_all()
            old, self._handlers, self._gate = self._handlers, {}, gate
            for name, registration in old.items():
                with suppress(DispatcherError):
                    self._handlers[name] = Registration(gate.policy.plan, name, registration.handler)
            dropped = sorted(old.keys() - self._handlers.keys())
        _audit(gate, "use", gate.policy.plan.digest)
        return dropped

    def _revoke_all(self) -> None:
        self._sessions.revoke_all()
        self._era += 1

    def register(self, tool: str, handler: Handler) -> None:
        with self._lock:
            if tool in self._handlers:
                raise DispatcherError(f"`{tool}` already has a handler; unregister it first")
            if len(self._handlers) >= MAX_HANDLERS:
                raise DispatcherError(f"{MAX_HANDLERS} handlers are registered, which is the most")
            self._handlers[tool] = Registration(self._gate.policy.plan, tool, handler)

    def unregister(self, tool: str) -> None:
        with self._lock:
            self._registration(tool)
            del self._handlers[tool]

    def _registration(self, tool: str) -> Registration:
        if tool not in self._handlers:
            raise DispatcherError(f"`{tool}` has no handler")
        return self._handlers[tool]

    def tools(self) -> list[dict[str, Any]]:
        """The tools that have a handler, each with its `name`, `description`, `effects`, `arguments` and `result`."""
        with self._lock:
            return [self._handlers[name].listing() for name in sorted(self._handlers)]

    def open_session(
        self,
        tools: Iterable[str],
        *,
        actor: Mapping[str, Any] | None = None,
        facts: Mapping[str, Any] | None = None,
        limits: Limits = _DEFAULT_LIMITS,
        check: Callable[[list[str]], bool] | None = None,
    ) -> Access:
        """`check` is the host's own. It gets the tools' names, and the session opens only if it returns `True`."""
        names = [tools] if isinstance(tools, str) else sorted(set(tools))
        if not names:
            raise DispatcherError("a session needs at least one tool")
        if in_handler.get():
            raise DispatcherError("a handler may not open a session")
        with self._lock:
            if not self._enabled:
                raise DispatcherError("the dispatcher is off; call `enable` first")
            gate, era, grants = self._gate, self._era, {name: self._registration(name) for name in names}
        vouched = check_defaults(gate.policy.plan, actor, facts)
        if check is not None and check(names.copy()) is not True:
            _audit(gate, "open", _NOBODY, "refused")
            raise DispatcherError("the host's check refused the session")
        with self._lock:
            if era != self._era or any(self._handlers.get(name) is not grants[name] for name in names):
                raise DispatcherError("the dispatcher changed while the session was being opened")
            access = self._sessions.open(grants, vouched, limits)
        try:
            _audit(gate, "open", access.session_id, " ".join(names))
        except BaseException:
            with self._lock:
                self._sessions.revoke(access.session_id)
            raise
        return access

    def revoke(self, session_id: str) -> None:
        """A session that has already ended is left as it is."""
        with self._lock:
            was_open = self._sessions.revoke(session_id)
        if was_open:
            _audit(self._gate, "revoke", session_id)

    def dispatch(self, envelope: object, token: object) -> dict[str, Any]:
        """Answers one request, given as a dict or as JSON text. Every failure is an answer, with a `reason`."""
        gate, session, call, request = self._gate, None, None, None
        outcome: dict[str, Any] = {"ok": False, "reason": "interrupted"}  # Only the chain sees this one.
        try:
            request = read_envelope(envelope)
            with self._lock:
                if not self._enabled:
                    raise Refusal("disabled")
                if request is None:
                    raise Refusal("invalid_envelope")
                gate, session = self._gate, self._sessions.authenticate(request.session_id, token)
                call = self._admit(session, request)
            outcome = {"ok": True, "result": call.run(str(token), partial(self._check_again, session, request.tool))}
        except Refusal as refusal:
            outcome["reason"] = refusal.reason
        except Exception:
            log.exception("a request could not be decided or recorded")
            outcome["reason"] = "unavailable"
        finally:
            # Of what the client sent, only names that the host itself chose reach the chain.
            tool = request.tool if request and session and request.tool in session.grants else ""
            detail = " ".join(filter(None, (outcome.get("reason", "ok"), tool, call.record_id if call else "")))
            try:
                _audit(gate, "dispatch", session.id if session else _NOBODY, detail)
            except Exception:
                log.exception("a request could not be audited")
                outcome = {"ok": False, "reason": "unavailable"}
        return {"protocol_version": PROTOCOL_VERSION, "request_id": request and request.request_id, **outcome}

    def _admit(self, session: Session, request: Envelope) -> AdmittedRequest:
        session.count_attempt(self._sessions.check_live(session))
        self._check_grant(session, request.tool)
        session.spend(request.request_id)
        return AdmittedRequest(self._gate, session, request)

    def _check_grant(self, session: Session, tool: str) -> None:
        if tool not in session.grants:
            raise Refusal("not_granted")
        if session.grants[tool] is not self._handlers.get(tool):
            raise Refusal("stale_grant")

    def _check_again(self, session: Session, tool: str) -> None:
        with self._lock:
            if not self._enabled:
                raise Refusal("disabled")
            self._sessions.check_live(session)
            self._check_grant(session, tool)


def _audit(gate: Gate, action: str, subject: str = _NOBODY, detail: str = "") -> None:
    with gate.store.write(gate.agent) as tx:
        audit.log(tx, WHO, action, subject, detail)
