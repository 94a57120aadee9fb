"""Requests' bodies. One that is past its limit is never parsed or kept."""

from __future__ import annotations

import asyncio
import json
import re
from codecs import BOM_UTF8
from collections import deque
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request

from remit.gate.errors import Invalid
from remit.server.http.problems import Problem
from remit_engine import KEYS, Checker, EventError, parse_event

SMALL_BODY_BYTES = 128 << 10
LARGE_BODY_BYTES = 17 << 20
"""For events and plans. It leaves room around the largest value that the engine takes."""

MAX_SKIMMED_BYTES = 1 << 30
SKIM_SILENCE_SECONDS = 1.0

_RUN_ID = re.compile(rb'"run_id"\s{0,64}:\s{0,64}("(?:[^"\\]|\\.){0,4096}+")')
_REPORT = re.compile(rb'"kind"\s{0,64}:\s{0,64}"(?:%s)"' % "|".join(KEYS.keys() - {"tool_call"}).encode())
_LONGEST_MATCH = 8_400
_MAX_RUN_IDS = 16  # From each end of the body.


class Clues:
    """What can be told of an event from its bytes, a piece at a time, without parsing it.

    Text cannot pose as a key, since its quotes are escaped. A nested object's keys count, which is the safe side.
    """

    def __init__(self) -> None:
        self.is_report = False
        self._first: list[bytes] = []
        self._last: deque[bytes] = deque(maxlen=_MAX_RUN_IDS)
        self._tail = b""

    def add(self, piece: bytes | bytearray) -> None:
        text, seen = self._tail + piece, len(self._tail)
        self.is_report = self.is_report or _REPORT.search(text) is not None
        for found in _RUN_ID.finditer(text):
            if found.end() > seen:
                (self._first if len(self._first) < _MAX_RUN_IDS else self._last).append(found[1])
        self._tail = text[-_LONGEST_MATCH:]

    def run_ids(self) -> set[str]:
        ids = set()
        for quoted in (*self._first, *self._last):
            with suppress(ValueError):
                ids.add(json.loads(quoted, strict=False))
        return ids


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

    async def skim(self) -> Clues:
        """Once it is refused: look through what was read, and through the rest for as long as that keeps coming."""
        clues, size = Clues(), 0
        clues.add(self._bytes)
        with suppress(TimeoutError, ClientDisconnect):
            while self._has_more and size < MAX_SKIMMED_BYTES:
                async with asyncio.timeout(SKIM_SILENCE_SECONDS):
                    piece = await self._next()
                clues.add(piece)
                size += len(piece)
        return clues

    async def _next(self) -> bytes:
        message = await self._request.receive()
        self._has_more = message.get("more_body", False)
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        piece: bytes = message.get("body", b"")
        return piece
