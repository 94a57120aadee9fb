"""Requests' bodies. One that is past its limit is never parsed or kept."""

from __future__ import annotations

import asyncio
from codecs import BOM_UTF8
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request

from remit.gate.errors import Invalid
from remit.server.http.problems import Problem
from remit.unreadable import RunIdScanner
from remit_engine import Checker, EventError, parse_event

SMALL_BODY_BYTES = 128 << 10
LARGE_BODY_BYTES = 17 << 20
"""For events and plans. It leaves room around the largest value that the engine takes."""

MAX_SKIMMED_BYTES = 1 << 30
SKIM_SILENCE_SECONDS = 1.0


class Body:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._bytes = bytearray()
        self._has_more = True

    async def read(self, max_bytes: int, checker: Checker) -> object:
        """The declared size is checked before anything is read, and the real one as it arrives."""
        size = int(self._request.headers.get("content-length", 0))
        while self._has_more and size <= max_bytes:
            self._bytes += await self._next()
            size = len(self._bytes)
        if size > max_bytes:
            raise Problem(413, "too_large", f"this route takes a body of at most {max_bytes:,} bytes")
        try:
            value = parse_event(bytes(self._bytes).removeprefix(BOM_UTF8) or "{}")
            if checker.fits(value):
                return value
            why = checker.complaint(value)
        except EventError as error:
            why = str(error)
        raise Invalid(f"the body is not what this route takes: {why}")

    async def skim(self) -> RunIdScanner:
        """Once it is refused: look through what was read, and through the rest for as long as that keeps coming."""
        scanner, size = RunIdScanner(), 0
        scanner.add(self._bytes)
        with suppress(TimeoutError, ClientDisconnect):
            while self._has_more and size < MAX_SKIMMED_BYTES:
                async with asyncio.timeout(SKIM_SILENCE_SECONDS):
                    piece = await self._next()
                scanner.add(piece)
                size += len(piece)
        return scanner

    async def _next(self) -> bytes:
        message = await self._request.receive()
        self._has_more = message.get("more_body", False)
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        piece: bytes = message.get("body", b"")
        return piece
