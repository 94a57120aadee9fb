"""What one hook process leaves for the next, as small private files: notes on a session, and approvals by command."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from remit.errors import InputError
from remit.files import write_atomically
from remit.hosts import state_folder
from remit_engine import digest

APPROVE = "remit hook approve"
APPROVAL_SECONDS = 3_600

_NOTE_SECONDS = 30 * 86_400
_CODE_DIGITS = 10
_CODE = rf"[0-9a-f]{{{_CODE_DIGITS}}}"


class SessionNote:
    def __init__(self, session: str, name: str) -> None:
        self._path = os.path.join(state_folder(), "sessions", digest(ascii((session, name))))

    def read(self) -> Any:
        return _read(self._path, _NOTE_SECONDS)

    def write(self, value: Any) -> None:
        _write(self._path, value, _NOTE_SECONDS)

    def take(self) -> Any:
        value = self.read()
        with suppress(FileNotFoundError):
            os.remove(self._path)
        return value


class Approval(NamedTuple):
    """A call that its host could not put to a person. The user approves it by its code, for one use."""

    binding: str  # A digest of the session, the call, its folder and what was asked about it.
    question: str

    @property
    def code(self) -> str:
        return self.binding[:_CODE_DIGITS]

    def request(self) -> None:
        if _load(self.code, "waiting") is None:  # What the user was shown under a code never changes.
            _write(_path(self.code, "waiting"), self, APPROVAL_SECONDS)

    def grant(self) -> None:
        os.replace(_path(self.code, "waiting"), _path(self.code, "granted"))

    def spend(self, request_id: str) -> bool:
        """Of requests that race, one gets it. That one gets it again if it is repeated after a crash."""
        spent = f"spent-{request_id}"
        with suppress(FileNotFoundError):
            os.replace(_path(self.code, "granted"), _path(self.code, spent))
        granted = _load(self.code, spent)
        return granted is not None and granted.binding == self.binding


def waiting(code: str) -> Approval:
    if (approval := _load(code, "waiting") if re.fullmatch(_CODE, code) else None) is None:
        raise InputError("no call is waiting under that code: it was approved already, or was asked over an hour ago")
    return approval


def typed_code(prompt: str) -> str | None:
    """The code, if a prompt is the approving command and nothing else."""
    found = re.fullmatch(rf"{APPROVE} ({_CODE})", prompt.strip().strip("`"))
    return found[1] if found else None


def tries_to_approve(arguments: Any) -> bool:
    """Whether a call holds the command that would approve a waiting call: to run it, save it or send it as a prompt."""
    codes = set(re.findall(rf"approve\W{{1,8}}({_CODE})", json.dumps(arguments)))
    return any(_load(code, "waiting") for code in codes)


def _path(code: str, status: str) -> str:
    return os.path.join(state_folder(), "approvals", f"{code}.{status}")


def _load(code: str, status: str) -> Approval | None:
    fields = _read(_path(code, status), APPROVAL_SECONDS)
    return None if fields is None else Approval(*fields)


def _read(path: str, seconds: int) -> Any:
    with suppress(FileNotFoundError, ValueError), open(path, "rb") as stream:
        if os.fstat(stream.fileno()).st_mtime > time.time() - seconds:
            return json.load(stream)
    return None


def _write(path: str, value: Any, seconds: int) -> None:
    """It also deletes the folder's files that are older than `seconds`."""
    for folder in state_folder(), os.path.dirname(path):
        os.makedirs(folder, 0o700, exist_ok=True)
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            if entry.stat().st_mtime < time.time() - seconds:
                os.remove(entry.path)
    write_atomically(path, json.dumps(value).encode())
