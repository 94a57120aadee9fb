"""`remit hook`: Claude Code starts it once for each event, with the event on standard input.

Claude Code lets a call through unless the hook exits with 2 or prints a refusal, so no failure may end any other way.
This file imports the rest only where it can catch what goes wrong.
"""

from __future__ import annotations

import json
import sys

from remit.errors import InputError
from remit.hosts.hooks.options import USAGE, read_options
from remit.hosts.hooks.replies import BLOCK, Reply, on_failure

MAX_PAYLOAD_BYTES = 64 << 20
DEADLINE_SECONDS = 45


class _OutOfTime(BaseException):
    """Not an `Exception`, so that nothing on the way catches it and carries on."""


def main(argv: list[str]) -> int:
    if "-h" in argv or "--help" in argv:
        print(USAGE)
        return 0
    if not argv or (argv[0] not in ("install", "uninstall") and sys.stdin.isatty()):
        print(USAGE, file=sys.stderr)
        return BLOCK
    reply = _set_up(argv) if argv[0] in ("install", "uninstall") else _answer(argv)
    if reply.output is not None:
        print(json.dumps(reply.output), flush=True)
    if reply.complaint:
        from remit.reports.terminal import safe_lines

        print(safe_lines(reply.complaint), file=sys.stderr)
    return reply.status


def _set_up(argv: list[str]) -> Reply:
    try:
        from remit.hosts.hooks import settings

        print((settings.install if argv[0] == "install" else settings.uninstall)(argv[1:]))
    except Exception as error:
        return Reply(None, BLOCK, f"error: {_cause(error)}")
    return Reply()


def _answer(argv: list[str]) -> Reply:
    payload: dict[str, object] = {}
    observes = False
    try:
        _set_deadline(DEADLINE_SECONDS)
        try:
            payload = _read_payload()
            options = read_options(argv)
            observes = "observe" in options
            from remit.hosts.hooks.claude_code import answer

            return answer(payload, options)
        finally:
            _set_deadline(0)
    except BaseException as error:
        return on_failure(payload, _cause(error), observes=observes)


def _read_payload() -> dict[str, object]:
    text = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(text) > MAX_PAYLOAD_BYTES:
        raise InputError(f"the hook's input is over {MAX_PAYLOAD_BYTES >> 20} MiB")
    try:
        payload = json.loads(text.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict) or not isinstance(payload.get("hook_event_name"), str):
        raise InputError("the hook's input is not an event of Claude Code: it has no `hook_event_name`")
    return payload


def _set_deadline(seconds: int) -> None:
    """If Claude Code's own time-out came first, a version without `onFailure` would run the call."""
    import signal

    def expire(*_: object) -> None:
        raise _OutOfTime

    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, expire)
        signal.alarm(seconds)


def _cause(error: BaseException) -> str:
    if isinstance(error, _OutOfTime):
        return f"it took over {DEADLINE_SECONDS} seconds. Try again."
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error) if isinstance(error, InputError) else f"{error!r}. This is a fault in Remit; reinstall it."
