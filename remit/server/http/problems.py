"""Every failure as a status and a body of `{error, message}`. No failure is ever a 2xx."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

from remit.gate import errors
from remit.server.agents.model import Outdated
from remit.server.agents.plans import NotCompiled

log = logging.getLogger("remit.server")

_STATUSES: Mapping[type[Exception], tuple[int, str]] = {
    errors.Invalid: (400, "invalid"),
    errors.Unauthorized: (401, "unauthorized"),
    errors.Forbidden: (403, "forbidden"),
    errors.NotFound: (404, "not_found"),
    Outdated: (412, "outdated"),
    errors.Conflict: (409, "conflict"),
}
_NOT_THE_CALLERS = (errors.Reason.UNKNOWN_PERMIT, errors.Reason.MISMATCH, errors.Reason.REVOKED)
"""The refusals that say the caller has no such authority, where the others say that its time is not now."""


class Problem(Exception):
    def __init__(
        self, status: int, code: str, message: str, *, headers: Mapping[str, str] | None = None, **details: Any
    ) -> None:
        super().__init__(message)
        self.status, self.headers = status, dict(headers or {})
        self.body = {"error": code, "message": message, **details}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"


def problem_of(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, errors.Refused):
        return Problem(403 if error.reason in _NOT_THE_CALLERS else 409, error.reason, errors.REASONS[error.reason])
    if isinstance(error, NotCompiled):
        return Problem(400, "compile_error", str(error), diagnostics=error.diagnostics)
    for kind, (status, code) in _STATUSES.items():
        if isinstance(error, kind):
            return Problem(status, code, str(error))
    if isinstance(error, errors.StoreError):
        log.error("%s", error)  # It names the store's host or file, which is for the log alone.
        return Problem(503, "unavailable", "the store cannot be used, so nothing is allowed")
    log.error("a request failed", exc_info=error)
    return Problem(500, "internal", "this is a fault in Remit; the server's log has the details")
