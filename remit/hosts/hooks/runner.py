"""Answer one event of a coding agent: read it, find its dialect, project and gate, and fail closed.

A host lets a call through unless the hook exits with 2 or prints a refusal, so no failure may end any other way.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from remit.errors import InputError
from remit.hosts import standalone
from remit.hosts.hooks import session
from remit.hosts.hooks.client import DEADLINE_SECONDS
from remit.hosts.hooks.dialects import DIALECTS, dialect_of
from remit.hosts.hooks.dialects.base import Dialect, Reply, Stage
from remit.hosts.hooks.gates import Gates, HookOptions
from remit.hosts.hooks.notes import SessionNote
from remit.unreadable import RunIdScanner

MAX_PAYLOAD_BYTES = 64 << 20

_REPORTS = (Stage.PROMPT, Stage.RESULT, Stage.ANSWER)


class _OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on the way catches it and carries on."""


class _Unreadable(InputError):
    """Input that cannot be parsed, and what can still be told of it."""

    def __init__(self, message: str, pieces: Iterable[bytes | bytearray]) -> None:
        super().__init__(message)
        reports = RunIdScanner("session_id|conversation_id", "hook_event_name", _events_of(*_REPORTS))
        calls = RunIdScanner("tool_name", "hook_event_name", _events_of(Stage.CALL))
        for piece in pieces:
            reports.add(piece)
            calls.add(piece)
        self.lost_sessions = reports.run_ids() if reports.report else frozenset()
        # A call's arguments could pose as a report, so any sign of a call counts first.
        event, tool = calls.report or reports.report or "PreToolUse", min(calls.run_ids() or [""])
        self.payload = {"hook_event_name": event, "tool_name": tool, "tool_response": ""}


def _events_of(*stages: Stage) -> list[str]:
    return [event for dialect in DIALECTS for event, stage in dialect.stages.items() if stage in stages]


def respond(
    pieces: Iterable[bytes], read_options: Callable[[], HookOptions], request_id: str, gates: Gates, *, observes: bool
) -> Reply | None:
    """Never raises. `None` means that the call must wait on a server, which `gates` do not allow.

    `observes` is given apart, since it must hold even if the options cannot be read.
    """
    options, problem = None, None
    try:
        options = read_options()
    except Exception as error:
        problem = error
    host, waits = options.host if options else None, options and options.server and gates.may_wait
    event = dialect_of({"hook_event_name": "PreToolUse"}, host)
    try:
        with _deadline(DEADLINE_SECONDS + (session.SERVER_WAIT_SECONDS if waits else 0)):
            event = dialect_of(_read_payload(iter(pieces)), host)
            if event.stage is Stage.OTHER and event.event in event.ignored:
                return Reply()
            if options is None:
                raise problem or AssertionError
            reply = _answer(event, options, request_id, gates)
    except session.MustWait:
        return None
    except BaseException as error:
        lost: frozenset[str] = frozenset()
        if isinstance(error, _Unreadable):
            event, lost = dialect_of(error.payload, host), error.lost_sessions
        elif event.stage in _REPORTS:
            with suppress(InputError):
                lost = frozenset([event.session()])
        reply = _after_failure(event, options, lost, error, observes)
    return event.notice(f"Remit only observes, but: {reply.objection}") if observes and reply.objection else reply


def _answer(event: Dialect, options: HookOptions, request_id: str, gates: Gates) -> Reply:
    if event.stage is Stage.OTHER:
        raise InputError(f"the hook does not know the event {event.event[:80]!r}; run `remit hook install` again")
    if event.stage in (Stage.BATCH_END, Stage.FOLDER_ADDED):
        return session.without_gate(event)
    options = _with_project(options, event, event.session())
    return session.Session(event, options, gates, request_id).answer()


def _with_project(options: HookOptions, event: Dialect, session_id: str) -> HookOptions:
    """A call's own folder is the agent's choice, so it is never taken for the project."""
    project = options.project or os.environ.get(event.project_variable or "CLAUDE_PROJECT_DIR")
    if options.project is None and event.project_variable is None:
        note = SessionNote(session_id, "project")
        project = note.read()
        if project is None and event.stage in (Stage.START, Stage.PROMPT) and (project := event.cwd()):
            note.write(project)
    return options._replace(project=os.path.realpath(project) if project else None)


def _read_payload(pieces: Iterator[bytes]) -> dict[str, Any]:
    text = bytearray()
    for piece in pieces:
        text += piece
        if len(text) > MAX_PAYLOAD_BYTES:
            raise _Unreadable(f"the hook's input is over {MAX_PAYLOAD_BYTES >> 20} MiB", chain([text], pieces))
    try:
        payload = json.loads(text.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise _Unreadable(f"the hook's input is not JSON: {error}", [text]) from None
    if not isinstance(payload, dict) or not isinstance(payload.get("hook_event_name"), str):
        raise InputError("the hook's input is not an event of a coding agent that Remit knows: no `hook_event_name`")
    return payload


def _after_failure(
    event: Dialect, options: HookOptions | None, sessions: frozenset[str], error: BaseException, observes: bool
) -> Reply:
    """`sessions` now lack a report. Calls and results are held back, but never a prompt: the user can go on talking."""
    cause = _cause(error)
    if options is not None and sessions:
        with suppress(Exception), standalone.store_at(options.store) as store:
            for session_id in sessions:
                if options.server:
                    session.lost_note(session_id).write(True)
                else:
                    store.lose_run(_with_project(options, event, session_id).agent, session_id)
    if observes:
        return event.notice(f"Remit could not record this event: {cause}")
    if event.stage in (Stage.CALL, Stage.OTHER):
        return event.deny(f"Remit blocked this call, since it could not check it: {cause}")
    if event.stage is not Stage.RESULT:
        return event.notice(f"Remit will block every tool call until this is mended: {cause}")
    reason = f"Remit withheld this result, since it could not check it: {cause}"
    reply = event.withhold_result(reason)
    if reply is None or isinstance(error, _Unreadable):  # Its shape is not known, so a replacement may be ignored.
        for session_id in sessions:
            with suppress(OSError):
                stop = session.stop_before_model(event, session_id, f"it could not be checked: {cause}")
                reply = reply or stop
    return reply or event.stop(reason)


@contextmanager
def _deadline(seconds: int) -> Iterator[None]:
    """If the host's own time-out came first, it might run the call."""

    def expire(*_: object) -> None:
        raise _OutOfTime

    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGALRM, expire)
    # A hook that is cancelled takes its call out of a server's queue. The resident process must simply end.
    before = signal.signal(signal.SIGTERM, expire if seconds > DEADLINE_SECONDS else signal.SIG_DFL)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGTERM, before)


def _cause(error: BaseException) -> str:
    if isinstance(error, _OutOfTime):
        return "it took too long. Try again."
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, UnicodeEncodeError) or (type(error) is ValueError and "embedded null" in str(error)):
        return "a name or a path in it has a character that none can have."
    return str(error) if isinstance(error, InputError) else f"{error!r}. This is a fault in Remit; reinstall it."
