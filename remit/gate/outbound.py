"""What is common to the requests that Remit sends: to a scorer's model, and to the receiver of notices."""

from __future__ import annotations

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import SplitResult, urlsplit
from urllib.request import HTTPRedirectHandler, OpenerDirector, ProxyHandler, build_opener

from remit.gate.errors import Invalid

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def check_url(url: str, complaint: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return parts
    raise Invalid(complaint)


def opener_for(url: SplitResult) -> OpenerDirector:
    """It follows no redirect. A proxy from the environment is only for other machines."""
    return build_opener(_NoRedirects, ProxyHandler({} if url.hostname in _THIS_MACHINE else None))


def retry_after(header: str | None) -> float | None:
    """The seconds that a `Retry-After` header asks for, as a number or a date, if it can be read."""
    text = (header or "").strip()
    try:
        return float(text) if text[:1].isdigit() else max(parsedate_to_datetime(text).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None
