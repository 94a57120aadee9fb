"""The `remit` program. A hook runs before every tool call, so its path imports nothing of the other commands."""

import os
import sys

_BLOCK = 2
_HOOK_COMMANDS = ("install", "uninstall", "approve", "remembered", "forget", "resident")
_EDITOR_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "COPILOT_PROJECT_DIR")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if (argv := _hook_arguments(sys.argv[1:])) is not None and not os.isatty(0):
        os._exit(run_hook(argv))  # Tidying up at exit would take much of this short process's time.
    import gc

    gc.set_threshold(100_000)  # Parsing and replaying make many objects but few cycles.
    from remit.cli.main import cli

    cli(prog_name="remit")


def _hook_arguments(argv: list[str]) -> list[str] | None:
    """What follows `remit hook`, if a coding agent is sending an event."""
    if not argv and any(name in os.environ for name in _EDITOR_VARIABLES):
        return ["--installed"]  # Other programs that read Claude Code's settings may leave out an entry's `args`.
    is_event = argv[:1] == ["hook"] and {"-h", "--help"}.isdisjoint(argv) and set(argv[1:2]).isdisjoint(_HOOK_COMMANDS)
    return argv[1:] if is_event else None


def run_hook(argv: list[str]) -> int:
    """Answer the event on standard input. A host lets a call through on Python's own status for a crash, which is 1."""
    try:
        from remit.hosts.hooks import client

        head = sys.stdin.buffer.read(client.MAX_FORWARDED_BYTES)
        request_id = os.urandom(12).hex()  # With it, deciding an event again after a crash counts nothing twice.
        reply = client.forward(argv, head, request_id)
        if reply is None:
            from remit.cli.commands.hook import answer_here

            reply = answer_here(argv, head, request_id)
        status, output, error = reply
        print(output, end="", flush=True)
        print(error, end="", file=sys.stderr, flush=True)
        return status
    except (Exception, KeyboardInterrupt) as failure:
        try:
            print(f"Remit's hook could not run: {failure!r}. Reinstall Remit.", file=sys.stderr, flush=True)
        finally:
            return 1 if "--observe" in argv else _BLOCK  # noqa: B012


if __name__ == "__main__":
    main()
